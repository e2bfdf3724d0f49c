"""Which of a map's objects and doorways are its start and its goal."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from grovegym.errors import InputError
from grovegym.platformer.importer.board import Board, Classified
from grovegym.platformer.importer.ends import Suspect
from grovegym.platformer.importer.objects import air_cell, settle_doors
from grovegym.platformer.importer.raw_map import Hints, MapObject, RawMap
from grovegym.platformer.importer.rooms import doorways
from grovegym.platformer.importer.vocabulary import (
    Meaning,
    Source,
    has_trait,
    is_about,
    is_filler,
    letters_of,
    words_of,
)
from grovegym.platformer.layout import Cell, Layout, first_ground, joined_cells, open_to
from grovegym.platformer.pieces import AIR, CHECKPOINT, KEY, Piece

NEAR = 3  # cells; a door this near the start is the way in
FAR = 0.8  # of the distance from the start to the furthest floor
AT_THE_EDGE = 3  # cells
LARGEST_EXIT = 8  # cells wide


class Ends(NamedTuple):
    start: Cell | None
    flag: Cell | None
    goal: Classified | None  # the object that the flag stands for
    open_doors: int
    suspects: Sequence[Suspect]


def find_ends(
    board: Board,
    raw_map: RawMap,
    by_piece: Mapping[Piece, Sequence[Classified]],
    unknown: Sequence[MapObject],
    hints: Hints,
) -> Ends:
    """Also settles the doors, since one may be the goal.

    The surest goal comes first: a marked one, a door to another level, the way into the next room,
    a lone door, and a lone checkpoint at the far end.
    """
    start = _start(board, _without_spawners(board, by_piece[Piece.START]), hints.start_at)
    goals = _without_false_exits(board, by_piece[Piece.GOAL], raw_map.objects)
    doors, flag, goal = by_piece[Piece.DOOR], None, None
    marked, likely = ([], []) if goals else _exit_doors(board, doors, raw_map.objects, start)
    if hints.guess and raw_map.rooms:
        start, flag = doorways(board, raw_map.rooms, start, not (goals or marked or hints.goal_at))
    exits = marked or ([] if flag else likely)
    open_doors = settle_doors(board, [door for door in doors if door not in exits])
    suspects: list[Suspect] = []
    if hints.guess and not (goals or exits or flag or hints.goal_at):
        checkpoints = by_piece[Piece.CHECKPOINT]
        foreign = [obj for obj, at in checkpoints if not obj.is_ours and at.source > Source.USER]
        if len(checkpoints) == 1 and _lone_at_far_end(board, foreign, start):
            exits = [*checkpoints]
            board.tiles[board.tiles == CHECKPOINT] = AIR
            board.reading.read.pop((exits[0].meaning.label, Piece.CHECKPOINT), None)
        suspects = _suspects(board, by_piece, unknown, start)
    goals += [Classified(obj, Meaning(Piece.GOAL, at.label, Source.VAGUE)) for obj, at in exits]
    if goals and not hints.goal_at:
        flag, goal = _choose_end(board, goals, start)
    return Ends(start, flag, goal, open_doors, suspects)


def _start(board: Board, marks: Sequence[Classified], given: tuple[int, int] | None) -> Cell | None:
    """The user's cell is checked later. Here it is only kept on the board."""
    if not given:
        return _choose_end(board, marks, None)[0] if marks else None
    rows, columns = board.tiles.shape
    column, row = given[0] - board.origin.column, given[1] - board.origin.row
    row -= board.tile_at(column, row) > AIR
    return Cell(min(max(column, 0), columns - 1), min(max(row, 0), rows - 1))


def _without_spawners(board: Board, marks: Sequence[Classified]) -> list[Classified]:
    """Leaves out the many `meteor_spawn`s, which bring in something else than the hero."""
    counts, kept = Counter(letters_of(mark.meaning.label) for mark in marks), []
    for mark in marks:
        _, label, source = mark.meaning
        words = [word for word in words_of(label) if word.isalpha() and not is_filler(word)]
        if source == Source.VAGUE and len(words) > 1 and counts[letters_of(label)] > 2:
            board.leave_out(mark.obj)
        else:
            kept.append(mark)
    return kept


def _suspects(
    board: Board,
    by_piece: Mapping[Piece, Sequence[Classified]],
    unknown: Sequence[MapObject],
    start: Cell | None,
) -> list[Suspect]:
    """A boss, and an unknown thing or a pickup that is one of a kind and lies at the far end."""
    gems = [obj for obj, at in by_piece[Piece.GEM] if at.source > Source.USER and not obj.is_ours]
    kinds = Counter(letters_of(obj.word) for obj in gems)
    prizes = [obj for obj in gems if kinds[letters_of(obj.word)] == 1]
    bosses = [
        obj
        for obj, at in by_piece[Piece.BEETLE]
        if at.source > Source.USER and has_trait("boss", at.label)
    ]
    if not start and (level := Layout(board.tiles)).floors[:, 1:].any():
        start = Cell((ground := first_ground(level)).column, ground.row - 1)
    edge = board.tiles.shape[1] + board.shift.real - AT_THE_EDGE
    return [Suspect(obj.word) for obj in bosses] + [
        Suspect(obj.word, obj.corners[1].real >= edge, obj in prizes)
        for obj in _lone_at_far_end(board, [*unknown, *prizes], start)
    ]


