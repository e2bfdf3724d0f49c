"""The `-v0` ids keep their transitions, observations and rewards. Never edit `stored/episodes`."""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import grovegym  # noqa: F401

EPISODES = sorted(Path(__file__).parent.glob("stored/episodes/*.npz"))


@pytest.mark.parametrize("path", EPISODES, ids=lambda path: path.stem)
def test_the_same_actions_give_the_same_episodes(path):
    with np.load(path) as file:
        stored = dict(file)
    setup = json.loads(str(stored["setup"]))
    env = gym.make(setup["id"], **setup["options"])
    observations, rewards, endings = [env.reset(seed=setup["seed"])[0]], [], []
    for action in stored["actions"]:
        observation, reward, terminated, _, _ = env.step(action)
        observations += [observation, env.reset()[0]] if terminated else [observation]
        rewards.append(reward)
        endings.append(terminated)
    np.testing.assert_array_equal(endings, stored["terminated"])
    np.testing.assert_array_equal(rewards, stored["rewards"])
    np.testing.assert_array_equal(observations, stored["observations"], strict=True)


def test_every_id_is_stored_with_features_and_with_pixels():
    stored = set()
    for path in EPISODES:
        with np.load(path) as file:
            setup = json.loads(str(file["setup"]))
        stored.add((setup["id"], setup["options"].get("obs_type", "features")))
    ids = [name for name in gym.registry if name.startswith("grovegym/") and name.endswith("-v0")]
    assert stored == {(name, kind) for name in ids for kind in ("features", "pixels")}
