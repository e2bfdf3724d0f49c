"""The board network as a policy for MaskablePPO."""

from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from grovegym_agents.learning.board import BoardLayout, reach_tables

BARRED = -1e8  # the score of a masked action; its probability comes out as exactly 0


class BoardTrunk(BaseFeaturesExtractor):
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

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """The actions' scores, and the summary that the critic reads."""
        weights = dict(self.layers.named_parameters())
        return self.layout.forward(torch, torch.relu_, weights, self.reach, observations)


class BoardPolicy(MaskableActorCriticPolicy):
    """Has the three methods that training calls.

    They do without SB3's distribution, which over 400 actions costs half as much as the network.
    """

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        scores, values = self._scores_and_values(obs, action_masks)
        cumulative = scores.softmax(1).cumsum(1)
        total = cumulative[:, -1:]
        # A draw in (0, total] can only land on an action that has some probability.
        actions = torch.searchsorted(cumulative, (1 - torch.rand_like(total)) * total)
        return actions[:, 0], values, scores.log_softmax(1).gather(1, actions)[:, 0]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        scores, values = self._scores_and_values(obs, action_masks)
        logs = scores.log_softmax(1)
        return values, logs.gather(1, actions[:, None])[:, 0], -(scores.softmax(1) * logs).sum(1)

    def predict_values(self, obs: Any) -> Any:
        return self.value_net(self.features_extractor(obs)[1])

    def _scores_and_values(self, obs: Tensor, masks: Any) -> tuple[Tensor, Tensor]:
        scores, summary = self.features_extractor(obs)
        allowed = torch.as_tensor(masks, dtype=torch.bool, device=scores.device)
        return torch.where(allowed, scores, BARRED), self.value_net(summary)

    def _build(self, lr_schedule: Schedule) -> None:
        self.value_net = nn.Linear(self.features_dim, 1)
        arguments: dict[str, Any] = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **arguments)
