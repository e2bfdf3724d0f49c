"""Gives each marker an air cell of its own, and frames the level."""

import math
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from grovegym.errors import InputError
from grovegym.platformer.layout import AIR, Cell, Layout, check_size
from grovegym.platformer.tiled.marks import PICKUPS, Marker
from grovegym.platformer.tiled.objects import MarkedObject


@dataclass
class Board:
    """The ground layer, with its markers so far. Cells are at Tiled's coordinates."""

    tiles: NDArray[np.int8]
    origin: Cell
    infinite: bool
    tile_size: tuple[int, int]  # pixels
    offset: complex  # of the ground layer, x + yj in pixels
    markers: dict[Cell, Marker] = field(default_factory=dict)
    placed: set[Marker] = field(default_factory=set)

    def place(self, marker: Marker, cell: Cell, label: str) -> None:
        if marker not in PICKUPS and marker in self.placed:
            raise InputError(f"{label} is a second {marker}; a level has at most one")
        if cell in self.markers:
            raise InputError(
                f"{label} puts a {marker} in cell {tuple(cell)}, "
                f"which already holds a {self.markers[cell]}"
            )
        self.markers[cell] = marker
        self.placed.add(marker)

    def place_objects(self, objects: list[MarkedObject]) -> None:
        for found in objects:
            if not found.borrowed:
                self.place(found.marker, self._air_cell(found), found.label)
        for marker in (Marker.START, Marker.GOAL):
            borrowed = [found for found in objects if found.borrowed and found.marker == marker]
            if len(borrowed) == 1 and marker not in self.placed:
                with suppress(InputError):
                    cell = self._air_cell(borrowed[0])
                    if marker != Marker.START or self._has_ground_below(cell):
                        self.place(marker, cell, borrowed[0].label)

    def layout(self) -> Layout:
        tiles, origin = self._framed() if self.infinite else (self.tiles, self.origin)
        cells: dict[Marker, list[Cell]] = {marker: [] for marker in Marker}
        for cell, marker in sorted(self.markers.items()):
            cells[marker].append(Cell(cell.column - origin.column, cell.row - origin.row))
        return Layout(
            tiles,
            start=next(iter(cells[Marker.START]), None),
            flag=next(iter(cells[Marker.GOAL]), None),
            gems=tuple(cells[Marker.GEM]),
            beetles=tuple(cells[Marker.BEETLE]),
        )

    def _air_cell(self, found: MarkedObject) -> Cell:
        """A gem goes where its middle is, and the others where their feet are."""
        xs = [(point - self.offset).real / self.tile_size[0] for point in found.outline]
        ys = [(point - self.offset).imag / self.tile_size[1] for point in found.outline]
        top, bottom = min(ys), max(ys)
        body = bottom - top if found.marker == Marker.GEM else min(bottom - top, 1)
        column, row = math.floor((min(xs) + max(xs)) / 2), math.floor(bottom - body / 2)
        where = f"{found.label}, the {found.marker} at cell {(column, row)},"
        rows, columns = self.tiles.shape
        highest = -1 if found.marker == Marker.START else 0
        if not self.infinite:
            in_the_sky = top < 0 and bottom <= 0 and found.marker != Marker.START
            if min(xs) > columns or max(xs) < 0 or top > rows or in_the_sky:
                raise InputError(f"{where} is outside the map")
            column, row = min(max(column, 0), columns - 1), min(max(row, highest), rows - 1)
        # Out of the ground, but no further than the cell above the object.
        ceiling = min(row, math.floor(top)) - 1
        while self._is_solid(column, row):
            row -= 1
            if row < ceiling or (row < highest and not self.infinite):
                raise InputError(f"{where} is inside the ground; move it into the air")
        return Cell(column, row)

    def _has_ground_below(self, cell: Cell) -> bool:
        column, row = cell.column - self.origin.column, max(cell.row - self.origin.row, 0)
        return 0 <= column < self.tiles.shape[1] and bool(self.tiles[row:, column].any())

    def _is_solid(self, column: int, row: int) -> bool:
        rows, columns = self.tiles.shape
        column, row = column - self.origin.column, row - self.origin.row
        return 0 <= row < rows and 0 <= column < columns and bool(self.tiles[row, column] != AIR)

    def _framed(self) -> tuple[NDArray[np.int8], Cell]:
        """An infinite map becomes the smallest rectangle around its ground and markers."""
        rows, columns = np.nonzero(self.tiles)
        ground = self.tiles[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
        first = Cell(self.origin.column + int(columns.min()), self.origin.row + int(rows.min()))
        last = Cell(self.origin.column + int(columns.max()), self.origin.row + int(rows.max()))
        xs, ys = zip(first, last, *self.markers, strict=True)
        check_size(max(xs) - min(xs) + 1, max(ys) - min(ys) + 1)
        margins = (
            (first.row - min(ys), max(ys) - last.row),
            (first.column - min(xs), max(xs) - last.column),
        )
        return np.pad(ground, margins, constant_values=AIR), Cell(min(xs), min(ys))
