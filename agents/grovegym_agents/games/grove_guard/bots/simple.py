"""What a first-time player tries: one or two kinds of tower, on the obvious cells.

Such a strategy never looks at the coming waves. It buys its next step as soon as it has the gold.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, permutations, product
from typing import NamedTuple

import numpy as np

from grovegym.engine.batch import aligned_rows
from grovegym.engine.episode import WON
from grovegym.engine.records import Bytes
from grovegym.engine.snapshot import Snapshot
from grovegym.engine.stopping import raise_if_cancelled
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.state import AIR, GROUND, World
from grovegym_agents.games.grove_guard.bots.loop import play_games
from grovegym_agents.games.grove_guard.bots.survey import (
    buildable_kinds,
    coverage,
    numbered,
    open_cells,
    ranked_cells,
)
from grovegym_agents.games.grove_guard.bots.walls import plan_walls
from grovegym_agents.games.grove_guard.copies import PLENTY
from grovegym_agents.games.grove_guard.orders import Order
from grovegym_agents.players.graded import END

EVERY_CELL = 2**20  # as Strategy.first_towers
FIRST_TOWERS = 1, 8, EVERY_CELL  # tried for every tower and pair
MORE_FIRST_TOWERS = 1, 2, 3, 5, 8, 12, EVERY_CELL  # and for the best of them
FEW = 3  # first towers; with no more, a strategy counts as upgrading first
MIXES_REFINED = 3  # of single towers, and as many of pairs
MOST_PAIRS = 132  # in either order, so every pair of 12 kinds; beyond that, each with the best
MOST_BYTES = 32 * 2**20  # of games in memory at once


class Eye(NamedTuple):
    """Which cells look obvious: those with the most of the route in range, judged in this way."""

    upgraded: bool = False  # by the range at the top level
    air: bool = False  # with the flyers' way
    backwards: bool = False  # ties go to the last cell, by rows
    wall: bool = False  # in a maze, a wall comes first


class Strategy(NamedTuple):
    kinds: tuple[int, ...]  # built in turn
    first_towers: int  # built before any upgrade; each later one is upgraded at once
    eye: Eye


@dataclass
class Attempt:
    """A strategy, and how its game ended."""

    search: "SimpleSearch"
    strategy: Strategy
    order: Order
    won: bool
    lives: int
    wave: int
    kills: int
    ticks: int

    @property
    def merit(self) -> tuple[int, ...]:
        """Of two wins with the same lives, the simpler is better, and then the quicker."""
        if self.won:
            return 1, self.lives, -len(self.strategy.kinds), -self.ticks
        return 0, self.wave, self.kills, self.ticks

    @property
    def towers(self) -> list[str]:
        names = list(self.search.game.rules.towers)
        return [names[kind] for kind in self.strategy.kinds]

    @property
    def upgrading(self) -> str:
        """Empty if there is nothing to upgrade."""
        if all(self.search.purchases(kind) == 1 for kind in self.strategy.kinds):
            return ""
        return "first" if self.strategy.first_towers <= FEW else "last"

    @property
    def name(self) -> str:
        what = " and ".join(self.towers) + ("" if self.towers[1:] else " alone")
        return f"{what}, upgrading {self.upgrading}" if self.upgrading else what

    @cached_property
    def actions(self) -> list[int]:
        """As they were carried out, to the end of the game."""
        moves = np.full((1, self.search.game.step_budget), END, np.int64)
        play_games(self.search.game, self.search.copies(1), moves, orders=[self.order])
        return [int(action) for action in moves[moves != END]]


class SimpleSearch:
    """Tries every tower and pair in a few ways, and the best of them in many."""

    def __init__(self, game: GroveGuard, start: Snapshot) -> None:
        self.game, self._row = game, np.frombuffer(bytearray(start.memory), np.uint8)
        self._world: World = game.world(self._row)
        self._wall = plan_walls(game, start) if game.rules.maze else []
        self._levels = [game.rules.levels(name) for name in game.rules.towers]
        self._can_upgrade = "upgrade" not in game.options.barred_openings(game.rules.towers)
        self._rankings: dict[tuple[object, ...], list[int]] = {}
        self._tried: dict[Order, Attempt] = {}
        self._attempts: dict[Strategy, Attempt] = {}

    def best_of_each(self) -> list[Attempt]:
        """For each tower and pair, its best game upgrading first and last. The best come first."""
        self._search()
        best: dict[tuple[frozenset[int], str], Attempt] = {}
        for each in self._ranked():
            best.setdefault((frozenset(each.strategy.kinds), each.upgrading), each)
        return list(best.values())

    def best(self) -> Attempt | None:
        """The first of `best_of_each`, and None if no tower can be built."""
        return next(iter(self.best_of_each()), None)

    def purchases(self, kind: int) -> int:
        """That bring a cell to this tower's top level, or a few more for a branch."""
        if not self._levels[kind][0].buildable:
            return self.game.most_purchases_per_cell
        return len(self._levels[kind]) if self._can_upgrade else 1

    def copies(self, count: int) -> Bytes:
        memory = aligned_rows(count, len(self._row))
        memory[:] = self._row
        return memory

    def _search(self) -> None:
        kinds = buildable_kinds(self.game, self._world)
        has_flyers = bool(self._world.config.shows_flight)
        walls = (True, False) if self._wall else (False,)
        plain = [Eye(air=has_flyers, wall=wall) for wall in walls]
        self._play(list(zip(kinds)), FIRST_TOWERS, plain)
        pairs: list[tuple[int, ...]] = list(permutations(kinds, 2))
        if len(pairs) > MOST_PAIRS:
            leaders = self._best_mixes(1, max(MOST_PAIRS // (2 * len(kinds)), 2))
            pairs = [pair for pair in pairs if pair[:1] in leaders or pair[1:] in leaders]
        self._play(pairs, FIRST_TOWERS, plain)
        eyes = product((False, True), (False, has_flyers), (False, True), walls)
        best = self._best_mixes(1, MIXES_REFINED) + self._best_mixes(2, MIXES_REFINED)
        self._play(best, MORE_FIRST_TOWERS, map(Eye._make, eyes))

    def _best_mixes(self, size: int, count: int) -> list[tuple[int, ...]]:
        mixes = (each.strategy.kinds for each in self._ranked())
        return [kinds for kinds in dict.fromkeys(mixes) if len(kinds) == size][:count]

    def _ranked(self) -> list[Attempt]:
        return sorted(self._attempts.values(), key=lambda each: each.merit, reverse=True)

    def _play(
        self, mixes: Iterable[tuple[int, ...]], first_towers: Iterable[int], eyes: Iterable[Eye]
    ) -> None:
        """Plays every combination. Those that come to the same order share a game."""
        strategies = dict.fromkeys(map(Strategy._make, product(mixes, first_towers, eyes)))
        orders = {each: self._order(each) for each in strategies}
        new = list(
            {order: each for each, order in orders.items() if order not in self._tried}.items()
        )
        size = max(MOST_BYTES // len(self._row), 1)
        for first in range(0, len(new), size):
            raise_if_cancelled()
            part = dict(new[first : first + size])
            play_games(self.game, memory := self.copies(len(part)), orders=list(part))
            for (order, strategy), end in zip(
                part.items(), map(self.game.world, memory), strict=True
            ):
                won, state = bool(end.episode.status == WON), end.state
                figures = map(int, (state.lives, state.wave, state.kills, end.episode.ticks))
                self._tried[order] = Attempt(self, strategy, order, won, *figures)
        for strategy, order in orders.items():
            self._attempts[strategy] = replace(self._tried[order], strategy=strategy)

    def _order(self, strategy: Strategy) -> Order:
        area = self.game.rules.width * self.game.rules.height
        rankings = {kind: iter(self._ranking(kind, strategy.eye)) for kind in strategy.kinds}
        towers: dict[int, int] = {}  # by cell
        gold = self._all_gold
        for kind in cycle(strategy.kinds):
            cell = next((each for each in rankings[kind] if each not in towers), None)
            if cell is None or gold < 0:
                break
            towers[cell] = kind
            tower = self._levels[kind][0]
            gold -= tower.cost if tower.buildable else 0
        steps = [(kind * area + cell, self.purchases(kind)) for cell, kind in towers.items()]
        first, later = steps[: strategy.first_towers], steps[strategy.first_towers :]
        return (
            *(step for step, _ in first),
            *(step for step, count in first for _ in range(count - 1)),
            *(step for step, count in later for _ in range(count)),
        )

    @cached_property
    def _all_gold(self) -> int:
        """That the game can bring."""
        rules, gold = self.game.rules, int(self._world.state.gold)
        for wave in range(1, rules.wave_count + 1):
            rewards = (rules.enemies[name].reward * n for name, n in rules.census(wave).items())
            gold += rules.bonus(wave) + sum(rewards)
        return gold

    def _ranking(self, kind: int, eye: Eye) -> list[int]:
        """The cells from which this tower reaches the route, the most obvious first."""
        tower = self._levels[kind][-1 if eye.upgraded else 0]
        flies = tower.hits_air and (eye.air or not tower.hits_ground)
        layers = (GROUND if tower.hits_ground else 0) | (AIR if flies else 0) or GROUND
        sight = tower.range, layers, tower.min_range
        if (key := (*sight, eye.backwards, eye.wall)) not in self._rankings:
            world = self._walled if eye.wall else self._world
            cells = ranked_cells(world, *sight, eye.backwards)
            in_reach = numbered(world, cells[coverage(world, cells, *sight).any(axis=1)])
            allowed = in_reach[np.isin(in_reach, numbered(world, open_cells(world)))]
            self._rankings[key] = (self._wall if eye.wall else []) + allowed.tolist()
        return self._rankings[key]

    @cached_property
    def _walled(self) -> World:
        """The maze once its wall stands."""
        kinds = buildable_kinds(self.game, self._world)
        kind = next(each for each in kinds if self._levels[each][0].buildable)
        area, memory = self.game.rules.width * self.game.rules.height, self.copies(1)
        world: World = self.game.world(memory[0])
        world.state.gold = PLENTY
        order = tuple(kind * area + cell for cell in self._wall)
        play_games(self.game, memory, np.zeros((1, len(order)), np.int64), orders=[order])
        return world
