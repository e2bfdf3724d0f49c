"""A torch policy's weights and Adam's averages, moved into flat arrays that both sides share."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from grovegym.engine.compiler.vectors import LINE
from grovegym.engine.threads import split
from grovegym_agents.learning.fast import kernels
from grovegym_agents.learning.fast.products import padded
from grovegym_agents.learning.fast.team import shared_zeros
from grovegym_agents.learning.layers import Floats


class FlatWeights:
    """torch sees every update, so its `state_dict`, `predict` and `save` all work as usual.

    Each layer is a matrix with a row for each input, and one more for the bias. Its columns are
    padded with zeros, which no update changes.

    Attributes:
        slopes: [shard, weight]: the gradient of each shard's part of a minibatch.
    """

    def __init__(self, policy: Any, heads: Sequence[Any], shard_count: int) -> None:
        """The `heads` have the same input, and lie side by side in one matrix."""
        self._optimizer, self._places, end = policy.optimizer, {}, 0
        others = [e for e in policy.modules() if list(e.parameters(False)) and e not in heads]
        for layers in filter(None, [*([each] for each in others), heads]):
            bounds = np.cumsum([0, *(len(each.bias) for each in layers)]).tolist()
            shape = math.prod(layers[0].weight.shape[1:]) + 1, padded(bounds[-1])
            for layer, first, last in zip(layers, bounds, bounds[1:], strict=False):
                self._places[layer.weight] = self._places[layer.bias] = end, shape, first, last
            end += math.prod(shape)
        self.values, self._means, self._squares = shared_zeros((3, end))
        self.slopes = shared_zeros((shard_count, end))
        self._parts = [
            slice(e.start * LINE, e.stop * LINE) for e in split(end // LINE, shard_count)
        ]
        self._totals = np.empty((shard_count, end), np.float32)
        self._count = 0  # of updates
        for parameter in self._places:
            state = self._optimizer.state[parameter]
            parameter.data = self.as_torch(self.values, parameter).copy_(parameter.data)
            for key, flat in (("exp_avg", self._means), ("exp_avg_sq", self._squares)):
                state[key] = self.as_torch(flat, parameter).copy_(state.get(key, torch.zeros(())))
            self._count = int(state.get("step", 0))

    def matrix(self, flat: Floats, parameter: Any) -> Floats:
        """That which holds a parameter, in the weights or in their slopes."""
        start, shape, _, _ = self._places[parameter]
        return flat[start : start + math.prod(shape)].reshape(shape)

    def as_torch(self, flat: Floats, parameter: Any) -> torch.Tensor:
        columns = torch.from_numpy(self.matrix(flat, parameter))[
            :, slice(*self._places[parameter][2:])
        ]
        return columns[-1] if parameter.ndim == 1 else columns[:-1].T.view(parameter.shape)

    def next_terms(self, most_norm: float) -> tuple[float, ...]:
        """Counts an update, and returns what `step` needs for it."""
        self._count += 1
        group = self._optimizer.param_groups[0]
        first, second = group["betas"]
        rate, correction = group["lr"] / (1 - first**self._count), (1 - second**self._count) ** -0.5
        return most_norm, 1 - first, 1 - second, rate, correction, group["eps"]

    def step(self, shard: int, terms: tuple[float, ...]) -> None:
        """Clips the whole gradient's norm, and takes a step of Adam on that shard's weights."""
        own, total = self._parts[shard], self._totals[shard]
        norm = kernels.add_up(self.slopes, total)
        kernels.adam(
            self.values[own], total[own], self._means[own], self._squares[own], norm, terms
        )

    def tell_torch(self) -> None:
        for parameter in self._places:
            self._optimizer.state[parameter]["step"] = torch.tensor(float(self._count))
