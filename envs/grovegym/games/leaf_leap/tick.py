"""Leaf Leap, tick by tick, in the original's order. `extended/tick.py` adds the pieces."""

import math

from grovegym.engine.episode import PLAYING, WON, count_goal, draw_difficulty, pay_for_goal
from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.beetles import (
    BeetleStep,
    keep_nearby_awake,
    meet_beetles,
    place_beetles,
    step_among_blocks,
)
from grovegym.games.leaf_leap.gem_goal import gems_needed, is_won_by_gems, set_gems_left
from grovegym.games.leaf_leap.hero import (
    BY_PIT,
    collect_gems,
    cut_jump_short,
    find_clearing,
    is_in_pit,
    jump,
    move,
    remember_safe_spot,
    respawn,
    run,
)
from grovegym.games.leaf_leap.level import generate
from grovegym.games.leaf_leap.moves import use_moves
from grovegym.games.leaf_leap.moves.air_jump import refill_air_jumps
from grovegym.games.leaf_leap.rewards import (
    NEAR,
    REWARD_AT_FLAG,
    distance_to_goal,
    reaches_goal,
    reward_new_ground,
    reward_progress,
    seconds_allowed,
)
from grovegym.games.leaf_leap.state import (
    DT,
    HERO_WIDTH,
    NONE,
    PIT_DEPTH,
    TICKS_PER_SECOND,
    VIEW_WIDTH,
    State,
    World,
    terrain_of,
)
from grovegym.platformer.terrain import TILE

CAMERA_LEAD, CAMERA_EASING = 0.4, 10  # the hero's place in the view; 1/s


@kernel
def reset(world: World) -> None:
    start_episode(world, step_among_blocks)


@inlined
def tick(world: World) -> None:
    hero, rules = world.state.hero, world.config.rules
    x, y = hero.x, hero.y
    run(hero, rules)
    jump(hero, rules)
    cut_jump_short(hero, rules)
    if world.config.has_moves:
        use_moves(world)
    move(world)
    remember_safe_spot(hero, terrain_of(world))
    meet_beetles(world, step_among_blocks)
    collect_gems(world)
    if is_in_pit(world):
        respawn(world, BY_PIT)
        x, y = hero.x, hero.y
    end_tick(world, x, y, step_among_blocks)


@inlined
def end_tick(world: World, x_before: float, y_before: float, beetle_step: BeetleStep) -> None:
    if world.episode.status != PLAYING:
        return
    follow_with_camera(world)
    keep_nearby_awake(world, beetle_step)
    if world.state.hero.x < world.state.far_from_goal_x:
        reward_new_ground(world, world.state.hero.x)
    elif _may_gain(world):
        _look_for_goal(world, x_before, y_before, beetle_step)


@inlined
def _may_gain(world: World) -> bool:
    """A route pays only on the ground or at a wall. The last gem may win anywhere."""
    hero, level = world.state.hero, world.level
    is_held = (hero.on_ground | (hero.wall != 0)) & (not world.config.is_searched)
    is_near = abs(distance_to_goal(hero.x, level)) <= NEAR
    return is_held | is_near | (level.subgoal_count == 0) | (world.config.gems_needed > 0)


@kernel
def _look_for_goal(world: World, x_before: float, y_before: float, beetle_step: BeetleStep) -> None:
    has_won = world.state.gems_left == 0 and (
        is_won_by_gems(world) or reaches_goal(world.state.hero, world.level, x_before, y_before)
    )
    reward_progress(world, has_won)
    if has_won:
        _clear_level(world, beetle_step)


@inlined
def start_episode(world: World, beetle_step: BeetleStep) -> None:
    take_lives_and_number(world)
    _start_level(world, beetle_step)


@inlined
def take_lives_and_number(world: World) -> None:
    config, state = world.config, world.state
    state.lives = config.rules.start_lives
    state.number = draw_difficulty(
        world.episode, config.lowest_difficulty, config.highest_difficulty
    )


@kernel
def _start_level(world: World, beetle_step: BeetleStep) -> None:
    if world.config.generated:
        generate(world)
    enter_level(world, beetle_step)


@kernel
def enter_level(world: World, beetle_step: BeetleStep) -> None:
    state, hero, level = world.state, world.state.hero, world.level
    seconds = seconds_allowed(level.journey, world.config.rules, gems_needed(world))
    world.episode.deadline = world.episode.ticks + math.ceil(seconds * TICKS_PER_SECOND)
    hero.x = hero.safe_x = state.furthest_x = level.start_x
    hero.y = hero.safe_y = level.start_y
    hero.vx = hero.vy = hero.coyote = hero.jump_buffer = 0.0
    hero.on_ground, hero.is_sliding, hero.wall, hero.facing = False, False, 0, 1
    refill_air_jumps(world)
    hero.invulnerable = world.config.rules.start_invulnerability
    state.nearest, state.pieces.platform, state.pieces.checkpoint = math.inf, NONE, NONE
    is_ahead = world.config.shortcuts and level.subgoal_count == 0 and gems_needed(world) == 0
    state.far_from_goal_x = distance_to_goal(0.0, level) - NEAR if is_ahead else -math.inf
    state.last_camera_x = level.columns * TILE - VIEW_WIDTH
    state.camera_x, state.pit_y = _camera_target(state), level.rows * TILE + PIT_DEPTH
    state.next_gem, state.gemless_left, state.gemless_right = 0, 0.0, 0.0
    for gem in range(level.gem_count):
        world.gems_taken[gem] = False
    if world.config.gems_needed > 0:
        set_gems_left(world, gems_needed(world))
    find_clearing(world)
    place_beetles(world, beetle_step)


@inlined
def follow_with_camera(world: World) -> None:
    state = world.state
    target = _camera_target(state)
    state.camera_x += (target - state.camera_x) * (DT * CAMERA_EASING)


@inlined
def _camera_target(state: State) -> float:
    wanted = state.hero.x + HERO_WIDTH / 2 - VIEW_WIDTH * CAMERA_LEAD
    return max(0.0, min(state.last_camera_x, wanted))


@kernel
def _clear_level(world: World, beetle_step: BeetleStep) -> None:
    episode, state, rules = world.episode, world.state, world.config.rules
    episode.score += rules.flag_score * state.number
    pay_for_goal(episode, REWARD_AT_FLAG)
    state.levels_cleared += 1
    count_goal(episode, 0)
    if state.lives < rules.max_lives:
        state.lives += 1
    if world.config.campaign and state.number < rules.campaign_levels:
        # The original shows a banner here, during which nothing moves. The step ends instead.
        episode.ticks_left = 0
        state.number += 1
        episode.difficulty = state.number
        _start_level(world, beetle_step)
    else:
        episode.status = WON
