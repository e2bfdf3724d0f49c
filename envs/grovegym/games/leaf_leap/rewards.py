"""The shaped reward. Nothing pays twice, and a life is worth more than a leap into a pit gains."""

import math

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.goal import distance_to_goal
from grovegym.games.leaf_leap.route import STEPS, field_of
from grovegym.games.leaf_leap.state import HERO_HEIGHT, HERO_WIDTH, NONE, World, terrain_of
from grovegym.platformer.terrain import TILE, cell_of, index_of

REWARD_PER_TILE = 0.05
REWARD_PER_GEM = 0.02
REWARD_PER_LIFE = -1.0
REWARD_AT_FLAG = 2.0
MOST_TILES_AT_ONCE = 16.0  # the route overrates a move that it thinks impossible


@inlined
def reward_progress(world: World, has_won: bool) -> None:
    state = world.state
    if world.level.errand_count > 0:
        if state.hero.on_ground:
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
    """For each tile nearer than ever to the key that is needed next, or to the goal."""
    state = world.state
    key = world.errands[state.errand]
    while key != NONE and state.pieces.keys_taken >> key & 1:
        state.errand, state.nearest = state.errand + 1, math.inf
        key = world.errands[state.errand]
    left = route_left(world)
    if left < state.nearest < math.inf:
        world.episode.reward += min(state.nearest - left, MOST_TILES_AT_ONCE) * REWARD_PER_TILE
    state.nearest = min(state.nearest, left)


@inlined
def route_index(world: World, column: int, row: int) -> int:
    return field_of(world, world.state.errand) + index_of(terrain_of(world), column, row)


@inlined
def route_left(world: World) -> float:
    """In tiles, from the hero's centre to the end of the present errand."""
    x, y = world.state.hero.x + HERO_WIDTH / 2, world.state.hero.y + HERO_HEIGHT / 2
    index = route_index(world, cell_of(x), cell_of(y))
    across, down = STEPS[world.route_move[index]]
    ahead = across * (x / TILE - cell_of(x) - 0.5) + down * (y / TILE - cell_of(y) - 0.5)
    return world.route_left[index] - ahead
