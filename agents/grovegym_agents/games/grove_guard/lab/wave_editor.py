"""Edits to a map's waves: more or fewer of one enemy, or more or less health."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from grovegym.errors import InputError
from grovegym.games.grove_guard.rules import Group, GroveGuardRules
from grovegym.games.grove_guard.rules.kinds import family
from grovegym.games.grove_guard.rules.wave_edits import wave_list
from grovegym_agents.balance.edits import Cost, Edit, Editor, Edits
from grovegym_agents.balance.kit import Kit
from grovegym_agents.balance.result import Bars, Chart, Lines, Series
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.tally import Tally
from grovegym_agents.balance.tools.edit_search import STUCK
from grovegym_agents.games.grove_guard.lab.map_file import MapFile

# What one step multiplies by, to make waves harder; in the order in which they are tried.
COUNT_STEPS, HEALTH_STEPS, RAMP_STEPS = (1.35, 1.7, 1.15), (1.25, 1.1, 1.5), (1.35, 1.15, 1.7)
BOLD = 2.2  # the power of each step, for a bot that wins nearly all its games or nearly none
LONGEST_RAMP = 6  # a factor, tried too for such a bot
WAVES_TRIED = 4
SECONDS = 5e-6  # of the average bot's game, for each enemy and decision
# In the average bot's games: of another player's, and of what it does once for each map.
GAME_WORK = {"novice": 0.65, "expert": 4, "scripted": 3}
LEVEL_WORK = {"expert": 10, "simple": 10, "planner": 200}
_NUMBERS = "no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"


class Enemies(NamedTuple):
    """An edit's place. Its change is their new count."""

    wave: int
    name: str


class Health(NamedTuple):
    """An edit's place: these waves. Its change is a percentage of their health."""

    first: int
    last: int
    is_ramp: bool = False  # the change then grows from wave to wave, and is whole in the last


Place = Enemies | Health


