"""Leaf Leap, tick by tick. The order of the arithmetic is the original's, to match it exactly."""

import math

from grovegym.engine.episode import LOST, PLAYING, WON
from grovegym.engine.hardware import choose
from grovegym.engine.jit import inlined, kernel
from grovegym.engine.random import between
from grovegym.games.leaf_leap.beetles import keep_nearby_awake, patrol, place_beetles
from grovegym.games.leaf_leap.bodies import LANDED, fall, move_across, move_down
from grovegym.games.leaf_leap.clearing import find_clearing, is_clear, keep_clearing_around_hero
from grovegym.games.leaf_leap.level import generate
from grovegym.games.leaf_leap.state import (
    BEETLE_HEIGHT,
    BEETLE_WIDTH,
    DT,
    HERO_HEIGHT,
    HERO_WIDTH,
    NO_FLAG,
    VIEW_WIDTH,
    Beetle,
    Hero,
    Level,
    Rules,
    World,
    terrain_of,
)
from grovegym.platformer.controls import direction_of, holds_jump
from grovegym.platformer.layout import AIR
from grovegym.platformer.terrain import TILE, Terrain, cell_of, tile_inside

STOMP_DEPTH = 12  # px; feet that are deeper than this in a beetle have run into it
GEM_REACH_X, GEM_REACH_Y = 18, 22  # px between centres
PIT_DEPTH = 60  # px below the level at which a fall costs a life
CAMERA_LEAD, CAMERA_EASING = 0.4, 10  # the hero's place in the view; 1/s

# The shaped reward. Nothing pays twice, and a life is worth more than any leap into a pit gains.
REWARD_PER_TILE = 0.05
REWARD_PER_GEM = 0.02
REWARD_PER_LIFE = -1.0
REWARD_AT_FLAG = 2.0


@kernel
def reset(world: World) -> None:
    config, state = world.config, world.state
    state.lives = config.rules.start_lives
    state.number = between(
        world.episode.random, config.lowest_difficulty, config.highest_difficulty
    )
    _start_level(world)


@inlined
def act(world: World, action: int) -> None:
    hero = world.state.hero
    is_pressed = holds_jump(action) & (not hero.jump_held)
    hero.jump_buffer = choose(is_pressed, world.config.rules.jump_buffer, hero.jump_buffer)
    hero.jump_held = holds_jump(action)
    hero.direction = direction_of(action)
    hero.facing = choose(hero.direction != 0, hero.direction, hero.facing)


@inlined
def tick(world: World) -> None:
    hero, rules, terrain = world.state.hero, world.config.rules, terrain_of(world)
    _run(hero, rules)
    _jump(hero, rules)
    _move(world)
    _remember_safe_spot(hero, terrain)
    _meet_beetles(world)
    _collect_gems(world)
    _fall_into_pit(world)
    if world.episode.status != PLAYING:
        return
    _reward_new_ground(world)
    _follow_with_camera(world)
    keep_nearby_awake(world)
    if distance_to_goal(hero.x, world.level) < 0:
        _clear_level(world)


@inlined
def distance_to_goal(x: float, level: Level) -> float:
    """In px; negative once the hero has passed the flag's pole, or touches the right edge."""
    if level.flag_column == NO_FLAG:
        return level.columns * TILE - (x + HERO_WIDTH) - 0.01
    return level.flag_column * TILE + TILE / 2 - (x + HERO_WIDTH / 2)


@kernel
def _start_level(world: World) -> None:
    state, hero, level = world.state, world.state.hero, world.level
    if world.config.generated:
        generate(world)
    hero.x = hero.safe_x = state.furthest_x = level.start_x
    hero.y = hero.safe_y = level.start_y
    hero.vx = hero.vy = hero.coyote = hero.jump_buffer = 0.0
    hero.on_ground = False
    hero.facing = 1
    hero.invulnerable = world.config.rules.start_invulnerability
    state.camera_x = _camera_target(hero, level)
    state.next_gem, state.gemless_left, state.gemless_right = 0, 0.0, 0.0
    for gem in range(level.gem_count):
        world.gems_taken[gem] = False
    find_clearing(world)
    place_beetles(world)


@inlined
def _run(hero: Hero, rules: Rules) -> None:
    acceleration = choose(hero.on_ground, rules.ground_acceleration, rules.air_acceleration)
    hero.vx += hero.direction * acceleration * DT
    if hero.on_ground & (hero.direction == 0):
        hero.vx -= math.copysign(min(abs(hero.vx), rules.friction * DT), hero.vx)
    hero.vx = max(-rules.run_speed, min(rules.run_speed, hero.vx))


@inlined
def _jump(hero: Hero, rules: Rules) -> None:
    hero.coyote = choose(hero.on_ground, rules.coyote_time, hero.coyote - DT)
    hero.jump_buffer -= DT
    if min(hero.jump_buffer, hero.coyote) > 0:
        hero.vy = -rules.jump_speed
        hero.jump_buffer = hero.coyote = 0.0
    hero.vy = choose(hero.jump_held, hero.vy, max(hero.vy, -rules.jump_speed * rules.short_hop))


@inlined
def _move(world: World) -> None:
    hero, terrain = world.state.hero, terrain_of(world)
    fall(hero, world.config.rules)
    hero.invulnerable -= DT
    x, y = hero.x + hero.vx * DT, hero.y + hero.vy * DT
    if is_clear(world.state.clearing, x, hero.y, y):
        hero.x, hero.y, hero.on_ground = x, y, False
        return
    if move_across(hero, HERO_WIDTH, HERO_HEIGHT, terrain):
        hero.vx = 0.0
    hero.on_ground = move_down(hero, HERO_WIDTH, HERO_HEIGHT, terrain) == LANDED
    keep_clearing_around_hero(world)


