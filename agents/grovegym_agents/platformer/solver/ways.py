"""The most forgiving way between stretches of ground, by plain jumps from a straight run-up.

It is a widest path: the way whose tightest jump has the longest window.
"""

import heapq
import math
from collections.abc import Collection, Iterator
from functools import cache
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from grovegym.engine.episode import PLAYING, WON
from grovegym.engine.records import Bytes
from grovegym.platformer.controls import JUMP, LEFT, RIGHT
from grovegym.platformer.terrain import TILE
from grovegym_agents.platformer.solver.course import Course, Keys
from grovegym_agents.platformer.solver.grid import Place, locate

PLAIN_HOLDS = (1.0, 0.3, 0.15, 0.0)  # for how much of a full jump a player might hold the key
STEERS = (0.75, 0.5, 0.25)  # after how much of a full jump a player might let go of the side key
AIR_JUMPS_AFTER = (0.5, 0.7, 0.9, 1.1)  # of a full jump, from one press to the next
LONGEST_FLIGHT = 4  # in full jumps, on top of any air jumps
LONGEST_RUN_UP = 1500  # ticks
NEIGHBOURHOOD = 2.5  # jumps' lengths to each side of an obstacle, within which a way is sought
MOST_STRETCHES = 12  # from which jumps are tried, for one obstacle
SAMPLES_IN_A_JUMP = 16  # ticks of a run-up that are tried before any between them
GOAL = -1, -1  # in place of a stretch


class Window(NamedTuple):
    ticks: float  # infinite if the jump cannot be missed both ways
    take_off: Place  # where the hero last stood before the window's end


class Ways:
    """Near one column, with the doors and keys of one state."""

    def __init__(self, course: Course[Any], state: Bytes, column: int) -> None:
        self._course, self._state = course, state
        reach = math.ceil(NEIGHBOURHOOD * tiles_in_a_jump(course))
        self._columns = range(column - reach, column + reach + 1)
        self._shut = course.at(state).doors() if course.doors() else ()
        self._stretches: dict[Place, Place] = {}

    def widest(
        self, starts: Collection[Place], ends: Collection[Place], least: int
    ) -> Window | None:
        """The tightest jump of the best way from a start to an end, if it beats `least` ticks."""
        goals = {GOAL, *map(self._stretch_of, ends)}
        near = (place for place in starts if place[0] in self._columns)
        queue = [(-math.inf, n, self._stretch_of(place), place) for n, place in enumerate(near)]
        done: set[Place] = set()
        while queue:
            narrowest, order, stretch, take_off = heapq.heappop(queue)
            if stretch in goals:
                return Window(-narrowest, take_off)
            if stretch in done or len(done) == MOST_STRETCHES:
                continue
            done.add(stretch)
            for landing, window in self._jumps_from(stretch, goals, done, least):
                ticks, place = min(Window(-narrowest, take_off), window, key=lambda w: w.ticks)
                heapq.heappush(queue, (-ticks, -1 if landing == GOAL else order, landing, place))
        return None

    def _floors(self, place: Place, side: int) -> list[Place]:
        floors = self._course.stretch(place, side)
        return [place, *takewhile(lambda at: not any(door[at] for door in self._shut), floors[1:])]

    def _stretch_of(self, place: Place) -> Place:
        """Its leftmost floor."""
        if place not in self._stretches:
            self._stretches[place] = self._floors(place, -1)[-1]
        return self._stretches[place]

    def _jumps_from(
        self, stretch: Place, goals: set[Place], done: set[Place], least: int
    ) -> Iterator[tuple[Place, Window]]:
        floors = [place for place in self._floors(stretch, 1) if place[0] in self._columns]
        for side in (1, -1) if floors and self._course.floors[stretch] else ():
            yield from self._run_along(floors[::side], side, goals, done, least)

    def _run_along(
        self, floors: list[Place], side: int, goals: set[Place], done: set[Place], least: int
    ) -> Iterator[tuple[Place, Window]]:
        course, flights = self._course, plain_flights(self._course, side)
        start, run = plain_approach(course, self._state, floors[0], side, len(floors))
        trail = course.play(start.copy(), run)
        landed = np.flatnonzero(trail["on_ground"][1:] & ~trail["on_ground"][:-1])
        count = int(landed[0]) + 1 if len(landed) else len(trail)  # up to where it drops off
        lives, trial = course.pose_in(start).lives, start.copy()
        episode = course.world(trial).episode

        @cache
        def landings(tick: int) -> set[Place]:
            course.play(row := start.copy(), run[:tick])
            found = set()
            for flight in flights:
                trial[:] = row
                end = course.play(trial, flight, until_landing=True)[-1:]
                if episode.status == WON and end["lives"].min(initial=lives) >= lives:
                    found.add(GOAL)
                elif (
                    episode.status == PLAYING
                    and end["lives"] >= lives
                    and end["on_ground"] & ~end["is_carried"]
                ):
                    stretch = self._stretch_of(foothold(course, end[0]))
                    found.add(GOAL if stretch in goals else stretch)
            return found

        stride = max(course.jump_ticks // SAMPLES_IN_A_JUMP, least // 2, 1)
        samples = sorted({*range(0, count, stride), count - 1})
        for stretch in set().union(*map(landings, samples)) - done:
            for first, end in runs_of([stretch in landings(tick) for tick in samples]):
                low, high = samples[first], samples[end - 1]
                if low > 0 and high < count - 1:
                    if high - low + 2 * stride <= least:
                        continue
                    while stretch in landings(low - 1):
                        low -= 1
                    while stretch in landings(high + 1):
                        high += 1
                ticks = high + 1 - low if low > 0 and high < count - 1 else math.inf
                if ticks > least:
                    stood = trail[: high + 1][trail["on_ground"][: high + 1]]
                    yield (
                        stretch,
                        Window(ticks, foothold(course, stood[-1]) if len(stood) else floors[0]),
                    )


def runs_of(flags: Any) -> list[list[int]]:
    """Where each run of true values begins, and where it has ended."""
    edges: list[list[int]] = (
        np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2).tolist()
    )
    return edges


