"""The cells that moving platforms and wasps come near."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from grovegym.platformer.layout import Layout, Mover
from grovegym_agents.platformer.solver.grid import Mask


def widened(mask: Mask, cells: int) -> Mask:
    """True within that many cells, across or down, of a true one."""
    wide = mask.copy()
    for view in (wide, wide.T):
        for _ in range(cells):
            view[1:] |= view[:-1].copy()
            view[:-1] |= view[1:].copy()
    return wide


def swept(layout: Layout, movers: Iterable[Mover]) -> Mask:
    """[row, column]: the cells that these pass through, wholly or in part."""
    cells = np.zeros(layout.tiles.shape, bool)
    for (column, row), width, _, track in movers:
        for start, end in pairwise([track[0], *track]):
            steps = max(abs(end.column - start.column), abs(end.row - start.row))
            is_straight = start.column == end.column or start.row == end.row
            points = np.add(np.linspace(start, end, 2 if is_straight else steps + 1), (column, row))
            firsts = np.floor(np.minimum(points[:-1], points[1:])).astype(int).tolist()
            lasts = np.ceil(np.maximum(points[:-1], points[1:])).astype(int).tolist()
            for (left, top), (right, bottom) in zip(firsts, lasts, strict=True):
                cells[top : bottom + 1, left : right + width] = True
    return cells
