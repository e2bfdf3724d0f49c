"""Puts the tile layers on the board."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from grovegym.errors import InputError
from grovegym.platformer.importer.board import PAINT_ORDER, Board, Classified, cells_in, is_guess
from grovegym.platformer.importer.ground import BACKDROP, SHOWS, Rank, Role
from grovegym.platformer.importer.objects import paint_area
from grovegym.platformer.importer.raw_map import MAX_PARTS, MapObject, Tile, TileLayer, box
from grovegym.platformer.importer.shapes import SLOPE_CORNERS, UPSIDE_DOWN, Mask, slope_with
from grovegym.platformer.importer.vocabulary import (
    GROUNDS,
    NOTHING,
    Meaning,
    Source,
    Vocabulary,
    has_trait,
    is_about,
    letters_of,
    names_collision,
)
from grovegym.platformer.layout import Cell, joined_cells
from grovegym.platformer.pieces import AIR, TILE_OF, Piece
from grovegym.reading import in_words, piece_option

SHAPED = 0.3  # where this share of the ground has collision shapes, the rest of it has none
FEWEST_ROWS = 8  # of a map in which one tile may stand for the sky

Meanings = list[Meaning | None]  # for each of a layer's tiles


class Painter:
    def __init__(self, board: Board, words: Vocabulary) -> None:
        self._board, self._words = board, words
        self._conventions: Mapping[int, Piece] = {}
        self._areas: dict[Piece, Mask] = defaultdict(lambda: np.zeros(board.tiles.shape, bool))
        self._solid = board.tiles > AIR
        self._found: list[Classified] = []
        self.meanings: dict[TileLayer, Meanings] = {}
        self.guesses: list[Meaning] = []  # and the pieces that came from scenery

    def paint(
        self,
        roles: dict[TileLayer, Role],
        ground: Sequence[TileLayer],
        conventions: Mapping[int, Piece],
    ) -> list[Classified]:
        """Fills the board's tiles. Returns painted markers, such as gems, to place as objects."""
        self._conventions, self._solid = conventions, self._board.tiles > AIR
        marks = {
            layer: [self._words.meaning(t.labels, t.ids) if t else None for t in layer.tiles]
            for layer, role in roles.items()
            if layer.is_filled and not (role.rank == Rank.DENIED and role.meaning)
        }
        others = {s: self._other_meanings(s, roles[s], marks[s]) for s in marks if s not in ground}
        has_ledges = any(m and m.piece == Piece.ONE_WAY for each in others.values() for m in each)
        for layer in (layer for layer in marks if layer in ground):
            self.meanings[layer] = self._ground_meanings(
                layer, roles[layer], marks[layer], has_ledges
            )
        if self._words.guess and not has_ledges:
            self._set_platforms_apart(marks)
        for layer, meanings in self.meanings.items():
            self._note_solid_platforms(marks[layer], meanings)
            self._add(layer, meanings)
        self._solid |= np.any([self._areas[piece] for piece in GROUNDS], axis=0)
        harm = self._areas[Piece.SPIKES].copy()
        for layer, meanings in others.items():
            if self._is_a_picture(layer, roles[layer], harm):
                roles[layer], meanings = Role(Rank.PICTURE), [None] * len(meanings)
            self.meanings[layer] = meanings
            self._add(layer, meanings, roles[layer])
        tiles, areas = self._board.tiles, self._areas
        for piece in (piece for piece in PAINT_ORDER if piece in areas):
            cells = areas[piece]
            if TILE_OF[piece] < AIR and not _replaces_ground(piece):
                goes_through = np.roll(cells, -1, axis=0) & (piece == Piece.LADDER)
                cells = cells & ((tiles <= AIR) | goes_through)
            tiles[cells] = TILE_OF[piece]
        return self._found

    def _is_a_picture(self, layer: TileLayer, role: Role, harm: Mask) -> bool:
        """Whether a layer that is named after harm, as `lava_cave` is, only shows the collisions.

        `harm` has the cells that the ground's own tiles mark as harmful.
        """
        meaning = role.meaning
        if not (meaning and meaning.piece.info.is_harmful and meaning.source != Source.USER):
            return False
        if meaning.label in layer.properties.labels:
            return False
        cells = self._board.mask_of(layer, [*map(bool, layer.tiles)])
        on_ground = (cells & self._solid).sum()
        if not is_about(meaning) and on_ground >= SHOWS * cells.sum():
            return True
        shows_harm = (cells & (harm | np.roll(harm, -1, axis=0))).sum() > SHOWS * cells.sum()
        return bool(shows_harm or on_ground > BACKDROP * self._solid.sum())

    def _set_platforms_apart(self, marks: Mapping[TileLayer, Meanings]) -> None:
        """Tiles marked `Platform` are one-way if other ground is not: why else mark them?"""
        platforms, has_other_ground = [], bool(self._solid.any())
        for layer, meanings in self.meanings.items():
            for index, (tile, meaning) in enumerate(zip(layer.tiles, meanings, strict=True)):
                if not (tile and meaning):
                    continue
                if meaning.piece == Piece.ONE_WAY:
                    return  # the map has another word for that
                if meaning.piece == Piece.SOLID:
                    if label := _platform_label(tile, marks[layer][index]):
                        platforms.append((meanings, index, label))
                    else:
                        has_other_ground = True
        for meanings, index, label in platforms if has_other_ground else ():
            meanings[index] = Meaning(Piece.ONE_WAY, label, Source.VAGUE)

    def _note_solid_platforms(self, marks: Meanings, meanings: Meanings) -> None:
        for mark, meaning in zip(marks, meanings, strict=True):
            is_solid = mark and meaning and mark.piece == meaning.piece == Piece.SOLID
            if (
                mark
                and is_solid
                and mark.source != Source.USER
                and has_trait("platform", mark.label)
            ):
                option = piece_option(mark.label, Piece.ONE_WAY)
                self._board.reading.assume(
                    f"Tiles marked {mark.label!r} are solid from all sides. {option} changes that."
                )

    def _ground_meanings(
        self, layer: TileLayer, role: Role, marks: Meanings, has_ledges: bool
    ) -> Meanings:
        for index, tile in enumerate(layer.tiles):
            if tile and tile.error:
                raise InputError(f"{layer.place_of(index)}: {tile.error}")
        plain = Meaning(Piece.SOLID, layer.path, Source.OWN)
        if role.meaning and role.meaning.piece in GROUNDS:
            plain = plain._replace(piece=role.meaning.piece)
        blocks = self._blocking(layer, role, marks)
        # A maker who keeps one-way tiles on another layer means those on a solid one to be solid.
        has_ledges_apart = role.rank == Rank.STATED and has_ledges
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
                pictured = None if mark else self._words.of_picture(tile.image, is_solid)
                meanings.append(pictured or (plain if is_solid else None))
        self._note_unknown_marks(layer, marks, meanings)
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
            is_chosen and tile and not tile.labels and mark and not self._words.is_whole_word(mark)
            for is_chosen, tile, mark in zip(chosen, tiles, marks, strict=True)
        ):
            return chosen
        if not self._words.guess:
            return is_plain
        is_named = role.rank <= Rank.NAMED
        says_so = np.array([bool(m and (names_collision(m) or not is_named)) for m in marks])
        says_so &= np.array([bool(m and m.source < Source.VAGUE) for m in marks]) & is_plain
        says_so &= [not (tile and tile.is_ours) for tile in tiles]
        says_so &= [not (mark and self._words.is_whole_word(mark)) for mark in marks]
        blocks = [bool(tile and not tile.properties.is_passable) for tile in tiles]
        says_so &= blocks
        shaped = np.array([bool(tile and tile.has_shape) for tile in tiles]) & is_plain & blocks
        square = shaped & [not (tile and tile.slope_corner) for tile in tiles]
        if says_so.any() or counts[square].sum() > SHAPED * counts[is_plain].sum() * is_named:
            ledges = [bool(t and _platform_label(t, m)) for t, m in zip(tiles, marks, strict=True)]
            return list(says_so | shaped | chosen | np.logical_and(ledges, blocks))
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
                meanings.append((self._words.of_picture(tile.image) if is_open else None) or whole)
                if tile.labels and not (mark or meanings[-1]):
                    meanings[-1] = Meaning(Piece.IGNORE, tile.labels[0], Source.USUAL)
        return meanings

    def _note_unknown_marks(self, layer: TileLayer, marks: Meanings, meanings: Meanings) -> None:
        unknown: dict[str, None] = {}
        for index, (tile, mark) in enumerate(zip(layer.tiles, marks, strict=True)):
            if tile and tile.labels and not (mark or tile.slope_corner):
                if meanings[index]:
                    unknown[tile.labels[0]] = None
                else:
                    meanings[index] = Meaning(Piece.IGNORE, tile.labels[0], Source.USUAL)
        if unknown:
            self._board.reading.assume(
                f"Tiles marked {in_words(list(map(repr, unknown)))} were taken as plain ground. "
                f"{piece_option(next(iter(unknown)), 'PIECE')} changes that."
            )

    def _add(self, layer: TileLayer, meanings: Meanings, role: Role | None = None) -> None:
        """`role` is that of a layer that is not ground."""
        board, kinds = self._board, defaultdict(list)
        for index, (tile, meaning) in enumerate(zip(layer.tiles, meanings, strict=True)):
            if tile and meaning:
                meanings[index] = drawn = self._as_drawn(layer, index, tile, meaning)
                source = _source_of(layer, tile, meaning, drawn)
                kinds[drawn, source, tile.size, tile.is_ours].append(index)
        for (meaning, source, size, is_ours), indices in kinds.items():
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
                    obj = MapObject(layer.path, points, "box", layer_labels=(layer.path,))
                    paint_area(board, Classified(obj, meaning))
            elif meaning.piece in TILE_OF and meaning.piece != Piece.DOOR:
                is_large = meaning.piece.info.is_area and size != (1, 1)
                area = board.mask_of(layer, is_chosen, grow=True) if is_large else cells
                if role and _replaces_ground(meaning.piece) and (area & self._solid).any():
                    if _is_weak(layer, role, meaning):
                        area, cells = area & ~self._solid, cells & ~self._solid
                    else:
                        board.note_lost_ground(meaning, source, is_ours)
                if area.any():
                    self._areas[meaning.piece] |= area
                    board.reading.note(meaning.label, meaning.piece, source, int(cells.sum()))
                    is_scenery = role and role.rank != Rank.PIECES and not is_ours
                    if is_guess(meaning) or (is_scenery and meaning.source != Source.USER):
                        self.guesses.append(meaning)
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
        labels = (meaning.label,), (layer.path,)
        return MapObject(place, points, "picture", *labels, is_ours=is_ours, cells=cells)


