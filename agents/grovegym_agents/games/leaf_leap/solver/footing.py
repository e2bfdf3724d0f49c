"""Masks of where Leaf Leap's hero can stand, climb, bounce or be hurt, for `Reach`.

`Reach` proves cells unreachable, so the masks err in the hero's favour. They are [column, row],
unless marked. A `row: Bytes` is one env's state, not a row of tiles.
"""

from collections.abc import Callable, Iterable
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import compiled
from grovegym.engine.records import Bytes
from grovegym.games.leaf_leap.beetles import BeetleStep, patrol
from grovegym.games.leaf_leap.game import LeafLeap
from grovegym.games.leaf_leap.state import (
    BEETLE_HEIGHT,
    BEETLE_WIDTH,
    DT,
    HERO_WIDTH,
    PIT_DEPTH,
    TICKS_PER_SECOND,
    World,
)
from grovegym.platformer import pieces as tiles
from grovegym.platformer.layout import Layout, Mover
from grovegym.platformer.terrain import TILE
from grovegym_agents.platformer.solver.grid import (
    FIRST_COLUMN,
    FIRST_ROW,
    Mask,
    beneath,
    locate,
    overhead,
    to_grid,
)
from grovegym_agents.platformer.solver.reach import Footing

LONGEST_DROP = 60 * TICKS_PER_SECOND  # ticks for which a falling beetle is simulated


def widened(mask: Mask, cells: int) -> Mask:
    """Dilates the mask by that many cells in every direction, diagonals included."""
    wide = mask.copy()
    for view in (wide, wide.T):
        for _ in range(cells):
            view[1:] |= view[:-1].copy()
            view[:-1] |= view[1:].copy()
    return wide


def swept(layout: Layout, movers: Iterable[Mover]) -> Mask:
    """[row, column]: the cells that these movers pass through, wholly or in part."""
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


def footing_of(game: LeafLeap, row: Bytes, grid: NDArray[np.int8]) -> Footing:
    """`grid` is the level's tiles, with air in place of the doors that may be open."""
    bouncy = _near_beetles(game, row.copy(), grid)
    rules = game.rules
    if not (game.is_extended or rules.wall_jump):
        return Footing(bouncy=bouncy)
    layout = game.layout(game.world(row))
    blocks = to_grid((layout.tiles >= tiles.GROUND) & rules.wall_jump, False)
    walls = np.roll(blocks, 1, axis=0) | np.roll(blocks, -1, axis=0)
    if not game.is_extended:
        return Footing(bouncy=bouncy, walls=walls)

    def sweep(is_chosen: Callable[[Mover], bool]) -> Mask:
        return to_grid(swept(layout, filter(is_chosen, layout.movers)), False)

    ferries = sweep(lambda mover: not mover.is_wasp and _is_horizontal(mover))
    lifts = sweep(lambda mover: not mover.is_wasp and not _is_horizontal(mover))
    wasps, springs = sweep(lambda mover: mover.is_wasp), grid == tiles.SPRING
    spikes = np.isin(grid, tiles.HAZARDS)
    # In px a tick. If this is its own width or more, the hero may slip between diagonal spikes.
    stride = max(rules.run_speed * DT, TILE / 2) + rules.platform_speed * DT
    # No jump starts in a deadly cell, so a lift among spikes also counts in the cell above.
    lifts |= beneath(lifts & spikes)
    return Footing(
        uneven=np.isin(grid, tiles.SLOPES) | (lifts & (grid <= tiles.AIR)),
        ledges=ferries | np.isin(grid, tiles.LEDGES) | (to_grid(layout.tiles) == tiles.DOOR),
        ladders=grid == tiles.LADDER,
        walls=walls | beneath(walls & spikes),
        bouncy=bouncy | overhead(bouncy) | wasps | overhead(wasps) | beneath(wasps & spikes),
        springs=springs | overhead(springs),
        deadly=np.isin(grid, (tiles.SPIKES, tiles.HANGING_SPIKES)) & (stride < HERO_WIDTH),
        hazards=spikes,
    )


def _is_horizontal(mover: Mover) -> bool:
    return all(one.row == other.row for one, other in pairwise(mover.track))


def _near_beetles(game: LeafLeap, row: Bytes, grid: NDArray[Any]) -> Mask:
    """The cells in which the hero's centre can be as it touches a beetle. Changes `row`."""
    cells, world = np.zeros(grid.shape, bool), game.world(row)
    beetles = np.asarray(world.beetles)[: world.level.beetle_count]
    if (beetles["alive"] & ~beetles["settled"]).any():
        _drop_loop(game.beetle_step)(row, game.shared, cells)
    # A settled beetle has landed on a platform, and patrols it within known bounds.
    settled = beetles[beetles["alive"] & beetles["settled"]]
    for left, right, top, bottom in set(
        settled[["left", "right", "top_row", "bottom_row"]].tolist()
    ):
        first, end = FIRST_COLUMN + int(left) // TILE, FIRST_COLUMN + int(right) // TILE
        cells[first - 1 : end + 1, max(FIRST_ROW + top, 0) : FIRST_ROW + bottom + 1] = True
    return cells


@cache
def _drop_loop(beetle_step: BeetleStep) -> Callable[[Bytes, Bytes, Mask], None]:
    def drop_beetles(row: Bytes, shared: Bytes, cells: Mask) -> None:
        """Lets the beetles that start in the air fall, and marks the cells around their way."""
        world = World(row, shared)
        lost_y = world.level.rows * TILE + PIT_DEPTH + 2 * TILE
        for beetle in world.beetles[: world.level.beetle_count]:
            for tick in range(LONGEST_DROP + 1):
                if beetle.settled or not beetle.alive or beetle.y > lost_y:
                    break
                x, y = beetle.x + BEETLE_WIDTH / 2, beetle.y + BEETLE_HEIGHT / 2
                column, line = locate(cells, x, y)
                near = 1 if tick < LONGEST_DROP else cells.size  # it could end up anywhere
                for across in range(max(column - near, 0), min(column + near + 1, len(cells))):
                    for down in range(max(line - near, 0), min(line + near + 1, cells.shape[1])):
                        cells[across, down] = True
                patrol(world, beetle, beetle_step)

    return compiled(drop_beetles, beetle_step.__name__)
