"""The start and the goal: as the user says, as the map says, or by default."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from grovegym.errors import InputError
from grovegym.platformer import pieces as tiles
from grovegym.platformer.importer.board import Board, Classified
from grovegym.platformer.importer.objects import air_cell
from grovegym.platformer.importer.raw_map import Hints, MapObject
from grovegym.platformer.importer.vocabulary import Source, has_trait
from grovegym.platformer.layout import Cell, Layout, first_ground, joined_cells, open_to
from grovegym.platformer.pieces import AIR, DOOR, KEY, Piece
from grovegym.reading import Reading

NEAR = 3  # cells; a door this near the start is the way in
FEWEST_TO_COLLECT = 3  # pickups, in a map whose right edge could be the goal too
WIDE, VERY_WIDE = 2, 5  # times a map's height
SCREEN_ROWS = 12


def without_false_exits(
    board: Board, goals: Sequence[Classified], objects: Sequence[MapObject]
) -> list[Classified]:
    """Leaves out each portal or the like that leads back, or to another place in the same map."""
    numbers, kept = {obj.number for obj in objects}, []
    for goal in goals:
        if goal.meaning.source == Source.VAGUE and _is_no_way_on(goal.obj, numbers):
            board.leave_out(goal.obj)
        else:
            kept.append(goal)
    return kept


def exit_doors(
    board: Board, doors: Sequence[Classified], objects: Sequence[MapObject], start: Cell | None
) -> tuple[list[Classified], list[Classified]]:
    """The doors that say that they lead to another level, and a lone one that may."""
    numbers = {obj.number for obj in objects}
    foreign = [d for d in doors if not d.obj.is_ours and d.meaning.source != Source.USER]
    usable = [door for door in foreign if not _is_no_way_on(door.obj, numbers)]
    marked = [d for d in usable if d.obj.links or has_trait("leads_on", *d.obj.properties.others)]
    if start and len(doors) > 1:
        here = complex(*start)
        doors = [d for d in doors if abs(complex(*board.cell_of(d.obj.middle)) - here) > NEAR]
    return marked, [door for door in doors if len(doors) == 1 and door in usable]


def _is_no_way_on(obj: MapObject, numbers: Collection[object]) -> bool:
    """`numbers` are those of the map's objects."""
    return has_trait("leads_back", *obj.labels) or any(link in numbers for link in obj.links)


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
    if piece == Piece.GOAL and chosen.meaning.source == Source.VAGUE:
        board.reading.guessed_goal = f"{chosen.meaning.label!r} at {board.in_editor(cell)}"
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


def finished(
    layout: Layout, reading: Reading, hints: Hints, is_ours: bool, has_pickups: bool = False
) -> Layout:
    """Applies the user's start and goal, and completes the reading.

    `is_ours` says that the map was drawn for this game, so that its defaults are no guesses.
    `has_pickups` says that its gems are another game's pickups, which may be its goal.
    """
    reading.is_foreign = hints.guess and not is_ours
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
    collects = hints.needs_gems and bool(layout.gems)
    if layout.flag is None and not collects:
        if reading.is_foreign and start and _is_won_by_collecting(layout, start, has_pickups):
            layout = replace(layout, collect_all=True)
            reading.guessed_goal = "collecting every pickup"
            reading.assume(
                f"No goal is marked, so collecting every pickup ({len(layout.gems):,}) wins. "
                "`--set gems_needed=N` asks for fewer, and `--goal-at X,Y` gives a cell instead."
            )
        else:
            reading.guessed_goal = "the right edge" if reading.is_foreign else ""
            text = "No goal is marked, so the right edge is the goal. `--goal-at X,Y` gives a cell."
            reading.assume(text, is_guess=not is_ours)
    ends = {"start": start, "goal": layout.flag, "origin": Cell(0, 0)}
    cells = {name: cell and list(reading.in_editor(cell)) for name, cell in ends.items()}
    reading.summary = {"counts": _counts(layout), **cells, "collect_all": layout.collect_all}
    reading.size = layout.columns, layout.rows
    if start and not is_ours:
        reading.find_question = partial(_question, layout, start, collects or layout.collect_all)
    return layout


def _is_won_by_collecting(layout: Layout, start: Cell, has_pickups: bool) -> bool:
    """A map that is very wide, or wide with a floor that runs off it, is won by crossing it."""
    height = layout.rows - int((layout.tiles != AIR).any(axis=1).argmax())
    if not layout.gems or layout.columns > VERY_WIDE * max(height, SCREEN_ROWS):
        return False
    joined = open_to(layout.tiles, start)
    if not joined[:, -1].any():
        return True
    if not has_pickups or len(layout.gems) < FEWEST_TO_COLLECT:
        return False
    runs_off = (layout.floors[1:, -2:] & joined[:-1, -2:]).any()
    return not (runs_off and layout.columns > WIDE * height)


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


def _question(layout: Layout, start: Cell, collects: bool) -> str:
    """Asks for the start or the goal if the default one is on the roof or walled off."""
    if layout.start and layout.flag:
        return ""
    if not layout.start and start.row < 0:
        return "no start is marked, and the first ground is the map's roof; give `--start-at X,Y`"
    is_joined = open_to(layout.tiles, start)
    if layout.flag or collects:
        ends = [layout.flag] if layout.flag else layout.gems
        if layout.start or any(is_joined[: max(row, 0) + 1, column].any() for column, row in ends):
            return ""
        return "no start is marked, and the first ground is walled off; give `--start-at X,Y`"
    if is_joined[:, -1].any():
        return ""
    also = " or `--set gems_needed=all`" if layout.gems else ""
    also += "" if layout.start else ", and `--start-at X,Y`"
    return f"no goal is marked, and the right edge is walled off; give `--goal-at X,Y`{also}"
