"""What the graded players have in common: they play whole batches of episodes in one call."""

import math
from abc import abstractmethod
from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.batch import Batch
from grovegym.engine.episode import Episode
from grovegym.engine.jit import kernel
from grovegym.engine.random import Stream, uniform
from grovegym.engine.snapshot import Snapshot
from grovegym.env import GameEnv
from grovegym_agents.agent import Agent

Moves = NDArray[np.int64]  # [episode, step]
Traces = dict[str, dict[int, float]]  # named sums over the episodes, by index, zeros left out

END = -1  # of an episode's moves
_APART = np.uint64(0xD1B54A32D192ED03)


class GradedPlayer(Agent):
    """As an agent it makes exactly the moves that it makes in a batch, so any trial replays."""

    varies: bool  # whether the seed changes its moves on one and the same level

    def __init__(self, env: GameEnv) -> None:
        super().__init__(env)
        self._queue: deque[int] = deque()
        self._expected: Batch[Any] | None = None  # the game as its moves so far should have left it
        self._plan_start: Snapshot | None = None  # the state from which it planned the queue
        self._steps_made = 0  # since then
        self._has_run_out = False  # of moves, before the latest step

    def play(self, batch: Batch[Any]) -> Traces:
        """Plays every env of the batch to its end, or until the player gives up."""
        return self._play(batch, np.zeros((batch.size, 0), np.int64), following=False)

    def follow(self, batch: Batch[Any], scripts: Sequence[Sequence[int]]) -> Traces:
        """The traces of somebody else's moves."""
        moves = np.full((batch.size, max(map(len, scripts)) + 1), END, np.int64)
        for row, script in zip(moves, scripts, strict=True):
            row[: len(script)] = script
        return self._play(batch, moves, following=True)

    @abstractmethod
    def _play(self, batch: Batch[Any], moves: Moves, following: bool) -> Traces:
        """Reads its moves from `moves` if it is following, and else writes there those that fit."""

    def reset(self) -> None:
        self._expected = self._plan_start = None

    def plan(self, most_steps: int) -> list[int]:
        """The moves that it would make from the env's present state."""
        batch = Batch(self.env.game, 1)
        batch.set_state(0, self.env.get_state())
        return self.record(batch, most_steps)[0]

    def record(self, batch: Batch[Any], most_steps: int) -> list[list[int]]:
        """Plays as `play` does, and returns each env's actions."""
        moves = np.full((batch.size, most_steps), END, np.int64)
        self._play(batch, moves, following=False)
        return [row[row != END].tolist() for row in moves]

    def act(self, observation: NDArray[Any]) -> int:
        """It plans the whole episode, and again if the game turns out otherwise."""
        game, row = self.env.game, self.env.batch.row(0)
        if not (self._expected and np.array_equal(self._expected.memory[0], row)):
            self._expected = Batch(game, 1)
            self._plan_start, self._steps_made = self.env.get_state(), 0
            self._expected.set_state(0, self._plan_start)
            self._queue = deque(self.plan(game.step_budget))
        self._steps_made, self._has_run_out = self._steps_made + 1, not self._queue
        action = self._queue.popleft() if self._queue else 0
        self._expected.step([action])
        return action


def sparse(values: NDArray[Any]) -> dict[int, float]:
    flat = values.ravel()
    return {int(index): float(flat[index]) for index in np.flatnonzero(flat)}


@kernel
def seed_errors(errors: Stream, episode: Episode, varies: bool) -> None:
    """From the env's seed alone, so one seed is the same player under any rules."""
    errors.counter = episode.level_draws.counter * _APART * np.uint64(varies)


@kernel
def normal(random: Stream) -> float:
    radius = math.sqrt(-2 * math.log(1 - uniform(random)))
    return radius * math.cos(2 * math.pi * uniform(random))
