"""The verdict on one course."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from grovegym.platformer.layout import Cell
from grovegym_agents.search.planner import Verdict
from grovegym_agents.search.platformer.course import Course, Keys
from grovegym_agents.search.platformer.grid import locate, to_cell
from grovegym_agents.search.platformer.search import Search

UNHARMED_SHARE = 0.6  # of the budget goes to a search that may not lose a life


@dataclass(frozen=True)
class Attempt:
    verdict: Verdict
    keys: Keys  # to the win, or as far as the search got
    lives_lost: int
    searched_ticks: int
    search: Search  # to go on with
    furthest: Cell | None = None  # the ground nearest to the goal, unless solved


def attempt(course: Course[Any], budget: int, step_ticks: int = 1) -> Attempt:
    search = Search(course, course.with_one_life(), step_ticks)
    if not (course.reach.cells & course.goals()).any():
        return Attempt("impossible", np.zeros(0, np.int64), 0, 0, search, _end_of_the_way(course))

    has_spare_lives = course.pose.lives > 1
    search.run(course.field, round(budget * UNHARMED_SHARE) if has_spare_lives else budget)
    searched = search.ticks
    if has_spare_lives and not search.has_won:
        search = Search(course, course.row, step_ticks)
        search.run(course.field, budget - searched)
        searched += search.ticks

    keys = search.best_keys()
    trail = course.play(course.row.copy(), keys)
    end = trail[-1] if len(trail) else course.pose
    lives_lost = int(course.pose.lives - end.lives)
    if search.has_won:
        return Attempt("solved", keys[: len(trail)], lives_lost, searched, search)
    furthest = to_cell(*locate(course.grid, end.x, end.y))
    return Attempt("unknown", keys, lives_lost, searched, search, furthest)


def _end_of_the_way(course: Course[Any]) -> Cell:
    """Of the ground within reach, the cell that is nearest to the goal as the crow flies."""
    places, goals = np.argwhere(course.reach.footholds), np.argwhere(course.goals())
    if not len(places):
        return to_cell(*locate(course.grid, course.pose.x, course.pose.y))
    offsets = places - places.clip(goals.min(axis=0), goals.max(axis=0))
    return to_cell(*places[np.hypot(*offsets.T).argmin()])
