"""How far each cell is from a goal, by the moves that the reach allows. This steers the search."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import compiled, kernel
from grovegym.engine.records import Array, Record, blank
from grovegym.platformer.terrain import TILE
from grovegym_agents.platformer.solver.grid import FIRST_COLUMN, FIRST_ROW, Mask, locate
from grovegym_agents.platformer.solver.heap import Entry, drop_cheapest, push
from grovegym_agents.platformer.solver.reach import Reach

# Per px, where running costs 1. Flying costs more, so the shortest way keeps to the ground.
FLYING_COST, VERTICAL_COST = 1.25, 0.5
MOVES = ((-1, 0), (1, 0), (0, 1), (0, -1))

Field = NDArray[np.void]  # of Spot, [column, row]


class Spot(Record):
    distance: float  # from the cell's middle; infinite if no goal can be reached from it
    across_cost: float  # 0 if out of reach
    rises: bool


def distance_field(reach: Reach, goals: Mask) -> Field:
    field = np.asarray(blank(Spot, goals.size)).reshape(goals.shape)
    field["distance"] = np.where(goals & reach.cells, 0.0, np.inf)
    field["across_cost"] = reach.cells * np.where(reach.footholds, 1.0, FLYING_COST)
    field["rises"] = reach.rises
    _dijkstra_loop()(field, blank(Entry, len(MOVES) * int(reach.cells.sum()) + 1))
    return field


@kernel
def distance_at(field: Field, x: float, y: float) -> float:
    """From a point, by way of the middle of its own cell or of the next one."""
    column, row = locate(field, x, y)
    here, best = field[column, row], math.inf
    if here.distance == math.inf:
        return math.inf
    right = (column - FIRST_COLUMN + 0.5) * TILE - x
    lower = max(min((row - FIRST_ROW + 0.5) * TILE - y, TILE), -TILE)
    for across, down in ((0, 0), (-1, 0), (1, 0), (0, 1), (0, -1)):
        if down >= 0 or here.rises:
            way = abs(right + across * TILE) * here.across_cost
            way += abs(lower + down * TILE) * VERTICAL_COST
            best = min(best, way + field[column + across, row + down].distance)
    return best


@cache
def _dijkstra_loop() -> Callable[..., None]:
    def dijkstra(field: Field, heap: Array[Entry]) -> None:
        height, size = field.shape[1], 0
        for index in range(field.size):
            if field[index // height, index % height].distance == 0:
                size = push(heap, size, 0.0, index)
        while size > 0:
            distance, column, row = heap[0].cost, heap[0].index // height, heap[0].index % height
            size = drop_cheapest(heap, size)
            if distance > field[column, row].distance:
                continue
            for across, down in MOVES:
                before = field[column - across, row - down]
                if before.across_cost == 0 or (down < 0 and not before.rises):
                    continue
                further = distance + TILE * (VERTICAL_COST if down else before.across_cost)
                if further < before.distance:
                    before.distance = further
                    size = push(heap, size, further, (column - across) * height + row - down)

    return compiled(dijkstra)
