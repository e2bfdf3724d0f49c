"""Sobol's indices of a function that can be measured only with noise.

The usual estimates square a difference, and so take noise for impact. Here each point is measured
twice, independently, and every product has one factor from each measurement. So noise cancels.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym_agents.evaluation import Z_95

Floats = NDArray[np.float64]


class Index(NamedTuple):
    share: float  # of the function's variance; chance can take it a little below 0
    margin: float  # half the width of its 95% interval


class Indices(NamedTuple):
    total: list[Index]  # for each lever: alone, or together with others
    alone: list[Index]


def sobol_indices(one: Floats, other: Floats) -> Indices | None:
    """None if the function does not vary by more than noise could explain.

    Both measurements have a row for each sample, in SALib's order: a point A, then A with each
    lever in turn taken from a point B, then B.
    """
    one, other = (each - each[:, [0, -1]].mean() for each in (one, other))
    variance = (one * other)[:, [0, -1]].mean(axis=1)
    if variance.mean() <= _margin(variance):
        return None
    step, other_step = (each[:, 1:-1] - each[:, :1] for each in (one, other))
    total = step * other_step / 2  # Jansen's estimate
    alone = (one[:, -1:] * other_step + other[:, -1:] * step) / 2  # Saltelli's
    return Indices(*([_ratio(column, variance) for column in each.T] for each in (total, alone)))


def _ratio(part: Floats, whole: Floats) -> Index:
    """Of two means, with its interval by the delta method."""
    share = float(part.mean() / whole.mean())
    return Index(share, _margin(part - share * whole) / float(whole.mean()))


def _margin(samples: Floats) -> float:
    return float(Z_95 * samples.std(ddof=1) / np.sqrt(len(samples)))
