"""The board network's two passes. `learning/board.py` says what it computes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import nn

from grovegym_agents.learning.board import TYPICAL_PIECES, BoardLayout, reach_tables
from grovegym_agents.learning.fast.networks import Chain, Inputs, Network, Scratch
from grovegym_agents.learning.fast.team import shared_zeros
from grovegym_agents.learning.fast.weights import FlatWeights
from grovegym_agents.learning.layers import Floats

HEADS = "plain", "verb_bias", "verb_weights"  # which read the summary, as the critic does


class BoardNetwork(Network):
    """A cell's features hold no weight, so they are worked out once, and not in every epoch."""

    def __init__(self, policy: Any, weights: FlatWeights) -> None:
        self.slopes, self._weights = shared_zeros(weights.values.shape), weights
        self._layout: BoardLayout = policy.features_extractor.layout
        layers = policy.features_extractor.layers
        self._cell = self.dense(layers["cell"], activation=nn.ReLU)
        hidden = [self.dense(layers[name], activation=nn.ReLU) for name in ("summary", "thought")]
        self._summary = Chain(
            [*hidden, self.dense(*(layers[name] for name in HEADS), policy.value_net)]
        )
        self._area, self._out, self._back = (
            self._layout.width * self._layout.height,
            Scratch(),
            Scratch(),
        )

    def blank_inputs(self, observation: NDArray[Any], *counts: int) -> Inputs:
        """The status, each cell's features, and each cell's share in the two pools."""
        shapes = (self._layout.status,), (self._area, self._cell.matrix.shape[1]), (2, self._area)
        return [shared_zeros((*counts, *shape)) for shape in shapes]

    def encode(self, observations: NDArray[Any], out: Inputs) -> None:
        layout, (status, features, shares) = self._layout, out
        planes = (
            observations[:, layout.status :].reshape(-1, layout.planes, self._area).swapaxes(0, 1)
        )
        reach = reach_tables(layout.width, layout.height)
        features[:] = layout.cell_features(np, reach, planes)[:-1].transpose(1, 2, 0)
        status[:] = 4 * observations[:, : layout.status] - 2
        shares[:, 0] = np.sign(planes[layout.first_piece_plane :].sum(0)) / TYPICAL_PIECES
        shares[:, 1] = 1 / self._area

    def forward(self, inputs: Inputs) -> Any:
        (status, features, self._shares), count = inputs, len(inputs[0])
        plain, verbs = self._layout.plain_actions, self._layout.verbs
        cells = self._cell.forward(features.reshape(count * self._area, -1))
        self._cells = cells = cells.reshape(count, self._area, -1)
        pooled = (self._shares @ cells).swapaxes(1, 2).reshape(count, -1)
        heads = self._summary.forward(np.concatenate([status, pooled], axis=1))
        self._verb_weights = heads[:, plain + verbs : -1].reshape(count, verbs, -1)
        on_cells = self._verb_weights @ cells.swapaxes(1, 2) + heads[:, plain : plain + verbs, None]
        out = self._out(count, plain + verbs * self._area + 1)
        return np.concatenate(
            [heads[:, :plain], on_cells.reshape(count, -1), heads[:, -1:]], 1, out
        )

    def backward(self, slopes: Floats) -> None:
        count, plain = len(slopes), self._layout.plain_actions
        on_cells = slopes[:, plain:-1].reshape(count, -1, self._area)
        verb_weights = (on_cells @ self._cells).reshape(count, -1)
        heads = np.concatenate(
            [slopes[:, :plain], on_cells.sum(2), verb_weights, slopes[:, -1:]], 1
        )
        pooled = self._summary.backward(heads)[:, self._layout.status :].reshape(count, -1, 2)
        uses = np.concatenate([on_cells, self._shares], axis=1).swapaxes(1, 2)
        pulls = np.concatenate([self._verb_weights, pooled.swapaxes(1, 2)], axis=1)
        cells = np.matmul(uses, pulls, self._back(*self._cells.shape))
        self._cell.backward(cells.reshape(count * self._area, -1), is_first=True)
