"""Statistics over a few runs on each of several tasks, as Agarwal et al. (2021) advise.

A sample has a list of scores for each task. Each bootstrap draws runs again within every task.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Sample = Mapping[str, Sequence[float]]
Draws = list[NDArray[Any]]  # for each task, [draw, run]

DRAWS = 5000


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float] | None  # 95%; None where a task has only one run


def interquartile_mean(sample: Sample) -> Estimate:
    """The mean of the middle half of all the scores."""

    def middle(draws: Draws) -> NDArray[Any]:
        ordered = np.sort(np.hstack(draws), axis=1)
        cut = ordered.shape[1] // 4
        return np.asarray(ordered[:, cut : ordered.shape[1] - cut].mean(axis=1))

    return _bootstrap(middle, list(sample.values()))


def chance_of_beating(one: Sample, other: Sample) -> Estimate | None:
    """That a run of one beats a run of the other, on a task that both have. A tie counts half."""
    if not (shared := [task for task in one if task in other]):
        return None

    def chance(draws: Draws) -> NDArray[Any]:
        pairs = zip(draws[: len(shared)], draws[len(shared) :], strict=True)
        signs = [
            np.sign(ours[:, :, None] - theirs[:, None]).mean(axis=(1, 2)) for ours, theirs in pairs
        ]
        return np.asarray((np.mean(signs, axis=0) + 1) / 2)

    return _bootstrap(chance, [sample[task] for sample in (one, other) for task in shared])


def _bootstrap(
    statistic: Callable[[Draws], NDArray[Any]], strata: list[Sequence[float]]
) -> Estimate:
    value = float(statistic([np.array([scores], float) for scores in strata])[0])
    if min(map(len, strata)) < 2:
        return Estimate(value, None)
    random = np.random.default_rng(0)
    draws = statistic([random.choice(scores, (DRAWS, len(scores))) for scores in strata])
    low, high = np.percentile(draws, (2.5, 97.5)).tolist()
    return Estimate(value, (low, high))
