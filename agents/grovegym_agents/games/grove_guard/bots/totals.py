"""Totals over a bot's games, for the lab: by wave, by kind of tower and by cell."""

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import kernel
from grovegym.engine.records import Array, Record
from grovegym.games.grove_guard.simulation.board import cell_index, exit_of, hp_of, place_on_board
from grovegym.games.grove_guard.simulation.commands import decode
from grovegym.games.grove_guard.simulation.geometry import point_on
from grovegym.games.grove_guard.state import BUILD, World


class WaveTotals(Record):
    started: int
    fell: int


# Of one wave. Gold is spent since the wave before ended, and unspent as this one starts.
WAVE_METRICS = "lives_lost", "lives", "gold_spent", "gold_unspent", "seconds"
LIVES_LOST, LIVES, GOLD_SPENT, GOLD_UNSPENT, SECONDS = range(len(WAVE_METRICS))
SUMS, SQUARES, THIS_GAME = range(3)


class TowerTotals(Record):
    built: int
    spent: int
    dealt: float


class CellTotals(Record):
    kills: int
    escapes: int  # of enemies whose exit is here
    cell_dealt: float


@kernel
def record_purchase(world: World, action: int, price: int, towers: Array[TowerTotals]) -> None:
    verb, x, y = decode(world.config, action)
    totals = towers[world.towers[world.cells[cell_index(world.config, x, y)].tower].kind]
    totals.built += world.verbs[verb].code == BUILD
    totals.spent += price


@kernel
def record_wave(
    world: World, towers: Array[TowerTotals], cells: Array[CellTotals], leaks: NDArray[np.int64]
) -> None:
    config, state = world.config, world.state
    for index in range(state.tower_count):
        tower = world.towers[index]
        towers[tower.kind].dealt += tower.dealt
        cells[tower.y * config.width + tower.x].cell_dealt += tower.dealt
        tower.dealt = 0.0
    for index in range(state.enemy_count):
        enemy = world.enemies[index]
        if hp_of(world, enemy) <= 0:
            x, y = point_on(enemy.stretch, enemy.final_distance)
            cells[place_on_board(config, x, y)].kills += 1
        elif not enemy.present:
            leaks[state.wave - 1, enemy.kind] += 1
            exit_ = exit_of(world, enemy.route)
            cells[place_on_board(config, exit_.x, exit_.y)].escapes += 1


@kernel
def record_game(metrics: NDArray[np.float64]) -> None:
    """Adds this game's metrics to the sums, and clears them for the next."""
    for metric in range(metrics.shape[1]):
        for wave in range(metrics.shape[2]):
            metrics[SUMS, metric, wave] += metrics[THIS_GAME, metric, wave]
            metrics[SQUARES, metric, wave] += metrics[THIS_GAME, metric, wave] ** 2
            metrics[THIS_GAME, metric, wave] = 0.0
