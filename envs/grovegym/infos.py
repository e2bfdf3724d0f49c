"""The `info` of a reset or a step, which has the same keys in all three front ends."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.loops import Flags
from grovegym.engine.terms import FIGURES, PART_COUNT
from grovegym.variety.batch import VariedBatch

Columns = dict[str, NDArray[Any]]  # each with an item for every env


def columns(batch: VariedBatch, won: Flags, figures: NDArray[Any], parts: NDArray[Any]) -> Columns:
    """From those of a step's `Transitions`."""
    made = {"is_success": won}
    for row, key in enumerate(FIGURES):  # iterating an array ends in a slow IndexError
        made[key] = figures[row]
    for key, row in batch.game.reward_keys:
        made[key] = parts[row]
    if batch.contexts.size:
        made["context"] = batch.contexts.copy()
    return made


def columns_at_reset(batch: VariedBatch) -> Columns:
    won = np.zeros(batch.size, np.bool_)
    return columns(batch, won, batch.figures(), np.zeros((PART_COUNT, batch.size)))


def one_info(made: Columns, slot: int) -> dict[str, Any]:
    return {
        key: values.item(slot) if values.ndim == 1 else values[slot].copy()
        for key, values in made.items()
    }
