"""What a Grove Guard player sees when it looks for a spot: the route, and the grass near it."""

import numpy as np
from numpy.typing import NDArray

from grovegym.games.grove_guard.board import board_of
from grovegym.games.grove_guard.state import GRASS, NONE, World

Points = NDArray[np.int64]  # a row of x, y for each cell


def route_cells(world: World) -> Points:
    return np.argwhere(board_of(world)["on_route"])[:, ::-1]


def free_cells(world: World) -> Points:
    """The empty grass beside the route, by row and then column."""
    board = board_of(world)
    is_free = (board["ground"] == GRASS) & (board["tower"] == NONE) & ~board["on_route"]
    return np.argwhere(is_free)[:, ::-1]


def distances(cells: Points, route: Points) -> NDArray[np.float64]:
    """[cell, route cell]"""
    offsets = cells[:, None] - route
    return np.asarray(np.hypot(offsets[..., 0], offsets[..., 1]), np.float64)


def ranked_cells(world: World, reach: float) -> Points:
    """Free cells, those with the most route cells in reach first. Ties go by row, then column."""
    cells = free_cells(world)
    covered = (distances(cells, route_cells(world)) <= reach).sum(axis=1)
    return cells[np.argsort(-covered, kind="stable")]
