"""How much room for error the jumps of a winning route leave.

A jump is timed from a plain run-up along its own stretch of ground, with no enemies about, so that
its window belongs to the level and not to a whim of the search. If no such jump gets across, it is
timed from the route's own approach. Jumps to and from ladders and moving platforms are left out.
So are those that go on from a spring, where steering counts for more than timing.
"""

import math
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from grovegym.engine.episode import PLAYING, WON
from grovegym.engine.records import Bytes
from grovegym.platformer.controls import JUMP, LEFT, NONE, RIGHT, UP
from grovegym.platformer.terrain import TILE
from grovegym_agents.platformer.solver.course import Course, Keys, Trail
from grovegym_agents.platformer.solver.distances import stage_of
from grovegym_agents.platformer.solver.grid import Place, locate, to_cell

PLAIN_HOLDS = (1.0, 0.3, 0.15, 0.0)  # for how much of a full jump a player might hold the key
STEERS = (0.75, 0.5, 0.25)  # after how much of a full jump a player might let go of the side key
LONGEST_FLIGHT = 4  # in full jumps, on top of the route's own flight
LONGEST_RUN_UP = 1500  # ticks
LANDING_SLACK = 5 * TILE  # of distance from the goal


class Jump(NamedTuple):
    column: int  # where the hero last stood
    row: int
    tick: int  # of the route's take-off, counted from the start of the inputs
    early: int  # ticks
    late: int
    window: int  # early + 1 + late


class _Approach(NamedTuple):
    row: Bytes
    keys: Keys


def measure_jumps(course: Course[Any], route: Keys) -> list[Jump]:
    """The jumps from one stretch of ground to another, if they can be missed both ways."""
    trail = course.play(course.row.copy(), route)
    jumps, row, played = [], course.row.copy(), 0
    for stood, press, landing in _flights(route, trail):
        if _is_thrown(course, trail[press:landing]) or trail["is_carried"][[stood, landing]].any():
            continue
        course.play(row, route[played:stood])
        played = stood
        take_off, x = _foothold(course, trail[stood]), trail["x"][press - 1]
        crossing = _Crossing(course, route[press : landing + 1], trail[stood], trail[landing])
        if take_off in crossing.far_side:
            continue
        approach = _plain_approach(course, row, take_off, crossing.side)
        works = crossing.try_presses(approach)
        if not works.any():
            approach = _own_approach(course, route, press)
            works = crossing.try_presses(approach)
        edges = np.flatnonzero(np.diff(works, prepend=False, append=False)).reshape(-1, 2)
        first, end = max(edges.tolist(), key=lambda run: run[1] - run[0], default=(0, 0))
        if first > 0 and end < len(works):
            xs = course.play(approach.row.copy(), approach.keys)["x"][first - 1 : end - 1]
            early = int(abs(xs - x).argmin())
            window = end - first
            jumps.append(Jump(*to_cell(*take_off), press, early, window - 1 - early, window))
    return jumps


