"""Which gems cannot be had."""

from typing import Any, NamedTuple

import numpy as np

from grovegym.platformer.layout import Cell
from grovegym_agents.platformer.solver.course import Course
from grovegym_agents.platformer.solver.distances import Field, distance_field
from grovegym_agents.platformer.solver.grid import FIRST_COLUMN, FIRST_ROW
from grovegym_agents.platformer.solver.search import Search

# The search heads for each gem in turn, and comes back with more effort for those that it missed.
FIRST_EFFORT = 3_000  # ticks
LAST_EFFORT = 0.02  # as a share of the budget


class MissedGem(NamedTuple):
    column: int
    row: int
    proven: bool  # if not, the search only failed to get it


def missed_gems(search: Search, budget: int) -> list[MissedGem]:
    """A gem counts as reached if any way touches it, whether or not that goes on to a win."""
    course, effort = search.course, FIRST_EFFORT
    left = set(course.gems(search.row))
    proven = {gem for gem in left if not course.could_touch(gem)}
    left -= proven
    search.roam()
    while left and search.ticks < budget and not search.is_full:
        for gem in sorted(left):
            if gem in left and search.ticks < budget:
                # A turn is long enough to pay for its field, and for reordering the queue.
                turn = effort + course.grid.size + search.queued
                search.run(_field_to(course, gem), min(search.ticks + turn, budget))
                left.intersection_update(course.gems(search.row))
        effort *= 4
        if effort > LAST_EFFORT * budget:
            break
    return [MissedGem(*gem, gem in proven) for gem in sorted(left | proven)]


def _field_to(course: Course[Any], gem: Cell) -> Field:
    goals = np.zeros(course.grid.shape, bool)
    column, row = FIRST_COLUMN + gem.column, FIRST_ROW + gem.row
    goals[column, row] = True
    if not course.reach.cells[column, row]:  # it can only be touched from below or above
        goals[column, row - 1 : row + 2] = True
    return distance_field(course.reach, goals)
