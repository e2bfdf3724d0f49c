"""One search for a build order, from one state of one game."""

import math
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from grovegym.engine.batch import aligned_rows
from grovegym.engine.records import Bytes, blank, dtype_of, fill
from grovegym.engine.stopping import raise_if_cancelled
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.rules.kinds import family
from grovegym.games.grove_guard.state import BUILD, UPGRADE, World
from grovegym_agents.games.grove_guard.bots.survey import buildable_kinds
from grovegym_agents.games.grove_guard.copies import PLENTY, first_shot_byte
from grovegym_agents.games.grove_guard.orders import FIRST_STEP, LENGTH, Numbers, Order
from grovegym_agents.games.grove_guard.planner.annealing import (
    BEST,
    CURRENT,
    SKETCH,
    TRIAL,
    Checkpoint,
    Run,
    anneal_loop,
)
from grovegym_agents.games.grove_guard.planner.openings import (
    weighted_cells,
)

HOT, COLD = 0.02, 0.005  # by how much worse, as a share, an accepted order typically is
BATCH = 50  # tries between two looks at the budget, and at Ctrl-C
_NO_LOG = np.zeros(0, np.int64)


class Plan(NamedTuple):
    won: bool
    wave: int
    lives: int
    actions: list[int]  # as they were carried out


def _incomes(game: GroveGuard, world: World) -> Numbers:
    """The most gold that each wave pays. None where a sketch is not to be made."""
    if game.live or not world.config.shortcuts:  # in the live game it buys during a wave
        return _NO_LOG
    kinds, waves = game.rules.enemies, np.asarray(world.waves)
    worth = [sum(kinds[k].reward * n for k, n in family(kinds, name).items()) for name in kinds]
    rewards = np.array(worth, np.int64)[np.asarray(world.spawns)["kind"]]
    return np.asarray(np.add.reduceat(rewards, waves["first_spawn"]) + waves["bonus"], np.int64)


class Search:
    def __init__(self, game: GroveGuard, row: Bytes, seed: int = 0) -> None:
        self._game, self._start = game, row.copy()
        world = game.world(self._start)
        allowed = [(n, verb.code) for n, verb in enumerate(world.verbs) if not verb.barred]
        builds = buildable_kinds(game, world)
        others = [n for n, code in allowed if code not in (BUILD, UPGRADE)]
        self._verbs = np.array(builds + others, np.int64)
        self._cells = weighted_cells(game, world, builds)
        self.has_choices = bool(len(self._cells))  # if not, no tower can touch an enemy

        waves = game.rules.wave_count - int(world.episode.score)
        most_steps = game.rules.width * game.rules.height * (game.most_purchases_per_cell + 3)
        self._orders = np.zeros((SKETCH + 1, FIRST_STEP + most_steps), np.int64)
        self._incomes = _incomes(game, world)
        self._saves = aligned_rows(2 * (waves + 1), len(row)).reshape(2, waves + 1, -1)
        self._saves[CURRENT, 0] = row
        game.world(self._saves[CURRENT, 0]).state.lives = PLENTY
        self._checkpoints = np.zeros((2, waves + 1), dtype_of(Checkpoint))
        self._checkpoints["place"] = FIRST_STEP
        self._runs = blank(Run, 1)
        self._run = run = self._runs[0]
        fill(run, frame_skip=game.frame_skip, lives=world.state.lives, waves=waves)
        fill(run, builds=len(builds), shots_at=first_shot_byte(game))
        fill(run.random, counter=np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])
        fill(run.best, waves_survived=-1, lives_lost=PLENTY)

    @property
    def games(self) -> int:
        return int(self._run.games)

    @property
    def has_won(self) -> bool:
        return bool(self._run.best.waves_survived == self._run.waves)

    @property
    def is_flawless(self) -> bool:
        return bool(self._run.best.lives_lost == 0)

    @property
    def best(self) -> Order:
        return self._read(BEST)

    @property
    def current(self) -> Order:
        return self._read(CURRENT)

    @property
    def cost(self) -> float:
        """Of the current order: the lives that it loses, less a credit for wounds."""
        return float(self._checkpoints[CURRENT, -1]["cost"])

    def start_from(self, order: Sequence[int]) -> float:
        """Plays an order and makes it the current one. Gives its cost."""
        steps = order[: self._orders.shape[1] - FIRST_STEP]
        self._orders[TRIAL, : FIRST_STEP + len(steps)] = len(steps), *steps
        self._call(0, 0.0, _NO_LOG)
        return self.cost

    def rank(self, orders: Iterable[Order], most: int | None = None) -> list[Order]:
        """Plays the orders and sorts them, the best first. It stops at one that loses no life."""
        costs = []
        for order in islice(orders, most):
            costs.append((self.start_from(order), order))
            if self.is_flawless:
                break
        return [order for _, order in sorted(costs)]

    def anneal(self, games: int, until_won: bool, hot: float = HOT, cold: float = COLD) -> None:
        """Improves the current order for about this many games, cooling all the way."""
        first = self.games
        for _ in range(games if self.has_choices else 0):  # a batch may hold no game at all
            played = self.games - first
            if played >= games or self.is_flawless or (until_won and self.has_won):
                return
            temperature = hot * math.pow(cold / hot, played / games)
            self._call(min(BATCH, games - played), temperature, _NO_LOG)

    def plan(self) -> Plan:
        """The best order, played with the lives that the player really has."""
        rehearsal = Search(self._game, self._start)
        rehearsal._saves[CURRENT, 0] = self._start
        rehearsal._orders[TRIAL] = self._orders[BEST]
        log = np.zeros(self._game.step_budget + self._orders.shape[1], np.int64)
        rehearsal._call(0, 0.0, log)
        state = self._game.world(rehearsal._saves[CURRENT, -1]).state
        actions = log[: rehearsal._run.logged].tolist()
        return Plan(rehearsal.has_won, int(state.wave), int(state.lives), actions)

    def _read(self, row: int) -> Order:
        return tuple(self._orders[row, FIRST_STEP:][: self._orders[row, LENGTH]].tolist())

    def _call(self, tries: int, temperature: float, log: Numbers) -> None:
        raise_if_cancelled()
        anneal_loop()(
            self._saves,
            self._game.shared,
            self._checkpoints,
            self._orders,
            self._runs,
            self._cells,
            self._verbs,
            self._incomes,
            tries,
            temperature,
            log,
        )
