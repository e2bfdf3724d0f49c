"""Runs recorded from the tutorials' own code. If one changes, the id's version must rise."""

import json
from pathlib import Path

import gymnasium as gym
import pytest

import grovegym  # noqa: F401

RECORDINGS = sorted(Path(__file__).with_name("recorded").glob("*.json"))


def assert_contains(actual, expected):
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_contains(actual[key], value)
    elif isinstance(expected, list):
        for one, other in zip(actual, expected, strict=True):
            assert_contains(one, other)
    else:
        assert actual == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("path", RECORDINGS, ids=lambda path: path.stem)
def test_matches_the_original(path, tmp_path):
    run = json.loads(path.read_text())
    if "rows" in run:
        run["options"]["level"] = tmp_path / "level.txt"
        run["options"]["level"].write_text("\n".join(run["rows"]))
    env = gym.make(run["id"], **run["options"]).unwrapped
    env.reset(seed=0)

    for step in run.get("steps", []):
        for _ in range(step.get("times", 1)):
            env.step(env.parse_action(step["command"]))
        assert_contains(env.describe(), step.get("state", {}))

    due = {point.pop("tick"): point for point in run.get("checkpoints", [])}
    actions = [action for ticks, action in run.get("inputs", []) for _ in range(ticks)]
    for tick, action in enumerate(actions, 1):
        env.step(action)
        if tick in due:
            assert_contains(env.describe(), due.pop(tick))
    assert not due
