"""Edits to a platformer's level: which to try first, and how to write and draw them."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from grovegym.errors import InputError
from grovegym.files import read_bytes, user_path
from grovegym.level_files import export_level
from grovegym.platformer.formats import TILED_SUFFIXES
from grovegym.platformer.formats.data import level_data
from grovegym.platformer.game import Platformer
from grovegym.platformer.layout import Cell
from grovegym.platformer.options import MapRules
from grovegym.platformer.shortest_ways import MOVES, distances_to
from grovegym.platformer.terrain import TILE
from grovegym.platformer.text import MAX_FILE_BYTES
from grovegym.render import level_picture
from grovegym_agents.balance.edits import Cost, Edit, Editor, Edits
from grovegym_agents.balance.result import Box, Chart, Overlay
from grovegym_agents.balance.running.workers import Lab
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.tally import Tally
from grovegym_agents.balance.tools.tuned_rules import changes_from
from grovegym_agents.platformer.lab.features import (
    MOST_TILES,
    Feature,
    Form,
    additions,
    features_of,
)
from grovegym_agents.platformer.lab.sections import by_cell, course_of, winning_route
from grovegym_agents.platformer.solver.attempt import attempt
from grovegym_agents.platformer.solver.mending import PROOF, find_mends
from grovegym_agents.platformer.solver.patches import SOLIDS, LevelText, Patch, jump_in_tiles

# How likely each kind of thing is to be the cause of deaths near it, and to cause more.
BLAME = {"spikes": 1, "gap": 0.8, "enemy": 1, "platform": 0.5, "ledge": 0.25, "ceiling": 0.3}
BITE = {"spikes": 1, "gap": 1, "platform": 0.6, "ledge": 0.2}
BITE |= {"new spikes": 0.8, "new gap": 0.8, "new beetle": 0.5}
UNUSED = 0.25  # multiplies the blame of an edge on which nobody has been seen to stand
NEW_SIZE = 1.5  # added to the size of an edit that brings in a new obstacle
AGAIN = 0.55  # a proposal's promise is multiplied by this for each earlier one at its place
SAME_KIND = 0.85  # and by this for each earlier one of its kind
UNLIKELY, MOST_PROPOSED = 0.001, 60
# Of one core: to simulate a tick, to play a second of a game, and to build a level.
TICK_SECONDS, PLAY_SECONDS, LEVEL_SECONDS = 4e-8, 5e-5, 0.03
STEPS_CHARTED = 8  # for each move on a chart
OTHER_AGENTS = 20  # times as slow as the bots, since they are called on every step


class _Change(NamedTuple):
    patch: Patch
    ease: float  # as in Form


class _Proposal(NamedTuple):
    promise: float
    step: float  # of ease, from the edit that it replaces
    kind: str
    place: Hashable
    form: Form


class PlatformerEditor(Editor):
    suffixes = (".txt", *TILED_SUFFIXES)

    def __init__(self, setup: Setup, game: Platformer[Any]) -> None:
        super().__init__(setup)
        assert game.level
        self.game, self.level = game, LevelText(game.level, setup.reading)
        self._size = game.level.columns, game.level.rows
        self._high, self._far = jump_in_tiles(course_of(setup.make_env(), 0))
        self._source = _text_of(setup.given.get("level"))
        self._written: Any = game  # the game on the level that was last written
        self._routes: dict[str, set[Cell]] = {}  # by a setup's identity

    def propose(self, made: Edits, tally: Tally, easier: bool) -> Sequence[Edit]:
        """Easier: what is near to where games are lost. Harder: what the winning route meets."""
        stood, mishaps = self._stood(tally.match.setup), self._mishaps(tally)
        features = self._features
        if not easier:
            contents = self.level.layout.contents()
            has_spikes = "spikes" in contents or self.game.rules.model_dump().get("extended")
            can_add = bool(has_spikes), self.game.has_pickups
            features = [*features, *additions(self.level, stood, self._far, *can_add)]
        earlier = {edit.place: cast(_Change, edit.change) for edit in made}
        route, ranked = Counter(stood), []
        trodden = {(x + side, y) for x, y in (*stood, *mishaps) for side in (-1, 0, 1)}
        for feature in features:
            place = feature.cell, feature.kind.startswith("new") or feature.forms[0]
            blame = self._nearness(feature.cell, mishaps) / max(mishaps.total(), 1)
            if easier:
                is_used = feature.kind not in ("gap", "ledge") or feature.cell in trodden
                promise = blame * BLAME.get(feature.kind, 1) * (1 if is_used else UNUSED)
            else:
                met = min(self._nearness(feature.cell, route), 1)
                promise = met * BITE.get(feature.kind, 0) * (1 + blame)
            steps = []
            for form in feature.forms if promise > UNLIKELY else ():
                # Each edit's words describe the original, so one that touches another replaces it.
                places = {at for at, each in earlier.items() if at == place or _touch(form, each)}
                now = sum(earlier[at].ease for at in places)
                if len(places) <= 1 and (step := (form.ease - now) * (1 if easier else -1)) > 0:
                    steps.append(_Proposal(promise, step, feature.kind, [*places, place][0], form))
            bold = MOST_TILES if easier and place not in earlier else 2 - (place in earlier)
            ranked += _in_turn(steps, bold)
        return _varied(ranked)

    def applied(self, edits: Edits) -> Setup:
        if not edits:
            return self.setup
        return self.setup.with_level(self.level.patched(_patch_of(edits)))

    def mend(self, lab: Lab, seed: int) -> Edits:
        course = course_of(self.setup.make_env(), seed)
        if (failed := attempt(course, 4 * PROOF)).verdict == "solved" or failed.late_ticks:
            return ()
        return tuple(
            Edit(first.text, first.patch, _Change(first.patch, 0), len(first.patch) ** 0.5)
            for first, *_ in find_mends(course, failed)
        )

    def cost(self, tally: Tally) -> Cost:
        """By the steps that the bot has tried out, and the moves on its chart."""
        tried, charted = (tally.traces[name][0] / tally.episodes for name in ("tried", "charted"))
        tick = TICK_SECONDS * (1 + self.game.has_pickups + bool(self.level.layout.movers))
        played = PLAY_SECONDS * max(tally.mean("seconds"), 1) * (1 if tried else OTHER_AGENTS)
        step = tick * self.game.frame_skip
        return Cost(LEVEL_SECONDS + charted * STEPS_CHARTED * step, played + tried * step)

    def ease(self, tally: Tally) -> float:
        """The lives that it keeps; or, for a bot that loses, how far it gets."""
        if tally.rate > 0.5:
            return 1 - min(tally.lives_lost / getattr(self.game.rules, "start_lives", 1), 1)
        mishaps = self._mishaps(tally)
        way = sum(self._way[cell] * count for cell, count in mishaps.items())
        return float(way / max(mishaps.total(), 1))

    def write(self, edits: Edits, path: Path) -> None:
        """A text level keeps its own alphabet and line ends, wherever that reads back the same."""
        env = self.applied(edits).make_env()
        env.reset(seed=0)
        if self._source and path.suffix.lower() == ".txt":
            for text in _retyped(self._source, self.level, _patch_of(edits)):
                path.write_bytes(text.encode())
                if self._reads_as(env.game, level=str(path)):
                    self._written = env.game
                    return
        export_level(env.game, env.batch.memory[0], path)
        self._written = env.game

    def reopened(self, path: Path) -> Setup:
        """What says how to read the original is dropped if it would misread the new file."""
        as_given: dict[str, Any] = {"level": str(path)}
        plain = as_given | dict.fromkeys(self.setup.spec.options.file_only)
        ways = (way for way in (as_given, plain) if self._reads_as(self._written, **way))
        setup = self.setup.with_options(**next(ways, plain | {"rules": []}))
        # Then come the rules that the original had by itself, or that were dropped.
        needed = changes_from(setup.make_env().game.rules, self.game.rules)
        if self.level.layout.collect_all and not self.game.rules.model_dump().get("gems_needed"):
            needed["gems_needed"] = "all"
        return setup.changed({k: v for k, v in needed.items() if k not in MapRules.model_fields})

    def charts(self, edits: Edits) -> list[Chart]:
        (columns, rows), boxes = self._size, []
        for number, edit in enumerate(edits, 1):
            xs, ys = zip(*(cell for cell, _ in _patch_of((edit,))), strict=True)
            corners = (
                min(xs) / columns,
                min(ys) / rows,
                (max(xs) + 1) / columns,
                (max(ys) + 1) / rows,
            )
            boxes.append(Box(*corners, str(number)))
        left = self.setup.reading.in_editor((0, 0))[0] if self.setup.reading else 0
        steps = "".join(f"\n{n}. {edit.text}" for n, edit in enumerate(edits, 1))
        shown = {"Before": self.setup, f"After:{steps}": self.applied(edits)}
        charts: list[Chart] = []
        for title, setup in (shown if edits else {"No edits": self.setup}).items():
            (env := setup.make_env()).reset(seed=0)
            picture = level_picture(env.game, env.batch.memory[0])
            charts.append(Overlay(title, picture, columns=columns, boxes=boxes, first_column=left))
        return charts

    def as_json(self, edit: Edit) -> dict[str, Any]:
        return super().as_json(edit) | {"cells": self.level.as_json(_patch_of((edit,)))}

    @cached_property
    def _features(self) -> list[Feature]:
        return [feature for feature in features_of(self.level) if feature.forms]

    @cached_property
    def _way(self) -> Any:
        """[column, row]: how far each cell is from the start, from 0 to 1."""
        is_open = ~np.isin(self.level.grid.T, list(SOLIDS))
        ends = np.full(is_open.shape, np.inf)
        ends[self.level.start.column, max(self.level.start.row, 0)] = 0
        costs = np.broadcast_to(np.where(is_open, 1, 10), (len(MOVES), *is_open.shape))
        way = distances_to(ends, costs.astype(np.float32))
        return np.minimum(way / max(way[is_open].max(initial=0), 1), 1)

    def _stood(self, setup: Setup) -> set[Cell]:
        """The cells in which the hero stands on a way to win."""
        if setup.identity not in self._routes:
            (env := setup.make_env()).reset(seed=0)
            trail = winning_route(env)
            places = trail[trail["on_ground"]][["x", "y"]].tolist()
            self._routes[setup.identity] = {Cell(int(x // TILE), int(y // TILE)) for x, y in places}
        return self._routes[setup.identity]

    def _mishaps(self, tally: Tally) -> Counter[tuple[int, int]]:
        return by_cell([tally], "hurt", *self._size) + by_cell([tally], "gave_up", *self._size)

    def _nearness(self, cell: Cell, counts: Counter[Any]) -> float:
        """The sum of the counts, each the less the more of a jump it is from the cell."""
        if not counts:
            return 0
        offsets = (np.array(list(counts)) - cell) / (0.8 * self._far + 0.5, 0.6 * self._high + 0.5)
        return float(np.exp(-(offsets**2).sum(axis=1)) @ list(counts.values()))

    def _reads_as(self, game: Any, **options: Any) -> bool:
        """Whether these options give that game's level."""
        try:
            read = cast(Platformer[Any], self.setup.with_options(**options).make_env().game).level
        except InputError:
            return False
        return read is not None and _drawn(level_data(read)) == _drawn(level_data(game.level))


