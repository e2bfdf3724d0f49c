"""The board network's forward and backward passes. `learning/board.py` says what it computes."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import nn

from grovegym_agents.learning.board import BoardLayout
from grovegym_agents.learning.fast.networks import Activations, Inputs, Network, as_matrix, zeros
from grovegym_agents.learning.fast.products import Product, padded
from grovegym_agents.learning.layers import Floats

POOLS = 2  # the cells' embeddings are pooled over the occupied cells, and over the whole board


class BoardNetwork(Network):
    """Cell features depend on no parameter, so `encode` computes them once, not in every epoch.

    The inputs are the status, each cell's features, and each cell's share in the two poolings.
    A "unit" is one channel of a cell's embedding.
    """

    @staticmethod
    def fused_heads(policy: Any) -> list[nn.Module]:
        layers = policy.features_extractor.layers
        return [layers["plain"], layers["verb_bias"], layers["verb_weights"], policy.value_net]

    def encode(self, observations: NDArray[Any], out: Inputs) -> None:
        status, features, pool_weights = self._layout.inputs(np, self._layout.tables, observations)
        inputs = status, features[:-1].swapaxes(0, 1), pool_weights.swapaxes(1, 2)
        for given, stored in zip(inputs, out, strict=True):
            stored.reshape(given.shape)[:] = given

    def _build(self, policy: Any) -> None:
        layers = policy.features_extractor.layers
        self._layout: BoardLayout = policy.features_extractor.layout
        area, feature_count = self._layout.width * self._layout.height, layers["cell"].in_features
        status_count = self._layout.status + sum(each.count for each in self._layout.ramps)
        status, features, pool_weights = map(
            self._vector_input, (status_count, feature_count * area, POOLS * area)
        )
        features = features.reshape(self.batch_size, feature_count, area, 1).transpose(0, 2, 3, 1)
        cells = Activations(features, None, feature_count)
        for name in self._layout.cell_layer_names:
            cells = self._layer(cells, [layers[name]], nn.ReLU, (1, 1))
        # The embeddings' gradient is cell_factors.T @ unit_factors: a row for each verb and pool.
        self._cell_factors = zeros(self.batch_size, self._layout.verbs + POOLS, area)
        self._unit_factors = zeros(
            self.batch_size, self._layout.verbs + POOLS, padded(cells.channels)
        )
        summary = self._pool(cells, pool_weights.reshape(self.batch_size, POOLS, area), status)
        for name in ("summary", "thought"):
            summary = self._layer(summary, [layers[name]], nn.ReLU)
        self._logits_and_value(cells, self._layer(summary, self.fused_heads(policy)))

    def _pool(self, cells: Any, pool_weights: Floats, status: Floats) -> Activations:
        """Records the ops that concatenate the status and each unit's two pooled values."""
        units, first = cells.channels, status.shape[1]
        width, pooled = first + POOLS * units, zeros(self.batch_size, POOLS, padded(units))
        joined = zeros(2, self.batch_size, padded(width))  # the activations, and their gradients
        pools, pool_grads = joined[..., first:width].reshape(2, -1, units, POOLS).swapaxes(2, 3)
        self._record(
            [
                Product(pool_weights, cells.data[:, :, 0], pooled, is_stack=True),
                partial(np.copyto, joined[0, :, :first], status),
                partial(np.copyto, pools, pooled[..., :units]),
            ],
            [
                partial(np.copyto, self._cell_factors[:, -POOLS:], pool_weights),
                partial(np.copyto, self._unit_factors[:, -POOLS:, :units], pool_grads),
                Product(
                    self._cell_factors.swapaxes(1, 2),
                    self._unit_factors,
                    cells.grad[:, :, 0],
                    is_stack=True,
                ),
            ],
        )
        return Activations(joined[0, :, None, None], joined[1, :, None, None], width)

    def _logits_and_value(self, cells: Activations, heads: Any) -> None:
        """A verb's logit on a cell: the cell's embedding, dotted with a vector from the heads."""
        plain, verbs, units = self._layout.plain_actions, self._layout.verbs, cells.channels
        embeddings = cells.data[:, :, 0]
        count, area = embeddings.shape[:2]
        bounds = np.cumsum([plain, verbs, verbs * units, 1])
        plains, biases, weights, value, _ = np.split(as_matrix(heads.data), bounds, axis=1)
        plain_grads, bias_grads, weight_grads, value_grads, _ = np.split(
            as_matrix(heads.grad), bounds, axis=1
        )
        weights, weight_grads = (
            each.reshape(count, verbs, units) for each in (weights, weight_grads)
        )
        self.outputs, self.output_grads = both = zeros(2, count, plain + verbs * area + 1)
        logits, logit_grads = both[..., plain:-1].reshape(2, count, verbs, area)
        weights_t, on_cells = zeros(count, units, padded(verbs)), zeros(count, area, padded(verbs))
        on_verbs = zeros(count, verbs, padded(units))
        self._record(
            [
                partial(np.copyto, weights_t[..., :verbs], weights.swapaxes(1, 2)),
                Product(embeddings[..., :units], weights_t, on_cells, is_stack=True),
                partial(np.add, on_cells[..., :verbs].swapaxes(1, 2), biases[..., None], logits),
                partial(np.copyto, self.outputs[:, :plain], plains),
                partial(np.copyto, self.outputs[:, -1:], value),
            ],
            [
                partial(np.copyto, plain_grads, self.output_grads[:, :plain]),
                partial(np.copyto, value_grads, self.output_grads[:, -1:]),
                partial(np.sum, logit_grads, 2, out=bias_grads),
                Product(logit_grads, embeddings, on_verbs, is_stack=True),
                partial(np.copyto, weight_grads, on_verbs[..., :units]),
                partial(np.copyto, self._cell_factors[:, :verbs], logit_grads),
                partial(np.copyto, self._unit_factors[:, :verbs, :units], weights),
            ],
        )
