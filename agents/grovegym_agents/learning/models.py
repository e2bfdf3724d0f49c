"""Builds the Stable-Baselines3 model for a run, and gets its policy out as plain arrays."""

import os
from functools import partial
from itertools import pairwise
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.utils import get_device
from stable_baselines3.common.vec_env import VecEnv
from torch import nn

from grovegym.engine.compiler.choice import IS_INTERPRETED
from grovegym.engine.threads import usable_cores
from grovegym_agents.learning.board import BoardLayout
from grovegym_agents.learning.board_policy import BoardPolicy, BoardTrunk
from grovegym_agents.learning.fast.ppo import FastMaskablePPO, FastPPO
from grovegym_agents.learning.fast.weights import EagerAdam
from grovegym_agents.learning.layers import Floats, Layer, Stack, Weights
from grovegym_agents.learning.penalties import Penalties, reward_factors
from grovegym_agents.learning.policy import Network
from grovegym_agents.learning.settings import Ramps, TrainingSettings

CONVOLUTIONS = ((16, 4, 4), (32, 3, 2))  # channels, side, stride: small enough for a CPU
ONE_CORE = "GROVEGYM_ONE_CORE"  # set for a run that shares the machine with others
DQN_BUFFER_BYTES = 2**30
DQN_BUFFER_STEPS = 200_000


class RampLayer(nn.Module):
    """Appends the ramps to the features. It is not trained."""

    weight: torch.Tensor
    bias: torch.Tensor

    def __init__(self, features: int, ramps: list[Ramps]) -> None:
        super().__init__()
        parts = [(each, part) for each in ramps for part in range(each.count)]
        self.register_buffer("weight", torch.zeros(len(parts), features))
        self.register_buffer("bias", torch.zeros(len(parts)))
        for row, (each, part) in enumerate(parts):
            width = (each.high - each.low) / each.count
            self.weight[row, each.feature] = 2 / width
            self.bias[row] = -2 * (each.low / width + part + 0.5)

    def table(self) -> Floats:
        """A row for each ramp: its feature, its slope and its offset."""
        slopes, features = self.weight.max(dim=1)
        return torch.stack([features, slopes, self.bias], dim=1).numpy()

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        ramps = nn.functional.linear(features, self.weight, self.bias).clip(-1, 1)
        return torch.cat([features, ramps], dim=1)


class Trunk(BaseFeaturesExtractor):
    """The hidden layers. Actor and critic share them, which halves the cost of a step."""

    def __init__(self, space: spaces.Box, widths: list[int], ramps: list[Ramps]) -> None:
        super().__init__(space, widths[-1])
        self.layers = nn.Sequential()
        if len(space.shape) == 3:
            inputs = space.shape[0]
            for channels, side, stride in CONVOLUTIONS:
                self.layers.extend([nn.Conv2d(inputs, channels, side, stride), nn.ReLU()])
                inputs = channels
            self.layers.append(nn.Flatten())
        if ramps:
            self.layers.append(RampLayer(space.shape[0], ramps))
        inputs = self.layers(torch.zeros(1, *space.shape)).shape[1]
        for width in widths:
            self.layers.extend([nn.Linear(inputs, width), nn.ReLU()])
            inputs = width

    def forward(self, observations: torch.Tensor) -> Any:
        return self.layers(observations)


