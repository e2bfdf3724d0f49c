"""A policy's layers, as the steps of a forward and a backward pass over buffers made once."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from torch import nn

from grovegym.engine.batch import aligned_rows
from grovegym_agents.learning.fast import kernels
from grovegym_agents.learning.fast.products import Product, padded
from grovegym_agents.learning.fast.weights import FlatWeights
from grovegym_agents.learning.layers import Floats

Inputs = Sequence[NDArray[Any]]  # what a network needs of its samples, which no update changes
Step = Callable[[], object]

PICTURE_BYTES = 2**18  # of pictures are made floats at a time, so that they stay in the cache


class Signal(NamedTuple):
    """What passes between layers, as [sample, y, x, channel]. Features are a single pixel."""

    values: Floats
    slopes: Floats | None  # of the loss, by the values. A network's inputs need none.
    channels: int  # the rest is padding
    # If `values` has room for only some samples: which they are in turn, and what fetches them.
    fetches: Sequence[tuple[slice, list[Step]]] = ((slice(None), []),)


def zeros(*shape: int) -> Floats:
    return aligned_rows(1, 4 * math.prod(shape)).view(np.float32).reshape(shape)


def rows_of(array: NDArray[Any]) -> NDArray[Any]:
    return array.reshape(-1, array.shape[-1])


class Network:
    """Works on `count` samples at a time, with one shard's copy of the weights and slopes.

    Attributes:
        input_widths: Of the arrays that `encode` fills.
        outputs: A row for each sample: the actions' scores, the value, and perhaps padding.
        output_slopes: Those of the loss by the outputs, which `backward` starts from.
    """

    outputs: Floats
    output_slopes: Floats

    def __init__(self, policy: Any, weights: FlatWeights, shard: int, count: int) -> None:
        self.weights, self.shard, self.count = weights, shard, count
        self.input_widths: list[int] = []
        self._forward: list[Step] = []
        self._backward: list[Step] = []
        self._build(policy)

    @staticmethod
    def heads(policy: Any) -> list[nn.Module]:
        """The last layers, if they have the same input."""
        return [] if len(policy.mlp_extractor.value_net) else [policy.action_net, policy.value_net]

    def encode(self, observations: NDArray[Any], out: Inputs) -> None:
        if len(self._ramps):
            kernels.add_ramps(observations, self._ramps, out[0])
        else:
            out[0][:] = observations.reshape(out[0].shape)

    def forward(self, inputs: Inputs, rows: kernels.Indices) -> Floats:
        """Of those rows of the inputs, which must stay as they are until `backward`."""
        self._given = inputs, rows
        for step in self._forward:
            step()
        return self.outputs

    def backward(self) -> None:
        for step in self._backward:
            step()

    def _build(self, policy: Any) -> None:
        trunk = [*getattr(policy.features_extractor, "layers", [])]
        self._ramps = next((e.table() for e in trunk if hasattr(e, "table")), zeros(0, 3))
        shape = policy.observation_space.shape
        if len(shape) == 3:
            seen = self._pictures(*shape)
        else:
            features = self._input(shape[0] + len(self._ramps))
            seen = Signal(features[:, None, None], None, features.shape[1])
        if heads := self.heads(policy):
            last: Any = self._layer(self._chain(seen, trunk), heads)
            self.outputs, self.output_slopes = rows_of(last.values), rows_of(last.slopes)
            return
        actions, own = policy.action_net.out_features, policy.mlp_extractor
        self.outputs, self.output_slopes = zeros(2, self.count, actions + 1)
        for columns, tower in (
            (slice(actions), [*own.policy_net, policy.action_net]),
            (slice(actions, None), [*own.value_net, policy.value_net]),
        ):
            last = self._chain(seen, tower)
            values, slopes = (rows_of(each)[:, : last.channels] for each in last[:2])
            self._add(
                [partial(np.copyto, self.outputs[:, columns], values)],
                [partial(np.copyto, slopes, self.output_slopes[:, columns])],
            )

    def _input(self, width: int) -> Floats:
        buffer = zeros(self.count, width)
        self._add([partial(self._fetch, len(self.input_widths), slice(None), 1.0, buffer)], [])
        self.input_widths.append(width)
        return buffer

    def _pictures(self, channels: int, *size: int) -> Signal:
        self.input_widths.append(width := channels * math.prod(size))
        buffer = zeros(room := max(PICTURE_BYTES // (4 * width), 1), width)
        parts = [slice(first, first + room) for first in range(0, self.count, room)]
        fetches: Any = [(part, [partial(self._fetch, 0, part, 1 / 255, buffer)]) for part in parts]
        return Signal(buffer.reshape(room, *size, channels), None, channels, fetches)

    def _fetch(self, number: int, part: slice, scale: float, buffer: Floats) -> None:
        inputs, rows = self._given
        kernels.gather(inputs[number], rows[part], scale, buffer)

    def _add(self, forward: list[Step], backward: list[Step]) -> None:
        self._forward += forward
        self._backward[:0] = backward

    def _chain(self, x: Signal, modules: list[nn.Module]) -> Signal:
        for module, after in zip(modules, [*modules[1:], None], strict=True):
            if isinstance(module, nn.Conv2d):
                x = self._layer(x, [module], type(after), module.kernel_size, module.stride[0])
            elif isinstance(module, nn.Linear):
                x = self._layer(x, [module], type(after))
        return x

    def _layer(
        self,
        x: Signal,
        layers: Sequence[Any],
        activation: type = nn.Identity,
        window: Any = None,
        stride: int = 1,
    ) -> Signal:
        """A convolution. A dense layer is one whose window is the whole picture."""
        window = window or x.values.shape[1:3]

        matrices = [
            self.weights.matrix(of[self.shard], layers[0].bias)
            for of in (self.weights.values, self.weights.slopes)
        ]
        bias, bias_slopes = (each[-1] for each in matrices)
        matrix, matrix_slopes = (  # torch puts the channel first
            np.moveaxis(each[:-1].reshape(x.channels, *window, -1), 0, 2) for each in matrices
        )
        seen, channels = (
            _patches(x.values, window, stride)[..., : x.channels],
            sum(len(e.bias) for e in layers),
        )
        y, slopes = zeros(2, self.count, *seen.shape[1:3], padded(channels))
        floor = 0.0 if activation is nn.ReLU else -np.inf
        forward: list[Step] = []
        backward: list[Step] = [
            partial(kernels.back_through_bias, rows_of(slopes), rows_of(y), floor, bias_slopes)
        ]
        for part, fetch in x.fetches:
            some = seen[: len(y[part])]
            forward += [*fetch, Product(some, matrix, y[part], bias, floor)]
            by_input = some.transpose(3, 4, 5, 0, 1, 2)
            backward += [
                *fetch,
                Product(by_input, slopes[part], matrix_slopes, adds=bool(part.start)),
            ]
        if x.slopes is not None:
            backward += _back_to_inputs(
                slopes[..., :channels], matrix[..., :channels], stride, x.slopes
            )
        self._add(forward, backward)
        if activation is nn.Tanh:
            self._add(
                [partial(np.tanh, y, y)],
                [partial(kernels.back_through_tanh, slopes.ravel(), y.ravel())],
            )
        return Signal(y, slopes, channels)


def _patches(picture: Floats, window: Any, stride: int) -> Floats:
    """A view, as [sample, y, x, y in the window, x in the window, channel]."""
    view = sliding_window_view(picture, window, (1, 2), writeable=True)
    return np.moveaxis(view[:, ::stride, ::stride], 3, -1)


def _back_to_inputs(slopes: Floats, matrix: Floats, stride: int, out: Floats) -> list[Step]:
    """From the slopes by a layer's outputs to those by its inputs."""
    height, width, inputs, outputs = matrix.shape
    transposed, slides = (
        zeros(outputs, height, width, out.shape[-1]),
        (height, width) != out.shape[1:3],
    )
    steps: list[Step] = [partial(np.copyto, transposed[..., :inputs], np.moveaxis(matrix, -1, 0))]
    if slides:
        steps.append(partial(out.fill, 0))
    for line in range(height):  # a line of a window is contiguous, so these stay views
        target = _patches(out, (height, width), stride)[:, :, :, line].reshape(
            *slopes.shape[:3], -1
        )
        steps.append(Product(slopes, transposed[:, line].reshape(outputs, -1), target, adds=slides))
    return steps
