"""A torch policy's weights and Adam's averages, moved into flat arrays that both sides share."""

import inspect
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from grovegym_agents.learning.fast import kernels
from grovegym_agents.learning.fast.products import padded
from grovegym_agents.learning.fast.team import shared_zeros
from grovegym_agents.learning.layers import Floats


class EagerAdam(torch.optim.Adam):
    """Without the wrappers that hide these from torch's compiler, and take 0.6 s to import it."""

    add_param_group = inspect.unwrap(torch.optim.Adam.add_param_group)
    state_dict = inspect.unwrap(torch.optim.Adam.state_dict)
    load_state_dict = inspect.unwrap(torch.optim.Adam.load_state_dict)


class FlatWeights:
    """torch sees every update, so its `state_dict`, `predict` and `save` all work as usual.

    Each layer is a matrix with a row for each input, and one more for the bias. Its columns are
    padded with zeros, which no update changes.

    Every shard takes the same steps on a copy of its own, which is quicker than fetching new
    weights from another core. The first copy is torch's.

    Attributes:
        values: [shard, weight]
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
        self.values, self.slopes, self._means, self._squares, self._totals = shared_zeros(
            (5, shard_count, end)
        )
        self._count = 0  # of updates
        for parameter in self._places:
            state = self._optimizer.state[parameter]
            parameter.data = self.as_torch(self.values[0], parameter).copy_(parameter.data)
            for key, flat in (("exp_avg", self._means[0]), ("exp_avg_sq", self._squares[0])):
                state[key] = self.as_torch(flat, parameter).copy_(state.get(key, torch.zeros(())))
            self._count = int(state.get("step", 0))
        self._means[1:], self._squares[1:] = self._means[0], self._squares[0]

    def matrix(self, flat: Floats, parameter: Any) -> Floats:
        """That which holds a parameter, in the weights or in their slopes."""
        start, shape, _, _ = self._places[parameter]
        return flat[start : start + math.prod(shape)].reshape(shape)

    def as_torch(self, flat: Floats, parameter: Any) -> torch.Tensor:
        columns = torch.from_numpy(self.matrix(flat, parameter))[
            :, slice(*self._places[parameter][2:])
        ]
        return columns[-1] if parameter.ndim == 1 else columns[:-1].T.view(parameter.shape)

    def next_terms(self, most_norm: float) -> kernels.AdamTerms:
        """Counts an update, and returns what `step` needs for it."""
        self._count += 1
        group = self._optimizer.param_groups[0]
        first, second = group["betas"]
        rate, correction = group["lr"] / (1 - first**self._count), (1 - second**self._count) ** -0.5
        return kernels.AdamTerms(most_norm, 1 - first, 1 - second, rate, correction, group["eps"])

    def copy_from_torch(self, shard: int) -> None:
        """A callback may have changed the policy's weights."""
        if shard:
            self.values[shard] = self.values[0]

    def step(self, shard: int, terms: kernels.AdamTerms) -> Iterator[None]:
        """Clips the gradient's norm, and takes a step of Adam."""
        yield  # until every shard has written its slopes
        norm = kernels.add_up(self.slopes, total := self._totals[shard])
        yield  # until every shard has read them
        kernels.adam(
            self.values[shard], total, self._means[shard], self._squares[shard], norm, terms
        )

    def give_torch_the_count(self) -> None:
        for parameter in self._places:
            self._optimizer.state[parameter]["step"] = torch.tensor(float(self._count))
