"""The tests that every game's single env must pass, as a pytest mixin."""

import copy
import json
import pickle
from typing import Any

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env as check_with_gymnasium
from stable_baselines3.common.env_checker import check_env as check_with_sb3

from grovegym.errors import InputError
from grovegym_agents.contract.runs import Variant, assert_same, pick, play


class SingleContract:
    def test_both_checkers_pass(self, variant: Variant, monkeypatch: pytest.MonkeyPatch) -> None:
        monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
        check_with_gymnasium(variant.make().unwrapped)
        check_with_sb3(variant.make().unwrapped)

    def test_a_seeded_reset_forgets_the_past(self, variant: Variant) -> None:
        used = variant.started(seed=1)
        play(used, 100)
        used.reset(seed=7)
        assert used.get_state() == variant.started(seed=7).get_state()

    def test_takes_any_kind_of_seed(self, variant: Variant) -> None:
        env = variant.make().unwrapped
        states = []
        for seed in (None, 0, 10**30, np.int64(5), 5):
            env.reset(seed=seed)
            states.append(env.get_state())
        assert len(set(states)) == 4  # np.int64(5) and 5 are one seed
        other = variant.make().unwrapped
        other.reset()
        assert other.get_state() not in states

    def test_a_snapshot_replays_across_episodes(self, variant: Variant) -> None:
        env, other = variant.started(), variant.make().unwrapped
        play(env, 30)
        snapshot = pickle.loads(pickle.dumps(env.get_state()))
        expected = play(env, 200), env.reset(), play(env, 20)
        for replayer in (env, other):
            replayer.set_state(snapshot)
            assert_same((play(replayer, 200), replayer.reset(), play(replayer, 20)), expected)

    def test_copies_made_after_rendering_are_exact_and_apart(self, variant: Variant) -> None:
        env = variant.make(render_mode="rgb_array")
        env.reset(seed=3)
        play(env, 20)
        env.render()
        copies = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
        expected = play(env, 200)
        for duplicate in copies:
            assert_same(play(duplicate, 200), expected)

    def test_looking_changes_nothing(self, variant: Variant) -> None:
        env = variant.started(render_mode="rgb_array")
        play(env, 40)
        before = env.get_state()
        description = env.describe()
        env.action_masks()
        env.render()
        assert env.get_state() == before
        assert json.loads(json.dumps(description, allow_nan=False)) == description
        assert description["status"] == "playing"

    def test_observations_stay_in_bounds_and_are_the_callers(self, variant: Variant) -> None:
        env = variant.started()
        observations = [each[0] for each in play(env, 500)]
        assert all(observation in env.observation_space for observation in observations)
        assert not np.shares_memory(observations[-1], observations[-2])

    def test_the_mask_allows_exactly_what_the_rules_accept(self, variant: Variant) -> None:
        env, random = variant.started(), np.random.default_rng(0)
        for _ in range(4):
            state, mask = env.get_state(), env.action_masks()
            assert mask.any()
            for action in range(env.action_space.n):
                assert bool(env.step(action)[4].get("refusal")) != mask[action]
                env.set_state(state)
            play(env, 8, seed=pick(mask, random))

    def test_a_refused_action_changes_nothing(self, variant: Variant) -> None:
        env = variant.started()
        play(env, 10)
        before = env.describe()
        for action in np.flatnonzero(~env.action_masks()):
            _, reward, terminated, _, info = env.step(action)
            assert (reward, terminated, bool(info["refusal"])) == (0, False, True)
        assert env.describe() == before

    def test_every_action_has_a_name(self, variant: Variant) -> None:
        env = variant.make().unwrapped
        numbers = [env.parse_action(f" {name.upper()} ") for name in env.game.action_names]
        assert numbers == list(range(env.action_space.n))

    def test_bad_actions_are_errors(self, variant: Variant) -> None:
        env = variant.make().unwrapped
        with pytest.raises(ResetNeeded):
            env.step(0)
        env.reset(seed=0)
        before = env.get_state()
        action: Any
        for action in (-1, env.action_space.n, 2**70, 1.5, np.nan, "0", None, [0, 1]):
            with pytest.raises(InputError, match="whole number from 0 to"):
                env.step(action)
        assert env.get_state() == before

    def test_a_level_set_holds_in_every_episode(self, variant: Variant) -> None:
        env = variant.started(start_level=40, num_levels=3)
        starts: dict[int, Any] = {}
        for _ in range(30):
            observation = env.reset()[0]
            description = env.describe()
            start = observation, description
            assert_same(start, starts.setdefault(description["level_id"], start))
        assert set(starts) == {40, 41, 42}

    def test_the_sparse_and_score_rewards(self, variant: Variant) -> None:
        envs = [variant.started(reward=kind) for kind in ("sparse", "score")]
        random, totals = np.random.default_rng(0), np.zeros(2)
        for _ in range(500):
            action = pick(envs[0].action_masks(), random)
            totals += [env.step(action)[1] for env in envs]
        end = envs[0].describe()
        assert totals.tolist() == [end["status"] == "won", end["score"]]
