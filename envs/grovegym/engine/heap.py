"""A binary heap in a fixed array, since kernels cannot allocate. The caller keeps its size."""

from grovegym.engine.jit import kernel
from grovegym.engine.records import Array, Record


class Entry(Record):
    cost: float
    index: int


@kernel
def push(heap: Array[Entry], size: int, cost: float, index: int) -> int:
    """Returns the new size. Among equal costs, the newest tends to come out first."""
    slot = size
    while slot > 0 and heap[(slot - 1) // 2].cost >= cost:
        parent = heap[(slot - 1) // 2]
        heap[slot].cost, heap[slot].index = parent.cost, parent.index
        slot = (slot - 1) // 2
    heap[slot].cost, heap[slot].index = cost, index
    return size + 1


@kernel
def drop_cheapest(heap: Array[Entry], size: int) -> int:
    """Removes `heap[0]`, and returns the new size."""
    size -= 1
    cost, index, slot = heap[size].cost, heap[size].index, 0
    while 2 * slot + 1 < size:
        child = 2 * slot + 1
        if child + 1 < size and heap[child + 1].cost < heap[child].cost:
            child += 1
        if heap[child].cost >= cost:
            break
        heap[slot].cost, heap[slot].index = heap[child].cost, heap[child].index
        slot = child
    heap[slot].cost, heap[slot].index = cost, index
    return size
