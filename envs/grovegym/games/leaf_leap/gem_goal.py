"""`gems_needed`: the flag counts only after so many gems. With no flag, the last of them wins."""

import math

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.state import FIRST_GEM, HERO_HEIGHT, HERO_WIDTH, NONE, World
from grovegym.platformer.layout import NO_FLAG
from grovegym.platformer.terrain import TILE

ALL_GEMS = 2**30  # in Config.gems_needed


@inlined
def gems_needed(world: World) -> int:
    """In this level. A generated one may have fewer gems than the rule asks for."""
    return min(world.config.gems_needed, world.level.gem_count)


@inlined
def is_won_by_gems(world: World) -> bool:
    """Whether the last needed gem takes the place of a flag."""
    return world.level.flag_column == NO_FLAG and gems_needed(world) > 0


@kernel
def set_gems_left(world: World, count: int) -> None:
    """Also chooses the gem to head for: the route's next one, or else the nearest."""
    state = world.state
    state.gems_left, state.sought_gem = count, 0
    if world.level.subgoal_count > 0:
        skip_finished_subgoals(world)
    else:
        state.furthest_x = state.hero.x  # the way to the flag pays from the last gem on
    if count == 0:
        return
    for subgoal in range(state.subgoal, world.level.subgoal_count):
        gem = world.subgoals[subgoal] - FIRST_GEM
        if gem >= 0 and not world.gems_taken[gem]:
            state.sought_gem = gem
            return
    least = math.inf
    for gem in range(world.level.gem_count):
        tiles = tiles_to_gem(world, gem)
        if tiles < least and not world.gems_taken[gem]:
            state.sought_gem, least = gem, tiles
    if is_off_route(world):
        state.nearest = math.inf


@inlined
def skip_finished_subgoals(world: World) -> None:
    """A gem's is finished too once enough others have been taken."""
    state = world.state
    while world.subgoals[state.subgoal] != NONE:
        subgoal = world.subgoals[state.subgoal]
        if subgoal < FIRST_GEM:
            is_finished = state.pieces.keys_taken >> subgoal & 1 != 0
        else:
            is_finished = state.gems_left == 0 or world.gems_taken[subgoal - FIRST_GEM]
        if not is_finished:
            return
        state.subgoal, state.nearest = state.subgoal + 1, math.inf


@inlined
def is_off_route(world: World) -> bool:
    """Whether a gem is needed that the route has no subgoal for, as in a generated level."""
    return world.state.gems_left > 0 and (
        world.level.subgoal_count == 0 or world.subgoals[world.state.subgoal] == NONE
    )


@inlined
def offset_to_gem(world: World, gem: int) -> tuple[float, float]:
    """In tiles, right and down from the hero's centre."""
    hero, place = world.state.hero, world.gems[gem]
    x, y = (hero.x + HERO_WIDTH / 2) / TILE, (hero.y + HERO_HEIGHT / 2) / TILE
    return place.column + 0.5 - x, place.row + 0.5 - y


@inlined
def tiles_to_gem(world: World, gem: int) -> float:
    right, down = offset_to_gem(world, gem)
    return abs(right) + abs(down)
