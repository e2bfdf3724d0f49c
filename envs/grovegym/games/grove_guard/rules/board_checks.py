"""Refuses a board that cannot be played, with the key and the reason."""

from collections.abc import Sequence
from itertools import pairwise

from grovegym.settings import SettingError

Point = tuple[int, int]

MARGIN = 2  # cells beyond the board's edge that a path may use


def check_board(
    width: int,
    height: int,
    path: Sequence[Point],
    blocked: Sequence[Point],
    maze: bool,
    paths: Sequence[Sequence[Point]] = (),
    plots: Sequence[Point] = (),
) -> None:
    board = {(x, y) for x in range(width) for y in range(height)}
    size = f"the {width} × {height} board"
    standing = {"blocked": blocked, "plots": plots}
    for key, cells in standing.items():
        for cell in cells:
            if cell not in board:
                raise SettingError(key, f"{list(cell)} is outside {size}")
    for cell in sorted(set(plots) & set(blocked)):
        raise SettingError("plots", f"{list(cell)} is blocked by a rock")
    for number, route in enumerate(paths or [path], 1):
        try:
            walked = _check_path(route, board, (width, height), maze)
        except SettingError as error:
            if not paths:
                raise
            raise SettingError("paths", f"path {number}: {error.reason}") from None
        for key, cells in standing.items():
            for cell in sorted(walked & set(cells)):
                name = f"path {number}" if paths else "the path"
                raise SettingError(key, f"{list(cell)} is on {name}")
    ends = {end for route in paths or [path] for end in (route[0], route[-1])}
    for number, route in enumerate((paths or [path]) if maze else (), 1):
        if not _is_connected(board - set(blocked) | ends, route[0], route[-1]):
            whose = f" of path {number}" if paths else ""
            raise SettingError("blocked", f"these rocks seal the exit{whose}")


def _check_path(path: Sequence[Point], board: set[Point], size: Point, maze: bool) -> set[Point]:
    """Returns the cells that it needs."""
    (width, height), name = size, "the {} × {} board".format(*size)
    if len(path) < 2:
        raise SettingError("path", "needs at least two points, the entrance and the exit")
    for x, y in (path[0], path[-1]) if maze else path:
        if not (-MARGIN <= x < width + MARGIN and -MARGIN <= y < height + MARGIN):
            raise SettingError(
                "path", f"{[x, y]} is more than {MARGIN} cells outside {name}; see width and height"
            )
    if not maze:
        if not (walked := path_cells(path)) & board:
            raise SettingError("path", f"never enters {name}")
        return walked
    if path[0] == path[-1]:
        raise SettingError("path", "a maze's entrance and exit must differ")
    for end in (path[0], path[-1]):
        if not board & neighbours(end):
            raise SettingError("path", f"the maze's end {list(end)} must be on or beside the board")
    return {path[0], path[-1]}


def path_cells(path: Sequence[Point]) -> set[Point]:
    cells = set()
    for start, end in pairwise(path):
        (left, right), (top, bottom) = (sorted(axis) for axis in zip(start, end, strict=True))
        if start == end:
            raise SettingError("path", f"{list(start)} comes twice in a row, an empty stretch")
        if left != right and top != bottom:
            raise SettingError(
                "path", f"the stretch from {list(start)} to {list(end)} is slanted; add a corner"
            )
        cells |= {(x, y) for x in range(left, right + 1) for y in range(top, bottom + 1)}
    return cells


def _is_connected(open_cells: set[Point], entrance: Point, exit_: Point) -> bool:
    unvisited, frontier = open_cells - {entrance}, [entrance]
    while frontier:
        reached = neighbours(frontier.pop()) & unvisited
        unvisited -= reached
        frontier += reached
    return exit_ not in unvisited


def neighbours(point: Point) -> set[Point]:
    x, y = point
    return {(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)}
