"""How many cells must still change, by estimate, for a hero in each cell to get to a target.

It guides mending, and proves nothing. Digging through a cell counts as one change, and crossing
open air as one for each jump's length or height.
"""

from typing import Any, NamedTuple

import numpy as np

from grovegym.platformer.layout import Cell
from grovegym.platformer.pieces import AIR, LADDER, LEDGES, SLOPES, SPIKES
from grovegym.platformer.shortest_ways import DOWNWARDS, MOVES, UPWARDS, distances_to
from grovegym.platformer.terrain import TILE
from grovegym_agents.platformer.solver.course import Course
from grovegym_agents.platformer.solver.distances import field_to, guide_of
from grovegym_agents.platformer.solver.grid import (
    ROWS_BELOW,
    Mask,
    Place,
    beneath,
    places_of,
    to_place,
)
from grovegym_agents.platformer.solver.patches import jump_in_tiles, swept_cells
from grovegym_agents.platformer.solver.search import Search, Style

WALKING, JUMPING = 0.002, 0.006  # changes for each cell crossed, which only break ties
TIE = WALKING / 2  # estimates closer than this are equal
PX_A_CHANGE = 2 * TILE / WALKING  # so that a search always prefers the lower estimate


class Stop(NamedTuple):
    """How far a search got."""

    left: float  # the estimate there; 0 at the target
    place: Place
    floor: Place | None  # the last one on its way, to start from again; None: the level's start
    on_old_ground: float  # the lowest estimate on ground that the level had before any patch


class Shortfall:
    """For one level. It then judges searches on patched copies of that level."""

    def __init__(self, course: Course[Any], target: Mask, is_goal: bool) -> None:
        grid, (high, far) = course.grid, jump_in_tiles(course)
        is_slope = np.isin(grid, SLOPES)
        is_blocked = ((grid > AIR) & ~is_slope) | (grid == SPIKES)
        carried = grid == LADDER
        for mover in course.game.level.movers if course.game.level else ():
            for cell in () if mover.is_wasp else swept_cells(mover):
                column, row = to_place(cell)
                carried[column, row - 1] = True
        floors = beneath((grid > AIR) | np.isin(grid, LEDGES)) | is_slope | carried
        self._is_goal = is_goal
        self._target, self.old_ground = target, floors & ~is_blocked

        in_a_jump = self.old_ground.copy()
        for _ in range(int(high)):
            in_a_jump |= beneath(in_a_jump) & ~is_blocked
        for _ in range(int(far / 2)):
            in_a_jump |= (np.roll(in_a_jump, 1, 0) | np.roll(in_a_jump, -1, 0)) & ~is_blocked
        costs = np.empty((len(MOVES), *grid.shape), np.float32)
        costs[:] = np.where(in_a_jump, JUMPING, 1 / max(far, 1))
        costs[UPWARDS] = np.where(in_a_jump, JUMPING, 1 / max(high, 1))
        costs[:, self.old_ground | is_blocked] = WALKING
        costs[DOWNWARDS] = JUMPING
        for move, (across, down) in enumerate(MOVES):
            costs[move] += np.roll(is_blocked, (-across, -down), (0, 1))
        costs[:, [0, -1]] = costs[:, :, 0] = costs[:, :, -ROWS_BELOW - 1 :] = np.inf
        self.left = distances_to(np.where(target, 0.0, np.inf), costs)

    def at(self, column: int, row: int) -> float:
        """For a cell of the level."""
        x, y = np.clip(to_place(Cell(column, row)), 0, np.subtract(self.left.shape, 1))
        return float(self.left[x, y])

    def bounds(self, course: Course[Any]) -> tuple[float, float]:
        """The least that a Stop's `left` and `on_old_ground` can be, by the reach."""
        ends = course.reach.footholds | (course.reach.cells & self._target)
        old = ends & (self.old_ground | self._target)
        return self.left[ends].min(initial=np.inf), self.left[old].min(initial=np.inf)

    def search(self, course: Course[Any], floor: Place | None, style: Style) -> Search:
        """A search with one life and no enemies, for `advance`."""
        row = course.without_enemies(course.with_one_life())
        if floor and course.floors[floor]:
            row = course.standing_in(floor, row)
        search = Search(course, row, style, 1)
        if not self._is_goal:
            search.roam()  # or a win would end it
        return search

    def advance(self, search: Search, ticks: int, floor: Place | None) -> Stop:
        course, reach = search.course, search.course.reach
        ends = np.where(reach.footholds | (reach.cells & self._target), self.left, np.inf)
        search.run(guide_of([field_to(reach, ends * PX_A_CHANGE)]), search.ticks + ticks)
        nodes = search.nodes
        places = places_of(self.left, nodes["x"], nodes["y"])
        is_there, stands = self._target[places], nodes["on_ground"] & reach.footholds[places]
        left = np.where(is_there | stands, self.left[places], np.inf)
        best = int(left.argmin())
        place = int(places[0][best]), int(places[1][best])
        if search.has_won:
            return Stop(0, place, floor, 0)
        on_old_ground = left[is_there | self.old_ground[places]].min(initial=np.inf)
        on_floor = stands & course.floors[places]
        while best and not on_floor[best]:
            best = int(nodes["parent"][best])
        floor = (int(places[0][best]), int(places[1][best])) if on_floor[best] else floor
        return Stop(float(left.min()), place, floor, float(on_old_ground))
