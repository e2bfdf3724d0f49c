"""A platformer level as plain data, whichever file or generator it came from."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.errors import InputError
from grovegym.platformer.pieces import AIR, BRICK, DOOR, GROUND, ONE_WAY, SPIKES, TILE_OF, Piece
from grovegym.reading import Reading

MAX_COLUMNS = 4096
MAX_ROWS = 512
MAX_MOVERS = 1000
NO_FLAG = -1  # in kernels, the flag's column in a level that is won at its right edge


class Cell(NamedTuple):
    column: int
    row: int


class Mover(NamedTuple):
    """A moving platform, or a wasp. It goes along its track to the end, and back."""

    cell: Cell  # where its left end starts
    width: int  # in cells
    is_wasp: bool
    track: tuple[Cell, ...] = (Cell(0, 0),)  # corners, relative to `cell`; (0, 0) is one of them


@dataclass(frozen=True, eq=False)
class Layout:
    """Markers stand in air cells. The start may also be in row -1, on top of the map."""

    tiles: NDArray[np.int8]  # [row, column]
    start: Cell | None = None  # None: on the ground at x = 32, or the first ground right of it
    flag: Cell | None = None  # None: the right edge is the goal
    gems: tuple[Cell, ...] = ()
    beetles: tuple[Cell, ...] = ()
    movers: tuple[Mover, ...] = ()
    collect_all: bool = False  # with no flag: as `gems_needed = "all"`, unless the rules set that
    # Its own, such as a move that it needs. A user's rules come first.
    rules: Mapping[str, Any] = field(default_factory=dict)

    @property
    def rows(self) -> int:
        return int(self.tiles.shape[0])

    @property
    def columns(self) -> int:
        return int(self.tiles.shape[1])

    @property
    def floors(self) -> NDArray[np.bool_]:
        """The tiles that can be stood on for good."""
        above = np.vstack([np.zeros_like(self.tiles[:1]), self.tiles[:-1]])
        is_firm = ((self.tiles > AIR) & (self.tiles != DOOR)) | (self.tiles == ONE_WAY)
        return np.asarray(is_firm & (above <= AIR) & (above != SPIKES))

    def cells_of(self, tile: int) -> list[Cell]:
        return cells_where(self.tiles == tile)

    def contents(self) -> dict[str, Cell]:
        """What it holds besides ground and bricks, by name, each with a cell where it is."""
        markers: dict[Piece, Sequence[Cell]] = {Piece.GEM: self.gems, Piece.BEETLE: self.beetles}
        for piece, is_wasp in ((Piece.MOVING_PLATFORM, False), (Piece.WASP, True)):
            markers[piece] = [mover.cell for mover in self.movers if mover.is_wasp == is_wasp]
        firsts = {piece.info.plural: cells[0] for piece, cells in markers.items() if cells}
        for piece, tile in TILE_OF.items():
            if tile not in (GROUND, BRICK) and (mask := self.tiles == tile).any():
                cell = Cell(*divmod(int(mask.T.argmax()), self.rows))
                firsts[piece.info.plural] = min(cell, firsts.get(piece.info.plural, cell))
        return firsts

    @property
    def has_pieces(self) -> bool:
        """Anything but ground, bricks, gems and beetles."""
        tiles = self.tiles
        return (
            bool(self.movers) or not ((tiles == AIR) | (tiles == GROUND) | (tiles == BRICK)).all()
        )

    @property
    def longest_route(self) -> int:
        """In tiles, roughly: a level may wind over every floor that it has."""
        return max(self.columns, int(self.floors.sum())) + self.rows


def cells_where(mask: NDArray[np.bool_]) -> list[Cell]:
    """Column by column. The mask is [row, column]."""
    places = mask.T.ravel().nonzero()[0].tolist()
    return [Cell(*divmod(place, len(mask))) for place in places]


class _CellError(InputError):
    cell: Cell
    reason: str


def cell_error(cell: Cell, reason: str) -> InputError:
    """Rows and columns count from 1 here, as a text editor's do."""
    error = _CellError(f"row {cell.row + 1}, column {cell.column + 1}: {reason}")
    error.cell, error.reason = cell, reason
    return error


@contextmanager
def editor_cells(reading: Reading | None) -> Iterator[None]:
    """Within it, a `cell_error` about a Tiled or LDtk map gives the cell that the editor shows."""
    try:
        yield
    except _CellError as error:
        if not (reading and reading.origin):
            raise
        raise InputError(f"cell {reading.in_editor(error.cell)}: {error.reason}") from None


def check_size(columns: int, rows: int) -> None:
    """Call this before allocating a level's tiles."""
    if columns > MAX_COLUMNS or rows > MAX_ROWS:
        raise InputError(
            f"the level is {columns} × {rows} tiles, and the limit is {MAX_COLUMNS} × {MAX_ROWS}"
        )


def joined_cells(cells: Sequence[Cell]) -> list[list[Cell]]:
    """In groups of those that touch, such as the cells of one door."""
    left, groups = set(cells), []
    for first in cells:
        if first in left:
            left.remove(first)
            groups.append(group := [first])
            for x, y in group:
                beside = (Cell(x - 1, y), Cell(x + 1, y), Cell(x, y - 1), Cell(x, y + 1))
                group += (joined := [cell for cell in beside if cell in left])
                left.difference_update(joined)
    return groups


def open_to(tiles: NDArray[np.int8], start: Cell) -> NDArray[np.bool_]:
    """The cells that no wall cuts off from `start`, as [row, column]. Doors count as open."""
    is_open = (tiles < GROUND) | (tiles == DOOR)
    # Runs of open cells in a row are numbered, and joined where they touch the next row's.
    runs = np.cumsum(is_open & np.diff(is_open, axis=1, prepend=False)).reshape(tiles.shape)
    runs *= is_open
    touch = is_open[1:] & is_open[:-1]
    touch &= np.diff(touch, axis=1, prepend=False)
    beside = defaultdict(list)
    for upper, lower in zip(runs[:-1][touch].tolist(), runs[1:][touch].tolist(), strict=True):
        beside[upper].append(lower)
        beside[lower].append(upper)
    is_joined = np.zeros(int(runs.max()) + 1, bool)
    waiting = [int(runs[max(start.row, 0), start.column])]
    for run in waiting:
        if run and not is_joined[run]:
            is_joined[run] = True
            waiting += beside[run]
    return np.asarray(is_joined[runs])


def first_ground(layout: Layout) -> Cell:
    """The tile under an unmarked start: the lowest open floor at x = 32, or right of it."""
    floors = layout.floors
    columns = np.flatnonzero(floors[:, 1:].any(axis=0))
    if not len(columns):
        raise InputError("no ground to start on at x = 32 or right of it; mark a start")
    column = int(columns[0]) + 1
    return Cell(column, int(np.flatnonzero(floors[:, column])[-1]))
