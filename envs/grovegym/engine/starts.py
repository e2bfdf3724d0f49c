"""States that resets draw from, in place of a level's true start."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grovegym.engine.episode import GOING_ON, PLAYING, Episode
from grovegym.engine.jit import compiled
from grovegym.engine.loops import Flags
from grovegym.engine.random import uniform
from grovegym.engine.records import Bytes, dtype_of
from grovegym.engine.snapshot import Snapshot
from grovegym.engine.step_config import DIFFICULTY, ENDING, LEVEL_ID, POINTS
from grovegym.engine.world import AnyWorld
from grovegym.errors import InputError


class Starts:
    """Snapshots that have been checked, as rows for a compiled reset to copy.

    Attributes:
        rows: Each snapshot's memory, with its steps and its return counted afresh.
        episodes: A view of their Episode records.
    """

    def __init__(self, snapshots: Sequence[Snapshot], weights: ArrayLike | None) -> None:
        self.rows = np.zeros((len(snapshots), max(len(e.memory) for e in snapshots)), np.uint8)
        for row, snapshot in zip(self.rows, snapshots, strict=True):
            row[: len(snapshot.memory)] = np.frombuffer(snapshot.memory, np.uint8)
        episodes = np.ndarray(
            len(snapshots), dtype_of(Episode), self.rows, 0, self.rows.strides[:1]
        )
        for index in np.flatnonzero(episodes["status"] != PLAYING):
            raise InputError(f"snapshot {index}: its game is over, so no episode can start there")
        episodes["steps"], episodes["total_reward"], episodes["finished"] = 0, 0.0, False
        self.episodes = episodes
        self.weigh(weights)

    def weigh(self, weights: ArrayLike | None) -> None:
        self._cumulative = _cumulative(weights, len(self.rows))

    def draw(
        self, memory: Bytes, chosen: Flags, metrics: NDArray[np.int64], drawn: NDArray[np.int64]
    ) -> None:
        """Puts each chosen env in a state that its own stream draws, and notes which in `drawn`."""
        _start_loop()(memory, chosen, self.rows, self._cumulative, metrics, drawn)


def _cumulative(weights: ArrayLike | None, count: int) -> NDArray[np.float64]:
    """The chance of each start or an earlier one. The last is exactly 1."""
    try:
        given = np.ones(count) if weights is None else np.asarray(weights, np.float64)
    except (TypeError, ValueError):
        raise InputError(f"weights: expected numbers, got {weights!r:.60}") from None
    if given.shape != (count,):
        raise InputError(f"weights: expected {count}, one for each snapshot, got {given.shape}")
    if not (np.isfinite(given).all() and given.min() >= 0 and given.max() > 0):
        raise InputError("weights: they must be finite, not negative, and not all 0")
    sums = np.cumsum(given / given.max())
    return np.asarray(sums / sums[-1])


@cache
def _start_loop() -> Callable[..., None]:
    def start(
        memory: Bytes,
        chosen: Flags,
        rows: Bytes,
        cumulative: NDArray[np.float64],
        metrics: NDArray[np.int64],
        drawn: NDArray[np.int64],
    ) -> None:
        for slot in range(len(memory)):
            if not chosen[slot]:
                continue
            episode = AnyWorld(memory[slot], memory[0]).episode
            share, low, high = uniform(episode.level_draws), 0, len(cumulative) - 1
            while low < high:
                middle = (low + high) // 2
                low, high = (low, middle) if share < cumulative[middle] else (middle + 1, high)
            draws, source, row = episode.level_draws.counter, rows[low], memory[slot]
            for byte in range(len(source)):
                row[byte] = source[byte]
            episode.level_draws.counter, drawn[slot] = draws, low
            metrics[LEVEL_ID, slot], metrics[POINTS, slot] = episode.level_id, episode.score
            metrics[DIFFICULTY, slot], metrics[ENDING, slot] = episode.difficulty, GOING_ON

    return compiled(start)
