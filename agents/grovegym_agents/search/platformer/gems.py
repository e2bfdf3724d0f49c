"""Which gems cannot be had."""

from typing import Any, TypedDict

import numpy as np

from grovegym_agents.search.platformer.course import Course, Keys
from grovegym_agents.search.platformer.distances import distance_field
from grovegym_agents.search.platformer.grid import FIRST_COLUMN, FIRST_ROW
from grovegym_agents.search.platformer.search import Search

SHORTEST_ROUND = 5_000  # ticks between looks at which gems are left
PATIENCE = 0.05  # the share of the budget after which, with no new gem, the rest are given up


class MissedGem(TypedDict):
    column: int
    row: int
    proven: bool  # if not, the search only failed to get it


def missed_gems(course: Course[Any], route: Keys, budget: int) -> list[MissedGem]:
    """A gem counts as reached if any way touches it, whether or not that goes on to a win."""
    after_route = course.row.copy()
    course.play(after_route, route)
    left = set(course.gems(after_route))
    proven = {gem for gem in left if not course.could_touch(gem)}
    left -= proven
    search = Search(course, course.row, stops_at_win=False)
    last_find, field = 0, None
    while left and search.ticks < min(budget, last_find + PATIENCE * budget) and not search.is_full:
        if field is None:
            goals = np.zeros(course.grid.shape, bool)
            columns, rows = np.array(list(left)).T
            goals[FIRST_COLUMN + columns, FIRST_ROW + rows] = True
            # Some gems can only be touched from the cell below or above.
            only_near = goals & ~course.reach.cells
            goals |= np.roll(only_near, 1, axis=1) | np.roll(only_near, -1, axis=1)
            field = distance_field(course.reach, goals)
        # A round is long enough to pay for a new field and a new order of the queue.
        search.run(field, search.ticks + SHORTEST_ROUND + course.grid.size + search.ticks // 20)
        if found := left.difference(course.gems(search.row)):
            left, last_find, field = left - found, search.ticks, None
    return [
        MissedGem(column=gem.column, row=gem.row, proven=gem in proven)
        for gem in sorted(left | proven)
    ]
