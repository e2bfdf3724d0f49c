"""Places that the hero can get to and cannot win from, where losing a life is no way out either.

A trap is reported only with both halves shown: the search has stood in it, and the reach from that
very state holds no goal. A lost life does not help if the hero respawns inside the trap, or if a
key has been spent on the wrong door.
"""

from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.episode import PLAYING
from grovegym.platformer.controls import NONE
from grovegym.platformer.layout import Cell
from grovegym.platformer.pieces import AIR
from grovegym_agents.platformer.solver.course import Course
from grovegym_agents.platformer.solver.grid import Place, places_of, to_cell, to_place
from grovegym_agents.platformer.solver.search import Search, search_along, visit

MOST_CELLS = 3 * 10**7  # in all the reaches together, which bounds the time on a huge level
MOST_PROOFS = 2000
MOST_SPOTS = 8  # that are tried on one floor, for one to which the hero would respawn
DOOR_TICKS = 1_000_000  # spent on finding what else the keys could be used for


class Trap(NamedTuple):
    column: int  # the left end of its floor
    row: int
    last_column: int
    opened_doors: list[list[int]]  # a [column, row] of each door that was opened on the way
    can_be_hurt: bool
    lost_gem: list[int] | None  # the [column, row] of a needed gem that is now out of reach


class _Floor(NamedTuple):
    places: list[Place]  # from left to right
    is_basin: bool  # it has a wall at both ends


def find_traps(search: Search, budget: int) -> list[Trap]:
    """Each basin that is one, and any other floor from which no listed trap can be reached."""
    course = search.course
    if course.gems_left:  # the winning route has left none behind, and would hide such traps
        search = search_along(course, course.with_one_life(), np.zeros(0, np.int64), 1)
    floors = _floors(course)[: min(MOST_CELLS // course.grid.size, MOST_PROOFS)]
    suspects = {n: spot for n, floor in enumerate(floors) if (spot := _suspect(course, floor))}

    def unvisited() -> list[Place]:
        stood = np.zeros(course.grid.shape, bool)
        nodes = search.nodes[search.nodes["on_ground"]]
        stood[places_of(stood, nodes["x"], nodes["y"])] = True
        return [spot for spot in suspects.values() if not stood[spot]]

    visit(search, unvisited, budget)
    doors = [np.argwhere(door)[-1].tolist() for door in course.doors()]
    if len(doors) > 1:
        visit(search, lambda: map(tuple, doors), min(budget, DOOR_TICKS * len(doors)))

    traps: list[Trap] = []
    for number, visits in groupby(_visits(search, floors, suspects), lambda each: each[0]):
        for _, node in visits:
            course.play(row := course.row.copy(), search.keys_to(node))
            if course.world(row).episode.status != PLAYING:
                continue  # by needed gems, which end no roaming search
            if not (there := course.at(row)).is_trapped():
                continue
            shut = [np.argwhere(door)[-1].tolist() for door in there.doors()]
            opened = [list(to_cell(*door)) for door in doors if door not in shut]
            if floors[number].is_basin or not any(_repeats(each, there, opened) for each in traps):
                first, last = (to_cell(*floors[number].places[end]) for end in (0, -1))
                obstacle = there.obstacle() if there.gems_left else None
                gem = list(obstacle[1:3]) if obstacle and obstacle.kind == "gem" else None
                traps.append(Trap(*first, last.column, opened, there.could_be_hurt(), gem))
                break
    return sorted(traps, key=lambda trap: trap[:4])


def _repeats(trap: Trap, there: Course[Any], opened: list[list[int]]) -> bool:
    """Whether a hero that is trapped `there` is only on its way into a known trap."""
    if trap.opened_doors:
        return all(door in opened for door in trap.opened_doors)
    return bool(there.reach.cells[to_place(Cell(trap.column, trap.row))])


def _floors(course: Course[Any]) -> list[_Floor]:
    """Every stretch of floor in reach: the basins, and then the others from the lowest up."""
    walls, floors = course.grid > AIR, []
    for column, row in np.argwhere(course.floors & ~np.roll(course.floors, 1, axis=0)).tolist():
        if len(course.stretch((column, row), -1)) == 1:
            places = course.stretch((column, row), 1)
            beyond = places[-1][0] + 1, places[-1][1]
            floors.append(_Floor(places, bool(walls[column - 1, row] and walls[beyond])))
    return sorted(floors, key=lambda each: (0, 0) if each.is_basin else (1, -each.places[0][1]))


def _suspect(course: Course[Any], floor: _Floor) -> Place | None:
    """A spot on it where a hero with no keys would be trapped, if there is one."""
    middle = floor.places[len(floor.places) // 2]
    for spot in sorted(floor.places, key=lambda place: abs(place[0] - middle[0]))[:MOST_SPOTS]:
        row = course.standing_in(spot, course.row)
        lives = course.play(row, np.full(1, NONE))["lives"]  # which may move its respawn point
        if lives[0] == course.pose.lives and course.world(row).episode.status == PLAYING:
            there = course.at(row)
            if there.could_win_in_one_life():
                return None
            if there.is_trapped():
                return spot
    return None


def _visits(
    search: Search, floors: list[_Floor], suspects: dict[int, Place]
) -> list[tuple[int, int]]:
    """The (floor, node) pairs that are worth a proof, in order of floor.

    For each set of keys and doors, those are the first node on each suspect floor and on its
    suspect spot; and once a door is open, the first in each basin and the first of all.
    """
    numbers = np.full(search.course.grid.shape, -1)
    is_spot = np.zeros(numbers.shape, bool)
    for number, floor in enumerate(floors):
        numbers[*np.transpose(floor.places)] = number
    for spot in suspects.values():
        is_spot[spot] = True
    nodes = search.nodes
    places = places_of(numbers, nodes["x"], nodes["y"])
    floor_of = np.where(nodes["on_ground"], numbers[places], -1)
    basins = [number for number, floor in enumerate(floors) if floor.is_basin]
    is_suspect, has_doors = np.isin(floor_of, list(suspects)), nodes["doors"] != 0

    def firsts(chosen: NDArray[np.bool_], *by: NDArray[Any]) -> list[int]:
        indices = np.flatnonzero(chosen)
        states = np.stack([nodes["doors"], nodes["keys"], *by], axis=1)[indices]
        return list(indices[np.unique(states, axis=0, return_index=True)[1]].tolist())

    found = [
        *firsts(is_suspect | has_doors & np.isin(floor_of, basins), floor_of),
        *firsts(is_suspect & is_spot[places], floor_of),
        *firsts(has_doors & (floor_of >= 0)),
    ]
    pairs = [(int(floor_of[node]), node) for node in dict.fromkeys(found)][:MOST_PROOFS]
    return sorted(pairs, key=lambda pair: pair[0])
