"""The actor-critic network's forward and backward passes, without autograd.

`Network.forward` gives the logits and the values, as CleanRL's `agent.get_action_and_value` does
before it samples. `Network.backward` is its `loss.backward()`.

The constructor walks the torch policy once. For each layer it allocates the activations and their
gradients, and records a few ops: calls with no arguments, bound to those buffers. A pass only runs
its list of ops, so it allocates nothing. For a layer y = x @ W + b, the backward ops are:

    grad_b = grad_y.sum(0)      grad_W = x.T @ grad_y      grad_x = grad_y @ W.T
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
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

Inputs = Sequence[NDArray[Any]]  # observations as `Network.encode` stores them, a row for each
Op = Callable[[], object]

IMAGE_CHUNK_BYTES = 2**18  # images become floats this much at a time, to stay in the CPU's cache


class Activations(NamedTuple):
    """A layer's input or output, as [sample, y, x, channel]. A vector is an image of one pixel.

    Attributes:
        data: The activations.
        grad: The loss's gradient by `data`, or None for the network's input.
        channels: How many are in use. The rest pad the last axis for the matrix products.
        chunks: For each slice of the minibatch, the ops that load it into `data`. Only input
            images need more than one, as `data` has room for just a few of them.
    """

    data: Floats
    grad: Floats | None
    channels: int
    chunks: Sequence[tuple[slice, list[Op]]] = ((slice(None), []),)


def zeros(*shape: int) -> Floats:
    """Aligned to a cache line."""
    return aligned_rows(1, 4 * math.prod(shape)).view(np.float32).reshape(shape)


def as_matrix(array: NDArray[Any]) -> NDArray[Any]:
    """A view with all the axes but the last merged."""
    return array.reshape(-1, array.shape[-1])


class Network:
    """An MLP or CNN policy at a fixed batch size, on one shard's copy of the weights.

    Attributes:
        input_widths: The row length of each array that `encode` fills.
        outputs: A row for each sample: the logits, the value, and perhaps padding.
        output_grads: The loss's gradient by `outputs`. The caller fills it before `backward`.
    """

    outputs: Floats
    output_grads: Floats

    def __init__(self, policy: Any, weights: FlatWeights, shard: int, batch_size: int) -> None:
        self.weights, self.shard, self.batch_size = weights, shard, batch_size
        self.input_widths: list[int] = []
        self._forward_ops: list[Op] = []
        self._backward_ops: list[Op] = []
        self._build(policy)

    @staticmethod
    def fused_heads(policy: Any) -> list[nn.Module]:
        """The output layers, if they read the same features. One product then computes them all."""
        return [] if len(policy.mlp_extractor.value_net) else [policy.action_net, policy.value_net]

    def encode(self, observations: NDArray[Any], out: Inputs) -> None:
        """Does the preprocessing that has no weights: once in the rollout, not in every epoch."""
        if len(self._ramps):
            kernels.add_ramps(observations, self._ramps, out[0])
        else:
            out[0][:] = observations.reshape(out[0].shape)

    def forward(self, inputs: Inputs, rows: kernels.Indices) -> Floats:
        """The `outputs` for those rows of the inputs, which must not change before `backward`."""
        self._minibatch = inputs, rows
        for op in self._forward_ops:
            op()
        return self.outputs

    def backward(self) -> None:
        """Overwrites this shard's `weights.grads`, so there is no `zero_grad`."""
        for op in self._backward_ops:
            op()

    def _build(self, policy: Any) -> None:
        trunk = [*getattr(policy.features_extractor, "layers", [])]
        self._ramps = next((e.table() for e in trunk if hasattr(e, "table")), zeros(0, 3))
        shape = policy.observation_space.shape
        if len(shape) == 3:
            obs = self._image_input(*shape)
        else:
            features = self._vector_input(shape[0] + len(self._ramps))
            obs = Activations(features[:, None, None], None, features.shape[1])
        if heads := self.fused_heads(policy):
            both: Any = self._layer(self._sequential(obs, trunk), heads)
            self.outputs, self.output_grads = as_matrix(both.data), as_matrix(both.grad)
        else:
            self._separate_actor_and_critic(policy, obs)

    def _separate_actor_and_critic(self, policy: Any, obs: Activations) -> None:
        """Two MLPs, as in CleanRL's ppo.py, whose results are copied side by side to `outputs`."""
        actions, hidden = policy.action_net.out_features, policy.mlp_extractor
        self.outputs, self.output_grads = zeros(2, self.batch_size, actions + 1)
        actor = slice(actions), [*hidden.policy_net, policy.action_net]
        critic = slice(actions, None), [*hidden.value_net, policy.value_net]
        for columns, modules in (actor, critic):
            head: Any = self._sequential(obs, modules)
            data, grad = (as_matrix(each)[:, : head.channels] for each in (head.data, head.grad))
            self._record(
                forward=[partial(np.copyto, self.outputs[:, columns], data)],
                backward=[partial(np.copyto, grad, self.output_grads[:, columns])],
            )

    def _vector_input(self, width: int) -> Floats:
        """Adds an input. Returns the buffer into which `forward` gathers its rows."""
        buffer = zeros(self.batch_size, width)
        load = partial(self._gather, len(self.input_widths), slice(None), 1.0, buffer)
        self._record(forward=[load], backward=[])
        self.input_widths.append(width)
        return buffer

    def _image_input(self, channels: int, *size: int) -> Activations:
        """Images are stored as bytes. The first layer loads them in chunks, scaled to [0, 1]."""
        self.input_widths.append(width := channels * math.prod(size))
        per_chunk = max(IMAGE_CHUNK_BYTES // (4 * width), 1)
        buffer = zeros(per_chunk, width)
        parts = [slice(first, first + per_chunk) for first in range(0, self.batch_size, per_chunk)]
        chunks: Any = [(part, [partial(self._gather, 0, part, 1 / 255, buffer)]) for part in parts]
        return Activations(buffer.reshape(per_chunk, *size, channels), None, channels, chunks)

    def _gather(self, which_input: int, part: slice, scale: float, buffer: Floats) -> None:
        inputs, rows = self._minibatch
        kernels.gather(inputs[which_input], rows[part], scale, buffer)

    def _record(self, forward: list[Op], backward: list[Op]) -> None:
        """Adds a layer's ops. The backward pass takes the layers in reverse."""
        self._forward_ops += forward
        self._backward_ops[:0] = backward

    def _sequential(self, x: Activations, modules: list[nn.Module]) -> Activations:
        """As `nn.Sequential`. An activation function is fused with the layer before it."""
        for module, after in pairwise([*modules, None]):
            if isinstance(module, nn.Conv2d):
                x = self._layer(x, [module], type(after), module.kernel_size, module.stride[0])
            elif isinstance(module, nn.Linear):
                x = self._layer(x, [module], type(after))
        return x

    def _layer(
        self,
        x: Activations,
        modules: Sequence[Any],
        activation: type = nn.Identity,
        kernel_size: Any = None,
        stride: int = 1,
    ) -> Activations:
        """Records y = activation(conv(x, weight) + bias), with the modules' outputs side by side.

        A linear layer is a convolution whose kernel covers the whole image. That is the default.
        """
        kernel_size = kernel_size or x.data.shape[1:3]
        weight, bias = self._parameters(self.weights.params, modules[0], x.channels, kernel_size)
        weight_grad, bias_grad = self._parameters(
            self.weights.grads, modules[0], x.channels, kernel_size
        )
        patches = _patches(x.data, kernel_size, stride)[..., : x.channels]
        channels = sum(len(each.bias) for each in modules)
        y, y_grad = zeros(2, self.batch_size, *patches.shape[1:3], padded(channels))

        floor = 0.0 if activation is nn.ReLU else -np.inf  # a Product applies the ReLU itself
        forward: list[Op] = []
        backward: list[Op] = [
            partial(kernels.bias_relu_backward, as_matrix(y_grad), as_matrix(y), floor, bias_grad)
        ]
        for part, load in x.chunks:
            chunk = patches[: len(y[part])]
            forward += [*load, Product(chunk, weight, y[part], bias, floor)]
            # grad_W = x.T @ grad_y, summed over the samples, the positions and the chunks.
            chunk_t = chunk.transpose(3, 4, 5, 0, 1, 2)
            backward += [*load, Product(chunk_t, y_grad[part], weight_grad, adds=bool(part.start))]
        if x.grad is not None:
            backward += _input_grad(y_grad[..., :channels], weight[..., :channels], stride, x.grad)
        self._record(forward, backward)

        if activation is nn.Tanh:
            self._record(
                forward=[partial(np.tanh, y, y)],
                backward=[partial(kernels.tanh_backward, y_grad.ravel(), y.ravel())],
            )
        return Activations(y, y_grad, channels)

    def _parameters(
        self, flat: Floats, module: Any, in_channels: int, kernel_size: Any
    ) -> tuple[Floats, Floats]:
        """Views of the weight, as [kernel y, kernel x, in channel, out channel], and the bias."""
        matrix = self.weights.matrix(flat[self.shard], module.bias)
        channels_first = matrix[:-1].reshape(in_channels, *kernel_size, -1)  # torch's order
        return np.moveaxis(channels_first, 0, 2), matrix[-1]


def _patches(images: Floats, kernel_size: Any, stride: int) -> Floats:
    """im2col as a view, with no copy: [sample, y, x, kernel y, kernel x, channel]."""
    view = sliding_window_view(images, kernel_size, (1, 2), writeable=True)
    return np.moveaxis(view[:, ::stride, ::stride], 3, -1)


def _input_grad(y_grad: Floats, weight: Floats, stride: int, x_grad: Floats) -> list[Op]:
    """The ops for grad_x = grad_y @ W.T. Where a convolution's patches overlap, they add up."""
    height, width, in_channels, out_channels = weight.shape
    is_convolution = (height, width) != x_grad.shape[1:3]
    weight_t = zeros(out_channels, height, width, x_grad.shape[-1])
    ops: list[Op] = [partial(np.copyto, weight_t[..., :in_channels], np.moveaxis(weight, -1, 0))]
    if is_convolution:
        ops.append(partial(x_grad.fill, 0))
    patches = _patches(x_grad, (height, width), stride)
    for row in range(height):  # one row of a patch is contiguous, so these reshapes stay views
        target = patches[:, :, :, row].reshape(*y_grad.shape[:3], -1)
        row_weight = weight_t[:, row].reshape(out_channels, -1)
        ops.append(Product(y_grad, row_weight, target, adds=is_convolution))
    return ops
