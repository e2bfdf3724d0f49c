"""A network for games that are played on the cells of a board, along a route.

Every cell goes through the same small layers, so what is learnt on one cell holds on all, and on
maps never seen. A summary of the board then decides how the cells' embeddings become logits.
A cell's features depend only on distances, so a turned or mirrored board is played alike.
The arithmetic is written once, for torch to train and NumPy to play.

In a tower defence game, the route is the enemies' path, a piece is a tower, its reach is its range,
and a verb is an action that takes a cell, such as building or selling there.
"""

from collections.abc import Callable, Mapping
from functools import cache
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from grovegym.settings import Settings
from grovegym_agents.learning.layers import ACTIVATIONS, Floats, Ramps, Weights, ramp_layer

MAX_SIDE = 32  # cells; the table of distances grows with the fourth power of this
RINGS = (1, 2, 4, 5, 8, 10)  # squared outer radii of the rings in which route cells are counted
NEAR, FAR = 2, 5  # squared distances: about the shortest and the usual reach of a piece
TYPICAL_PIECES = 8  # divides the sum over occupied cells, to keep it near a mean
MAIN_ROAD = 0.75  # the least traffic on it, as a share of the busiest cell's
SHARPNESS = 40  # of a soft maximum of progress, which runs from 0 to 1; float32 holds its exp


