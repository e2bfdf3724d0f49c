"""A Stable-Baselines3 model that was trained behind VecNormalize and VecFrameStack, as an agent.

    python examples/sb3_agent.py
    grovegym eval leaf-leap --agent examples/sb3_agent.py:StackedAgent

The first line trains a model, and saves it in the folder `sb3-model`. SB3's files are pickles, so
load only those that you trust.
"""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

from grovegym_agents import make_vec_env

FOLDER = Path("sb3-model")
FRAMES = 4


def train(game: str = "leaf-leap", steps: int = 300_000, folder: Path = FOLDER) -> None:
    folder.mkdir()  # fails, and does not replace an earlier model
    normalised = VecNormalize(make_vec_env(game, 8))
    model = PPO("MlpPolicy", VecFrameStack(normalised, FRAMES), n_steps=256, seed=0, device="cpu")
    model.learn(steps).save(folder / "model.zip")
    normalised.save(str(folder / "statistics.pkl"))


class StackedAgent:
    """Does to each observation what the wrappers did in training, and in the same order."""

    def __init__(self, env: gymnasium.Env[Any, Any], folder: Path = FOLDER) -> None:
        self.model = PPO.load(folder / "model.zip", device="cpu")
        # This only lends its statistics. It never steps the env, so they stay as they were saved.
        self.normaliser = VecNormalize.load(
            str(folder / "statistics.pkl"), DummyVecEnv([lambda: env])
        )
        self.frames: list[NDArray[Any]] = []

    def reset(self) -> None:
        self.frames = []

    def act(self, observation: NDArray[Any]) -> int:
        frame = np.asarray(self.normaliser.normalize_obs(observation))
        earlier = self.frames or [np.zeros_like(frame)] * FRAMES  # VecFrameStack starts with zeros
        self.frames = [*earlier[1:], frame]
        action, _ = self.model.predict(np.concatenate(self.frames, axis=-1), deterministic=True)
        return int(action)


if __name__ == "__main__":
    train()
