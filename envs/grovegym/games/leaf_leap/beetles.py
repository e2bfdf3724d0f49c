"""How beetles patrol.

The hero never changes a living beetle's course, so one that is out of sight can sleep, and make up
its ticks when it is next needed. The result is the same, and a long level costs no more per step.
"""

import math

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.bodies import LANDED, fall, move_across, move_down
from grovegym.games.leaf_leap.rules import MAX_BEETLE_SPEED
from grovegym.games.leaf_leap.state import (
    BEETLE_HEIGHT,
    BEETLE_WIDTH,
    DT,
    VIEW_WIDTH,
    Beetle,
    Rules,
    World,
    terrain_of,
)
from grovegym.platformer.terrain import TILE, Terrain, cell_of, is_solid

FEELER = 2  # px ahead and below at which a beetle looks for the floor
WAKE_EVERY = 4  # columns that the hero moves before the awake beetles are chosen again
WAKE_RANGE = VIEW_WIDTH + (WAKE_EVERY + 2) * TILE


@kernel
def place_beetles(world: World) -> None:
    rules, terrain = world.config.rules, terrain_of(world)
    speed = rules.beetle_speed + world.state.number * rules.beetle_speed_per_level
    for index in range(world.level.beetle_count):
        beetle, home = world.beetles[index], world.beetle_homes[index]
        beetle.x = home.column * TILE + (TILE - BEETLE_WIDTH) / 2
        beetle.y = (home.row + 1) * TILE - BEETLE_HEIGHT
        beetle.vx, beetle.vy = -min(speed, MAX_BEETLE_SPEED), 0.0
        beetle.alive, beetle.settled = True, False
        beetle.left, beetle.right = -math.inf, math.inf
        beetle.plain_left = beetle.plain_right = 0.0
        beetle.ticks = world.episode.ticks
        _settle(beetle, terrain)
    choose_awake(world)


@inlined
def keep_nearby_awake(world: World) -> None:
    if abs(world.state.hero.x - world.state.awake_x) >= WAKE_EVERY * TILE:
        choose_awake(world)


@kernel
def choose_awake(world: World) -> None:
    state, x = world.state, world.state.hero.x
    state.awake_x = x
    state.first_awake, state.end_awake = world.level.beetle_count, 0
    for index in range(world.level.beetle_count):
        beetle = world.beetles[index]
        if beetle.left < x + WAKE_RANGE and beetle.right > x - WAKE_RANGE:
            state.first_awake = min(state.first_awake, index)
            state.end_awake = index + 1
    catch_up(world, state.first_awake, state.end_awake)


@kernel
def catch_up(world: World, first: int, end: int) -> None:
    rules, terrain = world.config.rules, terrain_of(world)
    for index in range(first, end):
        beetle = world.beetles[index]
        while beetle.alive and beetle.ticks < world.episode.ticks:
            patrol(beetle, rules, terrain)


@inlined
def patrol(beetle: Beetle, rules: Rules, terrain: Terrain) -> None:
    """One tick."""
    beetle.ticks += 1
    x = beetle.x + beetle.vx * DT
    if beetle.plain_left < x < beetle.plain_right:
        beetle.x = x
    else:
        _feel_the_way(beetle, rules, terrain)


@kernel
def _feel_the_way(beetle: Beetle, rules: Rules, terrain: Terrain) -> None:
    fall(beetle, rules)
    if move_across(beetle, BEETLE_WIDTH, BEETLE_HEIGHT, terrain):
        beetle.vx = -beetle.vx
    if move_down(beetle, BEETLE_WIDTH, BEETLE_HEIGHT, terrain) == LANDED and not beetle.settled:
        _settle(beetle, terrain)
    ahead = beetle.x + BEETLE_WIDTH + FEELER if beetle.vx > 0 else beetle.x - FEELER
    if not is_solid(terrain, cell_of(ahead), cell_of(beetle.y + BEETLE_HEIGHT + FEELER)):
        beetle.vx = -beetle.vx


@kernel
def _settle(beetle: Beetle, terrain: Terrain) -> None:
    """If it stands on a platform, notes how far that reaches before a wall or a drop."""
    row = cell_of(beetle.y)
    left = right = cell_of(beetle.x + BEETLE_WIDTH / 2)
    if not _is_walkable(terrain, left, row):
        return
    while _is_walkable(terrain, left - 1, row):
        left -= 1
    while _is_walkable(terrain, right + 1, row):
        right += 1
    beetle.settled = True
    beetle.left, beetle.right = left * TILE, (right + 1) * TILE
    beetle.plain_left = beetle.left + FEELER
    beetle.plain_right = beetle.right - BEETLE_WIDTH - FEELER - 1


@inlined
def _is_walkable(terrain: Terrain, column: int, row: int) -> bool:
    return is_solid(terrain, column, row + 1) and not is_solid(terrain, column, row)
