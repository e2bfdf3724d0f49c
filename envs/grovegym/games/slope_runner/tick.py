"""Slope Runner, tick by tick. The arithmetic keeps the original's order, to match it exactly."""

import math

from grovegym.engine.episode import (
    LOST,
    WON,
    count_goal,
    count_harm,
    draw_difficulty,
    pay_for_goal,
    pay_penalty,
)
from grovegym.engine.jit import inlined, kernel
from grovegym.games.slope_runner.ground import SLACK, find_floor, meets_ceiling, meets_wall
from grovegym.games.slope_runner.level import generate
from grovegym.games.slope_runner.state import (
    DT,
    HALF_HEIGHT,
    HALF_WIDTH,
    TICKS_PER_SECOND,
    VIEW_HEIGHT,
    VIEW_WIDTH,
    Hero,
    Level,
    Rules,
    World,
    terrain_of,
)
from grovegym.platformer.controls import direction_of, holds_jump
from grovegym.platformer.jump import (
    Arc,
    JumpModel,
    Limits,
    effective_speed,
    height_of,
    seconds_to_travel,
)
from grovegym.platformer.layout import NO_FLAG
from grovegym.platformer.pieces import AIR, FALLING
from grovegym.platformer.terrain import TILE, Terrain, cell_of

CAMERA_LEAD, CAMERA_DROP = 0.4, 0.6  # the hero's place in the view, across and down
CAMERA_EASING = 6  # 1/s
GOAL_SCORE = 100  # on top of a point for each tile nearer to the goal

# The shaped reward. Nothing pays twice, and a hole costs more than any leap into it gains.
REWARD_PER_TILE = 0.1
REWARD_IN_HOLE = -1.0
REWARD_AT_GOAL = 2.0


@kernel
def reset(world: World) -> None:
    config, state, hero, level = world.config, world.state, world.state.hero, world.level
    state.number = draw_difficulty(
        world.episode, config.lowest_difficulty, config.highest_difficulty
    )
    if config.generated:
        generate(world)
    seconds = seconds_allowed(level.route_tiles, config.rules)
    world.episode.deadline = math.ceil(seconds * TICKS_PER_SECOND)
    hero.x, hero.y, hero.facing = level.start_x, level.start_y, 1
    hero.on_ground = find_floor(terrain_of(world), hero.x, hero.y, 0.0)[0] <= hero.y
    state.start_distance = state.best_distance = _distance_to_goal(hero, level)
    state.camera_x, state.camera_y = _camera_target(hero, level)


@kernel
def seconds_allowed(route_tiles: int, rules: Rules) -> float:
    """To reach the goal: twice what it takes to get there, and half a minute."""
    return 30 + 2 * seconds_to_travel(jump_of(rules), route_tiles, 0.0)


@inlined
def jump_of(rules: Rules) -> JumpModel:
    fall_speed, overhang = rules.max_fall_speed, TILE / 2  # a little less than the hero's width
    speed, gravity, run_speed = rules.jump_speed, rules.gravity, rules.run_speed
    return JumpModel(speed, gravity, fall_speed, run_speed, DT / 2, 0.0, overhang, 1.0, 0, False)


def limits_of(rules: Rules) -> Limits:
    """If these fall short of any real flight, the solver's `impossible` is wrong."""
    jump = jump_of(rules)
    speed = effective_speed(jump, jump.speed)
    arc = Arc(height_of(jump, speed), speed / jump.gravity + 2 * DT, dip=0)
    return Limits(jump, HALF_WIDTH, HALF_HEIGHT, jump.run_speed * DT, HALF_HEIGHT, arc, arc, arc)


@inlined
def act(world: World, action: int) -> None:
    world.state.hero.direction = direction_of(action)
    world.state.hero.jump_held = holds_jump(action)


@inlined
def tick(world: World) -> None:
    hero, rules, terrain = world.state.hero, world.config.rules, terrain_of(world)
    y_before = hero.y
    _jump(hero, rules)
    _fly(hero, rules, terrain)
    _run(hero, rules, terrain, min(y_before, hero.y))
    _reward_new_ground(world)
    _follow_with_camera(world)
    _check_ending(world)


