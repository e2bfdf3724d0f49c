"""Pieces of work to time, all through the public API, and the timer."""

import math
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from itertools import cycle
from statistics import mean
from typing import Any

import gymnasium
import numpy as np

Work = Callable[[], int]  # does a little, and says how much
Clock = Callable[[], float]

WINDOW_SECONDS = 0.05
ACTIONS_DRAWN = 2**18
WARM_UP_STEPS = 200  # by then the envs have spread out, and episodes end at their usual rate


def random_batches(env_id: str, count: int, **options: Any) -> Work:
    env = gymnasium.make_vec(env_id, count, "vector_entry_point", **options)
    env.reset(seed=0)
    env.action_space.seed(0)
    batches = cycle([env.action_space.sample() for _ in range(max(ACTIONS_DRAWN // count, 61))])

    def step() -> int:
        env.step(next(batches))
        return count

    for _ in range(WARM_UP_STEPS):
        step()
    return step


def random_steps(env_id: str, **options: Any) -> Work:
    env = gymnasium.make(env_id, **options)
    env.reset(seed=0)
    env.action_space.seed(0)
    actions = [int(env.action_space.sample()) for _ in range(4096)]

    def steps() -> int:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return len(actions)

    steps()
    return steps


def whole_games(env_id: str, count: int, commands: Sequence[str], **options: Any) -> Work:
    env: Any = gymnasium.make_vec(env_id, count, **options)
    batches = [np.full(count, env.parse_action(command)) for command in commands]

    def games() -> int:
        env.reset()
        for actions in batches:
            terminated = env.step(actions)[2]
        return int(terminated.sum())

    games()
    return games


def ticks_in_game(env_id: str, commands: Sequence[str], **options: Any) -> int:
    env: Any = gymnasium.make(env_id, **options).unwrapped
    env.reset(seed=0)
    for command in commands:
        env.step(env.parse_action(command))
    return int(env.describe()["ticks"])


def rates(works: Sequence[Work], seconds: float, clock: Clock = time.process_time) -> list[float]:
    """The mean rate of each. Their short windows alternate, so a slow spell slows them alike."""
    rounds = math.ceil(seconds / WINDOW_SECONDS)
    windows = [[_rate(work, seconds / rounds, clock) for work in works] for _ in range(rounds)]
    return [mean(column) for column in zip(*windows, strict=True)]


def _rate(work: Work, seconds: float, clock: Clock) -> float:
    done, started = 0, clock()
    while (spent := clock() - started) < seconds:
        done += work()
    return done / spent


def seconds_in_new_process(code: str, cache_folder: str) -> float:
    """The time that some lines take in a fresh interpreter, without its own start and exit."""
    timed = f"import time; t = time.perf_counter(); {code}; print(time.perf_counter() - t)"
    environment = os.environ | {"NUMBA_CACHE_DIR": cache_folder}
    return float(subprocess.check_output([sys.executable, "-c", timed], env=environment))
