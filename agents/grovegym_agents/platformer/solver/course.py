"""One level from one state, as the solver sees it. Each platformer fills in what is its own."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar, Generic, Literal, NamedTuple, Self, cast

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.batch import Batch
from grovegym.engine.jit import inlined
from grovegym.engine.records import Bytes, dtype_of
from grovegym.engine.world import World
from grovegym.game import Game
from grovegym.platformer.game import Platformer
from grovegym.platformer.jump import Limits, least_seconds_aloft
from grovegym.platformer.layout import Cell
from grovegym.platformer.pieces import AIR, FALLING, LEDGES, RISING
from grovegym.platformer.terrain import TILE, Terrain, unpack_tiles
from grovegym_agents.platformer.solver.distances import Guide, distance_field, guide_of
from grovegym_agents.platformer.solver.grid import (
    Mask,
    Place,
    around,
    beneath,
    to_cell,
    to_grid,
    to_place,
)
from grovegym_agents.platformer.solver.loops import Footprint, Pose, PoseKernel, trace_loop
from grovegym_agents.platformer.solver.reach import Reach

Keys = NDArray[np.int64]  # an action for each tick
Trail = NDArray[Any]  # a Footprint for each tick

_FOOTPRINT = dtype_of(Footprint)


class Obstacle(NamedTuple):
    kind: Literal["door", "spikes", "flag", "gem"]
    column: int
    row: int
    keys: int = 0  # for a door: how many the hero can get in all


class Pickup(NamedTuple):
    """A gem or a key, as a stop on a tour."""

    cell: Cell
    place: Place  # one of `cells`
    cells: Mask  # from which it may be touched
    word: int  # of the row, in which `bit` is set once it has been taken
    bit: int


@inlined
def _meets_none(world: Any, step: Any, ticks: int) -> bool:
    return False


@inlined
def _has_no_platforms(world: Any) -> None:
    pass


class Course(ABC, Generic[World]):
    pose_of: ClassVar[PoseKernel]
    # A kernel: on a step from (x, y) to (to_x, to_y), that starts or ends now and takes some ticks.
    may_meet_platform: ClassVar[Callable[[Any, Any, int], bool]] = _meets_none
    restart_platforms: ClassVar[Callable[[Any], None]] = _has_no_platforms  # a kernel
    # A kernel: a hash of all that the hero's next moves depend on, less enemies, keys and the time;
    # and the ticks since the platforms set off.
    motion_of: ClassVar[Callable[[Any], tuple[np.uint64, int]]]
    uncharted_rules: ClassVar[tuple[str, ...]] = ()  # those of enemies and lives
    variety = 1  # how many times over a place is worth searching, as with other keys in hand
    gems_needed = 0  # to win, in all
    has_flag = True  # or an edge to get to. If not, the last needed gem wins.

    def __init__(self, game: Game[World], row: Bytes) -> None:
        self.game, self.row, self.shared = cast(Platformer[World], game), row.copy(), game.shared
        self.rules: Any = game.rules
        jump = self.game.jump_of(self.rules)
        self.air_jumps, self.wall_jump = jump.air_jumps, jump.wall_jump

    @classmethod
    def at_start(cls, game: Game[World]) -> Self:
        """Of the game's level, or of the one that seed 0 generates."""
        batch = Batch(game, 1)
        batch.seed(0, batch.everyone())
        batch.reset(batch.everyone())
        return cls(game, batch.memory[0])

    @property
    @abstractmethod
    def limits(self) -> Limits: ...

    @property
    def top_speed(self) -> float:
        """In px a tick, along either axis, with no enemies about."""
        jump = self.game.jump_of(self.rules)
        return max(jump.speed, jump.max_fall_speed, jump.run_speed) / self.game.ticks_per_second

    @abstractmethod
    def cell_codes(self) -> tuple[NDArray[np.int64], Mask]:
        """For each cell of the grid, a hash of all there that bears on the hero's moves and on
        winning, less enemies; and whether a platform moves through it.
        """

    @abstractmethod
    def find_reach(self) -> Reach:
        """With the places to which the hero may return after losing a life."""

    @abstractmethod
    def goals(self) -> Mask:
        """Every cell of the grid that the hero's centre can be in as it wins."""

    @abstractmethod
    def standing_at(self, x: float, y: float, row: Bytes) -> Bytes:
        """A copy of `row` with the hero at rest on the ground there, and no enemies."""

    def could_win(self) -> bool:
        """False only if that is proven."""
        return bool((self.reach.cells & self.goals()).any())

    def could_win_in_one_life(self) -> bool:
        """False only if that is proven."""
        return self.could_win()

    def could_be_hurt(self) -> bool:
        """False only if that is proven."""
        return self.reach.meets_harm

    def is_trapped(self) -> bool:
        """True only if it is proven that the hero cannot win, and dying does not get it out.

        Where there is no respawning, a death ends the game, and so counts as a way out.
        """
        return not (self.could_win() or self.could_be_hurt())

    def obstacle(self) -> Obstacle | None:
        """The door, spikes, high flag or needed gem that keeps the hero from winning, if any."""
        return None

    def find_guide(self) -> Guide:
        return self.guide_to(self.goals())

    def guide_to(self, cells: Mask) -> Guide:
        return guide_of([distance_field(self.reach, cells)])

    @property
    def gems_left(self) -> int:
        """That are needed."""
        return int(self.gems_needed - self.pose.gems)

    def pickups(self) -> tuple[Sequence[Pickup], Sequence[Pickup]]:
        """Where gems are needed: the gems and the keys that the hero may still get to."""
        return (), ()

    def gems_taken(self, row: Bytes) -> NDArray[np.bool_]:
        """A view into `row`, with a flag for each of the level's gems."""
        return np.zeros(0, bool)

    def set_gems_left(self, row: Bytes, count: int) -> None:
        """Changes how many more are needed. With more than the level has, it is never won."""

    def doors(self) -> Sequence[Mask]:
        """The cells of each door that is shut."""
        return ()

    def changing(self, world: World) -> list[Any]:
        """Views of all that play can change and that bears on the hero's movement."""
        return [world.episode, world.state]  # type: ignore[attr-defined]

    def without_enemies(self, row: Bytes) -> Bytes:
        """A copy of `row` in which enemies do nothing."""
        return row.copy()

    def platforms(self) -> tuple[Mask, float, float]:
        """The cells near moving ones, and the ticks of the longest round trip and of one tile."""
        return np.zeros(self.grid.shape, bool), 0.0, 0.0

    def with_one_life(self) -> Bytes:
        """A copy of the state in which any harm ends the game."""
        return self.row.copy()

    def gems(self, row: Bytes) -> Sequence[Cell]:
        """The gems that have not been taken in `row`."""
        return ()

    def cells_touching(self, cell: Cell) -> Mask:
        """That cell, or if it is out of reach, the nearest from which a thing in it is touched."""
        cells = np.zeros(self.grid.shape, bool)
        column, row = to_place(cell)
        cells[column, row] = True
        if not self.reach.cells[column, row]:
            cells[column, row - 1 : row + 2] = True
        return cells if (cells & self.reach.cells).any() else around(cells)

    def could_touch(self, gem: Cell) -> bool:
        """False only if the reach proves it."""
        return True

    def at(self, row: Bytes) -> Self:
        """The same level, from another state."""
        return type(self)(self.game, row)

    def world(self, row: Bytes) -> World:
        return self.game.kernels.world(row, self.shared)

    def pose_in(self, row: Bytes) -> Pose:
        return type(self).pose_of(self.world(row))

    @cached_property
    def pose(self) -> Pose:
        return self.pose_in(self.row)

    @cached_property
    def deadline(self) -> float:
        """The episode's last tick before the env's time limit truncates it."""
        deadline = int(self.world(self.row).episode.deadline)
        return deadline if self.game.has_time_limit and deadline else math.inf

    @property
    def ticks_left(self) -> float:
        return self.deadline - int(self.world(self.row).episode.ticks)

    @cached_property
    def grid(self) -> NDArray[np.int8]:
        world: Any = self.world(self.row)
        return to_grid(unpack_tiles(Terrain(world.tiles, world.level.columns, world.level.rows)))

    @cached_property
    def reach(self) -> Reach:
        return self.find_reach()

    @cached_property
    def guide(self) -> Guide:
        return self.find_guide()

    @cached_property
    def floors(self) -> Mask:
        """The footholds that stay where they are, and that the hero can run along."""
        is_firm = beneath((self.grid > AIR) | np.isin(self.grid, LEDGES))
        return np.asarray(self.reach.footholds & (is_firm | (self.grid > AIR)))

    def stretch(self, start: Place, side: int) -> list[Place]:
        """The floors from `start` to one side, for as long as level ground or slopes join them."""
        grid, (column, row), found = self.grid, start, [start]
        uphill, downhill = (RISING, FALLING)[::side]
        while True:
            row -= int(grid[column, row] == uphill)
            column += side
            row += int(grid[column, row] <= AIR and grid[column, row + 1] == downhill)
            if not self.floors[column, row]:
                return found
            found.append((column, row))

    def standing_in(self, place: Place, row: Bytes) -> Bytes:
        """As `standing_at`, in the middle of one of the floors."""
        cell = to_cell(*place)
        feet = (cell.row + (0.5 if self.grid[place] > AIR else 1)) * TILE
        return self.standing_at((cell.column + 0.5) * TILE, feet - self.limits.half_height, row)

    @cached_property
    def jump_ticks(self) -> int:
        """How long a full jump on flat ground lasts, within reason."""
        jump = self.game.jump_of(self.rules)
        seconds = min(max(least_seconds_aloft(jump, jump.speed, 0.0), 0.25), 10)
        return round(seconds * self.game.ticks_per_second)

    def play(
        self, row: Bytes, keys: Keys, until_landing: bool = False, shared: Bytes | None = None
    ) -> Trail:
        """Advances `row`, until the game ends at the latest."""
        trail = np.empty(len(keys), _FOOTPRINT)
        trace = trace_loop(self.game.feature_kernels, type(self).pose_of)
        played = trace(row, self.shared if shared is None else shared, keys, until_landing, trail)
        return trail[:played]
