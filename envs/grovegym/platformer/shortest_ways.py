"""Shortest ways across a grid."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.heap import Entry, drop_cheapest, push
from grovegym.engine.jit import compiled
from grovegym.engine.records import Array, blank

MOVES = ((-1, 0), (1, 0), (0, -1), (0, 1))  # across and down
UPWARDS, DOWNWARDS = 2, 3  # indices into MOVES

Distances = NDArray[np.float64]  # [column, row]
Costs = NDArray[np.float32]  # [move, column, row]: of making that move from that cell


def distances_to(ends: Distances, costs: Costs) -> Distances:
    """`ends` is infinite but for the cells to get to, where it is what is left to pay there."""
    distances = np.array(ends, np.float64, order="C")
    heap = blank(Entry, (len(MOVES) + 1) * distances.size)
    _dijkstra_loop()(distances, np.ascontiguousarray(costs, np.float32), heap)
    return distances


@cache
def _dijkstra_loop() -> Callable[..., None]:
    def dijkstra(distances: Distances, costs: Costs, heap: Array[Entry]) -> None:
        (width, height), size = distances.shape, 0
        for index in range(width * height):
            if distances[index // height, index % height] < np.inf:
                size = push(heap, size, distances[index // height, index % height], index)
        while size > 0:
            distance, column, row = heap[0].cost, heap[0].index // height, heap[0].index % height
            size = drop_cheapest(heap, size)
            for move in range(len(MOVES) if distance == distances[column, row] else 0):
                x, y = column - MOVES[move][0], row - MOVES[move][1]
                if 0 <= x < width and 0 <= y < height:
                    further = distance + costs[move, x, y]
                    if further < distances[x, y]:
                        distances[x, y] = further
                        size = push(heap, size, further, x * height + y)

    return compiled(dijkstra)
