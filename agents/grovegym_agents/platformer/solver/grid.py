"""The cells that the hero's centre can be in, as the reach and the search index them.

Arrays are [column, row]. Around the level's own cells lie one row that stands for all of the sky,
a few rows for the drop below, and then a closed border.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import inlined
from grovegym.platformer.layout import Cell
from grovegym.platformer.pieces import AIR, GROUND
from grovegym.platformer.terrain import TILE, cell_of

FIRST_COLUMN, FIRST_ROW = 1, 2  # where the level's top left tile is
ROWS_BELOW = 3  # no hero survives a deeper fall

Mask = NDArray[np.bool_]
Place = tuple[int, int]  # in the grid


def to_grid(tiles: NDArray[Any], border: int = GROUND) -> NDArray[Any]:
    rows, columns = tiles.shape
    grid = np.full((columns + 2, FIRST_ROW + rows + ROWS_BELOW + 1), border, tiles.dtype)
    grid[1:-1, 1:-1] = AIR
    grid[1:-1, FIRST_ROW : FIRST_ROW + rows] = tiles.T
    return grid


def to_cell(column: int, row: int) -> Cell:
    return Cell(int(column) - FIRST_COLUMN, int(row) - FIRST_ROW)


def to_place(cell: Cell) -> Place:
    return cell.column + FIRST_COLUMN, cell.row + FIRST_ROW


def row_tops(grid: NDArray[Any]) -> NDArray[np.float64]:
    """The y of each row's upper edge."""
    return (np.arange(grid.shape[1], dtype=np.float64) - FIRST_ROW) * TILE


def beneath(mask: Mask) -> Mask:
    """True for the cells that have a true one right under them. The border is no floor."""
    shifted = np.zeros_like(mask)
    shifted[:, :-2] = mask[:, 1:-1]
    return shifted


def overhead(mask: Mask) -> Mask:
    """True for the cells that have a true one right above them."""
    shifted = np.zeros_like(mask)
    shifted[:, 1:] = mask[:, :-1]
    return shifted


def around(mask: Mask) -> Mask:
    """The true cells, and those that share a side with one."""
    return mask | beneath(mask) | overhead(mask) | np.roll(mask, 1, 0) | np.roll(mask, -1, 0)


def places_of(grid: NDArray[Any], xs: NDArray[Any], ys: NDArray[Any]) -> tuple[Any, Any]:
    """As `locate`, for many points."""
    columns = (xs // TILE + FIRST_COLUMN).clip(1, grid.shape[0] - 2).astype(int)
    return columns, (ys // TILE + FIRST_ROW).clip(1, grid.shape[1] - 2).astype(int)


@inlined
def locate(grid: NDArray[Any], x: float, y: float) -> tuple[int, int]:
    column = min(max(cell_of(x) + FIRST_COLUMN, 1), grid.shape[0] - 2)
    return column, min(max(cell_of(y) + FIRST_ROW, 1), grid.shape[1] - 2)
