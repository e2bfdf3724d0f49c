"""What each object is, and where it goes on the board."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.errors import InputError
from grovegym.platformer.importer.board import ENDS, Board, Classified, source_of
from grovegym.platformer.importer.raw_map import MapObject
from grovegym.platformer.importer.shapes import (
    BOX_CORNERS,
    SLOPE_CORNERS,
    UPSIDE_DOWN,
    holds,
    slope_with,
)
from grovegym.platformer.importer.vocabulary import (
    GROUNDS,
    NOTHING,
    Meaning,
    Source,
    Vocabulary,
    has_trait,
    names_collision,
)
from grovegym.platformer.layout import Cell
from grovegym.platformer.pieces import (
    AIR,
    DOOR,
    GROUND,
    HAZARDS,
    KEY,
    ONE_WAY,
    SLOPES,
    TILE_OF,
    Piece,
)
from grovegym.reading import piece_option

CLOSED = 0.25  # cells; a line whose ends are this near is an outline


def meaning_of(obj: MapObject, words: Vocabulary) -> Meaning | None:
    """The piece that an object is, if any. Only the user can make one of scenery."""
    meaning = _labelled_meaning(obj, words)
    if not meaning or meaning.source == Source.USER:
        return meaning
    is_passable = meaning.piece in GROUNDS and obj.properties.is_passable
    if obj.has_parallax or is_passable:
        return Meaning(Piece.IGNORE, obj.word, Source.USUAL)
    return meaning


def _labelled_meaning(obj: MapObject, words: Vocabulary) -> Meaning | None:
    labels = (*obj.labels, *obj.properties.true)
    named = _with_picture(obj, labels, words)
    if not named or named.piece == Piece.SOLID:  # an enemy with `damage` is still an enemy
        labels += obj.properties.harm
    own = words.meaning(labels, obj.ids)
    if own and own.piece in GROUNDS and own.source != Source.USER:
        named = words.meaning([obj.name])  # a gem may be drawn with a brick's tile
        if named and named.source == Source.OWN and named.piece not in GROUNDS:
            return named
    if not words.guess and not (own and own.source == Source.USER):
        layer = words.meaning(obj.layer_labels)
        own = own if own and own.piece not in GROUNDS else None
        return layer if layer and layer.source == Source.USER else own
    if not own and has_trait("trigger", *labels) and has_trait("leads_on", *obj.properties.others):
        layer = words.meaning(obj.layer_labels)
        if not (layer and layer.source == Source.USER):
            return Meaning(Piece.GOAL, obj.word, Source.VAGUE)
    meaning = _with_picture(obj, labels, words)
    if not meaning or meaning.source == Source.USER or obj.is_ours:
        return meaning
    layer = words.meaning(obj.layer_labels)
    if (
        layer
        and layer.piece == Piece.IGNORE
        and not (own and own.source == Source.OWN and own.piece in (*ENDS, Piece.GEM, Piece.BEETLE))
    ):
        return layer
    if meaning and has_trait("moving", *labels, *obj.layer_labels):
        moving = {Piece.SPIKES: Piece.WASP, Piece.ONE_WAY: Piece.MOVING_PLATFORM}
        moving[Piece.SOLID] = Piece.MOVING_PLATFORM
        if meaning.piece in moving:
            return Meaning(moving[meaning.piece], obj.word, Source.VAGUE)
    if meaning and meaning.piece in GROUNDS:
        if obj.form == "point":
            return None
        if layer and names_collision(layer) and has_trait("platform", *labels):
            return Meaning(Piece.ONE_WAY, obj.word, Source.VAGUE)  # or why set it apart?
        if not (layer and layer.piece in GROUNDS):  # one object's name is weaker than a layer's
            return meaning._replace(source=max(meaning.source, Source.USUAL))
        return meaning._replace(source=Source.OWN)
    return meaning


def _with_picture(obj: MapObject, labels: Sequence[str], words: Vocabulary) -> Meaning | None:
    """By its labels and its layer's. The names of its picture and tileset only fill a gap."""
    meaning = words.meaning((*labels, *obj.layer_labels), obj.ids)
    if meaning and meaning.source == Source.USER:
        return meaning
    is_solid = bool(meaning and meaning.piece == Piece.SOLID)
    pictured = words.of_picture(obj.image, is_solid), words.of_picture(obj.tileset, is_solid)
    for each in filter(None, pictured):
        if each.source == Source.USER:
            return each
    if meaning and meaning.source < Source.VAGUE and not is_solid:
        return meaning
    found = pictured[0] or (None if is_solid else pictured[1])
    return found._replace(source=Source.VAGUE) if found else meaning


def paint_area(board: Board, found: Classified) -> None:
    """Fills an object's cells with its piece. It replaces ground only if it lies wholly on it."""
    obj, piece = found.obj, found.meaning.piece
    if obj.form == "point":
        place_marker(board, found)
        return
    cells, shape = _ground_under(board, found) if piece in GROUNDS else board.covered(obj)
    tiles, inside = board.tiles[cells], shape > AIR
    if piece == Piece.ONE_WAY and inside.ndim == 2:
        inside[1:] &= ~inside[:-1].copy()
    if not inside.any():
        if obj.form != "line":  # one along the map's side is the wall that we have there anyway
            board.leave_out(obj)
        return
    if piece in GROUNDS:
        new = np.where((shape == GROUND) & (piece == Piece.BRICK), TILE_OF[piece], shape)
        board.tiles[cells] = np.where(inside & (tiles != GROUND), new, tiles)
    else:
        free = inside & (tiles <= AIR)
        if piece == Piece.LADDER and inside.ndim == 2:
            free[:-1] |= inside[:-1]  # it leads through a floor
        if not free.any():
            if found.meaning.source == Source.VAGUE:  # too weak a word to outrank the ground
                board.leave_out(obj)
                return
            board.note_lost_ground(found.meaning, source_of(obj, found.meaning.label), obj.is_ours)
        board.tiles[cells] = np.where(free if free.any() else inside, TILE_OF[piece], tiles)
    board.note_read(found)


