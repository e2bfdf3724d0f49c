"""Grove Guard's players, levers and mindless strategies."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from grovegym.engine.batch import Batch
from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.rules import as_typed
from grovegym_agents.balance.kit import SWING, Kit, Range, kit_for
from grovegym_agents.balance.result import Result, counted
from grovegym_agents.balance.setup import Changes, Setup
from grovegym_agents.balance.trials import Match, Tally
from grovegym_agents.balance.workers import Lab
from grovegym_agents.games.grove_guard import STYLES
from grovegym_agents.games.grove_guard.bots import graded
from grovegym_agents.games.grove_guard.lab import ceilings, sections
from grovegym_agents.graded_player import Traces
from grovegym_agents.registry import SKILLS

TOWER_COST = "tower_cost"  # multiplies every tower's cost, and so sets cost against damage
PATH_LENGTH = "path_length"  # in cells; the path is cut short, or drawn out, at its exit


class GroveGuardKit(Kit):
    styles = STYLES
    claimed_order = ("hp_growth", "start_gold", TOWER_COST, PATH_LENGTH)

    game: GroveGuard

    @property
    def skills(self) -> Sequence[str]:
        return SKILLS

    @property
    def has_one_level(self) -> bool:
        return not self.game.random_map or super().has_one_level

    @property
    def towers(self) -> list[str]:
        """The kinds that the player may build."""
        barred = self.game.options.barred_openings(self.game.rules.towers)
        return [name for name in self.game.rules.towers if f"build {as_typed(name)}" not in barred]

    def barring(self, setup: Setup, names: Sequence[str]) -> Setup:
        return setup.with_options(barred=[*self.game.options.barred, *names]) if names else setup

    def lever_ranges(self) -> dict[str, Range]:
        growth = self.game.rules.hp_growth
        swing = SWING * max(abs(growth - 1), 0.1)  # of the growth itself: 1.33 is 33% a wave
        low, high = max(round(growth - swing, 3), 0.01), min(round(growth + swing, 3), 100)
        others = ["start_gold", TOWER_COST] + [PATH_LENGTH] * self._has_a_path
        return {"hp_growth": (low, high)} | self.around(others)

    def lever_names(self) -> list[str]:
        return [*super().lever_names(), TOWER_COST, PATH_LENGTH]

    def lever_value(self, key: str) -> float:
        if key == PATH_LENGTH:
            return len(self._steps())
        return 1.0 if key == TOWER_COST else super().lever_value(key)

    def changes(self, key: str, value: Any) -> Changes:
        if key not in (TOWER_COST, PATH_LENGTH):
            return super().changes(key, value)
        if not (isinstance(value, int | float) and 0 < value <= 10_000):
            raise InputError(f"{key}: expected a number above 0, up to 10,000, got {value!r}")
        if key == PATH_LENGTH:
            return self._path_of_length(max(round(value), 1))
        towers = self.game.rules.towers.items()
        return {"towers": {name: {"cost": round(each.cost * value)} for name, each in towers}}

    def all_changes(self, values: Mapping[str, Any]) -> Changes:
        """tower_cost and path_length apply on top of the rules that they are made from."""
        derived = {key: values[key] for key in (TOWER_COST, PATH_LENGTH) if key in values}
        plain = {key: value for key, value in values.items() if key not in derived}
        if derived and any(key.startswith(("towers", "path", "width", "height")) for key in plain):
            return plain | dict(kit_for(self.setup.changed(plain)).all_changes(derived))
        return super().all_changes(values)

    def closeness(self, tally: Tally) -> float:
        rules = self.game.rules
        cleared, lives = tally.mean("score"), tally.mean("lives")
        return (cleared / rules.wave_count + min(lives / rules.start_lives, 1)) / 2

    def mindless(self) -> dict[str, tuple[Setup, str]]:
        spam = {
            f"spams {name} with no upgrades": (
                self.barring(self.setup, [other for other in self.towers if other != name]),
                "pure-spam",
            )
            for name in self.towers
        }
        return spam | {"builds at random on inner cells": (self.setup, "scatter")}

    def mindless_remark(self, tally: Tally) -> str:
        if not tally.is_exact:
            return ""
        towers = counted(tally.traces["built"].total(), "tower")
        return f" with {towers} and {tally.mean('lives'):g} of {self.game.rules.start_lives} lives"

    def restricted_play(
        self, lab: Lab, seed: int, effort: float = 1, bars: Sequence[str] = ()
    ) -> Result:
        return ceilings.restricted_play(self, lab, seed, effort, bars)

    def trace(self, env: GameEnv, batch: Batch[Any], scripts: Sequence[Sequence[int]]) -> Traces:
        return graded.expert(env).follow(batch, scripts)

    def maps(self, lab: Lab, matches: Sequence[Match]) -> Result:
        return sections.board_maps(self, lab, matches)

    def sections(self, lab: Lab, tallies: Sequence[Tally]) -> Iterator[Result]:
        return sections.every_section(self, lab, tallies)

    @property
    def _has_a_path(self) -> bool:
        return not (self.game.rules.maze or self.game.random_map)

    def _steps(self) -> list[tuple[int, int]]:
        if not self._has_a_path:
            raise InputError(f"{PATH_LENGTH}: a maze or a random map has no path of its own")
        return [
            ((u > x) - (u < x), (v > y) - (v < y))
            for (x, y), (u, v) in pairwise(self.game.rules.path)
            for _ in range(abs(u - x) + abs(v - y))
        ]

    def _path_of_length(self, length: int) -> Changes:
        """A longer path runs straight on, and the board grows with it."""
        rules, steps = self.game.rules, self._steps()
        (dx, dy), extra = steps[-1], max(length - len(steps), 0)
        steps = (steps + [(dx, dy)] * extra)[:length]
        right, down = extra * (dx < 0), extra * (dy < 0)  # to make room on the left, or on top
        x, y = rules.path[0][0] + right, rules.path[0][1] + down
        path = [[x, y]]
        for step, following in pairwise([*steps, (0, 0)]):
            x, y = x + step[0], y + step[1]
            path += [[x, y]] * (step != following)
        return {
            "path": path,
            "width": rules.width + extra * abs(dx),
            "height": rules.height + extra * abs(dy),
            "blocked": [[u + right, v + down] for u, v in rules.blocked],
        }
