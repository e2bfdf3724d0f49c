"""One level from one state, as the solver sees it. Each platformer fills in what is its own."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, ClassVar, Generic

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.records import Bytes, dtype_of
from grovegym.engine.world import World
from grovegym.game import Game
from grovegym.platformer.layout import Cell
from grovegym_agents.platformer.solver.distances import Field, distance_field
from grovegym_agents.platformer.solver.grid import Mask, to_grid
from grovegym_agents.platformer.solver.loops import Footprint, Pose, PoseKernel, trace_loop
from grovegym_agents.platformer.solver.reach import Limits, Reach

Keys = NDArray[np.int64]  # an action for each tick
Trail = NDArray[Any]  # a Footprint for each tick

_FOOTPRINT = dtype_of(Footprint)


class Course(ABC, Generic[World]):
    pose_of: ClassVar[PoseKernel]

    def __init__(self, game: Game[World], row: Bytes) -> None:
        self.game, self.row, self.shared = game, row.copy(), game.shared
        self.rules: Any = game.rules

    @property
    @abstractmethod
    def limits(self) -> Limits: ...

    @abstractmethod
    def tiles(self) -> NDArray[np.int8]:
        """[row, column]"""

    @abstractmethod
    def find_reach(self) -> Reach: ...

    @abstractmethod
    def goals(self) -> Mask:
        """Every cell of the grid that the hero's centre can be in as it wins."""

    @abstractmethod
    def standing_at(self, x: float, y: float) -> Bytes:
        """A copy of the state with the hero at rest on the ground there, and no enemies."""

    def changing(self, world: World) -> list[Any]:
        """Views of all that play can change and that bears on the hero's movement."""
        return [world.episode, world.state]  # type: ignore[attr-defined]

    def with_one_life(self) -> Bytes:
        """A copy of the state in which any harm ends the game."""
        return self.row.copy()

    def gems(self, row: Bytes) -> Sequence[Cell]:
        """Those that have not been taken in `row`."""
        return ()

    def could_touch(self, gem: Cell) -> bool:
        """False only if the reach proves it."""
        return True

    def world(self, row: Bytes) -> World:
        return self.game.kernels.world(row, self.shared)

    def pose_in(self, row: Bytes) -> Pose:
        return type(self).pose_of(self.world(row))

    @cached_property
    def pose(self) -> Pose:
        return self.pose_in(self.row)

    @cached_property
    def grid(self) -> NDArray[np.int8]:
        return to_grid(self.tiles())

    @cached_property
    def reach(self) -> Reach:
        return self.find_reach()

    @cached_property
    def field(self) -> Field:
        return distance_field(self.reach, self.goals())

    @cached_property
    def jump_ticks(self) -> int:
        """How long a full jump on flat ground lasts, within reason."""
        seconds = min(max(2 * self.rules.jump_speed / self.rules.gravity, 0.25), 10)
        return round(seconds * self.game.ticks_per_second)

    def play(
        self, row: Bytes, keys: Keys, until_landing: bool = False, shared: Bytes | None = None
    ) -> Trail:
        """Advances `row`, until the game ends at the latest."""
        trail = np.empty(len(keys), _FOOTPRINT)
        trace = trace_loop(self.game.kernels, type(self).pose_of)
        played = trace(row, self.shared if shared is None else shared, keys, until_landing, trail)
        return trail[:played]