def _drawn(data: dict[str, Any]) -> dict[str, Any]:
    """Without what a file's format may not keep."""
    things = {key: sorted(data.get(key, ()), key=repr) for key in ("gems", "beetles", "movers")}
    return data | things | {"collect_all": None, "rules": None}


def _patch_of(edits: Edits) -> Patch:
    return tuple(change for edit in edits for change in cast(_Change, edit.change).patch)


def _touch(form: Form, change: _Change) -> bool:
    pairs = product(form.patch, change.patch)
    return any(math.dist(cell, other) < 1.5 for (cell, _), (other, _) in pairs)


def _in_turn(proposals: Sequence[_Proposal], bold: float) -> list[_Proposal]:
    """Of one feature: a bold step first, since few edits are wanted, and then from the least up."""
    ordered = sorted(proposals, key=lambda each: abs(each.step - bold))
    ordered[1:] = sorted(ordered[1:], key=lambda each: each.step)
    return [each._replace(promise=each.promise * AGAIN**n) for n, each in enumerate(ordered)]


def _varied(proposals: Sequence[_Proposal]) -> list[Edit]:
    """The most promising first, with no one kind crowding out the others."""
    edits: dict[Patch, Edit] = {}
    kinds = defaultdict[str, float](lambda: 1.0)
    left = sorted(proposals, key=lambda each: -each.promise)[: 4 * MOST_PROPOSED]
    while left and len(edits) < MOST_PROPOSED:
        left.remove(best := max(left, key=lambda each: each.promise * kinds[each.kind]))
        kinds[best.kind] *= SAME_KIND
        ease, text, patch = best.form
        size = 1 + abs(ease) / 2 + (NEW_SIZE if best.kind.startswith("new") else 0)
        edits.setdefault(tuple(sorted(patch)), Edit(text, best.place, _Change(patch, ease), size))
    return list(edits.values())


