"""A map as rows of text, and a map on a larger board."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any

from grovegym.errors import InputError
from grovegym.games.grove_guard.rules import GroveGuardRules
from grovegym.games.grove_guard.rules.board_checks import Point, neighbours, path_cells
from grovegym.games.grove_guard.rules.values import MAX_BOARD, MAX_PATHS, path_keys

_MARKS = GRASS, ROUTE, ROCK, ENTRANCE, EXIT, PLOT = ".", "#", "O", "S", "E", "P"
_SPELLINGS = str.maketrans(" osep", GRASS + ROCK + ENTRANCE + EXIT + PLOT)
_SIDES = (-1, 0), (1, 0), (0, -1), (0, 1)
_MOST_STEPS = 100_000  # in the search for the ways between several ends
_UNCLEAR = 'the rows do not tell which way each path goes; give their corners as "paths"'

Marks = dict[str, list[Point]]


def read_map(
    lines: Sequence[str], routes: Sequence[Sequence[Point]], plots: Sequence[Point], maze: bool
) -> dict[str, Any]:
    """The rules that make up this map.

    `routes` count only while the rows still show them, and `plots` where an S or an E hides one.
    """
    rows = [line.rstrip("\r\n").translate(_SPELLINGS) for line in lines if line.strip("\r\n")]
    width, height = max(map(len, rows), default=0), len(rows)
    if not 2 <= min(width, height) <= max(width, height) <= MAX_BOARD:
        raise InputError(f"the map is {width} × {height}, and a side has 2 to {MAX_BOARD} cells")
    cells: Marks = {mark: [] for mark in _MARKS}
    for y, row in enumerate(rows):
        for x, mark in enumerate(row):
            if mark not in cells:
                raise InputError(f"{_place((x, y))}: {mark!r} is unknown; use {' '.join(cells)}")
            cells[mark].append((x, y))
    size = width, height
    if routes and min(map(len, routes)) > 1 and _are_shown(routes, cells, size, maze):
        cells[PLOT] += set(plots) & set(end_marks(routes, size))
    elif len(cells[ENTRANCE] + cells[EXIT]) > 2 and cells[ENTRANCE] and cells[EXIT]:
        routes = _paired(cells, size) if maze else [_corners(way, size) for way in _ways(cells)]
    else:
        routes = [_traced(cells, size, maze)]
    if len(routes) > MAX_PATHS:
        raise InputError(f"the map has {len(routes)} paths, and the most is {MAX_PATHS}")
    standing = {"blocked": tuple(cells[ROCK]), "plots": tuple(cells[PLOT])}
    return {"width": width, "height": height, **path_keys(routes), **standing}


def end_marks(routes: Sequence[Sequence[Point]], size: Point) -> dict[Point, str]:
    """Each end is shown on the nearest cell, where an exit hides an entrance."""
    ends = (0, ENTRANCE), (-1, EXIT)
    return {on_board(route[end], size): mark for end, mark in ends for route in routes}


def on_board(point: Point, size: Point) -> Point:
    """The nearest cell."""
    return min(max(point[0], 0), size[0] - 1), min(max(point[1], 0), size[1] - 1)


def padded(rules: GroveGuardRules, width: int, height: int) -> dict[str, Any]:
    """The rules that put a map in the corner of a larger board, whose other cells are rocks."""
    ways = ({route[0], route[-1]} if rules.maze else path_cells(route) for route in rules.routes)
    free = set[Point]().union(*ways)
    board = ((x, y) for x in range(width) for y in range(height))
    rocks = [c for c in board if (c[0] >= rules.width or c[1] >= rules.height) and c not in free]
    return {"width": width, "height": height, "blocked": (*rules.blocked, *rocks)}


def _are_shown(routes: Sequence[Sequence[Point]], cells: Marks, size: Point, maze: bool) -> bool:
    ends = end_marks(routes, size)
    if ends != {cell: mark for mark in (ENTRANCE, EXIT) for cell in cells[mark]}:
        return False
    numbers = (abs(number) for route in routes for corner in route for number in corner)
    if maze or max(numbers) > 2 * MAX_BOARD:
        return maze
    inside = {
        cell for route in routes for cell in path_cells(route) if on_board(cell, size) == cell
    }
    return inside - set(ends) == set(cells[ROUTE])


def _paired(cells: Marks, size: Point) -> list[list[Point]]:
    """A maze's ends, of which one is shared by all its paths."""
    starts, ends = ([_beyond(end, end, size) for end in cells[mark]] for mark in (ENTRANCE, EXIT))
    if min(len(starts), len(ends)) > 1:
        raise InputError(_UNCLEAR)
    return [[start, end] for start in starts for end in ends]