@inlined
def _remember_safe_spot(hero: Hero, terrain: Terrain) -> None:
    """A spot is safe if the floor goes on for a tile to either side."""
    if not hero.on_ground:
        return
    column, row = cell_of(hero.x + HERO_WIDTH / 2), cell_of(hero.y + HERO_HEIGHT + 1)
    left, right = tile_inside(terrain, column - 1, row), tile_inside(terrain, column + 1, row)
    if min(left, tile_inside(terrain, column, row), right) > AIR:
        hero.safe_x = column * TILE + (TILE - HERO_WIDTH) / 2
        hero.safe_y = hero.y


@inlined
def _meet_beetles(world: World) -> None:
    state, hero, rules = world.state, world.state.hero, world.config.rules
    for index in range(state.first_awake, state.end_awake):
        beetle = world.beetles[index]
        if not beetle.alive:
            continue
        patrol(beetle, rules, terrain_of(world))
        if not _touches(hero, beetle):
            continue
        if hero.vy > 0 and hero.y + HERO_HEIGHT - beetle.y < STOMP_DEPTH:
            beetle.alive = False
            hero.vy = -rules.jump_speed * rules.stomp_bounce
            world.episode.score += rules.stomp_score
        elif hero.invulnerable <= 0 and _survives_losing_a_life(world):
            hero.invulnerable = rules.hurt_invulnerability
            hero.vx = -rules.knock_back_speed if hero.x < beetle.x else rules.knock_back_speed
            hero.vy = -rules.knock_up_speed


@inlined
def _touches(hero: Hero, beetle: Beetle) -> bool:
    return (
        hero.x < beetle.x + BEETLE_WIDTH
        and hero.x + HERO_WIDTH > beetle.x
        and hero.y < beetle.y + BEETLE_HEIGHT
        and hero.y + HERO_HEIGHT > beetle.y
    )


@inlined
def _collect_gems(world: World) -> None:
    state = world.state
    if not state.gemless_left < state.hero.x + HERO_WIDTH / 2 < state.gemless_right:
        _reach_for_gems(world)


@kernel
def _reach_for_gems(world: World) -> None:
    state, gems, count = world.state, world.gems, world.level.gem_count
    x, y = state.hero.x + HERO_WIDTH / 2, state.hero.y + HERO_HEIGHT / 2
    while state.next_gem > 0 and x - _centre(gems[state.next_gem - 1].column) < GEM_REACH_X:
        state.next_gem -= 1
    while state.next_gem < count and x - _centre(gems[state.next_gem].column) >= GEM_REACH_X:
        state.next_gem += 1
    behind = _centre(gems[state.next_gem - 1].column) if state.next_gem > 0 else -math.inf
    ahead = _centre(gems[state.next_gem].column) if state.next_gem < count else math.inf
    state.gemless_left, state.gemless_right = behind + GEM_REACH_X, ahead - GEM_REACH_X
    for index in range(state.next_gem, count):
        if _centre(gems[index].column) - x >= GEM_REACH_X:
            break
        if abs(y - _centre(gems[index].row)) < GEM_REACH_Y and not world.gems_taken[index]:
            world.gems_taken[index] = True
            world.episode.score += world.config.rules.gem_score
            world.episode.reward += REWARD_PER_GEM


@inlined
def _centre(cell: int) -> float:
    return cell * TILE + TILE / 2


@inlined
def _fall_into_pit(world: World) -> None:
    hero = world.state.hero
    has_fallen = hero.y > world.level.rows * TILE + PIT_DEPTH
    if has_fallen and _survives_losing_a_life(world):
        hero.x, hero.y = hero.safe_x, hero.safe_y
        hero.vx = hero.vy = 0.0
        hero.invulnerable = world.config.rules.respawn_invulnerability


@inlined
def _survives_losing_a_life(world: World) -> bool:
    state = world.state
    if state.lives > 0:
        state.lives -= 1
        world.episode.reward += REWARD_PER_LIFE
    if state.lives == 0:
        world.episode.status = LOST
    return state.lives > 0


@inlined
def _reward_new_ground(world: World) -> None:
    state = world.state
    gained = max(state.hero.x - state.furthest_x, 0.0)
    world.episode.reward += gained * (REWARD_PER_TILE / TILE)
    state.furthest_x = max(state.furthest_x, state.hero.x)


@inlined
def _follow_with_camera(world: World) -> None:
    state = world.state
    target = _camera_target(state.hero, world.level)
    state.camera_x += (target - state.camera_x) * (DT * CAMERA_EASING)


@inlined
def _camera_target(hero: Hero, level: Level) -> float:
    wanted = hero.x + HERO_WIDTH / 2 - VIEW_WIDTH * CAMERA_LEAD
    return max(0.0, min(level.columns * TILE - VIEW_WIDTH, wanted))


@kernel
def _clear_level(world: World) -> None:
    episode, state, rules = world.episode, world.state, world.config.rules
    episode.score += rules.flag_score * state.number
    episode.reward += REWARD_AT_FLAG
    state.levels_cleared += 1
    if state.lives < rules.max_lives:
        state.lives += 1
    if world.config.campaign and state.number < rules.campaign_levels:
        # The original shows a banner here, during which nothing moves. The step ends instead.
        episode.ticks_left = 0
        state.number += 1
        _start_level(world)
    else:
        episode.status = WON
