"""Slope Runner's level generator. With the default rules, every level can be finished."""

from grovegym.engine.jit import kernel
from grovegym.engine.random import between, uniform
from grovegym.games.slope_runner.state import HALF_HEIGHT, POLE_HEIGHT, World
from grovegym.platformer.layout import NO_FLAG
from grovegym.platformer.pieces import FALLING, GROUND, RISING
from grovegym.platformer.terrain import (
    TILE,
    Terrain,
    build_right_wall,
    clear_terrain,
    columns_in,
    fill_column,
    set_tile,
)

ROWS = 16
HIGHEST_GROUND, START_GROUND, LOWEST_GROUND = 4, 8, 14  # rows; any first six obstacles fit
RUNWAY = 3  # columns of flat ground at each end
LONGEST_REST = 3  # flat columns after an obstacle
LONGEST_OBSTACLE = 3  # columns

OBSTACLE_KINDS = 6
CLIMB, WALL, DESCENT, CLIFF, HOLE, TUNNEL = range(OBSTACLE_KINDS)
WIDE_HOLE_CHANCE_PER_LEVEL, MAX_WIDE_HOLE_CHANCE = 0.1, 0.8


def most_columns(obstacles: int) -> int:
    return 2 * RUNWAY + obstacles * (LONGEST_OBSTACLE + LONGEST_REST)


@kernel
def generate(world: World) -> None:
    rules, level, random = world.config.rules, world.level, world.episode.random
    terrain = Terrain(world.tiles, columns_in(world.tiles, ROWS), ROWS)
    clear_terrain(terrain)
    ground = START_GROUND
    column = _flat(terrain, 0, RUNWAY, ground)

    dealt = 0  # a bit per kind: each comes once before any comes again
    for _ in range(rules.base_obstacles + world.state.number * rules.obstacles_per_level):
        if dealt == 2**OBSTACLE_KINDS - 1:
            dealt = 0
        kind = between(random, 0, OBSTACLE_KINDS - 1)
        while dealt >> kind & 1:
            kind = between(random, 0, OBSTACLE_KINDS - 1)
        dealt |= 1 << kind
        column, ground = _build_obstacle(world, terrain, kind, column, ground)
        column = _flat(terrain, column, between(random, 2, LONGEST_REST), ground)

    level.columns, level.rows = _flat(terrain, column, RUNWAY, ground), ROWS
    level.route_tiles = level.columns
    build_right_wall(terrain, level.columns)
    level.start_x, level.start_y = TILE, START_GROUND * TILE - HALF_HEIGHT
    level.flag_column, level.pole_height = NO_FLAG, POLE_HEIGHT


@kernel
def _build_obstacle(
    world: World, terrain: Terrain, kind: int, column: int, ground: int
) -> tuple[int, int]:
    """Returns the column and the ground's row after it."""
    random = world.episode.random
    room_above, room_below = ground - HIGHEST_GROUND, LOWEST_GROUND - ground
    if kind == CLIMB:
        for _ in range(min(between(random, 1, LONGEST_OBSTACLE), room_above)):
            fill_column(terrain, column, ground)
            set_tile(terrain, column, ground - 1, RISING)
            column, ground = column + 1, ground - 1
    elif kind == DESCENT:
        for _ in range(min(between(random, 1, LONGEST_OBSTACLE), room_below)):
            fill_column(terrain, column, ground)
            set_tile(terrain, column, ground, FALLING)
            column, ground = column + 1, ground + 1
    elif kind == WALL:  # a jump is 1.6 tiles high
        ground -= min(1, room_above)
    elif kind == CLIFF:
        ground += min(between(random, 1, 2), room_below)
    elif kind == HOLE:
        # Two tiles need a take-off at the very edge, so the far side is lower.
        chance = min(world.state.number * WIDE_HOLE_CHANCE_PER_LEVEL, MAX_WIDE_HOLE_CHANCE)
        drop = min(int(uniform(random) < chance), room_below)
        column, ground = column + 1 + drop, ground + drop
    else:
        length, headroom = between(random, 2, LONGEST_OBSTACLE), between(random, 1, 2)
        _flat(terrain, column, length, ground)
        for roofed in range(column, column + length):
            for row in range(ground - headroom - 2, ground - headroom):
                set_tile(terrain, roofed, row, GROUND)
        column += length
    return column, ground


@kernel
def _flat(terrain: Terrain, start: int, length: int, ground: int) -> int:
    for column in range(start, start + length):
        fill_column(terrain, column, ground)
    return start + length
