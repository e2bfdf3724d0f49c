"""Which cells a shape covers: those whose centre it holds, and at least one each way."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from grovegym.platformer.importer.properties import from_text
from grovegym.platformer.importer.vocabulary import words_of
from grovegym.platformer.pieces import AIR, FALLING, GROUND, RISING, Piece

Mask = NDArray[np.bool_]

BOX_CORNERS = (-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j)  # from a box's centre, in the order of its points
SLOPE_CORNERS = {Piece.RISING: 1 + 1j, Piece.FALLING: -1 + 1j}  # where each has its right angle
UPSIDE_DOWN = "a slope is flipped or rotated so that it hangs, and only floors can slope"

# Of a cell that holds a rising slope: two points just under its surface, and two just over it.
_UNDER, _OVER = (0.85 + 0.35j, 0.35 + 0.85j), (0.15 + 0.65j, 0.65 + 0.15j)
_EDGE = 0.25  # cells; a line this near the map's side is that side's wall
_HEIGHT_WORDS = {"top", "height", "slope", "floor", "y"}
_FOOT = 0.15  # of a tile's height; a slope that begins this low begins at the floor


def span(low: float, high: float, count: int) -> slice:
    """The columns or rows that a box covers from `low` to `high`, out of `count`."""
    first, end = math.ceil(low - 0.5), math.ceil(high - 0.5)
    if first == end:
        first, end = math.floor((low + high) / 2), math.floor((low + high) / 2) + 1
    return slice(min(max(first, 0), count), min(max(end, 0), count))


def polygon_tiles(points: Sequence[complex], rows: slice, columns: slice) -> NDArray[np.int8]:
    """Ground, air, and slopes where an edge runs along a cell's diagonal."""

    def covers(sample: complex) -> Mask:
        return _inside(np.array(points) - sample, rows, columns)

    tiles = np.where(covers(0.5 + 0.5j), GROUND, AIR).astype(np.int8)
    for slope, mirror in ((RISING, 0), (FALLING, 1)):
        under, over = (
            [covers(complex(abs(mirror - at.real), at.imag)) for at in side]
            for side in (_UNDER, _OVER)
        )
        tiles[under[0] & under[1] & ~over[0] & ~over[1]] = slope
    return tiles


def slope_corner(polygons: Sequence[Sequence[complex]]) -> complex:
    """The right angle of the half of the unit square that the polygons fill, or else 0."""
    whole = slice(0, 1)
    for down in (1, -1):
        upright = ([complex(at.real, 0.5 + (at.imag - 0.5) * down) for at in p] for p in polygons)
        tiles = {polygon_tiles(points, whole, whole).item() for points in upright} - {AIR}
        if tiles in ({RISING}, {FALLING}):
            return complex(1 if RISING in tiles else -1, down)
    return 0j


def slope_corner_of_heights(values: Iterable[tuple[str, object]], full: float) -> complex:
    """The same from properties such as `LeftTop` and `RightTop`, for a tile `full` px high.

    Our slopes are of 45°, so of a gentler one only the lowest tile slopes, and the rest are blocks.
    """
    heights = {}
    for name, given in values:
        value, words = from_text(given) if isinstance(given, str) else given, set(words_of(name))
        sides = words & {"left", "right"}
        is_height = len(sides) == 1 and words - sides and words - sides <= _HEIGHT_WORDS
        if is_height and isinstance(value, int | float) and not isinstance(value, bool):
            heights[sides.pop()] = value, "y" in words
    if len(heights) < 2:
        return 0j
    full = 1 if max(value for value, _ in heights.values()) <= 1 else max(full, 1)
    left, right = (
        1 - value / full if is_from_top else value / full
        for value, is_from_top in (heights["left"], heights["right"])
    )
    if left == right or min(left, right) > _FOOT:
        return 0j
    return SLOPE_CORNERS[Piece.RISING if left < right else Piece.FALLING]


def holds(points: Sequence[complex], point: complex) -> bool:
    """Whether a polygon holds the point."""
    return bool(_inside(np.array(points) - point, slice(0, 1), slice(0, 1)).item())


def slope_with(corner: complex) -> Piece | None:
    """The slope whose right angle lies that way from its centre. None if it is upside down."""
    return None if corner.imag < 0 else Piece.RISING if corner.real > 0 else Piece.FALLING


def line_cells(points: Sequence[complex], shape: tuple[int, ...]) -> tuple[NDArray[np.intp], ...]:
    """The rows and columns of the ground cells whose top edge a polyline follows."""
    found = [np.zeros((2, 0))]
    for start, end in pairwise(points):
        way = end - start
        is_steep = abs(way.imag) > abs(way.real) * 1.01
        along = (start.imag, end.imag) if is_steep else (start.real, end.real)
        centres = np.r_[span(min(along), max(along), shape[not is_steep])] + 0.5
        passed = start + way * (centres - along[0]) / ((along[1] - along[0]) or 1)
        if is_steep:
            passed = passed[(passed.real > _EDGE) & (passed.real < shape[1] - _EDGE)]
        elif max(start.imag, end.imag) < _EDGE:
            continue
        found.append(np.floor([passed.imag + 0.49 * (not is_steep), passed.real]))
    cells = np.concatenate(found, axis=1)
    return tuple(cells[:, ((cells.T >= 0) & (shape > cells.T)).all(axis=1)].astype(np.intp))


def _inside(points: NDArray[np.complex128], rows: slice, columns: slice) -> Mask:
    """Whether the polygon holds each cell's top left corner, by the even-odd rule."""
    ys, ends = np.r_[rows], np.roll(points, -1)
    row, edge = np.nonzero((points.imag <= ys[:, None]) != (ends.imag <= ys[:, None]))
    way = (ends - points)[edge]
    xs = points.real[edge] + way.real * (ys[row] - points.imag[edge]) / way.imag
    crossings = np.zeros((len(ys), columns.stop - columns.start + 1), np.uint8)
    first = np.ceil(xs).clip(columns.start, columns.stop).astype(int) - columns.start
    np.add.at(crossings, (row, first), 1)
    return np.asarray(crossings.cumsum(axis=1, dtype=np.uint8)[:, :-1] % 2 == 1)
