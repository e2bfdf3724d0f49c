"""Grove Guard's graded players, and the books that they keep. They buy between waves."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.batch import Batch
from grovegym.engine.episode import LOST, PLAYING
from grovegym.engine.jit import compiled, kernel
from grovegym.engine.loops import stepper
from grovegym.engine.records import Array, Bytes, Record, blank, fill
from grovegym.engine.stopping import check_in
from grovegym.env import GameEnv
from grovegym.games.grove_guard.board import cell_index, place_on_board
from grovegym.games.grove_guard.commands import decode, first_cell_action
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.geometry import position
from grovegym.games.grove_guard.state import BUILD, DT, NONE, START, WAIT, World
from grovegym_agents.games.grove_guard.bots.shopping import (
    EVERY_CELL,
    Choice,
    Habits,
    choose_purchase,
)
from grovegym_agents.games.grove_guard.bots.walls import plan_walls
from grovegym_agents.graded_player import (
    END,
    GradedPlayer,
    Moves,
    Traces,
    normal,
    seed_errors,
    sparse,
)
from grovegym_agents.twin import twin_of

WALL_LENGTH = 1.4  # in lengths of the board
STEPS_BETWEEN_CHECKS = 100  # for Ctrl-C; a purchase on the largest board takes 10 ms

_play = stepper(GroveGuard.kernels)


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


class Builder(GradedPlayer):
    def __init__(self, habits: dict[str, float], env: GameEnv) -> None:
        super().__init__(env)
        self._habits = blank(Habits, 1)
        fill(self._habits[0], **habits)
        self.varies = habits["glances"] != EVERY_CELL

    def _play(self, batch: Batch[Any], moves: Moves, following: bool) -> Traces:
        game = cast(GroveGuard, batch.game)
        rules = game.rules
        books: list[Any] = [
            blank(WaveBook, rules.wave_count),
            blank(TowerBook, len(rules.towers)),
            blank(CellBook, rules.width * rules.height),
        ]
        leaks = np.zeros((rules.wave_count, len(rules.enemies)), np.int64)
        figures = np.zeros((3, len(WAVE_FIGURES), rules.wave_count))
        _defend_loop()(
            batch.memory,
            game.shared,
            game.frame_skip,
            game.step_budget,
            self._habits,
            blank(Choice, 1),
            np.ones(len(rules.towers)),
            self._walls(batch, following),
            moves,
            following,
            *books,
            leaks,
            figures,
        )
        columns = {name: book[name] for book in books for name in book.dtype.names}
        for name, sums, squares in zip(WAVE_FIGURES, figures[SUMS], figures[SQUARES], strict=True):
            columns |= {name: sums, f"{name} squared": squares}
        return {name: sparse(values) for name, values in (columns | {"leaks": leaks}).items()}

    def _walls(self, batch: Batch[Any], following: bool) -> NDArray[np.int64]:
        """For each env, the cells of the wall that the scripted player would build in a maze."""
        game = cast(GroveGuard, batch.game)
        builds_walls = game.rules.maze and self._habits[0].wall_sense > 0 and not following
        length = round(WALL_LENGTH * max(game.rules.width, game.rules.height)) * builds_walls
        walls = np.full((batch.size, length), NONE, np.int64)
        for slot in range(batch.size if builds_walls else 0):
            if slot and not game.random_map:
                walls[slot] = walls[0]
                continue
            cells = plan_walls(twin_of(self.env, batch.get_state(slot)), game, length)
            walls[slot, : len(cells)] = [y * game.rules.width + x for x, y in cells]
        return walls


@kernel
def _book_purchase(world: World, action: int, price: int, towers: Array[TowerBook]) -> None:
    verb, x, y = decode(world.config, action)
    book = towers[world.towers[world.cells[cell_index(world.config, x, y)].tower].kind]
    book.built += world.verbs[verb].code == BUILD
    book.spent += price


@kernel
def _book_wave(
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
def _close_books(figures: NDArray[np.float64]) -> None:
    for figure in range(figures.shape[1]):
        for wave in range(figures.shape[2]):
            figures[SUMS, figure, wave] += figures[THIS_GAME, figure, wave]
            figures[SQUARES, figure, wave] += figures[THIS_GAME, figure, wave] ** 2
            figures[THIS_GAME, figure, wave] = 0.0


@cache
def _defend_loop() -> Callable[..., None]:
    def defend(
        memory: Bytes,
        shared: Bytes,
        frame_skip: int,
        most_steps: int,
        habits: Array[Habits],
        choices: Array[Choice],
        likings: Array[float],
        walls: Array[Array[int]],
        moves: Moves,
        following: bool,
        waves: Array[WaveBook],
        towers: Array[TowerBook],
        cells: Array[CellBook],
        leaks: NDArray[np.int64],
        figures: NDArray[np.float64],
    ) -> None:
        choice = choices[0]
        for slot in range(len(memory)):
            world = World(memory[slot], shared)
            episode, state = world.episode, world.state
            seed_errors(choice.random, episode, True)
            for kind in range(len(likings)):
                likings[kind] = math.exp(habits[0].bias * normal(choice.random))
            for step in range(most_steps):
                if episode.status != PLAYING or (following and moves[slot, step] == END):
                    break
                if following:
                    action = moves[slot, step]
                else:
                    action = WAIT
                    if not state.wave_active:
                        action = choose_purchase(world, habits[0], choice, likings, walls[slot])
                        if step % STEPS_BETWEEN_CHECKS == STEPS_BETWEEN_CHECKS - 1:
                            check_in()
                    if step < moves.shape[1]:
                        moves[slot, step] = action
                gold, lives, cleared = state.gold, state.lives, episode.score
                book, now, ticks = waves[cleared], figures[THIS_GAME], episode.ticks
                _play(world, action, frame_skip)
                if action == START:
                    book.started += 1
                    now[GOLD_UNSPENT, cleared] = gold
                elif action >= first_cell_action(world.config) and state.gold < gold:
                    now[GOLD_SPENT, cleared] += gold - state.gold
                    _book_purchase(world, action, gold - state.gold, towers)
                now[LIVES_LOST, cleared] += lives - state.lives
                now[LIVES, cleared] = state.lives
                now[SECONDS, cleared] += (episode.ticks - ticks) * DT
                book.fell += episode.status == LOST
                if episode.score > cleared or episode.status == LOST:
                    _book_wave(world, towers, cells, leaks)
            _close_books(figures)

    return compiled(defend, GroveGuard.kernels.name)


def _player(habits: dict[str, float]) -> Callable[[GameEnv], Builder]:
    return partial(Builder, habits)


_GRADES = {  # novice, average, expert
    "glances": (2, 4, 20),
    "misjudgement": (0.9, 0.5, 0.15),
    "bias": (0.7, 0.4, 0.1),
    "upgrade_liking": (0.5, 0.7, 1),
    "patience": (0, 0.3, 0.3),
    "forgetfulness": (0.18, 0.1, 0.02),
    "wall_sense": (0.6, 0.85, 1),
}
_NOVICE, _AVERAGE, _EXPERT = (
    {habit: float(values[grade]) for habit, values in _GRADES.items()} for grade in range(3)
)

novice, average, expert = map(_player, (_NOVICE, _AVERAGE, _EXPERT))
spammer = _player(_AVERAGE | {"cheapest_only": True, "upgrade_liking": 0})
upgrader = _player(_AVERAGE | {"upgrade_liking": 100})

# Choiceless: the cheapest tower on the best cells; and any tower on any inner cell.
pure_spam = _player({"glances": EVERY_CELL, "cheapest_only": True})
scatter = _player({"glances": 1, "misjudgement": 20, "rim": 0.2})
