"""A map as its file has it, in no particular format, before anything is made of it.

Points are complex numbers, x + yj, in cells, with y pointing down.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from grovegym.errors import InputError
from grovegym.files import MEGABYTE
from grovegym.platformer.importer.properties import Properties
from grovegym.platformer.importer.words import WordList
from grovegym.platformer.layout import MAX_COLUMNS, MAX_ROWS, Cell, Layout
from grovegym.platformer.pieces import Piece
from grovegym.settings import in_plain_words

MAX_LAYERS = 1000
MAX_PARTS = 100_000  # objects in a map, chunks in a layer, or kinds of tile
MAX_POINTS = 10_000  # of one shape
MAX_CELLS = 32 * MAX_COLUMNS * MAX_ROWS  # in all the layers together, and in all the shapes
MAX_FILE_BYTES = 32 * MEGABYTE

Count = Annotated[int, Field(gt=0)]
Number = Annotated[float, Field(ge=-1e12, le=1e12)]


@dataclass(frozen=True)
class Hints:
    """What the user says about a map. `PlatformerOptions` describes each."""

    pieces: Mapping[str, Piece] = field(default_factory=dict)
    start_at: tuple[int, int] | None = None
    goal_at: tuple[int, int] | None = None
    layer: str | None = None
    slope_tiles: Mapping[str, Sequence[int]] | None = None
    legend: str | os.PathLike[str] | None = None
    guess: bool = True
    pickups: bool = True  # whether the game has gems and enemies
    needs_gems: bool = False  # whether the rules make gems the goal of a level with no flag
    whole_words: frozenset[str] = frozenset()  # those of `pieces` that match only to the letter
    word_list: WordList | None = None  # for the reader to fill, even if it then fails


class Flip(NamedTuple):
    """How a tile is drawn. The flips apply in this order, and a quarter turn is two of them."""

    diagonal: bool = False  # swaps x and y
    horizontal: bool = False
    vertical: bool = False

    def apply(self, point: complex) -> complex:
        """Flips a point that is measured from the tile's centre."""
        x, y = (point.imag, point.real) if self.diagonal else (point.real, point.imag)
        return complex(-x if self.horizontal else x, -y if self.vertical else y)


@dataclass(frozen=True)
class Tile:
    """One kind of tile."""

    number: int
    ids: tuple[str, ...]  # that the user may call it by
    labels: tuple[str, ...] = ()
    properties: Properties = Properties()  # noqa: RUF009
    image: str = ""  # the name of its own picture
    has_shape: bool = False  # for collisions
    slope_corner: complex = 0j  # if that shape is half of the tile: its right angle, ±1 ± 1j
    flip: Flip = Flip()  # noqa: RUF009
    offset: Cell = Cell(0, 0)  # noqa: RUF009 (from its cell to the bottom left of its picture)
    size: tuple[int, int] = (1, 1)  # of its picture, in cells
    is_ours: bool = False  # from the tileset that we export
    error: str = ""  # why nothing is known about it


@dataclass(frozen=True, eq=False)
class TileLayer:
    """A layer of tiles."""

    path: str  # group/name, unique in the map
    labels: tuple[str, ...]  # its name first
    cells: NDArray[np.intp]  # [row, column]: an index into `tiles`
    tiles: Sequence[Tile | None]  # None for an empty cell
    origin: Cell = Cell(0, 0)  # noqa: RUF009
    offset: complex = 0j
    properties: Properties = Properties()  # noqa: RUF009
    groups: tuple[str, ...] = ()
    purpose: Piece | None = None  # what the format means such a layer for
    has_parallax: bool = False

    @property
    def is_filled(self) -> bool:
        return any(self.tiles)

    def place_of(self, index: int) -> str:
        """For a message: the editor's first cell that holds this one of its tiles."""
        row, column = divmod(int((self.cells == index).argmax()), self.cells.shape[1])
        return f"layer {self.path!r}, cell {column + self.origin.column, row + self.origin.row}"


