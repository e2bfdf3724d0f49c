"""What the solver must know about Leaf Leap."""

import math
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import compiled, inlined
from grovegym.engine.records import Bytes
from grovegym.game import Game
from grovegym.games.leaf_leap.beetles import patrol
from grovegym.games.leaf_leap.state import (
    BEETLE_HEIGHT,
    BEETLE_WIDTH,
    DT,
    HERO_HEIGHT,
    HERO_WIDTH,
    NO_FLAG,
    TICKS_PER_SECOND,
    World,
    terrain_of,
)
from grovegym.games.leaf_leap.tick import GEM_REACH_X, GEM_REACH_Y, PIT_DEPTH
from grovegym.platformer.layout import Cell
from grovegym.platformer.terrain import TILE, unpack_tiles
from grovegym_agents.platformer.solver.course import Course
from grovegym_agents.platformer.solver.grid import FIRST_COLUMN, FIRST_ROW, Mask, locate
from grovegym_agents.platformer.solver.loops import Pose
from grovegym_agents.platformer.solver.planner import PlatformerPlanner
from grovegym_agents.platformer.solver.reach import Arc, Limits, Reach, Start

LONGEST_DROP = 60 * TICKS_PER_SECOND  # for which a falling beetle is followed


@inlined
def _pose(world: World) -> Pose:
    hero = world.state.hero
    mode = math.floor(2 * hero.vx / world.config.rules.run_speed + 0.5)
    for flag in (hero.jump_held, hero.coyote > 0, hero.invulnerable > 0):
        mode = 2 * mode + int(flag)
    x, y = hero.x + HERO_WIDTH / 2, hero.y + HERO_HEIGHT / 2
    return Pose(x, y, hero.vy, hero.on_ground, world.state.lives, mode)


