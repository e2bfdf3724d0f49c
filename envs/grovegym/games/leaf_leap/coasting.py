"""Plays several ticks at once, where the hero flies or runs on level floor, and can touch nothing.

It works out a box that the hero must stay in. If that is empty, all that is left of a tick is the
hero's motion, the camera, the reward for progress, and each beetle's own walk. A flight stops short
of any row of the box that has tiles in the way.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from grovegym.engine.hardware import choose
from grovegym.engine.jit import inlined
from grovegym.games.leaf_leap.beetles import (
    BeetleStep,
    keep_nearby_awake,
    may_touch,
    patrol,
    step_among_blocks,
    walk_on_plain_floor,
)
from grovegym.games.leaf_leap.bodies import Box, fall
from grovegym.games.leaf_leap.hero import (
    cell_underfoot,
    cut_jump_short,
    may_take_gem,
    remember_safe_spot,
    run,
    run_jump_timers,
)
from grovegym.games.leaf_leap.rewards import (
    NEAR,
    distance_to_goal,
    reward_new_ground,
    reward_progress,
)
from grovegym.games.leaf_leap.state import (
    BEETLE_HEIGHT,
    BEETLE_WIDTH,
    DT,
    HERO_HEIGHT,
    HERO_WIDTH,
    NONE,
    World,
    terrain_of,
)
from grovegym.games.leaf_leap.tick import follow_with_camera
from grovegym.platformer.pieces import ABYSS, AIR, BRICK, GROUND, LADDER, ONE_WAY
from grovegym.platformer.terrain import TILE, cell_of, tile_inside

FEWEST_TICKS, MOST_TICKS = 3, 8  # fewer are quicker one by one, and more seldom find room
SPAN = 3  # cells; the most that the box may cover, each way
MARGIN = 0.05  # px; more than any rounding, and than the slack of any test for a touch
assert (LADDER + 1, ONE_WAY + 1, GROUND + 1) == (ONE_WAY, ABYSS, BRICK)  # `room_in` tests ranges


class _Motion(NamedTuple):
    """The rules of the hero's motion. As a copy they stay in registers, and so does the hero."""

    ground_acceleration: float
    air_acceleration: float
    friction: float
    run_speed: float
    coyote_time: float
    jump_speed: float
    short_hop: float
    gravity: float
    max_fall_speed: float


class Clearance(NamedTuple):
    """The heights between which no tile of a box is in the way."""

    ceiling: float
    floor: float
    is_usable: bool  # the hero flies between them, or stands on plain floor from side to side


@inlined
def coast(world: World) -> None:
    ticks = ticks_to_try(world)
    if ticks:
        box = swept_box(world, ticks)
        room = room_in(world, box, -math.inf)
        if is_empty(world, box, room, ticks) and not may_take_gem(world, box):
            play(world, room, ticks, step_among_blocks, _remember_spot)


@inlined
def _remember_spot(world: World) -> None:
    remember_safe_spot(world.state.hero, terrain_of(world))


@inlined
def ticks_to_try(world: World) -> int:
    """0 if it is no use. Where a try fails, the next waits until those ticks are over."""
    state, episode, config = world.state, world.episode, world.config
    ticks = min(episode.ticks_left, MOST_TICKS)
    hero, is_due = state.hero, (ticks >= FEWEST_TICKS) & (episode.ticks >= state.coasts_at)
    may_jump = config.has_moves | ((hero.jump_buffer > 0) & (hero.on_ground | (hero.coyote > 0)))
    if (not (is_due & config.shortcuts)) | may_jump | (config.gems_needed > 0):
        return 0
    state.coasts_at = episode.ticks + ticks
    return ticks


