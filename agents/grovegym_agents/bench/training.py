"""How fast training runs, beside its matrix products alone on the same machine."""

from collections.abc import Callable
from typing import Any

import numpy as np

from grovegym.errors import require_extra

_WARM_UP_ROLLOUTS = 2


def rollouts_and_updates(
    game: str, threads: int, **options: Any
) -> tuple[Callable[[], int], Callable[[], int]]:
    """Two pieces of work, which return their steps: a round of default training, and its products.

    The second makes just the matrix products of the first, in NumPy on one thread.
    """
    require_extra("train", "stable_baselines3", "timing the training")
    import torch
    from stable_baselines3.common.logger import Logger

    from grovegym_agents.learning.models import build_model
    from grovegym_agents.learning.settings import board_layout, choose_settings
    from grovegym_agents.learning.vec_env import GameVecEnv

    made = GameVecEnv(game, 1, **options).game
    settings = choose_settings(made, {"threads": threads})
    board = board_layout(made) if settings.network == "board" else None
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
    for _ in range(_WARM_UP_ROLLOUTS):
        one_round()
    shapes = _matrix_shapes(model, board.width * board.height if board else 0)
    playing, learning = (
        _products(shapes, count, is_learning)
        for count, is_learning in ((settings.n_envs, False), (settings.batch_size, True))
    )

    def products() -> int:
        for each in playing * settings.n_steps + learning * (
            settings.n_epochs * steps // settings.batch_size
        ):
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
