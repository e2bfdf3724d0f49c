"""Every id keeps its transitions, observations and rewards. Never edit a stored episode."""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import grovegym  # noqa: F401

STORED = Path(__file__).with_name("stored")
EPISODES = sorted(STORED.glob("**/episodes/*.npz"))


def read(path):
    with np.load(path) as file:
        return json.loads(str(file["setup"])), dict(file)


@pytest.mark.parametrize("path", EPISODES, ids=lambda path: path.relative_to(STORED).as_posix())
def test_the_same_actions_give_the_same_episodes(path):
    setup, stored = read(path)
    env = gym.make(setup["id"], **setup["options"])
    observations, steps = [env.reset(seed=setup["seed"])[0]], []
    for action in stored["actions"]:
        observation, reward, terminated, truncated, info = env.step(action)
        observations += [observation, env.reset()[0]] if terminated or truncated else [observation]
        steps.append((terminated, truncated, info["is_success"], reward))
    names = "terminated", "truncated", "won", "rewards"
    for name, column in zip(names, zip(*steps, strict=True), strict=True):
        if name in stored:  # 0.1.0 stored only `terminated` and `rewards`
            np.testing.assert_array_equal(column, stored[name], err_msg=name)
    np.testing.assert_array_equal(observations, stored["observations"], strict=True)


def test_every_id_is_stored_with_features_and_with_pixels():
    setups = [read(path)[0] for path in EPISODES]
    stored = {(setup["id"], setup["options"].get("obs_type", "features")) for setup in setups}
    ids = [name for name in gym.registry if name.startswith("grovegym/")]
    assert stored == {(name, kind) for name in ids for kind in ("features", "pixels")}