def build_model(
    env: VecEnv,
    settings: TrainingSettings,
    board: BoardLayout | None,
    seed: int,
    device: str,
    steps_so_far: int = 0,
) -> BaseAlgorithm:
    def named(*names: str) -> dict[str, Any]:
        return {name: getattr(settings, name) for name in names}

    trunk = partial(BoardTrunk, layout=board) if board else partial(Trunk, **named("ramps"))
    is_fast = is_fast_on(settings, device)
    stock_policy = "CnnPolicy" if settings.network == "cnn" else "MlpPolicy"
    common: dict[str, Any] = {
        "policy": BoardPolicy if board else stock_policy,
        "env": env if is_fast else Penalties(env, settings, steps_so_far),
        "seed": seed,
        "device": device,
        "gamma": settings.gamma,
        "learning_rate": partial(learning_rate, settings),
        "stats_window_size": 500,
        "policy_kwargs": {
            "features_extractor_class": trunk,
            "features_extractor_kwargs": {"widths": settings.layers},
            "net_arch": [],
            "optimizer_class": EagerAdam if is_fast else torch.optim.Adam,
            "optimizer_kwargs": {"eps": 1e-5, "fused": True},
        },
    }
    if settings.network == "separate":
        common["policy_kwargs"] = {"net_arch": settings.layers}
    if settings.algorithm == "dqn":
        fits = DQN_BUFFER_BYTES // (2 * env.observation_space.sample().nbytes)
        return DQN(
            **common,
            buffer_size=min(DQN_BUFFER_STEPS, fits),
            batch_size=settings.batch_size,
            train_freq=settings.n_steps,
            gradient_steps=settings.n_epochs,
            learning_starts=20 * settings.batch_size,
            target_update_interval=max(10_000, settings.n_envs),
            exploration_final_eps=0.02,
            n_steps=3,
        )
    common |= named("n_steps", "gae_lambda", "ent_coef", "vf_coef")
    if settings.algorithm == "a2c":
        return A2C(**common, use_rms_prop=False, normalize_advantage=True)
    common |= named("batch_size", "n_epochs", "clip_range")
    if not is_fast:
        return (PPO if settings.algorithm == "ppo" else MaskablePPO)(**common)
    model = (FastPPO if settings.algorithm == "ppo" else FastMaskablePPO)(**common)
    model.shard_count = min(settings.threads, settings.batch_size)
    model.is_parallel = usable_cores() > 1 and not os.environ.get(ONE_CORE)
    model.reward_factors = partial(reward_factors, settings)
    return model


def learning_rate(settings: TrainingSettings, remaining: float) -> float:
    """`remaining` is the share of the run that is still to come."""
    done, first = min(1 - remaining, 1), settings.learning_rate
    risen = min(done * settings.steps / settings.rate_warmup, 1) if settings.rate_warmup else 1
    return risen * (first + done * (first * settings.final_rate - first))


def is_fast_on(settings: TrainingSettings, device: str) -> bool:
    is_on_cpu = get_device(device).type == "cpu"
    return settings.asks_for_fast and is_on_cpu and not IS_INTERPRETED


def export(model: BaseAlgorithm) -> tuple[Network, Weights]:
    """The actor alone."""
    policy: Any = model.policy
    if isinstance(board := policy.features_extractor, BoardTrunk):
        return board.layout, _arrays(board.layers)
    if isinstance(model, DQN):
        trunk, (*own, head) = policy.q_net.features_extractor, policy.q_net.q_net
    else:
        trunk, own, head = (
            policy.features_extractor,
            [*policy.mlp_extractor.policy_net],
            policy.action_net,
        )
    hidden = [*getattr(trunk, "layers", []), *own]
    layers: list[Layer] = []
    modules = nn.ModuleDict()
    for module, after in pairwise(hidden):
        name = f"hidden{len(layers)}"
        if isinstance(module, RampLayer):
            layers.append(Layer(name=name, activation="Hardtanh", keeps_input=True))
        elif isinstance(module, nn.Conv2d):
            layers.append(Layer(name=name, activation="ReLU", stride=module.stride[0]))
        elif isinstance(module, nn.Linear):
            layers.append(Layer(name=name, activation=type(after).__name__))
        else:
            continue
        modules[name] = module
    modules["actions"] = head
    return Stack(layers=[*layers, Layer(name="actions")]), _arrays(modules)


def _arrays(module: nn.Module) -> Weights:
    return {name: tensor.cpu().numpy().copy() for name, tensor in module.state_dict().items()}
