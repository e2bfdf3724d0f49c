"""Every cell that the hero could possibly get to. What lies outside is proven out of reach.

The hero is taken as a point that keeps its top speed sideways, turns at no cost and never bumps its
head. From each place where it can leave the ground, it may go to any connected cell under one
parabola, which lies above every real flight from there. A wall counts as such a place, if the hero
can jump off it. Air jumps make the parabola higher and wider.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import compiled, kernel
from grovegym.engine.records import Array, Record, blank, fill
from grovegym.platformer.jump import Arc, JumpModel, Limits, drop_after
from grovegym.platformer.pieces import AIR
from grovegym.platformer.terrain import TILE
from grovegym_agents.platformer.solver.grid import (
    FIRST_ROW,
    ROWS_BELOW,
    Mask,
    around,
    beneath,
    locate,
    overhead,
    row_tops,
)

NO_LAUNCH, FLOOR, UNEVEN, BOUNCE, SPRING = 0, 1, 2, 4, 8  # bits; any other arc contains FLOOR's
MOST_VISITS = 10**8  # of cells; past this, as in very low gravity, the hero is allowed to fly
FLYING_Y = -1e30
ROUNDING = 0.05  # px


class Start(NamedTuple):
    x: float
    y: float
    arc: Arc


@dataclass(frozen=True)
class Footing:
    """What there is besides solid tiles and air. Each is a mask of the grid, or False."""

    uneven: Any = np.False_  # can be entered, solid or not, and stood in at any height: slopes
    ledges: Any = np.False_  # can be entered, and stood on
    ladders: Any = np.False_  # can be held with any part of the body
    walls: Any = np.False_  # beside a wall that can be jumped off, with any part of the body
    bouncy: Any = np.False_  # an enemy may touch a hero whose centre is here
    springs: Any = np.False_
    hazards: Any = np.False_
    deadly: Any = np.False_  # the hazards that no hero can pass


class Site(Record):
    entry_y: float  # to be in this cell, the centre must be at or above this
    launch_y: float  # and to take off from it, at or above this
    highest_y: float  # that the centre can have in it; infinite if out of reach
    visit: np.int32  # the last launch that came here, counted from 1
    kind: np.int8
    launched: bool
    deadly: bool
    rises: bool  # some flight goes from here to the cell above
    rises_early: bool  # and does so without first falling below its take-off


class Launch(Record):
    left: int  # the cells that it starts from
    right: int
    row: int
    top_y: float
    lowest_rising_y: float
    hang: float


class Reach:
    def __init__(
        self, grid: NDArray[np.int8], limits: Limits, starts: Sequence[Start], footing: Footing
    ) -> None:
        sites, kinds = _sites(grid, limits, footing), _kinds(limits)
        launches = blank(Launch, len(starts) + int(np.count_nonzero(sites["kind"])))
        for launch, start in zip(launches, starts, strict=False):
            column, row = locate(grid, start.x, start.y)
            fill(launch, left=column, right=column, row=row)
            _aim(launch, limits, [(start.arc, start.y, start.y)])
        # A flight of n jumps falls least if they share the time equally, as if by 1/n of gravity.
        model, air_rise = limits.model, float(limits.model.air_jumps * limits.air_jump.rise)
        numbers = model._replace(fall_gravity=model.fall_gravity / (model.air_jumps + 1))
        motion = tuple(map(float, numbers)), float(limits.half_width), air_rise
        queue = np.empty((2 * grid.size + 1, 3), np.int32)
        count = _spread_loop()(sites, *motion, kinds, launches, len(starts), queue)

        self.highest_y: NDArray[np.float64] = sites["highest_y"].copy()
        self.cells: Mask = np.isfinite(self.highest_y) & ~sites["deadly"]
        self.rises: Mask = sites["rises"].copy()
        self.rises_late: Mask = self.rises & ~sites["rises_early"]  # only by an air jump
        solid = (grid > AIR) & ~footing.uneven
        holds = beneath(solid | footing.ledges) | footing.uneven | footing.ladders
        self.footholds: Mask = self.cells & holds & sites["launched"]
        self.meets_harm = bool(
            (self.cells & footing.bouncy).any()
            or (around(self.cells) & footing.hazards).any()
            or self.cells[:, -ROWS_BELOW - 1 :].any()
        )
        last = launches[count - 1]
        self.last_stretch = [(column, last.row) for column in (last.left, last.right)]  # its ends

    def touches(self, column: int, row: int, lowest_y: float) -> bool:
        """Whether the hero may touch a thing in that cell, which takes a centre up at `lowest_y`.

        A hero that touches it overlaps its column, so the reach has it in that column.
        """
        return bool(self.highest_y[column, row - 1 : row + 2].min() <= lowest_y + ROUNDING)


def _sites(grid: NDArray[np.int8], limits: Limits, footing: Footing) -> NDArray[np.void]:
    solid, tops = (grid > AIR) & ~footing.uneven, row_tops(grid)
    deepest = tops[-ROWS_BELOW - 1] + limits.deepest
    is_open = ~solid & (tops <= deepest)
    standing = tops + TILE - limits.half_height + limits.step_up
    entry_y = np.where(beneath(solid) & ~footing.uneven, standing, tops + TILE)
    holds = is_open & (footing.ladders | footing.walls)
    sure = UNEVEN * (holds | footing.uneven) | BOUNCE * footing.bouncy | SPRING * footing.springs
    floors, grips = beneath(solid | footing.ledges), overhead(holds)
    kind = np.where(grips, sure | UNEVEN, np.where(sure, sure, FLOOR * floors))
    launch_y = np.where(sure, np.inf, np.where(floors, standing, tops + limits.half_height))

    sites = np.asarray(blank(Site, grid.size)).reshape(grid.shape)
    sites["entry_y"] = np.where(is_open, np.minimum(entry_y, deepest) + ROUNDING, -np.inf)
    sites["launch_y"], sites["highest_y"] = launch_y + ROUNDING, np.inf
    sites["kind"], sites["deadly"] = kind * (is_open & ~footing.deadly), footing.deadly
    return sites


def _kinds(limits: Limits) -> Array[Launch]:
    """A launch for each set of bits, from a cell whose top is at y = 0."""
    standing = TILE - limits.half_height
    flights = {
        FLOOR: (limits.jump, standing, standing),
        UNEVEN: (limits.jump, -limits.half_height, TILE),
        BOUNCE: (limits.bounce, 0.0, TILE),
        SPRING: (limits.spring, 0.0, TILE),
    }
    kinds = blank(Launch, 2 * SPRING)
    for bits in range(1, len(kinds)):
        _aim(kinds[bits], limits, [flight for bit, flight in flights.items() if bits & bit])
    return kinds


def _aim(launch: Launch, limits: Limits, flights: Sequence[tuple[Arc, float, float]]) -> None:
    """Makes the launch bound all these flights: each an arc, and its take-off's range of y."""
    higher, longer, _ = np.multiply(limits.air_jump, limits.model.air_jumps)
    launch.top_y = min(highest_y - arc.rise for arc, highest_y, _ in flights) - higher
    launch.lowest_rising_y = max(lowest_y + arc.dip for arc, _, lowest_y in flights)
    launch.hang = max(arc.hang for arc, _, _ in flights) + longer


