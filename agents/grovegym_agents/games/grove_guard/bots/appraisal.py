"""What Grove Guard's towers are worth against the coming wave, by a rule of thumb.

A tower's worth is its damage a second, armour and splash included, times the route cells that it
covers. A slow is worth the extra time that it gives the other towers.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.games.grove_guard.board import stats_index
from grovegym.games.grove_guard.rules import GroveGuardRules
from grovegym.games.grove_guard.state import TICKS_PER_SECOND, Tower, TowerStats, World
from grovegym_agents.games.grove_guard.bots.survey import Points, distances, route_cells

EXTRA_HITS_PER_SPLASH = 0.8  # more enemies that a blast catches, per cell of its radius
SHARE_SLOWED = 0.15  # of the enemies that pass a slowing tower

Floats = NDArray[np.float64]


class Offer(NamedTuple):
    value: float  # worth added, per gold
    price: int
    command: str


class Appraisal:
    def __init__(self, rules: GroveGuardRules, world: World) -> None:
        self._rules, self._config, self._stats = rules, world.config, world.tower_stats
        self.towers = list(world.towers[: world.state.tower_count])
        self._route = route_cells(world)
        coming = [rules.enemies[name] for name, _ in rules.wave(int(world.state.wave) + 1)]
        self._armour = np.array([enemy.armour for enemy in coming])
        self._health = np.array([enemy.hp for enemy in coming])

        # For each route cell, the damage a second that reaches it and the towers that slow there.
        self._fire, self._slowers = np.zeros((2, len(self._route)))
        for tower in self.towers:
            stats = self.stats(tower)
            covered = self._covered(np.array([[tower.x, tower.y]]), stats)[0]
            self._fire += covered * self._damage_rate(stats)
            self._slowers += covered * (stats.slow_ticks > 0)

    def stats(self, tower: Tower, more_levels: int = 0) -> TowerStats:
        return self._stats[stats_index(self._config, tower.kind, tower.level + more_levels)]

    def worth(self, tower: Tower, more_levels: int = 0) -> float:
        stats = self.stats(tower, more_levels)
        return float(self._worths(np.array([[tower.x, tower.y]]), stats, is_built=True)[0])

    def builds(self, cells: Points) -> list[Offer]:
        """For each kind of tower, the best of these cells."""
        offers = []
        for kind, name in enumerate(self._rules.towers if len(cells) else ()):
            stats = self._stats[stats_index(self._config, kind, 1)]
            worths = self._worths(cells, stats, is_built=False)
            x, y = cells[worths.argmax()]
            offers.append(_offer(worths.max(), stats.price, f"build {name} {x} {y}"))
        return offers

    def upgrades(self) -> list[Offer]:
        return [
            _offer(
                self.worth(tower, 1) - self.worth(tower),
                self.stats(tower, 1).price,
                f"upgrade {tower.x} {tower.y}",
            )
            for tower in self.towers
            if tower.level < self._rules.max_level
        ]

    def _worths(self, cells: Points, stats: TowerStats, is_built: bool) -> Floats:
        extra_time = (1 / self._rules.slow_factor - 1) * SHARE_SLOWED
        per_cell = self._damage_rate(stats) * (1 + extra_time * (self._slowers > 0))
        if stats.slow_ticks:
            per_cell += extra_time * self._fire * (self._slowers <= is_built)
        return np.asarray(self._covered(cells, stats) @ per_cell, np.float64)

    def _covered(self, cells: Points, stats: TowerStats) -> Floats:
        """[cell, route cell]: the share of each route cell that is in range."""
        return np.clip(stats.range - distances(cells, self._route) + 0.5, 0, 1)

    def _damage_rate(self, stats: TowerStats) -> float:
        per_hit = np.average(np.maximum(stats.damage - self._armour, 0), weights=self._health)
        hits = 1 + EXTRA_HITS_PER_SPLASH * stats.splash
        return float(per_hit * hits * TICKS_PER_SECOND / stats.reload_ticks)


def _offer(worth: float, price: int, command: str) -> Offer:
    return Offer(float(worth / max(price, 1)), int(price), command)
