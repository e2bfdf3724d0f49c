"""Statistics over a few runs on each of several tasks, as Agarwal et al. (2021) advise.

A sample has a list of scores for each task. Each bootstrap draws runs again within every task.
Tasks that test the same runs get the same draws, since their scores are not independent.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Sample = Mapping[str, Sequence[float]]
RunsOf = Callable[[str], Hashable]  # equal for tasks that test the same runs, in the same order
Draws = list[NDArray[Any]]  # for each task, [draw, run]

DRAWS = 5000


class Estimate(NamedTuple):
    value: float
    interval: tuple[float, float] | None  # 95%; None where a task has only one run


def interquartile_mean(sample: Sample, runs_of: RunsOf = str) -> Estimate:
    """The mean of the middle half of all the scores."""

    def middle(draws: Draws) -> NDArray[Any]:
        ordered = np.sort(np.hstack(draws), axis=1)
        cut = ordered.shape[1] // 4
        return np.asarray(ordered[:, cut : ordered.shape[1] - cut].mean(axis=1))

    return _bootstrap(middle, [(runs_of(task), scores) for task, scores in sample.items()])


def chance_of_beating(one: Sample, other: Sample, runs_of: RunsOf = str) -> Estimate | None:
    """That a run of one beats a run of the other, on a task that both have. A tie counts half."""
    if not (shared := [task for task in one if task in other]):
        return None

    def chance(draws: Draws) -> NDArray[Any]:
        pairs = zip(draws[: len(shared)], draws[len(shared) :], strict=True)
        signs = [
            np.sign(ours[:, :, None] - theirs[:, None]).mean(axis=(1, 2)) for ours, theirs in pairs
        ]
        return np.asarray((np.mean(signs, axis=0) + 1) / 2)

    sides = enumerate((one, other))
    return _bootstrap(
        chance, [((side, runs_of(task)), sample[task]) for side, sample in sides for task in shared]
    )


def mean_over_levels(win_rates: Sequence[float]) -> Estimate:
    """Of one policy. Its interval draws the levels again."""
    return _bootstrap(lambda draws: draws[0].mean(axis=1), [("", win_rates)])


def _bootstrap(
    statistic: Callable[[Draws], NDArray[Any]], strata: list[tuple[Hashable, Sequence[float]]]
) -> Estimate:
    value = float(statistic([np.array([scores], float) for _, scores in strata])[0])
    sizes = {runs: len(scores) for runs, scores in strata}
    if min(sizes.values()) < 2:
        return Estimate(value, None)
    random = np.random.default_rng(0)
    picks = {runs: random.integers(size, size=(DRAWS, size)) for runs, size in sizes.items()}
    draws = statistic([np.asarray(scores)[picks[runs]] for runs, scores in strata])
    low, high = np.percentile(draws, (2.5, 97.5)).tolist()
    return Estimate(value, (low, high))
