"""What a Grove Guard player sees when it looks for a spot: the route, and the grass near it."""

import numpy as np
from numpy.typing import NDArray

from grovegym.games.grove_guard.simulation.board import board_of
from grovegym.games.grove_guard.state import AIR, GRASS, GROUND, NONE, World

Points = NDArray[np.int64]  # a row of x, y for each cell

_PLANES = {GROUND: "on_route", AIR: "on_flight"}


def route_cells(world: World, layers: int = GROUND) -> Points:
    """Where enemies walk, and then where they fly."""
    planes = [board_of(world)[name] for layer, name in _PLANES.items() if layer & layers]
    return np.concatenate([np.argwhere(plane)[:, ::-1] for plane in planes])


def free_cells(world: World) -> Points:
    """The empty grass beside the route, by row and then column."""
    board = board_of(world)
    is_free = (board["ground"] == GRASS) & (board["tower"] == NONE) & ~board["on_route"]
    return np.argwhere(is_free)[:, ::-1]


def distances(cells: Points, route: Points) -> NDArray[np.float64]:
    """[cell, route cell]"""
    across, down = (cells[:, None, axis] - route[:, axis] for axis in (0, 1))
    return np.asarray(np.hypot(across, down), np.float64)


def ranked_cells(world: World, reach: float, layers: int = GROUND) -> Points:
    """Free cells, those with the most route cells in reach first. Ties go by row, then column."""
    cells = free_cells(world)
    covered = (distances(cells, route_cells(world, layers)) <= reach).sum(axis=1)
    return cells[np.argsort(-covered, kind="stable")]
