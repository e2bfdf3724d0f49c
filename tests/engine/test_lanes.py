"""Lanes give the same, compiled and in Python, as a float at a time."""

import numpy as np
import pytest

from grovegym.engine import lanes
from grovegym.engine.jit import compiled
from grovegym.engine.lanes import LANES, Lanes, load, store
from grovegym.engine.records import Record, blank


class Table(Record):
    a: Lanes
    b: Lanes
    out: Lanes


def work(tables):
    table = tables[0]
    a, b = load(table.a), load(table.b)
    lower = lanes.less(a, b)
    blend = lanes.where(lower, lanes.sqrt(lanes.absolute(a)), 2 - lanes.minimum(a, 0.5) / b)
    store(table.out, blend * lanes.maximum(a, b) + 1)
    extremes = lanes.lowest(a), lanes.highest(a)
    return lower, lanes.less_equal(a, b), lanes.first_lane(lower), extremes


@pytest.mark.parametrize("way", [compiled, lambda function: function], ids=["compiled", "python"])
def test_each_lane_is_worked_out_as_a_float(way):
    random, tables, loop = np.random.default_rng(0), blank(Table, 1), way(work)
    for scale in [0.1] * 50 + [-100]:  # in the last, no lane is lower
        a = tables[0].a[:] = random.integers(-2, 5, LANES) / 3
        b = tables[0].b[:] = random.integers(1, 5, LANES) / 3 + min(scale, 0)
        lower = [lane for lane in range(LANES) if a[lane] < b[lane]]
        not_higher = sum(1 << lane for lane in range(LANES) if a[lane] <= b[lane])
        bits = sum(1 << lane for lane in lower)
        assert loop(tables) == (bits, not_higher, min(lower, default=64), (min(a), max(a)))
        assert tables[0].out.tolist() == [
            (np.sqrt(abs(x)) if x < y else 2 - min(x, 0.5) / y) * max(x, y) + 1
            for x, y in zip(a, b, strict=True)
        ]
