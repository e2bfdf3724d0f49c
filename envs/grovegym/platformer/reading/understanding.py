"""From a sketch of a map to a level, and the account of how it was read."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from grovegym.errors import InputError, mistyped
from grovegym.platformer.layout import AIR, ONE_WAY, Cell, Layout
from grovegym.platformer.reading import objects
from grovegym.platformer.reading.board import GROUNDS, Board, Found, guess_text, is_guess
from grovegym.platformer.reading.ends import choose_end, finished
from grovegym.platformer.reading.ground import (
    Rank,
    Role,
    choose_ground,
    find_layer,
    note_ground,
    role_of,
    unclear,
)
from grovegym.platformer.reading.movers import place_movers
from grovegym.platformer.reading.painting import Painter
from grovegym.platformer.reading.sketch import Hints, Sheet, Sketch
from grovegym.platformer.reading.vocabulary import Meaning, Piece, Source, Vocabulary
from grovegym.reading import Reading, in_words

PICKUPS = (Piece.GEM, Piece.BEETLE)
MOVERS = (Piece.MOVING_PLATFORM, Piece.WASP)
SMALL = (*PICKUPS, Piece.SPRING, Piece.KEY, Piece.CHECKPOINT)


def understand(sketch: Sketch, hints: Hints) -> tuple[Layout, Reading]:
    words = Vocabulary(hints.pieces, hints.guess)
    chosen = None if hints.layer is None else find_layer(sketch.sheets, hints.layer)
    roles = {sheet: role_of(sheet, words, chosen) for sheet in sketch.sheets}
    meanings = {thing: objects.meaning_of(thing, words) for thing in sketch.things}
    if not any(sheet.is_filled for sheet in roles) and hints.guess:
        for thing in sketch.things:  # then bare shapes can be nothing but the ground
            is_bare = not (
                meanings[thing]
                or thing.labels
                or thing.has_parallax
                or thing.properties.is_passable
            )
            if is_bare and thing.form in ("box", "polygon", "line"):
                meanings[thing] = Meaning(Piece.SOLID, thing.word, Source.VAGUE)
    found = [
        Found(thing, at) for thing, at in meanings.items() if at and not objects.is_nothing(at)
    ]
    given = [Cell(*cell) for cell in (hints.start_at, hints.goal_at) if cell]
    board = _board(sketch, roles, found, given)
    for doubt in sketch.doubts:
        board.reading.assume(doubt)

    for each in found:
        if each.meaning.piece in GROUNDS:
            objects.paint_area(board, each)
    ground = choose_ground(roles, board, words)
    conventions = sketch.conventions(ground)
    tiles = [tile for sheet in ground for tile in sheet.tiles if tile]
    is_ours = bool(tiles) and all(t.is_ours or t.number in conventions for t in tiles)
    note_ground(roles, ground, board, is_ours)
    if conventions and hints.slope_tiles is None:
        board.reading.assume(
            "A tileset of three unmarked tiles was taken as a rising slope, ground and a falling "
            "slope. `--slope-tiles none` makes all three ground.",
            is_guess=not is_ours,
        )
    found = Painter(board, words, conventions).paint(roles, ground) + found

    by_piece: dict[Piece, list[Found]] = defaultdict(list)
    for each in found:
        is_foreign_enemy = each.meaning.piece == Piece.WASP and each.meaning.source > Source.OWN
        if not hints.pickups and (each.meaning.piece in PICKUPS or is_foreign_enemy):
            board.leave_out(each.thing)
        else:
            by_piece[each.meaning.piece].append(each)
    for piece in (Piece.ONE_WAY, Piece.LADDER, Piece.SPIKES):
        for each in by_piece[piece]:
            objects.paint_area(board, each)
    spare = [thing for thing, meaning in meanings.items() if objects.is_nothing(meaning)]
    movers = [each for piece in MOVERS for each in by_piece[piece]]
    tracks = place_movers(board, movers, [thing for thing in spare if not thing.has_parallax])
    for thing in spare:
        if thing not in tracks and not ((at := meanings[thing]) and at.source == Source.USER):
            board.leave_out(thing)
    _require_ground(board, sketch.sheets, ground)
    for each in (each for piece in SMALL for each in by_piece[piece]):
        objects.place_small(board, each)
    has_goal = bool(by_piece[Piece.GOAL])
    exits, open_doors = objects.settle_doors(board, by_piece[Piece.DOOR], has_goal)

    start = flag = goal = None
    if by_piece[Piece.START] and not hints.start_at:
        start = choose_end(board, by_piece[Piece.START], None)[0]
    if (goals := by_piece[Piece.GOAL] + exits) and not hints.goal_at:
        flag, goal = choose_end(board, goals, start)
    _note_guesses(board.reading, [each.meaning for each in found + exits], words)
    layout = finished(_layout(board, start, flag, given), board.reading, hints, is_ours)
    board.reading.summary["counts"]["doors"] += open_doors
    if flag and goal:  # the flag stands at the foot of a tall goal
        board.reading.summary["goal"][1] -= max(flag.row - board.cell_of(goal.thing.middle).row, 0)
    return layout, board.reading


def _board(
    sketch: Sketch, roles: dict[Sheet, Role], found: Sequence[Found], given: Sequence[Cell]
) -> Board:
    """An empty board on the grid of the surest ground. `given` are the user's start and goal."""
    sheets = sorted((sheet for sheet in roles if sheet.is_filled), key=lambda s: roles[s].rank)
    offset = sheets[0].offset if sheets and roles[sheets[0]].rank <= Rank.UNKNOWN else 0j
    if sketch.size:
        return Board(
            Cell(0, 0), sheets[0].cells.shape[::-1] if sheets else sketch.size, offset, True
        )
    points = [corner - offset for each in found for corner in each.thing.corners]
    for sheet in sheets:
        if sheet is sheets[0] or roles[sheet].rank not in (Rank.PICTURE, Rank.DENIED):
            corner = complex(*sheet.origin) + sheet.offset - offset
            last = corner + complex(*sheet.cells.shape[::-1]) - 1 - 1j
            for (x, y), (width, height) in {(t.offset, t.size) for t in sheet.tiles if t}:
                points += [corner + complex(x, y - height + 1), last + complex(x + width - 1, y)]
    points += [complex(column, row - above) for column, row in given for above in (0, 1)]
    xs, ys = ([math.floor(getattr(at, axis)) for at in points or [0j]] for axis in ("real", "imag"))
    sky = int(any(each.thing.corners[0].imag - offset.imag < min(ys) + 1 for each in found))
    size = max(xs) - min(xs) + 1, max(ys) - min(ys) + 1 + sky
    return Board(Cell(min(xs), min(ys) - sky), size, offset, False)


