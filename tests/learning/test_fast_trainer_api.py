"""From Python, the fast trainer honours every argument, wrapper and callback of PPO."""

import inspect

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common import callbacks, vec_env
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.logger import Logger
from torch import nn

from grovegym_agents import make_vec_env
from grovegym_agents.learning.fast.ppo import FastMaskablePPO, FastPPO
from grovegym_agents.learning.models import build_model
from grovegym_agents.learning.settings import choose_settings

pytestmark = pytest.mark.filterwarnings(
    "ignore:The environment is already wrapped", "ignore:You have specified a mini-batch size"
)

SMALL = {"n_steps": 8, "batch_size": 16, "n_epochs": 2, "seed": 0, "device": "cpu"}
ROLLOUT = 4 * 8


class OwnBuffer(RolloutBuffer):
    pass


def make_env(game="leaf-leap", **options):
    return make_vec_env(game, 4, max_episode_steps=5, **options)


def make_model(kind=FastPPO, env=None, policy="MlpPolicy", **arguments):
    model = kind(policy, env or make_env(), **SMALL | arguments)
    model.shard_count = 2
    model.set_logger(Logger(None, []))
    return model


def is_fast(model):
    return model.num_timesteps > 0 and not model.rollout_buffer.pos


def assert_learns_as_stock(make, kinds=(FastPPO, PPO), **arguments):
    fast, stock = (make(kind).learn(2 * ROLLOUT, **arguments) for kind in kinds)
    torch.testing.assert_close(fast.policy.state_dict(), stock.policy.state_dict())


def test_every_argument_of_ppo_has_been_considered():
    """A new one needs a place in `support.unsupported`, or in the fast trainer."""
    fast = "learning_rate n_steps batch_size n_epochs gamma gae_lambda clip_range ent_coef vf_coef"
    fast += " max_grad_norm stats_window_size tensorboard_log verbose seed _init_setup_model"
    checked = "policy env clip_range_vf normalize_advantage rollout_buffer_class target_kl device"
    checked += " rollout_buffer_kwargs policy_kwargs"
    for_continuous_actions = "use_sde sde_sample_freq"
    for kind in (PPO, MaskablePPO):
        known = f"{fast} {checked} {for_continuous_actions}".split()
        assert set(inspect.signature(kind).parameters) <= set(known)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"target_kl": 1e-9}, "target_kl"),
        ({"clip_range_vf": 1e-4}, "clip_range_vf"),
        ({"normalize_advantage": False}, "normalize_advantage"),
        ({"batch_size": 24}, "short last minibatch"),
        ({"batch_size": 64}, "short last minibatch"),
        ({"rollout_buffer_class": OwnBuffer}, "rollout_buffer_class"),
        ({"policy_kwargs": {"activation_fn": nn.ELU}}, "ELU"),
        ({"policy_kwargs": {"net_arch": {"pi": [8], "vf": []}}}, "net_arch"),
        ({"policy_kwargs": {"optimizer_class": torch.optim.AdamW}}, "AdamW"),
        ({"policy_kwargs": {"optimizer_kwargs": {"weight_decay": 0.1}}}, "weight_decay"),
        ({"policy_kwargs": {"optimizer_kwargs": {"amsgrad": True}}}, "amsgrad"),
    ],
)
def test_other_arguments_give_the_stock_weights_and_are_named_once(arguments, named, caplog):
    assert_learns_as_stock(lambda kind: make_model(kind, **arguments))
    assert sum(named in message for message in caplog.messages) == 1


@pytest.mark.parametrize(
    "wrap",
    [
        vec_env.VecNormalize,
        vec_env.VecMonitor,
        vec_env.VecCheckNan,
        lambda env: vec_env.VecFrameStack(env, 2),
        lambda env: gym.make("grovegym/LeafLeap-v1"),
    ],
)
def test_wrappers_and_other_envs_give_the_stock_weights(wrap):
    assert_learns_as_stock(lambda kind: make_model(kind, wrap(make_env()), batch_size=8))


@pytest.mark.parametrize("policy", ["CnnPolicy", "MlpPolicy"])
def test_stock_policies_on_pixels_give_the_stock_weights(policy):
    pixels = {"obs_type": "pixels", "obs_size": 36}
    assert_learns_as_stock(lambda kind: make_model(kind, make_env(**pixels), policy))


def test_masking_can_be_turned_off():
    kinds = FastMaskablePPO, MaskablePPO
    assert_learns_as_stock(
        lambda kind: make_model(kind, make_env("grove-guard")), kinds, use_masking=False
    )


