"""The contract of the two native batched front ends: they agree with single envs."""

import copy
import pickle
from typing import Any

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

from grovegym.errors import InputError
from grovegym_agents import make_vec_env
from grovegym_agents.contract.runs import Variant, assert_same, pick

ENVS = 3
STEP_LIMIT = 37  # short enough for several episodes, long enough for some to end by themselves


def _actions(masks: Any, random: np.random.Generator) -> Any:
    return np.array([pick(mask, random) for mask in masks])


class BatchedContract:
    @pytest.mark.parametrize("mode", list(AutoresetMode))
    def test_the_vector_env_agrees_with_single_envs(
        self, variant: Variant, mode: AutoresetMode
    ) -> None:
        native = variant.make_vec(ENVS, max_episode_steps=STEP_LIMIT, autoreset_mode=mode)
        singles = variant.make_vec(
            ENVS, "sync", max_episode_steps=STEP_LIMIT, vector_kwargs={"autoreset_mode": mode}
        )
        assert_same(native.reset(seed=5), singles.reset(seed=5))
        random, episodes = np.random.default_rng(0), 0
        for _ in range(5 * STEP_LIMIT):
            assert_same(native.call("action_masks"), singles.call("action_masks"))
            actions = _actions(native.action_masks(), random)
            result = native.step(actions)
            assert_same(result, singles.step(actions))
            ended = result[2] | result[3]
            episodes += ended.sum()
            if mode is AutoresetMode.DISABLED and ended.any():
                with pytest.raises(ResetNeeded):
                    native.step(actions)
                options = {"reset_mask": ended}
                assert_same(native.reset(options=options), singles.reset(options=options.copy()))
        assert episodes >= 4 * ENVS

    def test_the_sb3_env_agrees_with_single_envs(self, variant: Variant) -> None:
        native = make_vec_env(variant.env_id, ENVS, max_episode_steps=STEP_LIMIT, **variant.options)
        singles = DummyVecEnv([lambda: Monitor(variant.make(max_episode_steps=STEP_LIMIT))] * ENVS)
        random = np.random.default_rng(0)
        for seed in (5, 9):
            native.seed(seed)
            singles.seed(seed)
            assert_same(native.reset(), singles.reset())
            for _ in range(2 * STEP_LIMIT + 5):
                masks = native.env_method("action_masks")
                assert_same(masks, singles.env_method("action_masks"))
                actions = _actions(masks, random)
                results = native.step(actions), singles.step(actions)
                for info in (*results[0][3], *results[1][3]):
                    if "episode" in info:
                        info["episode"].update(t=0, r=round(info["episode"]["r"], 4))
                assert_same(*results)

    @pytest.mark.parametrize("mode", list(AutoresetMode))
    def test_episode_statistics_are_right(self, variant: Variant, mode: AutoresetMode) -> None:
        native = variant.make_vec(ENVS, max_episode_steps=3, autoreset_mode=mode)
        env = gymnasium.wrappers.vector.RecordEpisodeStatistics(native)
        env.reset(seed=0)
        actions = np.full(ENVS, native.single_action_space.n - 1)
        for _ in range(5):
            steps = [env.step(actions) for _ in range(3)]
            assert [step[3].all() for step in steps] == [False, False, True]
            assert not steps[-1][2].any()
            episode = steps[-1][4]["episode"]
            assert episode["l"].tolist() == [3] * ENVS
            assert episode["r"] == pytest.approx(sum(step[1] for step in steps))
            if mode is AutoresetMode.NEXT_STEP:
                env.step(actions)
            elif mode is AutoresetMode.DISABLED:
                env.reset(options={"reset_mask": steps[-1][3]})

    def test_a_seeded_batch_forgets_the_past(self, variant: Variant) -> None:
        vector, sb3 = variant.make_vec(ENVS), make_vec_env(variant.env_id, ENVS, **variant.options)
        vector.reset()
        sb3.reset()
        for _ in range(10):
            vector.step(np.zeros(ENVS, int))
            sb3.step(np.zeros(ENVS, int))
        fresh = [variant.started(seed).get_state() for seed in (7, 8, 9)]
        sb3.seed(7)
        sb3.reset()
        assert sb3.env_method("get_state") == fresh
        for seeds in (7, np.int64(7), [7, 8, 9]):
            vector.reset(seed=seeds)
            assert vector.get_state() == fresh

    def test_threads_and_copies_change_nothing(self, variant: Variant) -> None:
        envs = [variant.make_vec(ENVS, max_episode_steps=9, num_threads=n) for n in (1, 2)]
        for env in envs:
            env.reset(seed=0)
        envs += [copy.deepcopy(envs[1]), pickle.loads(pickle.dumps(envs[1]))]
        random = np.random.default_rng(0)
        for _ in range(30):
            actions = _actions(envs[1].action_masks(), random)
            expected, *others = (env.step(actions) for env in envs)
            assert_same(others, [expected] * len(others))

    def test_results_are_the_callers_to_keep(self, variant: Variant) -> None:
        env = variant.make_vec(ENVS, max_episode_steps=2, autoreset_mode="SameStep")
        env.reset(seed=0)
        results, copies = [], []
        for _ in range(6):
            results.append(env.step(np.zeros(ENVS, int)))
            copies.append(copy.deepcopy(results[-1]))
        assert_same(results, copies)

    def test_bad_batches_of_actions_are_errors(self, variant: Variant) -> None:
        env = variant.make_vec(ENVS)
        env.reset(seed=0)
        before, too_high = env.get_state(), env.single_action_space.n
        for actions in ([0, 0, -1], [0, too_high, 0], [0, 0], [[0, 0, 0]], [0.5, 0, 0], 0):
            with pytest.raises(InputError, match=r"whole.number"):
                env.step(np.array(actions))
        assert env.get_state() == before
