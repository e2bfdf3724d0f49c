"""What Grove Guard's towers are worth against the coming wave, by a rule of thumb.

A tower's worth is its damage a second times the route cells that it covers. A slow is worth the
extra time that it gives the other towers, and a boost the extra damage.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.games.grove_guard.board import stats_index
from grovegym.games.grove_guard.rules import GroveGuardRules
from grovegym.games.grove_guard.state import AIR, GROUND, TICKS_PER_SECOND, World
from grovegym_agents.games.grove_guard.bots.strength import (
    SHARE_SLOWED,
    boost_of,
    damage_per_hit,
    hits_per_shot,
)
from grovegym_agents.games.grove_guard.bots.survey import Points, distances, route_cells

Floats = NDArray[np.float64]


class Offer(NamedTuple):
    value: float  # worth added, per gold
    price: int
    command: str


class Outlook:
    """The part of an appraisal that holds until the wave or the route changes.

    A `grade` is a kind of tower at a level: an index into World.tower_stats.
    """

    def __init__(self, rules: GroveGuardRules, world: World) -> None:
        self.key, self.stats = self.key_of(world), world.tower_stats
        self.route = route_cells(world, GROUND | AIR)
        self.layers = np.where(np.arange(len(self.route)) < len(route_cells(world)), GROUND, AIR)
        self._width, census = rules.width, rules.census(int(world.state.wave) + 1)
        everywhere = np.argwhere(np.ones((rules.height, rules.width)))[:, ::-1]
        self._distances = distances(everywhere, self.route)
        kinds = {name: world.enemy_stats[kind] for kind, name in enumerate(rules.enemies)}
        self._config, self._growth = world.config, rules.growth(int(world.state.wave) + 1)
        self._coming = [kinds[name] for name in census]
        self.health = np.array([count * kinds[name].hp for name, count in census.items()])
        self.strides = np.array([enemy.stride for enemy in self._coming])
        self._hits: dict[int, Floats] = {}  # by grade: [coming kind, route cell]

    @staticmethod
    def key_of(world: World) -> tuple[int, bytes]:
        return int(world.state.wave), route_cells(world, GROUND | AIR).tobytes()

    def covered(self, cells: Points, grade: int) -> Floats:
        """[cell, route cell]: the share of each route cell that is in range."""
        gaps = self._distances[cells[:, 1] * self._width + cells[:, 0]]
        return np.asarray(np.clip(self.stats[grade].range - gaps + 0.5, 0, 1))

    def fire(self, grade: int, weights: Floats) -> Floats:
        """For each route cell, the damage a second to the coming kinds, in a weighted mean."""
        stats = self.stats[grade]
        if grade not in self._hits:
            hits = [
                damage_per_hit(self._config, stats, e, self._growth) * (self.layers == e.layer)
                for e in self._coming
            ]
            self._hits[grade] = np.array(hits)
        per_hit = np.average(self._hits[grade], axis=0, weights=weights)
        return np.asarray(per_hit * hits_per_shot(stats) * TICKS_PER_SECOND / stats.reload_ticks)


class Appraisal:
    def __init__(self, rules: GroveGuardRules, world: World, outlook: Outlook) -> None:
        self._rules, self._config, self._outlook = rules, world.config, outlook
        self.towers: Any = np.asarray(world.towers[: world.state.tower_count])
        self.cells = np.column_stack([self.towers["x"], self.towers["y"]])
        self.grades = self.towers["kind"] * world.config.max_level + self.towers["level"] - 1

        covered = {grade: outlook.covered(self.cells[at], grade) for grade, at in self._by_grade()}
        self._weights = outlook.health
        if world.config.has_traits:  # some towers cannot touch some kinds: mind the least covered
            met = np.zeros(len(outlook.health))
            for grade, shares in covered.items():
                fires = [outlook.fire(grade, alone) for alone in np.eye(len(met))]
                met += fires @ shares.sum(axis=0) / outlook.strides
            self._weights = outlook.health / outlook.strides / (met + 0.2 * met.mean() + 1) ** 2

        # For each route cell, the damage a second that reaches it and the towers that slow there.
        self._fire, self._slowers = np.zeros((2, len(outlook.route)))
        self._unboosted = np.zeros(len(self.towers))  # the worth that a boost would multiply
        for grade, chosen in self._by_grade():
            towers, fire = covered[grade].sum(axis=0), outlook.fire(grade, self._weights)
            self._fire += towers * fire
            self._slowers += towers * (outlook.stats[grade].slow_ticks > 0)
            self._unboosted[chosen] = covered[grade] @ fire
        self._boosts = self.towers["power"] * self.towers["haste"] - 1
        self.worths = np.zeros(len(self.towers))
        for grade, chosen in self._by_grade():
            self.worths[chosen] = self._worths(self.cells[chosen], grade, is_built=True)

    def builds(self, cells: Points) -> list[Offer]:
        """For each kind of tower, the best of these cells."""
        offers = []
        for kind, name in enumerate(self._rules.towers if len(cells) else ()):
            grade = stats_index(self._config, kind, 1)
            worths = self._worths(cells, grade, is_built=False)
            x, y = cells[worths.argmax()]
            offers.append(self._offer(worths.max(), grade, f"build {name} {x} {y}"))
        return offers

    def upgrades(self) -> list[Offer]:
        """For each grade, its best tower's next level or each of its branches. The oldest first."""
        offers, names = [], list(self._rules.towers)
        for grade, chosen in self._by_grade():
            stats, steps = self._outlook.stats[grade], {"upgrade": grade + 1}
            if stats.is_top:
                kinds = [kind for kind in range(len(names)) if stats.branches >> kind & 1]
                steps = {f"build {names[k]}": stats_index(self._config, k, 1) for k in kinds}
            for words, new in steps.items():
                gains = self._worths(self.cells[chosen], new, is_built=True) - self.worths[chosen]
                x, y = self.cells[best := chosen[gains.argmax()]]
                offers.append((best, self._offer(gains.max(), new, f"{words} {x} {y}")))
        return [offer for _, offer in sorted(offers)]

    def _by_grade(self) -> Iterator[tuple[int, NDArray[np.int64]]]:
        for grade in np.unique(self.grades).tolist():
            yield grade, np.flatnonzero(self.grades == grade)

    def _worths(self, cells: Points, grade: int, is_built: bool) -> Floats:
        stats, extra_time = (
            self._outlook.stats[grade],
            (1 / self._rules.slow_factor - 1) * SHARE_SLOWED,
        )
        per_cell = self._outlook.fire(grade, self._weights) * (1 + extra_time * (self._slowers > 0))
        if stats.slow_ticks:
            per_cell += extra_time * self._fire * (self._slowers <= is_built)
        worths = self._outlook.covered(cells, grade) @ per_cell
        if boost := boost_of(stats):
            gain = boost if is_built else np.maximum(boost - self._boosts, 0)
            worths += (distances(cells, self.cells) <= stats.range) @ (gain * self._unboosted)
        return np.asarray(worths, np.float64)

    def _offer(self, worth: float, grade: int, command: str) -> Offer:
        price = int(self._outlook.stats[grade].price)
        return Offer(float(worth / max(price, 1)), price, command)
