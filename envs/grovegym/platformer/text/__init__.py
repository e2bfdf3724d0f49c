"""Text levels: one character per tile."""

import textwrap
from pathlib import Path

import numpy as np

from grovegym.errors import InputError
from grovegym.files import MEGABYTE, read_text
from grovegym.platformer import layout as tiles
from grovegym.platformer.layout import Cell, Layout, cells_where, check_size
from grovegym.platformer.text.tracks import draw_movers, read_movers
from grovegym.reading import in_words, piece_option

MAX_FILE_BYTES = 4 * MEGABYTE
TILE_CHARACTERS = {
    tiles.AIR: ".",
    tiles.GROUND: "#",
    tiles.BRICK: "=",
    tiles.RISING: "/",
    tiles.FALLING: "\\",
    tiles.SPIKES: "^",
    tiles.ONE_WAY: "-",
    tiles.LADDER: "H",
    tiles.SPRING: "S",
    tiles.CHECKPOINT: "C",
    tiles.KEY: "k",
    tiles.DOOR: "D",
}
GEM, BEETLE, START, FLAG = "*", "b", "P", "F"
MOVING = "Mw~|"  # platforms, wasps and their tracks
LEGEND = "".join(TILE_CHARACTERS.values()) + GEM + BEETLE + MOVING + START + FLAG
_LETTERS = "".join(filter(str.isalpha, LEGEND))
_WITHOUT_LEGEND = str.maketrans("", "", LEGEND)
_SPELLINGS = str.maketrans(" " + _LETTERS.swapcase(), "." + _LETTERS)

_CHARACTER_OF, _TILE_OF = np.zeros(256, np.uint8), np.zeros(256, np.int8)  # by a byte's value
for _tile, _character in TILE_CHARACTERS.items():
    _CHARACTER_OF[_tile], _TILE_OF[ord(_character)] = ord(_character), _tile


def read_text_level(path: Path, offered: str = LEGEND) -> Layout:
    """Reads a text level, as `write_tiled_map` takes it.

    `offered` has the characters that the message about an unknown one lists.
    """
    text = read_text(Path(path), MAX_FILE_BYTES)
    try:
        return parse_rows(text.splitlines(), offered)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_rows(lines: list[str], offered: str = LEGEND) -> Layout:
    """As `read_text_level`, from a list of lines."""
    rows = _level_rows(lines)
    width = max(map(len, rows.values()))
    check_size(width, len(rows))

    def error(cell: Cell, reason: str) -> InputError:
        return InputError(f"line {list(rows)[cell.row]}, column {cell.column + 1}: {reason}")

    for place, row in enumerate(rows.values()):
        if unknown := set(row.translate(_WITHOUT_LEGEND)):
            column = min(map(row.index, unknown))
            reason = (
                f"{row[column]!r} is not a tile; use a space or one of {' '.join(offered)}, or say "
                f"what it is with {piece_option(row[column], 'solid')} or `--legend FILE.json`"
            )
            if others := sorted(set().union(*rows.values()) - {*LEGEND, row[column]}):
                reason += f". Also unknown: {in_words(list(map(repr, others)))}"
            raise error(Cell(column, place), reason)
    text = "".join(row.ljust(width, ".") for row in rows.values())
    grid = np.frombuffer(text.encode(), np.uint8).reshape(-1, width)

    def cells(marker: str) -> tuple[Cell, ...]:
        return tuple(cells_where(grid == ord(marker)))

    def only(marker: str, meaning: str) -> Cell | None:
        if len(found := cells(marker)) > 1:
            raise error(found[1], f"a second {meaning} ({marker}); a level has at most one")
        return found[0] if found else None

    markers = only(START, "start"), only(FLAG, "flag"), cells(GEM), cells(BEETLE)
    movers = read_movers(grid, error) if any(mark in text for mark in MOVING) else ()
    return Layout(_TILE_OF.take(grid), *markers, movers)


def _level_rows(lines: list[str]) -> dict[int, str]:
    """The rows by line number. A blank line is sky if spaces stand for air, or fill it."""
    rows = {number: line.rstrip() for number, line in enumerate(lines, 1)}
    last = max((number for number, row in rows.items() if row), default=0)
    if not last:
        raise InputError("the level is empty")
    drawn = "\n".join(rows.values())
    drawn = textwrap.dedent(drawn) if " " in drawn else drawn
    air_is_dots = "." in drawn and " " not in drawn
    width = max(map(len, rows.values()))
    return {
        number: row.translate(_SPELLINGS)
        for number, row in rows.items()
        if row or (number < last and (not air_is_dots or len(lines[number - 1]) >= width))
    }


def format_rows(layout: Layout) -> list[str]:
    grid = _CHARACTER_OF.take(layout.tiles.view(np.uint8))
    ends = (FLAG, [layout.flag]), (START, [layout.start])
    for marker, cells in ((GEM, layout.gems), (BEETLE, layout.beetles), *ends):
        for cell in cells:
            if cell is not None and cell[1] >= 0:
                grid[cell[1], cell[0]] = ord(marker)
    draw_movers(grid, layout.movers)
    return [row.tobytes().decode() for row in grid]


def format_level(layout: Layout) -> list[str]:
    """As `format_rows`, with a row of sky on top if a marker stands there."""
    sky = ["."] * layout.columns
    for cell, marker in ((layout.flag, FLAG), (layout.start, START)):
        if cell is not None and cell.row < 0:
            sky[cell.column] = marker
    rows = format_rows(layout)
    return rows if set(sky) == {"."} else ["".join(sky), *rows]
