"""Pieces of work to time, and the timer."""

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

from grovegym.errors import require_extra

Work = Callable[[], int]  # does a little, and says how much
Clock = Callable[[], float]

WINDOW_SECONDS = 0.05
ACTIONS_DRAWN = 2**18
WARM_UP_STEPS = 200  # by then the envs have spread out, and episodes end at their usual rate
WARM_UP_ROLLOUTS = 2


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


def rollouts_and_updates(game: str, threads: int, **options: Any) -> tuple[Work, Work]:
    """A round of default training, and just its matrix products, in NumPy on one thread."""
    require_extra("train", "stable_baselines3", "timing the training")
    import torch
    from stable_baselines3.common.logger import Logger

    from grovegym_agents.learning.models import build_model
    from grovegym_agents.learning.settings import board_layout, choose_settings
    from grovegym_agents.learning.vec_env import GameVecEnv

    made = GameVecEnv(game, 1, **options).game
    settings = choose_settings(made, {"threads": threads})
    board = board_layout(made, settings)
    env = GameVecEnv(game, settings.n_envs, **options)
    model: Any = build_model(env, settings, board, 0, "cpu")
    model.set_logger(Logger(None, []))
    steps = settings.n_envs * settings.n_steps

    callback = model._setup_learn(settings.steps)[1]

    def one_round() -> int:
        """Not by `learn`, which would start and stop the shards each time."""
        model.collect_rollouts(model.env, callback, model.rollout_buffer, settings.n_steps)
        model.train()
        return steps

    torch.set_num_threads(1)
    for _ in range(WARM_UP_ROLLOUTS):
        one_round()
    shapes = _matrix_shapes(model, board.width * board.height if board else 0)
    playing, learning = (
        _products(shapes, count, is_learning)
        for count, is_learning in ((settings.n_envs, False), (settings.batch_size, True))
    )

    def products() -> int:
        minibatches = settings.n_epochs * steps // settings.batch_size
        for each in playing * settings.n_steps + learning * minibatches:
            np.dot(*each)
        return steps

    return one_round, products


def _matrix_shapes(model: Any, cells: int) -> list[tuple[int, int, int]]:
    """For each layer, its rows for one sample, its inputs and its outputs."""
    shapes, side = [], np.array(model.observation_space.shape[1:])
    for name, layer in model.policy.named_modules():
        if hasattr(layer, "kernel_size"):
            side = (side - layer.kernel_size) // layer.stride + 1
            shapes.append((int(side.prod()), layer.weight[0].numel(), layer.out_channels))
        elif hasattr(layer, "in_features"):
            shapes.append(
                (cells if name.endswith(".cell") else 1, layer.in_features, layer.out_features)
            )
    return shapes


def _products(shapes: list[tuple[int, int, int]], count: int, is_learning: bool) -> list[Any]:
    products: list[Any] = []
    for place, (rows, inputs, outputs) in enumerate(shapes):
        x, y = (np.ones((count * rows, width), np.float32) for width in (inputs, outputs))
        weights = np.ones((outputs, inputs), np.float32)
        products.append((x, weights.T, y.copy()))
        if is_learning:
            products.append((y.T, x, weights.copy()))
        if is_learning and place > 0:
            products.append((y, weights, x.copy()))
    return products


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