class _Crossing:
    """A jump works if it lands unhurt on the route's next stretch, or about as near the goal."""

    def __init__(self, course: Course[Any], own_keys: Keys, take_off: Any, landing: Any) -> None:
        self._course = course
        self.side = 1 if landing["x"] > take_off["x"] else -1
        place = _foothold(course, landing)
        fields, transitions = course.guide
        stage = stage_of(transitions, int(landing["keys"]), int(landing["doors"]))
        self._distances = distances = fields[stage]["distance"]
        # The route may have picked a ledge where the ground under it would do.
        gaining = min(
            distances[place] + LANDING_SLACK, distances[_foothold(course, take_off)] - TILE
        )
        self._distance = max(distances[place], gaining)
        self._may_lose = take_off["lives"] - landing["lives"]
        self.far_side = {
            each for side in (-1, 1) for each in course.stretch(place, side) if landing["on_ground"]
        }
        ticks = np.arange(len(own_keys) + LONGEST_FLIGHT * course.jump_ticks)
        heading, rest = _key(self.side), len(ticks) - len(own_keys)
        self._flights = [
            *(heading + JUMP * (ticks <= share * course.jump_ticks) for share in PLAIN_HOLDS),
            *(np.append(own_keys, [key] * rest) for key in (_sideways(own_keys[-1]), NONE)),
            *(heading * (ticks <= share * course.jump_ticks) + JUMP for share in STEERS),
        ]

    def try_presses(self, approach: _Approach) -> Any:
        """For each tick of the approach, whether pressing jump on it works."""
        course, row = self._course, approach.row.copy()
        works, lives = np.zeros(len(approach.keys), bool), course.pose_in(row).lives
        trial = row.copy()
        episode = course.world(trial).episode
        for tick in range(len(works)):
            for flight in self._flights:
                trial[:] = row
                trail = course.play(trial, flight, until_landing=True)
                is_unhurt = trail["lives"][-1] >= lives - self._may_lose
                if _is_thrown(course, trail) or (is_unhurt and self._ends_well(trail, episode)):
                    works[tick] = True
                    break
            course.play(row, approach.keys[tick : tick + 1])
        return works

    def _ends_well(self, trail: Trail, episode: Any) -> bool:
        if episode.status != PLAYING or not trail["on_ground"][-1]:
            return bool(episode.status == WON)
        place = _foothold(self._course, trail[-1])
        return place in self.far_side or self._distances[place] <= self._distance


def _is_thrown(course: Course[Any], trail: Trail) -> bool:
    return bool(trail["vy"].min(initial=0) < -course.rules.jump_speed)


def _flights(route: Keys, trail: Trail) -> Iterator[tuple[int, int, int]]:
    """For each jump, the ticks of its last foothold, its take-off and its landing."""
    grounded = np.flatnonzero(trail["on_ground"]).tolist()
    for stood, landing in zip(grounded, [*grounded[1:], len(trail) - 1], strict=False):
        if landing > stood + 1:
            ticks = slice(stood + 1, landing + 1)
            rising = np.flatnonzero(
                (trail["vy"][ticks] < 0) & np.isin(route[ticks], range(JUMP, UP))
            )
            if len(rising):
                yield stood, stood + 1 + int(rising[0]), landing


def _plain_approach(course: Course[Any], state: Bytes, take_off: Place, side: int) -> _Approach:
    """From rest, more than a jump's length back, to well past the take-off."""
    ticks_per_tile = TILE * course.game.ticks_per_second / course.rules.run_speed
    tiles = math.ceil(course.jump_ticks / ticks_per_tile) + 1
    behind = course.stretch(take_off, -side)[: tiles + 1]
    if course.doors():
        shut = course.at(state).doors()
        behind[1:] = takewhile(lambda place: not any(door[place] for door in shut), behind[1:])
    row = course.standing_in(behind[-1], state)
    ticks = min(round((len(behind) + tiles) * ticks_per_tile), LONGEST_RUN_UP)
    keys = np.full(ticks, _key(side))
    return _Approach(row, keys[: _ticks_unhurt(course, row, keys) + 1])


def _own_approach(course: Course[Any], route: Keys, press: int) -> _Approach:
    first, row = max(press - course.jump_ticks, 0), course.row.copy()
    course.play(row, route[:first])
    onwards = np.full(course.jump_ticks, _sideways(route[press]))
    return _Approach(row, np.append(route[first:press], onwards))


def _ticks_unhurt(course: Course[Any], row: Bytes, keys: Keys) -> int:
    lives = course.play(row.copy(), keys)["lives"]
    return int((lives == lives[0]).sum())


def _key(side: int) -> int:
    return RIGHT if side > 0 else LEFT


def _sideways(action: int) -> int:
    return action % JUMP if action < UP else NONE


def _foothold(course: Course[Any], mark: Any) -> Place:
    """The cell that the hero stands in, even if its centre overhangs or is above a slope."""
    x, y, half_width = float(mark["x"]), float(mark["y"]), course.limits.half_width
    feet = y + course.limits.half_height - 1
    for point in ((x, feet), (x, y), (x - half_width, feet), (x + half_width, feet), (x, feet + 2)):
        if course.floors[place := locate(course.grid, *point)]:
            return place
    return locate(course.grid, x, y)
