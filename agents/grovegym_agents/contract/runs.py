"""Makes envs and plays them, for the contract."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import gymnasium
import numpy as np


@dataclass(frozen=True)
class Variant:
    """What the contract is tested on: a Gymnasium id, and the options to make it with."""

    env_id: str
    options: Mapping[str, Any] = field(default_factory=dict)

    def make(self, **more: Any) -> Any:
        return gymnasium.make(self.env_id, **{**self.options, **more})

    def started(self, seed: int = 0, **more: Any) -> Any:
        """An unwrapped env after its first reset."""
        env = self.make(**more).unwrapped
        env.reset(seed=seed)
        return env

    def make_vec(self, count: int, mode: str = "vector_entry_point", **more: Any) -> Any:
        return gymnasium.make_vec(self.env_id, count, mode, **{**self.options, **more})


def pick(mask: Any, random: np.random.Generator) -> int:
    """Mostly a legal action, often one of the first two so that time passes, and sometimes any."""
    legal = np.flatnonzero(mask)
    kind = random.random()
    return int(random.choice(legal if kind < 0.6 else legal[:2] if kind < 0.9 else len(mask)))


def play(env: Any, steps: int, seed: int = 0) -> list[Any]:
    """All that a single env gives over some steps of random play, across episodes."""
    random, seen = np.random.default_rng(seed), []
    for _ in range(steps):
        seen.append(env.step(pick(env.unwrapped.action_masks(), random)))
        if seen[-1][2] or seen[-1][3]:
            seen.append(env.reset())
    return seen


def assert_same(actual: Any, expected: Any) -> None:
    """Equal in structure, values and dtypes."""
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys()
        assert_same([actual[key] for key in expected], list(expected.values()))
    elif isinstance(expected, np.ndarray) and expected.dtype != object:
        assert actual.dtype == expected.dtype
        assert np.array_equal(actual, expected)
    elif isinstance(expected, list | tuple | np.ndarray):
        for one, other in zip(actual, expected, strict=True):
            assert_same(one, other)
    else:
        assert actual == expected
