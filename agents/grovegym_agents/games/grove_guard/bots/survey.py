"""What a Grove Guard player sees when it looks for a spot: the route, and the grass near it."""

import numpy as np
from numpy.typing import NDArray

from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.simulation.board import board_of
from grovegym.games.grove_guard.state import AIR, GRASS, GROUND, NONE, World

Points = NDArray[np.int64]  # a row of x, y for each cell

SPREAD_CELLS = 32  # the first so many of a ranking are shared out among the paths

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


def open_cells(world: World) -> Points:
    """Where a tower may ever stand."""
    grass: NDArray[np.bool_] = board_of(world)["ground"] == GRASS
    if world.config.corners_only:
        grass[1:-1] = grass[:, 1:-1] = False
    return np.argwhere(grass)[:, ::-1]


def numbered(world: World, cells: Points) -> NDArray[np.int64]:
    """Each cell as its place on the board, by rows."""
    return np.asarray(cells[:, 1] * world.config.width + cells[:, 0], np.int64)


def buildable_kinds(game: GroveGuard, world: World) -> list[int]:
    """The kinds of tower that the player can build, on grass or as a branch."""
    shown, names = game.rules.shown_towers, enumerate(game.rules.towers)
    return [kind for kind, name in names if name in shown and not world.verbs[kind].barred]


def distances(cells: Points, route: Points) -> NDArray[np.float64]:
    """[cell, route cell]"""
    across, down = (cells[:, None, axis] - route[:, axis] for axis in (0, 1))
    return np.asarray(np.hypot(across, down), np.float64)


def coverage(
    world: World, cells: Points, reach: float, layers: int = GROUND, min_range: float = 0
) -> NDArray[np.int64]:
    """[cell, path]: how many of that path's cells are in range. Flight counts for every path."""
    route = route_cells(world, layers)
    gaps, board = distances(cells, route), board_of(world)
    bits = board["routes"][route[:, 1], route[:, 0]].astype(np.int64)
    bits[board["on_route"].sum() if layers & GROUND else 0 :] = -1
    on_path = bits[:, None] >> np.arange(world.config.route_count) & 1
    in_range = (min_range <= gaps) & (gaps <= reach)
    return np.asarray(in_range.astype(float) @ on_path, np.int64)


def ranked_cells(
    world: World, reach: float, layers: int = GROUND, min_range: float = 0, backwards: bool = False
) -> Points:
    """Free cells, those with the most route cells in range first. Ties go by row, then column.

    With several paths, each next cell favours the paths that the earlier ones cover least.
    """
    cells = free_cells(world)[:: -1 if backwards else 1]
    covered = coverage(world, cells, reach, layers, min_range)
    order = np.argsort(-covered.sum(axis=1), kind="stable").tolist()
    for rank in range(min(SPREAD_CELLS, len(order)) if covered.shape[1] > 1 else 0):
        totals = covered[order[:rank]].sum(axis=0) + covered[order[rank:]]
        order.insert(rank, order.pop(rank + int(np.log1p(totals).sum(axis=1).argmax())))
    return np.asarray(cells[order])
