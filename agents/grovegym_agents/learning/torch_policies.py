"""The networks in torch, as Stable-Baselines3's features extractors and policies."""

from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from grovegym_agents.learning.board import BoardLayout
from grovegym_agents.learning.layers import Floats, Ramps, ramp_layer

CONVOLUTIONS = ((16, 4, 4), (32, 3, 2))  # channels, side, stride: small enough for a CPU
MASKED_LOGIT = -1e8  # the logit of a masked action; its probability comes out as exactly 0
FORGET_BIAS = 3.0


class RampLayer(nn.Module):
    """Appends a piecewise-linear (soft thermometer) encoding of some features. It is not trained.

    Each ramp rises from -1 to 1 across one bin of its feature's range.
    """

    weight: torch.Tensor
    bias: torch.Tensor

    def __init__(self, features: int, ramps: list[Ramps]) -> None:
        super().__init__()
        for name, table in zip(("weight", "bias"), ramp_layer(features, ramps), strict=True):
            self.register_buffer(name, torch.tensor(table))

    def table(self) -> Floats:
        """For the fast trainer, a row for each ramp: its feature's index, slope and offset."""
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


class LstmPolicy(RecurrentActorCriticPolicy):
    """sb3-contrib's policy, with the same results from one call of the LSTM for each minibatch.

    If any episode starts in a minibatch, the stock policy calls the LSTM once for each step. But
    its buffer cuts sequences where episodes start, so only the first states ever need clearing.
    """

    def open_forget_gates(self) -> None:
        """Then a cell keeps 95% at each step and not half, so gradients reach far back at once."""
        for lstm in filter(None, (self.lstm_actor, self.lstm_critic)):
            gates = lstm.get_parameter("bias_ih_l0").detach().view(4, -1)  # i, f, g and o
            gates[1] += FORGET_BIAS

    @staticmethod
    def _process_sequence(
        features: Tensor, lstm_states: tuple[Tensor, Tensor], episode_starts: Tensor, lstm: nn.LSTM
    ) -> tuple[Tensor, Any]:
        hidden, cell = lstm_states  # [layer, sequence, unit]
        sequences = hidden.shape[1]
        kept = 1 - episode_starts.reshape(sequences, -1)[:, :1]
        inputs = features.reshape(sequences, -1, lstm.input_size).swapaxes(0, 1)
        outputs, states = lstm(inputs, (kept * hidden, kept * cell))
        return outputs.swapaxes(0, 1).flatten(0, 1), states


class BoardTrunk(BaseFeaturesExtractor):
    """The parameters of the network in `board.py`, all but the value head."""

    def __init__(self, space: spaces.Box, layout: BoardLayout, widths: list[int]) -> None:
        super().__init__(space, widths[-1])
        self.layout = layout
        sizes = layout.layer_sizes(*widths)
        self.layers = nn.ModuleDict({name: nn.Linear(*size) for name, size in sizes.items()})
        for name, layer in self.layers.items():
            gain = 2**0.5 if name in (*layout.cell_layer_names, "summary", "thought") else 0.01
            MaskableActorCriticPolicy.init_weights(layer, gain)
        for name, table in layout.tables.items():
            self.register_buffer(name, torch.tensor(table), persistent=False)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """The actions' logits, and the summary that the critic reads."""
        weights, tables = dict(self.layers.named_parameters()), dict(self.named_buffers())
        return self.layout.forward(torch, torch.relu_, weights, tables, observations)


class BoardPolicy(MaskableActorCriticPolicy):
    """A masked actor-critic on `BoardTrunk`, with only the methods that train and predict.

    They bypass SB3's distribution class, which over 400 actions costs half as much as the network.
    """

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Actions, values and log-probabilities."""
        logits, values = self._logits_and_values(obs, action_masks)
        if deterministic:
            actions = logits.argmax(1, keepdim=True)
        else:
            cumulative = logits.softmax(1).cumsum(1)
            total = cumulative[:, -1:]
            # A draw in (0, total] can only land on an action that has some probability.
            actions = torch.searchsorted(cumulative, (1 - torch.rand_like(total)) * total)
        return actions[:, 0], values, logits.log_softmax(1).gather(1, actions)[:, 0]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        logits, values = self._logits_and_values(obs, action_masks)
        log_probs = logits.log_softmax(1)
        return (
            values,
            log_probs.gather(1, actions[:, None])[:, 0],
            -(logits.softmax(1) * log_probs).sum(1),
        )

    def predict_values(self, obs: Any) -> Any:
        return self.value_net(self.features_extractor(obs)[1])

    def _predict(
        self, observation: Any, deterministic: bool = False, action_masks: Any = None
    ) -> Tensor:
        return self.forward(observation, deterministic, action_masks)[0]

    def _logits_and_values(self, obs: Tensor, masks: Any) -> tuple[Tensor, Tensor]:
        logits, summary = self.features_extractor(obs)
        if masks is not None:
            allowed = torch.as_tensor(masks, dtype=torch.bool, device=logits.device)
            logits = torch.where(allowed, logits, MASKED_LOGIT)
        return logits, self.value_net(summary)

    def _build(self, lr_schedule: Schedule) -> None:
        self.value_net = nn.Linear(self.features_dim, 1)
        arguments: dict[str, Any] = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **arguments)
