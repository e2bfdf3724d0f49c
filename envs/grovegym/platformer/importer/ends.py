"""The start and the goal: as the user says, as the map says, or by default."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from grovegym.errors import InputError
from grovegym.platformer import pieces as tiles
from grovegym.platformer.importer.board import Board, Classified
from grovegym.platformer.importer.objects import air_cell
from grovegym.platformer.importer.raw_map import Hints
from grovegym.platformer.importer.vocabulary import Source
from grovegym.platformer.layout import Cell, Layout, first_ground, joined_cells
from grovegym.platformer.pieces import AIR, DOOR, KEY, Piece
from grovegym.platformer.shortest_ways import MOVES, distances_to
from grovegym.reading import Reading


def choose_end(
    board: Board, marks: Sequence[Classified], start: Cell | None
) -> tuple[Cell, Classified]:
    """Picks the best marked start or goal. Ties go to the first start, or the furthest goal."""
    piece = marks[0].meaning.piece
    placed = [(found, *air_cell(board, found)) for found in marks]
    usable = [(cell, found) for found, cell, _ in placed if cell]
    if not usable:
        raise InputError(f"{placed[0][2]}; move it, or give the cell with `--{piece}-at X,Y`")

    def doubt(choice: tuple[Cell, Classified]) -> tuple[float, ...]:
        cell, (obj, meaning) = choice
        distance = abs(complex(*cell) - complex(*start or (0, 0))) * (piece == Piece.GOAL)
        is_by_layer = meaning.label in obj.layer_labels and meaning.label not in obj.labels
        is_painted = bool(obj.cells)
        return is_by_layer, meaning.source, meaning.label.casefold() != piece, is_painted, -distance

    cell, chosen = min(usable, key=doubt)
    board.note_read(chosen)
    others = [found for found, at, _ in placed if found is not chosen and at != cell]
    for found in others:
        board.leave_out(found.obj)
    is_settled = chosen.meaning.source == Source.USER
    if any(not is_settled or found.meaning.source == Source.USER for found in others):
        board.reading.assumed_cells.append(cell)
        board.reading.assume(
            f"{len(others) + 1:,} things could be the {piece}, and {chosen.obj.place} was taken. "
            f"`--{piece}-at X,Y` chooses another cell."
        )
    return cell, chosen


def finished(layout: Layout, reading: Reading, hints: Hints, is_ours: bool) -> Layout:
    """Applies the user's start and goal, and completes the reading.

    `is_ours` says that the map was drawn for this game, so that its defaults are no guesses.
    """
    for name, given in (("start", hints.start_at), ("flag", hints.goal_at)):
        if given:
            layout = replace(layout, **{name: _given_cell(layout, reading, name, given)})  # type: ignore[arg-type]
    start = layout.start
    if start is None and layout.floors[:, 1:].any():
        start = Cell((ground := first_ground(layout)).column, ground.row - 1)
        reading.assumed_cells.append(start)
        reading.assume(
            "No start is marked, so the hero starts on the first ground, at "
            f"{reading.in_editor(start)}. `--start-at X,Y` gives the cell.",
            is_guess=not is_ours,
        )
    if layout.flag is None:
        text = "No goal is marked, so the right edge is the goal. `--goal-at X,Y` gives a cell."
        reading.assume(text, is_guess=not is_ours)
    ends = {"start": start, "goal": layout.flag, "origin": Cell(0, 0)}
    cells = {name: cell and list(reading.in_editor(cell)) for name, cell in ends.items()}
    reading.summary = {"counts": _counts(layout), **cells}
    reading.size = layout.columns, layout.rows
    if start and not is_ours:
        reading.find_question = partial(_question, layout, start)
    return layout


def _given_cell(layout: Layout, reading: Reading, name: str, cell: tuple[int, int]) -> Cell:
    """Turns the editor's cell into the level's. A cell of the ground's surface moves up one."""
    option, (left, top) = "start_at" if name == "start" else "goal_at", reading.in_editor((0, 0))
    column, row = cell[0] - left, cell[1] - top
    if not (0 <= column < layout.columns and 0 <= row < layout.rows):
        size = f"{layout.columns} columns and {layout.rows} rows, counted from 0"
        raise InputError(f"{option}: {tuple(cell)} is outside the level, which has {size}")
    for above in (row, row - 1):
        if above >= 0 and layout.tiles[above, column] <= AIR:
            return Cell(column, above)
    raise InputError(f"{option}: {tuple(cell)} is inside the ground")


def _counts(layout: Layout) -> dict[str, int]:
    def cells(tile: int) -> int:
        return int(np.count_nonzero(layout.tiles == tile))

    wasps = sum(mover.is_wasp for mover in layout.movers)
    return {
        "solid": int(np.count_nonzero(layout.tiles > AIR)) - cells(DOOR),
        "hazard": sum(map(cells, tiles.HAZARDS)),
        "one_way": cells(tiles.ONE_WAY),
        "ladder": cells(tiles.LADDER),
        "gems": len(layout.gems),
        "enemies": len(layout.beetles) + wasps,
        "moving_platforms": len(layout.movers) - wasps,
        "springs": cells(tiles.SPRING),
        "keys": cells(KEY),
        "doors": len(joined_cells(layout.cells_of(DOOR))) if cells(DOOR) else 0,
        "checkpoints": cells(tiles.CHECKPOINT),
    }


def _question(layout: Layout, start: Cell) -> str:
    """Asks for the start or the goal if the default one is on the roof or walled off."""
    if layout.start and layout.flag:
        return ""
    if not layout.start and start.row < 0:
        return "no start is marked, and the first ground is the map's roof; give `--start-at X,Y`"
    is_open = (layout.tiles.T < tiles.GROUND) | (layout.tiles.T == DOOR)
    ends = np.full(is_open.shape, np.inf)
    ends[start.column, max(start.row, 0)] = 0
    costs = np.broadcast_to(np.where(is_open, 1, np.inf), (len(MOVES), *is_open.shape))
    is_joined = np.isfinite(distances_to(ends, costs.astype(np.float32)))
    if layout.flag:
        if is_joined[layout.flag.column, : max(layout.flag.row, 0) + 1].any():
            return ""
        return "no start is marked, and the first ground is walled off; give `--start-at X,Y`"
    if is_joined[-1].any():
        return ""
    also = "" if layout.start else ", and `--start-at X,Y`"
    return f"no goal is marked, and the right edge is walled off; give `--goal-at X,Y`{also}"
