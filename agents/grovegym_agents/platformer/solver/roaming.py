"""After the verdict, the search goes on to visit places: gems, and what may be traps."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from grovegym_agents.platformer.solver.distances import distance_field, guide_of
from grovegym_agents.platformer.solver.grid import Place, to_place
from grovegym_agents.platformer.solver.search import Search

# It heads for each place in turn, and comes back with more effort for those that it missed.
FIRST_EFFORT = 3_000  # ticks
LAST_EFFORT = 0.02  # as a share of the budget


def visit(search: Search, still_wanted: Callable[[], Iterable[Place]], budget: int) -> None:
    course, effort, left = search.course, FIRST_EFFORT, set(still_wanted())
    search.roam()
    while left and search.ticks < budget and not search.is_full:
        for column, row in sorted(left):
            if (column, row) in left and search.ticks < budget:
                goals = np.zeros(course.grid.shape, bool)
                goals[column, row] = True
                if not course.reach.cells[column, row]:  # it can be touched from below or above
                    goals[column, row - 1 : row + 2] = True
                # A turn is long enough to pay for its field, and for reordering the queue.
                turn = effort + course.grid.size + search.queued
                guide = guide_of([distance_field(course.reach, goals)])
                search.run(guide, min(search.ticks + turn, budget))
                left.intersection_update(still_wanted())
        effort *= 4
        if effort > LAST_EFFORT * budget:
            break


class MissedGem(NamedTuple):
    column: int
    row: int
    proven: bool  # if not, the search only failed to get it


def missed_gems(search: Search, budget: int) -> list[MissedGem]:
    """A gem counts as reached if any way touches it, whether or not that goes on to a win."""
    course = search.course
    proven = {gem for gem in course.gems(search.row) if not course.could_touch(gem)}
    visit(search, lambda: map(to_place, set(course.gems(search.row)) - proven), budget)
    return [MissedGem(*gem, gem in proven) for gem in sorted(set(course.gems(search.row)))]
