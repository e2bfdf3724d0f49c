"""A policy's layers, each with its forward and its backward pass."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import nn

from grovegym_agents.learning.fast import kernels
from grovegym_agents.learning.fast.team import shared_zeros
from grovegym_agents.learning.fast.weights import FlatWeights
from grovegym_agents.learning.layers import Floats

Inputs = Sequence[NDArray[Any]]  # what a network needs of its samples, which no update changes


class Scratch:
    """Memory that is used again, since fresh memory would cost a fault for each page."""

    def __init__(self, dtype: Any = np.float32) -> None:
        self._flat = self._view = np.empty(0, dtype)

    def __call__(self, *shape: int) -> NDArray[Any]:
        if self._view.shape != shape:
            if math.prod(shape) > len(self._flat):
                self._flat = np.empty(math.prod(shape), self._flat.dtype)
            self._view = self._flat[: math.prod(shape)].reshape(shape)
        return self._view


class Dense:
    """One or more torch layers that have the same input, as one matrix."""

    def __init__(
        self, weights: FlatWeights, slopes: Floats, *layers: Any, activation: type = nn.Identity
    ) -> None:
        matrices, biases = [each.weight for each in layers], [each.bias for each in layers]
        self.matrix, self.bias = (weights.part(weights.values, *of) for of in (matrices, biases))
        self.matrix_slopes, self.bias_slopes = (
            weights.part(slopes, *of) for of in (matrices, biases)
        )
        self._floor, self._is_tanh = (
            np.float32(0 if activation is nn.ReLU else -np.inf),
            activation is nn.Tanh,
        )
        self._out, self._back = Scratch(), Scratch()

    def forward(self, x: Floats) -> Floats:
        self._x, self._y = x, np.dot(x, self.matrix.T, self._out(len(x), len(self.bias)))
        kernels.add_bias(self._y, self.bias, self._floor)
        return np.tanh(self._y, self._y) if self._is_tanh else self._y

    def backward(self, slopes: Floats, is_first: bool = False) -> Any:
        """From the slopes of the loss by its outputs, which it spoils, to those by its inputs."""
        if self._is_tanh:
            slopes *= 1 - self._y * self._y
        kernels.back_through_bias(slopes, self._y, self._floor, self.bias_slopes)
        np.dot(slopes.T, self._x, self.matrix_slopes)
        return None if is_first else np.dot(slopes, self.matrix, self._back(*self._x.shape))


class Convolution:
    """A Dense layer on every patch. Pictures are [sample, y, x, channel]."""

    def __init__(self, dense: Dense, layer: nn.Conv2d) -> None:
        self._dense, self._side, self._stride = dense, layer.kernel_size[0], layer.stride[0]
        self._patches, self._back = Scratch(), Scratch()

    def forward(self, x: NDArray[Any]) -> Floats:
        count, height, width, channels = self._shape = x.shape
        size = [(extent - self._side) // self._stride + 1 for extent in (height, width)]
        self._made = patches = self._patches(count, *size, self._side, self._side * channels)
        scale = np.float32(1 / 255 if x.dtype == np.uint8 else 1)
        kernels.unfold(
            x.reshape(count, height, -1), self._stride * channels, self._stride, scale, patches
        )
        return self._dense.forward(patches.reshape(count * size[0] * size[1], -1)).reshape(
            count, *size, -1
        )

    def backward(self, slopes: Floats, is_first: bool = False) -> Any:
        patches = self._dense.backward(slopes.reshape(-1, slopes.shape[-1]), is_first)
        if is_first:
            return None
        (out := self._back(*self._shape)).fill(0)
        lines, step = out.reshape(*out.shape[:2], -1), self._stride * out.shape[3]
        kernels.fold(patches.reshape(self._made.shape), step, self._stride, lines)
        return out


class Flatten:
    """In torch's order, a channel at a time."""

    def __init__(self) -> None:
        self._out, self._back = Scratch(), Scratch()

    def forward(self, x: Floats) -> Floats:
        count, height, width, channels = self._shape = x.shape
        (out := self._out(count, channels, height, width))[:] = x.transpose(0, 3, 1, 2)
        return out.reshape(count, -1)

    def backward(self, slopes: Floats, is_first: bool = False) -> Any:
        out = self._back(*self._shape)
        out.transpose(0, 3, 1, 2)[:] = slopes.reshape(len(out), -1, *self._shape[1:3])
        return out


