"""Moving platforms, wasps and their tracks in a text level."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from grovegym.errors import InputError
from grovegym.platformer.layout import MAX_MOVERS, Cell, Mover, cells_where

PLATFORM, WASP, LEVEL_TRACK, UPRIGHT_TRACK = "M", "w", "~", "|"

Grid = NDArray[np.uint8]  # of characters, [row, column]


def read_movers(grid: Grid, error: Callable[[Cell, str], InputError]) -> tuple[Mover, ...]:
    """A track is the run of its character that starts at a mover's end, top or bottom."""
    used = np.zeros(grid.shape, bool)

    def run(column: int, row: int, across: int, down: int) -> int:
        mark, count = ord(LEVEL_TRACK if across else UPRIGHT_TRACK), 0
        column, row = column + across, row + down
        while 0 <= row < len(grid) and 0 <= column < grid.shape[1] and grid[row, column] == mark:
            used[row, column] = True
            column, row, count = column + across, row + down, count + 1
        return count

    movers = []
    for cell, width, is_wasp in _bodies(grid, error):
        columns = range(cell.column, cell.column + width)
        left, right = run(columns[0], cell.row, -1, 0), run(columns[-1], cell.row, 1, 0)
        up, down = (max(run(column, cell.row, 0, side) for column in columns) for side in (-1, 1))
        if (left or right) and (up or down):
            noun = "wasp" if is_wasp else "platform"
            raise error(cell, f"this {noun} touches both a level and an upright track; keep one")
        ends = [end for end in (Cell(-left, down), Cell(right, -up)) if any(end)]
        track = (*ends[:-1], Cell(0, 0), *ends[-1:])
        movers.append(Mover(cell, width, is_wasp, track))
    for column, row in cells_where(
        ((grid == ord(LEVEL_TRACK)) | (grid == ord(UPRIGHT_TRACK))) & ~used
    ):
        where = "beside" if grid[row, column] == ord(LEVEL_TRACK) else "above or below"
        reason = f"this track belongs to nothing; start it right {where} an {PLATFORM} or a {WASP}"
        raise error(Cell(column, row), reason)
    return tuple(movers)


def _bodies(
    grid: Grid, error: Callable[[Cell, str], InputError]
) -> Iterator[tuple[Cell, int, bool]]:
    """Each with its width, and whether it is a wasp. Left to right."""
    is_platform = grid == ord(PLATFORM)
    starts = is_platform | (grid == ord(WASP))
    starts[:, 1:] &= ~(is_platform[:, 1:] & is_platform[:, :-1])
    cells = cells_where(starts)
    if len(cells) > MAX_MOVERS:
        reason = f"more moving platforms and wasps than the limit of {MAX_MOVERS:,}"
        raise error(cells[MAX_MOVERS], reason)
    for column, row in cells:
        width = int(np.append(is_platform[row, column:], False).argmin())
        yield Cell(column, row), max(width, 1), not width


def draw_movers(grid: Grid, movers: tuple[Mover, ...]) -> None:
    """A slanted stretch of track has no character, and a track never hides anything."""
    for (column, row), width, _, track in movers:
        for one, other in pairwise(track):
            (left, right), (top, bottom) = (sorted(ends) for ends in zip(one, other, strict=True))
            if left == right or top == bottom:
                end = column + right + (width if top == bottom else 1)
                cells = grid[row + top : row + bottom + 1, column + left : end]
                cells[cells == ord(".")] = ord(LEVEL_TRACK if top == bottom else UPRIGHT_TRACK)
    for (column, row), width, is_wasp, _ in movers:
        grid[row, column : column + width] = ord(WASP if is_wasp else PLATFORM)
