"""Agents that play every env of a vector env at once."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.batch import Batch
from grovegym.engine.episode import PLAYING
from grovegym.engine.loops import Flags
from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym_agents.agent import Agent

Actions = NDArray[np.int64]


class VectorAgent(ABC):
    """Plays every env of a vector env, each as the same agent would play it alone.

    It notices by itself when an env starts a new episode, in any autoreset mode.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.reset()

    def reset(self) -> None:
        """Call this after the vector env's set_state(). After its reset() there is no need."""
        self._steps_seen = np.full(self.size, np.iinfo(np.int64).max)

    def act(self, observations: NDArray[Any], chosen: Flags | None = None) -> Actions:
        """An action for each env. It is 0 for one that has ended, or is false in `chosen`."""
        if len(observations) != self.size:
            raise InputError(f"expected {self.size} observations, got {len(observations)}")
        episodes = self._episodes()
        steps, playing = episodes["steps"], ~episodes["finished"] & (episodes["status"] == PLAYING)
        if chosen is not None:
            playing &= chosen
        starting = playing & ((steps == 0) | (steps < self._steps_seen))
        self._steps_seen[playing] = steps[playing]
        return self._act(np.asarray(observations), playing, starting)

    @abstractmethod
    def _episodes(self) -> NDArray[Any]:
        """Every env's Episode record."""

    @abstractmethod
    def _act(self, observations: NDArray[Any], playing: Flags, starting: Flags) -> Actions: ...


class AgentForEachEnv(VectorAgent):
    """For single envs side by side, as in a SyncVectorEnv."""

    def __init__(self, agents: Sequence[Agent]) -> None:
        super().__init__(len(agents))
        self._agents = list(agents)

    def _episodes(self) -> NDArray[Any]:
        for agent in self._agents:
            agent.env.batch.require_started()
        return np.concatenate([agent.env.batch.episodes for agent in self._agents])

    def _act(self, observations: NDArray[Any], playing: Flags, starting: Flags) -> Actions:
        actions = np.zeros(self.size, np.int64)
        for slot in np.flatnonzero(playing).tolist():
            agent = self._agent_of(slot)
            if starting[slot]:
                agent.reset()
            actions[slot] = agent.act(observations[slot])
        return actions

    def _agent_of(self, slot: int) -> Agent:
        return self._agents[slot]


class AgentForEachRow(AgentForEachEnv):
    """For a native batch. Each agent has an env of its own, which is given its row's state."""

    def __init__(self, first: Agent, make: Callable[[GameEnv], Agent], batch: Batch[Any]) -> None:
        super().__init__(
            [first, *(make(GameEnv(first.env.batch.variety)) for _ in range(batch.size - 1))]
        )
        self._batch = batch

    def _episodes(self) -> NDArray[Any]:
        self._batch.require_started()
        return self._batch.episodes

    def _agent_of(self, slot: int) -> Agent:
        agent = self._agents[slot]
        agent.env.set_state(self._batch.get_state(slot))
        return agent