class Chain:
    def __init__(self, layers: Iterable[Any]) -> None:
        self.layers = list(layers)

    def forward(self, x: Any) -> Any:
        for layer in self.layers:
            x = layer.forward(x)
        return x

    def backward(self, slopes: Any, is_first: bool = False) -> Any:
        for layer in reversed(self.layers):
            slopes = layer.backward(slopes, is_first and layer is self.layers[0])
        return slopes


class Towers:
    """An actor and a critic with layers of their own, as Stable-Baselines3 has by default."""

    def __init__(self, actor: Chain, critic: Chain) -> None:
        self._actor, self._critic = actor, critic

    def forward(self, x: Floats) -> Floats:
        return np.concatenate([self._actor.forward(x), self._critic.forward(x)], axis=1)

    def backward(self, slopes: Floats, is_first: bool = False) -> Any:
        one = self._actor.backward(slopes[:, :-1].copy(), is_first)
        other = self._critic.backward(slopes[:, -1:].copy(), is_first)
        return None if is_first else one + other


class Network:
    """Gives a row for each sample: the actions' scores, and then the value. One shard uses it."""

    def __init__(self, policy: Any, weights: FlatWeights) -> None:
        self.slopes, self._weights = shared_zeros(weights.values.shape), weights
        trunk, towers = list(getattr(policy.features_extractor, "layers", [])), policy.mlp_extractor
        self._ramps = next(
            (each.table() for each in trunk if hasattr(each, "table")), np.zeros((0, 3), np.float32)
        )
        head: Any = self.dense(policy.action_net, policy.value_net)
        if len(towers.policy_net) or len(towers.value_net):
            actor, critic = (
                [*towers.policy_net, policy.action_net],
                [*towers.value_net, policy.value_net],
            )
            head = Towers(Chain(self._layers(actor)), Chain(self._layers(critic)))
        self._chain = Chain([*self._layers(trunk), head])

    def dense(self, *layers: Any, activation: type = nn.Identity) -> Dense:
        return Dense(self._weights, self.slopes, *layers, activation=activation)

    def _layers(self, modules: list[nn.Module]) -> Iterable[Any]:
        for module, after in zip(modules, [*modules[1:], None], strict=False):
            if isinstance(module, nn.Linear | nn.Conv2d):
                dense = self.dense(module, activation=type(after))
                yield Convolution(dense, module) if isinstance(module, nn.Conv2d) else dense
            elif isinstance(module, nn.Flatten):
                yield Flatten()

    def blank_inputs(self, observation: NDArray[Any], *counts: int) -> Inputs:
        *leading, last = observation.shape
        return [shared_zeros((*counts, *leading, last + len(self._ramps)), observation.dtype)]

    def encode(self, observations: NDArray[Any], out: Inputs) -> None:
        if len(self._ramps):
            kernels.add_ramps(observations, self._ramps, out[0])
        else:
            out[0][:] = observations

    def forward(self, inputs: Inputs) -> Any:
        return self._chain.forward(inputs[0])

    def backward(self, slopes: Floats) -> None:
        """Fills `self.slopes`, for the samples of the last `forward`."""
        self._chain.backward(slopes, is_first=True)


def softmax_parts(
    outputs: Floats, masks: NDArray[np.bool_], scratch: Scratch
) -> tuple[Floats, Floats]:
    """The scores less their best, and the exponentials of those."""
    shifted, odds = scratch(2, len(outputs), outputs.shape[1] - 1)
    kernels.shift_scores(outputs, masks, shifted)
    return shifted, np.exp(shifted, odds)
