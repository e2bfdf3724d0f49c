"""Changes to a level's cells, in the characters of a text level."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from grovegym.platformer.formats.data import editable_level
from grovegym.platformer.jump import air_jump_gain, effective_speed, height_of, least_seconds_aloft
from grovegym.platformer.layout import Cell, Layout, Mover, first_ground
from grovegym.platformer.pieces import Piece
from grovegym.platformer.terrain import TILE
from grovegym.platformer.text import BEETLE, LEVEL_TRACK, UPRIGHT_TRACK, WASP
from grovegym.reading import Reading
from grovegym_agents.platformer.solver.course import Course

Patch = tuple[tuple[Cell, str], ...]  # cells, each with its new character

AIR, GROUND, SPIKES = (piece.info.character for piece in (Piece.AIR, Piece.SOLID, Piece.SPIKES))
KEY, DOOR, ENEMIES = Piece.KEY.info.character, Piece.DOOR.info.character, BEETLE + WASP
BLOCKS = GROUND + Piece.BRICK.info.character
SLOPES = Piece.RISING.info.character + Piece.FALLING.info.character
SOLIDS = BLOCKS + SLOPES
FLOORS = BLOCKS + Piece.ONE_WAY.info.character
MOST_TILES = 12  # of a jump, for sizing edits
FIXED = "?"  # outside the level, or a cell that holds more than one character can say


class LevelText:
    """A level as characters. What text cannot hold, such as a bent track, is kept as it is."""

    def __init__(self, layout: Layout, reading: Reading | None = None) -> None:
        self.layout, self._reading = layout, reading or Reading()
        self._data = editable_level(layout)
        self.grid = np.array([list(row) for row in self._data["rows"]])  # [row, column]
        ground = layout.start or first_ground(layout)
        self.start = layout.start or Cell(ground.column, ground.row - 1)
        self._fixed = set() if layout.start else {self.start}
        for key in ("start", "flag"):
            self._fixed |= {Cell(*self._data[key])} if key in self._data else set()
        for key in ("gems", "beetles"):
            self._fixed |= {Cell(*place) for place in self._data.get(key, ())}
        for mover in layout.movers if "movers" in self._data else ():
            self._fixed |= set(swept_cells(mover))

    def at(self, column: int, row: int) -> str:
        """Above the level is air."""
        is_beside = not 0 <= column < self.layout.columns
        if is_beside or row >= self.layout.rows or (column, row) in self._fixed:
            return FIXED
        return str(self.grid[row, column]) if row >= 0 else AIR

    def cells(self, characters: str) -> list[Cell]:
        """Column by column."""
        found = np.argwhere(np.isin(self.grid.T, list(characters))).tolist()
        return [Cell(*place) for place in found if tuple(place) not in self._fixed]

    def patched(self, patch: Iterable[tuple[Cell, str]]) -> dict[str, Any]:
        """As the option `level` takes it."""
        rows = list(self._data["rows"])
        for (column, row), character in patch:
            rows[row] = rows[row][:column] + character + rows[row][column + 1 :]
        return self._data | {"rows": rows}

    def without_enemy(self, cell: Cell) -> Patch:
        """A wasp's track goes with it, unless another mover shares that."""
        own = [swept_cells(each) for each in self.layout.movers if each.cell == cell]
        others = {
            at for each in self.layout.movers if each.cell != cell for at in swept_cells(each)
        }
        tracks = LEVEL_TRACK + UPRIGHT_TRACK
        track = [at for cells in own for at in cells if self.at(*at) in tracks and at not in others]
        return filled([cell, *track], AIR)

    def name(self, cells: Sequence[Cell]) -> str:
        """Of an enemy, or of some spikes: such as "the spike at (3, 4)"."""
        for cell in cells:
            if self.at(*cell) in ENEMIES:
                return f"the {'wasp' if self.at(*cell) == WASP else 'beetle'} {self.place([cell])}"
        return f"the {'spike' if len(cells) == 1 else 'spikes'} {self.place(cells)}"

    def place(self, cells: Sequence[Cell]) -> str:
        """Such as "at (3, 4)" or "from (3, 4) to (5, 4)", as the map's editor numbers cells."""
        first, last = (self._reading.in_editor(end(cells)) for end in (min, max))
        return f"at {first}" if first == last else f"from {first} to {last}"

    def as_json(self, patch: Patch) -> list[dict[str, Any]]:
        return [
            dict(zip(("column", "row"), self._reading.in_editor(cell), strict=True))
            | {"was": self.at(*cell), "now": character}
            for cell, character in patch
        ]


def filled(cells: Iterable[Cell], character: str) -> Patch:
    return tuple((cell, character) for cell in cells)


def swept_cells(mover: Mover) -> list[Cell]:
    """The box in which it stays."""
    columns, rows = zip(*mover.track, strict=True)
    return [
        Cell(mover.cell.column + across, mover.cell.row + down)
        for across in range(min(columns), max(columns) + mover.width)
        for down in range(min(rows), max(rows) + 1)
    ]


def jump_in_tiles(course: Course[Any]) -> tuple[float, float]:
    """How high and how far the hero gets from level ground, with any air jumps."""
    jump = course.limits.model
    speed = effective_speed(jump, jump.speed)
    higher, longer = air_jump_gain(jump)
    high = (height_of(jump, speed) + higher) / TILE
    far = (least_seconds_aloft(jump, speed, 0.0) + longer) * jump.run_speed / TILE
    return min(high, MOST_TILES), min(far, MOST_TILES)
