"""Grove Guard's players, levers and mindless strategies."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

from grovegym.engine.batch import Batch
from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.options import DART
from grovegym.games.grove_guard.rules.wave_edits import WHOLE_WAVE_KEYS
from grovegym.games.grove_guard.rules.wave_table import GROUP_NUMBERS
from grovegym.rulebook import flattened, key_part
from grovegym_agents.balance.kit import SWING, Kit, Range, kit_for
from grovegym_agents.balance.result import Chart, Result, counted
from grovegym_agents.balance.running.workers import Lab
from grovegym_agents.balance.setup import Changes, Setup
from grovegym_agents.balance.tally import Match, Tally
from grovegym_agents.games.grove_guard import STYLES
from grovegym_agents.games.grove_guard.bots import graded
from grovegym_agents.games.grove_guard.bots.totals import WAVE_METRICS
from grovegym_agents.games.grove_guard.lab import drafting, exploits, sections
from grovegym_agents.games.grove_guard.lab.bars import allowed_towers, barring
from grovegym_agents.games.grove_guard.lab.imitation import BuilderImitation
from grovegym_agents.games.grove_guard.lab.simple_play import simple_play
from grovegym_agents.games.grove_guard.lab.wave_editor import WaveEditor
from grovegym_agents.players.graded import Traces
from grovegym_agents.registry import SKILLS

TOWER_COST = "tower_cost"  # multiplies every tower's cost, and so sets cost against damage
PATH_LENGTH = "path_length"  # in cells; the path is cut short, or drawn out, at its exit
TUTORIALS_SIZE = 1700  # its enemies times its waves


class GroveGuardKit(Kit):
    styles = STYLES
    claimed_order = ("hp_growth", "start_gold", TOWER_COST, PATH_LENGTH)
    solver_budget = 6_000
    level_suffix = ".toml"
    imitation = BuilderImitation
    map_legend = (
        "Each cell shows the enemies killed there in a game, and each exit those that leak."
    )

    game: GroveGuard

    @property
    def skills(self) -> Sequence[str]:
        return SKILLS

    @property
    def scripts(self) -> Sequence[str]:
        has_darts = DART in allowed_towers(self.game, on_grass=True)
        return ("mixed", "darts-only", "no-upgrades") if has_darts else ("mixed", "no-upgrades")

    @property
    def has_one_level(self) -> bool:
        return not self.game.random_map or super().has_one_level

    def slowness(self, player: str = "") -> float:
        """Before each wave a bot tries its ideas against whole waves, and the expert has most."""
        rules = self.game.rules
        enemies = sum(rules.census(number).total() for number in range(1, rules.wave_count + 1))
        size = enemies * rules.wave_count / TUTORIALS_SIZE
        factor = (2.5 if player.lower() == "expert" else 1) * (2 if rules.maze else 1)
        return float(max(size**1.4 * factor, 1))

    def pieces(self) -> dict[str, bool]:
        """The enemies. By default, those that enter in the rules' own waves."""
        rules = self.game.rules
        used = {group.enemy for n in range(1, rules.wave_count + 1) for group in rules.groups(n)}
        return {name: name in used or not used for name in rules.enemies}

    def draft_level(self, seed: int, hardness: float, pieces: Sequence[str]) -> str:
        return drafting.draft(self.game, seed, hardness, pieces)

    def editor(self) -> WaveEditor:
        return WaveEditor(self)

    def for_bots(self) -> Setup:
        """Bots buy only between waves, so the turn-based game is the same to them, and quicker."""
        return Setup.of("grove-guard", **self.setup.spec.as_json() | {"frame_skip": None})

    def marked_map(self, title: str, seed: int, tallies: Sequence[Tally]) -> list[Chart]:
        env = self.setup.make_env()
        env.reset(seed=seed)
        return [sections.kill_map(env, title, tallies)]

    def lever_ranges(self) -> dict[str, Range]:
        growth = self.game.rules.hp_growth
        swing = SWING * max(abs(growth - 1), 0.1)  # of the growth itself: 1.33 is 33% a wave
        low, high = max(round(growth - swing, 3), 0.01), min(round(growth + swing, 3), 100)
        others = ["start_gold", TOWER_COST, *([PATH_LENGTH] if self._has_a_path else [])]
        return {"hp_growth": (low, high)} | self.around(others)

    @cached_property
    def numbers(self) -> dict[str, float]:
        """With those in waves and upgrades, and those that the rules leave to a default."""
        rules, numbers = self.game.rules, dict(super().numbers)
        for number in range(1, rules.wave_count + 1):
            whole = {
                "bonus": rules.bonus(number),
                "hp_factor": rules.wave_hp_factors.get(number, 1.0),
            }
            for key, table in WHOLE_WAVE_KEYS.items():
                numbers[f"waves.{number}.{key}"] = numbers[f"{table}.{number}"] = whole[key]
            for place, group in enumerate(rules.groups(number)):
                own = group.model_dump(include=set(GROUP_NUMBERS)) | {"gap": rules.gap(group)}
                numbers |= _numbers_in(own, f"waves.{number}.{place}.")
        for name, tower in rules.towers.items():
            own = {"slow_factor": rules.slow_factor_of(tower)} if tower.slow else {}
            upgrades = {"upgrades": dict(enumerate(tower.upgrades or ()))}
            numbers |= _numbers_in(own | upgrades, f"towers.{key_part(name)}.")
        for name, enemy in rules.enemies.items():
            factors = {each: float(enemy.takes(each)) for each in rules.damage_types}
            numbers |= _numbers_in(factors, f"enemies.{key_part(name)}.damage_taken.")
        return numbers

    def of_wave(self, tally: Tally, wave: int) -> tuple[Tally, Tally]:
        count = self.game.rules.wave_count
        if wave > count:
            raise InputError(f"wave: waves run from 1 to wave_count, which is {count}")
        started, fell = (int(tally.traces[name][wave - 1]) for name in ("started", "fell"))
        passed = Tally(tally.match, tally.episodes, started - fell)
        if tally.is_exact:
            passed.examples[bool(passed.wins)] = tally.match.seed
        figures = Tally(tally.match, started)
        for name in WAVE_METRICS:
            figures.sums[name] = tally.traces[name][wave - 1]
            figures.squares[name] = tally.traces[f"{name} squared"][wave - 1]
        return passed, figures

    def lever_names(self) -> list[str]:
        """For hints, so without the kinds that nothing builds or sends."""
        rules = self.game.rules
        hidden = (
            *(f"towers.{key_part(name)}." for name in {*rules.towers} - {*rules.shown_towers}),
            *(f"enemies.{key_part(name)}." for name in {*rules.enemies} - {*rules.shown_enemies}),
        )
        return [
            *(key for key in self.numbers if not key.startswith(hidden)),
            TOWER_COST,
            PATH_LENGTH,
        ]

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
        costs: dict[str, Any] = {name: {"cost": round(at.cost * value)} for name, at in towers}
        for name, tower in towers:
            if tower.upgrades:
                dearer = [up | {"cost": round(up["cost"] * value)} for up in tower.upgrades]
                costs[name]["upgrades"] = dearer
        return {"towers": costs}

    def all_changes(self, values: Mapping[str, Any]) -> Changes:
        """tower_cost and path_length apply on top of the rules that they are made from."""
        derived = {key: values[key] for key in (TOWER_COST, PATH_LENGTH) if key in values}
        plain = {key: value for key, value in values.items() if key not in derived}
        sources = "towers", *self.game.rulebook.map_keys
        if derived and any(key.startswith(sources) for key in plain):
            return plain | dict(kit_for(self.setup.changed(plain)).all_changes(derived))
        return super().all_changes(values)

    def closeness(self, tally: Tally) -> float:
        rules = self.game.rules
        cleared, lives = tally.mean("score"), tally.mean("lives")
        return (cleared / rules.wave_count + min(lives / rules.start_lives, 1)) / 2

    def mindless(self) -> dict[str, tuple[Setup, str]]:
        towers = allowed_towers(self.game, on_grass=True)
        spam = {
            f"spams {name} with no upgrades": (
                barring(self, [other for other in towers if other != name]),
                "pure-spam",
            )
            for name in towers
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
        return exploits.restricted_play(self, lab, seed, effort, bars)

    def exploits(
        self, lab: Lab, seed: int, effort: float, mindless: Result, tallies: Sequence[Tally]
    ) -> list[Result]:
        """What was seen to win is passed on, so that no later finding can deny it."""
        simple, wins, enough = simple_play(self, lab, seed, tallies)
        mindless.findings = [each for each in mindless.findings if each.tone == "problem"]
        if mindless.findings:
            simple.findings = [each for each in simple.findings if each.tone != "good"]
        restricted = exploits.restricted_play(self, lab, seed, effort, (), wins, enough)
        return [simple, mindless, restricted]

    def trace(self, env: GameEnv, batch: Batch[Any], scripts: Sequence[Sequence[int]]) -> Traces:
        return graded.novice(env).follow(batch, scripts)

    def maps(self, lab: Lab, matches: Sequence[Match]) -> Result:
        return sections.board_maps(self, lab, matches)

    def sections(self, lab: Lab, tallies: Sequence[Tally]) -> Iterator[Result]:
        return sections.every_section(self, lab, tallies)

    @property
    def _has_a_path(self) -> bool:
        rules = self.game.rules
        return len(rules.routes) == 1 and not (rules.maze or self.game.random_map)

    def _steps(self) -> list[tuple[int, int]]:
        if not self._has_a_path:
            raise InputError(f"{PATH_LENGTH}: this needs a map with one fixed path, and no maze")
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
            if step != following:
                path.append([x, y])
        return {
            "path": path,
            "width": rules.width + extra * abs(dx),
            "height": rules.height + extra * abs(dy),
            "blocked": [[u + right, v + down] for u, v in rules.blocked],
            **({"plots": [[u + right, v + down] for u, v in rules.plots]} if rules.plots else {}),
        }


def _numbers_in(table: Mapping[Any, Any], prefix: str) -> dict[str, float]:
    return {key: value for key, value in flattened(table, prefix) if type(value) in (int, float)}
