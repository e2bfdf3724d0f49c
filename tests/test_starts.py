"""`set_starts`: resets that begin in a snapshot."""

import gymnasium as gym
import numpy as np
import pytest

from grovegym import InputError
from grovegym.registry import GAMES
from grovegym_agents import make_vec_env
from grovegym_agents.learning.fast.ppo import FastPPO

LEAP, SLOPE, GUARD = (GAMES[n].env_id for n in ("leaf-leap", "slope-runner", "grove-guard"))
RIGHT = 2


def snapshots_of(env_id, seeds, action=RIGHT, **options):
    """A few steps into the episode of each seed: the state, its observation and its info."""
    env, found = gym.make(env_id, **options).unwrapped, []
    for seed in seeds:
        env.reset(seed=seed)
        for _ in range(1 + seed % 3):
            observation, _, _, _, info = env.step(action)
        found.append((env.get_state(), observation, info))
    return map(list, zip(*found, strict=True))


def which(observations, known):
    return [[np.array_equal(one, each) for each in known].index(True) for one in observations]


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        (LEAP, {}),
        (LEAP, {"randomize": {"run_speed": (150, 300), "base_length": (30, 90)}}),
        (SLOPE, {"level": ["hills", "quarry", "needle"]}),
        (GUARD, {"level": "random", "rules": {"start_lives": 500}}),
    ],
)
def test_resets_and_autoresets_play_on_from_a_snapshot(env_id, options, mode):
    action = 0 if env_id == GUARD else RIGHT
    states, known, infos = snapshots_of(env_id, range(3), action, **options)
    single, following = gym.make(env_id, **options).unwrapped, []
    for state in states:
        single.set_state(state)
        following.append(single.step(action)[0])
    envs = gym.make_vec(env_id, 40, max_episode_steps=2, autoreset_mode=mode, **options)
    envs.set_starts(states)
    observations, info = envs.reset(seed=5)
    earlier = None
    for _ in range(3):
        drawn = which(observations, known)
        assert set(drawn) == {0, 1, 2}
        assert drawn != earlier
        for key in {"level_id", "score", "context"} & set(info):
            np.testing.assert_array_equal(info[key], [infos[each][key] for each in drawn])
        assert not info["ending"].any()
        earlier, actions = drawn, np.full(40, action)
        observations, _, _, truncated, _ = envs.step(actions)
        assert which(observations, following) == drawn
        assert not truncated.any()  # the snapshot's own steps do not count
        observations, _, _, truncated, info = envs.step(actions)
        assert truncated.all()
        if mode == "NextStep":
            observations, rewards, _, truncated, info = envs.step(actions)
            assert not rewards.any()
            assert not truncated.any()


def test_the_weights_and_the_seed_decide_the_draws():
    states, known, _ = snapshots_of(LEAP, range(3))
    envs = gym.make_vec(LEAP, 2000)
    envs.set_starts(states, [3, 0, 1])
    drawn = which(envs.reset(seed=1)[0], known)
    assert np.bincount(drawn) == pytest.approx([1500, 0, 500], abs=60)
    assert drawn.count(1) == 0
    assert which(envs.reset(seed=1)[0], known) == drawn != which(envs.reset()[0], known)


def test_none_or_a_level_in_the_options_gives_a_true_start():
    single = gym.make(LEAP).unwrapped
    single.reset(options={"level": {"id": 7, "difficulty": 3}})
    single.step(RIGHT)
    envs, plain = gym.make_vec(LEAP, 4), gym.make_vec(LEAP, 4)
    envs.set_starts([single.get_state()])
    assert envs.reset(seed=0)[1]["level_id"].tolist() == [7] * 4
    _, info = envs.reset(options={"level": [None, {"id": 9}, None, "meadow"]})
    assert info["level_id"].tolist() == [7, 9, 7, -1]
    assert [each["ticks"] for each in envs.describe()] == [8, 0, 8, 0]
    envs.reset()
    np.testing.assert_array_equal(envs.step([RIGHT] * 4)[0][3], single.step(RIGHT)[0])
    envs.set_starts(None)
    np.testing.assert_array_equal(envs.reset(seed=3)[0], plain.reset(seed=3)[0])
    assert envs.describe() == plain.describe()


def test_bad_starts_are_refused_and_change_nothing():
    states, known, _ = snapshots_of(LEAP, range(2))
    (foreign,), _, _ = snapshots_of(LEAP, [0], rules={"gravity": 999})
    single = gym.make(LEAP, level={"rows": ["PF.", "###"]}).unwrapped
    single.reset(seed=0)
    while not single.step(RIGHT)[2]:
        pass
    envs = gym.make_vec(LEAP, 3)
    envs.set_starts(states[:1])
    for snapshots, weights, message in [
        ([], None, "at least one"),
        ([states[1], "start"], None, "snapshot 1: expected a result of get_state"),
        ([foreign], None, "snapshot 0: .*gravity is 999"),
        (states, [1], "expected 2, one for each"),
        (states, [1, -1], "not negative"),
        (states, [0, 0], "not all 0"),
        (states, [1, np.nan], "finite"),
        (states, "ab", "expected numbers"),
        (None, [1], "need snapshots"),
    ]:
        with pytest.raises(InputError, match=message):
            envs.set_starts(snapshots, weights)
    assert which(envs.reset(seed=0)[0], known) == [0, 0, 0]
    with pytest.raises(InputError, match="snapshot 0: its game is over"):
        gym.make_vec(LEAP, 1, level={"rows": ["PF.", "###"]}).set_starts([single.get_state()])


def test_the_fast_trainers_shards_keep_the_starts():
    states, _, infos = snapshots_of(SLOPE, range(2))
    env = make_vec_env(SLOPE, 8, max_episode_steps=3)
    env.set_starts(states, [0, 1])
    model = FastPPO("MlpPolicy", env, n_steps=8, batch_size=32, n_epochs=1, device="cpu")
    model.shard_count, model.is_parallel = 2, False
    model.learn(64)
    assert env.batch.episodes["level_id"].tolist() == [infos[1]["level_id"]] * 8
