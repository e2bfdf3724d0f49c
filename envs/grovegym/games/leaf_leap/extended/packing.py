"""Turns a level's pieces into the arrays that the kernels read."""

import math
from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.records import Array, blank, fill
from grovegym.games.leaf_leap import state
from grovegym.games.leaf_leap.extended.observe import pack_looks
from grovegym.games.leaf_leap.pieces.doors import MAX_DOORS
from grovegym.games.leaf_leap.pieces.ground import MOVER_NEAR, PIECE_NEAR, SLOPE_NEAR
from grovegym.games.leaf_leap.rules import MAX_BEETLE_SPEED, LeafLeapRules
from grovegym.platformer.layout import (
    AIR,
    BRICK,
    DOOR,
    FALLING,
    GROUND,
    HANGING_SPIKES,
    KEY,
    ONE_WAY,
    RISING,
    SPIKES,
    Cell,
    Layout,
    Mover,
    cell_error,
    joined_cells,
)
from grovegym.platformer.terrain import (
    TILE,
    column_length,
    pack_tiles,
    place_in_border,
    with_border,
)

Mask = NDArray[np.bool_]


def numbered_tiles(layout: Layout) -> NDArray[np.int8]:
    """With a tile for each key and each door, and spikes that hang where they have no floor."""
    tiles = layout.tiles.copy()
    for number, (column, row) in enumerate(layout.cells_of(KEY)):
        tiles[row, column] = KEY - number
    for number, door in enumerate(joined_cells(layout.cells_of(DOOR))):
        if number == MAX_DOORS:
            raise cell_error(door[0], f"more doors than the limit of {MAX_DOORS}")
        tiles.T[*np.transpose(door)] = DOOR + number
    edged = np.pad(tiles, ((1, 1), (0, 0)))
    above, below = edged[:-2], edged[2:]
    tiles[(tiles == SPIKES) & (above > AIR) & (below <= AIR) & (below != ONE_WAY)] = HANGING_SPIKES
    return tiles


def piece_arrays(layout: Layout, tiles: NDArray[np.int8], rules: LeafLeapRules) -> dict[str, Any]:
    """`tiles` are the numbered ones."""
    cells = _cells_in_reach(rules)
    nearby = SLOPE_NEAR * widened((tiles == RISING) | (tiles == FALLING), cells)
    nearby |= PIECE_NEAR * widened(~np.isin(tiles, (AIR, GROUND, BRICK)), cells)
    nearby |= MOVER_NEAR * widened(swept(layout, layout.movers), cells + 1)
    column, row = place_in_border(-1, -1)
    bordered = pack_tiles(tiles).reshape(-1, column_length(layout.rows))
    movers, corners = _pack_movers(layout, rules)
    return {
        "nearby": _with_edge(nearby),
        "looks": pack_looks(bordered[column:, row:][: layout.columns + 2, : layout.rows + 2]),
        "doors": _areas(tiles, range(DOOR, tiles.max() + 1)),
        "keys": _areas(tiles, range(KEY, tiles.min() - 1, -1)),
        "movers": movers,
        "corners": corners,
    }


def _cells_in_reach(rules: LeafLeapRules) -> int:
    """Around a body's middle: as far as it can touch within one tick."""
    speeds = ("run", "jump", "max_fall", "spring", "climb", "knock_back", "knock_up")
    fastest = max(getattr(rules, f"{name}_speed") for name in speeds) + rules.platform_speed
    return 1 if fastest <= MAX_BEETLE_SPEED else 2


def _with_edge(nearby: NDArray[Any]) -> NDArray[Any]:
    """Above and below the level, the same is near as at its edge."""
    bordered, (_, top) = with_border(nearby, 0, 0), place_in_border(0, 0)
    bordered[:, :top] = bordered[:, top, None]
    bordered[:, top + len(nearby) :] = bordered[:, top + len(nearby) - 1, None]
    return bordered


def widened(mask: Mask, cells: int) -> Mask:
    """True within that many cells, across or down, of a true one."""
    wide = mask.copy()
    for view in (wide, wide.T):
        for _ in range(cells):
            view[1:] |= view[:-1].copy()
            view[:-1] |= view[1:].copy()
    return wide


def swept(layout: Layout, movers: Iterable[Mover]) -> Mask:
    """[row, column]: the cells that these pass through, wholly or in part."""
    cells = np.zeros(layout.tiles.shape, bool)
    for (column, row), width, _, track in movers:
        for start, end in pairwise([track[0], *track]):
            steps = max(abs(end.column - start.column), abs(end.row - start.row))
            is_straight = start.column == end.column or start.row == end.row
            points = np.add(np.linspace(start, end, 2 if is_straight else steps + 1), (column, row))
            firsts = np.floor(np.minimum(points[:-1], points[1:])).astype(int).tolist()
            lasts = np.ceil(np.maximum(points[:-1], points[1:])).astype(int).tolist()
            for (left, top), (right, bottom) in zip(firsts, lasts, strict=True):
                cells[top : bottom + 1, left : right + width] = True
    return cells


def _areas(tiles: NDArray[np.int8], numbers: range) -> Array[state.Area]:
    areas = blank(state.Area, len(numbers))
    for area, number in zip(areas, numbers, strict=True):
        rows, columns = np.nonzero(tiles == number)
        fill(area, left=columns.min(), right=columns.max(), top=rows.min(), bottom=rows.max())
    return areas


def _pack_movers(
    layout: Layout, rules: LeafLeapRules
) -> tuple[Array[state.Mover], Array[state.Corner]]:
    movers = blank(state.Mover, len(layout.movers))
    corners, first = blank(state.Corner, sum(len(each.track) for each in layout.movers)), 0
    for record, mover in zip(movers, layout.movers, strict=True):
        _pack_mover(record, corners[first : first + len(mover.track)], mover)
        speed = rules.wasp_speed if mover.is_wasp else rules.platform_speed
        fill(record, first_corner=first, stride=speed * state.DT)
        first += len(mover.track)
    return movers, corners


def _pack_mover(record: state.Mover, corners: Array[state.Corner], mover: Mover) -> None:
    points = (np.array(mover.track) + mover.cell) * float(TILE)
    starts = [0.0, *accumulate(math.dist(*ends) for ends in pairwise(points))]
    for place, (corner, (x, y)) in enumerate(zip(corners, points, strict=True)):
        fill(corner, x=x, y=y, start=starts[place], end=math.inf)
        if place + 1 < len(points):
            across, down = (points[place + 1] - (x, y)) / (starts[place + 1] - starts[place])
            fill(corner, heading_x=across, heading_y=down, end=starts[place + 1])
    (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
    width = mover.width * TILE
    fill(record, left=left, top=top, right=right + width, bottom=bottom + TILE, width=width)
    fill(
        record,
        is_wasp=mover.is_wasp,
        length=starts[-1],
        start=starts[mover.track.index(Cell(0, 0))],
    )
