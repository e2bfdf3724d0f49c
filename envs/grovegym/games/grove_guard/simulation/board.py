"""Finding things on the board."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import inlined
from grovegym.games.grove_guard.rules.board_checks import MARGIN
from grovegym.games.grove_guard.state import Config, Enemy, Tower, TowerStats, World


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
    return world.tower_stats[stats_index(world.config, tower.kind, tower.level)]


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
def entrance_cell(world: World) -> int:
    return cell_index(world.config, world.corners[0].x, world.corners[0].y)


@inlined
def exit_cell(world: World) -> int:
    last = world.corners[world.state.corner_count - 1]
    return cell_index(world.config, last.x, last.y)


def board_of(world: World) -> NDArray[Any]:
    """For Python: the board's cells as [y, x], without the margin."""
    cells = np.asarray(world.cells).reshape(-1, row_length(world.config))
    return cells[MARGIN:-MARGIN, MARGIN:-MARGIN]
