"""A platformer's time limit leaves room to win, under slow rules too."""

import gymnasium as gym
import pytest

import grovegym  # noqa: F401
from playing import LEFT, NONE, RIGHT, RIGHT_JUMP

SHAFT = ["#P###", *["#.###"] * 48, "#..F#", "#####"]

HURDLE = ["P.##.", "####.", "###F.", "#####"]  # the hero must come down again to get to the flag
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
    assert seconds_to_win(env, [RIGHT] * 30_000) > 140


@pytest.mark.parametrize("name", BOTH)
def test_a_slow_jump_fits(name):
    env = made(name, HURDLE, gravity=1, jump_speed=40)
    second = env.game.ticks_per_second
    over = [NONE] + [RIGHT_JUMP] * 40 * second + [RIGHT] * 42 * second
    assert seconds_to_win(env, over + [LEFT] * 10 * second) > 80


def test_a_slow_start_fits():
    env = made("LeafLeap", ["P" + "." * 18 + "F", "#" * 20], ground_acceleration=0.1)
    assert seconds_to_win(env, [NONE] + [RIGHT] * 20_000) > 100


def test_a_long_throw_fits():
    env = made(
        "LeafLeap",
        [HURDLE[0].replace("P.", "PS"), *HURDLE[1:]],
        spring_speed=3600,
        max_fall_speed=50,
    )
    assert seconds_to_win(env, [RIGHT] * 8600 + [LEFT] * 1200) > 60


@pytest.mark.parametrize(("name", "ticks"), [("LeafLeap", 6941), ("SlopeRunner", 6255)])
def test_the_usual_rules_need_no_more_time(name, ticks):
    assert made(name, SHAFT).game.step_budget == ticks