def tiles_in_a_jump(course: Course[Any]) -> int:
    """With any air jumps."""
    return math.ceil((1 + course.air_jumps) * course.jump_ticks / _ticks_per_tile(course)) + 1


def plain_approach(
    course: Course[Any], state: Bytes, start: Place, side: int, tiles: int
) -> tuple[Bytes, Keys]:
    """The hero at rest there, and the keys to run so many tiles and on, until it is hurt."""
    row = course.standing_in(start, state)
    ticks = round((tiles + tiles_in_a_jump(course)) * _ticks_per_tile(course))
    keys = np.full(min(ticks, LONGEST_RUN_UP), key_to(side))
    lives = course.play(row.copy(), keys)["lives"]
    return row, keys[: int((lives == lives[0]).sum()) + 1]


def plain_flights(course: Course[Any], side: int) -> list[Keys]:
    """The keys that a player might try from a take-off."""
    jump, key = course.jump_ticks, key_to(side)
    ticks = np.arange((LONGEST_FLIGHT + course.air_jumps) * jump)
    flights = [key + JUMP * (ticks <= share * jump) for share in PLAIN_HOLDS]
    flights += [key * (ticks <= share * jump) + JUMP for share in STEERS]
    for share in AIR_JUMPS_AFTER if course.air_jumps else ():
        again = max(round(share * jump), 2)
        is_let_go = ((ticks + 1) % again == 0) & (ticks < course.air_jumps * again)
        flights.append(key + JUMP * ~is_let_go)
    return flights


def key_to(side: int) -> int:
    return RIGHT if side > 0 else LEFT


def foothold(course: Course[Any], mark: Any) -> Place:
    """The cell that the hero stands in, even if its centre overhangs or is above a slope."""
    x, y, half_width = float(mark["x"]), float(mark["y"]), course.limits.half_width
    feet = y + course.limits.half_height - 1
    for point in ((x, feet), (x, y), (x - half_width, feet), (x + half_width, feet), (x, feet + 2)):
        if course.floors[place := locate(course.grid, *point)]:
            return place
    return locate(course.grid, x, y)


def _ticks_per_tile(course: Course[Any]) -> float:
    return float(TILE * course.game.ticks_per_second / course.rules.run_speed)
