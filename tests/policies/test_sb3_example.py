"""examples/sb3_agent.py, against Stable-Baselines3's own wrappers."""

from pathlib import Path

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from grovegym.registry import find
from grovegym_agents import load, make_vec_env
from grovegym_agents.players.user_agent import import_source

EXAMPLE = Path(__file__).parents[2] / "examples" / "sb3_agent.py"


def test_the_model_sees_what_it_saw_behind_the_wrappers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)  # so that sys.path is put back afterwards
    example = import_source(str(EXAMPLE))
    example.train(steps=1)
    inner = make_vec_env("leaf-leap", 1, seed=7, max_episode_steps=20)
    normalised = VecNormalize.load(example.FOLDER / "statistics.pkl", inner)
    normalised.training = False
    theirs = VecFrameStack(normalised, example.FRAMES)
    env = gym.make(find("leaf-leap").env_id, max_episode_steps=20)
    agent = load(f"{EXAMPLE}:StackedAgent", env)
    stacked, (observation, _), actions = theirs.reset(), env.reset(seed=7), set()
    for _ in range(70):
        actions.add(action := agent.act(observation))
        np.testing.assert_array_equal(np.concatenate(agent.own.frames), stacked[0])
        assert action == agent.own.model.predict(stacked, deterministic=True)[0][0]
        observation = env.step(action)[0]
        stacked, _, [done], _ = theirs.step(np.array([action]))
        if done:
            observation, _ = env.reset()
            agent.reset()
    assert len(actions) > 1
