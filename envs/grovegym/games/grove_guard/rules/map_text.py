"""A map as rows of text, and a map on a larger board."""

from collections.abc import Sequence
from typing import Any

from grovegym.errors import InputError
from grovegym.games.grove_guard.rules import GroveGuardRules
from grovegym.games.grove_guard.rules.board_checks import Point, path_cells
from grovegym.games.grove_guard.rules.values import MAX_BOARD

GRASS, ROUTE, ROCK, ENTRANCE, EXIT = ".", "#", "O", "S", "E"
_SPELLINGS = str.maketrans(" ose", GRASS + ROCK + ENTRANCE + EXIT)
_SIDES = (-1, 0), (1, 0), (0, -1), (0, 1)


def read_map(lines: Sequence[str], path: Sequence[Point] | None, maze: bool) -> dict[str, Any]:
    """The rules that make up this map. `path` counts only while the rows still show it."""
    rows = [line.rstrip("\r\n").translate(_SPELLINGS) for line in lines if line.strip("\r\n")]
    width, height = max(map(len, rows), default=0), len(rows)
    if not 2 <= min(width, height) <= max(width, height) <= MAX_BOARD:
        raise InputError(f"the map is {width} × {height}, and a side has 2 to {MAX_BOARD} cells")
    cells: dict[str, list[Point]] = {mark: [] for mark in (GRASS, ROUTE, ROCK, ENTRANCE, EXIT)}
    for y, row in enumerate(rows):
        for x, mark in enumerate(row):
            if mark not in cells:
                raise InputError(f"{_place((x, y))}: {mark!r} is unknown; use {' '.join(cells)}")
            cells[mark].append((x, y))
    size = width, height
    if not (path and len(path) > 1 and _is_shown(path, cells, size, maze)):
        path = _traced(cells, size, maze)
    return {"width": width, "height": height, "path": tuple(path), "blocked": tuple(cells[ROCK])}


def on_board(point: Point, size: Point) -> Point:
    """The nearest cell."""
    return min(max(point[0], 0), size[0] - 1), min(max(point[1], 0), size[1] - 1)


def padded(rules: GroveGuardRules, width: int, height: int) -> dict[str, Any]:
    """The rules that put a map in the corner of a larger board, whose other cells are rocks."""
    free = {rules.path[0], rules.path[-1]} if rules.maze else path_cells(rules.path)
    board = ((x, y) for x in range(width) for y in range(height))
    rocks = [c for c in board if (c[0] >= rules.width or c[1] >= rules.height) and c not in free]
    return {"width": width, "height": height, "blocked": (*rules.blocked, *rocks)}


def _is_shown(
    path: Sequence[Point], cells: dict[str, list[Point]], size: Point, maze: bool
) -> bool:
    first, last = on_board(path[0], size), on_board(path[-1], size)
    if cells[EXIT] != [last] or cells[ENTRANCE] != [first] * (first != last):
        return False
    if maze or max(abs(number) for corner in path for number in corner) > 2 * MAX_BOARD:
        return maze
    inside = {cell for cell in path_cells(path) if on_board(cell, size) == cell}
    return inside - {first, last} == set(cells[ROUTE])


def _traced(cells: dict[str, list[Point]], size: Point, maze: bool) -> list[Point]:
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
    walk = list(
        dict.fromkeys([_beyond(walk[0], walk[1], size), *walk, _beyond(last, walk[-2], size)])
    )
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
