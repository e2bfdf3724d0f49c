"""Levels and replays for the platformer solver's tests."""

import gymnasium as gym

from grovegym_agents import load

LEAF_LEAP, SLOPE_RUNNER = "grovegym/LeafLeap-v0", "grovegym/SlopeRunner-v0"
CAMPAIGN = "grovegym/LeafLeapCampaign-v0"
BOTH = [LEAF_LEAP, SLOPE_RUNNER]


def started(env_id, rows=None, seed=0, **options):
    if rows:
        options["level"] = {"rows": rows}
    env = gym.make(env_id, **{"frame_skip": 1} | options).unwrapped
    env.reset(seed=seed)
    return env


def solve(env, budget=3_000_000, brief=True):
    return load("planner", env).solve(budget, brief)


def replay(env, inputs):
    """The description after the last tick, which must be the first to end the episode."""
    assert env.game.frame_skip == 1
    ended = [any(env.step(action)[2:4]) for ticks, action in inputs for _ in range(ticks)]
    assert not any(ended[:-1])
    return env.describe()


def pit(width):
    return ["." * (width + 16)] * 5 + [".P", "#" * 8 + "." * width + "#" * 8]


def wall(height):
    return ["." * 16] * 2 + ["." * 8 + "#" * 8] * (height - 1) + [".P......########", "#" * 16]