@inlined
def swept_box(world: World, ticks: int) -> Box:
    """All that the hero's body could sweep in that many ticks, if nothing stopped it."""
    hero, rules, seconds = world.state.hero, world.config.rules, ticks * DT
    middle = (seconds + DT) / 2  # the time of its mean speed
    vx = max(-rules.run_speed, min(rules.run_speed, hero.vx))
    acceleration = choose(hero.on_ground, rules.ground_acceleration, rules.air_acceleration)
    mean_vx = vx + hero.direction * acceleration * middle
    mean_vy = choose(hero.on_ground, 0.0, max(hero.vy, _least_vy(world)) + rules.gravity * middle)
    return Box(
        hero.x + seconds * max(min(vx, mean_vx, 0.0), -rules.run_speed) - MARGIN,
        hero.x + seconds * min(max(vx, mean_vx, 0.0), rules.run_speed) + HERO_WIDTH + MARGIN,
        hero.y + seconds * min(hero.vy, 0.0) - MARGIN,
        hero.y + seconds * max(mean_vy, 0.0) + HERO_HEIGHT + MARGIN,
    )


@inlined
def _least_vy(world: World) -> float:
    hero, rules = world.state.hero, world.config.rules
    return choose(hero.jump_held, hero.vy, -rules.jump_speed * rules.short_hop)


@inlined
def is_empty(world: World, box: Box, room: Clearance, ticks: int) -> bool:
    """Of beetles, the goal and the foot of a pit; and of tiles, where the hero is now."""
    state, level = world.state, world.level
    is_past_goal = distance_to_goal(box.left, level) < -NEAR
    is_clear_of_goal = is_past_goal | (distance_to_goal(box.right, level) > NEAR)
    is_clear_of_goal |= (box.top > level.pole_foot) | (box.bottom < level.pole_top)
    is_on_route = (level.subgoal_count > 0) & is_clear_of_goal
    is_plain = (box.bottom < state.pit_y) & (is_on_route | (box.right < state.far_from_goal_x))
    if not is_plain & room.is_usable:
        return False
    is_met, drop = False, world.config.rules.max_fall_speed * ticks * DT
    for index in range(state.first_awake, state.end_awake):
        beetle = world.beetles[index]
        if world.config.is_searched:
            is_met |= beetle.alive & may_touch(beetle, box, world.episode.ticks + ticks)
            continue
        way = abs(beetle.vx) * ticks * DT + MARGIN
        is_plain = (beetle.plain_left < beetle.x - way) & (beetle.x + way < beetle.plain_right)
        rise = choose(is_plain, 0.0, way + TILE + drop)  # on a slope, or as it falls
        is_beside = (beetle.x - way < box.right) & (beetle.x + BEETLE_WIDTH + way > box.left)
        is_level = (beetle.y - rise < box.bottom) & (beetle.y + BEETLE_HEIGHT + rise > box.top)
        is_met |= beetle.alive & is_beside & is_level
    return not is_met


@inlined
def room_in(world: World, box: Box, ledges_from: float) -> Clearance:
    """A ladder or a one-way platform is in the way only in a row whose top is that low or lower."""
    hero, terrain = world.state.hero, terrain_of(world)
    left, right = max(cell_of(box.left), -1), min(cell_of(box.right), terrain.columns)
    top, bottom = cell_of(box.top), cell_of(box.bottom)
    ceiling, floor, is_firm = -math.inf, math.inf, True
    for down in range(SPAN):  # always all of them, since a branch would be mispredicted
        row = min(top + down, bottom)
        least = most = tile_inside(terrain, left, row)
        for across in range(1, SPAN):
            tile = tile_inside(terrain, min(left + across, right), row)
            least, most = min(least, tile), max(most, tile)
        is_open = (most <= AIR) & (least >= choose(row * TILE < ledges_from, LADDER, ABYSS))
        is_firm = (least >= GROUND) & (most <= BRICK)
        is_below = row * TILE > hero.y
        ceiling = choose(is_open | is_below, ceiling, float((row + 1) * TILE))
        floor = min(floor, choose(is_open | (not is_below), math.inf, float(row * TILE)))
    feet, is_small = hero.y + HERO_HEIGHT, (right - left < SPAN) & (bottom - top < SPAN)
    stands = hero.on_ground & (hero.vy == 0) & (feet == floor) & is_firm
    flies = (not hero.on_ground) & (feet + MARGIN < floor)
    return Clearance(ceiling, floor, is_small & (ceiling < hero.y - MARGIN) & (stands | flies))


