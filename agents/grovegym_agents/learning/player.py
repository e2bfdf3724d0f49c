"""Saved policies as agents."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.env import GameEnv
from grovegym.game import Game
from grovegym_agents.agent import Agent, RandomAgent
from grovegym_agents.learning.policy import Policy, misfit, read_policy
from grovegym_agents.learning.sb3_zip import read_zip
from grovegym_agents.registry import pretrained_folders

PRETRAINED_NAME = Path("pretrained")  # in messages


class PolicyAgent(RandomAgent):
    """Chooses among the actions that the rules allow. The env's seed decides its draws."""

    def __init__(self, env: GameEnv, policy: Policy, source: Path) -> None:
        super().__init__(env)
        policy.check_fit(env.game, source)
        self.policy, self.varies = policy, policy.description.temperature > 0
        self._repeats = self._steps_per_decision(source)
        self._held, self._steps_left = 0, 0

    def reset(self) -> None:
        super().reset()
        self._steps_left = 0

    def act(self, observation: NDArray[Any]) -> int:
        if not self._steps_left:
            masks = self.env.action_masks() if self.env.game.refuses_actions else None
            self._held = int(
                self.policy.choose(np.asarray(observation)[None], masks, self._random)[0]
            )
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
    """The first that fits, or else the first, whose misfit the caller explains."""
    policies = [read_policy(folder) for folder in pretrained_folders(type(game))]
    for policy in policies:
        # Being registered for the game, it may have trained under a relative's title.
        description = policy.description.model_copy(update={"game": game.title})
        if not description.difference_from(game):
            return Policy(description, policy.weights)
    return policies[0]
