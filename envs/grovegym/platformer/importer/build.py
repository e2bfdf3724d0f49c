"""Builds a level from a raw map, and records what was read, assumed and left out."""

import difflib
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from grovegym.errors import InputError
from grovegym.platformer.importer.board import PAINT_ORDER, Board, Classified, guess_text, is_guess
from grovegym.platformer.importer.ends import finished
from grovegym.platformer.importer.exits import find_ends
from grovegym.platformer.importer.ground import (
    Rank,
    Role,
    choose_ground,
    find_layer,
    note_ground,
    objects_are_ground,
    role_of,
    unclear,
)
from grovegym.platformer.importer.movers import place_movers
from grovegym.platformer.importer.objects import (
    is_nothing,
    meaning_of,
    paint_area,
    paint_ground,
    place_marker,
)
from grovegym.platformer.importer.painting import Meanings, Painter
from grovegym.platformer.importer.raw_map import Hints, MapObject, RawMap, TileLayer, unique_labels
from grovegym.platformer.importer.vocabulary import (
    GROUNDS,
    NOTHING,
    Meaning,
    Source,
    Vocabulary,
    has_trait,
)
from grovegym.platformer.importer.words import NUMBERED, OBJECT_LAYERS, OF_OBJECTS, WordList
from grovegym.platformer.layout import Cell, Layout
from grovegym.platformer.pieces import AIR, ONE_WAY, Piece
from grovegym.reading import Reading, in_words

PICKUPS = (Piece.GEM, Piece.BEETLE)
MOVERS = (Piece.MOVING_PLATFORM, Piece.WASP)
AREAS = [piece for piece in PAINT_ORDER if piece.info.is_area and piece not in GROUNDS]
_SINGLE = [
    at for at in PAINT_ORDER if not (at.info.is_area or at in (Piece.DOOR, Piece.CHECKPOINT))
]
_LINES = ("line", "polygon")
ONE_CELL = (*PICKUPS, *_SINGLE, Piece.CHECKPOINT)


def build_layout(raw_map: RawMap, hints: Hints) -> tuple[Layout, Reading]:
    words = Vocabulary(hints.pieces, hints.guess, hints.whole_words)
    chosen = None if hints.layer is None else find_layer(raw_map.layers, hints.layer)
    roles = {layer: role_of(layer, words, chosen) for layer in raw_map.layers}
    meanings = {obj: meaning_of(obj, words) for obj in raw_map.objects}
    if not any(layer.is_filled for layer in roles) and hints.guess:
        for obj in raw_map.objects:  # then bare shapes can be nothing but the ground
            is_bare = not (
                meanings[obj] or obj.labels or obj.has_parallax or obj.properties.is_passable
            )
            is_trigger = has_trait("trigger", *obj.layer_labels)
            if is_bare and not is_trigger and obj.form in ("box", "polygon", "line"):
                meanings[obj] = Meaning(Piece.SOLID, obj.word, Source.VAGUE)
    found = [Classified(obj, at) for obj, at in meanings.items() if at and not is_nothing(at)]
    given = [Cell(*cell) for cell in (hints.start_at, hints.goal_at) if cell]
    board = _board(raw_map, roles, found, given)
    board.pieces = {obj: at.piece if at else Piece.IGNORE for obj, at in meanings.items()}
    for doubt in raw_map.doubts:
        board.reading.assume(doubt)
    painter, ground = Painter(board, words), list[TileLayer]()
    try:
        paint_ground(board, found)
        ground = choose_ground(roles, board, words, found)
        painted, is_ours = _paint_tiles(board, painter, raw_map, roles, ground, hints)
        found = painted + found
        unclassified = {obj: at for obj, at in meanings.items() if is_nothing(at)}
        by_piece = _place_pieces(board, found, unclassified, hints)
        _require_ground(board, raw_map.layers, ground, found)
        for each in (each for piece in ONE_CELL for each in by_piece[piece]):
            place_marker(board, each)
        unknown = [obj for obj, at in unclassified.items() if not at and obj.form not in _LINES]
        ends = find_ends(board, raw_map, by_piece, unknown, hints)
        guesses = [each.meaning for each in [*found, ends.goal] if each and is_guess(each.meaning)]
        _note_guesses(board.reading, guesses + painter.guesses, words)
        has_pickups = any(each.meaning.label != Piece.GEM for each in by_piece[Piece.GEM])
        layout = _layout(board, ends.start, ends.flag, given)
        layout = finished(layout, board.reading, hints, is_ours, has_pickups, ends.suspects)
        summary = board.reading.summary
        summary["counts"]["doors"] += ends.open_doors
        if ends.flag and ends.goal:  # the flag stands at the foot of a tall goal
            summary["goal"][1] -= max(ends.flag.row - board.cell_of(ends.goal.obj.middle).row, 0)
        return layout, board.reading
    finally:
        if hints.word_list is not None:
            _list_words(hints.word_list, board, roles, ground, painter.meanings, raw_map)


