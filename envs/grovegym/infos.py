"""The `info` of a reset or a step, which has the same keys every time, in all three front ends."""

import sys
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.batch import Transitions
from grovegym.engine.loops import Flags
from grovegym.engine.step_config import METRICS, PART_COUNT
from grovegym.levels.batch import VariedBatch

Columns = dict[str, NDArray[Any]]  # each with an item for every env

ACTION_MASK = "action_mask"
_CONVERSIONS = "gymnasium.wrappers.array_conversion"


def columns(batch: VariedBatch, step: Transitions) -> Columns:
    return _columns(batch, step.won, step.metrics, step.parts, step.refusals)


def are_only_views(batch: VariedBatch) -> bool:
    """Whether all of `columns` are views of the step's own arrays, and so follow their changes."""
    return not (batch.contexts.size or batch.can_refuse)


def columns_at_reset(batch: VariedBatch) -> Columns:
    won, parts = np.zeros(batch.size, np.bool_), np.zeros((PART_COUNT, batch.size))
    return _columns(batch, won, batch.metrics(), parts, np.zeros(batch.size, np.int64))


def _columns(
    batch: VariedBatch,
    won: Flags,
    metrics: NDArray[np.int64],
    parts: NDArray[np.float64],
    refusals: NDArray[np.int64],
) -> Columns:
    made: Columns = {"is_success": won}
    for row, key in enumerate(METRICS):  # iterating an array ends in a slow IndexError
        made[key] = metrics[row]
    for key, row in batch.game.reward_keys:
        made[key] = parts[row]
    if batch.contexts.size:
        made["context"] = batch.contexts.copy()
    if batch.can_refuse:
        made["refusal"] = batch.refusal_texts(refusals)
        made[ACTION_MASK] = batch.action_masks()
    return made


def one_info(made: Columns, slot: int) -> dict[str, Any]:
    return {
        key: values.item(slot) if values.ndim == 1 else values[slot].copy()
        for key, values in made.items()
    }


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