@dataclass(frozen=True, eq=False)
class MapObject:
    """A Tiled object or an LDtk entity."""

    place: str  # how a message names it
    points: Sequence[complex]  # a box or a picture has those of `box`, flipped and rotated with it
    form: Literal["point", "box", "picture", "polygon", "line"]
    labels: tuple[str, ...] = ()  # the most telling first
    layer_labels: tuple[str, ...] = ()
    image: str = ""  # the name of its tile's own picture
    tileset: str = ""
    ids: tuple[str, ...] = ()  # of its tile
    properties: Properties = Properties()  # noqa: RUF009
    name: str = ""
    number: object = None  # by which others link to it
    links: tuple[object, ...] = ()
    waypoints: Sequence[complex] = ()  # that it moves to
    is_ours: bool = False
    cells: Sequence[Cell] = ()  # of the board, if it is painted there
    slope_corner: complex = 0j  # as a tile's
    has_parallax: bool = False

    @cached_property
    def corners(self) -> tuple[complex, complex]:
        """The top left and the bottom right of the box around it."""
        xs, ys = [each.real for each in self.points], [each.imag for each in self.points]
        return complex(min(xs), min(ys)), complex(max(xs), max(ys))

    @property
    def middle(self) -> complex:
        return sum(self.corners) / 2

    @property
    def is_slanted(self) -> bool:
        """Whether it is a rectangle that is rotated off the grid's axes."""
        edge = self.points[1] - self.points[0] if self.form in ("box", "picture") else 0j
        return bool(edge.real and edge.imag)

    @property
    def word(self) -> str:
        """What `--piece` would call it."""
        return next(iter([*self.labels, *(f"tile {n}" for n in self.ids), *self.layer_labels]), "")


class Room(NamedTuple):
    """Another level of the same world. Its place and size are in this level's cells."""

    name: str
    corner: complex  # its top left
    size: complex
    steps_on: int  # how much later it comes in the world's order; negative if earlier
    read: Callable[[], Layout]
    is_placed: bool  # if not, it only comes before or after this level in a list


@dataclass(frozen=True)
class RawMap:
    """The tile layers and objects of a map, in any format."""

    size: tuple[int, int] | None  # columns and rows; None if the map has no edges
    layers: Sequence[TileLayer]
    objects: Sequence[MapObject]
    # Given the ground's layers: by a tile's number, what it is by the format's own conventions.
    conventions: Callable[[Sequence[TileLayer]], Mapping[int, Piece]] = lambda _: {}
    doubts: Sequence[str] = ()  # about what the file leaves unsaid
    rooms: Sequence[Room] = ()


def box(corner: complex, size: complex) -> list[complex]:
    return [corner, corner + size.real, corner + size, corner + size.imag * 1j]


def with_parallax(factors: Sequence[complex | None]) -> list[bool]:
    """Which layers scroll apart from the level. A factor is x + yj, and None for an empty layer.

    Layers that all scroll alike are the level, whatever their factor.
    """
    rounded = [at if at is None else (round(at.real, 4), round(at.imag, 4)) for at in factors]
    differ = len(set(rounded) - {None}) > 1
    return [differ and factor not in (None, (1, 1)) for factor in rounded]


def index_tiles(
    numbers: NDArray[Any], tile_of: Callable[[int], Tile | None]
) -> tuple[NDArray[np.intp], list[Tile | None]]:
    """A layer's cells and tiles, from the numbers in a file."""
    used = np.unique(numbers)
    check_count(len(used), MAX_PARTS, "kinds of tile")
    return np.searchsorted(used, numbers), [tile_of(number) for number in used.tolist()]


def unique_labels(labels: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(label for label in labels if label and label.strip()))


def check_count(count: float, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"more {what} than the limit of {limit:,}")


class Part(BaseModel):
    """A part of a map file, with only the fields that we use. Numbers may be text, as in XML."""

    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)

    @classmethod
    def checked(cls, values: Any, what: str) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            path, reason = in_plain_words(first, values)
            place = ".".join(path)[-80:]
            if first["type"] == "missing":
                raise InputError(f"not a complete {what}: {place!r} is missing") from None
            raise InputError(f"not a valid {what}: {place}: {reason}") from None