def paint_ground(board: Board, found: Sequence[Classified]) -> None:
    """Paints the objects that are ground. A closed line is filled, unless the start is inside."""
    starts = [each.obj.middle for each in found if each.meaning.piece == Piece.START][:1]

    def is_filled(line: Sequence[complex]) -> bool:
        is_closed = len(line) > 3 and abs(line[0] - line[-1]) <= CLOSED
        return is_closed and not any(holds(line, start - CLOSED * 1j) for start in starts)

    for each in found:
        if each.meaning.piece in GROUNDS:
            is_outline = each.obj.form == "line" and is_filled(each.obj.points)
            paint_area(
                board, each._replace(obj=replace(each.obj, form="polygon")) if is_outline else each
            )


def _ground_under(board: Board, found: Classified) -> tuple[Any, NDArray[np.int8]]:
    """As `Board.covered`. A rectangle that is a slope covers half of itself, as it is drawn."""
    obj, piece = found.obj, found.meaning.piece
    corner = SLOPE_CORNERS.get(piece, obj.slope_corner)
    slope = piece if piece in SLOPE_CORNERS else None
    if corner and obj.form in ("box", "picture"):
        points = dict(zip(BOX_CORNERS, obj.points, strict=True))
        if drawn := slope_with(points[corner] - obj.middle):
            del points[-corner]
            slope, obj = slope and drawn, replace(obj, points=[*points.values()], form="polygon")
        elif slope:
            cell = board.in_editor(board.cell_of(obj.middle))
            raise InputError(f"{obj.place}, cell {cell}: {UPSIDE_DOWN}")
        else:
            board.note_hanging_slope(obj.place)
    cells, shape = board.covered(obj)
    if slope and not np.isin(shape, SLOPES).any():  # it is not drawn at 45°
        cells, shape = board.covered(found.obj)
        shape[shape == GROUND] = TILE_OF[slope]
    return cells, shape


def place_marker(board: Board, found: Classified) -> None:
    """Places an object that takes one cell, or leaves it out if there is no room."""
    piece, (cell, _) = found.meaning.piece, air_cell(board, found)
    if cell and piece in TILE_OF:
        free = (Cell(cell.column, row) for row in (cell.row, cell.row - 1) if row >= 0)
        cell = next((each for each in free if board.tile_at(*each) == AIR), None)
    if cell and piece == Piece.CHECKPOINT and not _has_floor(board, cell):
        cell = None
    if not cell:
        board.leave_out(found.obj)
        return
    if piece in TILE_OF:
        board.tiles[cell.row, cell.column] = TILE_OF[piece]
    else:
        (board.gems if piece == Piece.GEM else board.beetles).append(cell)
    board.note_read(found)


def air_cell(board: Board, found: Classified) -> tuple[Cell | None, str]:
    """The free cell at an object's feet, or its middle if it floats. Else None and the reason."""
    piece, (rows, columns) = found.meaning.piece, board.tiles.shape
    low, high = (corner - board.shift for corner in found.obj.corners)
    height = high.imag - low.imag
    body = height if piece in (Piece.GEM, Piece.KEY, Piece.WASP) else min(height, 1)
    column, row = math.floor((low + high).real / 2), math.floor(high.imag - body / 2)
    where = f"{found.obj.place}, the {piece} at cell {board.in_editor((column, row))},"
    highest = -1 if piece == Piece.START else 0
    is_in_the_sky = low.imag < 0 and high.imag <= 0 and piece != Piece.START
    if low.real > columns or high.real < 0 or low.imag > rows or is_in_the_sky:
        return None, f"{where} is outside the map"
    column, row = min(max(column, 0), columns - 1), min(max(row, highest), rows - 1)
    ceiling = max(min(row, math.floor(low.imag)) - 1, highest)  # the cell above the object
    while board.tile_at(column, row) > AIR:
        if (row := row - 1) < ceiling:
            return None, f"{where} is inside the ground"
    return Cell(column, row), ""


def settle_doors(board: Board, doors: Sequence[Classified]) -> int:
    """Shuts the locked doors. Returns how many are left open."""
    has_keys, left_open = (board.tiles == KEY).any(), []
    for door in doors:
        obj, (_, label, source) = door
        is_ours = obj.is_ours or source == Source.USER or obj.name != label == Piece.DOOR
        is_locked = has_keys or is_ours or has_trait("locked", label, *obj.properties.true)
        if has_trait("locked", *obj.properties.false) or not is_locked:
            left_open.append(label)
            board.pieces[obj] = Piece.AIR
            board.reading.assumed_cells.append(board.cell_of(obj.middle))
        elif obj.cells:
            board.tiles.T[*np.transpose(obj.cells)] = DOOR
            board.note_read(door)
        else:
            paint_area(board, door)
    for label in left_open:
        board.reading.assume(
            f"{label!r} is left open, as it is not locked or has no key. "
            f"{piece_option(label, Piece.DOOR)} shuts it."
        )
    return len(left_open)


def is_nothing(meaning: Meaning | None) -> bool:
    return meaning is None or meaning.piece in NOTHING


def _has_floor(board: Board, cell: Cell) -> bool:
    below = board.tiles[cell.row :, cell.column]
    firsts = below[(below > AIR) | np.isin(below, (ONE_WAY, *HAZARDS))][:1]
    return bool(len(firsts)) and firsts[0] not in (*HAZARDS, DOOR)
