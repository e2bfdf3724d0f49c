"""Lets an `info` that holds text pass Gymnasium's NumpyToTorch and ArrayConversion wrappers.

On their own they garble a text, and fail on the array of objects in which a vector env keeps texts.
"""

import sys
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np

_CONVERSIONS = "gymnasium.wrappers.array_conversion"


def allow_text_in_infos() -> None:
    """Call it at each reset. The module needs another package, so only a wrapper imports it."""
    if _CONVERSIONS in sys.modules:
        _register(sys.modules[_CONVERSIONS].array_conversion)


@cache
def _register(convert: Any) -> None:
    convert_numbers = convert.dispatch(Iterable)

    def convert_array(array: Any, *target: Any, **named: Any) -> Any:
        if array.dtype != object:
            return convert_numbers(array, *target, **named)
        return np.fromiter((convert(item, *target, **named) for item in array), object)

    convert.register(np.ndarray, convert_array)
    convert.register(str, lambda text, *target, **named: text)
