"""Text levels: one character per tile."""

import textwrap
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from grovegym.errors import InputError
from grovegym.files import MEGABYTE, read_text
from grovegym.platformer.layout import MAX_MOVERS, Cell, Layout, Mover, cells_where, check_size
from grovegym.platformer.pieces import TILE_OF, Piece
from grovegym.reading import in_words, piece_option

MAX_FILE_BYTES = 4 * MEGABYTE
GEM, BEETLE = Piece.GEM.info.character, Piece.BEETLE.info.character
START, FLAG = Piece.START.info.character, Piece.GOAL.info.character
PLATFORM, WASP = Piece.MOVING_PLATFORM.info.character, Piece.WASP.info.character
LEVEL_TRACK, UPRIGHT_TRACK = "~", "|"
MOVING = PLATFORM + WASP + LEVEL_TRACK + UPRIGHT_TRACK
LEGEND = "".join(piece.info.character for piece in Piece).replace(PLATFORM + WASP, MOVING)
_LETTERS = "".join(filter(str.isalpha, LEGEND))
_WITHOUT_LEGEND = str.maketrans("", "", LEGEND)
_SPELLINGS = str.maketrans(" " + _LETTERS.swapcase(), "." + _LETTERS)

_CHARACTER_OF, _TILE_OF = np.zeros(256, np.uint8), np.zeros(256, np.int8)  # by a byte's value
for _tile, _character in ((at.info.tile, at.info.character) for at in (Piece.AIR, *TILE_OF)):
    _CHARACTER_OF[_tile], _TILE_OF[ord(_character)] = ord(_character), _tile
Grid = NDArray[np.uint8]  # of characters, [row, column]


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
    movers = _read_movers(grid, error) if any(mark in text for mark in MOVING) else ()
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
    _draw_movers(grid, layout.movers)
    return [row.tobytes().decode() for row in grid]


def format_level(layout: Layout) -> list[str]:
    """As `format_rows`, with a row of sky on top if a marker stands there."""
    sky = ["."] * layout.columns
    for cell, marker in ((layout.flag, FLAG), (layout.start, START)):
        if cell is not None and cell.row < 0:
            sky[cell.column] = marker
    rows = format_rows(layout)
    return rows if set(sky) == {"."} else ["".join(sky), *rows]


def _read_movers(grid: Grid, error: Callable[[Cell, str], InputError]) -> tuple[Mover, ...]:
    """A track is the run of its character that starts at a mover's end, top or bottom."""
    used = np.zeros(grid.shape, bool)

    def run(column: int, row: int, across: int, down: int) -> int:
        mark, count = ord(LEVEL_TRACK if across else UPRIGHT_TRACK), 0
        column, row = column + across, row + down
        while 0 <= row < len(grid) and 0 <= column < grid.shape[1] and grid[row, column] == mark:
            used[row, column] = True
            column, row, count = column + across, row + down, count + 1
        return count

    movers = []
    for cell, width, is_wasp in _bodies(grid, error):
        columns = range(cell.column, cell.column + width)
        left, right = run(columns[0], cell.row, -1, 0), run(columns[-1], cell.row, 1, 0)
        up, down = (max(run(column, cell.row, 0, side) for column in columns) for side in (-1, 1))
        if (left or right) and (up or down):
            noun = "wasp" if is_wasp else "platform"
            raise error(cell, f"this {noun} touches both a level and an upright track; keep one")
        ends = [end for end in (Cell(-left, down), Cell(right, -up)) if any(end)]
        track = (*ends[:-1], Cell(0, 0), *ends[-1:])
        movers.append(Mover(cell, width, is_wasp, track))
    for column, row in cells_where(
        ((grid == ord(LEVEL_TRACK)) | (grid == ord(UPRIGHT_TRACK))) & ~used
    ):
        where = "beside" if grid[row, column] == ord(LEVEL_TRACK) else "above or below"
        reason = f"this track belongs to nothing; start it right {where} an {PLATFORM} or a {WASP}"
        raise error(Cell(column, row), reason)
    return tuple(movers)


def _bodies(
    grid: Grid, error: Callable[[Cell, str], InputError]
) -> Iterator[tuple[Cell, int, bool]]:
    """Each with its width, and whether it is a wasp. Left to right."""
    is_platform = grid == ord(PLATFORM)
    starts = is_platform | (grid == ord(WASP))
    starts[:, 1:] &= ~(is_platform[:, 1:] & is_platform[:, :-1])
    cells = cells_where(starts)
    if len(cells) > MAX_MOVERS:
        reason = f"more moving platforms and wasps than the limit of {MAX_MOVERS:,}"
        raise error(cells[MAX_MOVERS], reason)
    for column, row in cells:
        width = int(np.append(is_platform[row, column:], False).argmin())
        yield Cell(column, row), max(width, 1), not width


def _draw_movers(grid: Grid, movers: tuple[Mover, ...]) -> None:
    """A slanted stretch of track has no character, and a track never hides anything."""
    for (column, row), width, is_wasp, _ in movers:
        grid[row, column : column + width] = ord(WASP if is_wasp else PLATFORM)
    for is_level in (True, False):  # upright ones last, since they have a choice of columns
        for (column, row), width, _, track in movers:
            for one, other in pairwise(track):
                (left, right), (top, bottom) = map(sorted, zip(one, other, strict=True))
                if top == bottom if is_level else left == right:
                    cells = grid[
                        row + top : row + bottom + 1, column + left : column + right + width
                    ]
                    cells = cells if is_level else cells[:, (cells == ord(".")).sum(0).argmax()]
                    cells[cells == ord(".")] = ord(LEVEL_TRACK if is_level else UPRIGHT_TRACK)
