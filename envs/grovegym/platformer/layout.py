"""A platformer level as plain data, whichever file or generator it came from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.errors import InputError

MAX_COLUMNS = 4096
MAX_ROWS = 512

# Everything above AIR is solid. RISING is `/` and FALLING is `\`.
AIR, RISING, FALLING, GROUND, BRICK = range(5)


class Cell(NamedTuple):
    column: int
    row: int


@dataclass(frozen=True, eq=False)
class Layout:
    """Markers stand in air cells. The start may also be in row -1, on top of the map."""

    tiles: NDArray[np.int8]  # [row, column]
    start: Cell | None = None  # None: on the ground at x = 32, or the first ground right of it
    flag: Cell | None = None  # None: the right edge is the goal
    gems: tuple[Cell, ...] = ()
    beetles: tuple[Cell, ...] = ()

    @property
    def rows(self) -> int:
        return int(self.tiles.shape[0])

    @property
    def columns(self) -> int:
        return int(self.tiles.shape[1])

    @property
    def floors(self) -> NDArray[np.bool_]:
        """The solid tiles that have air above them."""
        solid = self.tiles > AIR
        return solid & ~np.pad(solid, ((1, 0), (0, 0)))[:-1]

    @property
    def longest_route(self) -> int:
        """In tiles, roughly: a level may wind over every floor that it has."""
        return max(self.columns, int(self.floors.sum())) + self.rows


def check_size(columns: int, rows: int) -> None:
    """Call this before allocating a level's tiles."""
    if columns > MAX_COLUMNS or rows > MAX_ROWS:
        raise InputError(
            f"the level is {columns} × {rows} tiles, and the limit is {MAX_COLUMNS} × {MAX_ROWS}"
        )
