"""The things in a level that a designer would adjust, each with its easier and harder forms."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from grovegym.platformer.layout import Cell
from grovegym.platformer.text import BEETLE, LEVEL_TRACK, PLATFORM
from grovegym_agents.balance.result import counted
from grovegym_agents.platformer.solver.patches import (
    AIR,
    BLOCKS,
    ENEMIES,
    FIXED,
    FLOORS,
    GROUND,
    SLOPES,
    SOLIDS,
    SPIKES,
    LevelText,
    Patch,
    filled,
)

MOST_TILES = 3  # by which one edit moves an edge
CLEAR_OF = 2  # tiles of plain floor that stay on each side of a new obstacle


class Form(NamedTuple):
    ease: float  # above 0 it should be easier than the original, and the more so the higher
    text: str
    patch: Patch


class Feature(NamedTuple):
    kind: str
    cell: Cell  # where a hero is as it meets the thing
    forms: Sequence[Form]


def features_of(level: LevelText) -> Iterator[Feature]:
    """What the level has. Each form keeps ground resting on ground, and things on their floors."""
    for run in _runs(level.cells(SPIKES)):
        yield Feature("spikes", run[len(run) // 2], list(_spike_forms(level, run)))
    for cell in level.cells(ENEMIES):
        form = Form(1, f"remove {level.name([cell])}", level.without_enemy(cell))
        yield Feature("enemy", cell, [form])
    for run in _runs(level.cells(PLATFORM)):
        yield Feature("platform", run[0], list(_platform_forms(level, run)))
    for cell in level.cells(FLOORS):
        for side in (-1, 1):
            if _is_edge(level, cell, side):
                above = Cell(cell.column, cell.row - 1)
                kind = "gap" if _is_deadly(level, cell.column + side, cell.row) else "ledge"
                yield Feature(kind, above, list(_edge_forms(level, cell, side, kind)))
            if forms := list(_ceiling_forms(level, cell, side)):
                yield Feature("ceiling", Cell(cell.column, cell.row + 1), forms)


def additions(
    level: LevelText, stood: set[Cell], far: float, spikes: bool, beetles: bool
) -> Iterator[Feature]:
    """New obstacles, in the middle of plain floor on which a winning hero has `stood`.

    `far` is the jump's length in tiles. `spikes` and `beetles` say whether they may be added.
    """
    start = level.start
    plain = [
        Cell(column, row - 1)
        for column, row in level.cells(BLOCKS)
        if row > 0
        and all(level.at(column, row - up) in AIR + "*" for up in (2, 3))
        and level.at(column, row - 1) == AIR
        and (abs(column - start.column) > 1 or row - 1 != start.row)
    ]
    widest = max(round(far), 1)
    for run in _runs(plain):
        if not stood.intersection(run):
            continue
        count = max(len(run) // (widest + 3 * CLEAR_OF), 1)
        for number in range(count):
            part = run[number * len(run) // count : (number + 1) * len(run) // count]
            room = _inside(level, part)
            forms: dict[str, list[Form]] = {"new spikes": [], "new gap": []}
            for width in range(1, min(widest + 1, len(room)) + 1):
                cells = room[(len(room) - width) // 2 :][:width]
                if spikes and width < widest:
                    text = f"add {counted(width, 'spike')} {level.place(cells)}"
                    forms["new spikes"].append(Form(-width, text, filled(cells, SPIKES)))
                tops = [Cell(column, row + 1) for column, row in cells]
                dug = [cell for top in tops for cell in _pillar(level, top)]
                if width > far / 3 and all(_reaches_bottom(level, top) for top in tops):
                    text = f"dig a gap of {counted(width, 'tile')} {level.place(tops)}"
                    forms["new gap"].append(Form(int(far / 3) - width, text, filled(dug, AIR)))
            middle = part[len(part) // 2]
            if beetles and len(part) > 2 * CLEAR_OF and math.dist(middle, start) > far:
                text = f"add a beetle {level.place([middle])}"
                forms["new beetle"] = [Form(-1, text, ((middle, BEETLE),))]
            yield from (Feature(kind, middle, each) for kind, each in forms.items() if each)


def _inside(level: LevelText, floor: list[Cell]) -> list[Cell]:
    """Without the ends, from which to jump and on which to land. A slope serves as well."""
    clear = CLEAR_OF if len(floor) > 3 * CLEAR_OF else 1
    left, right = (
        0 if any(level.at(x + side, y + down) in SLOPES for down in (0, 1)) else clear
        for (x, y), side in ((floor[0], -1), (floor[-1], 1))
    )
    return floor[left : len(floor) - right]


def _runs(cells: Sequence[Cell]) -> Iterator[list[Cell]]:
    """Of cells side by side in one row."""
    in_rows = sorted(cells, key=lambda cell: (cell.row, cell.column))
    for _, run in groupby(enumerate(in_rows), lambda at: (at[1].row, at[1].column - at[0])):
        yield [cell for _, cell in run]


def _spike_forms(level: LevelText, run: list[Cell]) -> Iterator[Form]:
    """Spikes in a trench trade places with its ground, and those on a floor with the air."""
    row, ends = run[0].row, {-1: run[0].column, 1: run[-1].column}
    rests = all(level.at(column, row + 1) in SOLIDS + FIXED for column, _ in run)
    banks = {side: rests and level.at(end + side, row) in BLOCKS for side, end in ends.items()}
    is_trench = all(banks.values())
    bare = GROUND if is_trench else AIR
    yield Form(len(run), f"remove {level.name(run)}", filled(run, bare))
    for side, end in ends.items():
        for count in range(1, min(len(run) - 1, MOST_TILES) + 1):
            cells = sorted(run[::-side][:count])
            yield Form(count, f"remove {level.name(cells)}", filled(cells, bare))
        for count in range(1, MOST_TILES + 1):
            cells = sorted(Cell(end + side * step, row) for step in range(1, count + 1))
            is_room = all(
                level.at(column, row) in (BLOCKS if is_trench else AIR)
                and level.at(column, row - 1) == AIR
                and level.at(column, row + 1) in BLOCKS
                for column in (*(cell.column for cell in cells), end + side * (count + 1))
            )
            if is_room:
                text = f"add {counted(count, 'spike')} {level.place(cells)}"
                yield Form(-count, text, filled(cells, SPIKES))
    if len(run) > MOST_TILES + 1:
        middle = run[(len(run) - 1) // 2 : len(run) // 2 + 1]
        text = f"put ground in place of {level.name(middle)}"
        yield Form(len(run) / 2, text, filled(middle, GROUND))


def _platform_forms(level: LevelText, run: list[Cell]) -> Iterator[Form]:
    """A ferry grows along its track, or shrinks, and so keeps its ends."""
    for end, side in ((run[-1], 1), (run[0], -1)):
        beside = [Cell(end.column + side * step, end.row) for step in (1, 2)]
        if all(level.at(*cell) == LEVEL_TRACK for cell in beside):
            name = f"the moving platform {level.place(run[:1])}"
            yield Form(1, f"widen {name} by 1 tile", filled(beside[:1], PLATFORM))
            if len(run) > 1:
                yield Form(-1, f"narrow {name} by 1 tile", filled([end], LEVEL_TRACK))
            return


def _is_edge(level: LevelText, cell: Cell, side: int) -> bool:
    column, row = cell
    is_top = level.at(column, row - 1) not in SOLIDS + SPIKES
    is_open = all(level.at(column + side, row + down) not in SOLIDS + FLOORS for down in (-1, 0))
    return is_top and is_open and level.at(column + side, row) not in SPIKES + FIXED


def _is_deadly(level: LevelText, column: int, row: int) -> bool:
    """Whether a fall from there ends in a pit or on spikes."""
    below = (level.at(column, each) for each in range(row, level.layout.rows))
    return next((each for each in below if each in SOLIDS + FLOORS + SPIKES), SPIKES) == SPIKES


def _pillar(level: LevelText, top: Cell) -> list[Cell]:
    """The cell, and the blocks right under it."""
    cells = [top]
    while level.at(*top) in BLOCKS and level.at(top.column, cells[-1].row + 1) in BLOCKS:
        cells.append(Cell(top.column, cells[-1].row + 1))
    return cells


def _reaches_bottom(level: LevelText, top: Cell) -> bool:
    return _pillar(level, top)[-1].row == level.layout.rows - 1


def _edge_forms(level: LevelText, edge: Cell, side: int, kind: str) -> Iterator[Form]:
    """The edge moves out or in with all the ground under it."""
    (column, row), pillar = edge, _pillar(level, edge)
    if kind == "gap" and _reaches_bottom(level, edge):
        name = f"the gap {level.place([Cell(column + side, row)])}"
        more, less = f"narrow {name}", f"widen {name}"
    else:
        name = f"the ledge {level.place([edge])} on its {'right' if side > 0 else 'left'}"
        more, less = f"lengthen {name}", f"shorten {name}"

    patch: list[tuple[Cell, str]] = []
    for count in range(1, MOST_TILES + 1):
        x = column + side * count
        if level.at(x, row) != AIR or level.at(x, row - 1) in SOLIDS + SPIKES:
            break
        for cell in pillar:
            if level.at(x, cell.row) not in AIR + SPIKES:
                break
            patch.append((Cell(x, cell.row), level.at(*cell)))
        is_closed = kind == "gap" and level.at(x + side, row) in FLOORS
        first = level.place([Cell(column + side, row), Cell(x, row)])
        text = f"fill the gap {first}" if is_closed else f"{more} by {counted(count, 'tile')}"
        yield Form(count, text, tuple(patch))

    # What a removed column leaves is what lies beside the edge: air, spikes or lower ground.
    patch = []
    for count in range(1, MOST_TILES + 1):
        x = column - side * (count - 1)
        is_bare = level.at(x, row - 1) == AIR and level.at(x - side, row - 1) not in SOLIDS
        if not (is_bare and level.at(x - side, row) in FLOORS):
            break
        for cell in _pillar(level, Cell(x, row)):
            beside = level.at(column + side, cell.row)
            if beside in SOLIDS:
                break
            patch.append((cell, SPIKES if beside == SPIKES else AIR))
        yield Form(-count, f"{less} by {counted(count, 'tile')}", tuple(patch))


def _ceiling_forms(level: LevelText, end: Cell, side: int) -> Iterator[Form]:
    """The end of a roof one tile thick is cut back, with any spikes on it."""
    cut: list[Cell] = []
    for count in range(1, MOST_TILES + 1) if level.at(end.column + side, end.row) == AIR else ():
        column, row = end.column - side * (count - 1), end.row
        above, below = level.at(column, row - 1), level.at(column, row + 1)
        if level.at(column, row) not in BLOCKS or below != AIR or above not in AIR + SPIKES:
            break
        cut.append(Cell(column, row))
        spikes = [Cell(x, row - 1) for x, _ in cut if level.at(x, row - 1) == SPIKES]
        also = " with the spikes on it" if spikes else ""
        yield Form(count, f"remove the ceiling {level.place(cut)}{also}", filled(cut + spikes, AIR))
