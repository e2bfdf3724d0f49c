"""How far each cell is from a goal, by the moves that the reach allows. This steers the search."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import kernel
from grovegym.engine.records import Array, Float32, Record, blank, fill
from grovegym.platformer.shortest_ways import DOWNWARDS, MOVES, UPWARDS, Distances, distances_to
from grovegym.platformer.terrain import TILE
from grovegym_agents.platformer.solver.grid import FIRST_COLUMN, FIRST_ROW, Mask, locate, overhead
from grovegym_agents.platformer.solver.reach import Reach

# Per px, where running costs 1. Flying costs more, so the shortest way keeps to the ground.
FLYING_COST, VERTICAL_COST = 1.25, 0.5
AIR_JUMP_COST = 4.0  # to rise where only a falling hero's air jump can, which may not go far
NO_WAY = 1e5  # px; added where the only way on may be to lose a life

Field = NDArray[np.void]  # of Spot, [column, row]


class Spot(Record):
    distance: float  # from the cell's middle; infinite if no goal can be reached from it
    across_cost: Float32  # 0 if out of reach
    rises: bool


class Transition(Record):
    """From one stage to the next, once a key is taken or a door is open."""

    stage: int
    keys: int  # bits, of which one is set here or in `doors`
    doors: int
    next_stage: int


class Guide(NamedTuple):
    """A field for each stage of the way. A level with no doors has one stage."""

    fields: NDArray[np.void]  # [stage, column, row]
    transitions: Array[Transition]  # in order of stage, and each leads to a later one


def guide_of(fields: Sequence[Field], transitions: Sequence[dict[str, int]] = ()) -> Guide:
    packed = blank(Transition, len(transitions))
    for record, transition in zip(packed, transitions, strict=True):
        fill(record, **transition)
    return Guide(np.array(fields), packed)


def distance_field(reach: Reach, goals: Mask) -> Field:
    return field_to(reach, np.where(goals & reach.cells, 0.0, np.inf))


def field_to(reach: Reach, ends: Distances) -> Field:
    """`ends` has what is left to go at each cell to get to. One may lie just outside the reach."""
    outside = np.isfinite(ends) & ~reach.cells
    field = np.asarray(blank(Spot, ends.size)).reshape(ends.shape)
    field["across_cost"] = (reach.cells | outside) * np.where(reach.footholds, 1.0, FLYING_COST)
    field["rises"] = reach.rises | overhead(outside)
    costs = np.empty((len(MOVES), *ends.shape), np.float32)
    costs[:] = TILE * field["across_cost"]
    costs[DOWNWARDS] = TILE * VERTICAL_COST
    costs[UPWARDS] = np.where(field["rises"], TILE * VERTICAL_COST, np.inf)
    costs[UPWARDS, reach.rises_late] = TILE * AIR_JUMP_COST
    costs[:, ~reach.cells] = np.inf
    field["distance"] = distances_to(ends, costs)
    return field


@kernel
def stage_of(transitions: Array[Transition], keys: int, doors: int) -> int:
    stage = 0
    for transition in transitions:
        if transition.stage == stage and (transition.keys & keys or transition.doors & doors):
            stage = transition.next_stage
    return stage


@kernel
def distance_at(guide: Guide, place: Any) -> float:
    """From a Pose or a Node, by way of the middle of its own cell or of the next one."""
    field = guide.fields[stage_of(guide.transitions, place.keys, place.doors)]
    column, row = locate(field, place.x, place.y)
    here, best = field[column, row], math.inf
    if here.distance == math.inf:
        return math.inf
    right = (column - FIRST_COLUMN + 0.5) * TILE - place.x
    lower = max(min((row - FIRST_ROW + 0.5) * TILE - place.y, TILE), -TILE)
    for across, down in ((0, 0), (-1, 0), (1, 0), (0, 1), (0, -1)):
        if down >= 0 or here.rises:
            way = abs(right + across * TILE) * here.across_cost
            way += abs(lower + down * TILE) * VERTICAL_COST
            best = min(best, way + field[column + across, row + down].distance)
    return best