def _ways(cells: Marks) -> list[list[Point]]:
    """From each entrance to each exit that it leads to, straight over every crossing."""
    road = {*cells[ROUTE], *cells[ENTRANCE], *cells[EXIT]}
    for x, y in sorted(road):
        if {(x + 1, y), (x, y + 1), (x + 1, y + 1)} <= road:
            raise InputError(f"{_place((x, y))}: {_UNCLEAR}")
    ways = list(_walks(road, cells[ENTRANCE], cells[EXIT]))
    for cell in sorted(road.difference(*ways)):
        raise InputError(f"{_place(cell)}: this piece of path is not on a way from S to E")
    steps = {step for way in ways for step in pairwise(way)}
    for cell, _ in sorted(steps & {(end, start) for start, end in steps}):
        raise InputError(f"{_place(cell)}: {_UNCLEAR}")
    return ways


def _walks(road: set[Point], entrances: list[Point], exits: list[Point]) -> Iterator[list[Point]]:
    unfinished = [[entrance] for entrance in reversed(entrances)]
    for _ in range(_MOST_STEPS):
        if not unfinished:
            return
        walk = unfinished.pop()
        (x, y), onward = walk[-1], neighbours(walk[-1]) & road
        if (x, y) in exits:
            yield walk
            continue
        if len(onward) == len(_SIDES) and len(walk) > 1:
            onward = {(2 * x - walk[-2][0], 2 * y - walk[-2][1])}
        for cell in sorted(onward.difference(entrances, walk[-2:]), reverse=True):
            if neighbours(cell) <= road or cell not in walk:
                unfinished.append([*walk, cell])
    raise InputError(_UNCLEAR)


def _traced(cells: Marks, size: Point, maze: bool) -> list[Point]:
    for mark, name in ((ENTRANCE, "entrance"), (EXIT, "exit")):
        if len(cells[mark]) != 1:
            raise InputError(f"the map needs one {name} ({mark}), and has {len(cells[mark])}")
    walk, (last,) = cells[ENTRANCE][:], cells[EXIT]
    if maze:
        return [_beyond(walk[0], walk[0], size), _beyond(last, last, size)]
    left = {*cells[ROUTE], last}
    while walk[-1] != last:
        x, y = walk[-1]
        ways = [cell for across, down in _SIDES if (cell := (x + across, y + down)) in left]
        if len(ways) != 1:
            fault = 'forks here; keep it a cell apart, or give its corners as "path"'
            raise InputError(f"{_place((x, y))}: the path {fault if ways else 'breaks off here'}")
        walk += ways
        left.remove(ways[0])
    for cell in sorted(left):
        raise InputError(f"{_place(cell)}: this piece of path is not on the way from S to E")
    return _corners(walk, size)


def _corners(walk: list[Point], size: Point) -> list[Point]:
    first, last = _beyond(walk[0], walk[1], size), _beyond(walk[-1], walk[-2], size)
    walk = [cell for cell, _ in groupby([first, *walk, last])]
    turns = zip(walk, walk[1:], walk[2:], strict=False)
    corners = [
        cell for before, cell, after in turns if before[0] != after[0] and before[1] != after[1]
    ]
    return [walk[0], *corners, walk[-1]]


def _beyond(end: Point, next_cell: Point, size: Point) -> Point:
    """An end at the board's edge lies just outside it: straight on, if that leads out."""
    straight_on = end[0] - next_cell[0], end[1] - next_cell[1]
    beside = ((end[0] + across, end[1] + down) for across, down in (straight_on, *_SIDES))
    return next((cell for cell in beside if on_board(cell, size) != cell), end)


def _place(cell: Point) -> str:
    return f"row {cell[1] + 1}, column {cell[0] + 1}"
