"""Decides which tile layers are the ground."""

from collections.abc import Collection, Sequence
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from grovegym.errors import InputError, mistyped, suggest
from grovegym.platformer.importer.board import Board, Classified
from grovegym.platformer.importer.raw_map import Tile, TileLayer
from grovegym.platformer.importer.shapes import Mask
from grovegym.platformer.importer.vocabulary import (
    NOTHING,
    Meaning,
    Source,
    Vocabulary,
    has_trait,
    names_collision,
)
from grovegym.platformer.layout import Cell
from grovegym.platformer.pieces import AIR, Piece
from grovegym.reading import in_words, piece_option

BACKDROP = 0.95  # a layer that fills this share of the map is a picture
SHOWS = 0.5  # a layer with this share of its tiles on the collisions is their picture
FEWEST_BURIED = 2  # markers; one may be misplaced

_IN_THE_AIR = (Piece.START, Piece.GOAL, Piece.GEM, Piece.BEETLE, Piece.KEY)


class Rank(IntEnum):
    """How sure it is that a layer is ground."""

    STATED = auto()  # by the user, or by a property
    COLLISIONS = auto()  # by its name
    NAMED = auto()  # "ground", "walls"
    UNKNOWN = auto()
    IN_FRONT = auto()
    PICTURE = auto()
    PIECES = auto()  # "ladders", "coins"
    DENIED = auto()  # by the user, or by a property


class Role(NamedTuple):
    rank: Rank
    meaning: Meaning | None = None


def role_of(layer: TileLayer, words: Vocabulary, chosen: TileLayer | None) -> Role:
    """What a layer's name and properties say it is. `chosen` is the option `layer`."""
    properties = layer.properties
    stated = words.meaning([*properties.true, *properties.kinds, *properties.harm])
    group = words.meaning(layer.groups)
    named = words.meaning(layer.labels, [layer.path])
    if group and group.piece in NOTHING and not (named and named.source == Source.USER):
        named = group
    meaning = min(filter(None, [stated, named or group]), key=_is_not_users, default=None)
    is_users = meaning and meaning.source == Source.USER
    if layer is chosen:
        return Role(Rank.STATED, meaning if is_users else None)
    if meaning and meaning.piece in NOTHING:
        return Role(Rank.DENIED if is_users or meaning is stated else Rank.PICTURE, meaning)
    if layer.has_parallax and not (is_users or (stated and stated.piece == Piece.SOLID)):
        return Role(Rank.PICTURE)
    if named and named.piece not in (*NOTHING, Piece.SOLID, Piece.BRICK) and not is_users:
        meaning = named  # "Spikes", with `collides`
    if meaning and meaning.piece not in (Piece.SOLID, Piece.BRICK):
        return Role(Rank.PIECES, meaning)
    if is_users:
        return Role(Rank.STATED, meaning)
    if chosen or (words.guess and properties.is_passable):
        return Role(Rank.DENIED)
    if meaning and meaning is stated:
        return Role(Rank.STATED, meaning)
    if layer.purpose == Piece.IGNORE:
        return Role(Rank.PICTURE)
    if layer.purpose == Piece.SOLID or (meaning and names_collision(meaning)):
        return Role(Rank.COLLISIONS, meaning)
    if meaning and meaning.source < Source.VAGUE:
        return Role(Rank.NAMED, meaning)
    return Role(Rank.IN_FRONT if has_trait("in_front", *layer.labels) else Rank.UNKNOWN, meaning)


def choose_ground(
    roles: dict[TileLayer, Role], board: Board, words: Vocabulary, found: Sequence[Classified]
) -> list[TileLayer]:
    """Picks the tile layers that are ground. The board already has any ground from objects."""
    filled = {s: board.mask_of(s, [*map(bool, s.tiles)]) for s in roles if s.is_filled}
    markers, starts = (_cells_of(board, found, pieces) for pieces in (_IN_THE_AIR, [Piece.START]))

    def buries_markers(layer: TileLayer) -> bool:
        """As the back wall of a room does, whatever it is called."""
        buried = sum(bool(filled[layer].T[cell]) for cell in markers)
        return words.guess and buried >= max(SHOWS * len(markers), FEWEST_BURIED)

    def ranked(*ranks: Rank) -> list[TileLayer]:
        return [layer for layer in filled if roles[layer].rank in ranks]

    ground, solid = ranked(Rank.STATED, Rank.COLLISIONS), board.tiles > AIR
    drawn = [filled[s] for s in filled if roles[s].rank <= Rank.IN_FRONT]
    has_objects = objects_are_ground(board, found, [at for at in drawn if at.mean() < BACKDROP])
    solid &= has_objects
    for layer in ranked(Rank.COLLISIONS):
        solid |= filled[layer]
    for layer in ranked(Rank.NAMED):
        shows_collisions = (filled[layer] & solid).sum() >= max(SHOWS * filled[layer].sum(), 1)
        is_backdrop = (ground or has_objects) and filled[layer].mean() >= BACKDROP
        has_others = ground or has_objects or not all(map(buries_markers, ranked(Rank.NAMED)))
        if not (shows_collisions or is_backdrop or (has_others and buries_markers(layer))):
            ground.append(layer)
    if ground:
        bricks = [s for s in ranked(Rank.UNKNOWN) if roles[s].meaning and not has_objects]
        return ground + [layer for layer in bricks if filled[layer].mean() < BACKDROP]

    def has_evidence(layer: TileLayer) -> bool:
        return not layer.has_parallax and any(t and tile_collides(t, words) for t in layer.tiles)

    for rank in (Rank.UNKNOWN, Rank.IN_FRONT, Rank.PICTURE):
        if layers := list(filter(has_evidence, ranked(rank))):
            return [] if rank == Rank.PICTURE and has_objects else layers
    if has_objects or any(role.rank <= Rank.NAMED for role in roles.values()):
        return []  # an empty layer called "ground" is no reason to take the scenery for it
    for layers in ranked(Rank.UNKNOWN), ranked(Rank.IN_FRONT):
        if layers := [s for s in layers if filled[s].mean() < BACKDROP]:
            if len(layers) > 1 and words.guess:
                layers = [s for s in layers if not buries_markers(s)] or layers
                under = [s for s in layers if any(filled[s][y:, x].any() for x, y in starts[:1])]
                layers = under if len(under) == 1 else layers
            if len(layers) > 1:
                raise unclear(list(roles))
            return layers
    left = ranked(Rank.UNKNOWN, Rank.IN_FRONT) or ranked(Rank.PICTURE)
    return left if len(left) == 1 else []


