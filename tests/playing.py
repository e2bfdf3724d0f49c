"""Short ways to set up a game and play it, for tests."""

from pathlib import Path

import gymnasium as gym

import grovegym  # noqa: F401

CASES = Path(__file__).with_name("cases")
NONE, LEFT, RIGHT, JUMP, LEFT_JUMP, RIGHT_JUMP, UP, DOWN = range(8)


def started(name, seed=0, **options):
    env = gym.make(f"grovegym/{name}-v0", **options).unwrapped
    env.reset(seed=seed)
    return env


def on_level(name, folder, drawing, **options):
    """A platformer that steps one tick at a time, on a level drawn as rows apart by whitespace."""
    level = folder / "level.txt"
    level.write_text("\n".join(drawing.split()))
    return started(name, level=level, **{"frame_skip": 1} | options)


def hold(env, action, steps):
    """The description after each step, with its reward, until the episode ends."""
    seen = []
    for _ in range(steps):
        _, reward, terminated, _, _ = env.step(action)
        seen.append(env.describe() | {"reward": reward})
        if terminated:
            break
    return seen


def track(seen, key):
    return [each["player"][key] for each in seen]


def command(env, *texts):
    """Gives Grove Guard commands, and returns the last one's refusal, if any."""
    refusals = [env.step(env.parse_action(text))[4]["refusal"] or None for text in texts]
    assert not any(refusals[:-1])
    return refusals[-1]