def _text_of(level: object) -> str:
    """Of a text level's file, as it is typed. Empty for any other level."""
    if not isinstance(level, str | os.PathLike):
        return ""
    path = user_path(level)
    is_text = path.suffix.lower() == ".txt" and path.is_file()
    return read_bytes(path, MAX_FILE_BYTES).decode(errors="replace") if is_text else ""


def _retyped(source: str, level: LevelText, patch: Patch) -> list[str]:
    """The file with only the patch's characters changed: with blank lines as sky, and without."""
    bom = "\ufeff" if source.startswith("\ufeff") else ""
    lines = source.removeprefix(bom).splitlines(keepends=True)
    texts = []
    for numbers in (range(len(lines)), [n for n, line in enumerate(lines) if line.strip()]):
        if len(numbers) < len(level.grid):
            continue
        typed: dict[str, Counter[str]] = defaultdict(Counter)  # for each of our characters
        for number, row in zip(numbers, level.grid.tolist(), strict=False):
            for ours, theirs in zip(row, lines[number].rstrip("\r\n"), strict=False):
                typed[ours][theirs] += 1
        spelling = {ours: counts.most_common(1)[0][0] for ours, counts in typed.items()}
        changed = list(lines)
        for (column, row), character in patch:
            line = changed[numbers[row]]
            body = line.rstrip("\r\n")
            padded = body.ljust(column, spelling.get(".", "."))
            new = padded[:column] + spelling.get(character, character) + padded[column + 1 :]
            changed[numbers[row]] = new + line[len(body) :]
        texts.append(bom + "".join(changed))
    return texts
