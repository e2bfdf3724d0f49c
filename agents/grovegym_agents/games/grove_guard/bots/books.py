"""What is noted of Grove Guard's games for the lab: by wave, by tower and by cell."""

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import kernel
from grovegym.engine.records import Array, Record
from grovegym.games.grove_guard.simulation.board import cell_index, place_on_board
from grovegym.games.grove_guard.simulation.commands import decode
from grovegym.games.grove_guard.simulation.geometry import position
from grovegym.games.grove_guard.state import BUILD, World


class WaveBook(Record):
    started: int
    fell: int


# Of one wave. Gold is spent since the wave before ended, and unspent as this one starts.
WAVE_FIGURES = "lives_lost", "lives", "gold_spent", "gold_unspent", "seconds"
LIVES_LOST, LIVES, GOLD_SPENT, GOLD_UNSPENT, SECONDS = range(len(WAVE_FIGURES))
SUMS, SQUARES, THIS_GAME = range(3)


class TowerBook(Record):
    built: int
    spent: int
    dealt: float


class CellBook(Record):
    kills: int
    cell_dealt: float


@kernel
def book_purchase(world: World, action: int, price: int, towers: Array[TowerBook]) -> None:
    verb, x, y = decode(world.config, action)
    book = towers[world.towers[world.cells[cell_index(world.config, x, y)].tower].kind]
    book.built += world.verbs[verb].code == BUILD
    book.spent += price


@kernel
def book_wave(
    world: World, towers: Array[TowerBook], cells: Array[CellBook], leaks: NDArray[np.int64]
) -> None:
    config, state = world.config, world.state
    for index in range(state.tower_count):
        tower = world.towers[index]
        towers[tower.kind].dealt += tower.dealt
        cells[tower.y * config.width + tower.x].cell_dealt += tower.dealt
        tower.dealt = 0.0
    for index in range(state.enemy_count):
        enemy = world.enemies[index]
        if enemy.hp <= 0:
            x, y = position(enemy)
            cells[place_on_board(config, x, y)].kills += 1
        elif not enemy.present:
            leaks[state.wave - 1, enemy.kind] += 1


@kernel
def close_books(figures: NDArray[np.float64]) -> None:
    for figure in range(figures.shape[1]):
        for wave in range(figures.shape[2]):
            figures[SUMS, figure, wave] += figures[THIS_GAME, figure, wave]
            figures[SQUARES, figure, wave] += figures[THIS_GAME, figure, wave] ** 2
            figures[THIS_GAME, figure, wave] = 0.0
