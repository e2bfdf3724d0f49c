"""The start and the goal: as the user says, or by default where the map marks none."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from grovegym.errors import InputError
from grovegym.platformer import pieces as tiles
from grovegym.platformer.importer.raw_map import Hints
from grovegym.platformer.importer.shapes import Mask
from grovegym.platformer.layout import Cell, Layout, first_ground, joined_cells, open_to
from grovegym.platformer.pieces import AIR, DOOR, KEY, Piece
from grovegym.reading import Reading, piece_option

FEWEST_TO_COLLECT = 3  # pickups, in a map whose right edge could be the goal too
SQUARE, WIDE, VERY_WIDE = 1.25, 2, 5  # times a map's height
SCREEN_ROWS, SCREEN_COLUMNS = 12, 40
WIDEST_GAP = 20  # cells; where the last floor is further from the right edge, the level has ended


class Suspect(NamedTuple):
    """A thing that may be the goal of a map that marks none."""

    word: str
    is_at_edge: bool = False  # so that it comes to the same as the right edge
    is_pickup: bool = False


def finished(
    layout: Layout,
    reading: Reading,
    hints: Hints,
    is_ours: bool,
    has_pickups: bool = False,
    suspects: Sequence[Suspect] = (),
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
        reading.find_question = partial(_question, layout, start, collects, suspects)
    return layout


def is_a_side_scroller(layout: Layout) -> bool:
    """Whether it is so wide that crossing it must be the point."""
    return layout.columns > VERY_WIDE * max(_drawn_height(layout), SCREEN_ROWS)


def _is_won_by_collecting(layout: Layout, start: Cell, has_pickups: bool) -> bool:
    """Rather than by crossing it, as a wide map whose floor runs off its right edge is."""
    if not layout.gems or is_a_side_scroller(layout):
        return False
    joined = open_to(layout.tiles, start)
    if not joined[:, -1].any():
        return True
    if not has_pickups or len(layout.gems) < FEWEST_TO_COLLECT:
        return False
    return not (_is_wide(layout) and _runs_off(layout, joined))


def _drawn_height(layout: Layout) -> int:
    return layout.rows - int((layout.tiles != AIR).any(axis=1).argmax())


def _is_wide(layout: Layout) -> bool:
    return layout.columns > WIDE * _drawn_height(layout)


def _runs_off(layout: Layout, joined: Mask) -> bool:
    """Whether a floor among the `joined` cells goes on to the right edge."""
    return bool((layout.floors[1:, -2:] & joined[:-1, -2:]).any())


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


def _question(layout: Layout, start: Cell, collects: bool, suspects: Sequence[Suspect]) -> str:
    """Asks for the start or the goal if the default one makes no sense."""
    if layout.start and layout.flag:
        return ""
    if not layout.start and start.row < 0:
        return "no start is marked, and the first ground is the map's roof; give `--start-at X,Y`"
    is_joined = open_to(layout.tiles, start)
    if layout.collect_all:  # which takes every pickup anyway
        suspects = [each for each in suspects if not each.is_pickup]
    suspect = suspects[0].word if suspects else ""
    maybe = f"{piece_option(suspect, Piece.GOAL)} or " if suspect else ""
    if layout.collect_all and suspect:
        return (
            f"no goal is marked, and either {suspect!r} or the pickups may be it; "
            f"give {maybe}`--set gems_needed=all`"
        )
    if layout.flag or layout.collect_all or collects:
        ends = [layout.flag] if layout.flag else layout.gems
        if layout.start or any(is_joined[: max(row, 0) + 1, column].any() for column, row in ends):
            return ""
        return "no start is marked, and the first ground is walled off; give `--start-at X,Y`"
    is_long = layout.rows < SCREEN_ROWS or _is_wide(layout)
    is_a_screen = layout.columns <= min(SCREEN_COLUMNS, WIDE * layout.rows)
    is_a_screen &= layout.rows >= SCREEN_ROWS
    if not is_joined[:, -1].any():
        reason = "the right edge is walled off"
    elif suspects and not suspects[0].is_at_edge:
        reason = f"either {suspect!r} or the right edge may be it"
    elif not (layout.floors[:, -WIDEST_GAP:].any() if is_long else _runs_off(layout, is_joined)):
        reason = "no floor leads to the right edge"
    elif _drawn_height(layout) > max(2 * SCREEN_ROWS, layout.columns / SQUARE):
        reason = "it looks like a tower or a maze, which may end anywhere"
    elif len(layout.beetles) > 1 and (is_a_screen or not is_long):
        reason = "it looks like an arena, which is won by clearing it"
    else:
        return ""
    also = " or `--set gems_needed=all`" if layout.gems else ""
    also += "" if layout.start else ", and `--start-at X,Y`"
    return f"no goal is marked, and {reason}; give {maybe}`--goal-at X,Y`{also}"