def _without_false_exits(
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


def _exit_doors(
    board: Board, doors: Sequence[Classified], objects: Sequence[MapObject], start: Cell | None
) -> tuple[list[Classified], list[Classified]]:
    """The doors that say that they lead to another level, and a lone one that may."""
    numbers, has_keys = {obj.number for obj in objects}, (board.tiles == KEY).any()
    foreign = [d for d in doors if not d.obj.is_ours and d.meaning.source != Source.USER]
    usable = [door for door in foreign if not _is_no_way_on(door.obj, numbers)]
    marked = [d for d in usable if d.obj.links or has_trait("leads_on", *d.obj.properties.others)]
    if start and len(doors) > 1:
        here = complex(*start)
        doors = [d for d in doors if abs(complex(*board.cell_of(d.obj.middle)) - here) > NEAR]
    cells = [board.cell_of(door.obj.middle) for door in doors]
    is_lone = len(doors) == 1 or (not has_keys and len(joined_cells(cells)) == 1)  # in tiles
    return marked, [door for door in doors if is_lone and door in usable]


def _lone_at_far_end(
    board: Board, things: Sequence[MapObject], start: Cell | None
) -> list[MapObject]:
    """Those that alone have their word, and lie about as far from the start as any floor."""
    counts = Counter(obj.word for obj in things)
    lone = [obj for obj in things if counts[obj.word] == 1]
    if not (lone and start):
        return []
    joined = open_to(board.tiles, start)
    rows, columns = np.nonzero(Layout(board.tiles).floors[1:] & joined[:-1])
    furthest = np.hypot(columns - start.column, rows - start.row).max(initial=0)

    def is_far(obj: MapObject) -> bool:
        low, high = obj.corners
        distance = abs(complex(*board.cell_of(obj.middle)) - complex(*start))
        return (high - low).real <= LARGEST_EXIT and distance >= max(FAR * furthest, LARGEST_EXIT)

    return list(filter(is_far, lone))


def _is_no_way_on(obj: MapObject, numbers: Collection[object]) -> bool:
    """`numbers` are those of the map's objects."""
    return has_trait("leads_back", *obj.labels) or any(link in numbers for link in obj.links)


def _choose_end(
    board: Board, marks: Sequence[Classified], start: Cell | None
) -> tuple[Cell, Classified]:
    """Picks the best marked start or goal. Ties go to the first start, or the furthest goal."""
    piece = marks[0].meaning.piece
    placed = [(found, *air_cell(board, found)) for found in marks]
    usable = [(cell, found) for found, cell, _ in placed if cell]
    if not usable:
        raise InputError(f"{placed[0][2]}; move it, or give the cell with `--{piece}-at X,Y`")

    taken = {cell for cell, _ in usable if piece == Piece.GOAL}

    def doubt(choice: tuple[Cell, Classified]) -> tuple[float, ...]:
        cell, (obj, meaning) = choice
        distance = abs(complex(*cell) - complex(*start or (0, 0))) * (piece == Piece.GOAL)
        is_by_layer = meaning.label in obj.layer_labels and meaning.label not in obj.labels
        is_painted = bool(obj.cells)
        is_on_another = Cell(cell.column, cell.row + 1) in taken  # as a door's upper tile is
        is_inexact = (meaning.label.casefold() != piece) + (not is_about(meaning))
        return is_by_layer, meaning.source, is_inexact, is_painted, is_on_another, -distance

    cell, chosen = min(usable, key=doubt)
    board.note_read(chosen)
    if piece == Piece.GOAL and chosen.meaning.source == Source.VAGUE:
        board.reading.guessed_goal = f"{chosen.meaning.label!r} at {board.in_editor(cell)}"
    others = [found for found, at, _ in placed if found is not chosen and at != cell]
    for found in others:
        board.leave_out(found.obj)
    weakest = Source.USUAL if chosen.meaning.source == Source.OWN else chosen.meaning.source
    rivals = [found for found in others if found.meaning.source <= weakest]
    if rivals:
        board.reading.assumed_cells.append(cell)
        board.reading.assume(
            f"{len(rivals) + 1:,} things could be the {piece}, and {chosen.obj.place} was taken. "
            f"`--{piece}-at X,Y` chooses another cell."
        )
    return cell, chosen
