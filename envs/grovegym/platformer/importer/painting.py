"""Puts the tile layers on the board."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from grovegym.errors import InputError
from grovegym.platformer.importer.board import (
    GROUNDS,
    NOTHING,
    PAINT_ORDER,
    Board,
    Classified,
    cells_in,
)
from grovegym.platformer.importer.ground import BACKDROP, Rank, Role
from grovegym.platformer.importer.objects import paint_area
from grovegym.platformer.importer.raw_map import MAX_PARTS, MapObject, Tile, TileLayer, box
from grovegym.platformer.importer.shapes import SLOPE_CORNERS, UPSIDE_DOWN, Mask, slope_with
from grovegym.platformer.importer.vocabulary import (
    Meaning,
    Source,
    Vocabulary,
    has_trait,
    names_collision,
)
from grovegym.platformer.layout import Cell, joined_cells
from grovegym.platformer.pieces import AIR, TILE_OF, Piece
from grovegym.reading import in_words, piece_option

SHAPED = 0.3  # where this share of the ground has collision shapes, the rest of it has none
FEWEST_ROWS = 8  # of a map in which one tile may stand for the sky

Meanings = list[Meaning | None]  # for each of a layer's tiles


class Painter:
    def __init__(self, board: Board, words: Vocabulary, conventions: Mapping[int, Piece]) -> None:
        self._board, self._words, self._conventions = board, words, conventions
        self._areas: dict[Piece, Mask] = defaultdict(lambda: np.zeros(board.tiles.shape, bool))
        self._found: list[Classified] = []

    def paint(self, roles: dict[TileLayer, Role], ground: Sequence[TileLayer]) -> list[Classified]:
        """Fills the board's tiles. Returns painted markers, such as gems, to place as objects."""
        for layer in sorted((s for s in roles if s.is_filled), key=ground.__contains__):
            role = roles[layer]
            if role.rank == Rank.DENIED and role.meaning:
                continue
            marks = [self._words.meaning(t.labels, t.ids) if t else None for t in layer.tiles]
            choose = self._ground_meanings if layer in ground else self._other_meanings
            self._add(layer, choose(layer, role, marks))
        tiles, areas = self._board.tiles, self._areas
        for piece in (piece for piece in PAINT_ORDER if piece in areas):
            cells = areas[piece]
            if TILE_OF[piece] < AIR and not (piece.info.is_harmful or piece == Piece.SPRING):
                goes_through = np.roll(cells, -1, axis=0) & (piece == Piece.LADDER)
                cells = cells & ((tiles <= AIR) | goes_through)
            tiles[cells] = TILE_OF[piece]
        return self._found

    def _ground_meanings(self, layer: TileLayer, role: Role, marks: Meanings) -> Meanings:
        for index, tile in enumerate(layer.tiles):
            if tile and tile.error:
                raise InputError(f"{layer.place_of(index)}: {tile.error}")
        plain = Meaning(Piece.SOLID, layer.path, Source.OWN)
        if role.meaning and role.meaning.piece in GROUNDS:
            plain = plain._replace(piece=role.meaning.piece)
        blocks = self._blocking(layer, role, marks)
        # A maker who keeps one-way tiles on another layer means those on a solid one to be solid.
        has_ledges_apart = role.rank == Rank.STATED and Piece.ONE_WAY in self._areas
        meanings: Meanings = []
        for tile, mark, is_solid in zip(layer.tiles, marks, blocks, strict=True):
            if tile is None:
                meanings.append(None)
            elif not (mark and mark.source == Source.USER) and tile.number in self._conventions:
                meanings.append(plain._replace(piece=self._conventions[tile.number]))
            elif mark and mark.piece == Piece.ONE_WAY and has_ledges_apart and not tile.is_ours:
                meanings.append(mark if mark.source == Source.USER else plain)
            elif mark and mark.piece != Piece.SOLID:
                meanings.append(mark)
            elif tile.properties.is_one_sided:
                meanings.append(plain._replace(piece=Piece.ONE_WAY))
            elif (is_solid and tile.slope_corner) or has_trait("slope", *tile.labels):
                meanings.append(plain)
            else:
                pictured = None if mark else self._image_meaning(tile)
                meanings.append(pictured or (plain if is_solid else None))
        self._note_unknown_marks(layer, marks, meanings)
        solid = {mark.label: mark for mark in marks if mark and mark.piece == Piece.SOLID}
        for label, mark in solid.items():
            if mark.source != Source.USER and has_trait("platform", label):
                option = piece_option(label, Piece.ONE_WAY)
                self._board.reading.assume(
                    f"Tiles marked {label!r} are solid from all sides. {option} changes that."
                )
        return meanings

    def _blocking(self, layer: TileLayer, role: Role, marks: Meanings) -> list[bool]:
        """Which of a ground layer's plain tiles block. Where only some say so, the rest do not."""
        tiles, counts = layer.tiles, np.bincount(layer.cells.ravel(), minlength=len(layer.tiles))
        is_plain = [
            bool(t) and (not m or m.piece == Piece.SOLID) for t, m in zip(tiles, marks, strict=True)
        ]
        chosen = [bool(m and m.piece == Piece.SOLID and m.source == Source.USER) for m in marks]
        if role.meaning and role.meaning.source == Source.USER:
            return is_plain
        if any(
            is_chosen and tile and not tile.labels
            for is_chosen, tile in zip(chosen, tiles, strict=True)
        ):
            return chosen
        if not self._words.guess:
            return is_plain
        is_named = role.rank <= Rank.NAMED
        says_so = np.array([bool(m and (names_collision(m) or not is_named)) for m in marks])
        says_so &= np.array([bool(m and m.source < Source.VAGUE) for m in marks]) & is_plain
        says_so &= [not (tile and tile.is_ours) for tile in tiles]
        blocks = [bool(tile and not tile.properties.is_passable) for tile in tiles]
        says_so &= blocks
        shaped = np.array([bool(tile and tile.has_shape) for tile in tiles]) & is_plain & blocks
        square = shaped & [not (tile and tile.slope_corner) for tile in tiles]
        if says_so.any() or counts[square].sum() > SHAPED * counts[is_plain].sum() * is_named:
            return list(says_so | shaped | chosen)
        if counts[blocks].sum() >= BACKDROP * layer.cells.size and len(layer.cells) >= FEWEST_ROWS:
            sky = int(np.bincount(layer.cells[: len(layer.cells) // 2].ravel()).argmax())
            if (tile := tiles[sky]) and sum(blocks) > 1 and not (marks[sky] or tile.is_ours):
                blocks[sky], option = False, piece_option(layer.path, Piece.SOLID)
                self._board.reading.assume(
                    f"Tiles fill layer {layer.path!r}, so tile {tile.ids[0]} was taken for the "
                    f"sky. `--piece ID,ID=solid` says which tiles block, and {option} that all do."
                )
        return list(np.logical_or(blocks, chosen))

    def _other_meanings(self, layer: TileLayer, role: Role, marks: Meanings) -> Meanings:
        """For a layer that is not ground: its marked pieces count, and ground needs `--piece`."""
        whole = role.meaning if role.rank == Rank.PIECES else None
        meanings: Meanings = []
        for tile, mark in zip(layer.tiles, marks, strict=True):
            if tile and tile.error and role.rank < Rank.DENIED:
                self._board.reading.assume(
                    f"Any marks on layer {layer.path!r} are lost: {tile.error}."
                )
            if not tile or (mark and mark.source == Source.USER):
                meanings.append(mark)
            elif whole and whole.source == Source.USER:
                meanings.append(whole)
            elif layer.has_parallax and not whole:
                meanings.append(None)
            elif mark and mark.piece not in GROUNDS and (mark.source < Source.VAGUE or not whole):
                counts = self._words.guess or tile.is_ours
                meanings.append(mark if counts and (whole or mark.piece not in NOTHING) else None)
            else:
                is_open = role.rank == Rank.UNKNOWN or (whole and whole.source == Source.VAGUE)
                meanings.append((self._image_meaning(tile) if is_open else None) or whole)
                if tile.labels and not (mark or meanings[-1]):
                    meanings[-1] = Meaning(Piece.IGNORE, tile.labels[0], Source.USUAL)
        return meanings

    def _image_meaning(self, tile: Tile) -> Meaning | None:
        """The piece that a tile's image file is named after. It never makes ground or air."""
        meaning = self._words.meaning([tile.image])
        if not meaning or meaning.source == Source.USER:
            return meaning
        is_piece = meaning.piece not in (*NOTHING, *GROUNDS) and meaning.source < Source.VAGUE
        return meaning._replace(source=Source.USUAL) if is_piece and self._words.guess else None

    def _note_unknown_marks(self, layer: TileLayer, marks: Meanings, meanings: Meanings) -> None:
        unknown: dict[str, None] = {}
        for index, (tile, mark) in enumerate(zip(layer.tiles, marks, strict=True)):
            if tile and tile.labels and not mark:
                if meanings[index]:
                    unknown[tile.labels[0]] = None
                else:
                    meanings[index] = Meaning(Piece.IGNORE, tile.labels[0], Source.USUAL)
        if unknown:
            self._board.reading.assume(
                f"Tiles marked {in_words(list(map(repr, unknown)))} were taken as plain ground. "
                f"{piece_option(next(iter(unknown)), 'PIECE')} changes that."
            )

    def _add(self, layer: TileLayer, meanings: Meanings) -> None:
        board, kinds = self._board, defaultdict(list)
        for index, (tile, meaning) in enumerate(zip(layer.tiles, meanings, strict=True)):
            if tile and meaning:
                kinds[self._as_drawn(layer, index, tile, meaning), tile.size, tile.is_ours].append(
                    index
                )
        for (meaning, size, is_ours), indices in kinds.items():
            is_chosen = np.isin(np.arange(len(meanings)), indices).tolist()
            cells = board.mask_of(layer, is_chosen)
            board.charge(cells.size // 4)
            if meaning.piece in NOTHING:
                if meaning.source > Source.OWN:
                    board.reading.ignored[meaning.label] += int(cells.sum())
                    board.reading.ignored_cells += np.argwhere(cells.T)[:MAX_PARTS].tolist()
            elif meaning.piece in SLOPE_CORNERS and size != (1, 1):
                for column, row in cells_in(cells):
                    points = box(complex(column, row + 1 - size[1]) + board.shift, complex(*size))
                    paint_area(board, Classified(MapObject(layer.path, points, "box"), meaning))
            elif meaning.piece in TILE_OF and meaning.piece != Piece.DOOR:
                is_large = meaning.piece.info.is_area and size != (1, 1)
                area = board.mask_of(layer, is_chosen, grow=True) if is_large else cells
                self._areas[meaning.piece] |= area
                board.reading.read[meaning.label, meaning.piece] += int(cells.sum())
            else:
                self._found += [
                    Classified(self._map_object(layer, group, meaning, is_ours), meaning)
                    for group in _groups(cells, meaning.piece)
                ]

    def _as_drawn(self, layer: TileLayer, index: int, tile: Tile, meaning: Meaning) -> Meaning:
        """Turns a tile's mark or collision shape into the slope that it is once flipped."""
        is_marked = meaning.piece in SLOPE_CORNERS
        if not (
            is_marked or (tile.slope_corner and meaning.piece in GROUNDS and self._words.guess)
        ):
            return meaning
        if slope := slope_with(
            tile.flip.apply(SLOPE_CORNERS.get(meaning.piece, tile.slope_corner))
        ):
            return meaning._replace(piece=slope)
        if is_marked:
            raise InputError(f"{layer.place_of(index)}: {UPSIDE_DOWN}")
        self._board.note_hanging_slope(layer.place_of(index))
        return meaning

    def _map_object(
        self, layer: TileLayer, cells: list[Cell], meaning: Meaning, is_ours: bool
    ) -> MapObject:
        board = self._board
        points = [at for cell in cells for at in box(complex(*cell) + board.shift, 1 + 1j)]
        place = f"cell {board.in_editor(cells[0])} of layer {layer.path!r}"
        return MapObject(place, points, "picture", (meaning.label,), is_ours=is_ours, cells=cells)


def _groups(cells: Mask, piece: Piece) -> list[list[Cell]]:
    """The cells of each object."""
    if piece in (Piece.GEM, Piece.BEETLE, Piece.WASP):
        return [[cell] for cell in cells_in(cells)]
    return joined_cells(cells_in(cells))
