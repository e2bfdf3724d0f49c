"""Snapshots, and the corners of the three front ends."""

import dataclasses

import gymnasium as gym
import numpy as np
import pytest
import torch

from grovegym import InputError
from grovegym_agents import make_vec_env
from playing import RIGHT, started

LEAF_LEAP = "grovegym/LeafLeap-v0"


def test_a_restored_sb3_env_reports_the_return_of_the_restored_episode():
    def episode(detour):
        envs = make_vec_env(LEAF_LEAP, 1, seed=0, max_episode_steps=20)
        envs.reset()
        envs.step(np.array([RIGHT]))
        (state,) = envs.env_method("get_state")
        for _ in range(detour):
            envs.step(np.array([RIGHT]))
        envs.env_method("set_state", state)
        steps = [envs.step(np.array([RIGHT])) for _ in range(19)]
        return steps[-1][3][0]["episode"] | {"t": 0}

    assert episode(detour=9) == episode(detour=0)
    assert episode(detour=9)["r"] > 0


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("LeafLeap", {"difficulty": 2}, r"difficulty is \[2, 2\], not \[1, 5\]"),
        ("LeafLeap", {"rules": {"gravity": 5}, "reward": "sparse"}, "gravity is 5.0, not 2000.0"),
        ("LeafLeap", {"level": "canopy"}, "whose level is"),
        ("SlopeRunner", {}, "game is 'Slope Runner', not 'Leaf Leap'"),
    ],
)
def test_a_snapshot_that_does_not_fit_names_the_difference(name, options, message):
    with pytest.raises(InputError, match=message):
        started("LeafLeap").set_state(started(name, **options).get_state())


def test_an_altered_snapshot_is_refused_and_changes_no_env():
    envs = gym.make_vec(LEAF_LEAP, 2)
    envs.reset(seed=0)
    before, other = envs.get_state(), started("LeafLeap", seed=9).get_state()
    altered = dataclasses.replace(other, memory=other.memory[:200] + b"\xff" + other.memory[201:])
    with pytest.raises(InputError, match="altered or damaged"):
        envs.set_state([other, altered])
    assert envs.get_state() == before


def test_snapshots_take_the_place_of_a_batchs_first_reset():
    singles = [started("LeafLeap", seed) for seed in range(2)]
    states = [env.get_state() for env in singles]
    vector, sb3 = gym.make_vec(LEAF_LEAP, 2), make_vec_env(LEAF_LEAP, 2)
    vector.set_state(states)
    sb3.env_method("set_state", states[0], indices=0)
    with pytest.raises(gym.error.ResetNeeded):
        sb3.step(np.array([RIGHT, RIGHT]))
    sb3.env_method("set_state", states[1], indices=1)
    expected = [env.step(RIGHT)[0] for env in singles]
    for envs in (vector, sb3):
        assert np.array_equal(envs.step(np.array([RIGHT, RIGHT]))[0], expected)


def test_call_and_get_attr_answer_as_a_sync_vector_env_does():
    answers = []
    for mode in ("vector_entry_point", "sync"):
        envs = gym.make_vec(LEAF_LEAP, 2, mode)
        envs.reset(seed=0)
        envs.call("set_state", state=started("LeafLeap", seed=7).get_state())
        spaces = envs.get_attr("action_space"), envs.get_attr("render_mode")
        answers.append((envs.call("parse_action", "jump"), envs.call("describe"), spaces))
    assert answers[0] == answers[1]


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_a_refusal_passes_through_the_torch_wrappers(mode):
    upgrade_nothing = started("GroveGuard").parse_action("upgrade 0 0")
    envs = gym.wrappers.vector.NumpyToTorch(gym.make_vec("grovegym/GroveGuard-v0", 2, mode))
    envs.reset(seed=0)
    info = envs.step(torch.tensor([1, upgrade_nothing]))[4]
    assert list(info["refusal"]) == ["", "there is no tower on that cell"]
    env = gym.wrappers.NumpyToTorch(gym.make("grovegym/GroveGuard-v0"))
    env.reset(seed=0)
    assert env.step(torch.tensor(upgrade_nothing))[4]["refusal"] == info["refusal"][1]


@pytest.mark.parametrize("name", ["LeafLeap", "SlopeRunner"])
def test_the_default_step_limit_covers_the_widest_level(tmp_path, name):
    (tmp_path / "wide.txt").write_text("P\n" + "#" * 4096)
    env = gym.make(f"grovegym/{name}-v0", level=tmp_path / "wide.txt", frame_skip=1)
    env.reset()
    while not any((step := env.step(RIGHT))[2:4]):
        pass
    assert step[4]["is_success"]
