import numpy as np
import pytest

from grovegym.engine.jit import compiled
from grovegym.engine.records import Array, Int8, Record, blank
from grovegym.engine.world import BaseWorld, OwnOrShared, Packer, Shared


class Small(Record):
    value: Int8


class Mixed(BaseWorld):
    own_items: Array[Int8]
    either: OwnOrShared[Small]
    shared_items: Shared[Array[Int8]]
    own: Small
    shared: Shared[Small]


def read_all(row, shared):
    world = Mixed(row, shared)
    records = world.either.value, world.own.value, world.shared.value
    return world.own_items[2], world.shared_items[0], records


def packer_that_shares(*names):
    packer = Packer(Mixed)
    packer.reserve(own_items=3, shared_items=1)
    for name in names:
        packer.share(name, [0] if name.endswith("items") else blank(Small, 1))
    return packer


@pytest.mark.parametrize("more", [(), ("either",)])
def test_kernels_and_python_find_each_field_in_the_same_place(more):
    shared, size = packer_that_shares("shared", "shared_items", *more).build()
    row = np.zeros(size, np.uint8)
    world = Mixed(row, shared)
    world.own_items[2], world.shared_items[0] = 1, 2
    world.either.value, world.own.value, world.shared.value = 3, 4, 5
    assert compiled(read_all)(row, shared) == (1, 2, (3, 4, 5))


@pytest.mark.parametrize("names", [("shared_items",), ("shared", "shared_items", "own")])
def test_a_field_is_shared_only_as_declared(names):
    with pytest.raises(TypeError, match="declared Shared"):
        packer_that_shares(*names).build()
