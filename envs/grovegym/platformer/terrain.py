"""A level's tiles as the kernels see them.

They are stored column by column, inside a border that stands for everything
outside the level: walls at the sides, sky above, and a bottomless drop below.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.hardware import LANES, prefetch, scale_bytes
from grovegym.engine.jit import inlined, kernel
from grovegym.engine.records import Array
from grovegym.engine.splits import hashed
from grovegym.platformer.pieces import ABYSS, AIR, GROUND

TILE = 32  # px

# The tiles that an agent sees around the hero's own.
BEHIND, AHEAD, ABOVE, BELOW = 3, 8, 3, 4
WINDOW_COLUMNS, WINDOW_ROWS = BEHIND + 1 + AHEAD, ABOVE + 1 + BELOW
WINDOW_FEATURES = WINDOW_COLUMNS * WINDOW_ROWS
assert WINDOW_ROWS == LANES

# The border. With it, the window of a hero on the lowest floor is all inside the array.
_ROWS_ABOVE, _ROWS_BELOW, _COLUMNS_LEFT, _COLUMNS_RIGHT = 1, BELOW - 1, BEHIND, AHEAD


class Terrain(NamedTuple):
    cells: Array[int]
    columns: int
    rows: int


@inlined
def column_length(rows: int) -> int:
    return _ROWS_ABOVE + rows + _ROWS_BELOW


@inlined
def cell_count(columns: int, rows: int) -> int:
    return (_COLUMNS_LEFT + columns + _COLUMNS_RIGHT) * column_length(rows)


@inlined
def columns_in(cells: Array[int], rows: int) -> int:
    """The longest level that they have room for."""
    return len(cells) // column_length(rows) - _COLUMNS_LEFT - _COLUMNS_RIGHT


def pack_tiles(tiles: NDArray[np.int8]) -> NDArray[np.int8]:
    bordered = with_border(tiles, AIR, GROUND)
    bordered[~np.logical_or.accumulate(bordered[:, ::-1] != AIR, axis=1)[:, ::-1]] = ABYSS
    return bordered.ravel()


def with_border(cells: NDArray[Any], outside: Any, walls: Any) -> NDArray[Any]:
    """From [row, column] to [column, row], laid out as the tiles are, so `index_of` fits it."""
    rows, columns = cells.shape
    shape = _COLUMNS_LEFT + columns + _COLUMNS_RIGHT, column_length(rows)
    bordered = np.full(shape, walls, cells.dtype)
    bordered[_COLUMNS_LEFT:-_COLUMNS_RIGHT] = outside
    without_border(bordered, columns, rows)[:] = cells
    return bordered


def without_border(cells: Any, columns: int, rows: int) -> NDArray[Any]:
    """A view as [row, column], of anything that lies as the tiles do."""
    bordered = (
        np.asarray(cells).ravel()[: cell_count(columns, rows)].reshape(-1, column_length(rows))
    )
    return bordered[_COLUMNS_LEFT:-_COLUMNS_RIGHT, _ROWS_ABOVE:-_ROWS_BELOW].T


def place_in_border(column: int, row: int) -> tuple[int, int]:
    return column + _COLUMNS_LEFT, row + _ROWS_ABOVE


def unpack_tiles(terrain: Terrain) -> NDArray[np.int8]:
    inside = without_border(*terrain)
    return np.ascontiguousarray(np.where(inside == ABYSS, np.int8(AIR), inside))


@inlined
def cell_of(pixels: float) -> int:
    """The column of an x, or the row of a y."""
    return math.floor(pixels) // TILE


@inlined
def _index(terrain: Terrain, column: int, row: int) -> int:
    return (column + _COLUMNS_LEFT) * column_length(terrain.rows) + row + _ROWS_ABOVE


@inlined
def index_of(terrain: Terrain, column: int, row: int) -> int:
    """Into the cells. Anything outside the level is the nearest cell of its border."""
    return _index(terrain, min(max(column, -1), terrain.columns), min(max(row, -1), terrain.rows))


@inlined
def tile_at(terrain: Terrain, column: int, row: int) -> int:
    return tile_inside(terrain, min(max(column, -1), terrain.columns), row)


@inlined
def tile_inside(terrain: Terrain, column: int, row: int) -> int:
    """For a column of the level or of its walls, which is all that a body can touch."""
    return terrain.cells[_index(terrain, column, min(max(row, -1), terrain.rows))]


@inlined
def is_solid(terrain: Terrain, column: int, row: int) -> bool:
    return tile_at(terrain, column, row) > AIR


@inlined
def set_tile(terrain: Terrain, column: int, row: int, tile: int) -> None:
    terrain.cells[_index(terrain, column, row)] = tile


@kernel
def clear_terrain(terrain: Terrain) -> None:
    """Leaves one long pit between two walls, for a generator to fill."""
    _flood(terrain, -_COLUMNS_LEFT, 0, GROUND)
    _flood(terrain, 0, terrain.columns, ABYSS)
    build_right_wall(terrain, terrain.columns)


@inlined
def build_right_wall(terrain: Terrain, column: int) -> None:
    _flood(terrain, column, column + _COLUMNS_RIGHT, GROUND)


@kernel
def _flood(terrain: Terrain, first_column: int, end_column: int, tile: int) -> None:
    top = -_ROWS_ABOVE
    for index in range(_index(terrain, first_column, top), _index(terrain, end_column, top)):
        terrain.cells[index] = tile


@kernel
def fill_column(terrain: Terrain, column: int, top: int) -> None:
    """Ground from row `top` down, and air above it."""
    for row in range(-1, terrain.rows):
        set_tile(terrain, column, row, AIR if row < top else GROUND)


@kernel
def hash_terrain(terrain: Terrain) -> np.uint64:
    content = np.uint64(0)
    for index in range(_index(terrain, 0, 0), _index(terrain, terrain.columns, 0)):
        content = hashed(content, terrain.cells[index])
    return content


@inlined
def observe_window(terrain: Terrain, column: int, row: int, out: NDArray[np.float32]) -> None:
    """The tiles around a cell, column by column: 1 solid, 0 air, -1 air over a pit."""
    fits = row - ABOVE >= -_ROWS_ABOVE and row + BELOW < terrain.rows + _ROWS_BELOW
    if not (fits and 0 <= column < terrain.columns):
        _observe_beyond_the_border(terrain, column, row, out)
        return
    top = _index(terrain, column - BEHIND, row - ABOVE)
    for across in range(WINDOW_COLUMNS):
        scale_bytes(out, across * WINDOW_ROWS, terrain.cells, top, GROUND)
        top += column_length(terrain.rows)


@kernel
def _observe_beyond_the_border(
    terrain: Terrain, column: int, row: int, out: NDArray[np.float32]
) -> None:
    for feature in range(WINDOW_FEATURES):
        across, down = feature // WINDOW_ROWS - BEHIND, feature % WINDOW_ROWS - ABOVE
        out[feature] = min(tile_at(terrain, column + across, row + down), GROUND) / GROUND


@inlined
def prefetch_window(terrain: Terrain, x: float) -> None:
    for across in range(-BEHIND, AHEAD + 2, 3):  # three columns fill a cache line
        prefetch(terrain.cells, _index(terrain, cell_of(x) + across, 0))


@inlined
def clip(feature: float) -> float:
    return min(max(feature, -1.0), 1.0)
