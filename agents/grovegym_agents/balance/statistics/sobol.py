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
    varies: bool  # whether the function varies by more than noise could explain


def sobol_indices(one: Floats, other: Floats) -> Indices:
    """Both measurements have a row for each sample, in SALib's order.

    That is a point A, then A with each lever in turn taken from a point B, then B.
    """
    one, other = (each - each.mean() for each in (one, other))
    variance = (one * other).mean(axis=1)
    step, other_step = (each[:, 1:-1] - each[:, :1] for each in (one, other))
    total = step * other_step / 2  # Jansen's estimate
    alone = (one[:, -1:] * other_step + other[:, -1:] * step) / 2  # Saltelli's
    # With few games, no product may be above 0. The interval is still as wide as noise makes it.
    noise = np.square(step - other_step).mean(axis=0) / 4 * Z_95 / np.sqrt(len(step))
    return Indices(
        [_ratio(column, variance, least) for column, least in zip(total.T, noise, strict=True)],
        [_ratio(column, variance, 0.0) for column in alone.T],
        bool(variance.mean() > _margin(variance)),
    )


def _ratio(part: Floats, whole: Floats, least_margin: float) -> Index:
    """Of two means, with its interval by the delta method."""
    if whole.mean() <= 0:
        return Index(0.0, 1.0)
    share = float(part.mean() / whole.mean())
    return Index(share, float(max(_margin(part - share * whole), least_margin) / whole.mean()))


def _margin(samples: Floats) -> float:
    return float(Z_95 * samples.std(ddof=1) / np.sqrt(len(samples)))
