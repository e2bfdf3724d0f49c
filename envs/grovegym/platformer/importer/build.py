"""Builds a level from a raw map, and records what was read, assumed and left out."""

import difflib
import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from grovegym.errors import InputError
from grovegym.platformer.importer.board import (
    GROUNDS,
    PAINT_ORDER,
    Board,
    Classified,
    guess_text,
    is_guess,
)
from grovegym.platformer.importer.ends import choose_end, finished
from grovegym.platformer.importer.ground import (
    Rank,
    Role,
    choose_ground,
    find_layer,
    note_ground,
    role_of,
    unclear,
)
from grovegym.platformer.importer.movers import place_movers
from grovegym.platformer.importer.objects import (
    is_nothing,
    meaning_of,
    paint_area,
    place_marker,
    settle_doors,
)
from grovegym.platformer.importer.painting import Painter
from grovegym.platformer.importer.raw_map import Hints, RawMap, TileLayer
from grovegym.platformer.importer.vocabulary import Meaning, Source, Vocabulary
from grovegym.platformer.layout import Cell, Layout
from grovegym.platformer.pieces import AIR, ONE_WAY, Piece
from grovegym.reading import Reading, in_words

PICKUPS = (Piece.GEM, Piece.BEETLE)
MOVERS = (Piece.MOVING_PLATFORM, Piece.WASP)
AREAS = [piece for piece in PAINT_ORDER if piece.info.is_area and piece not in GROUNDS]
_SINGLE = [
    at for at in PAINT_ORDER if not (at.info.is_area or at in (Piece.DOOR, Piece.CHECKPOINT))
]
ONE_CELL = (*PICKUPS, *_SINGLE, Piece.CHECKPOINT)


def build_layout(raw_map: RawMap, hints: Hints) -> tuple[Layout, Reading]:
    words = Vocabulary(hints.pieces, hints.guess)
    chosen = None if hints.layer is None else find_layer(raw_map.layers, hints.layer)
    roles = {layer: role_of(layer, words, chosen) for layer in raw_map.layers}
    meanings = {obj: meaning_of(obj, words) for obj in raw_map.objects}
    if not any(layer.is_filled for layer in roles) and hints.guess:
        for obj in raw_map.objects:  # then bare shapes can be nothing but the ground
            is_bare = not (
                meanings[obj] or obj.labels or obj.has_parallax or obj.properties.is_passable
            )
            if is_bare and obj.form in ("box", "polygon", "line"):
                meanings[obj] = Meaning(Piece.SOLID, obj.word, Source.VAGUE)
    found = [Classified(obj, at) for obj, at in meanings.items() if at and not is_nothing(at)]
    given = [Cell(*cell) for cell in (hints.start_at, hints.goal_at) if cell]
    board = _board(raw_map, roles, found, given)
    for doubt in raw_map.doubts:
        board.reading.assume(doubt)

    for each in found:
        if each.meaning.piece in GROUNDS:
            paint_area(board, each)
    ground = choose_ground(roles, board, words)
    conventions = raw_map.conventions(ground)
    tiles = [tile for layer in ground for tile in layer.tiles if tile]
    is_ours = bool(tiles) and all(t.is_ours or t.number in conventions for t in tiles)
    note_ground(roles, ground, board, is_ours)
    if conventions and hints.slope_tiles is None:
        board.reading.assume(
            "A tileset of three unmarked tiles was taken as a rising slope, ground and a falling "
            "slope. `--slope-tiles none` makes all three ground.",
            is_guess=not is_ours,
        )
    found = Painter(board, words, conventions).paint(roles, ground) + found

    by_piece: dict[Piece, list[Classified]] = defaultdict(list)
    for each in found:
        is_foreign_enemy = each.meaning.piece == Piece.WASP and each.meaning.source > Source.OWN
        if not hints.pickups and (each.meaning.piece in PICKUPS or is_foreign_enemy):
            board.leave_out(each.obj)
        else:
            by_piece[each.meaning.piece].append(each)
    for piece in AREAS:
        for each in by_piece[piece]:
            paint_area(board, each)
    unclassified = [obj for obj, meaning in meanings.items() if is_nothing(meaning)]
    movers = [each for piece in MOVERS for each in by_piece[piece]]
    tracks = place_movers(board, movers, [obj for obj in unclassified if not obj.has_parallax])
    for obj in unclassified:
        if obj not in tracks and not ((at := meanings[obj]) and at.source == Source.USER):
            board.leave_out(obj)
    _require_ground(board, raw_map.layers, ground)
    for each in (each for piece in ONE_CELL for each in by_piece[piece]):
        place_marker(board, each)
    has_goal = bool(by_piece[Piece.GOAL])
    exits, open_doors = settle_doors(board, by_piece[Piece.DOOR], has_goal)

    start = flag = goal = None
    if by_piece[Piece.START] and not hints.start_at:
        start = choose_end(board, by_piece[Piece.START], None)[0]
    if (goals := by_piece[Piece.GOAL] + exits) and not hints.goal_at:
        flag, goal = choose_end(board, goals, start)
    _note_guesses(board.reading, [each.meaning for each in found + exits], words)
    layout = finished(_layout(board, start, flag, given), board.reading, hints, is_ours)
    board.reading.summary["counts"]["doors"] += open_doors
    if flag and goal:  # the flag stands at the foot of a tall goal
        board.reading.summary["goal"][1] -= max(flag.row - board.cell_of(goal.obj.middle).row, 0)
    return layout, board.reading