def _paint_tiles(
    board: Board,
    painter: Painter,
    raw_map: RawMap,
    roles: dict[TileLayer, Role],
    ground: list[TileLayer],
    hints: Hints,
) -> tuple[list[Classified], bool]:
    """Returns the painted markers, and whether the ground is drawn with our own tiles."""
    conventions = raw_map.conventions(ground)
    tiles = [tile for layer in ground for tile in layer.tiles if tile]
    is_ours = bool(tiles) and all(t.is_ours or t.number in conventions for t in tiles)
    painted = painter.paint(roles, ground, conventions)
    with_pieces = [
        s for s, meanings in painter.meanings.items() if not all(map(is_nothing, meanings))
    ]
    note_ground(roles, ground, with_pieces, board, is_ours)
    if conventions and hints.slope_tiles is None:
        board.reading.assume(
            "A tileset of three unmarked tiles was taken as a rising slope, ground and a falling "
            "slope. `--slope-tiles none` makes all three ground.",
            is_guess=not is_ours,
        )
    return painted, is_ours


def _place_pieces(
    board: Board,
    found: Sequence[Classified],
    unclassified: Mapping[MapObject, Meaning | None],
    hints: Hints,
) -> dict[Piece, list[Classified]]:
    """Places areas and movers. Returns all that this game has a use for, by piece."""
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
    movers = [each for piece in MOVERS for each in by_piece[piece]]
    tracks = place_movers(board, movers, [obj for obj in unclassified if not obj.has_parallax])
    for obj, meaning in unclassified.items():
        if obj not in tracks and not (meaning and meaning.source == Source.USER):
            board.leave_out(obj)
    return by_piece


def _list_words(
    listed: WordList,
    board: Board,
    roles: Mapping[TileLayer, Role],
    ground: Sequence[TileLayer],
    meanings: Mapping[TileLayer, Meanings],
    raw_map: RawMap,
) -> None:
    for layer, (rank, meaning) in roles.items():
        counts = np.bincount(layer.cells.ravel(), minlength=len(layer.tiles)).tolist()
        whole = meaning.piece if meaning and rank == Rank.PIECES else Piece.IGNORE
        whole = Piece.SOLID if layer in ground else whole
        made = meanings.get(layer, [None] * len(counts))
        for tile, count, each in zip(layer.tiles, counts, made, strict=True):
            if not tile:
                continue
            listed.add("Tile layers", layer.path, whole, count)
            piece = each.piece if each and each.piece not in NOTHING else Piece.IGNORE
            for label in unique_labels([*tile.labels, tile.image]):
                listed.add("Marks on tiles", label, piece, count)
            if not (tile.labels or tile.image) and (layer in ground or rank <= Rank.UNKNOWN):
                listed.add(NUMBERED, tile.ids[-1], piece, count)
    named_by_layer = {obj.word for obj in raw_map.objects if not (obj.labels or obj.ids)}
    for obj in raw_map.objects:
        names = unique_labels([obj.word, *obj.labels])
        for label in unique_labels([*names, *obj.properties.labels, obj.image]):
            if label != obj.layer_labels[0]:
                listed.add("Objects" if label in names else OF_OBJECTS, label, board.pieces[obj])
        if (layer_name := obj.layer_labels[0]) not in named_by_layer or obj.word == layer_name:
            listed.add(OBJECT_LAYERS, layer_name, board.pieces[obj])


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


def _require_ground(
    board: Board,
    layers: Sequence[TileLayer],
    ground: Sequence[TileLayer],
    found: Sequence[Classified],
) -> None:
    if ((board.tiles > AIR) | (board.tiles == ONE_WAY)).any() and (ground or not layers):
        return
    if objects_are_ground(board, found, ()) or board.movers:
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
    for piece, label, _ in meanings:
        if (label, piece) in reading.read:
            guessed[piece][label] = None
    for piece, labels in guessed.items():
        names = [
            f"{label!r} ({reading.read[label, piece]:,}, from {reading.source_of(label, piece)})"
            for label in labels
        ]
        reading.assume(guess_text(in_words(names), next(iter(labels)), piece))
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
