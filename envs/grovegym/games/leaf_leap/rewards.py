"""The goal, the time allowed to reach it, and the shaped reward on the way."""

import math

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.gem_goal import is_off_route, skip_finished_subgoals, tiles_to_gem
from grovegym.games.leaf_leap.jump import jump_of
from grovegym.games.leaf_leap.route import STEPS, field_of
from grovegym.games.leaf_leap.state import (
    HERO_HEIGHT,
    HERO_WIDTH,
    Hero,
    Journey,
    Level,
    Rules,
    World,
    terrain_of,
)
from grovegym.platformer.jump import TILES_A_JUMP, beyond_brisk, seconds_aloft, seconds_to_travel
from grovegym.platformer.layout import NO_FLAG
from grovegym.platformer.terrain import TILE, cell_of, index_of

NEAR = 2 * TILE  # further than one tick can take the hero


REWARD_PER_TILE = 0.05
REWARD_PER_GEM, REWARD_PER_NEEDED_GEM = 0.02, 0.2
REWARD_PER_LIFE = -1.0
REWARD_AT_FLAG = 2.0
MOST_TILES_AT_ONCE = 16.0  # the route overrates a move that it thinks impossible
TILES_A_GEM = 12  # of detour, that the time limit allows for each gem that is needed


@inlined
def distance_to_goal(x: float, level: Level) -> float:
    """In px; negative once the hero has passed the flag's pole, or touches the right edge."""
    if level.flag_column == NO_FLAG:
        return level.columns * TILE - (x + HERO_WIDTH) - 0.01
    return level.flag_column * TILE + TILE / 2 - (x + HERO_WIDTH / 2)


@inlined
def reaches_goal(hero: Hero, level: Level, x_before: float, y_before: float) -> bool:
    """From the side, its centre must cross the pole, as in the original."""
    distance = distance_to_goal(hero.x, level)
    if abs(distance) > NEAR:
        return False
    if _is_level_with_pole(y_before, level):
        return (distance < 0) != (distance_to_goal(x_before, level) < 0)
    return _is_level_with_pole(hero.y, level) and abs(distance) < HERO_WIDTH / 2


@inlined
def _is_level_with_pole(y: float, level: Level) -> bool:
    return y < level.pole_foot and y + HERO_HEIGHT > level.pole_top


@kernel
def seconds_allowed(journey: Journey, rules: Rules, gems: int) -> float:
    """To collect so many gems and reach the goal.

    That is three times what it takes to move and to wait, and half a minute.
    """
    run_up = math.sqrt(2 * TILES_A_JUMP * TILE / rules.ground_acceleration)
    jump = jump_of(rules)
    moving = seconds_to_travel(jump, journey.tiles + gems * TILES_A_GEM, run_up)
    moving += journey.ladder_tiles * TILE / rules.climb_speed
    moving += journey.springs * beyond_brisk(seconds_aloft(jump, rules.spring_speed, 0.0))
    return 30 + 3 * (moving + journey.waiting)


@inlined
def reward_progress(world: World, has_won: bool) -> None:
    state = world.state
    if world.level.subgoal_count > 0 or state.gems_left > 0:
        if (state.hero.on_ground or state.hero.wall != 0) and not world.config.is_searched:
            _reward_route(world)
        return
    x = state.hero.x
    if not has_won:  # nothing is gained by running on under the flag
        x += min(distance_to_goal(x, world.level), 0.0)
    reward_new_ground(world, x)


@inlined
def reward_new_ground(world: World, x: float) -> None:
    state = world.state
    world.episode.reward += max(x - state.furthest_x, 0.0) * (REWARD_PER_TILE / TILE)
    state.furthest_x = max(state.furthest_x, x)


@kernel
def _reward_route(world: World) -> None:
    """For each tile nearer than ever to the key or gem that is needed next, or to the goal."""
    state = world.state
    if world.level.subgoal_count > 0:
        skip_finished_subgoals(world)
    left = tiles_to_gem(world, state.sought_gem) if is_off_route(world) else route_left(world)
    if left < state.nearest < math.inf:
        world.episode.reward += min(state.nearest - left, MOST_TILES_AT_ONCE) * REWARD_PER_TILE
    state.nearest = min(state.nearest, left)


@inlined
def route_index(world: World, column: int, row: int) -> int:
    return field_of(world, world.state.subgoal) + index_of(terrain_of(world), column, row)


@inlined
def route_left(world: World) -> float:
    """In tiles, from the hero's centre to the end of the present subgoal."""
    x, y = world.state.hero.x + HERO_WIDTH / 2, world.state.hero.y + HERO_HEIGHT / 2
    index = route_index(world, cell_of(x), cell_of(y))
    across, down = STEPS[world.route_move[index]]
    ahead = across * (x / TILE - cell_of(x) - 0.5) + down * (y / TILE - cell_of(y) - 0.5)
    return world.route_left[index] - ahead
