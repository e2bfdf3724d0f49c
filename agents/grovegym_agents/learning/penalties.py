"""Brings a game's penalties in gradually.

A beginner that pays in full for every fall learns to stand still before the first pit, and then
never practises the jump.
"""

import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import (
    VecEnv,
    VecEnvObs,
    VecEnvStepReturn,
    VecEnvWrapper,
)

from grovegym_agents.learning.settings import TrainingSettings


def reward_factors(settings: TrainingSettings, steps: int) -> tuple[float, float]:
    """For gains, and for losses."""
    share = min(steps / max(settings.penalty_warmup, 1), 1.0)
    return settings.reward_scale, settings.reward_scale * settings.penalty_scale * share


class Penalties(VecEnvWrapper):
    """Only the learner sees the scaled rewards. Logs and evaluations show the game's own."""

    def __init__(self, env: VecEnv, settings: TrainingSettings, steps_so_far: int) -> None:
        super().__init__(env)
        self._settings, self._steps = settings, steps_so_far

    def reset(self) -> VecEnvObs:
        return self.venv.reset()

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        self._steps += self.num_envs
        gains, losses = reward_factors(self._settings, self._steps)
        scaled = np.where(rewards < 0, rewards * losses, rewards * gains)
        return observations, scaled, dones, infos
