"""Few changes to a level's cells, after which the solver wins it.

The search goes as far as it can, led by each cell's `Shortfall`. Where it sticks, small patches are
played in order of size until one gets it past, once by building and once by clearing. The whole
level is then solved, and any patch that the win does not need is dropped.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, cycle, groupby, product
from typing import Any, NamedTuple

import numpy as np

from grovegym.errors import InputError, listed
from grovegym.platformer.layout import Cell, joined_cells
from grovegym.platformer.shortest_ways import MOVES
from grovegym_agents.platformer.solver.attempt import Attempt, attempt
from grovegym_agents.platformer.solver.course import Course
from grovegym_agents.platformer.solver.grid import Place, to_cell, to_place
from grovegym_agents.platformer.solver.patches import (
    AIR,
    DOOR,
    ENEMIES,
    GROUND,
    KEY,
    SOLIDS,
    SPIKES,
    LevelText,
    Patch,
    filled,
    jump_in_tiles,
)
from grovegym_agents.platformer.solver.search import DIRECT, ONWARD, WIDE, missed_gems
from grovegym_agents.platformer.solver.shortfall import TIE, Shortfall, Stop

# In ticks of search.
ALL_WORK = 60_000_000
TRY, TURN, PROOF = 40_000, 150_000, 3_000_000  # for a patch; to find where it sticks; for a win
LEVEL_WORK, CELL_WORK = 10_000, 4  # to build a patched level
PATIENCE = 4  # turns without progress
MOST_PASSES, MOST_PARTS = 4, 10  # of the patches of one size that are played to the end
RETRIES = 6  # of single cells that nearly pass
SPARE_CELLS = 12  # by which a second way may be larger, and still be told


class Mend(NamedTuple):
    """One way past one obstacle."""

    text: str  # what to do
    patch: Patch
    cause: str = ""  # a sentence about what is in the way, where this mend shows it


class _OutOfWorkError(Exception):
    pass


_Cells = Callable[[int, int], str]  # the character at a column and a row
_Way = tuple[Patch, ...]  # patches that together pass one obstacle
_Obstacle = tuple[Cell, list[_Way]]  # where the hero sticks, and the ways on, the smallest first


def find_mends(course: Course[Any], failed: Attempt) -> list[list[Mend]]:
    """For each obstacle, one or two mends, the smaller first. Nothing if no win was found.

    `course` is at the start of a level from a file. The solver has won it with the first mend of
    each obstacle, and with each second one in place of its first.
    """
    try:
        return _Mender(course).mends(failed)
    except _OutOfWorkError:
        return []


def mends_json(course: Course[Any], failed: Attempt) -> list[dict[str, Any]]:
    """`find_mends`, for a solution's details."""
    assert course.game.level
    text = LevelText(course.game.level, course.game.reading)

    def as_json(mend: Mend) -> dict[str, Any]:
        return {"edit": mend.text, "cells": text.as_json(mend.patch), "cause": mend.cause}

    return [
        as_json(first) | {"other": as_json(others[0]) if others else None}
        for first, *others in find_mends(course, failed)
    ]


