"""Other people's tools work on our envs unchanged."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import wrappers
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import SubprocVecEnv, VecFrameStack, VecNormalize

import grovegym_agents
from grovegym import InputError
from grovegym.registry import GAMES
from grovegym_agents.contract.runs import assert_same

LEAF_LEAP = "grovegym:grovegym/LeafLeap-v0"  # the prefix makes a worker process import grovegym
# Options under which a beginner meets a reward within 16 steps.
QUICK_TO_PAY = {
    "leaf-leap-quest": {"frame_skip": 8, "num_levels": 1},
    "grove-guard-live": {
        "frame_skip": 1000,
        "rules": {"width": 3, "height": 2, "path": [[0, 1], [2, 1]]},
    },
}


def learn(env):
    torch.set_num_threads(1)
    return PPO("MlpPolicy", env, n_steps=16, batch_size=32, n_epochs=1, device="cpu").learn(64)


@pytest.mark.parametrize("name", GAMES)
def test_plain_sb3_learns_on_every_id(name):
    """Episodes of 16 steps take it a second or two."""
    options = {"max_episode_steps": 16} | QUICK_TO_PAY.get(name, {})
    envs = make_vec_env(GAMES[name].env_id, 4, seed=0, env_kwargs=options)
    torch.set_num_threads(1)
    quick = {"n_steps": 32, "n_epochs": 4, "learning_rate": 3e-3, "gamma": 0.8}
    model = PPO("MlpPolicy", envs, **quick, stats_window_size=4096, seed=0, device="cpu")
    returns = [episode["r"] for episode in model.learn(4096).ep_info_buffer]
    assert np.mean(returns[-32:]) > 2 * max(np.mean(returns[:32]), 0.05)


def test_sb3_in_subprocesses_with_its_wrappers():
    env = make_vec_env(LEAF_LEAP, 2, vec_env_cls=SubprocVecEnv)
    model = learn(VecNormalize(VecFrameStack(env, 2)))
    env.close()
    assert model.observation_space.shape == (2 * env.observation_space.shape[0],)


def test_the_native_vec_env_under_sb3s_wrappers_and_evaluation():
    native = grovegym_agents.make_vec_env("grovegym/LeafLeap-v0", 2, max_episode_steps=7)
    env = VecNormalize(VecFrameStack(native, 2))
    assert evaluate_policy(learn(env), env, 4, return_episode_rewards=True)[1] == [7] * 4
    with pytest.raises(AttributeError, match="fixed when the env is made"):
        native.set_attr("difficulty", 3)


@pytest.mark.parametrize("mode", ["sync", "async", "vector_entry_point"])
def test_max_episode_steps_truncates_in_every_mode(mode):
    env = gym.make_vec(LEAF_LEAP, 2, mode, max_episode_steps=5)
    env.reset(seed=0)
    flags = [np.array(env.step(np.zeros(2, int))[2:4]).tolist() for _ in range(5)]
    env.close()
    assert flags == [[[False] * 2] * 2] * 4 + [[[False] * 2, [True] * 2]]


@pytest.mark.filterwarnings("ignore:.*use of fork.*:DeprecationWarning")
@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_async_workers_start_after_threads_have_run(context):
    native = gym.make_vec(LEAF_LEAP, 2, num_threads=2)
    expected = native.reset(seed=0), native.step(np.full(2, 2))
    workers = gym.make_vec(LEAF_LEAP, 2, "async", vector_kwargs={"context": context})
    workers.reset_async(seed=0)
    first = workers.reset_wait(timeout=120)
    workers.step_async(np.full(2, 2))
    assert_same((first, workers.step_wait(timeout=120)), expected)
    workers.close()


def test_a_cleanrl_style_loop_finds_its_final_observations():
    envs = gym.make_vec(LEAF_LEAP, 4, max_episode_steps=20, autoreset_mode="SameStep")
    envs = wrappers.vector.RecordEpisodeStatistics(envs)
    single = gym.make(LEAF_LEAP, max_episode_steps=20)
    torch.manual_seed(0)
    actor = torch.nn.Linear(envs.single_observation_space.shape[0], envs.single_action_space.n)
    observations, _ = envs.reset(seed=0)
    single.reset(seed=0)
    finals = 0
    for _ in range(60):
        actions = torch.distributions.Categorical(logits=actor(torch.tensor(observations))).sample()
        observations, _, terminated, truncated, info = envs.step(actions.numpy())
        last = single.step(actions[0].item())[0]
        if terminated[0] or truncated[0]:
            assert np.array_equal(info["final_obs"][0], last)
            assert np.array_equal(observations[0], single.reset()[0])
            finals += 1
    assert finals == 3


def test_gymnasiums_usual_wrappers():
    env = gym.make(LEAF_LEAP, obs_type="pixels", max_episode_steps=8)
    env = wrappers.FrameStackObservation(wrappers.GrayscaleObservation(env), 4)
    env = wrappers.RecordEpisodeStatistics(
        wrappers.NormalizeReward(wrappers.StickyAction(env, 0.2))
    )
    env.reset(seed=0)
    observation, *_, info = [env.step(2) for _ in range(8)][-1]
    assert (observation.shape, info["episode"]["l"]) == ((4, 64, 64), 8)
    assert env.get_wrapper_attr("action_masks")().all()

    envs = wrappers.vector.NormalizeObservation(gym.make_vec(LEAF_LEAP, 3))
    envs.reset(seed=0)
    assert np.isfinite(envs.step(np.full(3, 2))[0]).all()


def test_an_unknown_option_raises_what_torchrl_looks_for_before_it_tries_again():
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'") as caught:
        gym.make("grovegym/LeafLeap-v1", frameskip=2)
    assert isinstance(caught.value, InputError)
