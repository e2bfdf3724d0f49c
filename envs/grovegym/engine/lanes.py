"""SIMD: eight floats at a time, for a kernel that does the same to many things.

A record's field of type `Lanes` is indexed as an array is. `load` makes a value of it, which takes
+, -, * and /, and the functions below. A number stands for itself in every lane, and each lane is
rounded as a lone float would be. A set of lanes is an int, with a bit for each.
"""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.compiler.digest import INSTRUCTIONS
from grovegym.engine.compiler.lanes import LANES as LANES
from grovegym.engine.compiler.lanes import register_operation

Lanes = Annotated[NDArray[np.float64], np.dtype((np.float64, LANES))]
Function = TypeVar("Function", bound=Callable[..., Any])

_BITS = 1 << np.arange(LANES)


def _operation(function: Function) -> Function:
    """Its body runs only in Python."""
    INSTRUCTIONS[function] = ()
    register_operation(function)
    return function


@_operation
def load(field: Lanes) -> Lanes:
    return field.copy()


@_operation
def store(field: Lanes, lanes: Lanes | float) -> None:
    field[:] = lanes


@_operation
def less(first: Lanes | float, second: Lanes | float) -> int:
    return int((_BITS * np.less(first, second)).sum())


@_operation
def less_equal(first: Lanes | float, second: Lanes | float) -> int:
    return int((_BITS * np.less_equal(first, second)).sum())


@_operation
def where(chosen: int, if_chosen: Lanes | float, otherwise: Lanes | float) -> Lanes:
    return np.where(_BITS & chosen, if_chosen, otherwise)


@_operation
def minimum(first: Lanes, second: Lanes | float) -> Lanes:
    return np.minimum(first, second)


@_operation
def maximum(first: Lanes, second: Lanes | float) -> Lanes:
    return np.maximum(first, second)


@_operation
def lowest(lanes: Lanes) -> float:
    return float(lanes.min())


@_operation
def highest(lanes: Lanes) -> float:
    return float(lanes.max())


@_operation
def absolute(lanes: Lanes) -> Lanes:
    return np.abs(lanes)


@_operation
def sqrt(lanes: Lanes) -> Lanes:
    return np.sqrt(lanes)


@_operation
def first_lane(chosen: int) -> int:
    """64 if there is none. `chosen & (chosen - 1)` is the set without it."""
    return (int(chosen) & -int(chosen) or 2**64).bit_length() - 1
