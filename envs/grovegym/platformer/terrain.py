"""A level's tiles as the kernels see them.

They are stored column by column, inside a border that stands for everything
outside the level: walls at the sides, sky above, and a bottomless drop below.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.hardware import LANES, prefetch, scale_bytes
from grovegym.engine.jit import inlined, kernel
from grovegym.engine.records import Array
from grovegym.platformer.layout import AIR, GROUND

TILE = 32  # px
ABYSS = -GROUND  # air with nothing beneath it, which an agent needs to tell from other air

# The tiles that an agent sees around the hero's own.
BEHIND, AHEAD, ABOVE, BELOW = 3, 8, 3, 4
WINDOW_COLUMNS, WINDOW_ROWS = BEHIND + 1 + AHEAD, ABOVE + 1 + BELOW
WINDOW_FEATURES = WINDOW_COLUMNS * WINDOW_ROWS
assert WINDOW_ROWS == LANES

# The border's rows. With these, the window of a hero on the lowest floor is all inside the array.
_ROWS_ABOVE, _ROWS_BELOW = 1, BELOW - 1


class Terrain(NamedTuple):
    cells: Array[int]
    columns: int
    rows: int


@inlined
def column_length(rows: int) -> int:
    return _ROWS_ABOVE + rows + _ROWS_BELOW


def cell_count(columns: int, rows: int) -> int:
    return (columns + 2) * column_length(rows)


def pack_tiles(tiles: NDArray[np.int8]) -> NDArray[np.int8]:
    bordered = np.pad(tiles, ((_ROWS_ABOVE, _ROWS_BELOW), (0, 0)))
    floored = np.logical_or.accumulate(bordered[::-1] > AIR)[::-1]
    bordered[~floored] = ABYSS
    return np.pad(bordered, ((0, 0), (1, 1)), constant_values=GROUND).T.ravel()


def unpack_tiles(terrain: Terrain) -> NDArray[np.int8]:
    cells = np.asarray(terrain.cells)[: cell_count(terrain.columns, terrain.rows)]
    inside = cells.reshape(terrain.columns + 2, -1)[1:-1, _ROWS_ABOVE:-_ROWS_BELOW]
    return inside.T.clip(AIR).astype(np.int8, order="C")


@inlined
def cell_of(pixels: float) -> int:
    """The column of an x, or the row of a y."""
    return math.floor(pixels / TILE)


@inlined
def _index(terrain: Terrain, column: int, row: int) -> int:
    return (column + 1) * column_length(terrain.rows) + row + _ROWS_ABOVE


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
    for column in range(-1, terrain.columns + 1):
        flood_column(terrain, column, ABYSS if 0 <= column < terrain.columns else GROUND)


@inlined
def flood_column(terrain: Terrain, column: int, tile: int) -> None:
    for row in range(-_ROWS_ABOVE, terrain.rows + _ROWS_BELOW):
        set_tile(terrain, column, row, tile)


@kernel
def fill_column(terrain: Terrain, column: int, top: int) -> None:
    """Ground from row `top` down, and air above it."""
    for row in range(-1, terrain.rows):
        set_tile(terrain, column, row, AIR if row < top else GROUND)


@inlined
def observe_window(terrain: Terrain, column: int, row: int, out: NDArray[np.float32]) -> None:
    """The tiles around a cell, column by column: 1 solid, 0 air, -1 air over a pit."""
    if row - ABOVE < -_ROWS_ABOVE or row + BELOW >= terrain.rows + _ROWS_BELOW:
        _observe_beyond_the_border(terrain, column, row, out)
        return
    for across in range(WINDOW_COLUMNS):
        top = _index(terrain, min(max(column - BEHIND + across, -1), terrain.columns), row - ABOVE)
        scale_bytes(out, across * WINDOW_ROWS, terrain.cells, top, GROUND)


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
