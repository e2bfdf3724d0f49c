"""Finding things on the board."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import inlined, kernel
from grovegym.games.grove_guard.rules.board_checks import MARGIN
from grovegym.games.grove_guard.state import (
    NONE,
    Cell,
    Config,
    Enemy,
    Point,
    Squad,
    Tower,
    TowerStats,
    World,
)


@inlined
def row_length(config: Config) -> int:
    return config.width + 2 * MARGIN


@inlined
def cell_index(config: Config, x: int, y: int) -> int:
    return (y + MARGIN) * row_length(config) + x + MARGIN


@inlined
def stats_index(config: Config, kind: int, level: int) -> int:
    return kind * config.max_level + level - 1


@inlined
def stats_of(world: World, tower: Tower) -> TowerStats:
    return world.tower_stats[tower.stats]


@inlined
def place_on_board(config: Config, x: float, y: float) -> int:
    """The nearest cell, counted by rows without the margin."""
    column, row = min(max(int(x + 0.5), 0), config.width - 1), max(int(y + 0.5), 0)
    return min(row, config.height - 1) * config.width + column


@inlined
def walker(world: World, place: int) -> Enemy:
    """One of the State.walker_count enemies that are present."""
    return world.enemies[world.walkers[place]]


@inlined
def squad_of(world: World, enemy: Enemy) -> Squad:
    return world.squads[enemy.squad]


@inlined
def distance_of(world: World, enemy: Enemy) -> float:
    return float(squad_of(world, enemy).distance[enemy.lane])


@inlined
def hp_of(world: World, enemy: Enemy) -> float:
    return enemy.final_hp if enemy.squad == NONE else float(squad_of(world, enemy).hp[enemy.lane])


@inlined
def entrance_of(world: World, route: int) -> Point:
    return world.corners[world.routes[route].first_corner]


@inlined
def exit_of(world: World, route: int) -> Point:
    return world.corners[world.routes[route].last_corner]


@inlined
def cell_at(config: Config, point: Point) -> int:
    return cell_index(config, point.x, point.y)


@inlined
def steps_left(world: World, route: int, cell: int) -> int:
    """In a maze: from this cell to the route's exit, or NONE."""
    return world.flow[route * len(world.cells) + cell]


@kernel
def add_corner(world: World, x: int, y: int) -> None:
    corner = world.corners[world.state.corner_count]
    corner.x, corner.y = x, y
    world.state.corner_count += 1


@kernel
def end_route(world: World, route: int) -> None:
    """The corners that were added since the route before it are this one's."""
    world.routes[route].first_corner = world.routes[route - 1].last_corner + 1 if route else 0
    world.routes[route].last_corner = world.state.corner_count - 1


@inlined
def mark_route(cell: Cell, route: int, steps_to_exit: int) -> None:
    bit = 1 << route
    if cell.routes | bit == bit or steps_to_exit < cell.steps_to_exit:
        cell.steps_to_exit = steps_to_exit
    cell.on_route = True
    cell.routes |= bit


def board_of(world: World) -> NDArray[Any]:
    """For Python: the board's cells as [y, x], without the margin."""
    cells = np.asarray(world.cells).reshape(-1, row_length(world.config))
    return cells[MARGIN:-MARGIN, MARGIN:-MARGIN]