class WaveEditor(Editor):
    suffixes = (".toml",)

    def __init__(self, kit: Kit) -> None:
        if kit.game.random_map:
            raise InputError(
                "a random map has no file to edit; give --level a map, or change the rules with "
                "`balance tune`"
            )
        super().__init__(kit.setup)
        self._kit, self._file = kit, MapFile(kit.setup)
        self._rules: GroveGuardRules = kit.game.rules
        self._waves = range(1, self._rules.wave_count + 1)
        self._everyone = sum(self._rules.census(wave).total() for wave in self._waves)

    def propose(self, made: Edits, tally: Tally, easier: bool) -> Sequence[Edit]:
        """Steps at the waves that cost most lives, and finer ones at the places of `made`."""
        now = {edit.place: cast(int, edit.change) for edit in made}
        lost = tally.trace("lives_lost", len(self._waves)) / tally.episodes
        waves = sorted(self._waves, key=lambda wave: (-lost[wave - 1], -wave))[:WAVES_TRIED]
        waves = [wave for wave in waves if lost[wave - 1] or not easier] or waves
        is_far = tally.rate < STUCK if easier else tally.rate > 1 - STUCK
        power = (BOLD if is_far else 1) * (-1 if easier else 1)

        def steps(places: Sequence[Place], sizes: Sequence[float]) -> Iterator[tuple[Place, float]]:
            """The first place soon has every size, and the first size every place."""
            for place, size in sorted(np.ndindex(len(places), len(sizes)), key=sum):
                yield places[place], sizes[size] ** power

        last = self._waves[-1]
        troubled = next((wave for wave in self._waves if lost[wave - 1] > 0.1 * lost.max()), last)
        ramps = [Health(max(last // 3, 2), last, is_ramp=True)] if last > 2 else []
        troubled = troubled if easier else max(troubled, last // 2)
        rest = [Health(troubled, last)] if troubled < last else []
        ramp_steps = (*RAMP_STEPS, LONGEST_RAMP ** (1 / BOLD)) if is_far else RAMP_STEPS
        again = [self._refinements(edit, easier, is_far) for edit in reversed(made)]
        counts = list(_in_turn(*(self._culprits(tally, wave) for wave in waves)))
        others = _in_turn(
            *again,
            steps(counts, COUNT_STEPS),
            steps(ramps, ramp_steps),
            steps(rest, HEALTH_STEPS),
            steps([Health(wave, wave) for wave in waves], HEALTH_STEPS),
        )
        moves: Iterable[tuple[Place, float]] = chain(*(each[:2] for each in again[:1]), others)
        if any(isinstance(edit.place, Health) and self._undoes(edit, easier) for edit in made):
            moves = _in_turn(*again)  # an edit that works against another would look accidental
        edits = (self._moved(place, now.get(place), step) for place, step in moves)
        return [edit for edit in dict.fromkeys(edits) if edit and edit not in made]

    def applied(self, edits: Edits) -> Setup:
        return self.setup.changed(self._changes(edits))

    def write(self, edits: Edits, path: Path) -> None:
        wanted = cast(GroveGuardRules, self.applied(edits).make_env().game.rules)
        self._file.write(wanted, self._changes(edits), [edit.text for edit in edits], path)

    def reopened(self, path: Path) -> Setup:
        return self._file.reopened(path)

    def charts(self, edits: Edits) -> list[Chart]:
        new = cast(GroveGuardRules, self.applied(edits).make_env().game.rules)
        shares = [100 * _health(new, wave) / _health(self._rules, wave) for wave in self._waves]
        series = [Series("before", [100.0] * len(shares)), Series("after", shares)]
        title = "Each wave's total health, in % of the original"
        charts: list[Chart] = [Lines(title, "wave", list(self._waves), series)]
        if counts := {e.place: e.change for e in edits if isinstance(e.place, Enemies)}:
            places = sorted(counts)
            before = Series("before", [self._count(place) for place in places])
            after = Series("after", [cast(int, counts[place]) for place in places])
            labels = [f"wave {place.wave}: {place.name}" for place in places]
            charts.append(Bars("How many enter", labels, [before, after]))
        return charts

    def cost(self, tally: Tally) -> Cost:
        """A bot replays a wave for each idea, and has ideas before each wave and purchase."""
        rules, name = self._rules, tally.name.lower()
        towers = tally.traces["built"].total() / tally.episodes
        decisions = len(self._waves) * (1 + towers / max(tally.mean("wave"), 1))
        has_aims = len(rules.routes) > 1 or any(e.damage_taken for e in rules.enemies.values())
        work = SECONDS * self._everyone * decisions * (1.7 if has_aims or rules.maze else 1)
        return Cost(work * LEVEL_WORK.get(name, 1), work * GAME_WORK.get(name, 1))

    def ease(self, tally: Tally) -> float:
        """Of a bot that never wins, how far it gets; of one that always does, the lives left."""
        if tally.rate > 0.5:
            return min(tally.mean("lives") / self._rules.start_lives, 1)
        killed = tally.traces["kills"].total() / tally.episodes / self._everyone
        return (tally.mean("score") / len(self._waves) + min(killed, 1)) / 2

    def as_json(self, edit: Edit) -> dict[str, Any]:
        place, row = edit.place, super().as_json(edit)
        if isinstance(place, Enemies):
            return row | {"wave": place.wave, "enemy": place.name, "count": edit.change}
        first, last, is_ramp = cast(Health, place)
        factor = cast(int, edit.change) / 100
        return row | {"wave": first, "last_wave": last, "hp_factor": factor, "is_ramp": is_ramp}

    def _culprits(self, tally: Tally, wave: int) -> list[Enemies]:
        """A wave's kinds: first by the lives that they take, and then by their health."""
        kinds = self._rules.enemies
        leaked = tally.trace("leaks", len(self._waves), len(kinds))[wave - 1]
        leaks = dict(zip(kinds, leaked, strict=True))

        def harm(place: Enemies) -> tuple[float, float]:
            members = family(kinds, place.name)
            lives = sum(leaks[name] * kinds[name].lives for name in members)
            return lives, self._count(place) * _health_of(self._rules, place.name)

        places = dict.fromkeys(Enemies(wave, group.enemy) for group in self._rules.groups(wave))
        return sorted(places, key=harm, reverse=True)

    def _undoes(self, edit: Edit, easier: bool) -> bool:
        """Whether a step in this direction goes against the edit."""
        return (cast(int, edit.change) < self._original(cast(Place, edit.place))) != easier

    def _refinements(self, edit: Edit, easier: bool, is_far: bool) -> list[tuple[Place, float]]:
        """Steps from an edit that was made: part of the way back, or further."""
        place = cast(Place, edit.place)
        ratio = cast(int, edit.change) / self._original(place)
        if self._undoes(edit, easier):
            shares: tuple[float, ...] = -0.35, -0.15, -0.55, -0.07, -0.25, -0.75, -0.03
        else:
            shares = (0.7, 0.3, 1.2, 2) if is_far else (0.15, 0.35, 0.7, 0.07)
        return [(place, ratio**share) for share in shares]

    def _moved(self, place: Place, now: int | None, step: float) -> Edit | None:
        old = self._original(place)
        now = old if now is None else now
        unit = 1 if isinstance(place, Enemies) or abs(now * (step - 1)) < 5 else 5
        new = round(now * step / unit) * unit
        new = max(new if new != now else now + (1 if step > 1 else -1), 1)
        if new == old:
            return None
        change = abs(math.log(new / old))
        if isinstance(place, Enemies):
            count, direction = abs(new - old), "more" if new > old else "fewer"
            amount = _NUMBERS[count] if count < len(_NUMBERS) else count
            noun = place.name if count == 1 else _plural(place.name)
            text = f"wave {place.wave}: {amount} {direction} {noun} ({new}, not {old})"
            return Edit(text, place, new, 1 + change)
        waves = list(range(place.first, place.last + 1))
        text = f"{wave_list(waves)}: {abs(new - old)}% {'more' if new > old else 'less'} health"
        text += f" by wave {place.last}, in even steps" if place.is_ramp else ""
        return Edit(text, place, new, 2 + change * math.sqrt(len(waves) / (1 + place.is_ramp)))

    def _original(self, place: Place) -> int:
        return self._count(place) if isinstance(place, Enemies) else 100

    def _count(self, place: Enemies) -> int:
        return sum(g.count for g in self._rules.groups(place.wave) if g.enemy == place.name)

    def _changes(self, edits: Edits) -> dict[str, dict[str, Any]]:
        """As the rules' `waves` and `wave_hp_factors`."""
        waves: dict[int, list[Group]] = {}
        factors: dict[int, float] = {}
        for edit in edits:
            place, new = cast(Place, edit.place), cast(int, edit.change)
            if isinstance(place, Enemies):
                groups = waves.get(place.wave) or self._rules.groups(place.wave)
                waves[place.wave] = _recounted(groups, place.name, new)
                continue
            for wave in range(place.first, place.last + 1):
                before = factors.get(wave) or self._rules.wave_hp_factors.get(wave, 1)
                share = (wave - place.first + 1) / (place.last - place.first + 1)
                factor = (new / 100) ** (share if place.is_ramp else 1)
                factors[wave] = float(f"{before * factor:.3g}")
        written = {str(n): [group.portable() for group in waves[n]] for n in sorted(waves)}
        tables: dict[str, dict[str, Any]] = {
            "waves": written,
            "wave_hp_factors": {str(n): factors[n] for n in sorted(factors)},
        }
        return {key: table for key, table in tables.items() if table}


def _recounted(groups: Sequence[Group], name: str, total: int) -> list[Group]:
    """The groups of one enemy share its new total as they shared the old."""
    old, before, result = sum(g.count for g in groups if g.enemy == name), 0, []
    for group in groups:
        count = group.count
        if group.enemy == name:
            count = math.ceil((before + count) * total / old) - math.ceil(before * total / old)
            before += group.count
        if count:
            result.append(group.model_copy(update={"count": count}))
    return result


def _health(rules: GroveGuardRules, wave: int) -> float:
    return sum(
        group.count * rules.hp_factor(wave, group) * _health_of(rules, group.enemy)
        for group in rules.lineup(wave)
    )


def _health_of(rules: GroveGuardRules, name: str) -> float:
    """With all that it splits into."""
    members: Counter[str] = family(rules.enemies, name)
    return sum(rules.enemies[kind].hp * count for kind, count in members.items())


def _plural(name: str) -> str:
    for ending, plural in (("lf", "lves"), ("(s|x|ch|sh)", r"\1es"), ("([^aeiou])y", r"\1ies")):
        if re.search(f"{ending}$", name):
            return name if re.search("[^su]s$", name) else re.sub(f"{ending}$", plural, name)
    return f"{name}s" if re.search("[a-z]$", name) else name


def _in_turn(*lists: Iterable[Any]) -> Iterator[Any]:
    return (each for each in chain.from_iterable(zip_longest(*lists)) if each is not None)
