"""A network for games that are played on the cells of a board, along a route.

Every cell goes through the same small layer, so what is learnt on one cell holds on all, and on
maps never seen. A summary of the board then decides how the cells' embeddings become logits.
The arithmetic is written once, for torch to train and NumPy to play.

In a tower defence game, the route is the enemies' path, a piece is a tower, its reach is its range,
and a verb is an action that takes a cell, such as building or selling there.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from grovegym.settings import Settings
from grovegym_agents.learning.layers import ACTIVATIONS, Floats, Weights

MAX_SIDE = 32  # cells; the table of distances grows with the fourth power of this
RINGS = (1, 2, 4, 5, 8, 10)  # squared outer radii of the rings in which route cells are counted
NEAR, FAR = 2, 5  # squared distances: about the shortest and the usual reach of a piece
TYPICAL_PIECES = 8  # divides the sum over occupied cells, to keep it near a mean


class BoardLayout(Settings):
    """An observation is `status` global features, then `planes` row-major planes of the board.

    The first plane is the route: 0 off it, and from 0.25 at its entrance to 1 at its exit.
    The actions are `plain_actions` that take no cell, then each verb on each cell.
    """

    kind: Literal["board"] = "board"
    width: int = Field(ge=1, le=MAX_SIDE)
    height: int = Field(ge=1, le=MAX_SIDE)
    status: int = Field(ge=0)
    planes: int = Field(ge=1)
    first_piece_plane: int = Field(ge=1, description="It and the later ones hold what acts.")
    plain_actions: int = Field(ge=0)
    verbs: int = Field(ge=1)

    def layer_sizes(self, cell_width: int, summary_width: int) -> dict[str, tuple[int, int]]:
        """Each linear layer's input and output size. `thought` is the summary's second layer."""
        pieces = self.planes - self.first_piece_plane
        return {
            "cell": (self.planes + len(RINGS) + 1 + 2 * pieces, cell_width),
            "summary": (self.status + 2 * cell_width, summary_width),
            "thought": (summary_width, summary_width),
            "plain": (summary_width, self.plain_actions),
            "verb_bias": (summary_width, self.verbs),
            "verb_weights": (summary_width, self.verbs * cell_width),
        }

    def logits(self, weights: Weights, observations: NDArray[Any]) -> Floats:
        reach = reach_tables(self.width, self.height)
        logits: Floats = self.forward(np, ACTIVATIONS["ReLU"], weights, reach, observations)[0]
        return logits

    def forward(
        self,
        xp: Any,
        relu: Callable[[Any], Any],
        weights: Mapping[str, Any],
        reach: Any,
        observations: Any,
    ) -> tuple[Any, Any]:
        """The actions' logits, and the summary. `xp` is numpy or torch."""

        def dense(name: str, x: Any) -> Any:
            return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

        count, area = len(observations), self.width * self.height
        planes = observations[:, self.status :].reshape(count, self.planes, area).swapaxes(0, 1)
        features = self.cell_features(xp, reach, planes)
        # The bias rides on the features' row of ones, which saves a pass over every cell.
        cell = xp.concatenate([weights["cell.weight"], weights["cell.bias"][:, None]], axis=1)
        cell = xp.broadcast_to(cell, (count, *cell.shape))  # or torch would transpose every cell
        cells = relu(cell @ features.swapaxes(0, 1))  # [env, unit, cell]

        occupied = xp.sign(planes[self.first_piece_plane :].sum(0))
        shares = xp.stack([occupied / TYPICAL_PIECES, features[-1] / area], axis=2)
        pooled = (cells @ shares).reshape(count, -1)
        status = 4 * observations[:, : self.status] - 2
        summary = relu(dense("summary", xp.concatenate([status, pooled], axis=1)))
        summary = relu(dense("thought", summary))

        on_cells = dense("verb_weights", summary).reshape(count, self.verbs, -1) @ cells
        on_cells = on_cells + dense("verb_bias", summary)[:, :, None]
        logits = xp.concatenate([dense("plain", summary), on_cells.reshape(count, -1)], axis=1)
        return logits, summary

    def cell_features(self, xp: Any, reach: Any, planes: Any) -> Any:
        """[feature, env, cell]: a cell's planes, the route near it, and how pieces cover that.

        The constants bring each feature to about unit scale.
        """
        rings, near, far = reach[:-2], reach[-2], reach[-1]
        route, pieces = xp.sign(planes[:1]), planes[self.first_piece_plane :]
        return xp.concatenate(
            [
                3 * planes,
                route @ rings / 2 - 0.5,  # route cells in each ring
                (2 * planes[:1] - 1.25 * route) @ far / 3,  # early or late on the route
                (route * (pieces @ far)) @ far / 10,  # pieces that cover the route in reach
                (route * xp.sign(pieces @ near)) @ far / 4,  # route in reach with a piece close by
                xp.ones_like(route),
            ]
        )


@cache
def reach_tables(width: int, height: int) -> Floats:
    """[table, cell, cell]: 0/1 neighbourhood matrices for each of RINGS, then NEAR, then FAR."""
    y, x = np.divmod(np.arange(width * height), width)
    squared = (x[:, None] - x) ** 2 + (y[:, None] - y) ** 2
    rings = [
        (inner < squared) & (squared <= outer)
        for inner, outer in zip((0, *RINGS), RINGS, strict=False)
    ]
    return np.array([*rings, squared <= NEAR, squared <= FAR], np.float32)
