"""Agents on vector envs, and `evaluate`, against the same agents on one env."""

import copy
import re
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from grovegym import InputError
from grovegym_agents import Agent, evaluate, load
from grovegym_agents.evaluation import Outcome, play_episodes, play_seeds
from playing import started


def rows_one_by_one(name, make_agent, count, limit=None, **options):
    env = started(name, **options)
    return [each.row() for each in play_episodes(env, make_agent(env), count, 5, limit)]


@pytest.mark.parametrize(
    ("name", "agent", "options"),
    [
        ("LeafLeap", "pretrained", {"difficulty": (1, 20)}),
        ("LeafLeap", "pretrained", {"frame_skip": 4, "rules": {"gravity": 3000}}),
        ("SlopeRunner", "pretrained", {"reward": "score"}),
        ("GroveGuard", "pretrained", {"level": "random", "rules": {"hp_growth": 1.6}}),
        ("GroveGuardLive", "random", {}),
        ("LeafLeap", "pretrained", {"randomize": {"gravity": (1500, 2500)}, "sticky": 0.2}),
        ("GroveGuard", "pretrained", {"randomize": {"start_gold": (0, 100)}}),
    ],
)
def test_an_agents_rows_do_not_depend_on_the_batch(name, agent, options):
    expected = rows_one_by_one(name, lambda env: load(agent, env), 7, 400, **options)
    for size in (1, 3, 50):
        given = {"seed": 5, "num_envs": size, "max_steps": 400, **options}
        assert evaluate(agent, f"grovegym/{name}-v0", 7, **given) == expected
    assert len({row["return"] for row in expected}) > 1


def test_each_episode_has_the_limit_of_its_own_level():
    options = {"level": ["meadow", "burrow"], "frame_skip": 200}
    for version in ("v0", "v1"):
        env = gym.make(env_id := f"grovegym/LeafLeap-{version}", **options).unwrapped
        idler = SimpleNamespace(reset=lambda: None, act=lambda _: 0)
        rows = evaluate(lambda seen: [0] * len(seen), env_id, 8, num_envs=2, **options)
        assert rows == [each.row() for each in play_episodes(env, idler, 8)]
        assert len({row["steps"] for row in rows}) == 2


def test_an_agent_follows_each_envs_own_level():
    levels = [{"id": 4, "difficulty": 3}, {"rows": ["P..b...*.F", "#####.####"]}]
    envs = gym.make_vec("grovegym/LeafLeap-v1", 2)
    envs.set_levels(levels)
    agent, (observations, _), won = load("scripted", envs), envs.reset(seed=0), np.zeros(2, bool)
    for _ in range(500):
        observations, *_, infos = envs.step(agent.act(observations))
        won |= infos["is_success"]
    assert won.all()


@pytest.mark.parametrize(
    ("name", "bot", "ranges"),
    [
        ("LeafLeap", "scripted", {"gravity": (1500, 2500)}),
        ("GroveGuard", "mixed", {"towers.dart.cost": (20, 80)}),
        ("GroveGuard", "novice", {"start_gold": (100, 400)}),
    ],
)
def test_a_bot_plays_drawn_rules_as_one_that_was_made_for_them(name, bot, ranges):
    env = started(name, randomize=ranges)
    agent = copy.deepcopy(load(bot, env))
    for outcome in play_episodes(agent.env, agent, 3):
        fixed = started(name, rules=agent.env.game.rules.portable())
        [expected] = play_episodes(fixed, load(bot, fixed), 1, outcome.seed)
        assert outcome == expected


class Counting(Agent):
    """Its moves depend on how long the episode has run, and on the mask."""

    def reset(self):
        self.count = 0

    def act(self, observation):
        self.count += 1
        return self.choose(self.count, self.env.action_masks())

    @staticmethod
    def choose(count, mask):
        legal = np.flatnonzero(mask)
        return 1 if count % 11 == 0 else int(legal[[2, 5, 5, 0][count % 4] % len(legal)])


@pytest.mark.parametrize(
    ("name", "options"), [("LeafLeap", {}), ("GroveGuard", {"level": "random"})]
)
def test_a_function_learns_of_starts_and_masks(name, options):
    counts = np.zeros(3, int)

    def policy(observations, episode_starts, action_masks):
        assert len(observations) == 3
        counts[:] = np.where(episode_starts, 1, counts + 1)
        return list(map(Counting.choose, counts, action_masks))

    rows = evaluate(policy, f"grovegym/{name}-v0", 10, seed=5, num_envs=3, max_steps=300, **options)
    assert rows == rows_one_by_one(name, Counting, 10, 300, **options)
    assert len({row["steps"] for row in rows}) > 1
    assert any(row["illegal_actions"] for row in rows) == (name == "GroveGuard")


