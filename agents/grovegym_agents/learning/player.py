"""Saved policies as agents."""

from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.batch import Batch
from grovegym.engine.loops import Flags
from grovegym.env import GameEnv
from grovegym.game import Game
from grovegym_agents.agent import Agent, RandomAgent
from grovegym_agents.learning.policy import Policy, misfit, read_policy
from grovegym_agents.learning.sb3_zip import read_zip
from grovegym_agents.registry import pretrained_folders
from grovegym_agents.vector_agent import Actions, VectorAgent

PRETRAINED_NAME = Path("pretrained")  # in messages


_DRAWS_AHEAD = 1024  # numbers for each env, so that few steps need a call to its generator


class PolicyAgent(RandomAgent):
    """Chooses among the actions that the rules allow. The env's seed decides its draws."""

    def __init__(self, env: GameEnv, policy: Policy, source: Path) -> None:
        super().__init__(env)
        policy.check_fit(env.game, source)
        self.policy, self.varies = policy, policy.description.temperature > 0
        self._repeats = self._steps_per_decision(source)
        self._held, self._steps_left = 0, 0
        self._states = policy.initial_states(1)

    def reset(self) -> None:
        super().reset()
        self._steps_left = 0
        self._states[:] = 0

    def act(self, observation: NDArray[Any]) -> int:
        if not self._steps_left:
            masks = self.env.action_masks() if self.env.game.refuses_actions else None
            seen = np.asarray(observation)[None]
            self._held = int(self.policy.choose(seen, masks, self._random, self._states)[0])
            self._steps_left = self._repeats
        self._steps_left -= 1
        return self._held

    def _steps_per_decision(self, source: Path) -> int:
        """Keys are held for as many ticks as in training. Commands cannot be repeated."""
        game, trained = self.env.game, self.policy.description.frame_skip
        if game.refuses_actions:
            return 1
        if trained % game.frame_skip:
            raise misfit(
                source,
                f"it acts every {trained} ticks, and the env's frame_skip is {game.frame_skip}; "
                f"use {trained} (--frame-skip) or a divisor of it",
            )
        return trained // game.frame_skip


def saved_agent(env: GameEnv, path: Path) -> Agent:
    return PolicyAgent(env, read_policy(path), path)


def zipped_agent(env: GameEnv, path: Path) -> Agent:
    return PolicyAgent(env, read_zip(path, env.game), path)


def pretrained(env: GameEnv) -> Agent:
    return PolicyAgent(env, shipped_policy(env.game), PRETRAINED_NAME)


def shipped_policy(game: Game[Any]) -> Policy:
    return shipped_folder(game)[1]


def shipped_folder(game: Game[Any]) -> tuple[Path, Policy]:
    """The first whose policy fits, or else the first, whose misfit the caller explains."""
    folders = pretrained_folders(type(game))
    for folder, policy in zip(folders, map(read_policy, folders), strict=True):
        # Being registered for the game, it may have trained under a relative's title.
        description = policy.description.model_copy(update={"game": game.title})
        if not description.difference_from(game):
            return folder, Policy(description, policy.weights)
    return folders[0], read_policy(folders[0])


class VectorPolicy(VectorAgent):
    """Each env gets the draws, and holds its keys for the steps, that a PolicyAgent would."""

    def __init__(self, single: PolicyAgent, batch: Batch[Any]) -> None:
        super().__init__(batch.size)
        self._batch, self._policy = batch, single.policy
        self._has_masks, self._repeats = single.env.game.refuses_actions, single._repeats
        self._noise = _NoiseForEachEnv(batch.size, batch.game.action_count)
        self._held, self._steps_left = np.zeros((2, batch.size), np.int64)
        self._states = single.policy.initial_states(batch.size)

    def _episodes(self) -> NDArray[Any]:
        self._batch.require_started()
        return self._batch.episodes

    def _act(self, observations: NDArray[Any], playing: Flags, starting: Flags) -> Actions:
        for slot in np.flatnonzero(starting).tolist():
            self._noise.seed(slot, int(self._batch.episodes["level_draws"]["counter"][slot]))
        self._steps_left[starting] = self._states[starting] = 0
        self._noise.slots = slots = np.flatnonzero(playing & (self._steps_left == 0))
        if len(slots):
            masks = self._batch.action_masks()[slots] if self._has_masks else None
            noise = cast(np.random.Generator, self._noise)
            seen = observations[slots]
            self._held[slots] = self._policy.choose(seen, masks, noise, self._states, slots)
            self._steps_left[slots] = self._repeats
        self._steps_left -= playing
        return np.where(playing, self._held, 0)


class _NoiseForEachEnv:
    """Stands in for the generator of `Policy.choose`. Row i comes from the stream of `slots[i]`."""

    def __init__(self, size: int, action_count: int) -> None:
        self.slots: NDArray[np.intp] = np.arange(size)
        self._rows = max(_DRAWS_AHEAD // action_count, 8)
        self._drawn = np.empty((size, self._rows, action_count))
        self._used = np.full(size, self._rows)
        self._streams: dict[int, np.random.Generator] = {}

    def seed(self, slot: int, seed: int) -> None:
        self._streams[slot], self._used[slot] = np.random.default_rng(seed), self._rows

    def gumbel(self, size: tuple[int, int]) -> NDArray[np.float64]:
        slots = self.slots
        for slot in slots[self._used[slots] == self._rows].tolist():
            self._drawn[slot] = self._streams[slot].gumbel(size=self._drawn.shape[1:])
            self._used[slot] = 0
        self._used[slots] += 1
        return np.reshape(self._drawn[slots, self._used[slots] - 1], size)
