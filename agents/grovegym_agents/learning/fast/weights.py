"""A torch policy's weights and Adam's averages, moved into flat arrays that both sides share."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import nn

from grovegym_agents.learning.fast import kernels
from grovegym_agents.learning.fast.team import shared_zeros
from grovegym_agents.learning.layers import Floats


class FlatWeights:
    """torch sees every update, so its `state_dict`, `predict` and `save` all work as usual."""

    def __init__(self, optimizer: torch.optim.Optimizer, last: Iterable[nn.Parameter]) -> None:
        """Those in `last` lie side by side, so that they can be used as one."""
        self._optimizer, self._spans, end = optimizer, {}, 0
        together = dict.fromkeys(last)
        others = (each for each in optimizer.param_groups[0]["params"] if each not in together)
        for parameter in (*others, *together):
            self._spans[parameter], end = (end, end + parameter.numel()), end + parameter.numel()
        self.values, self._means, self._squares = shared_zeros((3, end))
        self._count = np.zeros((), np.float32)  # of updates, as torch keeps it
        for parameter in self._spans:
            state = optimizer.state[parameter]
            parameter.data = self._moved(parameter, parameter.data, self.values)
            for key, flat in (("exp_avg", self._means), ("exp_avg_sq", self._squares)):
                state[key] = self._moved(parameter, state.get(key, torch.zeros(())), flat)
            self._count[()] = float(state.get("step", 0))

    def part(self, flat: Floats, *parameters: Any) -> Floats:
        """Of the weights or their slopes. A matrix has a row for each output."""
        view = flat[self._spans[parameters[0]][0] : self._spans[parameters[-1]][1]]
        return view.reshape(-1, parameters[0][0].numel()) if parameters[0].ndim > 1 else view

    def step(self, slopes: Floats, most_norm: float) -> None:
        """Clips the gradient's norm, and takes a step of Adam."""
        group = self._optimizer.param_groups[0]
        self._count += 1
        (first, second), count = group["betas"], float(self._count)
        clipping = min(most_norm / (math.sqrt(slopes @ slopes) + 1e-6), 1)
        rate, correction = group["lr"] / (1 - first**count), (1 - second**count) ** -0.5
        terms = np.array(
            [clipping, 1 - first, 1 - second, rate, correction, group["eps"]], np.float32
        )
        kernels.adam(self.values, slopes, self._means, self._squares, terms)

    def tell_torch(self) -> None:
        for parameter in self._spans:
            self._optimizer.state[parameter]["step"] = torch.tensor(self._count)

    def as_torch(self, flat: Floats, parameter: Any) -> torch.Tensor:
        """A convolution's channels come last in memory, as they do in a picture."""
        view = torch.from_numpy(self.part(flat, parameter))
        if parameter.ndim < 4:
            return view
        outputs, channels, height, width = parameter.shape
        return view.view(outputs, height, width, channels).permute(0, 3, 1, 2)

    def _moved(self, parameter: nn.Parameter, tensor: torch.Tensor, flat: Floats) -> torch.Tensor:
        return self.as_torch(flat, parameter).copy_(tensor)
