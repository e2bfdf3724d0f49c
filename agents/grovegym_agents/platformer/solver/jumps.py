"""How much room for error the jumps of a winning route leave.

A jump is timed from a plain run-up along its own stretch of ground, with no enemies about, so that
its window belongs to the level and not to a whim of the search. If no such jump gets across, it is
timed from the route's own approach. Where another way past the obstacle is more forgiving, that
way's tightest jump takes its place. Jumps to and from ladders and moving platforms are left out. So
are those that go on from a spring or a wall, where steering counts for more than timing.
"""

import heapq
import math
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from grovegym.engine.episode import PLAYING, WON
from grovegym.engine.records import Bytes
from grovegym.platformer.controls import JUMP, NONE, UP
from grovegym.platformer.terrain import TILE
from grovegym_agents.platformer.solver.course import Course, Keys, Trail
from grovegym_agents.platformer.solver.distances import stage_of
from grovegym_agents.platformer.solver.grid import Place, to_cell
from grovegym_agents.platformer.solver.ways import (
    Ways,
    foothold,
    plain_approach,
    plain_flights,
    runs_of,
    tiles_in_a_jump,
)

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


class _Timed(NamedTuple):
    """One of the route's jumps, and what is needed to look for another way past its obstacle."""

    jump: Jump
    state: Bytes  # where the hero last stood
    stood: int  # tick
    landing: int
    takes_gem: bool  # that is needed


def measure_jumps(course: Course[Any], route: Keys, most: int = 5) -> list[Jump]:
    """The tightest from one stretch of ground to another, of those that can be missed both ways."""
    trail = course.play(course.row.copy(), route)
    # Another way can only widen a window, so they are sought only until the tightest are known.
    queue: list[tuple[int, int, Jump, _Timed | None]] = [
        (each.jump.window, each.jump.tick, each.jump, each) for each in _timed(course, route, trail)
    ]
    heapq.heapify(queue)
    jumps: dict[tuple[int, int], Jump] = {}
    while queue and len(jumps) < most:
        *_, jump, timed = heapq.heappop(queue)
        if timed is None:
            jumps.setdefault((jump.column, jump.row), jump)
        elif best := _most_forgiving(course, trail, timed):
            heapq.heappush(queue, (best.window, best.tick, best, None))
    return list(jumps.values())


def _most_forgiving(course: Course[Any], trail: Trail, timed: _Timed) -> Jump | None:
    """From ground that the route has left to ground that it comes to. None: no timing is needed."""
    jump, stood, landing = timed.jump, timed.stood, timed.landing
    is_like = (trail["keys"] == trail["keys"][stood]) & (trail["doors"] == trail["doors"][stood])
    if not is_like[landing] or timed.takes_gem:
        return jump  # it may be for the sake of what it takes
    ticks = np.flatnonzero(is_like & trail["on_ground"] & ~trail["is_carried"])
    if course.gems_needed:  # the rest of the route may be, too
        ticks = ticks[(ticks == stood) | (ticks == landing)]
    cells = np.column_stack([trail["x"][ticks] // TILE, trail["y"][ticks] // TILE, ticks > stood])
    ticks = ticks[np.unique(cells, axis=0, return_index=True)[1]]
    before, after = (
        [foothold(course, trail[tick]) for tick in sorted(part, reverse=True)]
        for part in (ticks[ticks <= stood], ticks[ticks > stood])
    )
    ways = Ways(course, timed.state, foothold(course, trail[stood])[0])
    if (window := ways.widest(before, after, jump.window)) is None:
        return jump
    if window.ticks == math.inf:
        return None
    width = int(window.ticks)
    return Jump(*to_cell(*window.take_off), jump.tick, width // 2, (width - 1) // 2, width)


def _timed(course: Course[Any], route: Keys, trail: Trail) -> Iterator[_Timed]:
    row, played = course.row.copy(), 0
    for stood, press, landing in _flights(route, trail):
        if _is_thrown(course, trail[press:landing]) or trail["is_carried"][[stood, landing]].any():
            continue
        if course.wall_jump and (np.diff(trail["vy"][press:landing]) < -1).any():
            continue
        course.play(row, route[played:stood])
        played = stood
        take_off, x = foothold(course, trail[stood]), trail["x"][press - 1]
        crossing = _Crossing(course, route[press : landing + 1], trail[stood], trail[landing])
        if take_off in crossing.far_side:
            continue
        approach = _plain_approach(course, row, take_off, crossing.side)
        works = crossing.try_presses(approach)
        if not works.any():
            approach = _own_approach(course, route, press)
            works = crossing.try_presses(approach)
        first, end = max(runs_of(works), key=lambda run: run[1] - run[0], default=(0, 0))
        if first > 0 and end < len(works):
            xs = course.play(approach.row.copy(), approach.keys)["x"][first - 1 : end - 1]
            early = int(abs(xs - x).argmin())
            window = end - first
            jump = Jump(*to_cell(*take_off), press, early, window - 1 - early, window)
            course.play(after := row.copy(), route[stood : landing + 1])
            takes_gem = course.pose_in(after).gems != course.pose_in(row).gems
            yield _Timed(jump, row.copy(), stood, landing, takes_gem)


class _Crossing:
    """A jump works if it lands unhurt on the route's next stretch, or about as near the goal."""

    def __init__(self, course: Course[Any], own_keys: Keys, take_off: Any, landing: Any) -> None:
        self._course = course
        self.side = 1 if landing["x"] > take_off["x"] else -1
        place = foothold(course, landing)
        fields, transitions = course.guide
        stage = stage_of(transitions, int(landing["keys"]), int(landing["doors"]))
        self._distances = distances = fields[stage]["distance"]
        # The route may have picked a ledge where the ground under it would do.
        gaining = min(
            distances[place] + LANDING_SLACK, distances[foothold(course, take_off)] - TILE
        )
        self._distance = max(distances[place], gaining)
        self._may_lose = take_off["lives"] - landing["lives"]
        self.far_side = {
            each for side in (-1, 1) for each in course.stretch(place, side) if landing["on_ground"]
        }
        self._flights = plain_flights(course, self.side)
        rest = len(self._flights[0])
        self._flights += [
            np.append(own_keys, [key] * rest) for key in (_sideways(own_keys[-1]), NONE)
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
        place = foothold(self._course, trail[-1])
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
    behind = course.stretch(take_off, -side)[: tiles_in_a_jump(course) + 1]
    if course.doors():
        shut = course.at(state).doors()
        behind[1:] = takewhile(lambda place: not any(door[place] for door in shut), behind[1:])
    return _Approach(*plain_approach(course, state, behind[-1], side, len(behind)))


def _own_approach(course: Course[Any], route: Keys, press: int) -> _Approach:
    first, row = max(press - course.jump_ticks, 0), course.row.copy()
    course.play(row, route[:first])
    onwards = np.full(course.jump_ticks, _sideways(route[press]))
    return _Approach(row, np.append(route[first:press], onwards))


def _sideways(action: int) -> int:
    return action % JUMP if action < UP else NONE
