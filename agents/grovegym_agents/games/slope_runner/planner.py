"""What the solver and a teacher's routes must know about Slope Runner."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import inlined
from grovegym.engine.records import Bytes, fill
from grovegym.games.slope_runner.state import DT, World
from grovegym.games.slope_runner.tick import limits_of
from grovegym.platformer.jump import Arc, Limits
from grovegym.platformer.layout import NO_FLAG
from grovegym.platformer.pieces import AIR, SLOPES
from grovegym.platformer.terrain import TILE
from grovegym_agents.learning.teaching.routes import Position
from grovegym_agents.platformer.solver.course import Course
from grovegym_agents.platformer.solver.grid import (
    FIRST_COLUMN,
    FIRST_ROW,
    ROWS_BELOW,
    Mask,
    beneath,
)
from grovegym_agents.platformer.solver.loops import Pose, hash_with_float
from grovegym_agents.platformer.solver.planner import PlatformerPlanner
from grovegym_agents.platformer.solver.reach import Footing, Reach, Start


@inlined
def _pose(world: World) -> Pose:
    hero = world.state.hero
    return Pose(hero.x, hero.y, hero.vy, hero.on_ground, 1, 0, 0, 0, 0, 0, 0, 0)


@inlined
def _motion(world: World) -> tuple[np.uint64, int]:
    hero = world.state.hero
    code = np.uint64(1 + hero.on_ground)
    for number in (hero.x, hero.y, hero.vy):
        code = hash_with_float(code, number)
    return code, 0


@inlined
def position(world: World) -> Position:
    hero = world.state.hero
    return Position(hero.x, hero.y, hero.on_ground, 0, 0)


class SlopeRunnerCourse(Course[World]):
    pose_of, motion_of = _pose, _motion

    @cached_property
    def limits(self) -> Limits:
        return limits_of(self.rules)

    def cell_codes(self) -> tuple[NDArray[np.int64], Mask]:
        level = self.world(self.row).level
        goal = hash((level.flag_column, level.flag_row, level.pole_height))
        return self.grid + np.int64(goal), np.zeros(self.grid.shape, bool)

    def find_reach(self) -> Reach:
        is_falling = not self.pose.on_ground and self.pose.vy >= 0
        arc = Arc(0, 2 * DT, 0) if is_falling else self.limits.jump
        start = Start(self.pose.x, self.pose.y, arc)
        return Reach(self.grid, self.limits, [start], Footing(uneven=self._uneven()))

    def goals(self) -> Mask:
        level, goals = self.world(self.row).level, np.zeros(self.grid.shape, bool)
        if level.flag_column == NO_FLAG:
            goals[FIRST_COLUMN + level.columns - 1] = True
        else:
            foot = FIRST_ROW + level.flag_row + 1
            top = max(foot - level.pole_height // TILE, 0)
            goals[FIRST_COLUMN + level.flag_column, top : foot + 1] = True
        return goals

    def standing_at(self, x: float, y: float, row: Bytes) -> Bytes:
        row = row.copy()
        fill(self.world(row).state.hero, x=x, y=y, vy=0.0, on_ground=True)
        return row

    def _uneven(self) -> Mask:
        """The slopes, and the ground that the hero may be lifted through.

        A slope lifts a centre that is inside it. If the hero can get in from below, or has no
        room on top, that can put it inside the next tile, which lifts it in turn.
        """
        slopes = np.isin(self.grid, SLOPES)
        solid = self.grid > AIR
        supported = beneath(solid & ~slopes)
        supported[:, -ROWS_BELOW - 2] = True  # nothing rises from under the bottom row
        odd = slopes & (~supported | np.roll(solid, 1, axis=1))
        near = odd | np.roll(odd, 1, axis=0) | np.roll(odd, -1, axis=0)
        porous = solid & np.logical_or.accumulate(near[:, ::-1], axis=1)[:, ::-1]
        porous[[0, -1]] = porous[:, 0] = False
        return np.asarray(slopes | porous)


class SlopeRunnerPlanner(PlatformerPlanner):
    course_type = SlopeRunnerCourse
