"""How fast training runs, beside a yardstick on the same machine."""

import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from grovegym.errors import require_extra


class TrainingSpeed(NamedTuple):
    leaf_leap: float  # steps a second
    cartpole: float

    @property
    def ratio(self) -> float:
        return self.leaf_leap / self.cartpole


def measure_training_speed(steps: int = 400_000, cartpole_steps: int = 10_240) -> TrainingSpeed:
    """`grovegym train leaf-leap`, with its evaluations and saves, against stock PPO on CartPole.

    Both run on the CPU by the wall clock, after a warm-up that compiles and imports.
    """
    require_extra("train", "stable_baselines3", "timing the training")
    from stable_baselines3 import PPO

    from grovegym_agents.learning.run_folder import Run
    from grovegym_agents.learning.training import train

    def leaf_leap(count: int) -> float:
        with tempfile.TemporaryDirectory() as folder:
            run = Run.create(Path(folder), "leaf-leap", overrides={"steps": count})
            start = time.perf_counter()
            return train(run, "cpu").steps / (time.perf_counter() - start)

    def cartpole(count: int) -> float:
        model = PPO("MlpPolicy", "CartPole-v1", seed=0, device="cpu")
        start = time.perf_counter()
        return model.learn(count).num_timesteps / (time.perf_counter() - start)

    leaf_leap(1)
    cartpole(1)
    return TrainingSpeed(leaf_leap(steps), cartpole(cartpole_steps))
