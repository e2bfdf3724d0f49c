"""Text levels: one character per tile."""

import textwrap
from pathlib import Path

import numpy as np

from grovegym.errors import InputError
from grovegym.files import MEGABYTE, read_text
from grovegym.platformer.layout import (
    AIR,
    BRICK,
    FALLING,
    GROUND,
    RISING,
    Cell,
    Layout,
    check_size,
)

TILE_CHARACTERS = {AIR: ".", RISING: "/", FALLING: "\\", GROUND: "#", BRICK: "="}
GEM, BEETLE, START, FLAG = "*", "b", "P", "F"
LEGEND = "".join(TILE_CHARACTERS.values()) + GEM + BEETLE + START + FLAG
_SPELLINGS = str.maketrans(" Bpf", ".bPF")


def read_text_level(path: Path) -> Layout:
    text = read_text(path, limit=4 * MEGABYTE)
    try:
        return parse_rows(text.splitlines())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_rows(lines: list[str]) -> Layout:
    rows = _level_rows(lines)
    width = max(map(len, rows.values()))
    check_size(width, len(rows))
    for number, row in rows.items():
        if unknown := set(row) - set(LEGEND):
            column = min(map(row.index, unknown))
            raise InputError(
                f"line {number}, column {column + 1}: {row[column]!r} is not a tile; "
                f"use a space or one of {' '.join(LEGEND)}"
            )
    grid = np.array([list(row.ljust(width, ".")) for row in rows.values()])
    tiles = np.zeros(grid.shape, np.int8)
    for tile, character in TILE_CHARACTERS.items():
        tiles[grid == character] = tile

    def cells(marker: str) -> tuple[Cell, ...]:
        return tuple(Cell(*cell) for cell in np.argwhere(marker == grid.T).tolist())

    def only(marker: str, meaning: str) -> Cell | None:
        found = cells(marker)
        if len(found) > 1:
            raise InputError(
                f"line {list(rows)[found[1].row]}, column {found[1].column + 1}: "
                f"a second {meaning} ({marker}); a level has at most one"
            )
        return found[0] if found else None

    return Layout(tiles, only(START, "start"), only(FLAG, "flag"), cells(GEM), cells(BEETLE))


def _level_rows(lines: list[str]) -> dict[int, str]:
    """The rows by line number. A blank line is sky if spaces stand for air, or fill it."""
    rows = {number: line.rstrip() for number, line in enumerate(lines, 1)}
    last = max((number for number, row in rows.items() if row), default=0)
    if not last:
        raise InputError("the level is empty")
    drawn = textwrap.dedent("\n".join(rows.values()))
    air_is_dots = "." in drawn and " " not in drawn
    width = max(map(len, rows.values()))
    return {
        number: row.translate(_SPELLINGS)
        for number, row in rows.items()
        if row or (number < last and (not air_is_dots or len(lines[number - 1]) >= width))
    }


def format_rows(layout: Layout) -> list[str]:
    grid = np.array([TILE_CHARACTERS[tile] for tile in sorted(TILE_CHARACTERS)])[layout.tiles]
    markers = [(cell, GEM) for cell in layout.gems] + [(cell, BEETLE) for cell in layout.beetles]
    for cell, marker in [*markers, (layout.flag, FLAG), (layout.start, START)]:
        if cell is not None and cell.row >= 0:
            grid[cell.row, cell.column] = marker
    return [str(row) for row in grid.view(f"U{layout.columns}").ravel()]


def format_level(layout: Layout) -> list[str]:
    """As `format_rows`, with a row of sky on top if a marker stands there."""
    sky = ["."] * layout.columns
    for cell, marker in ((layout.flag, FLAG), (layout.start, START)):
        if cell is not None and cell.row < 0:
            sky[cell.column] = marker
    return ["".join(sky)] * (set(sky) != {"."}) + format_rows(layout)
