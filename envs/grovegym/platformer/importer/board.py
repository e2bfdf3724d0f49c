"""The level while it is being built, with the record of how the map was read."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.platformer.importer.raw_map import (
    MAX_CELLS,
    MAX_PARTS,
    MapObject,
    TileLayer,
    check_count,
)
from grovegym.platformer.importer.shapes import Mask, line_cells, polygon_tiles, span
from grovegym.platformer.importer.vocabulary import Meaning, Source
from grovegym.platformer.layout import Cell, Mover, check_size
from grovegym.platformer.pieces import AIR, GROUND, TILE_OF, Piece
from grovegym.reading import Reading, piece_option

ENDS = (Piece.START, Piece.GOAL)
# Where pieces overlap, a later one goes on top: blocks, then slopes, then all that is not solid.
PAINT_ORDER = sorted(TILE_OF, key=lambda at: (TILE_OF[at] < GROUND, abs(TILE_OF[at])))


class Classified(NamedTuple):
    """An object, with the piece that it is."""

    obj: MapObject
    meaning: Meaning


class Board:
    """The level's tiles and markers so far. Its cell (0, 0) is the map editor's cell `origin`."""

    def __init__(self, origin: Cell, size: Sequence[int], offset: complex, has_edges: bool) -> None:
        check_size(*size)
        self.origin, self.has_edges = origin, has_edges
        self.shift = offset + complex(*origin)  # to take from a point of the map
        self.tiles = np.zeros((size[1], size[0]), np.int8)
        self.gems: list[Cell] = []
        self.beetles: list[Cell] = []
        self.movers: list[Mover] = []
        self.reading = Reading()
        self.pieces: dict[MapObject, Piece] = {}  # what became of each object
        self._cells_visited = 0

    def mask_of(self, layer: TileLayer, is_chosen: Sequence[bool], grow: bool = False) -> Mask:
        """Where the chosen tiles are drawn: each one's bottom left cell, or with `grow` all."""
        alike, mask = defaultdict(list), np.zeros(self.tiles.shape, bool)
        for index, tile in enumerate(layer.tiles):
            if tile and is_chosen[index]:
                alike[tile.offset, tile.size if grow else (1, 1)].append(index)
        for number, ((offset, (width, height)), indices) in enumerate(alike.items()):
            if number or (width, height) != (1, 1):
                rows, columns = layer.cells.shape
                self.charge((rows + height) * (columns + width) // 8 * (width + height))
            cells = _grown(np.isin(np.arange(len(is_chosen)), indices)[layer.cells], width, height)
            corner = complex(*layer.origin) + layer.offset - self.shift
            left = round(corner.real) + offset.column
            top = round(corner.imag) + offset.row - height + 1
            part = cells[max(-top, 0) :, max(-left, 0) :]
            place = mask[max(top, 0) :, max(left, 0) :][: part.shape[0], : part.shape[1]]
            place |= part[: place.shape[0], : place.shape[1]]
        return mask

    def covered(self, obj: MapObject) -> tuple[Any, NDArray[np.int8]]:
        """The cells under an object as an index into `tiles`, and the ground tiles that fit it."""
        points = [point - self.shift for point in obj.points]
        if obj.form == "line":
            cells = line_cells(points, self.tiles.shape)
            self.charge(20 * len(cells[0]) + 500 * len(points))
            return cells, np.full(len(cells[0]), GROUND, np.int8)
        low, high = (corner - self.shift for corner in obj.corners)
        rows = span(low.imag, high.imag, self.tiles.shape[0])
        columns = span(low.real, high.real, self.tiles.shape[1])
        filled = np.full_like(self.tiles[rows, columns], GROUND)
        self.charge(filled.size)
        if obj.form == "polygon" or obj.is_slanted:
            self.charge(4 * (filled.size + len(filled) * len(points)))
            if (shaped := polygon_tiles(points, rows, columns)).any():
                return (rows, columns), shaped
        return (rows, columns), filled

    def charge(self, cells: int) -> None:
        """Counts work towards a limit, so that no map can take unbounded time to read."""
        self._cells_visited += cells
        check_count(self._cells_visited, MAX_CELLS, "cells under shapes and large tiles")

    def cell_of(self, point: complex) -> Cell:
        return Cell(math.floor((point - self.shift).real), math.floor((point - self.shift).imag))

    def in_editor(self, cell: tuple[int, int]) -> tuple[int, int]:
        return int(cell[0] + self.origin.column), int(cell[1] + self.origin.row)

    def tile_at(self, column: int, row: int) -> int:
        rows, columns = self.tiles.shape
        return int(self.tiles[row, column]) if 0 <= row < rows and 0 <= column < columns else AIR

    def note_read(self, found: Classified) -> None:
        obj, (piece, label, _) = found
        self.pieces[obj] = piece
        self.reading.note(label, piece, source_of(obj, label))
        if is_guess(found.meaning):
            self.reading.assumed_cells.append(self.cell_of(found.obj.middle))

    def note_lost_ground(self, meaning: Meaning, source: str, is_ours: bool) -> None:
        """Reports that a piece has taken the place of ground."""
        if meaning.source != Source.USER and not is_ours:
            self.reading.assume(
                f"Ground gives way to {meaning.piece.info.plural} where {meaning.label!r} lies on "
                f"it, by {source}. {piece_option(meaning.label, Piece.IGNORE)} keeps the ground."
            )

    def note_hanging_slope(self, place: str) -> None:
        """Reports the first collision shape that is a ceiling slope."""
        start = "Collision shapes that slope under a ceiling were taken as full blocks"
        if not any(sentence.startswith(start) for sentence in self.reading.assumed):
            self.reading.assume(f"{start}: see {place}.")

    def leave_out(self, obj: MapObject) -> None:
        self.pieces[obj] = Piece.IGNORE
        self.reading.ignored[obj.word] += 1
        self.reading.ignored_cells.append(self.cell_of(obj.middle))


def source_of(obj: MapObject, label: str) -> str:
    """Where the label that gave an object its meaning was found."""
    layer = f"layer {obj.layer_labels[0]!r}"
    if label in obj.labels or label not in (*obj.layer_labels, obj.image, obj.tileset):
        return f"{'tiles' if obj.cells else 'objects'} in {layer}"
    if label in obj.layer_labels:
        return f"the name of {layer}"
    return f"the name of a {'picture' if label == obj.image else 'tileset'} in {layer}"


def is_guess(meaning: Meaning) -> bool:
    """Whether the piece may well behave otherwise than the object does in its own game."""
    if meaning.source == Source.VAGUE:
        return meaning.piece not in (Piece.GEM, Piece.BRICK)
    stands_in = bool(meaning.piece.info.taken_as) and meaning.piece not in ENDS
    return meaning.source == Source.USUAL and stands_in


def guess_text(names: str, word: str, piece: Piece) -> str:
    """Says what `names` were taken as. `word` is one of them, for an example of `--piece`."""
    taken_as = piece.info.taken_as or piece.info.plural or piece
    return f"{names}: taken as {taken_as}. {piece_option(word, 'PIECE')} changes that."


def _grown(cells: Mask, width: int, height: int) -> Mask:
    """Each cell as a rectangle that reaches right and up from it. The mask grows to hold them."""
    grown = np.pad(cells, ((height - 1, 0), (0, width - 1)))
    for _ in range(1, width):
        grown[:, 1:] |= grown[:, :-1].copy()
    for _ in range(1, height):
        grown[:-1] |= grown[1:].copy()
    return grown


def cells_in(mask: Mask) -> list[Cell]:
    check_count(int(mask.sum()), MAX_PARTS, "painted gems, enemies or doors")
    return [Cell(*cell) for cell in np.argwhere(mask.T).tolist()]
