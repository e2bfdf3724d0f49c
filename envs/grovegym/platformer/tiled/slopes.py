"""Slopes that a tileset does not mark: the option `slope_tiles`, and the tutorial's three tiles."""

from collections.abc import Mapping, Sequence
from numbers import Integral

from grovegym.errors import InputError, suggest
from grovegym.platformer.importer.raw_map import TileLayer
from grovegym.platformer.importer.vocabulary import usual_meaning
from grovegym.platformer.pieces import Piece
from grovegym.platformer.tiled.tilesets import SLOPE_WORDS, LoadedTileset, Tilesets

SlopeTiles = Mapping[str, Sequence[int]]
TUTORIAL_TILESET = (Piece.RISING, Piece.SOLID, Piece.FALLING)


def unmarked_slopes(
    tilesets: Tilesets, slope_tiles: SlopeTiles | None, ground: Sequence[TileLayer]
) -> dict[int, Piece]:
    """The pieces that `slope_tiles` or the three-tile rule gives, by global tile id."""
    used: dict[int, LoadedTileset] = {}  # by its first global id
    pieces = {}
    for layer in ground:
        for index, tile in enumerate(layer.tiles):
            if not tile or tile.error:
                continue
            loaded, tile_id = tilesets.locate(tile.number)
            used[tile.number - tile_id] = loaded
            if slope_tiles is None and (ids := _tutorial_ids(loaded)):
                if tile_id not in ids:
                    raise InputError(
                        f"{layer.place_of(index)}: this tile is not one of the three in tileset "
                        f"{loaded.tileset.name!r}"
                    )
                pieces[tile.number] = TUTORIAL_TILESET[ids.index(tile_id)]
    return pieces if slope_tiles is None else _chosen(slope_tiles, used)


def _tutorial_ids(loaded: LoadedTileset) -> list[int]:
    """The ids of a tileset of exactly three unmarked tiles. For any other, none."""
    if loaded.tile_count != len(TUTORIAL_TILESET):
        return []
    for tile_id in loaded.entries:
        labels, properties = loaded.labels_of(tile_id)
        is_marked = any(map(usual_meaning, labels)) or properties.is_passable
        if is_marked or loaded.collision(tile_id).slope_corner:
            return []
    # A collection of images keeps its ids when one is removed, so they may have gaps.
    return sorted(loaded.entries) if len(loaded.entries) == loaded.tile_count else [0, 1, 2]


def _chosen(slope_tiles: SlopeTiles, used: dict[int, LoadedTileset]) -> dict[int, Piece]:
    if not isinstance(slope_tiles, Mapping):
        raise InputError('slope_tiles must look like {"rising": [0], "falling": [2]}')
    chosen: dict[int, Piece] = {}
    for key, tile_ids in slope_tiles.items():
        name, _, direction = str(key).rpartition(":")
        slope = SLOPE_WORDS.get(direction.lower())
        if slope is None:
            raise InputError(f"slope_tiles has no key {key!r}; {suggest(direction, SLOPE_WORDS)}")
        if not isinstance(tile_ids, Sequence) or not all(isinstance(i, Integral) for i in tile_ids):
            raise InputError(f"slope_tiles[{key!r}] must be a list of tile ids, such as [0, 4]")
        for tile_id in tile_ids:
            loaded = used[first_gid := _named_tileset(name, direction, used)]
            known = tile_id < loaded.tile_count or tile_id in loaded.entries
            if tile_id < 0 or (loaded.tile_count and not known):
                raise InputError(
                    f"slope_tiles: tileset {loaded.tileset.name!r} has no tile {tile_id}; "
                    "ids count from 0"
                )
            if chosen.setdefault(first_gid + tile_id, slope) != slope:
                raise InputError(f"slope_tiles: tile {tile_id} is both rising and falling")
    return chosen


def _named_tileset(name: str, direction: str, used: dict[int, LoadedTileset]) -> int:
    found = [gid for gid, loaded in used.items() if name in ("", loaded.tileset.name)]
    if len(found) == 1:
        return found[0]
    if name and found:
        raise InputError(f"slope_tiles: several tilesets are called {name!r}; rename one")
    keys = ", ".join(repr(f"{loaded.tileset.name}:{direction}") for loaded in used.values())
    raise InputError(f"slope_tiles must name a tileset of the ground layer: use one of {keys}")
