"""A map as its file has it, in no particular format, before anything is made of it.

Points are complex numbers, x + yj, in cells, with y pointing down.
"""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.errors import InputError
from grovegym.platformer.layout import MAX_COLUMNS, MAX_ROWS, Cell
from grovegym.platformer.reading.vocabulary import Piece, has_trait, words_of

MAX_LAYERS = 1000
MAX_PARTS = 100_000  # objects in a map, chunks in a layer, or kinds of tile
MAX_POINTS = 10_000  # of one shape
MAX_CELLS = 32 * MAX_COLUMNS * MAX_ROWS  # in all the layers together, and in all the shapes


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


class Properties(NamedTuple):
    kinds: tuple[str, ...] = ()  # the values of those such as `type`
    true: tuple[str, ...] = ()  # names
    false: tuple[str, ...] = ()
    names: tuple[str, ...] = ()  # of all that have some other value

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Properties":
        """A property with no value is true: many games only ask whether it is there."""
        kinds, true, false, names = [], [], [], []
        for name, value in values.items():
            text = str(value).strip().casefold()
            if text in ("true", "yes", "1", ""):
                true.append(name)
            elif text in ("false", "no", "0") or value is None:
                false.append(name)
            elif isinstance(value, str) and has_trait("collides", name):
                kinds.append(f"{name} {value}")
            elif isinstance(value, str) and has_trait("kind", *words_of(name)[-1:]):
                kinds.append(value)
            else:
                names.append(name)
        return cls(*map(tuple, (kinds, true, false, names)))


@dataclass(frozen=True)
class Tile:
    """One kind of tile."""

    number: int
    ids: tuple[str, ...]  # that the user may call it by
    labels: tuple[str, ...] = ()
    denied: tuple[str, ...] = ()  # the properties that are false
    image: str = ""  # the name of its own picture
    shape: Piece | None = None  # what its collision shape amounts to
    size: tuple[int, int] = (1, 1)  # cells; it reaches right and up from its own
    is_mirrored: bool = False
    is_turned: bool = False  # upside down, or rotated
    is_ours: bool = False  # from the tileset that we export
    fault: str = ""  # why nothing is known about it


@dataclass(frozen=True, eq=False)
class Sheet:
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

    @property
    def is_filled(self) -> bool:
        return any(self.tiles)


@dataclass(frozen=True, eq=False)
class Thing:
    """An object, or an entity."""

    place: str  # how a message names it
    points: Sequence[complex]
    form: Literal["point", "box", "picture", "polygon", "line"]
    labels: tuple[str, ...] = ()  # the most telling first
    layer_labels: tuple[str, ...] = ()
    image_labels: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()  # of its tile
    properties: Properties = Properties()  # noqa: RUF009
    name: str = ""
    number: object = None  # by which others link to it
    links: tuple[object, ...] = ()
    stops: Sequence[complex] = ()  # that it moves to
    is_ours: bool = False
    cells: Sequence[Cell] = ()  # of the board, if it is painted there

    @cached_property
    def corners(self) -> tuple[complex, complex]:
        """The top left and the bottom right of the box around it."""
        xs, ys = [each.real for each in self.points], [each.imag for each in self.points]
        return complex(min(xs), min(ys)), complex(max(xs), max(ys))

    @property
    def middle(self) -> complex:
        return sum(self.corners) / 2

    @property
    def word(self) -> str:
        """What `--piece` would call it."""
        return next(iter([*self.labels, *(f"tile {n}" for n in self.ids), *self.layer_labels]), "")


@dataclass(frozen=True)
class Sketch:
    size: tuple[int, int] | None  # columns and rows; None if the map has no edges
    sheets: Sequence[Sheet]
    things: Sequence[Thing]
    # Given the ground's layers: by a tile's number, what it is by the format's own conventions.
    conventions: Callable[[Sequence[Sheet]], Mapping[int, Piece]] = lambda _: {}


def box(corner: complex, size: complex) -> list[complex]:
    return [corner, corner + size.real, corner + size, corner + size.imag * 1j]


def indexed(
    numbers: NDArray[Any], tile_of: Callable[[int], Tile | None]
) -> tuple[NDArray[np.intp], list[Tile | None]]:
    """A sheet's cells and tiles, from the numbers in a file."""
    used = np.unique(numbers)
    check_count(len(used), MAX_PARTS, "kinds of tile")
    return np.searchsorted(used, numbers), [tile_of(number) for number in used.tolist()]


def present(labels: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(label for label in labels if label and label.strip()))


def check_count(count: float, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"more {what} than the limit of {limit:,}")
