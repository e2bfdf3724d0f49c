"""The verdict on one course."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from grovegym.engine.records import Bytes
from grovegym.platformer.layout import Cell
from grovegym.platformer.terrain import TILE
from grovegym_agents.platformer.solver.course import Course, Keys
from grovegym_agents.platformer.solver.distances import distance_at
from grovegym_agents.platformer.solver.grid import locate, to_cell
from grovegym_agents.platformer.solver.search import DIRECT, ONWARD, WIDE, Search, Style
from grovegym_agents.search.planner import Verdict

UNHARMED_SHARE = 0.6  # of the budget goes to a search that may not lose a life
SHORTEST_TURN, LONGEST_TURN = 400_000, 5_000_000  # ticks; Ctrl-C works between turns
LONG_WAY = 64 * TILE  # through a level with pieces


@dataclass(frozen=True)
class Attempt:
    verdict: Verdict
    keys: Keys  # to the win, or as far as the search got
    lives_lost: int
    searched_ticks: int
    search: Search  # to go on with
    furthest: Cell | None = None  # the ground nearest to the goal, unless solved


def attempt(course: Course[Any], budget: int, step_ticks: int = 1) -> Attempt:
    unharmed, has_spare_lives = course.with_one_life(), course.pose.lives > 1
    if not course.could_win():
        idle, no_keys = Search(course, unharmed, DIRECT, step_ticks), np.zeros(0, np.int64)
        return Attempt("impossible", no_keys, 0, 0, idle, _end_of_the_way(course))

    share = math.ceil(budget * UNHARMED_SHARE) if has_spare_lives else budget
    search, searched = _take_turns(course, unharmed, share, step_ticks)
    if has_spare_lives and not search.has_won and searched < budget:
        del search  # to free its memory
        search, more = _take_turns(course, course.row, budget - searched, step_ticks)
        searched += more

    keys = search.best_keys()
    trail = course.play(course.row.copy(), keys)
    end = trail[-1] if len(trail) else course.pose
    lives_lost = int(course.pose.lives - end.lives)
    if search.has_won:
        return Attempt("solved", keys[: len(trail)], lives_lost, searched, search)
    furthest = to_cell(*locate(course.grid, end.x, end.y))
    return Attempt("unknown", keys, lives_lost, searched, search, furthest)


def _take_turns(
    course: Course[Any], row: Bytes, budget: int, step_ticks: int
) -> tuple[Search, int]:
    """The search that won or came nearest, and the ticks spent. The styles spoil a shared tree."""
    searches: dict[Style, Search] = {}
    spent = 0
    is_long = course.variety > 1 and distance_at(course.guide, course.pose) > LONG_WAY
    for style in itertools.cycle((ONWARD, DIRECT, ONWARD, WIDE) if is_long else (DIRECT, WIDE)):
        if style not in searches:
            searches[style] = Search(course, row, style, step_ticks)
        search = searches[style]
        turn = min(SHORTEST_TURN + spent // 8, LONGEST_TURN, budget - spent)
        search.run(course.guide, search.ticks + turn)
        spent = sum(each.ticks for each in searches.values())
        if search.has_won:
            return search, spent
        if spent >= budget or (style == WIDE and all(each.is_full for each in searches.values())):
            break
    return min(searches.values(), key=Search.shortfall), spent


def _end_of_the_way(course: Course[Any]) -> Cell:
    """Of the ground within reach, the cell that is nearest to the goal as the crow flies.

    If the goal is overhead, that says nothing, and the ground that is the most jumps away is taken.
    """
    places, goals = np.argwhere(course.reach.footholds), np.argwhere(course.goals())
    if not len(places):
        return to_cell(*locate(course.grid, course.pose.x, course.pose.y))
    offsets = places - places.clip(goals.min(axis=0), goals.max(axis=0))
    nearest = np.hypot(*offsets.T).argmin()
    if offsets[nearest, 0] == 0 and offsets[nearest, 1] > 0:
        return to_cell(
            *max(course.reach.last_stretch, key=lambda end: abs(end[0] - places[nearest, 0]))
        )
    return to_cell(*places[nearest])