class BoardLayout(Settings):
    """An observation is `status` global features, then `planes` row-major planes of the board.

    The first plane is the route: 0 off it, and from 0.25 at its entrance to 1 at its exit.
    The next ones are terrain, in whole numbers. Where the route forks, one of them is lowered on
    each cell by half the share of the walkers that pass there.
    The actions are `plain_actions` that take no cell, then each verb on each cell.
    A game describes those. The last three fields come from a run's settings.
    """

    kind: Literal["board"] = "board"
    width: int = Field(ge=1, le=MAX_SIDE)
    height: int = Field(ge=1, le=MAX_SIDE)
    status: int = Field(ge=0)
    planes: int = Field(ge=1)
    first_piece_plane: int = Field(ge=1, description="It and the later ones hold what acts.")
    plain_actions: int = Field(ge=0)
    verbs: int = Field(ge=1)
    directed: bool = Field(False, description="Whether cells also have `_directed_features`.")
    cell_layers: int = Field(1, ge=1, le=8)
    ramps: list[Ramps] = Field([], max_length=256, description="Of status features.")

    @property
    def cell_layer_names(self) -> list[str]:
        return ["cell", *(f"cell{number}" for number in range(2, self.cell_layers + 1))]

    def layer_sizes(self, *widths: int) -> dict[str, tuple[int, int]]:
        """Each linear layer's input and output size. The last of the `widths` is the summary's.

        `thought` is the summary's second layer.
        """
        *cell_widths, summary_width = widths
        blank = np.zeros((1, self.status + self.planes * self.width * self.height), np.float32)
        status, features, _ = self.inputs(np, self.tables, blank)
        cells = pairwise([len(features) - 1, *cell_widths])
        return dict(zip(self.cell_layer_names, cells, strict=True)) | {
            "summary": (status.shape[1] + 2 * cell_widths[-1], summary_width),
            "thought": (summary_width, summary_width),
            "plain": (summary_width, self.plain_actions),
            "verb_bias": (summary_width, self.verbs),
            "verb_weights": (summary_width, self.verbs * cell_widths[-1]),
        }

    @property
    def tables(self) -> dict[str, Floats]:
        """The constants of `inputs`."""
        weight, bias = _ramp_tables(self.status, tuple(self.ramps))
        reach = reach_tables(self.width, self.height)
        return {"reach": reach, "ramp_weight": weight, "ramp_bias": bias}

    def logits(self, weights: Weights, observations: NDArray[Any]) -> Floats:
        relu = ACTIVATIONS["ReLU"]
        logits: Floats = self.forward(np, relu, weights, self.tables, observations)[0]
        return logits

    def forward(
        self,
        xp: Any,
        relu: Callable[[Any], Any],
        weights: Mapping[str, Any],
        tables: Mapping[str, Any],
        observations: Any,
    ) -> tuple[Any, Any]:
        """The actions' logits, and the summary. `xp` is numpy or torch."""

        def dense(name: str, x: Any) -> Any:
            return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

        def on_every_cell(weight: Any, x: Any) -> Any:
            return xp.broadcast_to(weight, (count, *weight.shape)) @ x  # or torch would transpose x

        count = len(observations)
        status, features, pool_weights = self.inputs(xp, tables, observations)
        # The bias rides on the features' row of ones, which saves a pass over every cell.
        first = xp.concatenate([weights["cell.weight"], weights["cell.bias"][:, None]], axis=1)
        cells = relu(on_every_cell(first, features.swapaxes(0, 1)))  # [env, unit, cell]
        for name in self.cell_layer_names[1:]:
            linear = on_every_cell(weights[f"{name}.weight"], cells)
            cells = relu(linear + weights[f"{name}.bias"][:, None])

        pooled = (cells @ pool_weights).reshape(count, -1)
        summary = relu(dense("summary", xp.concatenate([status, pooled], axis=1)))
        summary = relu(dense("thought", summary))

        on_cells = dense("verb_weights", summary).reshape(count, self.verbs, -1) @ cells
        on_cells = on_cells + dense("verb_bias", summary)[:, :, None]
        logits = xp.concatenate([dense("plain", summary), on_cells.reshape(count, -1)], axis=1)
        return logits, summary

    def inputs(self, xp: Any, tables: Mapping[str, Any], observations: Any) -> tuple[Any, Any, Any]:
        """All that depends on no weight. The constants bring each feature to about unit scale.

        Returns:
            The status and its ramps, as [env, feature]. The cells' features, as [feature, env,
            cell], of which the last is all ones. Each cell's weight in the pool of pieces and in
            that of all cells, as [env, cell, pool].
        """
        count, area = len(observations), self.width * self.height
        status = observations[:, : self.status]
        ramps = (status @ tables["ramp_weight"].T + tables["ramp_bias"]).clip(-1, 1)

        planes = observations[:, self.status :].reshape(count, self.planes, area).swapaxes(0, 1)
        rings, near, far = tables["reach"][:-2], tables["reach"][-2], tables["reach"][-1]
        route, pieces = xp.sign(planes[:1]), planes[self.first_piece_plane :]
        cover, close = pieces @ far, route * xp.sign(pieces @ near)
        features = [
            3 * planes,
            route @ rings / 2 - 0.5,  # route cells in each ring
            (2 * planes[:1] - 1.25 * route) @ far / 3,  # early or late on the route
            (route * cover) @ far / 10,  # pieces that cover the route in reach
            close @ far / 4,  # route in reach with a piece close by
        ]
        if self.directed:
            features += self._directed_features(xp, near, far, planes, cover, close)
        features.append(xp.ones_like(route))

        occupied = xp.sign(pieces.sum(0))
        pool_weights = xp.stack([occupied / TYPICAL_PIECES, features[-1][0] / area], axis=2)
        status = xp.concatenate([4 * status - 2, ramps], axis=1)
        return status, xp.concatenate(features), pool_weights

    def _directed_features(
        self, xp: Any, near: Any, far: Any, planes: Any, cover: Any, close: Any
    ) -> list[Any]:
        """What depends on the direction of travel, and on which parts of the route are in use.

        A piece that is passed early and again late has longer to work on a column of walkers. One
        that slows them helps the pieces just after it.
        """
        route, terrain = xp.sign(planes[:1]), planes[1 : self.first_piece_plane]
        progress, length = (planes[:1] - 0.25 * route) / 0.75, route.sum(2)[..., None]
        # Side roads would give a cell a first and a last pass that no one walker makes.
        traffic = 2 * route * (xp.ceil(terrain) - terrain).sum(0)  # 0 if there is only one way
        main_road = route * (traffic >= MAIN_ROAD * xp.amax(traffic, 2)[..., None])
        lateness = main_road * xp.exp(SHARPNESS * xp.concatenate([progress, 1 - progress]))
        sums_near = lateness @ near + 1e-6
        features = []
        for sums in (sums_near, lateness @ far):
            ends = xp.log(sums + 1) / SHARPNESS  # of the last cell in reach, and 1 - the first's
            features += [2 * ends - 1, (ends[:1] + ends[1:] - 1).clip(0, None) * length / 6]

        def shifted(x: Any, side: int) -> Any:
            """Each main road cell takes the value of the one two later (0), or two earlier (1)."""
            share = main_road / sums_near[side]
            for _ in range(2):
                x = (x * lateness[side]) @ near * share
            return x

        return [
            *features,
            cover,
            2 * xp.sign(planes[self.first_piece_plane :]),
            xp.maximum(shifted(close, 1), close) @ far / 4,  # route in reach, by or after a piece
            shifted(cover, 0) @ near / 4,  # cover just after the nearest route
            close @ near / 2,  # the nearest route that has a piece close by already
            terrain @ far / 8,  # such as flight paths
            (route * terrain) @ far / 2,  # such as how busy each path is
        ]


@cache
def _ramp_tables(features: int, ramps: tuple[Ramps, ...]) -> tuple[Floats, Floats]:
    return ramp_layer(features, ramps)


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
