"""A saved policy as a torch module, for use in other libraries."""

import os
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.levels.batch import VariedBatch
from grovegym_agents.catalog import load
from grovegym_agents.learning.board import BoardLayout
from grovegym_agents.learning.layers import Recurrent, Stack, StackLayer, Weights
from grovegym_agents.learning.player import PolicyAgent

LstmState = tuple[Tensor, Tensor]


def to_torch(agent: str | os.PathLike[str], env: Any) -> nn.Module:
    """A saved policy's actor, as a module from a batch of observations to their actions' logits.

    It applies no mask and no temperature. A recurrent policy's module takes `(observations, state)`
    and returns `(logits, state)`. That state is `torch.nn.LSTM`'s, and None starts the episodes.

    Args:
        agent: "pretrained", a run's folder, a weights file or a Stable-Baselines3 zip.
        env: One env or a native vector env, which the policy must fit.
    """
    if not isinstance(batch := getattr(getattr(env, "unwrapped", env), "batch", 0), VariedBatch):
        raise InputError(
            f"to_torch takes a grovegym env or its native vector env, not a {type(env).__name__}"
        )
    if not isinstance(player := load(agent, GameEnv(batch.variety)), PolicyAgent):
        raise InputError(f"{agent}: not a network for this env's observations and actions")
    network, weights = player.policy.description.network, player.policy.weights
    if isinstance(network, Stack):
        return _Stack(network.layers, weights)
    if isinstance(network, Recurrent):
        return _Recurrent(network, weights)
    return _Board(network, weights)


def _loaded(module: nn.Module, name: str, weights: Weights) -> Any:
    module.load_state_dict({k: torch.tensor(weights[f"{name}.{k}"]) for k in module.state_dict()})
    return module


def _layer(name: str, weights: Weights, stride: int | None = None) -> Any:
    outputs, inputs, *sides = weights[f"{name}.weight"].shape
    if stride:
        return _loaded(nn.Conv2d(inputs, outputs, (sides[0], sides[1]), stride), name, weights)
    return _loaded(nn.Linear(inputs, outputs), name, weights)


class _Stack(nn.Module):
    def __init__(self, layers: Sequence[StackLayer], weights: Weights) -> None:
        super().__init__()
        self.described = layers
        self.layers = nn.ModuleList(
            nn.Sequential(_layer(each.name, weights, each.stride), getattr(nn, each.activation)())
            for each in layers
        )
        for each, layer in zip(layers, self.layers, strict=True):
            layer.requires_grad_(not each.keeps_input)  # ramps are never trained

    def forward(self, x: Tensor) -> Tensor:
        if x.ndim == 4:  # pixels
            x = x.permute(0, 3, 1, 2) / 255
        for each, layer in zip(self.described, self.layers, strict=True):
            output = layer(x if each.stride else x.flatten(1))
            x = torch.cat([x, output], dim=1) if each.keeps_input else output
        return x.flatten(1)


class _Recurrent(nn.Module):
    def __init__(self, network: Recurrent, weights: Weights) -> None:
        super().__init__()
        name, inputs = network.lstm.name, weights[f"{network.lstm.name}.weight_ih_l0"].shape[1]
        lstm = nn.LSTM(inputs, network.lstm.hidden_size, network.lstm.num_layers)
        self.encoder, self.lstm = _Stack(network.encoder, weights), _loaded(lstm, name, weights)
        self.head = _Stack(network.head, weights)

    def forward(self, observations: Tensor, state: LstmState | None = None) -> tuple[Tensor, Any]:
        output, state = self.lstm(self.encoder(observations)[None], state)
        return self.head(output[0]), state


class _Board(nn.Module):
    def __init__(self, layout: BoardLayout, weights: Weights) -> None:
        super().__init__()
        self.layout = layout
        names = layout.layer_sizes(*[1] * (layout.cell_layers + 1))
        self.layers = nn.ModuleDict({name: _layer(name, weights) for name in names})
        for name, table in layout.tables.items():
            self.register_buffer(name, torch.tensor(table), persistent=False)

    def forward(self, observations: Tensor) -> Any:
        weights, tables = dict(self.layers.named_parameters()), dict(self.named_buffers())
        return self.layout.forward(torch, torch.relu_, weights, tables, observations)[0]