class _Mender:
    def __init__(self, course: Course[Any]) -> None:
        assert course.game.level
        self.course, self.text = course, LevelText(course.game.level, course.game.reading)
        number = int(course.world(course.row).state.number)
        self._game = course.game.spec.flattened().with_options(difficulty=number).game
        self._doorless = filled(self.text.cells(DOOR), AIR)
        self.high, self.far = (int(tiles) + 1 for tiles in jump_in_tiles(course))
        self._has_platforms = bool(course.platforms()[0].any())  # which take waiting
        self._work: float = ALL_WORK

    def mends(self, failed: Attempt) -> list[list[Mend]]:
        obstacles = self._obstacles(failed)
        if not obstacles:
            return []
        self._work = math.inf  # a win is known, and what follows is bounded
        chosen = [ways[0] for _, ways in obstacles]
        for number, patch in [(n, patch) for n, way in enumerate(chosen) for patch in way][:12]:
            fewer = [*chosen]
            fewer[number] = tuple(each for each in chosen[number] if each != patch)
            if any(fewer) and self._attempt(fewer).verdict == "solved":
                chosen = fewer
        found = []
        for number, (cell, ways) in enumerate(obstacles):
            others = [
                way
                for way in ways[1:2]
                if chosen[number]
                and self._attempt([*chosen[:number], way, *chosen[number + 1 :]]).verdict
                == "solved"
            ]
            if chosen[number]:
                found.append([self._in_words(way, cell) for way in [chosen[number], *others]])
        return found

    def _obstacles(self, failed: Attempt) -> list[_Obstacle]:
        """With which the level is won. The ground comes first, then keys, gems and enemies."""
        layout, obstacles = self.text.layout, []
        if layout.flag or not self.course.gems_left:
            obstacles = self._ways_to(None, [])
        targets = [(cell, True) for cell in self.text.cells(KEY) if self._doorless]
        if self.course.gems_left:
            result = self._attempt(_firsts(obstacles)) if obstacles else failed
            ground = np.argwhere(result.search.course.reach.footholds)
            gems = [Cell(*gem[:2]) for gem in missed_gems(result.search, PROOF)]
            gems.sort(key=lambda gem: np.hypot(*(ground - to_place(gem)).T).min(initial=np.inf))
            targets += [(gem, False) for gem in gems]
        result, solved_with = failed, 0
        while True:
            if len(obstacles) > solved_with:
                result, solved_with = self._attempt(_firsts(obstacles)), len(obstacles)
            if result.verdict == "solved":
                return obstacles
            extra = self._key_or_enemy(result, _firsts(obstacles))
            if targets:
                cell, is_key = targets.pop(0)
                more = self._ways_to(cell, _firsts(obstacles))
                if is_key and extra and len(more) == 1:
                    more = [(more[0][0], sorted([more[0][1][0], (extra,)], key=_size))]
                obstacles += more
            elif extra and result.furthest:
                obstacles.append((result.furthest, [(extra,)]))
            else:
                return []

    def _key_or_enemy(self, result: Attempt, ways: Sequence[_Way]) -> Patch:
        """One more key for a door that stays shut, or else one enemy fewer where the way ends."""
        course, used = result.search.course, dict(_joined(ways))
        if not (end := result.furthest):
            return ()

        def nearest(cells: Sequence[Cell]) -> list[Cell]:
            free = (cell for cell in cells if cell not in used)
            return sorted(free, key=lambda cell: math.dist(cell, end))[:1]

        if result.verdict == "impossible":
            obstacle = course.obstacle()
            if not (obstacle and obstacle.kind == "door"):
                return ()
            floors = [to_cell(*place) for place in np.argwhere(course.floors)]
            free = [cell for cell in floors if cell.row >= 0 and self.text.at(*cell) == AIR]
            return filled(nearest(free), KEY)
        near = [cell for cell in self.text.cells(ENEMIES) if math.dist(cell, end) <= 2 * self.far]
        return tuple(chain.from_iterable(map(self.text.without_enemy, nearest(near))))

    def _ways_to(self, cell: Cell | None, earlier: Sequence[_Way]) -> list[_Obstacle]:
        """To that cell or else the goal, with no doors or enemies. Nothing if it finds no way."""
        target = np.zeros(self.course.grid.shape, bool) if cell else self.course.goals()
        if cell:
            target[to_place(cell)] = True
        obstacles: list[_Obstacle] = []
        floor, last = None, None
        while True:
            patch = self._doorless + _joined([*earlier, *_firsts(obstacles)])
            if not (course := self._course_with(patch)):
                return []
            field = Shortfall(course, target, is_goal=not cell)
            if not (stop := self._explore(course, field, floor)).left:
                return obstacles
            if not (ways := self._ways_past(patch, field, stop, stop.left)):
                return []
            if last and math.dist(last[2].place, stop.place) <= self.far + 1:
                # Two obstacles so near may be one, with a smaller way past both.
                apart = obstacles.pop()[1][0] + ways[0][0], ways[0][1]
                both = self._ways_past(*last, float(last[1].left[stop.place]))
                ways = sorted([*both, apart], key=lambda each: _size(each[0]))
                patch, field, stop = last
            first = ways[0][0]
            others = [way for way, _ in ways if _builds(way) != _builds(first)]
            obstacles.append((to_cell(*stop.place), [first, *others[:1]]))
            floor, last = ways[0][1].floor, (patch, field, stop)

    def _ways_past(
        self, base: Patch, field: Shortfall, stop: Stop, left: float
    ) -> list[tuple[_Way, Stop]]:
        """By building and by clearing, to old ground with less than `left`. The smaller first."""
        ways: list[tuple[_Way, Stop]] = []
        for patches in (self._buildings, self._clearings):
            most = _size(ways[0][0]) + SPARE_CELLS if ways else math.inf
            ways += self._way_past(base, field, stop, left - TIE, patches, most)
        return sorted(ways, key=lambda each: _size(each[0]))

    def _way_past(
        self,
        base: Patch,
        field: Shortfall,
        stop: Stop,
        mark: float,
        patches: Callable[[_Cells, Shortfall, Stop], Iterator[Patch]],
        most_cells: float,
    ) -> list[tuple[_Way, Stop]]:
        """Adds the best of those patches, until the hero is on older ground again."""
        way: _Way = ()
        while stop.on_old_ground >= mark:
            now = dict(base + _joined([way]))

            def at(column: int, row: int, now: dict[Cell, str] = now) -> str:
                return now.get(Cell(column, row)) or self.text.at(column, row)

            fitting = (p for p in patches(at, field, stop) if _size(way) + len(p) <= most_cells)
            best = self._best(tuple(now.items()), field, stop, mark, list(dict.fromkeys(fitting)))
            if not best:
                return []
            way, stop = (*way, best[0]), best[1]
            if stop.on_old_ground >= mark and (course := self._course_with(base + _joined([way]))):
                stop = self._explore(course, field, stop.floor)
        return [(way, stop)]

    def _best(
        self, base: Patch, field: Shortfall, stop: Stop, mark: float, patches: Sequence[Patch]
    ) -> tuple[Patch, Stop] | None:
        """The smallest that gets below `mark` on old ground, or else the best for its size."""
        played: list[tuple[Patch, Stop]] = []
        waiting: list[tuple[float, Patch, Course[Any]]] = []  # the reach says that they cannot pass

        def gain(patch: Patch, left: float) -> float:
            return (stop.left - left) / len(patch)

        for size, alike in groupby(sorted(patches, key=len), len):
            passes, near_misses = [], []
            for patch in alike:
                if not (course := self._course_with(base + patch)):
                    continue
                bound, on_old_ground = field.bounds(course)
                if on_old_ground >= mark:
                    waiting += [(bound, patch, course)] if bound < stop.left - TIE else []
                    continue
                played.append((patch, end := self._try(course, field, stop, 3 if size == 1 else 1)))
                passes += played[-1:] if end.on_old_ground < mark else []
                near_misses += [(patch, course, end)] if end.left < stop.left - TIE else []
                if passes and (end.left <= bound + TIE or len(passes) == MOST_PASSES):
                    break
            for patch, course, end in sorted(near_misses, key=lambda each: each[2].left)[:RETRIES]:
                if size == 1 and not passes:  # it may take a jump that a short search misses
                    end = self._explore(course, field, end.floor)
                    passes += [(patch, end)] if end.on_old_ground < mark else []
            if passes:  # a later one must save a good part of a cell to be preferred
                least = min(end.left for _, end in passes)
                return next(each for each in passes if each[1].left < least + 0.2)
        waiting.sort(key=lambda each: -gain(each[1], each[0]))
        for count, (bound, patch, course) in enumerate(waiting):
            best = max((gain(each, end.left) for each, end in played), default=0)
            if best >= gain(patch, bound) or (best > TIE and count >= MOST_PARTS):
                break
            played.append((patch, self._try(course, field, stop)))
        gains = [each for each in played if each[1].left < stop.left - TIE]
        return max(gains, key=lambda each: gain(each[0], each[1].left), default=None)

    def _nearby(self, stop: Stop) -> list[Cell]:
        """Within a jump, the nearest first."""
        here, layout = to_cell(*stop.place), self.text.layout
        columns = range(max(here.column - self.far - 1, 0), here.column + self.far + 2)
        rows = range(max(here.row - self.high - 1, 0), min(here.row + 3, layout.rows))
        cells = [Cell(*cell) for cell in product(columns, rows)]
        return sorted(cells, key=lambda cell: math.dist(cell, (here.column, here.row + 0.75)))

    def _buildings(self, at: _Cells, field: Shortfall, stop: Stop) -> Iterator[Patch]:
        """One cell of ground. Those that join on to other ground come first."""
        cells = [
            (column, row)
            for column, row in self._nearby(stop)
            if at(column, row) in AIR + SPIKES
            and at(column, row - 1) not in SOLIDS + SPIKES
            and field.at(column, row - 1) < stop.left - TIE
        ]
        for column, row in sorted(
            cells, key=lambda c: all(at(c[0] + x, c[1] + y) not in SOLIDS for x, y in MOVES)
        ):
            yield ((Cell(column, row), GROUND),)

    def _clearings(self, at: _Cells, field: Shortfall, stop: Stop) -> Iterator[Patch]:
        """Straight cuts into what is in the way, with the spikes that would be left in the air."""
        feet = to_cell(*stop.place).row
        for column, row in self._nearby(stop):
            for across, down in MOVES:
                before = column - across, row - down
                is_onward = field.at(column, row) < field.at(*before)
                is_ceiling = row < feet and at(column, row + 1) not in SOLIDS
                is_open = at(*before) not in SOLIDS
                beyond = field.at(column + across, row + 1) < field.at(column, row + 1)
                if not (is_open and (is_onward or (is_ceiling and (down < 0 or beyond)))):
                    continue
                cut: list[Cell] = []
                for step in range(self.far + 1 if across else self.high):
                    cell = Cell(column + step * across, row + step * down)
                    if at(*cell) not in SOLIDS + SPIKES:
                        break
                    above = Cell(cell.column, cell.row - 1)
                    cut += [cell, above] if at(*above) == SPIKES != at(*cell) else [cell]
                    yield filled(sorted(set(cut)), AIR)

    def _try(self, course: Course[Any], field: Shortfall, stop: Stop, effort: int = 1) -> Stop:
        self._spend(ticks := TRY * (effort + (2 if self._has_platforms else 0)))
        return field.advance(field.search(course, stop.floor, DIRECT), ticks, stop.floor)

    def _explore(self, course: Course[Any], field: Shortfall, floor: Place | None) -> Stop:
        """Takes turns with each style, for as long as that gets further."""
        searches = cycle([field.search(course, floor, style) for style in (DIRECT, ONWARD, WIDE)])
        patience = PATIENCE * (3 if self._has_platforms else 1)
        best, idle, bound = None, 0, field.bounds(course)[0]
        while not best or (best.left > bound + TIE and idle < patience):
            self._spend(TURN)
            stop, idle = field.advance(next(searches), TURN, floor), idle + 1
            if not best or stop.left < best.left:
                best, idle = stop, 0
        return best

    def _attempt(self, ways: Sequence[_Way]) -> Attempt:
        result = attempt(self._course_with(_joined(ways)) or self.course, PROOF)
        self._spend(result.searched_ticks)
        return result

    def _course_with(self, patch: Patch) -> Course[Any] | None:
        self._spend(LEVEL_WORK + CELL_WORK * self.course.grid.size)
        try:
            return self.course.at_start(self._game.on_rows(self.text.patched(patch)))
        except InputError:
            return None

    def _spend(self, ticks: int) -> None:
        self._work -= ticks
        if self._work < 0:
            raise _OutOfWorkError

    def _in_words(self, way: _Way, stuck: Cell) -> Mend:
        text, patch, steps, cause = self.text, _joined([way]), [], ""
        for character in (GROUND, KEY):
            cells = [cell for cell, new in patch if new == character]
            if places := [text.place(group) for group in joined_cells(cells)]:
                steps.append(f"add {'a key' if character == KEY else 'ground'} {listed(places)}")
        for group in joined_cells([cell for cell, new in patch if new == AIR]):
            blocks = [cell for cell in group if text.at(*cell) in SOLIDS]
            if not blocks:
                steps.append(f"remove {text.name(group)}")
                continue
            is_ceiling = all(row < stuck.row for _, row in blocks) and all(
                text.at(column, row + 1) not in SOLIDS or (column, row + 1) in blocks
                for column, row in blocks
            )
            noun = "ceiling" if is_ceiling else "wall"
            also = " with the spikes on it" if len(blocks) < len(group) else ""
            steps.append(f"remove the {noun} {text.place(blocks)}{also}")
            if is_ceiling and not cause:
                cause = f"The ceiling {text.place(blocks)} is too low for the jump there."
        return Mend(listed(steps), patch, cause)


def _joined(ways: Sequence[_Way]) -> Patch:
    return tuple(change for way in ways for patch in way for change in patch)


def _firsts(obstacles: Sequence[_Obstacle]) -> list[_Way]:
    return [ways[0] for _, ways in obstacles]


def _builds(way: _Way) -> bool:
    return all(character == GROUND for _, character in _joined([way]))


def _size(way: _Way) -> int:
    return sum(map(len, way))