class LeafLeapCourse(Course[World]):
    pose_of = _pose

    def __init__(self, game: Game[World], row: Bytes) -> None:
        super().__init__(game, row)
        # The flag ends a course, and must not hide a lost life by adding one.
        self.shared = game.shared.copy()
        config = self.world(self.row).config
        config.campaign, config.rules.max_lives = False, 0

    @cached_property
    def limits(self) -> Limits:
        rules, gravity = self.rules, self.rules.gravity
        # Gravity acts before the move, so the ticks lie on a parabola that starts slower.
        jump = max(rules.jump_speed - gravity * DT / 2, 0)
        push = max(rules.jump_speed * rules.stomp_bounce, rules.knock_up_speed)
        coyote = rules.coyote_time + DT
        dip = gravity * coyote * (coyote + DT) / 2
        rise, hang = jump**2 / (2 * gravity), coyote + jump / gravity + DT
        # A stomp or a bite leaves coyote time running, so a full jump can follow in mid-air.
        pushed = min(coyote, push / gravity)
        head_start = push * pushed - gravity * pushed**2 / 2
        bounce_rise = max(head_start + rise, push**2 / (2 * gravity))
        return Limits(
            gravity,
            rules.run_speed,
            rules.max_fall_speed,
            HERO_WIDTH / 2,
            HERO_HEIGHT / 2,
            step_up=0,
            deepest=PIT_DEPTH + HERO_HEIGHT / 2,
            jump=Arc(rise, hang, dip),
            bounce=Arc(bounce_rise, max(hang, push / gravity + 2 * DT), dip),
        )

    def tiles(self) -> NDArray[np.int8]:
        return unpack_tiles(terrain_of(self.world(self.row)))

    def find_reach(self) -> Reach:
        hero, limits = self.world(self.row).state.hero, self.limits
        drop = Arc(0, DT, 0)
        now = limits.jump if hero.on_ground or hero.coyote > 0 else drop
        # A start may be in mid-air, and a long coyote time may outlast the fall into a pit.
        respawn = limits.jump if limits.jump.dip > PIT_DEPTH else drop
        starts = [
            Start(self.pose.x, self.pose.y, limits.bounce if hero.vy < 0 else now),
            Start(hero.safe_x + HERO_WIDTH / 2, hero.safe_y + HERO_HEIGHT / 2, respawn),
        ]
        return Reach(self.grid, limits, starts, np.zeros(self.grid.shape, bool), self._springs())

    def goals(self) -> Mask:
        level, goals = self.world(self.row).level, np.zeros(self.grid.shape, bool)
        column = level.columns - 1 if level.flag_column == NO_FLAG else level.flag_column
        goals[FIRST_COLUMN + column :] = True
        return goals

    def standing_at(self, x: float, y: float) -> Bytes:
        row = self.row.copy()
        world = self.world(row)
        hero = world.state.hero
        hero.x, hero.y, hero.on_ground = x - HERO_WIDTH / 2, y - HERO_HEIGHT / 2, True
        hero.vx = hero.vy = hero.jump_buffer = 0.0
        hero.jump_held = False
        np.asarray(world.beetles)["alive"] = False
        return row

    def changing(self, world: World) -> list[Any]:
        """Not the gems: left out, they add up to all that any branch of a search has taken."""
        return [*super().changing(world), world.beetles[: world.level.beetle_count]]

    def with_one_life(self) -> Bytes:
        row = self.row.copy()
        self.world(row).state.lives = 1
        return row

    def gems(self, row: Bytes) -> Sequence[Cell]:
        world = self.world(row)
        count = world.level.gem_count
        places = np.asarray(world.gems)[:count][~np.asarray(world.gems_taken)[:count]]
        return [Cell(*place) for place in places.tolist()]

    def could_touch(self, gem: Cell) -> bool:
        """A hero that touches a gem overlaps its column, so the reach has it in that column."""
        world = self.world(self.row)
        last_x = world.level.flag_column * TILE + TILE / 2 + world.config.rules.run_speed * DT
        if world.level.flag_column != NO_FLAG and (gem.column + 0.5) * TILE - GEM_REACH_X > last_x:
            return False  # the flag ends the game first
        column, row = FIRST_COLUMN + gem.column, FIRST_ROW + gem.row
        highest = self.reach.highest_y[column, row - 1 : row + 2].min()
        return bool(highest <= (gem.row + 0.5) * TILE + GEM_REACH_Y)

    def _springs(self) -> Mask:
        """The cells in which the hero's centre can be as it touches a beetle."""
        springs, row = np.zeros(self.grid.shape, bool), self.row.copy()
        world = self.world(row)
        beetles = np.asarray(world.beetles)[: world.level.beetle_count]
        if (beetles["alive"] & ~beetles["settled"]).any():
            _drop_loop()(row, self.shared, springs)
        settled = beetles[beetles["alive"] & beetles["settled"]]
        for left, right, y in set(settled[["left", "right", "y"]].tolist()):
            first, end = FIRST_COLUMN + int(left) // TILE, FIRST_COLUMN + int(right) // TILE
            springs[first - 1 : end + 1, FIRST_ROW + int(y) // TILE] = True
        return springs


@cache
def _drop_loop() -> Callable[[Bytes, Bytes, Mask], None]:
    def drop_beetles(row: Bytes, shared: Bytes, springs: Mask) -> None:
        """Lets the beetles that start in the air fall, and marks the cells around their way."""
        world = World(row, shared)
        lost_y = world.level.rows * TILE + PIT_DEPTH + 2 * TILE
        for beetle in world.beetles[: world.level.beetle_count]:
            for tick in range(LONGEST_DROP + 1):
                if beetle.settled or not beetle.alive or beetle.y > lost_y:
                    break
                x, y = beetle.x + BEETLE_WIDTH / 2, beetle.y + BEETLE_HEIGHT / 2
                column, line = locate(springs, x, y)
                # One that is still not down could end up anywhere below.
                around = 1 if tick < LONGEST_DROP else springs.size
                for across in range(
                    max(column - around, 0), min(column + around + 1, len(springs))
                ):
                    for down in range(line - 1, min(line + around + 1, springs.shape[1])):
                        springs[across, down] = True
                patrol(beetle, world.config.rules, terrain_of(world))

    return compiled(drop_beetles)


class LeafLeapPlanner(PlatformerPlanner):
    course_type = LeafLeapCourse
