import io
import os
import zipfile

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize
from torch import nn

from grovegym import InputError
from grovegym_agents import load, make_vec_env
from grovegym_agents.learning.layers import ACTIVATIONS
from playing import started


class OwnExtractor(FlattenExtractor):
    pass


def saved(folder, algorithm, env, policy="MlpPolicy", **policy_kwargs):
    small = {"buffer_size": 10} if algorithm is DQN else {}
    model = algorithm(policy, env, policy_kwargs=policy_kwargs, seed=0, device="cpu", **small)
    model.save(folder / "model.zip")
    return model, folder / "model.zip"


@pytest.mark.parametrize(
    ("algorithm", "name", "obs_type", "arguments"),
    [
        (PPO, "LeafLeap", "features", {}),
        (PPO, "LeafLeap", "features", {"activation_fn": nn.ELU, "net_arch": [8] * 7}),
        (A2C, "SlopeRunner", "features", {"net_arch": {"pi": [], "vf": [8]}}),
        (DQN, "SlopeRunner", "features", {}),
        (MaskablePPO, "GroveGuard", "features", {"activation_fn": nn.ReLU}),
        (PPO, "LeafLeap", "pixels", {"share_features_extractor": False}),
        (DQN, "LeafLeap", "pixels", {}),
    ],
)
def test_it_plays_as_sb3_would(tmp_path, no_unpickling, algorithm, name, obs_type, arguments):
    env = started(name, obs_type=obs_type)
    policy = "CnnPolicy" if obs_type == "pixels" else "MlpPolicy"
    model, path = saved(tmp_path, algorithm, env, policy, **arguments)
    masks = {"action_masks": env.action_masks()} if algorithm is MaskablePPO else {}
    no_unpickling()
    agent = load(path, env)
    env.observation_space.seed(0)
    observations = [env.observation_space.sample() for _ in range(30)]
    expected = [int(model.predict(each, deterministic=True, **masks)[0]) for each in observations]
    assert [agent.act(each) for each in observations] == expected


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_activations_are_torchs(name):
    x = np.linspace(-100, 100, 2001, dtype=np.float32)
    expected = getattr(nn, name)()(torch.tensor(x))
    np.testing.assert_allclose(ACTIVATIONS[name](x), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"activation_fn": nn.Mish}, "activation function, .*Mish"),
        ({"activation_fn": lambda: nn.LeakyReLU(0.3)}, "cannot tell"),
        ({"features_extractor_class": OwnExtractor}, "extractor of its own"),
    ],
)
def test_what_cannot_be_told_is_refused(tmp_path, arguments, message):
    env = started("LeafLeap")
    with pytest.raises(InputError, match=message):
        load(saved(tmp_path, PPO, env, **arguments)[1], env)


def test_another_envs_model_names_the_difference(tmp_path):
    path = saved(tmp_path, PPO, gym.make("CartPole-v1"))[1]
    with pytest.raises(InputError, match="it takes 4 features, and the env gives 119 features"):
        load(path, started("LeafLeap"))


def test_a_model_trained_without_masks_is_masked_too(grovegym, tmp_path):
    path = saved(tmp_path, PPO, started("GroveGuard"))[1].rename(tmp_path / "MODEL.ZIP")
    assert grovegym("eval grove-guard --episodes 1 --json --agent", path)["illegal_actions"] == 0


def test_weights_that_would_run_code_are_refused(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    env, weights = started("LeafLeap"), io.BytesIO()
    torch.save({"action_net.weight": MakesAFolder()}, weights)
    with zipfile.ZipFile(saved(tmp_path, PPO, env)[1]) as sound:
        data = sound.read("data")
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as other:
        other.writestr("data", data)
        other.writestr("policy.pth", weights.getvalue())
    with pytest.raises(InputError, match=r"asks to call '\w+ mkdir'"):
        load(tmp_path / "other.zip", env)
    assert not (tmp_path / "made").exists()


def test_a_file_that_is_no_model(tmp_path):
    (tmp_path / "cut.zip").write_bytes(b"PK\x03\x04")
    zipfile.ZipFile(tmp_path / "empty.zip", "w").close()
    for name in ("cut.zip", "empty.zip"):
        with pytest.raises(InputError, match="not a readable Stable-Baselines3 model"):
            load(tmp_path / name, started("LeafLeap"))


def trained(folder, algorithm, envs, policy="MlpPolicy"):
    short = {"buffer_size": 64} if algorithm is DQN else {"n_steps": 32, "batch_size": 32}
    algorithm(policy, envs, seed=0, device="cpu", **short).learn(32).save(folder / "model.zip")
    return folder / "model.zip"


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_model_is_refused_only_if_its_observations_were_normalised(tmp_path, algorithm):
    env, envs = started("LeafLeap"), make_vec_env("leaf-leap", 1)
    for plain in (envs, VecNormalize(envs, norm_obs=False)):
        assert load(trained(tmp_path, algorithm, plain), env).act(env.reset()[0]) in range(6)
    with pytest.raises(InputError, match=r"under VecNormalize.*play it from Python"):
        load(trained(tmp_path, algorithm, VecNormalize(envs)), env)


@pytest.mark.parametrize("name", ["LeafLeap", "SlopeRunner", "GroveGuard"])
def test_three_stacked_grey_frames_do_not_pass_for_colour(tmp_path, name):
    env, env_id = started(name, obs_type="pixels"), f"grovegym/{name}-v0"
    coloured = trained(tmp_path, DQN, make_vec_env(env_id, 2, obs_type="pixels"), "CnnPolicy")
    assert load(coloured, env).act(env.reset()[0]) in range(env.action_space.n)
    stacked = VecFrameStack(make_vec_env(env_id, 2, obs_type="pixels", greyscale=True), 3)
    with pytest.raises(InputError, match=r"stacked grey frames; play it from Python"):
        load(trained(tmp_path, DQN, stacked, "CnnPolicy"), env)


@pytest.mark.parametrize("precision", [torch.half, torch.bfloat16, torch.double])
def test_other_precisions_and_unscaled_features_are_read(tmp_path, precision):
    env = started("LeafLeap")
    model, path = saved(tmp_path, PPO, env, normalize_images=False)
    model.policy.to(precision)
    model.save(path)
    expected = model.policy.action_net.weight.detach().float().numpy()
    assert np.array_equal(load(path, env).policy.weights["action_net.weight"], expected)
