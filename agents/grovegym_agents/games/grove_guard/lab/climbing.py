"""How tough the enemies can get before the solver loses.

Winning is not monotone in `hp_growth`, so this never bisects. It climbs a ladder, on which each
rung gives the last wave 1% more health, and it counts only rungs that a build order really wins.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np

from grovegym.game import patched
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.rules.values import as_typed
from grovegym.games.grove_guard.simulation import tables
from grovegym.games.grove_guard.state import BUILD, World
from grovegym_agents.balance.kit import Kit
from grovegym_agents.balance.running.workers import Lab, Task
from grovegym_agents.balance.setup import Setup
from grovegym_agents.games.grove_guard.lab.bars import Restriction, barring
from grovegym_agents.games.grove_guard.orders import Order
from grovegym_agents.games.grove_guard.planner.openings import openings
from grovegym_agents.games.grove_guard.planner.search import COLD, HOT, Search

RUNG = 1.01
LOWEST, HIGHEST = -320, 640  # rungs from the rules' own growth
LEAP = 64  # rungs, the longest
GAMES_PER_LEAP, GAMES_PER_STEP = 60, 250  # before it tries a shorter one, or cools a little
REPEATS = 4  # searches that know nothing of each other, to measure how far their results vary
ROUNDS = 3  # after each, every restriction may borrow the others' build orders


class Plan(NamedTuple):
    """A defence, and the highest rung on which it won."""

    rung: int
    hp_growth: float
    order: Sequence[int]
    commands: list[str]

    def keeps_to(self, restriction: Restriction) -> bool:
        used = {command.rsplit(" ", 2)[0].removeprefix("build ") for command in self.commands}
        used |= {command.partition(" ")[0] for command in self.commands}
        return not used & set(map(as_typed, restriction.barred))


def best_plan(plans: Sequence[Plan], restriction: Restriction) -> Plan | None:
    """The plan with the highest rung, among those that keep to the restriction."""
    allowed = (plan for plan in plans if plan.keeps_to(restriction))
    return max(allowed, key=lambda plan: plan.rung, default=None)


def climb_under(
    restrictions: Sequence[Restriction], kit: Kit, lab: Lab, seed: int, games: int
) -> list[list[Plan]]:
    """For each repeat, every plan that it found. Each climb plays about `games` games."""
    found: list[list[Plan]] = [[] for _ in range(REPEATS)]
    distinct = {each.barred: each for each in restrictions}.values()
    setups = [barring(kit, each.barred) for each in distinct]
    for number in range(1, ROUNDS + 1):
        tasks = []
        for repeat, plans in enumerate(found):
            best = [best_plan(plans, each) for each in distinct]
            lent = [plan.order for plan in best if plan]
            for setup, plan in zip(setups, best, strict=True):
                start, borrowed = (plan.rung, lent) if plan else (0, [])
                tasks.append(Task(climb, (setup, seed, repeat, games, start, borrowed)))
        climbed = lab.run(tasks, len(tasks), f"Searching, round {number} of {ROUNDS}")
        for index, fields in enumerate(climbed):
            if fields:
                found[index // len(setups)].append(Plan(*fields))
    return found


class Ladder:
    def __init__(self, setup: Setup, seed: int, repeat: int) -> None:
        """`seed` gives the map. Each `repeat` searches it with other luck."""
        self._seed, self._repeat = seed, repeat
        self.env = setup.make_env()
        self.env.reset(seed=seed)
        self._game = cast(GroveGuard, self.env.game)
        self._rules = self._game.rules
        flat = tables.waves(self._rules.model_copy(update={"hp_growth": 1.0}))
        self._hp_factors = flat["spawns"]["hp_scale"]
        self._wave_sizes = flat["waves"]["spawn_count"]
        self._searches = 0

    def growth(self, rung: int) -> float:
        growth = self._rules.hp_growth * math.pow(RUNG, rung / (self._rules.wave_count - 1))
        return min(max(round(growth, 4), 0.01), 100) if rung else self._rules.hp_growth

    def attempt(self, rung: int, orders: Sequence[Order]) -> Search:
        """A search on that rung, which stands at the best of these orders."""
        self._searches += 1
        seed = (self._seed * 2**8 + self._repeat) * 2**20 + self._searches
        search = Search(self._game_on(rung), self.env.batch.memory[0], seed)
        search.start_from(search.rank(orders)[0] if len(orders) > 1 else orders[0])
        return search

    def _game_on(self, rung: int) -> GroveGuard:
        """Only the enemies' health differs, and a whole new game costs ten of the search's."""
        rules = self._rules.model_copy(update={"hp_growth": self.growth(rung)})
        game = patched(self._game, rules=rules, shared=self._game.shared.copy())
        growths = [rules.growth(number) for number in range(1, rules.wave_count + 1)]
        spawns = np.asarray(game.world(self.env.batch.memory[0]).spawns)
        spawns["hp_scale"] = np.repeat(growths, self._wave_sizes) * self._hp_factors
        return game


def climb(
    setup: Setup, seed: int, repeat: int, games: int, start: int, borrowed: list[list[int]]
) -> Plan | None:
    """The highest rung won, or None. It begins on rung `start`, with any orders that it is lent."""
    ladder = Ladder(setup, seed, repeat)
    orders = list(_adapted(ladder.env.batch.world(0), borrowed)) or list(openings(ladder.env))
    rung, leap = start, 4 if borrowed else LEAP // 2
    while not (search := ladder.attempt(rung, orders)).has_won:
        if rung <= LOWEST:  # the first waves may be the trouble, and no growth eases those
            search.anneal(games, until_won=True)
            if not search.has_won:
                return None
            break
        rung, leap = rung - leap, min(2 * leap, LEAP)
    best, order, played, leap = search, search.best, 0, leap // 2
    while played < games and rung < HIGHEST:
        search = ladder.attempt(rung + leap, [order])
        temperature = HOT * math.pow(COLD / HOT, played / games)
        allowance = min(GAMES_PER_LEAP if leap > 1 else GAMES_PER_STEP, games - played)
        search.anneal(allowance, True, temperature, temperature)
        played += search.games
        if search.has_won:
            best, order, rung = search, search.best, rung + leap
            leap = min(2 * leap, LEAP) if search.games == 1 else leap
        else:
            order, leap = search.current, max(leap // 2, 1)
    commands = [ladder.env.game.action_names[action] for action in best.plan().actions]
    return Plan(rung, ladder.growth(rung), best.best, commands)


def _adapted(world: World, orders: list[list[int]]) -> Iterator[Order]:
    """Each order, with each allowed kind of tower in place of the barred ones."""
    area = int(world.config.width * world.config.height)
    builds = {n: bool(verb.barred) for n, verb in enumerate(world.verbs) if verb.code == BUILD}
    yield from dict.fromkeys(
        tuple(kind * area + step % area if builds.get(step // area) else step for step in order)
        for order in orders
        for kind, is_barred in builds.items()
        if not is_barred
    )
