"""A Leaf Leap level as the solver sees it."""

import dataclasses
import math
from collections.abc import Sequence
from functools import cached_property, partial, reduce
from operator import or_
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import inlined
from grovegym.engine.records import Bytes, Record, fill
from grovegym.games.leaf_leap.bodies import Box
from grovegym.games.leaf_leap.game import LeafLeap
from grovegym.games.leaf_leap.gem_goal import gems_needed, is_won_by_gems
from grovegym.games.leaf_leap.hero import GEM_REACH_X, GEM_REACH_Y
from grovegym.games.leaf_leap.jump import limits_of
from grovegym.games.leaf_leap.pieces.checkpoints import floor_under
from grovegym.games.leaf_leap.pieces.movers import may_meet_mover, passes_near, phase_of
from grovegym.games.leaf_leap.state import (
    DT,
    HERO_HEIGHT,
    HERO_WIDTH,
    NONE,
    PIT_DEPTH,
    Rules,
    World,
    terrain_of,
)
from grovegym.platformer.jump import Arc, Limits
from grovegym.platformer.layout import NO_FLAG, Cell
from grovegym.platformer.pieces import AIR, CHECKPOINT, DOOR, SLOPES
from grovegym.platformer.terrain import TILE
from grovegym_agents.games.leaf_leap.solver.footing import footing_of, swept, widened
from grovegym_agents.games.leaf_leap.solver.locks import Bits, Locks
from grovegym_agents.platformer.solver.course import Course, Obstacle, Pickup
from grovegym_agents.platformer.solver.distances import Guide
from grovegym_agents.platformer.solver.grid import (
    FIRST_COLUMN,
    Mask,
    around,
    locate,
    row_tops,
    to_cell,
    to_grid,
    to_place,
)
from grovegym_agents.platformer.solver.loops import Pose, hash_with, hash_with_float
from grovegym_agents.platformer.solver.planner import PlatformerPlanner
from grovegym_agents.platformer.solver.reach import ROUNDING, Footing, Reach, Start
from grovegym_agents.platformer.solver.search import WORD

MOVER_RANGE = 5 * TILE  # within which it matters where on its track a mover is
PHASE_PX = 16
MOST_PLATFORM_REACH = 10  # tiles
VARIETY_WITH_PIECES = 16
MOST_CHECKPOINT_ROUNDS = 8
MOST_STAGES_TO_A_STOP = 24  # of a tour
MOST_AIR_JUMPS_TOLD_APART = 7
_DROP = Arc(0, DT, 0)


@inlined
def _pose(world: World) -> Pose:
    hero, pieces = world.state.hero, world.state.pieces
    mode = math.floor(2 * hero.vx / world.config.rules.run_speed + 0.5)
    for flag in (hero.jump_held, hero.coyote > 0, hero.invulnerable > 0):
        mode = 2 * mode + int(flag)
    if world.level.mover_count > 0:
        mode += 64 * _phases(world)
    air_jumps, wall = (0, 0) if hero.on_ground else (int(hero.air_jumps), int(hero.wall))
    mode += 2**48 * min(air_jumps, MOST_AIR_JUMPS_TOLD_APART)
    x, y, lives = hero.x + HERO_WIDTH / 2, hero.y + HERO_HEIGHT / 2, world.state.lives
    keys, doors = pieces.keys_taken, pieces.doors_opened
    carrier = int(pieces.is_climbing)
    if pieces.platform != NONE:
        platform = world.movers[pieces.platform]
        carrier = 2 + 2 * pieces.platform + int(phase_of(world, platform, 0) > platform.length)
    vy, on_ground, gems = hero.vy, hero.on_ground, gems_needed(world) - world.state.gems_left
    return Pose(x, y, vy, on_ground, lives, mode, keys, doors, carrier, air_jumps, wall, gems)


@inlined
def _phases(world: World) -> int:
    """A hash of where the movers nearby are. It makes waiting for one lead somewhere new."""
    code = 0
    for index in range(world.level.mover_count):
        if passes_near(world.movers[index], world.state.hero, MOVER_RANGE):
            code = (code * 1021 + int(phase_of(world, world.movers[index], 0) / PHASE_PX)) % 2**40
    return code


