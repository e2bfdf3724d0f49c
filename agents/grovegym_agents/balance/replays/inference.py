"""Which habits fit some clues, by synthetic likelihood. Each habit is scaled to run from 0 to 1.

Bots with habits drawn from a box play the recorded levels. A quadratic in the habits is fitted
to their clues, and what it leaves is taken as normal noise. That gives any habits a likelihood.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym_agents.balance.kit import OUTCOMES

Floats = NDArray[np.float64]

DRAWS, CHAINS, STEPS = 20_000, 400, 120
SHRINKAGE = 0.02  # of each clue's variance, added to it, as the covariance is only estimated
LEAST_VARIANCE = 0.01  # so that a clue which the bots never showed is not impossible
USUAL_MISFIT = 2.0  # χ² for each clue, up to which a player is one that the bots can be
BOX_WIDTH = 3.0  # standard deviations on each side of the estimate, for the next box
NARROWEST_BOX = 0.25
GRADE_SPREAD = 0.13  # of each habit around a grade's


class Box(NamedTuple):
    low: Floats
    high: Floats

    def draw(self, random: np.random.Generator, *shape: int) -> Floats:
        return np.asarray(random.uniform(self.low, self.high, (*shape, len(self.low))))


class Estimate(NamedTuple):
    samples: Floats  # [sample, habit], from the posterior; those that lose the fewest lives first
    misfit: float  # about 1 if the clues are like a bot's
    surprise: float  # minus twice the log likelihood of the best habits, to compare styles

    @property
    def centre(self) -> Floats:
        return np.asarray(self.samples.mean(axis=0))

    def box(self) -> Box:
        half = np.clip(BOX_WIDTH * self.samples.std(axis=0), NARROWEST_BOX / 2, 0.5)
        middle = np.clip(self.centre, half, 1 - half)
        return Box((middle - half).round(2), (middle + half).round(2))


class Emulator:
    """`habits` and `clues` are [level, game, ...]. Each level has its own mean.

    Beforehand, a player is as likely to be near one of the `grades` as to be anywhere.
    """

    def __init__(self, box: Box, habits: Floats, clues: Floats, grades: Floats) -> None:
        self._box, self._grades = box, grades
        terms = self._terms(habits)
        self._games, width = terms[..., 0].size, terms.shape[-1]
        x, y = (each - each.mean(axis=1, keepdims=True) for each in (terms, clues))
        x, y = x.reshape(self._games, -1), y.reshape(self._games, -1)
        self._slopes = np.linalg.solve(x.T @ x + np.eye(width), x.T @ y)
        self._means = clues.mean(axis=1) - terms.mean(axis=1) @ self._slopes
        rest = y - x @ self._slopes
        noise = rest.T @ rest / max(self._games - len(clues) - width, 1)
        self._noise = noise + np.diag(SHRINKAGE * np.diag(noise) + LEAST_VARIANCE)

    def _terms(self, habits: Floats) -> Floats:
        low, high = self._box
        scaled = (2 * habits - low - high) / (high - low)
        one, other = np.triu_indices(len(low))
        return np.concatenate([scaled, scaled[..., one] * scaled[..., other]], axis=-1)

    def _rarity(self, habits: Floats) -> Floats:
        """Minus twice the logarithm of the prior density."""
        squares = (((habits[:, None] - self._grades) / GRADE_SPREAD) ** 2).sum(axis=2)
        near = np.exp(-squares / 2) / (GRADE_SPREAD * np.sqrt(2 * np.pi)) ** habits.shape[1]
        return np.asarray(-2 * np.log1p(near.sum(axis=1) / max(len(self._grades), 1)))

    def estimate(self, seen: Floats, chosen: NDArray[np.bool_], seed: int) -> Estimate:
        """From the chosen ones of the recorded games. `seen` is [level, clue]."""
        random, gap = np.random.default_rng(seed), (seen - self._means)[chosen].mean(axis=0)
        # The quadratic has an error of its own, which more replays do not shrink.
        root = np.linalg.cholesky(
            self._noise * (1 / chosen.sum() + len(self._slopes) / self._games)
        )
        whitening = np.linalg.inv(root).T  # triangular, so the outcomes stay apart from the rest

        def squares(habits: Floats) -> Floats:
            return np.asarray(((gap - self._terms(habits) @ self._slopes) @ whitening) ** 2)

        drawn = self._box.draw(random, DRAWS)
        errors = squares(drawn)
        best = float(errors.sum(axis=1).min())
        # A player who is unlike any bot is matched in its results, and hardly in its manner.
        misfit, weights = best / len(gap), np.ones(len(gap))
        weights[OUTCOMES:] = min(USUAL_MISFIT / max(misfit, 1e-9), 1) ** 2

        costs = errors @ weights + self._rarity(drawn)
        starts = np.argsort(costs + 2 * np.log(random.exponential(size=DRAWS)))[:CHAINS]
        samples, cost = drawn[starts], costs[starts]
        for _ in range(STEPS):  # Metropolis, with steps along the differences between chains
            moved = samples + 0.5 * (random.permutation(samples) - random.permutation(samples))
            new = squares(moved) @ weights + self._rarity(moved)
            is_inside = ((self._box.low <= moved) & (moved <= self._box.high)).all(axis=1)
            accepted = is_inside & (new - cost < 2 * random.exponential(size=CHAINS))
            samples[accepted], cost[accepted] = moved[accepted], new[accepted]
        lives_lost = self._terms(samples) @ self._slopes[:, 1]
        surprise = best + 2 * float(np.log(np.diag(root)).sum())
        return Estimate(samples[np.argsort(lives_lost)], misfit, surprise)