@kernel
def _highest_y(launch: Launch, jump: JumpModel, half_width: float, column: int) -> float:
    """The hero overhangs both the edge that it leaves and the one that it lands on."""
    gap = (max(launch.left - column, column - launch.right) - 1) * TILE - 2 * half_width
    falling = max(max(gap, 0.0) / jump.run_speed - launch.hang, 0.0)
    return launch.top_y + drop_after(jump, falling)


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
        model: Any,  # a JumpModel as a plain tuple
        half_width: float,
        air_rise: float,  # px that all the air jumps give
        kinds: Array[Launch],
        launches: Array[Launch],
        launch_count: int,
        queue: NDArray[np.int32],  # of cells, each with the lowest row on the way to it
    ) -> int:
        """A flight that has fallen can only rise by its air jumps, so high ways are tried first."""
        jump, done, visits = JumpModel(*model), 0, 0
        while done < launch_count:
            launch = launches[done]
            done += 1
            if visits > MOST_VISITS:
                launch.top_y, launch.lowest_rising_y = FLYING_Y, math.inf
            first, end = sites.size, sites.size + 1
            queue[first, 0], queue[first, 1], queue[first, 2] = launch.left, launch.row, launch.row
            while first < end:
                column, row, lowest_row = queue[first, 0], queue[first, 1], queue[first, 2]
                first += 1
                lowest_y = (lowest_row - FIRST_ROW) * TILE
                has_fallen = lowest_y > launch.lowest_rising_y
                ceiling_y = lowest_y - air_rise if has_fallen and air_rise > 0 else -math.inf
                site = sites[column, row]
                if site.highest_y == FLYING_Y:
                    continue  # a flying hero has been here already
                visits += 1
                site.visit = done
                highest_y = max(_highest_y(launch, jump, half_width, column), ceiling_y)
                site.highest_y = min(site.highest_y, highest_y)
                if site.deadly:
                    continue
                if site.kind != NO_LAUNCH and not site.launched and site.highest_y <= site.launch_y:
                    _add_launch(sites, kinds, launches[launch_count], column, row)
                    launch_count += 1
                for across, down in ((-1, 0), (1, 0), (0, 1), (0, -1)):
                    if down < 0 and has_fallen and air_rise == 0:
                        continue
                    beside = sites[column + across, row + down]
                    highest_y = _highest_y(launch, jump, half_width, column + across)
                    if max(highest_y, ceiling_y) > beside.entry_y:
                        continue
                    site.rises |= down < 0
                    site.rises_early |= down < 0 and not has_fallen
                    if beside.visit != done:
                        beside.visit = done
                        if air_rise > 0 and row + down > lowest_row:
                            slot, end = end, end + 1
                        else:
                            slot = first = first - 1
                        queue[slot, 0], queue[slot, 1] = column + across, row + down
                        queue[slot, 2] = max(lowest_row, row + down) if air_rise > 0 else row + down
        return launch_count

    return compiled(spread)