def _require_ground(board: Board, sheets: Sequence[Sheet], ground: Sequence[Sheet]) -> None:
    if ((board.tiles > AIR) | (board.tiles == ONE_WAY)).any() and (ground or not sheets):
        return
    if (board.tiles > AIR).any(axis=0).mean() >= 0.5 or board.movers:
        return
    if not ground and any(sheet.is_filled for sheet in sheets):
        raise unclear(sheets)
    if not (board.tiles > AIR).any():
        raise InputError(
            "the map has no ground: nothing in it is solid; "
            "name a layer, class or tile with `--piece WORD=solid`"
        )


def _note_guesses(reading: Reading, meanings: Sequence[Meaning], words: Vocabulary) -> None:
    guessed: dict[Piece, dict[str, None]] = defaultdict(dict)
    for meaning in filter(is_guess, meanings):
        if (meaning.label, meaning.piece) in reading.read:
            guessed[meaning.piece][meaning.label] = None
    for piece, labels in guessed.items():
        reading.assume(guess_text(in_words(list(map(repr, labels))), next(iter(labels)), piece))
    for word in words.unused:
        near = mistyped(word, sorted(words.labels_seen)[:1000])
        hint = f" Did you mean {near!r}?" if near else ""
        reading.assume(f"Nothing in the map is called {word!r}, so that `--piece` is unused.{hint}")


def _layout(board: Board, start: Cell | None, flag: Cell | None, given: Sequence[Cell]) -> Layout:
    """A map with no edges becomes the smallest rectangle around all that it holds."""
    tiles, reading, left, top = board.tiles, board.reading, 0, 0
    if not board.has_edges:
        used = tiles != AIR
        for column, row in filter(None, [start, flag, *board.gems, *board.beetles]):
            used[max(row, 0), column] = True
        for cell in given:
            column, row = cell.column - board.origin.column, cell.row - board.origin.row
            used[row - (board.tile_at(column, row) > AIR), column] = True
        for (column, row), width, _, track in board.movers:
            for across, down in track:
                used[row + down, column + across :][:width] = True
        (top, bottom), (left, right) = (
            np.flatnonzero(used.any(axis=n))[[0, -1]].tolist() for n in (1, 0)
        )
        tiles = tiles[top : bottom + 1, left : right + 1].copy()

    def moved(cells: Sequence[Sequence[int]]) -> tuple[Cell, ...]:
        return tuple(Cell(column - left, row - top) for column, row in cells)

    reading.origin = board.in_editor((left, top))
    if reading.origin != (0, 0):
        reading.assume(
            f"The map is infinite, so the level is what is drawn, from cell {reading.origin} on.",
            is_guess=False,
        )
    reading.assumed_cells = [*moved(reading.assumed_cells)]
    reading.ignored_cells = [*moved(reading.ignored_cells)]
    movers = sorted(mover._replace(cell=moved([mover.cell])[0]) for mover in board.movers)
    start, flag = (cell and moved([cell])[0] for cell in (start, flag))
    gems, beetles = moved(sorted(board.gems)), moved(sorted(board.beetles))
    return Layout(tiles, start, flag, gems, beetles, tuple(movers))