@inlined
def _top_speed(rules: Rules) -> float:
    """In px a tick, with no enemies about."""
    own = max(rules.run_speed, rules.jump_speed, rules.max_fall_speed, rules.climb_speed)
    return (max(own, rules.spring_speed) + rules.platform_speed) * DT


@inlined
def _may_meet_platform(world: World, step: Any, ticks: int) -> bool:
    """The box allows for the furthest that the hero could have swerved between the step's ends."""
    rules = world.config.rules
    across = HERO_WIDTH / 2 + ticks * rules.run_speed * DT
    down = (HERO_HEIGHT + max(ticks * _top_speed(rules) - abs(step.to_y - step.y), 0.0)) / 2 + 1
    left, right = min(step.x, step.to_x) - across, max(step.x, step.to_x) + across
    top, bottom = min(step.y, step.to_y) - down, max(step.y, step.to_y) + down
    return may_meet_mover(world, Box(left, right, top, bottom), ticks, NONE)


@inlined
def _restart_platforms(world: World) -> None:
    world.state.pieces.clock_start = world.episode.ticks


@inlined
def _motion(world: World) -> tuple[np.uint64, int]:
    hero, pieces, code = world.state.hero, world.state.pieces, np.uint64(1)
    coyote = 0.0 if hero.on_ground else max(hero.coyote, 0.0)
    for number in (hero.x, hero.y, hero.vx, hero.vy, coyote, max(hero.jump_buffer, 0.0)):
        code = hash_with_float(code, number)
    for flag in (hero.on_ground, hero.jump_held, hero.is_sliding, hero.y == hero.safe_y):
        code = hash_with(code, flag)
    for flag in (pieces.is_climbing, pieces.is_thrown, pieces.is_dropping_in):
        code = hash_with(code, flag)
    facing = hero.facing * world.config.rules.wall_jump
    for part in (4 * hero.air_jumps + hero.wall, facing, pieces.platform):
        code = hash_with(code, part)
    return code, world.episode.ticks - pieces.clock_start


