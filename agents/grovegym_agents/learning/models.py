"""Builds the Stable-Baselines3 model for a run, and gets its policy out as plain arrays."""

from functools import partial
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv
from torch import nn

from grovegym_agents.learning.board import BoardLayout
from grovegym_agents.learning.board_policy import BoardPolicy, BoardTrunk
from grovegym_agents.learning.layers import Floats, Layer, Stack, Weights
from grovegym_agents.learning.policy import Network
from grovegym_agents.learning.settings import TrainingSettings

CONVOLUTIONS = ((16, 4, 4), (32, 3, 2))  # channels, side, stride: small enough for a CPU
FINAL_RATE = 0.02  # as a share of the first learning rate
DQN_BUFFER_BYTES = 2**30
DQN_BUFFER_STEPS = 200_000


class Trunk(BaseFeaturesExtractor):
    """The hidden layers. Actor and critic share them, which halves the cost of a step."""

    def __init__(
        self, space: spaces.Box, widths: list[int], emphasis: list[tuple[int, int, float]]
    ) -> None:
        super().__init__(space, widths[-1])
        self.scales: torch.Tensor
        self.register_buffer("scales", torch.ones(space.shape[-1]), persistent=False)
        for start, end, factor in emphasis:
            self.scales[start:end] = factor
        self.emphasised = bool(emphasis) and len(space.shape) == 1
        self.layers = nn.Sequential()
        if len(space.shape) == 3:
            inputs = space.shape[0]
            for channels, side, stride in CONVOLUTIONS:
                self.layers.extend([nn.Conv2d(inputs, channels, side, stride), nn.ReLU()])
                inputs = channels
            self.layers.append(nn.Flatten())
        inputs = self.layers(torch.zeros(1, *space.shape)).shape[1]
        for width in widths:
            self.layers.extend([nn.Linear(inputs, width), nn.ReLU()])
            inputs = width

    def forward(self, observations: torch.Tensor) -> Any:
        return self.layers(observations * self.scales if self.emphasised else observations)


def build_model(
    env: VecEnv, settings: TrainingSettings, board: BoardLayout | None, seed: int, device: str
) -> BaseAlgorithm:
    def named(*names: str) -> dict[str, Any]:
        return {name: getattr(settings, name) for name in names}

    rate = settings.learning_rate
    trunk = partial(BoardTrunk, layout=board) if board else partial(Trunk, **named("emphasis"))
    common: dict[str, Any] = {
        "policy": BoardPolicy if board else "MlpPolicy",
        "env": env,
        "seed": seed,
        "device": device,
        "gamma": settings.gamma,
        "learning_rate": LinearSchedule(rate, rate * FINAL_RATE, end_fraction=1),
        "stats_window_size": 500,
        "policy_kwargs": {
            "features_extractor_class": trunk,
            "features_extractor_kwargs": {"widths": settings.layers},
            "net_arch": [],
            "optimizer_kwargs": {"eps": 1e-5, "fused": True},
        },
    }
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
    algorithm = MaskablePPO if settings.algorithm == "maskable-ppo" else PPO
    return algorithm(**common, **named("batch_size", "n_epochs", "clip_range"))


def export(model: BaseAlgorithm) -> tuple[Network, Weights]:
    """The actor alone."""
    policy: Any = model.policy
    if isinstance(board := policy.features_extractor, BoardTrunk):
        return board.layout, _arrays(board.layers)
    if isinstance(model, DQN):
        trunk, head = policy.q_net.features_extractor, policy.q_net.q_net[0]
    else:
        trunk, head = policy.features_extractor, policy.action_net
    hidden = [each for each in trunk.layers if isinstance(each, nn.Linear | nn.Conv2d)]
    modules = {f"hidden{index}": module for index, module in enumerate(hidden)}
    layers = [
        Layer(name=name, activation="ReLU", stride=getattr(module, "stride", [None])[0])
        for name, module in modules.items()
    ]
    stack = Stack(layers=[*layers, Layer(name="actions")])
    weights = _arrays(nn.ModuleDict(modules | {"actions": head}))
    if trunk.emphasised:
        weights["hidden0.weight"] *= trunk.scales.cpu().numpy()
    return stack, weights


def _arrays(module: nn.Module) -> dict[str, Floats]:
    return {name: tensor.cpu().numpy().copy() for name, tensor in module.state_dict().items()}
