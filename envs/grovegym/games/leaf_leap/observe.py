"""Leaf Leap's features: the tiles and gems nearby, the hero, and the nearest beetles."""

import math

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.hardware import choose
from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.gem_goal import offset_to_gem
from grovegym.games.leaf_leap.rewards import distance_to_goal
from grovegym.games.leaf_leap.state import (
    BEETLE_HEIGHT,
    BEETLE_WIDTH,
    HERO_HEIGHT,
    HERO_WIDTH,
    NONE,
    World,
    terrain_of,
)
from grovegym.platformer.terrain import (
    ABOVE,
    AHEAD,
    BEHIND,
    TILE,
    WINDOW_COLUMNS,
    WINDOW_FEATURES,
    WINDOW_ROWS,
    cell_of,
    clip,
    observe_window,
)

HERO_FEATURES = 11
BEETLES_SEEN, BEETLE_FEATURES = 3, 4
assert BEETLES_SEEN == 3  # `_list_beetles` keeps them in three variables
BODY_FEATURES = HERO_FEATURES + BEETLES_SEEN * BEETLE_FEATURES
FEATURE_COUNT = WINDOW_FEATURES + BODY_FEATURES

GEM = 0.5
SIGHT = AHEAD * TILE  # px
# Scales are constants, not rules, so that a feature means the same after a tweak.
RUN_SCALE, FALL_SCALE = 300.0, 900.0  # px/s
INVULNERABILITY_SCALE, LIVES_SCALE = 2.0, 5.0

_Listed = tuple[float, int]


@inlined
def observe(world: World, out: NDArray[np.float32]) -> None:
    hero = world.state.hero
    column, row = cell_of(hero.x + HERO_WIDTH / 2), cell_of(hero.y + HERO_HEIGHT / 2)
    observe_window(terrain_of(world), column, row, out)
    mark_gems(world, column - BEHIND, row - ABOVE, WINDOW_COLUMNS, WINDOW_ROWS, GEM, out)
    observe_bodies(world, WINDOW_FEATURES, out)


@inlined
def observe_bodies(world: World, at: int, out: NDArray[np.float32]) -> None:
    """The hero and the nearest beetles, from `out[at]` on."""
    hero = world.state.hero
    x, y = hero.x + HERO_WIDTH / 2, hero.y + HERO_HEIGHT / 2
    column, row = cell_of(x), cell_of(y)
    out[at] = 2 * (x / TILE - column) - 1
    out[at + 1] = 2 * (y / TILE - row) - 1
    out[at + 2] = clip(hero.vx / RUN_SCALE)
    out[at + 3] = clip(hero.vy / FALL_SCALE)
    out[at + 4] = hero.on_ground
    out[at + 5] = hero.on_ground | (hero.coyote > 0)
    out[at + 6] = hero.jump_held
    out[at + 7] = hero.jump_buffer > 0
    out[at + 8] = clip(max(hero.invulnerable, 0.0) / INVULNERABILITY_SCALE)
    out[at + 9] = clip(world.state.lives / LIVES_SCALE)
    out[at + 10] = clip(distance_to_goal(hero.x, world.level) / SIGHT)
    if world.config.has_moves | (world.state.gems_left > 0):
        _observe_moves_and_gems(world, at, out)
    _list_beetles(world, x, hero.y + HERO_HEIGHT, at + HERO_FEATURES, out)


@kernel
def _observe_moves_and_gems(world: World, at: int, out: NDArray[np.float32]) -> None:
    """They refine three features, so that every rule has the same observation space."""
    hero, left = world.state.hero, world.state.gems_left
    if not hero.on_ground:
        out[at + 4] = hero.wall / 2
        out[at + 5] = max(out[at + 5], hero.air_jumps / (hero.air_jumps + 1))
    if left > 0:
        right, _ = offset_to_gem(world, world.state.sought_gem)
        side = 1.0 if world.config.is_unguided else right  # the route chooses that gem
        out[at + 10] = math.copysign(left / (left + 1), side)


@inlined
def mark_gems(
    world: World, left: int, top: int, columns: int, rows: int, gem: float, out: NDArray[np.float32]
) -> None:
    """In a window of tiles that lies at the start of `out`, column by column.

    To spare a branch, a gem that is not seen goes to the next feature. Write that one afterwards.
    """
    first = world.state.next_gem
    while first > 0 and world.gems[first - 1].column >= left:
        first -= 1
    for index in range(first, world.level.gem_count):
        across, down = world.gems[index].column - left, world.gems[index].row - top
        if across >= columns:
            break
        is_seen = (across >= 0) & (down >= 0) & (down < rows) & (not world.gems_taken[index])
        out[choose(is_seen, across * rows + down, columns * rows)] = gem


@inlined
def _list_beetles(
    world: World, x: float, feet: float, start: int, out: NDArray[np.float32]
) -> None:
    """Nearest first: present, how far right, how far down, and its speed. The rest are zeros."""
    end = start + BEETLES_SEEN * BEETLE_FEATURES
    for at in range(start, end):
        out[at] = 0.0
    first = second = third = (math.inf, NONE)  # each a distance and an index
    for index in range(world.state.first_awake, world.state.end_awake):
        beetle = world.beetles[index]
        across, down = abs(beetle.x + BEETLE_WIDTH / 2 - x), abs(beetle.y + BEETLE_HEIGHT - feet)
        new = choose(beetle.alive & (max(across, down) <= SIGHT), across + down, math.inf), index
        third = _nearer(new, second, second, _nearer(new, third, new, third))
        second = _nearer(new, first, first, _nearer(new, second, new, second))
        first = _nearer(new, first, new, first)
    for at, (_, index) in zip(range(start, end, BEETLE_FEATURES), (first, second, third)):  # noqa: B905
        if index == NONE:
            return
        beetle = world.beetles[index]
        out[at] = 1.0
        out[at + 1] = (beetle.x + BEETLE_WIDTH / 2 - x) / SIGHT
        out[at + 2] = (beetle.y + BEETLE_HEIGHT - feet) / SIGHT
        out[at + 3] = clip(beetle.vx / RUN_SCALE)


@inlined
def _nearer(one: _Listed, other: _Listed, if_so: _Listed, if_not: _Listed) -> _Listed:
    is_nearer = one[0] < other[0]
    return choose(is_nearer, if_so[0], if_not[0]), choose(is_nearer, if_so[1], if_not[1])