def _replaces_ground(piece: Piece) -> bool:
    return piece.info.is_harmful or piece == Piece.SPRING


def _is_weak(layer: TileLayer, role: Role, meaning: Meaning) -> bool:
    """Whether a word on a layer that is not ground must yield to the ground."""
    if meaning.source == Source.USER:
        return False
    is_scenery = role.rank == Rank.PICTURE or layer.purpose == Piece.IGNORE
    is_unclear = meaning.source == Source.VAGUE or not is_about(meaning)
    return is_scenery or is_unclear or any(t and t.image == meaning.label for t in layer.tiles)


def _platform_label(tile: Tile, mark: Meaning | None) -> str:
    """The label that calls a tile a platform, unless another says that it is solid."""
    if not mark or mark.source == Source.USER or "solid" in map(letters_of, tile.labels):
        return ""
    return next((at for at in tile.labels if letters_of(at) in ("platform", "platforms")), "")


def _source_of(layer: TileLayer, tile: Tile, meaning: Meaning, drawn: Meaning) -> str:
    """Where a tile's meaning was found. `drawn` is that meaning with its slope."""
    name = f"layer {layer.path!r}"
    if drawn.piece != meaning.piece and meaning.piece not in SLOPE_CORNERS:
        return f"the shape of tiles in {name}"
    if meaning.label in tile.labels:
        return f"marked tiles in {name}"
    if meaning.label == tile.image:
        return f"the name of a tile's picture in {name}"
    is_by_name = meaning.piece not in GROUNDS and meaning.label in (*layer.labels, *layer.groups)
    return f"the name of {name}" if is_by_name else f"tiles in {name}"


def _groups(cells: Mask, piece: Piece) -> list[list[Cell]]:
    """The cells of each object."""
    if piece in (Piece.GEM, Piece.BEETLE, Piece.WASP):
        return [[cell] for cell in cells_in(cells)]
    return joined_cells(cells_in(cells))
