"""Every cell that the hero could possibly get to. What lies outside is proven out of reach.

The hero is taken as a point that keeps its top speed sideways, turns at no cost and never bumps its
head. From each place where it can leave the ground, it may go to any connected cell under one
parabola, which lies above every real flight from there.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import compiled, kernel
from grovegym.engine.records import Array, Record, blank, copy_fields, fill
from grovegym.platformer.layout import AIR
from grovegym.platformer.terrain import TILE
from grovegym_agents.platformer.solver.grid import (
    FIRST_ROW,
    ROWS_BELOW,
    Mask,
    beneath,
    locate,
    row_tops,
)

NO_LAUNCH, FLOOR, UNEVEN, SPRING = range(4)  # each kind's arc contains those before it
MOST_VISITS = 10**8  # of cells; past this, as in very low gravity, the hero is allowed to fly
FLYING_Y = -1e30
ROUNDING = 0.05  # px


class Arc(NamedTuple):
    """Bounds on a flight, from its take-off."""

    rise: float  # px to the top
    hang: float  # s until it starts to fall from there
    dip: float  # px below the take-off at which it can still be rising


@dataclass(frozen=True)
class Limits:
    """Bounds on the hero's movement, in px and s."""

    gravity: float
    run_speed: float
    max_fall_speed: float
    half_width: float
    half_height: float
    step_up: float  # how far below a floor the feet can be, and still end up on it
    deepest: float  # how far below the level the centre can be, alive
    jump: Arc
    bounce: Arc  # contains `jump`


class Start(NamedTuple):
    x: float
    y: float
    arc: Arc


class Site(Record):
    entry_y: float  # to be in this cell, the centre must be at or above this
    highest_y: float  # that the centre can have in it; infinite if out of reach
    visit: np.int32  # the last launch that came here, counted from 1
    kind: np.int8
    launched: bool
    rises: bool  # some flight goes from here to the cell above


class Launch(Record):
    left: int  # the cells that it starts from
    right: int
    row: int
    top_y: float
    lowest_rising_y: float
    hang: float


class Motion(Record):
    gravity: float
    run_speed: float
    max_fall_speed: float
    half_width: float


class Reach:
    """`uneven` cells can be entered, solid or not, and stood in at any height: slopes, mainly.

    In the cells of `springs` something may bounce the hero.
    """

    def __init__(
        self,
        grid: NDArray[np.int8],
        limits: Limits,
        starts: Sequence[Start],
        uneven: Mask,
        springs: Mask,
    ) -> None:
        solid, tops = (grid > AIR) & ~uneven, row_tops(grid)
        deepest = tops[-ROWS_BELOW - 1] + limits.deepest
        is_open = ~solid & (tops <= deepest)
        flat = is_open & beneath(solid) & ~uneven
        standing = TILE - limits.half_height
        sites = np.asarray(blank(Site, grid.size)).reshape(grid.shape)
        entry_y = np.minimum(tops + np.where(flat, standing + limits.step_up, TILE), deepest)
        sites["entry_y"] = np.where(is_open, entry_y + ROUNDING, -np.inf)
        sites["highest_y"] = np.inf
        sites["kind"] = is_open * np.select([springs, uneven, flat], [SPRING, UNEVEN, FLOOR])

        kinds = blank(Launch, SPRING + 1)  # for a cell whose top is at y = 0
        _aim(kinds[FLOOR], limits.jump, standing, standing)
        _aim(kinds[UNEVEN], limits.jump, -limits.half_height, TILE)
        _aim(kinds[SPRING], limits.bounce, 0, TILE)
        launches = blank(Launch, len(starts) + int(np.count_nonzero(sites["kind"])))
        for launch, start in zip(launches, starts, strict=False):
            column, row = locate(grid, start.x, start.y)
            fill(launch, left=column, right=column, row=row)
            _aim(launch, start.arc, start.y, start.y)
        motion = blank(Motion, 1)
        copy_fields(motion[0], limits)
        stack = np.empty((grid.size, 2), np.int64)
        count = _spread_loop()(sites, motion, kinds, launches, len(starts), stack)

        self.highest_y: NDArray[np.float64] = sites["highest_y"]
        self.cells: Mask = np.isfinite(self.highest_y)
        self.rises: Mask = sites["rises"].copy()
        self.footholds: Mask = self.cells & (flat | uneven)
        last = launches[count - 1]
        self.last_stretch = [(column, last.row) for column in (last.left, last.right)]  # its ends


def _aim(launch: Launch, arc: Arc, highest_y: float, lowest_y: float) -> None:
    fill(launch, top_y=highest_y - arc.rise, lowest_rising_y=lowest_y + arc.dip, hang=arc.hang)


@kernel
def _highest_y(launch: Launch, motion: Motion, column: int) -> float:
    """The hero overhangs both the edge that it leaves and the one that it lands on."""
    gap = (max(launch.left - column, column - launch.right) - 1) * TILE - 2 * motion.half_width
    falling = max(max(gap, 0.0) / motion.run_speed - launch.hang, 0.0)
    gaining = min(falling, motion.max_fall_speed / motion.gravity)
    return (
        launch.top_y + motion.gravity * gaining**2 / 2 + motion.max_fall_speed * (falling - gaining)
    )


@kernel
def _add_launch(
    sites: NDArray[np.void], kinds: Array[Launch], launch: Launch, column: int, row: int
) -> None:
    """One launch serves a whole run of like cells."""
    kind = sites[column, row].kind
    launch.left = launch.right = column
    while sites[launch.left - 1, row].kind == kind:
        launch.left -= 1
    while sites[launch.right + 1, row].kind == kind:
        launch.right += 1
    for each in range(launch.left, launch.right + 1):
        sites[each, row].launched = True
    top = (row - FIRST_ROW) * TILE
    launch.row, launch.hang = row, kinds[kind].hang
    launch.top_y = top + kinds[kind].top_y
    launch.lowest_rising_y = top + kinds[kind].lowest_rising_y


@cache
def _spread_loop() -> Callable[..., int]:
    def spread(
        sites: NDArray[np.void],
        motions: Array[Motion],
        kinds: Array[Launch],
        launches: Array[Launch],
        launch_count: int,
        stack: NDArray[np.int64],
    ) -> int:
        motion, done, visits = motions[0], 0, 0
        while done < launch_count:
            launch = launches[done]
            done += 1
            if visits > MOST_VISITS:
                launch.top_y, launch.lowest_rising_y = FLYING_Y, math.inf
            stack[0, 0], stack[0, 1], size = launch.left, launch.row, 1
            while size > 0:
                size -= 1
                column, row = stack[size, 0], stack[size, 1]
                site = sites[column, row]
                if site.highest_y == FLYING_Y:
                    continue  # a flying hero has been here already
                visits += 1
                site.visit = done
                site.highest_y = min(site.highest_y, _highest_y(launch, motion, column))
                if site.kind != NO_LAUNCH and not site.launched:
                    _add_launch(sites, kinds, launches[launch_count], column, row)
                    launch_count += 1
                for across, down in ((-1, 0), (1, 0), (0, 1), (0, -1)):
                    if down < 0 and (row - FIRST_ROW) * TILE > launch.lowest_rising_y:
                        continue
                    beside = sites[column + across, row + down]
                    if _highest_y(launch, motion, column + across) > beside.entry_y:
                        continue
                    site.rises |= down < 0
                    if beside.visit != done:
                        beside.visit = done
                        stack[size, 0], stack[size, 1] = column + across, row + down
                        size += 1
        return launch_count

    return compiled(spread)
