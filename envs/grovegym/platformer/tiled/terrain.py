"""Turns the ground layer's tile ids into our kinds of tile."""

from collections.abc import Mapping, Sequence
from numbers import Integral

import numpy as np
from numpy.typing import NDArray
from pytiled_parser.tileset import Tileset

from grovegym.errors import InputError, suggest
from grovegym.platformer.layout import AIR, FALLING, GROUND, RISING, Cell
from grovegym.platformer.tiled.documents import MAX_PARTS
from grovegym.platformer.tiled.marks import (
    MARKER_WORDS,
    SLOPE_WORDS,
    TILE_WORDS,
    Marker,
    tile_words,
)
from grovegym.platformer.tiled.tilesets import (
    ID_BITS,
    MIRRORED,
    UPSIDE_DOWN_OR_ROTATED,
    Tilesets,
)

SlopeTiles = Mapping[str, Sequence[int]]
Meanings = dict[int, int | Marker]  # by a tile's id in its tileset

MAX_TILESETS = 256
TUTORIAL_TILESET: Meanings = {0: RISING, 1: GROUND, 2: FALLING}
MEANING_OF_WORD: dict[str, int | Marker] = {**TILE_WORDS, **MARKER_WORDS}


def read_terrain(
    gids: NDArray[np.uint32],
    origin: Cell,
    layer: str,
    tilesets: Tilesets,
    slope_tiles: SlopeTiles | None,
) -> tuple[NDArray[np.int8], list[tuple[Marker, Cell]]]:
    """The tiles, and the markers painted among them, at Tiled's coordinates."""

    def cells(mask: NDArray[np.bool_]) -> list[Cell]:
        if np.count_nonzero(mask) > MAX_PARTS:
            raise InputError(f"layer {layer!r} has more markers than the limit of {MAX_PARTS:,}")
        found = np.argwhere(mask) + np.array([origin.row, origin.column])
        return [Cell(column, row) for row, column in found.tolist()]

    def refuse(mask: NDArray[np.bool_], reason: str) -> None:
        if mask.any():
            row, column = np.argwhere(mask)[0].tolist()
            cell = (column + origin.column, row + origin.row)
            raise InputError(f"layer {layer!r}, cell {cell}: {reason}")

    ids = (gids & ID_BITS).astype(np.int32)
    # Each cell's tileset, by its first global id, or 0 for none.
    owners = np.array([0, *tilesets.first_gids])[np.searchsorted(tilesets.first_gids, ids, "right")]
    refuse((ids > 0) & (owners == 0), "this tile is in none of the map's tilesets")
    first_gids = np.unique(owners[ids > 0]).tolist()
    if len(first_gids) > MAX_TILESETS:
        raise InputError(f"layer {layer!r} uses more tilesets than the limit of {MAX_TILESETS}")
    used = {first_gid: tilesets.locate(first_gid)[0] for first_gid in first_gids}
    chosen = _chosen_slopes({} if slope_tiles is None else slope_tiles, used)

    gids_by_meaning: dict[int | Marker, list[int]] = {}
    for first_gid, tileset in used.items():
        meanings = _marked_tiles(tileset) | chosen[first_gid]
        if not meanings and slope_tiles is None and tileset.tile_count == len(TUTORIAL_TILESET):
            # A collection of images keeps its ids when one is removed, so they may have gaps.
            described = sorted(tileset.tiles or {})
            tile_ids = described if len(described) == tileset.tile_count else [*TUTORIAL_TILESET]
            meanings = dict(zip(tile_ids, TUTORIAL_TILESET.values(), strict=True))
            refuse(
                (owners == first_gid) & ~np.isin(ids - first_gid, tile_ids),
                f"this tile is not one of the three in tileset {tileset.name!r}",
            )
        for tile_id, meaning in meanings.items():
            gids_by_meaning.setdefault(meaning, []).append(first_gid + tile_id)

    tiles = np.where(ids > 0, GROUND, AIR).astype(np.int8)
    painted: list[tuple[Marker, Cell]] = []
    for meaning, meant in gids_by_meaning.items():
        mask = np.isin(ids, meant)
        if isinstance(meaning, Marker):
            painted += [(meaning, cell) for cell in cells(mask)]
        tiles[mask] = AIR if isinstance(meaning, Marker) else meaning

    slopes = (tiles == RISING) | (tiles == FALLING)
    refuse(
        slopes & (gids & UPSIDE_DOWN_OR_ROTATED > 0),
        "a slope is flipped vertically or rotated; it can only be flipped horizontally",
    )
    mirrored = slopes & (gids & MIRRORED > 0)
    tiles[mirrored] = np.where(tiles[mirrored] == RISING, FALLING, RISING)
    return tiles, painted


def _marked_tiles(tileset: Tileset) -> Meanings:
    meanings: Meanings = {}
    for tile in (tileset.tiles or {}).values():
        found = [MEANING_OF_WORD[word] for word in tile_words(tile) if word in MEANING_OF_WORD]
        if found:
            # Slopes and bricks are ground too, so the more exact mark wins.
            meanings[tile.id] = next((meaning for meaning in found if meaning != GROUND), GROUND)
    return meanings


def _chosen_slopes(slope_tiles: SlopeTiles, used: dict[int, Tileset]) -> dict[int, Meanings]:
    """The `slope_tiles` option, by the first global id of each tileset on the ground layer."""
    if not isinstance(slope_tiles, Mapping):
        raise InputError('slope_tiles must look like {"rising": [0], "falling": [2]}')
    chosen: dict[int, Meanings] = {first_gid: {} for first_gid in used}
    for key, tile_ids in slope_tiles.items():
        name, _, direction = str(key).rpartition(":")
        slope = SLOPE_WORDS.get(direction.lower())
        if slope is None:
            raise InputError(f"slope_tiles has no key {key!r}; {suggest(direction, SLOPE_WORDS)}")
        if not isinstance(tile_ids, Sequence) or not all(isinstance(i, Integral) for i in tile_ids):
            raise InputError(f"slope_tiles[{key!r}] must be a list of tile ids, such as [0, 4]")
        for tile_id in tile_ids:
            first_gid = _named_tileset(name, direction, used)
            tileset = used[first_gid]
            known = tile_id < tileset.tile_count or tile_id in (tileset.tiles or {})
            if tile_id < 0 or (tileset.tile_count and not known):
                raise InputError(
                    f"slope_tiles: tileset {tileset.name!r} has no tile {tile_id}; ids count from 0"
                )
            if chosen[first_gid].setdefault(tile_id, slope) != slope:
                raise InputError(f"slope_tiles: tile {tile_id} is both rising and falling")
    return chosen


def _named_tileset(name: str, direction: str, used: dict[int, Tileset]) -> int:
    found = [first_gid for first_gid, tileset in used.items() if name in ("", tileset.name)]
    if len(found) == 1:
        return found[0]
    if name and found:
        raise InputError(f"slope_tiles: several tilesets are called {name!r}; rename one")
    keys = ", ".join(repr(f"{tileset.name}:{direction}") for tileset in used.values())
    raise InputError(f"slope_tiles must name a tileset of the ground layer: use one of {keys}")
