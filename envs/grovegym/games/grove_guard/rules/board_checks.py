"""Refuses a board that cannot be played, with the key and the reason."""

from collections.abc import Sequence
from itertools import pairwise

from grovegym.settings import SettingError

Point = tuple[int, int]

MARGIN = 2  # cells beyond the board's edge that a path may use


def check_board(
    width: int, height: int, path: Sequence[Point], blocked: Sequence[Point], maze: bool
) -> None:
    board = {(x, y) for x in range(width) for y in range(height)}
    size = f"the {width} × {height} board"
    if len(path) < 2:
        raise SettingError("path", "needs at least two points, the entrance and the exit")
    for rock in blocked:
        if rock not in board:
            raise SettingError("blocked", f"{list(rock)} is outside {size}")
    for x, y in (path[0], path[-1]) if maze else path:
        if not (-MARGIN <= x < width + MARGIN and -MARGIN <= y < height + MARGIN):
            raise SettingError(
                "path", f"{[x, y]} is more than {MARGIN} cells outside {size}; see width and height"
            )
    walked = {path[0], path[-1]} if maze else path_cells(path)
    if rocks_in_the_way := sorted(walked & set(blocked)):
        raise SettingError("blocked", f"{list(rocks_in_the_way[0])} is on the path")
    if maze:
        _check_maze(board, path[0], path[-1], set(blocked))
    elif not walked & board:
        raise SettingError("path", f"never enters {size}")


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


def _check_maze(board: set[Point], entrance: Point, exit_: Point, rocks: set[Point]) -> None:
    if entrance == exit_:
        raise SettingError("path", "a maze's entrance and exit must differ")
    for end in (entrance, exit_):
        if not board & _neighbours(end):
            raise SettingError("path", f"the maze's end {list(end)} must be on or beside the board")
    unvisited, frontier = (board - rocks | {exit_}) - {entrance}, [entrance]
    while frontier:
        reached = _neighbours(frontier.pop()) & unvisited
        unvisited -= reached
        frontier += reached
    if exit_ in unvisited:
        raise SettingError("blocked", "these rocks seal the exit")


def _neighbours(point: Point) -> set[Point]:
    x, y = point
    return {(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)}