def _board(
    raw_map: RawMap,
    roles: dict[TileLayer, Role],
    found: Sequence[Classified],
    given: Sequence[Cell],
) -> Board:
    """An empty board on the grid of the surest ground. `given` are the user's start and goal."""
    layers = sorted((layer for layer in roles if layer.is_filled), key=lambda s: roles[s].rank)
    offset = layers[0].offset if layers and roles[layers[0]].rank <= Rank.UNKNOWN else 0j
    if raw_map.size:
        return Board(
            Cell(0, 0), layers[0].cells.shape[::-1] if layers else raw_map.size, offset, True
        )
    points = [corner - offset for each in found for corner in each.obj.corners]
    for layer in layers:
        if layer is layers[0] or roles[layer].rank not in (Rank.PICTURE, Rank.DENIED):
            corner = complex(*layer.origin) + layer.offset - offset
            last = corner + complex(*layer.cells.shape[::-1]) - 1 - 1j
            for (x, y), (width, height) in {(t.offset, t.size) for t in layer.tiles if t}:
                points += [corner + complex(x, y - height + 1), last + complex(x + width - 1, y)]
    points += [complex(column, row - above) for column, row in given for above in (0, 1)]
    xs, ys = ([math.floor(getattr(at, axis)) for at in points or [0j]] for axis in ("real", "imag"))
    sky = int(any(each.obj.corners[0].imag - offset.imag < min(ys) + 1 for each in found))
    size = max(xs) - min(xs) + 1, max(ys) - min(ys) + 1 + sky
    return Board(Cell(min(xs), min(ys) - sky), size, offset, False)


def _require_ground(board: Board, layers: Sequence[TileLayer], ground: Sequence[TileLayer]) -> None:
    if ((board.tiles > AIR) | (board.tiles == ONE_WAY)).any() and (ground or not layers):
        return
    if (board.tiles > AIR).any(axis=0).mean() >= 0.5 or board.movers:
        return
    if not ground and any(layer.is_filled for layer in layers):
        raise unclear(layers)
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
        near = difflib.get_close_matches(word, sorted(words.labels_seen)[:1000], n=1)
        hint = f" Did you mean {near[0]!r}?" if near else ""
        reading.assume(f"Nothing in the map is called {word!r}, so that `--piece` is unused.{hint}")


def _layout(board: Board, start: Cell | None, flag: Cell | None, given: Sequence[Cell]) -> Layout:
    """The board as a level. An infinite map is cropped to the rectangle around its content."""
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
