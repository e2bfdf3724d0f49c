"""How the hero runs, jumps, takes gems and is hurt. The arithmetic keeps the original's order."""

import math

from grovegym.engine.episode import LOST, count_harm, pay_bonus, pay_penalty
from grovegym.engine.hardware import choose
from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.bodies import LANDED, SLACK, Box, fall, move_across, move_down
from grovegym.games.leaf_leap.gem_goal import set_gems_left
from grovegym.games.leaf_leap.moves.air_jump import refill_air_jumps
from grovegym.games.leaf_leap.rewards import REWARD_PER_GEM, REWARD_PER_LIFE, REWARD_PER_NEEDED_GEM
from grovegym.games.leaf_leap.state import (
    DT,
    HERO_HEIGHT,
    HERO_WIDTH,
    Clearing,
    Hero,
    Rules,
    World,
    terrain_of,
)
from grovegym.platformer.controls import direction_of, holds_jump
from grovegym.platformer.pieces import AIR
from grovegym.platformer.terrain import TILE, Terrain, cell_of, tile_inside

ROWS_SEARCHED = 4  # above and below the hero; about a jump
THIS_TICK = 0.01  # s; a press that is buffered this long counts on its own tick, and no later
HARM_CAUSES = ("pit", "beetle", "spikes", "wasp")
BY_PIT, BY_BEETLE, BY_SPIKES, BY_WASP = range(len(HARM_CAUSES))
GEM_REACH_X, GEM_REACH_Y = 18, 22  # px between centres


@inlined
def is_clear(clearing: Clearing, x: float, from_y: float, to_y: float) -> bool:
    """Whether the hero touches nothing, at this x and between these heights."""
    return _room(clearing, x, min(from_y, to_y), max(from_y, to_y)) > 0


@inlined
def keep_clearing_around_hero(world: World) -> None:
    hero = world.state.hero
    if _room(world.state.clearing, hero.x, hero.y, hero.y) < 0:
        find_clearing(world)


@inlined
def _room(clearing: Clearing, x: float, highest_y: float, lowest_y: float) -> float:
    """From the hero to the nearest side, in px; negative if it sticks out."""
    across = min(x - clearing.left, clearing.right - (x + HERO_WIDTH))
    return min(across, min(highest_y - clearing.top, clearing.bottom - (lowest_y + HERO_HEIGHT)))


@kernel
def find_clearing(world: World) -> None:
    if not world.config.shortcuts:
        return  # it stays empty
    hero, clearing, terrain = world.state.hero, world.state.clearing, terrain_of(world)
    left, right = cell_of(hero.x), cell_of(hero.x + HERO_WIDTH - SLACK)
    top = bottom = row = cell_of(hero.y)
    while top > row - ROWS_SEARCHED and _is_open(terrain, left, right, top - 1):
        top -= 1
    while bottom <= row + ROWS_SEARCHED and _is_open(terrain, left, right, bottom):
        bottom += 1
    clearing.left, clearing.right = left * TILE, (right + 1) * TILE
    clearing.top, clearing.bottom = top * TILE, bottom * TILE


@inlined
def _is_open(terrain: Terrain, left: int, right: int, row: int) -> bool:
    return max(tile_inside(terrain, left, row), tile_inside(terrain, right, row)) <= AIR


@inlined
def act(world: World, action: int) -> None:
    hero = world.state.hero
    is_pressed = holds_jump(action) & (not hero.jump_held)
    buffer = max(world.config.rules.jump_buffer, THIS_TICK)
    hero.jump_buffer = choose(is_pressed, buffer, hero.jump_buffer)
    hero.jump_held = holds_jump(action)
    hero.direction = direction_of(action)
    hero.facing = choose(hero.direction != 0, hero.direction, hero.facing)


@inlined
def run(hero: Hero, rules: Rules) -> None:
    acceleration = choose(hero.on_ground, rules.ground_acceleration, rules.air_acceleration)
    hero.vx += hero.direction * acceleration * DT
    if hero.on_ground & (hero.direction == 0):
        hero.vx -= math.copysign(min(abs(hero.vx), rules.friction * DT), hero.vx)
    hero.vx = max(-rules.run_speed, min(rules.run_speed, hero.vx))


@inlined
def run_jump_timers(hero: Hero, rules: Rules) -> None:
    hero.coyote = choose(hero.on_ground, rules.coyote_time, hero.coyote - DT)
    hero.jump_buffer -= DT


@inlined
def jump(hero: Hero, rules: Rules) -> None:
    run_jump_timers(hero, rules)
    if (hero.jump_buffer > 0) & (hero.on_ground | (hero.coyote > 0)):
        hero.vy = -rules.jump_speed
        hero.jump_buffer = hero.coyote = 0.0


@inlined
def cut_jump_short(hero: Hero, rules: Rules) -> None:
    hero.vy = choose(hero.jump_held, hero.vy, max(hero.vy, -rules.jump_speed * rules.short_hop))


@inlined
def move(world: World) -> None:
    hero, terrain = world.state.hero, terrain_of(world)
    fall(hero, world.config.rules)
    hero.invulnerable -= DT
    x, y = hero.x + hero.vx * DT, hero.y + hero.vy * DT
    if is_clear(world.state.clearing, x, hero.y, y):
        hero.x, hero.y, hero.on_ground = x, y, False
        return
    if move_across(hero, hero.vx * DT, HERO_WIDTH, HERO_HEIGHT, terrain, tile_inside):
        hero.vx = 0.0
    contact = move_down(hero, hero.vy * DT, HERO_WIDTH, HERO_HEIGHT, terrain, tile_inside)
    hero.on_ground = contact == LANDED
    keep_clearing_around_hero(world)


