"""The board network's two passes. `learning/board.py` says what it computes."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import nn

from grovegym_agents.learning.board import TYPICAL_PIECES, BoardLayout, reach_tables
from grovegym_agents.learning.fast.networks import Inputs, Network, Signal, rows_of, zeros
from grovegym_agents.learning.fast.products import Product, padded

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
        features.reshape(count, -1, area)[:] = layout.cell_features(np, reach, planes)[
            :-1
        ].swapaxes(0, 1)
        status[:] = 4 * observations[:, : layout.status] - 2
        shares[:, :area] = np.sign(planes[layout.first_piece_plane :].sum(0)) / TYPICAL_PIECES
        shares[:, area:] = 1 / area

    def _build(self, policy: Any) -> None:
        layers, count = policy.features_extractor.layers, self.count
        self._layout: BoardLayout = policy.features_extractor.layout
        layout, area = self._layout, self._layout.width * self._layout.height
        plain, verbs, (units, features) = (
            layout.plain_actions,
            layout.verbs,
            layers["cell"].weight.shape,
        )
        status, seen, shares = map(self._input, (layout.status, features * area, POOLS * area))
        seen = seen.reshape(count, features, area, 1).transpose(0, 2, 3, 1)
        found: Any = self._layer(Signal(seen, None, features), [layers["cell"]], nn.ReLU, (1, 1))
        cells, cell_slopes = found.values[:, :, 0], found.slopes[:, :, 0]

        # The verbs and the pools both weigh the cells, so one product carries their slopes back.
        uses, pulls = zeros(count, verbs + POOLS, area), zeros(count, verbs + POOLS, padded(units))
        shares, pooled = (
            shares.reshape(count, POOLS, area),
            zeros(count, POOLS, padded(units)),
        )
        width = layout.status + POOLS * units
        joined, joined_slopes = zeros(2, count, 1, 1, padded(width))

        def pools_in(array: NDArray[Any]) -> NDArray[Any]:
            return (
                rows_of(array)[:, layout.status : width].reshape(count, units, POOLS).swapaxes(1, 2)
            )

        self._add(
            [
                Product(shares, cells, pooled, is_stack=True),
                partial(np.copyto, rows_of(joined)[:, : layout.status], status),
                partial(np.copyto, pools_in(joined), pooled[..., :units]),
            ],
            [
                partial(np.copyto, uses[:, verbs:], shares),
                partial(np.copyto, pulls[:, verbs:, :units], pools_in(joined_slopes)),
                Product(uses.swapaxes(1, 2), pulls, cell_slopes, is_stack=True),
            ],
        )

        summary = Signal(joined, joined_slopes, width)
        for name in ("summary", "thought"):
            summary = self._layer(summary, [layers[name]], nn.ReLU)
        heads: Any = self._layer(summary, self.heads(policy))
        bounds = np.cumsum([plain, verbs, verbs * units, 1])
        (
            (plains, biases, weights, value, _),
            (plain_slopes, bias_slopes, weight_slopes, value_slope, _),
        ) = (np.split(rows_of(each), bounds, axis=1) for each in heads[:2])
        weights, weight_slopes = (e.reshape(count, verbs, units) for e in (weights, weight_slopes))
        self.outputs, self.output_slopes = both = zeros(2, count, plain + verbs * area + 1)
        scores, score_slopes = both[..., plain:-1].reshape(2, count, verbs, area)
        turned, on_cells = zeros(count, units, padded(verbs)), zeros(count, area, padded(verbs))
        on_verbs = zeros(count, verbs, padded(units))
        self._add(
            [
                partial(np.copyto, turned[..., :verbs], weights.swapaxes(1, 2)),
                Product(cells[..., :units], turned, on_cells, is_stack=True),
                partial(np.add, on_cells[..., :verbs].swapaxes(1, 2), biases[..., None], scores),
                partial(np.copyto, self.outputs[:, :plain], plains),
                partial(np.copyto, self.outputs[:, -1:], value),
            ],
            [
                partial(np.copyto, plain_slopes, self.output_slopes[:, :plain]),
                partial(np.copyto, value_slope, self.output_slopes[:, -1:]),
                partial(np.sum, score_slopes, 2, out=bias_slopes),
                Product(score_slopes, cells, on_verbs, is_stack=True),
                partial(np.copyto, weight_slopes, on_verbs[..., :units]),
                partial(np.copyto, uses[:, :verbs], score_slopes),
                partial(np.copyto, pulls[:, :verbs, :units], weights),
            ],
        )