@pytest.mark.parametrize("mode", list(AutoresetMode))
@pytest.mark.parametrize(
    ("name", "agent", "vectorised"),
    [
        ("LeafLeap", "pretrained", "vector_entry_point"),
        ("LeafLeap", "random", "vector_entry_point"),
        ("GroveGuard", "mixed", "vector_entry_point"),
        ("GroveGuard", "novice", "vector_entry_point"),
        ("LeafLeap", "pretrained", "sync"),
    ],
)
def test_on_a_vector_env_an_agent_plays_as_it_does_alone(name, agent, vectorised, mode):
    options, limit = ({"frame_skip": 4} if name == "LeafLeap" else {"level": "random"}), 15
    how = {"autoreset_mode": mode}
    how = {"vector_kwargs": how} if vectorised == "sync" else how
    envs = gym.make_vec(
        f"grovegym/{name}-v0", 2, vectorised, max_episode_steps=limit, **how, **options
    )
    player, moves = load(agent, envs), [[], []]
    observations, waiting = envs.reset(seed=3)[0], np.zeros(2, bool)
    for _ in range(50):
        actions = player.act(observations)
        for slot in np.flatnonzero(~waiting):
            moves[slot].append(actions[slot])
        observations, _, terminated, truncated, _ = envs.step(actions)
        ended = terminated | truncated
        if mode is AutoresetMode.NEXT_STEP:
            waiting = ended
        elif mode is AutoresetMode.DISABLED and ended.any():
            observations, _ = envs.reset(options={"reset_mask": ended})
    for slot, seen in enumerate(moves):
        env = gym.make(f"grovegym/{name}-v0", max_episode_steps=limit, **options)
        alone, (observation, _) = load(agent, env), env.reset(seed=3 + slot)
        alone.reset()
        for action in seen:
            assert alone.act(observation) == action
            observation, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                observation, _ = env.reset()
                alone.reset()


def test_a_row_has_every_number_of_the_info():
    info = {"gem": 0.5, "context": np.arange(12.0, 24), "refusal": "no", "score": 1}
    row = Outcome(1, "won", {"score": 9}, 0, 2.0, info=info).row()
    context = [(f"context_{n}", 12.0 + n) for n in range(12)]
    assert list(row.items())[5:] == [("score", 9), *context, ("gem", 0.5)]


@pytest.mark.parametrize(
    ("name", "agent", "options"),
    [
        ("LeafLeap", "novice", {"level": ["meadow", "burrow"]}),
        ("LeafLeap", "average", {"randomize": {"gravity": (1500, 2500)}}),
        ("LeafLeap", "average", {"sticky": 0.05}),
        ("GroveGuard", "novice", {"randomize": {"start_gold": (100, 400)}}),
        ("GroveGuard", "pretrained", {"level": "random", "sticky": 0.3}),
    ],
)
def test_a_batch_records_the_episodes_that_one_env_plays(name, agent, options):
    env = started(name, **options)
    together = list(play_seeds(load(agent, env), range(5, 9), 150))
    alone = list(play_episodes(env, load(agent, env), 4, 5, 150))
    assert together == alone
    assert [(e.row(), e.to_replay) for e in together] == [(e.row(), e.to_replay) for e in alone]
    assert len({tuple(each.actions) for each in alone}) > 1


@pytest.mark.parametrize(
    ("policy", "given", "told"),
    [
        ("random", {"episodes": 0}, "episodes"),
        ("random", {"num_envs": 1.5}, "num_envs"),
        ("random", {"max_episode_steps": 5}, "max_steps"),
        (3, {}, "policy"),
        (lambda seen: [0], {}, "expected 100 whole-number actions"),
        (lambda seen: [9] * len(seen), {}, "got 9"),
        (lambda seen: (np.zeros(len(seen), int), None), {}, "only the actions"),
    ],
)
def test_bad_input_is_named(policy, given, told):
    with pytest.raises(InputError, match=told):
        evaluate(policy, "leaf-leap", **given)


def test_the_manuals_examples_run():
    page = (Path(__file__).parents[2] / "docs" / "own-policies.md").read_text("utf-8")
    names = {}
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, names)
    assert [row["illegal_actions"] for row in names["rows"]] == [0] * 20
