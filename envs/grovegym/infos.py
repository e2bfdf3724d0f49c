"""The `info` of a reset or a step, which has the same keys in all three front ends."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.episode import ENDED_IN_A_WIN
from grovegym.engine.terms import ENDING, FIGURES, PART_COUNT
from grovegym.variety.batch import VariedBatch

Columns = dict[str, NDArray[Any]]  # each with an item for every env


def columns(batch: VariedBatch, figures: NDArray[Any], parts: NDArray[Any]) -> Columns:
    """From those of a step's `Transitions`."""
    made = {"is_success": figures[ENDING] == ENDED_IN_A_WIN}
    made.update(zip(FIGURES, figures, strict=True))
    for key, row in batch.game.reward_keys:
        made[key] = parts[row]
    if batch.contexts.size:
        made["context"] = batch.contexts.copy()
    return made


def columns_at_reset(batch: VariedBatch) -> Columns:
    return columns(batch, batch.figures(), np.zeros((PART_COUNT, batch.size)))


def one_info(made: Columns, slot: int) -> dict[str, Any]:
    return {
        key: values.item(slot) if values.ndim == 1 else values[slot].copy()
        for key, values in made.items()
    }