@inlined
def highest_ledge(world: World, box: Box, ticks: int) -> float:
    """The y of the highest that could stop the hero. With up or down held, any ladder could."""
    hero = world.state.hero
    only_rises = max(hero.vy, _least_vy(world)) + world.config.rules.gravity * ticks * DT < -MARGIN
    highest = choose(only_rises, math.inf, box.top + HERO_HEIGHT)
    return choose(world.state.pieces.climb == 0, highest, -math.inf)


@inlined
def play(
    world: World,
    room: Clearance,
    ticks: int,
    beetle_step: BeetleStep,
    remember_spot: Callable[[World], None],
) -> None:
    state = world.state
    if state.hero.on_ground:
        _run(world, ticks, remember_spot)
    else:
        ticks = _fly(world, room, ticks)
        state.coasts_at = min(state.coasts_at, world.episode.ticks + ticks + 1)  # it may then run
    pass_ticks(world, ticks, beetle_step)


@inlined
def pass_ticks(world: World, ticks: int, beetle_step: BeetleStep) -> None:
    """Moves the clock and the beetles on, after the hero."""
    state = world.state
    world.episode.ticks += ticks
    world.episode.ticks_left -= ticks
    for index in range(state.first_awake, 0 if world.config.is_searched else state.end_awake):
        beetle = world.beetles[index]
        while beetle.alive & (beetle.ticks < world.episode.ticks):
            walk_on_plain_floor(beetle, world.episode.ticks)
            if beetle.ticks < world.episode.ticks:
                patrol(world, beetle, beetle_step)
    keep_nearby_awake(world, beetle_step)


@inlined
def _run(world: World, ticks: int, remember_spot: Callable[[World], None]) -> None:
    """On each tick it would fall a little, and land where it was."""
    state, hero, rules, column = world.state, world.state.hero, world.config.rules, NONE
    state.pieces.is_thrown = False
    for _ in range(ticks):
        run(hero, rules)
        run_jump_timers(hero, rules)
        hero.invulnerable -= DT
        hero.x += hero.vx * DT
        if cell_underfoot(hero)[0] != column:
            column = cell_underfoot(hero)[0]
            remember_spot(world)
        follow_with_camera(world)
        reward_progress(world, False)


@inlined
def _fly(world: World, room: Clearance, ticks: int) -> int:
    """Returns the ticks for which it had room. A route pays nothing in the air."""
    state, hero, pieces, own = world.state, world.state.hero, world.state.pieces, world.config.rules
    rules: Any = _Motion(
        own.ground_acceleration,
        own.air_acceleration,
        own.friction,
        own.run_speed,
        own.coyote_time,
        own.jump_speed,
        own.short_hop,
        own.gravity,
        own.max_fall_speed,
    )
    hero.on_ground = False  # as it was; this tells the compiler
    least_vy = _least_vy(world)
    for flown in range(ticks):
        most_vy = max(hero.vy, least_vy) + rules.gravity * DT
        is_high = hero.y + hero.vy * DT < room.ceiling + MARGIN
        if is_high | (hero.y + most_vy * DT > room.floor - HERO_HEIGHT - MARGIN):
            return flown
        run(hero, rules)
        run_jump_timers(hero, rules)
        pieces.is_thrown &= hero.vy < 0
        if not pieces.is_thrown:
            cut_jump_short(hero, rules)
        fall(hero, rules)
        hero.invulnerable -= DT
        hero.x, hero.y = hero.x + hero.vx * DT, hero.y + hero.vy * DT
        follow_with_camera(world)
        if hero.x < state.far_from_goal_x:
            reward_new_ground(world, hero.x)
    return ticks
