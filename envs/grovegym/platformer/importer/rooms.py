"""The ways from a level into the rooms that touch it in its world."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from grovegym.errors import InputError
from grovegym.platformer.importer.board import Board
from grovegym.platformer.importer.raw_map import Room
from grovegym.platformer.layout import Cell, Layout, cells_where, joined_cells, open_to
from grovegym.platformer.pieces import AIR, HAZARDS
from grovegym.reading import in_words

NEAR = 8  # cells; a marked start this near a doorway says that the hero came in there


class _Doorway(NamedTuple):
    """Cells at the level's edge that are open, as are those of the room across from them."""

    room: Room
    cells: list[Cell]
    is_framed: bool  # walls narrow it, so it is more than two skies that meet


def doorways(
    board: Board, rooms: Sequence[Room], start: Cell | None, wants_goal: bool
) -> tuple[Cell | None, Cell | None]:
    """The start, or else the way in from the room before; and the way into the next room.

    Rooms count in the world's order. The way back is no way on.
    """
    if start and not wants_goal:
        return start, None
    found = [way for room in rooms for way in _doorways_to(board, room)]
    found.sort(key=lambda way: (not way.is_framed, abs(way.room.steps_on)))
    earlier = [way for way in found if way.room.steps_on < 0]
    way_in = next((way for way in earlier if not start or _is_near(way, start)), None)
    if way_in and not start and (start := _floor_near(board, way_in.cells)):
        board.reading.assumed_cells.append(start)
        board.reading.assume(
            f"No start is marked, so the hero comes in from {way_in.room.name!r}, at "
            f"{board.in_editor(start)}. `--start-at X,Y` gives the cell."
        )
    ways_on = [way for way in found if way.room.steps_on > 0 and wants_goal]
    if wants_goal:  # the order of a free world may mean nothing
        back = way_in.room if way_in else None
        ways_on += [w for w in earlier if w.is_framed and w.room.is_placed and w.room is not back]
    if start:
        joined = open_to(board.tiles, start)
        ways_on = [way for way in ways_on if joined.T[way.cells[0]]]
    if not ways_on:
        return start, None
    way, others = ways_on[0], {each.room.name for each in ways_on[1:]} - {ways_on[0].room.name}
    goal = max(way.cells, key=lambda cell: (cell.row, board.tile_at(*cell) != AIR))
    name = f"the way into {way.room.name!r}, at {board.in_editor(goal)}"
    board.reading.guessed_goal = "" if way.is_framed else name
    board.reading.assumed_cells.append(goal)
    more = f" Ways lead into {in_words(sorted(map(repr, others)))} too." if others else ""
    board.reading.assume(
        f"No goal is marked, so the goal is {name}.{more} `--goal-at X,Y` gives a cell."
    )
    return start, goal


def _doorways_to(board: Board, room: Room) -> Iterator[_Doorway]:
    rows, columns = board.tiles.shape
    sides = {
        -1 + 0j: [Cell(0, row) for row in range(rows)],
        1 + 0j: [Cell(columns - 1, row) for row in range(rows)],
        -1j: [Cell(column, 0) for column in range(columns)],
        1j: [Cell(column, rows - 1) for column in range(columns)],
    }

    def in_room(point: complex) -> complex | None:
        """As a share of the room's width and height, if the room holds it."""
        x, y = (point - room.corner).real, (point - room.corner).imag
        is_inside = 0 <= x < room.size.real and 0 <= y < room.size.imag
        return complex(x / room.size.real, y / room.size.imag) if is_inside else None

    across = {
        cell: share
        for step, cells in sides.items()
        for cell in cells
        if (share := in_room(complex(*cell) + 0.5 + 0.5j + step)) is not None
        and in_room(complex(*cell) + 0.5 + 0.5j) is None
    }
    if not any(_is_safe(board.tile_at(*cell)) for cell in across):
        return
    try:
        other = room.read().tiles
    except InputError:  # it has no ground yet, or its file is missing
        other = np.zeros((1, 1), np.int8)
    open_cells = [
        cell
        for cell, share in across.items()
        if _is_safe(board.tile_at(*cell))
        and _is_safe(other[int(share.imag * other.shape[0]), int(share.real * other.shape[1])])
    ]
    for cells in joined_cells(open_cells):
        (left, top), (right, bottom) = min(cells), max(cells)
        is_upright = left == right and left in (0, columns - 1)
        ends = (
            [(left, top - 1), (left, bottom + 1)]
            if is_upright
            else [(left - 1, top), (right + 1, top)]
        )
        is_framed = all(board.tile_at(*end) > AIR or end in across for end in ends)
        if is_framed or room.is_placed:
            yield _Doorway(room, cells, is_framed)


def _is_near(way: _Doorway, start: Cell) -> bool:
    return any(abs(complex(*cell) - complex(*start)) <= NEAR for cell in way.cells)


def _is_safe(tile: int) -> bool:
    return tile <= AIR and tile not in HAZARDS


def _floor_near(board: Board, doorway: Sequence[Cell]) -> Cell | None:
    """The nearest cell to stand in, of those that the doorway leads to."""
    foot = max(doorway, key=lambda cell: cell.row)
    stands = np.roll(Layout(board.tiles).floors, -1, axis=0) & open_to(board.tiles, foot)
    stands[-1] = False
    return min(cells_where(stands), key=lambda at: abs(complex(*at) - complex(*foot)), default=None)
