"""Plays an episode, and keeps every step of it as Minari stores them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from minari.data_collector import EpisodeBuffer

from grovegym.engine.stopping import raise_if_cancelled
from grovegym.env import GameEnv
from grovegym.window.run import Player


def record_episode(env: GameEnv, player: Player, seed: int, max_steps: int | None) -> EpisodeBuffer:
    """Observations and infos have one more item than actions: the reset's comes first."""
    observation, info = env.reset(seed=seed)
    player.reset()
    limit = max_steps or env.game.step_budget
    observations, infos = [observation.copy()], [info]
    actions, rewards, terminations, truncations = [], [], [], []
    for step in range(1, limit + 1):
        raise_if_cancelled()
        actions.append(int(player.act(observation)))
        observation, reward, terminated, truncated, info = env.step(actions[-1])
        observations.append(observation.copy())  # a player may change the one that it is given
        infos.append(info)
        rewards.append(reward)
        terminations.append(terminated)
        truncations.append(truncated or (step == limit and not terminated))
        if terminated or truncated:
            break
    arrays: dict[str, Any] = {"observations": np.stack(observations), "actions": np.array(actions)}
    return EpisodeBuffer(
        seed=seed % 2**64,  # as the env takes it
        rewards=rewards,
        terminations=terminations,
        truncations=truncations,
        infos=_stacked(infos),
        **arrays,
    )


def _stacked(infos: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """An array for each key, which every step has. Texts, such as `refusal`, are not kept."""
    return {
        key: np.array([info[key] for info in infos])
        for key, first in infos[0].items()
        if not isinstance(first, str)
    }