@inlined
def goal_offset(hero: Hero, level: Level) -> tuple[float, float]:
    """How far right and down the hero must still move to touch the flag's pole, or the edge."""
    if level.flag_column == NO_FLAG:
        return level.columns * TILE - HALF_WIDTH - hero.x, 0.0
    pole_x, foot = level.flag_column * TILE + TILE / 2, (level.flag_row + 1) * TILE
    x = min(max(hero.x, pole_x - HALF_WIDTH), pole_x + HALF_WIDTH)
    y = min(max(hero.y, foot - level.pole_height), foot)
    return x - hero.x, y - hero.y


@inlined
def _jump(hero: Hero, rules: Rules) -> None:
    if hero.jump_held and hero.on_ground:
        hero.on_ground = False
        hero.vy = -rules.jump_speed


@inlined
def _fly(hero: Hero, rules: Rules, terrain: Terrain) -> None:
    if hero.on_ground:
        return
    y = hero.y + hero.vy * DT
    if meets_ceiling(terrain, hero.x, hero.y, y):
        hero.y = cell_of(hero.y - HALF_HEIGHT + SLACK) * TILE + HALF_HEIGHT
        hero.vy = 0.0
    else:
        hero.y = y
        hero.vy = min(hero.vy + rules.gravity * DT, rules.max_fall_speed)


@inlined
def _run(hero: Hero, rules: Rules, terrain: Terrain, highest_y: float) -> None:
    """Moves in x unless something is in the way, then finds the ground."""
    stride, side = rules.run_speed * DT, hero.direction
    x = hero.x + side * stride
    floor, tile = find_floor(terrain, x, highest_y, stride)
    if side != 0:
        hero.facing = side
        y = floor if _comes_to_rest(hero, floor, tile, stride) else hero.y
        if meets_wall(terrain, x, y, side):
            at_wall = cell_of(x) * TILE + (TILE - HALF_WIDTH if side > 0 else HALF_WIDTH)
            x = max(at_wall, hero.x) if side > 0 else min(at_wall, hero.x)
            floor, tile = find_floor(terrain, x, highest_y, stride)
        if floor < highest_y and meets_ceiling(terrain, x, highest_y, floor):
            x = hero.x  # a slope would lift the head into the ceiling
            floor, tile = find_floor(terrain, x, highest_y, stride)
    hero.x = x
    hero.on_ground = _comes_to_rest(hero, floor, tile, stride)
    if hero.on_ground:
        hero.y, hero.vy = floor, 0.0


@inlined
def _comes_to_rest(hero: Hero, floor: float, tile: int, stride: float) -> bool:
    if hero.on_ground:
        return floor <= hero.y + stride + SLACK  # it follows a slope down, but not a cliff
    if tile == AIR and hero.vy < 0:
        return False  # a ledge never cuts a jump short
    # The original lands on an exact tie only on `\`, and ties are common.
    return hero.y >= floor if tile == FALLING else hero.y > floor


@inlined
def _distance_to_goal(hero: Hero, level: Level) -> float:
    across, down = goal_offset(hero, level)
    return abs(across) + abs(down)


@inlined
def _reward_new_ground(world: World) -> None:
    state = world.state
    best = min(state.best_distance, _distance_to_goal(state.hero, world.level))
    world.episode.reward += (state.best_distance - best) * (REWARD_PER_TILE / TILE)
    world.episode.score = int((state.start_distance - best) / TILE)
    state.best_distance = best


@inlined
def _follow_with_camera(world: World) -> None:
    state = world.state
    x, y = _camera_target(state.hero, world.level)
    state.camera_x += (x - state.camera_x) * (DT * CAMERA_EASING)
    state.camera_y += (y - state.camera_y) * (DT * CAMERA_EASING)


@inlined
def _camera_target(hero: Hero, level: Level) -> tuple[float, float]:
    """The view stays inside the level, except that it may rise into the sky."""
    x = max(0.0, min(level.columns * TILE - VIEW_WIDTH, hero.x - VIEW_WIDTH * CAMERA_LEAD))
    return x, min(level.rows * TILE - VIEW_HEIGHT, hero.y - VIEW_HEIGHT * CAMERA_DROP)


@inlined
def _check_ending(world: World) -> None:
    episode, hero = world.episode, world.state.hero
    if hero.y - HALF_HEIGHT > world.level.rows * TILE:
        episode.status = LOST
        pay_penalty(episode, REWARD_IN_HOLE)
        count_harm(episode, 0, 1)
    elif _distance_to_goal(hero, world.level) <= SLACK:
        episode.status = WON
        pay_for_goal(episode, REWARD_AT_GOAL)
        episode.score += GOAL_SCORE
        count_goal(episode, 0)
