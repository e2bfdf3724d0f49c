"""Builds the Stable-Baselines3 model for a run, and gets its policy out as plain arrays."""

from functools import partial
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.type_aliases import Schedule
from stable_baselines3.common.utils import LinearSchedule
from torch import nn

from grovegym_agents.learning.board import BoardLayout, reach_tables
from grovegym_agents.learning.layers import Layer, Stack, Weights
from grovegym_agents.learning.policy import Network
from grovegym_agents.learning.settings import TrainingSettings
from grovegym_agents.learning.vec_env import GameVecEnv

CONVOLUTIONS = ((16, 4, 4), (32, 3, 2))  # channels, side, stride: small enough for a CPU
FINAL_RATE = 0.02  # as a share of the first learning rate
DQN_BUFFER_BYTES = 2**30
DQN_BUFFER_STEPS = 200_000


class Trunk(BaseFeaturesExtractor):
    """The hidden layers. Actor and critic share them, which halves the cost of a step."""

    def __init__(self, space: spaces.Box, widths: list[int]) -> None:
        super().__init__(space, widths[-1])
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
        return self.layers(observations)


class BoardTrunk(BaseFeaturesExtractor):
    """Gives the actions' scores, followed by the summary that the critic reads."""

    def __init__(self, space: spaces.Box, layout: BoardLayout, widths: list[int]) -> None:
        super().__init__(space, widths[-1])
        self.layout = layout
        sizes = layout.layer_sizes(*widths)
        self.layers = nn.ModuleDict({name: nn.Linear(*size) for name, size in sizes.items()})
        for name, layer in self.layers.items():
            gain = 2**0.5 if name in ("cell", "summary", "thought") else 0.01
            MaskableActorCriticPolicy.init_weights(layer, gain)
        reach = torch.tensor(reach_tables(layout.width, layout.height))
        self.register_buffer("reach", reach, persistent=False)

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        weights = dict(self.layers.named_parameters())
        outputs = self.layout.forward(torch, torch.relu_, weights, self.reach, observations)
        return torch.cat(outputs, dim=1)


class _Split(nn.Module):
    """In place of SB3's hidden layers: parts a BoardTrunk's output for actor and critic."""

    def __init__(self, summary_width: int) -> None:
        super().__init__()
        self.summary_width = summary_width

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        return self.forward_actor(features), self.forward_critic(features)

    def forward_actor(self, features: torch.Tensor) -> torch.Tensor:
        return features[:, : -self.summary_width]

    def forward_critic(self, features: torch.Tensor) -> torch.Tensor:
        return features[:, -self.summary_width :]


class BoardPolicy(MaskableActorCriticPolicy):
    def _build(self, lr_schedule: Schedule) -> None:
        self.mlp_extractor = _Split(self.features_dim)  # type: ignore[assignment]
        self.action_net = nn.Identity()
        self.value_net = nn.Linear(self.features_dim, 1)
        arguments: dict[str, Any] = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **arguments)


def build_model(
    env: GameVecEnv, settings: TrainingSettings, board: BoardLayout | None, seed: int, device: str
) -> BaseAlgorithm:
    def named(*names: str) -> dict[str, Any]:
        return {name: getattr(settings, name) for name in names}

    rate, trunk = settings.learning_rate, partial(BoardTrunk, layout=board) if board else Trunk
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
        fits = DQN_BUFFER_BYTES // (2 * env.game.observation_space.low.nbytes)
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
    if isinstance(model, DQN):
        trunk, head = policy.q_net.features_extractor, policy.q_net.q_net[0]
    else:
        trunk, head = policy.features_extractor, policy.action_net
    if isinstance(trunk, BoardTrunk):
        return trunk.layout, _arrays(trunk.layers)
    hidden = [each for each in trunk.layers if isinstance(each, nn.Linear | nn.Conv2d)]
    modules = {f"hidden{index}": module for index, module in enumerate(hidden)}
    layers = [
        Layer(name=name, activation="ReLU", stride=getattr(module, "stride", [None])[0])
        for name, module in modules.items()
    ]
    stack = Stack(layers=[*layers, Layer(name="actions")])
    return stack, _arrays(nn.ModuleDict(modules | {"actions": head}))


def _arrays(module: nn.Module) -> Weights:
    return {name: tensor.cpu().numpy().copy() for name, tensor in module.state_dict().items()}
