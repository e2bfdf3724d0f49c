"""Shortest ways across a grid, and a short way past several places."""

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


def plan_tour(costs: NDArray[np.float64], count: int) -> list[int]:
    """That many places, in an order that is cheap to visit on the way from a start to an end.

    `costs[from, to]` is finite. Its last row is for the start, and its last column for the end.
    Each place is put where it adds the least, so one with no way back comes after the others.
    """
    ends = len(costs) - 1
    tour, left = [ends, ends], np.arange(ends)
    for _ in range(count):
        before, after = np.array(tour[:-1]), np.array(tour[1:])
        added = costs[before][:, left].T + costs[left][:, after] - costs[before, after]
        least = added.min(axis=1)
        # If all are needed, the furthest go in first, which leaves no stragglers for the end.
        choice = least.argmax() if count == ends else least.argmin()
        tour.insert(int(added[choice].argmin()) + 1, int(left[choice]))
        left = np.delete(left, choice)
    return tour[1:-1]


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
