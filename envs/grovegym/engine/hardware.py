"""What the processor can do in an instruction or two, and Numba has no word for.

Each body says what is meant. Where it can, the compiler puts the instructions in its place.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import instruction
from grovegym.engine.records import Array, Bytes

Number = TypeVar("Number", int, float)

LANES = 8
CACHE_LINE = 64  # bytes


@instruction(LANES)
def scale_bytes(
    out: NDArray[np.float32], at: int, source: Array[int], start: int, top: int
) -> None:
    """Writes LANES int8s from `source[start]` to `out[at]` as shares of `top`, capped at 1."""
    for lane in range(LANES):
        out[at + lane] = np.float32(min(source[start + lane], top)) * np.float32(1 / top)


@instruction()
def prefetch(items: Array[Any], index: int) -> None:
    """Starts to load an item into the cache. It changes nothing, and any index is safe."""


@instruction()
def choose(condition: bool, if_true: Number, if_false: Number) -> Number:
    """A conditional with no branch, for a condition that the processor could not predict."""
    return if_true if condition else if_false


@instruction()
def seldom(condition: bool) -> bool:
    """For an `if` that must stay a branch, so that the processor runs on before it is known."""
    return condition


@instruction()
def expecting(guess: int, value: int) -> int:
    """Returns `value`. Until that is worked out, the processor runs on with the guess."""
    return value


@instruction()
def fetch_and_add(counters: NDArray[np.int64], index: int, amount: int) -> int:
    """Returns the old value. Compiled, it is one step that no other thread can come between."""
    counters[index] += amount
    return int(counters[index] - amount)


def pixel_store(channels: int, count: int) -> Callable[[Bytes, int, int], None]:
    """A kernel that writes `count` pixels of one value, 0xRRGGBB or a grey, from a byte onwards."""

    @instruction(channels, count)
    def store_pixels(pixels: Bytes, at: int, value: int) -> None:
        for byte in range(channels * count):
            pixels[at + byte] = value >> 8 * (channels - 1 - byte % channels) & 0xFF

    return store_pixels
