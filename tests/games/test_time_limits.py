"""A platformer's time limit leaves room to win, under slow rules too."""

import gymnasium as gym
import pytest

import grovegym  # noqa: F401
from playing import NONE, RIGHT, RIGHT_JUMP
from search.platformer_levels import solve

SHAFT = ["#P.##", "##.##", *["#..##"] * 48, "#.F.#", "#####"]
STAIRS = ["." * 12 + "F", *("." * (12 - 2 * n) + "#" * (2 * n + 1) for n in range(5)), "P...#"]
STAIRS = [*(row.ljust(13, "#") for row in STAIRS), "#" * 13]
BOTH = ["LeafLeap", "SlopeRunner"]


def made(name, rows, **rules):
    options = {"level": rows and {"rows": rows}, "rules": rules, "frame_skip": 1}
    env = gym.make(f"grovegym/{name}-v1", **options).unwrapped
    env.reset(seed=0)
    return env


def seconds_to_win(env, actions):
    for tick, action in enumerate(actions):
        _, _, terminated, truncated, _ = env.step(action)
        assert not truncated
        if terminated:
            assert env.describe()["status"] == "won"
            assert tick < env.game.step_budget
            return tick / env.game.ticks_per_second
    raise AssertionError("it never won")


@pytest.mark.parametrize("name", BOTH)
def test_a_slow_fall_fits(name):
    env = made(name, SHAFT, max_fall_speed=10)
    inputs = solve(env).details["inputs"]
    assert seconds_to_win(env, [action for ticks, action in inputs for _ in range(ticks)]) > 140


@pytest.mark.parametrize(("name", "gravity"), [("LeafLeap", 0.25 * 8), ("SlopeRunner", 1)])
def test_slow_jumps_fit(name, gravity):
    env = made(name, STAIRS, gravity=gravity, jump_speed=(100 * gravity) ** 0.5 * 0.9)
    assert seconds_to_win(env, ([RIGHT_JUMP] * 900 + [RIGHT]) * 50) > 45


def test_a_slow_start_fits():
    env = made("LeafLeap", ["P" + "." * 18 + "F", "#" * 20], ground_acceleration=0.1)
    assert seconds_to_win(env, [NONE] + [RIGHT] * 20_000) > 100


def test_a_long_throw_fits():
    rows = ["..###", "P.S#F", "#####"]
    env = made("LeafLeap", ["P.S...#", "#####.F", "#######"], spring_speed=3600, max_fall_speed=50)
    assert seconds_to_win(env, [RIGHT] * 75 + [RIGHT] * 20_000) > 60


@pytest.mark.parametrize(("name", "ticks"), [("LeafLeap", 7574), ("SlopeRunner", 7176)])
def test_the_usual_rules_need_no_more_time(name, ticks):
    assert made(name, SHAFT).game.step_budget == ticks