def test_a_frozen_parameter_stays():
    model = make_model()
    before = model.policy.action_net.weight.requires_grad_(False).clone()
    assert torch.equal(model.learn(ROLLOUT).policy.action_net.weight, before)


@pytest.mark.parametrize(
    "policy_kwargs",
    [
        {"net_arch": []},
        {"net_arch": {"pi": [], "vf": [8]}},
        {"net_arch": {"pi": [5, 7], "vf": [9]}, "activation_fn": nn.ReLU},
        {"share_features_extractor": False, "ortho_init": False},
    ],
)
def test_other_mlps_are_fast_and_compute_what_torch_does(policy_kwargs):
    model = make_model(policy_kwargs=policy_kwargs, learning_rate=0).learn(ROLLOUT)
    observations, rollout = (
        torch.tensor(e) for e in (*model.samples.inputs, model.samples.rollout)
    )
    values, log_probs, _ = model.policy.evaluate_actions(observations, rollout[:, 0])
    assert is_fast(model)
    torch.testing.assert_close(torch.stack([log_probs, values[:, 0]], 1), rollout[:, 1:3])


def test_training_stops_after_so_many_episodes():
    model = make_model().learn(10**6, callbacks.StopTrainingOnMaxEpisodes(3))
    assert model.num_timesteps == 3 * 5 * 4


def test_a_callback_sees_each_step_and_its_levels_reach_every_env():
    played = []

    def curriculum(variables, _):
        played.append({info["level_id"] for info in variables["infos"]})
        variables["env"].set_levels({"id": 7})
        return True

    make_model().learn(2 * ROLLOUT, curriculum)
    assert (len(played[0]), played[-1]) == (4, {7})


def test_stock_callbacks_that_read_no_step_keep_it_fast(tmp_path):
    stop = callbacks.StopTrainingOnRewardThreshold(-1e9)
    patience = callbacks.StopTrainingOnNoModelImprovement(5)
    evaluation = callbacks.EvalCallback(make_env(), stop, patience, eval_freq=20, verbose=0)
    saving = callbacks.EveryNTimesteps(16, callbacks.CheckpointCallback(1, str(tmp_path)))
    model = make_model().learn(10**6, [evaluation, saving, callbacks.LogEveryNTimesteps(16)])
    assert is_fast(model)
    assert model.num_timesteps == 80
    for steps in (16, 80):
        assert PPO.load(tmp_path / f"rl_model_{steps}_steps.zip").num_timesteps == steps


def test_a_callback_that_needs_the_env_is_found_inside_others():
    nested = callbacks.EveryNTimesteps(4, callbacks.StopTrainingOnMaxEpisodes(1))
    assert make_model().learn(10**6, [nested]).num_timesteps == 20
    model = make_model()
    assert not is_fast(model.learn(ROLLOUT, callbacks.EvalCallback(model.env)))


@pytest.mark.parametrize("shard_count", [1, 3])
def test_the_env_is_up_to_date_between_calls(shard_count):
    model = make_model()
    model.shard_count = shard_count
    model.learn(ROLLOUT)
    assert model.env.batch.episodes["steps"].tolist() == [8 % 5] * 4
    np.testing.assert_equal(model._last_obs, model.env.batch.observe())
    model.env.set_levels({"id": 7})
    model.learn(ROLLOUT, reset_num_timesteps=False)
    assert is_fast(model)
    assert model.env.batch.episodes["level_id"].tolist() == [7] * 4


@pytest.mark.parametrize("obs_type", ["features", "pixels"])
def test_a_model_goes_from_fast_to_stock_as_a_saved_copy_would(obs_type, tiny, tmp_path):
    def fresh_env():
        return make_vec_env("leaf-leap", tiny["n_envs"], obs_type=obs_type)

    env = fresh_env()
    model = build_model(env, choose_settings(env.game, tiny), None, 0, "cpu")
    model.set_logger(Logger(None, []))
    model.learn(64).save(tmp_path / "model.zip")
    copy = PPO.load(tmp_path / "model.zip")
    model.target_kl = 1e9
    assert model._last_obs.shape[1:] == model.observation_space.shape
    for each in (model, copy):
        each.set_env(fresh_env())
        each.set_logger(Logger(None, []))
        each.set_random_seed(1)
        each.learn(64, reset_num_timesteps=False)
    torch.testing.assert_close(model.policy.state_dict(), copy.policy.state_dict())