@inlined
def cell_underfoot(hero: Hero) -> tuple[int, int]:
    return cell_of(hero.x + HERO_WIDTH / 2), cell_of(hero.y + HERO_HEIGHT + 1)


@inlined
def remember_safe_spot(hero: Hero, terrain: Terrain) -> None:
    """A spot is safe if the floor goes on for a tile to either side."""
    if not hero.on_ground:
        return
    column, row = cell_underfoot(hero)
    left, right = tile_inside(terrain, column - 1, row), tile_inside(terrain, column + 1, row)
    if min(left, tile_inside(terrain, column, row), right) > AIR:
        set_safe_spot(hero, column, hero.y)


@inlined
def set_safe_spot(hero: Hero, column: int, y: float) -> None:
    hero.safe_x, hero.safe_y = column * TILE + (TILE - HERO_WIDTH) / 2, y


@inlined
def is_in_pit(world: World) -> bool:
    return world.state.hero.y > world.state.pit_y


@inlined
def respawn(world: World, cause: int) -> None:
    """Returns the hero to its safe spot. That costs a life, even while it is invulnerable."""
    hero = world.state.hero
    if _survives_losing_a_life(world, cause):
        hero.x, hero.y = hero.safe_x, hero.safe_y
        hero.vx = hero.vy = 0.0
        hero.invulnerable = world.config.rules.respawn_invulnerability
        hero.is_sliding, hero.wall = False, 0
        refill_air_jumps(world)


@inlined
def take_bite(world: World, cause: int, enemy_x: float) -> None:
    hero, rules = world.state.hero, world.config.rules
    if hero.invulnerable <= 0 and _survives_losing_a_life(world, cause):
        hero.invulnerable = rules.hurt_invulnerability
        hero.vx = -rules.knock_back_speed if hero.x < enemy_x else rules.knock_back_speed
        hero.vy = -rules.knock_up_speed


@inlined
def _survives_losing_a_life(world: World, cause: int) -> bool:
    state = world.state
    if state.lives > 0:
        state.lives -= 1
        pay_penalty(world.episode, REWARD_PER_LIFE)
        count_harm(world.episode, cause, 1)
    if state.lives == 0:
        world.episode.status = LOST
    return state.lives > 0


@inlined
def collect_gems(world: World) -> bool:
    """True if it takes any. They are looked at only while one is near the hero's column."""
    state = world.state
    is_far = state.gemless_left < state.hero.x + HERO_WIDTH / 2 < state.gemless_right
    return not is_far and _reach_for_gems(world)


@kernel
def _reach_for_gems(world: World) -> bool:
    state, gems, count, takes_any = world.state, world.gems, world.level.gem_count, False
    x, y = state.hero.x + HERO_WIDTH / 2, state.hero.y + HERO_HEIGHT / 2
    while state.next_gem > 0 and x - _centre(gems[state.next_gem - 1].column) < GEM_REACH_X:
        state.next_gem -= 1
    while state.next_gem < count and x - _centre(gems[state.next_gem].column) >= GEM_REACH_X:
        state.next_gem += 1
    behind = _centre(gems[state.next_gem - 1].column) if state.next_gem > 0 else -math.inf
    ahead = _centre(gems[state.next_gem].column) if state.next_gem < count else math.inf
    if world.config.shortcuts:
        state.gemless_left, state.gemless_right = behind + GEM_REACH_X, ahead - GEM_REACH_X
    for index in range(state.next_gem, count):
        if _centre(gems[index].column) - x >= GEM_REACH_X:
            break
        if abs(y - _centre(gems[index].row)) < GEM_REACH_Y and not world.gems_taken[index]:
            world.gems_taken[index] = takes_any = True
            world.episode.score += world.config.rules.gem_score
            is_needed = state.gems_left > 0
            pay_bonus(world.episode, REWARD_PER_NEEDED_GEM if is_needed else REWARD_PER_GEM)
            if is_needed:
                set_gems_left(world, state.gems_left - 1)
    return takes_any


@inlined
def may_take_gem(world: World, box: Box) -> bool:
    """Whether the hero could reach one while it stays in the box."""
    state, gems = world.state, world.gems
    left, right = box.left + HERO_WIDTH / 2, box.right - HERO_WIDTH / 2
    if (state.gemless_left < left) & (right < state.gemless_right):
        return False
    top, bottom = (
        box.top + HERO_HEIGHT / 2 - GEM_REACH_Y,
        box.bottom - HERO_HEIGHT / 2 + GEM_REACH_Y,
    )
    first, is_met = state.next_gem, False
    while first > 0 and _centre(gems[first - 1].column) > left - GEM_REACH_X:
        first -= 1
    for index in range(first, world.level.gem_count):
        x, y = _centre(gems[index].column), _centre(gems[index].row)
        if x >= right + GEM_REACH_X:
            break
        is_met |= (
            (x > left - GEM_REACH_X) & (top < y) & (y < bottom) & (not world.gems_taken[index])
        )
    return is_met


@inlined
def _centre(cell: int) -> float:
    return cell * TILE + TILE / 2
