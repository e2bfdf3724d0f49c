"""Places that the hero can get to, and from which it can neither win nor lose a life.

A trap is reported only with both halves shown: the search has stood in it, and the reach from that
very state holds no goal and no harm. The lowest floor of any trap has a wall at both ends, so only
such basins are looked at.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.records import Bytes
from grovegym.platformer.layout import AIR
from grovegym_agents.platformer.solver.course import Course
from grovegym_agents.platformer.solver.grid import Place, places_of, to_cell
from grovegym_agents.platformer.solver.roaming import visit
from grovegym_agents.platformer.solver.search import Search

MOST_CELLS = 3 * 10**7  # in all the reaches together, which bounds the time on a huge level
MOST_PROOFS = 2000
DOOR_TICKS = 1_000_000  # spent on finding what else the keys could be used for


class Trap(NamedTuple):
    column: int  # the left end of its floor
    row: int
    last_column: int
    opened_doors: list[list[int]]  # a [column, row] of each door that was opened on the way


def find_traps(search: Search, budget: int) -> list[Trap]:
    course = search.course
    basins = _basins(course)[: min(MOST_CELLS // course.grid.size, MOST_PROOFS)]
    numbers = np.full(course.grid.shape, -1)
    for number, basin in enumerate(basins):
        numbers[*np.transpose(basin)] = number
    suspects = {
        number: basin[len(basin) // 2]
        for number, basin in enumerate(basins)
        if _is_trapped(course, course.standing_in(basin[len(basin) // 2], course.row))
    }

    def unvisited() -> list[Place]:
        visited = set(_basin_of(search, numbers).tolist())
        return [place for number, place in suspects.items() if number not in visited]

    visit(search, unvisited, budget)
    doors = [np.argwhere(door)[-1].tolist() for door in course.doors()]
    if len(doors) > 1:
        visit(search, lambda: map(tuple, doors), min(budget, DOOR_TICKS * len(doors)))

    traps: dict[int, Trap] = {}
    for number, node in _first_visits(search, numbers)[:MOST_PROOFS]:
        if number in traps or not (number in suspects or search.nodes[node]["doors"]):
            continue
        course.play(row := course.row.copy(), search.keys_to(node))
        if _is_trapped(course, row):
            shut = [np.argwhere(door)[-1].tolist() for door in course.at(row).doors()]
            opened = [list(to_cell(*door)) for door in doors if door not in shut]
            first, last = to_cell(*basins[number][0]), to_cell(*basins[number][-1])
            traps[number] = Trap(*first, last.column, opened)
    return sorted(traps.values())


def _is_trapped(course: Course[Any], row: Bytes) -> bool:
    return course.at(row).is_trapped()


def _basins(course: Course[Any]) -> list[list[Place]]:
    """The stretches of floor that have a wall at both ends."""
    walls, basins = course.grid > AIR, []
    ends = course.floors & np.roll(walls & ~course.floors, 1, axis=0)
    for column, row in np.argwhere(ends).tolist():
        if len(course.stretch((column, row), -1)) == 1:
            stretch = course.stretch((column, row), 1)
            if walls[stretch[-1][0] + 1, stretch[-1][1]]:
                basins.append(stretch)
    return basins


def _basin_of(search: Search, numbers: NDArray[Any]) -> NDArray[Any]:
    """For each node, the basin that it stands in, or -1."""
    nodes = search.nodes
    return np.where(nodes["on_ground"], numbers[places_of(numbers, nodes["x"], nodes["y"])], -1)


def _first_visits(search: Search, numbers: NDArray[Any]) -> list[tuple[int, int]]:
    """A basin and a node in it, for each set of keys and doors that it was entered with."""
    basin_of = _basin_of(search, numbers)
    inside = np.flatnonzero(basin_of >= 0)
    nodes = search.nodes[inside]
    states = np.stack([nodes["doors"], nodes["keys"], basin_of[inside]], axis=1)
    firsts = inside[np.unique(states, axis=0, return_index=True)[1]]
    return list(zip(basin_of[firsts].tolist(), firsts.tolist(), strict=True))
