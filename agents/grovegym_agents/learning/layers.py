"""Stacks of convolutions and dense layers, with or without an LSTM, run with NumPy."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from pydantic import Field, field_validator

from grovegym.errors import suggest
from grovegym.settings import Settings

Floats = NDArray[np.float32]
Weights = Mapping[str, Floats]


def _sigmoid(x: Floats) -> Any:
    return 0.5 + 0.5 * np.tanh(x / 2)


# By torch's names, with its default arguments.
ACTIVATIONS: dict[str, Callable[[Floats], Any]] = {
    "Identity": lambda x: x,
    "ReLU": lambda x: np.maximum(x, 0),
    "Tanh": np.tanh,
    "Hardtanh": lambda x: x.clip(-1, 1),
    "LeakyReLU": lambda x: np.maximum(x, 0.01 * x),
    "ELU": lambda x: np.maximum(x, 0) + np.expm1(np.minimum(x, 0)),
    "Sigmoid": _sigmoid,
    "SiLU": lambda x: x * _sigmoid(x),
}


class Ramps(Settings):
    """Spreads one feature over several inputs, each of which rises across its part of the range.

    A network can then tell apart values that lie close, such as 20 and 30 px to a beetle.
    """

    feature: int  # a negative one counts from the end
    low: float = Field(ge=-1, le=1)
    high: float = Field(ge=-1, le=1)
    count: int = Field(ge=1, le=256)


def ramp_layer(features: int, ramps: Sequence[Ramps]) -> tuple[Floats, Floats]:
    """The weight and bias of a layer whose outputs, clipped to [-1, 1], are the ramps."""
    parts = [(each, part) for each in ramps for part in range(each.count)]
    weight, bias = np.zeros((len(parts), features), np.float32), np.zeros(len(parts), np.float32)
    for row, (each, part) in enumerate(parts):
        width = (each.high - each.low) / each.count
        weight[row, each.feature] = 2 / width
        bias[row] = -2 * (each.low / width + part + 0.5)
    return weight, bias


class StackLayer(Settings):
    name: str = Field(description="Its tensors are NAME.weight and NAME.bias, in torch's layout.")
    activation: str = "Identity"
    stride: int | None = Field(None, ge=1, description="Given for a convolution, never padded.")
    keeps_input: bool = Field(False, description="The next layer gets its input, then its output.")

    @field_validator("activation")
    @classmethod
    def _known(cls, activation: str) -> str:
        if activation not in ACTIVATIONS:
            raise ValueError(f"{activation!r} is unknown; {suggest(activation, ACTIVATIONS)}")
        return activation


def _through(layers: Sequence[StackLayer], weights: Weights, x: NDArray[Any]) -> Floats:
    if x.ndim == 4:  # pixels: [env, y, x, colour], as torch wants them
        x = x.transpose(0, 3, 1, 2) / np.float32(255)
    for layer in layers:
        weight, bias = weights[f"{layer.name}.weight"], weights[f"{layer.name}.bias"]
        given = x
        if layer.stride:
            patches = sliding_window_view(x, weight.shape[2:], axis=(2, 3))
            patches = patches[:, :, :: layer.stride, :: layer.stride]
            x = np.tensordot(patches, weight, ((1, 4, 5), (1, 2, 3))) + bias
            x = x.transpose(0, 3, 1, 2)
        else:
            x = x.reshape(len(x), -1) @ weight.T + bias
        x = ACTIVATIONS[layer.activation](x)
        if layer.keeps_input:
            x = np.concatenate([given, x], axis=1)
    return x.reshape(len(x), -1)


class Stack(Settings):
    kind: Literal["stack"] = "stack"
    layers: list[StackLayer] = Field(min_length=1)

    def logits(self, weights: Weights, observations: NDArray[Any]) -> Floats:
        """A logit for each action, in a row for each observation."""
        return _through(self.layers, weights, observations)


class Lstm(Settings):
    name: str = Field(description="Its tensors are NAME.weight_ih_l0 and so on, as torch's LSTM.")
    hidden_size: int = Field(ge=1, le=16_384)
    num_layers: int = Field(1, ge=1, le=16)


class Recurrent(Settings):
    """The `encoder`'s layers, then an LSTM, and then the `head`'s layers."""

    kind: Literal["recurrent"] = "recurrent"
    encoder: list[StackLayer]
    lstm: Lstm
    head: list[StackLayer] = Field(min_length=1)

    @property
    def state_shape(self) -> tuple[int, ...]:
        """Of one env: for each of the LSTM's layers, its hidden state and its cell state."""
        return self.lstm.num_layers, 2, self.lstm.hidden_size

    def step(
        self, weights: Weights, observations: NDArray[Any], states: Floats
    ) -> tuple[Floats, Floats]:
        """The logits and the next state of each env."""
        x, after = _through(self.encoder, weights, observations), np.empty_like(states)
        for layer in range(self.lstm.num_layers):
            w_ih, w_hh, b_ih, b_hh = (
                weights[f"{self.lstm.name}.{tensor}_l{layer}"]
                for tensor in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
            )
            hidden, cell = states[:, layer, 0], states[:, layer, 1]
            gates = x @ w_ih.T + b_ih + hidden @ w_hh.T + b_hh
            input_gate, forget_gate, candidate, output_gate = np.split(gates, 4, axis=1)
            cell = _sigmoid(forget_gate) * cell + _sigmoid(input_gate) * np.tanh(candidate)
            x = _sigmoid(output_gate) * np.tanh(cell)
            after[:, layer, 0], after[:, layer, 1] = x, cell
        return _through(self.head, weights, x), after
