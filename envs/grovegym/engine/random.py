"""A random stream that lives in the state, so that snapshots replay: SplitMix64."""

import numpy as np

from grovegym.engine.jit import inlined, kernel
from grovegym.engine.records import Record

# Every constant is typed: Numba turns uint64 mixed with a signed int into another type.
_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)

STICKING, CHOOSING_RULES, CHOOSING_LEVEL = range(1, 4)  # the purposes of side draws


class Stream(Record):
    counter: np.uint64


@kernel
def uniform(stream: Stream) -> float:
    """Draws a float from 0 up to 1 from a stream, such as `world.episode.random`."""
    stream.counter += _INCREMENT
    return as_share(stream.counter)


@kernel
def side_draw(stream: Stream, purpose: int, index: int) -> float:
    """A float from 0 up to 1 that the stream's present place decides. The stream does not move."""
    place = (stream.counter ^ np.uint64(purpose) * _SECOND_MIX) * _FIRST_MIX
    return as_share((place ^ (place >> np.uint64(32))) + np.uint64(index) * _INCREMENT)


@inlined
def as_share(bits: np.uint64) -> float:
    """Scrambles them into a float from 0 up to 1."""
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MIX
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIX
    bits ^= bits >> np.uint64(31)
    return float(bits >> np.uint64(11)) * 2.0**-53


@kernel
def between(stream: Stream, low: int, high: int) -> int:
    """Draws a whole number from `low` to `high`, both included."""
    return low + int(uniform(stream) * (high - low + 1))
