"""Divides a generator's levels into training, validation and test levels, by what they hold.

Ids alone cannot do that: a generator with few layouts gives the same one for many ids.
"""

from typing import Literal

import numpy as np

from grovegym.engine.jit import inlined
from grovegym.engine.random import as_share

Split = Literal["train", "validation", "test"]

# Each content hash stands for a number from 0 up to 1, and each split has a span of those.
SPANS: dict[Split | None, tuple[float, float]] = {
    None: (0, 1),
    "train": (0, 0.8),
    "validation": (0.8, 0.9),
    "test": (0.9, 1),
}
MOST_DRAWS = 300  # for one reset; a tenth of the levels is missed that often once in 10^13

_FNV_PRIME = np.uint64(0x100000001B3)


@inlined
def hashed(so_far: np.uint64, number: int) -> np.uint64:
    """Adds a number to a content hash, which starts as 0."""
    return (so_far + np.uint64(number + 2**16)) * _FNV_PRIME


@inlined
def is_in_span(content: np.uint64, low: float, high: float) -> bool:
    return low <= as_share(content) < high