class LeafLeapCourse(Course[World]):
    pose_of, motion_of = _pose, _motion
    may_meet_platform, restart_platforms = _may_meet_platform, _restart_platforms
    uncharted_rules = "stomp_bounce", "beetle_speed", "beetle_speed_per_level", "start_lives"
    game: LeafLeap

    def __init__(self, game: LeafLeap, row: Bytes) -> None:
        super().__init__(game, row)
        # The flag ends a course, and must not hide a lost life by adding one.
        self.shared = game.shared.copy()
        self._now = self.world(self.row)
        self._now.config.campaign, self._now.config.is_searched = False, True
        fill(cast(Record, self._now.config.rules), max_lives=0)
        self.gems_needed, self.has_flag = int(gems_needed(self._now)), not is_won_by_gems(self._now)
        is_plain = not (game.is_extended or self.air_jumps or self.wall_jump or self.gems_needed)
        self.variety = 1 if is_plain else VARIETY_WITH_PIECES

    @cached_property
    def limits(self) -> Limits:
        return limits_of(self.rules, self.grid, self._now.level.mover_count > 0)

    @property
    def top_speed(self) -> float:
        return _top_speed(self.rules)

    def cell_codes(self) -> tuple[NDArray[np.int64], Mask]:
        world, level, platforms = self._now, self._now.level, np.zeros(self.grid.shape, bool)
        goal = level.flag_column, level.pole_top, level.pole_foot, self.gems_needed
        near_slopes = widened(np.isin(self.grid, SLOPES), 2)  # where moves are rounded otherwise
        codes = 2 * (self.grid + np.int64(hash(goal))) + near_slopes
        for index, gem in enumerate(world.gems[: level.gem_count * bool(self.gems_needed)]):
            codes[to_place(Cell(gem.column, gem.row))] ^= hash((index, 0))
        for index, mover in enumerate(world.movers[: level.mover_count]):
            if not mover.is_wasp:
                left, top = locate(codes, mover.left, mover.top)
                right, bottom = locate(codes, mover.right - 1, mover.bottom - 1)
                track = np.asarray(world.corners)[mover.first_corner :][: mover.corner_count]
                motion = index, mover.width, mover.start, track.tobytes()
                codes[left : right + 1, top : bottom + 1] ^= hash(motion)
                platforms[left : right + 1, top : bottom + 1] = True
        return codes, platforms

    def find_reach(self) -> Reach:
        return self._locks.reach(reduce(or_, self._locks.choices))

    def find_guide(self) -> Guide:
        if not self.game.is_extended:
            return super().find_guide()
        return self._locks.guide(self.goals(), locate(self.grid, self.pose.x, self.pose.y))

    def guide_to(self, cells: Mask) -> Guide:
        if not self.game.is_extended:
            return super().guide_to(cells)
        start = locate(self.grid, self.pose.x, self.pose.y)
        return self._locks.guide(cells, start, MOST_STAGES_TO_A_STOP)

    def pickups(self) -> tuple[Sequence[Pickup], Sequence[Pickup]]:
        def pickup(cell: Cell, view: Any, bit: int) -> Pickup:
            byte, cells = view.ctypes.data - self.row.ctypes.data, self.cells_touching(cell)
            column, row = min(
                np.argwhere(cells & self.reach.cells).tolist(), default=to_place(cell)
            )
            return Pickup(cell, (column, row), cells, byte // WORD, 1 << bit + 8 * (byte % WORD))

        taken, left = self.gems_taken(self.row), self.gems(self.row)
        gems = [
            pickup(gem, taken[index:], 0)
            for index, gem in zip(np.flatnonzero(~taken), left, strict=True)
            if self.could_touch(gem)
        ]
        locks, bits = self._locks, np.asarray(self._now.state.pieces)["keys_taken"]
        within = locks.keys_within(reduce(or_, locks.choices)) & ~int(self.pose.keys)
        keys = [pickup(to_cell(*at), bits, n) for n, at in locks.keys.items() if within >> n & 1]
        return gems, keys if locks.all_doors else []

    def gems_taken(self, row: Bytes) -> NDArray[np.bool_]:
        world = self.world(row)
        return np.asarray(world.gems_taken)[: world.level.gem_count]

    def set_gems_left(self, row: Bytes, count: int) -> None:
        self.world(row).state.gems_left = count

    def could_win(self) -> bool:
        return any(map(self._wins, self._locks.reaches()))

    def could_win_in_one_life(self) -> bool:
        return any(map(self._wins, self._locks_in_one_life.reaches()))

    def could_be_hurt(self) -> bool:
        return any(reach.meets_harm for reach in self._locks_in_one_life.reaches())

    def is_trapped(self) -> bool:
        if self.could_win_in_one_life():
            return False
        return not (self.could_be_hurt() and self.could_win())

    def goals(self) -> Mask:
        return self._goals_in(self.reach)

    def obstacle(self) -> Obstacle | None:
        locks, opened = self._locks, self._locks.choices[-1]
        if self._wins(locks.reach(int(self.pose.doors))):
            return None
        if self._wins(locks.reach(locks.all_doors)):
            opened = int(self.pose.doors) if self.could_win() else opened
            doors = locks.doors_beside(opened)
            needed = (n for n in doors if not self._wins(locks.reach(locks.all_doors & ~(1 << n))))
            cell = to_cell(*np.argwhere(locks.door(next(needed, doors[0])))[-1])
            return Obstacle("door", *cell, locks.keys_within(opened).bit_count())
        blunt = dataclasses.replace(self._footing, deadly=np.False_)
        if self._wins(beyond := self._reach_from(self._starts(), blunt, locks.all_doors)):
            gained = around(beyond.cells & ~self.reach.cells & ~self._footing.deadly)
            spikes = around(self.reach.cells) & self._footing.deadly
            if spikes.any():
                places = np.argwhere(spikes & gained if (spikes & gained).any() else spikes)
                goal = np.argwhere(self._pole)[-1]
                return Obstacle("spikes", *to_cell(*places[abs(places - goal).sum(1).argmin()]))
        level = self._now.level
        if self.gems_left and self._gets_to_flag(self.reach):
            lost = [gem for gem in self.gems(self.row) if not self.could_touch(gem)]
            return Obstacle("gem", *lost[0]) if lost else None
        if (
            level.flag_column != NO_FLAG
            and self.reach.cells[FIRST_COLUMN + level.flag_column].any()
        ):
            return Obstacle("flag", int(level.flag_column), int(level.flag_row))
        return None

    def doors(self) -> Sequence[Mask]:
        numbers = range(self._locks.all_doors.bit_length())
        return [self._locks.door(n) for n in numbers if not self.pose.doors >> n & 1]

    def standing_at(self, x: float, y: float, row: Bytes) -> Bytes:
        world = self.world(row := self.without_enemies(row))
        hero = world.state.hero
        hero.x, hero.y, hero.on_ground = x - HERO_WIDTH / 2, y - HERO_HEIGHT / 2, True
        hero.vx = hero.vy = hero.jump_buffer = 0.0
        hero.jump_held = False
        fill(world.state.pieces, platform=NONE, is_climbing=False, is_thrown=False)
        return row

    def without_enemies(self, row: Bytes) -> Bytes:
        world = self.world(row := row.copy())
        world.state.hero.invulnerable = math.inf
        beetles = np.asarray(world.beetles)
        beetles["alive"], beetles["left"] = False, math.inf  # so that none is woken
        world.state.end_awake = 0
        return row

    def platforms(self) -> tuple[Mask, float, float]:
        movers = self._now.movers[: self._now.level.mover_count]
        moving = [each for each in movers if each.length * each.stride and not each.is_wasp]
        if not moving:
            return super().platforms()
        layout = self.game.layout(self._now)
        reach = self.rules.run_speed * self.jump_ticks * DT / TILE
        tracks = swept(layout, (mover for mover in layout.movers if not mover.is_wasp))
        near = to_grid(widened(tracks, min(math.ceil(reach), MOST_PLATFORM_REACH)), False)
        return near, max(2 * each.length / each.stride for each in moving), TILE / moving[0].stride

    def changing(self, world: World) -> list[Any]:
        """Gems only if they can win. Left out, they add up to all that a search has taken."""
        gems = [world.gems_taken] if 0 < world.state.gems_left <= world.level.gem_count else []
        return [*super().changing(world), world.beetles[: world.level.beetle_count], *gems]

    def with_one_life(self) -> Bytes:
        row = self.row.copy()
        self.world(row).state.lives = 1
        return row

    def gems(self, row: Bytes) -> Sequence[Cell]:
        world = self.world(row)
        places = np.asarray(world.gems)[: world.level.gem_count][~self.gems_taken(row)]
        return [Cell(*place) for place in places.tolist()]

    def could_touch(self, gem: Cell) -> bool:
        return (gem.column + 0.5) * TILE - GEM_REACH_X <= self._last_x and _touches(self.reach, gem)

    @cached_property
    def _last_x(self) -> float:
        """Past which the flag has ended the game, if there is no way round its pole."""
        column = self._now.level.flag_column
        x = (column + 0.5) * TILE
        if column == NO_FLAG or self.gems_left or max(self.pose.x, self._now.state.hero.safe_x) > x:
            return math.inf
        has_way_round = (self.reach.cells & ~self._pole)[FIRST_COLUMN + column].any()
        return math.inf if has_way_round or self.game.is_extended else x + self.rules.run_speed * DT

    @cached_property
    def _pole(self) -> Mask:
        """The cells of the flag's pole, or with no flag those of the last column."""
        level, tops, cells = self._now.level, row_tops(self.grid), np.zeros(self.grid.shape, bool)
        column = FIRST_COLUMN + (
            level.columns - 1 if level.flag_column == NO_FLAG else level.flag_column
        )
        cells[column] = (tops >= level.pole_top) & (tops < level.pole_foot)
        cells[column:] |= level.pole_foot == math.inf and not self.gems_needed
        return cells

    def _goals_in(self, reach: Reach) -> Mask:
        """With the cell under the pole, if the hero's head can get to the pole from there."""
        if not self.has_flag:
            cells = np.zeros(self.grid.shape, bool)
            for column, row in map(to_place, self.gems(self.row)):
                cells[column, row] = True
            return cells | around(cells & ~reach.cells)
        foot = self._now.level.pole_foot
        under = self._pole.any(axis=1, keepdims=True) & (row_tops(self.grid) == foot)
        return np.asarray(
            self._pole | under & (reach.highest_y < foot + HERO_HEIGHT / 2 + ROUNDING)
        )

    def _wins(self, reach: Reach) -> bool:
        gems = self.gems(self.row) if self.gems_left else ()
        has_gems = sum(_touches(reach, gem) for gem in gems) >= self.gems_left
        return has_gems and self._gets_to_flag(reach)

    def _gets_to_flag(self, reach: Reach) -> bool:
        return not self.has_flag or bool((reach.cells & self._goals_in(reach)).any())

    @cached_property
    def _footing(self) -> Footing:
        return footing_of(self.game, self.row, np.where(self.grid >= DOOR, np.int8(AIR), self.grid))

    @cached_property
    def _locks(self) -> Locks:
        return Locks(self.grid, self._now.state.pieces, self._reach_with_respawns)

    @cached_property
    def _locks_in_one_life(self) -> Locks:
        find_reach = partial(self._reach_from, self._starts()[:1], self._footing)
        return Locks(self.grid, self._now.state.pieces, find_reach)

    def _starts(self) -> list[Start]:
        """Where the hero is, and where it would return to."""
        state, limits = self._now.state, self.limits
        hero = state.hero
        now = limits.jump if hero.on_ground or hero.coyote > 0 else _DROP
        if hero.vy < 0:
            now = Arc(*map(max, limits.bounce, limits.spring))
        # A start may be in mid-air, and a long coyote time may outlast the fall into a pit.
        respawn = limits.jump if limits.jump.dip > PIT_DEPTH else _DROP
        return [
            Start(self.pose.x, self.pose.y, now),
            Start(hero.safe_x + HERO_WIDTH / 2, hero.safe_y + HERO_HEIGHT / 2, respawn),
        ]

    def _reach_from(self, starts: Sequence[Start], footing: Footing, opened: Bits) -> Reach:
        doors = [DOOR + door for door in range(opened.bit_length()) if opened >> door & 1]
        grid = np.where(np.isin(self.grid, doors), np.int8(AIR), self.grid) if doors else self.grid
        return Reach(grid, self.limits, starts, footing)

    def _reach_with_respawns(self, opened: Bits) -> Reach:
        """A checkpoint that only the hero's head can touch still brings it to the floor there."""
        starts, lowest = self._starts(), row_tops(self.grid) + TILE + HERO_HEIGHT / 2
        reach = self._reach_from(starts, self._footing, opened)
        for done in range(MOST_CHECKPOINT_ROUNDS + 1):
            more = [
                start
                for (column, row), start in self._checkpoints.items()
                if not reach.footholds[locate(self.grid, start.x, start.y)]
                and start not in starts
                and (done == MOST_CHECKPOINT_ROUNDS or reach.touches(column, row, lowest[row]))
            ]
            if not more:
                break
            starts += more
            reach = self._reach_from(starts, self._footing, opened)
        return reach

    @cached_property
    def _checkpoints(self) -> dict[tuple[int, int], Start]:
        """By place, where each brings the hero back to."""
        starts = {}
        for column, row in np.argwhere(self.grid == CHECKPOINT).tolist():
            cell = to_cell(column, row)
            y = floor_under(terrain_of(self._now), *cell) * TILE - HERO_HEIGHT / 2
            starts[column, row] = Start((cell.column + 0.5) * TILE, y, self._starts()[1].arc)
        return starts


def _touches(reach: Reach, gem: Cell) -> bool:
    return reach.touches(*to_place(gem), (gem.row + 0.5) * TILE + GEM_REACH_Y)


class LeafLeapPlanner(PlatformerPlanner):
    course_type = LeafLeapCourse
