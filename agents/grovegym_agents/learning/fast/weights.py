"""A torch policy's parameters and Adam's moments, moved into flat arrays that torch shares."""

import inspect
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from grovegym_agents.learning.fast import kernels
from grovegym_agents.learning.fast.products import padded
from grovegym_agents.learning.fast.worker_pool import shared_zeros
from grovegym_agents.learning.layers import Floats

_MOMENTS = "exp_avg", "exp_avg_sq"  # as torch's Adam names them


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
        params: [shard, parameter]
        grads: [shard, parameter]: the gradient of each shard's part of a minibatch.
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
        self.params, self.grads, self._total_grads, *self._moments = shared_zeros(
            (5, shard_count, end)
        )
        for parameter in self._places:
            state = self._optimizer.state[parameter]
            parameter.data = self.as_torch(self.params[0], parameter).copy_(parameter.data)
            for key, flat in zip(_MOMENTS, self._moments, strict=True):
                view = self.as_torch(flat[0], parameter)
                state[key] = view.copy_(state.get(key, torch.zeros(())))
            self._step = int(state.setdefault("step", torch.zeros(())))
        for flat in self._moments:
            flat[1:] = flat[0]

    def matrix(self, flat: Floats, parameter: Any) -> Floats:
        """The view that holds a parameter's layer, in one shard's `params` or `grads`."""
        start, shape, _, _ = self._places[parameter]
        return flat[start : start + math.prod(shape)].reshape(shape)

    def as_torch(self, flat: Floats, parameter: Any) -> torch.Tensor:
        columns = torch.from_numpy(self.matrix(flat, parameter))[
            :, slice(*self._places[parameter][2:])
        ]
        return columns[-1] if parameter.ndim == 1 else columns[:-1].T.view(parameter.shape)

    def next_adam_config(self, max_grad_norm: float) -> kernels.AdamConfig:
        """Counts an optimizer step, and returns what `step` needs for it."""
        self._step += 1
        group = self._optimizer.param_groups[0]
        beta1, beta2 = group["betas"]
        corrected = group["lr"] / (1 - beta1**self._step), (1 - beta2**self._step) ** -0.5
        return kernels.AdamConfig(max_grad_norm, 1 - beta1, 1 - beta2, *corrected, group["eps"])

    def copy_from_torch(self, shard: int) -> None:
        """A callback may have changed the policy's weights."""
        if shard:
            self.params[shard] = self.params[0]

    def step(self, shard: int, config: kernels.AdamConfig) -> Iterator[None]:
        """Clips the gradient's norm, and takes a step of Adam."""
        yield  # until every shard has written its gradient
        norm = kernels.sum_grads(self.grads, total := self._total_grads[shard])
        yield  # until every shard has read them all
        exp_avg, exp_avg_sq = self._moments
        kernels.adam(self.params[shard], total, exp_avg[shard], exp_avg_sq[shard], norm, config)

    def store_step_count(self) -> None:
        for parameter in self._places:
            self._optimizer.state[parameter]["step"] = torch.tensor(float(self._step))

    def release(self) -> None:
        """Gives torch contiguous tensors of its own again, which its fused Adam needs."""
        for parameter in self._places:
            state = self._optimizer.state[parameter]
            for tensor in (parameter, *(state[key] for key in _MOMENTS)):
                tensor.data = tensor.data.clone(memory_format=torch.contiguous_format)
