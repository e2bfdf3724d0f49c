"""The board network's two passes. `learning/board.py` says what it computes."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import nn

from grovegym_agents.learning.board import TYPICAL_PIECES, BoardLayout, reach_tables
from grovegym_agents.learning.fast.networks import Inputs, Network, Signal, rows_of, zeros
from grovegym_agents.learning.fast.products import Product, padded
from grovegym_agents.learning.layers import Floats

POOLS = 2  # the cells' findings are averaged over the pieces, and over the whole board


class BoardNetwork(Network):
    """A cell's features hold no weight, so they are worked out once, and not in every epoch.

    The inputs are the status, each cell's features, and each cell's share in the pools.
    """

    @staticmethod
    def heads(policy: Any) -> list[nn.Module]:
        layers = policy.features_extractor.layers
        return [layers["plain"], layers["verb_bias"], layers["verb_weights"], policy.value_net]

    def encode(self, observations: NDArray[Any], out: Inputs) -> None:
        layout, (status, features, shares) = self._layout, out
        count, area = len(observations), layout.width * layout.height
        planes = observations[:, layout.status :].reshape(count, -1, area).swapaxes(0, 1)
        reach = reach_tables(layout.width, layout.height)
        found = layout.cell_features(np, reach, planes)[:-1]  # the last is for the bias
        features.reshape(count, -1, area)[:] = found.swapaxes(0, 1)
        status[:] = 4 * observations[:, : layout.status] - 2
        shares[:, :area] = np.sign(planes[layout.first_piece_plane :].sum(0)) / TYPICAL_PIECES
        shares[:, area:] = 1 / area

    def _build(self, policy: Any) -> None:
        layers = policy.features_extractor.layers
        self._layout: BoardLayout = policy.features_extractor.layout
        area, features = self._layout.width * self._layout.height, layers["cell"].in_features
        status, seen, shares = map(
            self._input, (self._layout.status, features * area, POOLS * area)
        )
        seen = seen.reshape(self.count, features, area, 1).transpose(0, 2, 3, 1)
        cells = self._layer(Signal(seen, None, features), [layers["cell"]], nn.ReLU, (1, 1))
        # A row for each verb and pool. The cells' slopes are the product of these two.
        self._cell_weights = zeros(self.count, self._layout.verbs + POOLS, area)
        self._unit_weights = zeros(self.count, self._layout.verbs + POOLS, padded(cells.channels))
        summary = self._pool(cells, shares.reshape(self.count, POOLS, area), status)
        for name in ("summary", "thought"):
            summary = self._layer(summary, [layers[name]], nn.ReLU)
        self._score(cells, self._layer(summary, self.heads(policy)))

    def _pool(self, cells: Any, shares: Floats, status: Floats) -> Signal:
        """The status, and then each unit's two averages."""
        units, first = cells.channels, self._layout.status
        width, pooled = first + POOLS * units, zeros(self.count, POOLS, padded(units))
        joined = zeros(2, self.count, padded(width))
        pools, pool_slopes = joined[..., first:width].reshape(2, -1, units, POOLS).swapaxes(2, 3)
        self._add(
            [
                Product(shares, cells.values[:, :, 0], pooled, is_stack=True),
                partial(np.copyto, joined[0, :, :first], status),
                partial(np.copyto, pools, pooled[..., :units]),
            ],
            [
                partial(np.copyto, self._cell_weights[:, -POOLS:], shares),
                partial(np.copyto, self._unit_weights[:, -POOLS:, :units], pool_slopes),
                Product(
                    self._cell_weights.swapaxes(1, 2),
                    self._unit_weights,
                    cells.slopes[:, :, 0],
                    is_stack=True,
                ),
            ],
        )
        return Signal(joined[0, :, None, None], joined[1, :, None, None], width)

    def _score(self, cells: Signal, heads: Any) -> None:
        """A verb scores a cell by its findings, with weights that come from the heads."""
        plain, verbs, units = self._layout.plain_actions, self._layout.verbs, cells.channels
        found = cells.values[:, :, 0]
        count, area = found.shape[:2]
        bounds = np.cumsum([plain, verbs, verbs * units, 1])
        plains, biases, weights, value, _ = np.split(rows_of(heads.values), bounds, axis=1)
        to_plains, to_biases, to_weights, to_value, _ = np.split(
            rows_of(heads.slopes), bounds, axis=1
        )
        weights, to_weights = (each.reshape(count, verbs, units) for each in (weights, to_weights))
        self.outputs, self.output_slopes = both = zeros(2, count, plain + verbs * area + 1)
        scores, score_slopes = both[..., plain:-1].reshape(2, count, verbs, area)
        transposed, on_cells = zeros(count, units, padded(verbs)), zeros(count, area, padded(verbs))
        on_verbs = zeros(count, verbs, padded(units))
        self._add(
            [
                partial(np.copyto, transposed[..., :verbs], weights.swapaxes(1, 2)),
                Product(found[..., :units], transposed, on_cells, is_stack=True),
                partial(np.add, on_cells[..., :verbs].swapaxes(1, 2), biases[..., None], scores),
                partial(np.copyto, self.outputs[:, :plain], plains),
                partial(np.copyto, self.outputs[:, -1:], value),
            ],
            [
                partial(np.copyto, to_plains, self.output_slopes[:, :plain]),
                partial(np.copyto, to_value, self.output_slopes[:, -1:]),
                partial(np.sum, score_slopes, 2, out=to_biases),
                Product(score_slopes, found, on_verbs, is_stack=True),
                partial(np.copyto, to_weights, on_verbs[..., :units]),
                partial(np.copyto, self._cell_weights[:, :verbs], score_slopes),
                partial(np.copyto, self._unit_weights[:, :verbs, :units], weights),
            ],
        )
