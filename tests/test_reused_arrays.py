"""`make_vec(..., copy=False)`."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from grovegym import InputError

LEAF_LEAP = "grovegym/LeafLeap-v1"
CASES = {
    "plain": (LEAF_LEAP, {}),
    "threads": (LEAF_LEAP, {"num_threads": 2}),
    "drawn rules": (LEAF_LEAP, {"randomize": {"gravity": (1500, 2500)}}),
    "starts": (LEAF_LEAP, {}),
    "refusals": ("grovegym/GroveGuard-v0", {}),
}


def started(env_id=LEAF_LEAP, **options):
    envs = gym.make_vec(env_id, 5, max_episode_steps=7, **options)
    envs.reset(seed=3)
    envs.action_space.seed(0)
    return envs


def scribble_on(result):
    for value in result.values() if isinstance(result, dict) else result:
        if isinstance(value, dict):
            scribble_on(value)
        else:
            value[:] = 0


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("case", CASES)
def test_it_gives_the_same_values_whatever_the_caller_does_to_the_arrays(case, mode):
    env_id, options = CASES[case]
    pair = [started(env_id, autoreset_mode=mode, copy=flag, **options) for flag in (True, False)]
    ends = 0
    for step in range(30):
        actions = pair[0].action_space.sample()
        fresh, reused = (envs.step(actions) for envs in pair)
        assert data_equivalence(fresh, reused, exact=True)
        scribble_on(reused)
        ended = fresh[2] | fresh[3]
        ends += ended.sum()
        for envs in pair:
            if step == 2:  # so that the envs end at different steps
                envs.reset(options={"reset_mask": np.arange(5) < 2})
                if case == "starts":
                    envs.set_starts(envs.get_state())
            elif mode is AutoresetMode.DISABLED and ended.any():
                envs.reset(options={"reset_mask": ended})
    assert ends >= 10


@pytest.mark.parametrize("copies", [True, False])
def test_arrays_are_reused_only_when_asked(copies):
    envs = started(copy=copies)
    first, second = (envs.step(envs.action_space.sample()) for _ in range(2))
    pairs = zip([*first[:4], *first[4].values()], [*second[:4], *second[4].values()], strict=True)
    assert {np.shares_memory(*pair) for pair in pairs} == {not copies}


def test_a_wrappers_keys_do_not_stay_in_later_infos():
    envs = RecordEpisodeStatistics(started(copy=False))
    envs.reset()
    infos = [envs.step(np.zeros(5, int))[4] for _ in range(9)]
    assert [step for step, info in enumerate(infos, 1) if "episode" in info] == [7]


@pytest.mark.parametrize("twin_of", [copy.deepcopy, lambda envs: pickle.loads(pickle.dumps(envs))])
def test_a_copy_of_the_env_goes_on_alike(twin_of):
    envs = started(copy=False)
    envs.step(envs.action_space.sample())
    twin = twin_of(envs)
    for _ in range(10):
        actions = envs.action_space.sample()
        assert data_equivalence(envs.step(actions), twin.step(actions), exact=True)


def test_copy_takes_only_a_bool():
    with pytest.raises(InputError, match="copy: expected True or False"):
        started(copy="false")