def objects_are_ground(board: Board, found: Sequence[Classified], drawn: Sequence[Mask]) -> bool:
    """Whether the board's solid cells lie in half of the level's columns.

    Where an object layer is named as ground, the level ends with its things and the `drawn` tiles.
    """
    solid, used = (board.tiles > AIR).any(axis=0), np.ones(board.tiles.shape[1], bool)
    if any(at.piece == Piece.SOLID and at.source <= Source.OWN for _, at in found):
        used = np.any([solid, *(mask.any(axis=0) for mask in drawn)], axis=0)
        used[[cell.column for cell in _cells_of(board, found, _IN_THE_AIR)]] = True
    return bool(solid.any() and solid.sum() >= 0.5 * used.sum())


def _cells_of(board: Board, found: Sequence[Classified], pieces: Collection[Piece]) -> list[Cell]:
    """The middles of such objects, where those are on the board."""
    rows, columns = board.tiles.shape
    cells = (board.cell_of(obj.middle - 0.01j) for obj, meaning in found if meaning.piece in pieces)
    return [cell for cell in cells if 0 <= cell.column < columns and 0 <= cell.row < rows]


def tile_collides(tile: Tile, words: Vocabulary) -> bool:
    meaning = words.meaning(tile.labels, tile.ids)
    if tile.properties.is_passable and not (meaning and meaning.source == Source.USER):
        return False
    if meaning:
        return meaning.piece == Piece.SOLID and meaning.source < Source.VAGUE
    return words.guess and tile.has_shape


def note_ground(
    roles: dict[TileLayer, Role],
    ground: list[TileLayer],
    with_pieces: Collection[TileLayer],
    board: Board,
    is_ours: bool,
) -> None:
    """Says what was guessed about the layers. Those `with_pieces` added something to the level."""
    reading = board.reading
    if guessed := [layer.path for layer in ground if roles[layer].rank > Rank.NAMED]:
        reading.assume(
            f"{_layers(guessed)} taken as ground, though no name or property says so. "
            "`--layer NAME` chooses the ground.",
            is_guess=not is_ours,
        )
    for layer in ground if len(ground) > 1 else ():
        if roles[layer].rank == Rank.NAMED and has_trait("platform", *layer.labels):
            option = piece_option(layer.path, Piece.ONE_WAY)
            reading.assume(f"Layer {layer.path!r} is solid from all sides. {option} changes that.")
    others = [s for s in roles if s.is_filled and s not in ground and roles[s].rank <= Rank.PICTURE]
    others.sort(key=lambda layer: roles[layer].rank)
    for has_pieces, but in (False, ""), (True, ", apart from marked tiles"):
        if pictures := [layer.path for layer in others if (layer in with_pieces) == has_pieces]:
            option = piece_option(pictures[0], Piece.SOLID)
            reading.assume(f"{_layers(pictures)} taken as scenery{but}. {option} makes one solid.")


def unclear(layers: Sequence[TileLayer]) -> InputError:
    layers = [layer for layer in layers if layer.is_filled]
    return InputError(
        f"it is unclear which layer is the ground; set `layer` to one of {_listed(layers)}, "
        "or name several with `--piece LAYER=solid`"
    )


def find_layer(layers: Sequence[TileLayer], wanted: str) -> TileLayer:
    folded = wanted.strip().casefold()
    found = (
        [layer for layer in layers if layer.path == wanted]
        or [layer for layer in layers if wanted in layer.labels[:1]]
        or [s for s in layers if folded in (n.strip().casefold() for n in (s.path, *s.labels[:1]))]
    )
    if len(found) > 1:
        raise InputError(
            f"several layers are called {wanted!r}; set `layer` to one of {_listed(found)}"
        )
    if not found:
        paths = [layer.path for layer in layers]
        hint = f"; {suggest(wanted, paths)}" if mistyped(folded, paths) else ""
        raise InputError(f"no tile layer is called {wanted!r}, only {_listed(layers)}{hint}")
    return found[0]


def _is_not_users(meaning: Meaning) -> bool:
    return meaning.source != Source.USER


def _layers(paths: list[str]) -> str:
    names = in_words(list(map(repr, paths)))
    return f"Layers {names} were" if len(paths) > 1 else f"Layer {names} was"


def _listed(layers: Sequence[TileLayer]) -> str:
    return ", ".join(repr(layer.path) for layer in layers)
