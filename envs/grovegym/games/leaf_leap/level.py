"""Leaf Leap's level generator. It draws from the same distribution as the tutorial's."""

import math

from grovegym.engine.jit import kernel
from grovegym.engine.random import between, uniform
from grovegym.engine.records import Array
from grovegym.games.leaf_leap.state import HERO_HEIGHT, HERO_WIDTH, Place, World, terrain_of
from grovegym.platformer.pieces import BRICK
from grovegym.platformer.terrain import TILE, clear_terrain, fill_column, set_tile

ROWS = 14
HIGHEST_GROUND, START_GROUND, LOWEST_GROUND = 8, 11, 12  # rows
RUNWAY = 8  # columns of flat ground at the start
START_COLUMN = 2
FLAG_MARGIN = 6  # columns from the flag to the right edge
SHORTEST_PLATFORM, LONGEST_PLATFORM = 4, 9
SHORTEST_WITH_BEETLE, SHORTEST_WITH_LEDGE = 5, 6
LAST_SAFE_COLUMN = 12  # a platform that starts here or earlier has no beetle
WIDE_PIT = 4  # columns; the far side of such a pit is never higher


def most_gems(columns: int) -> int:
    return columns // 2


def most_beetles(columns: int) -> int:
    return columns // SHORTEST_WITH_BEETLE


@kernel
def generate(world: World) -> None:
    rules, level, random = world.config.rules, world.level, world.episode.random
    number = world.state.number
    level.columns = rules.base_length + number * rules.length_per_level
    level.rows, level.journey.tiles = ROWS, level.columns
    level.gem_count = level.beetle_count = 0
    terrain = terrain_of(world)
    clear_terrain(terrain)

    widest_pit = min(rules.widest_pit, 2 + number // 2)
    pit_chance = min(rules.max_pit_chance, rules.pit_chance + number * rules.pit_chance_per_level)
    ground = START_GROUND
    for column in range(RUNWAY):
        fill_column(terrain, column, ground)

    column = RUNWAY
    while column < level.columns - (rules.widest_pit + LONGEST_PLATFORM + 1):
        if uniform(random) < pit_chance:
            pit = between(random, 2, widest_pit)
            column += pit
            ground += between(random, 0 if pit >= WIDE_PIT else -1, 2)
        else:
            ground += between(random, -2, 2)
        ground = min(max(ground, HIGHEST_GROUND), LOWEST_GROUND)
        length = between(random, SHORTEST_PLATFORM, LONGEST_PLATFORM)
        _build_platform(world, column, length, ground)
        column += length

    for last_stretch in range(column, level.columns):
        fill_column(terrain, last_stretch, ground)
    level.flag_column = level.columns - FLAG_MARGIN
    level.flag_row = ground - 1
    level.pole_top, level.pole_foot = -math.inf, math.inf  # nothing can get over or under it
    level.start_x = START_COLUMN * TILE + (TILE - HERO_WIDTH) / 2
    level.start_y = START_GROUND * TILE - HERO_HEIGHT


@kernel
def _build_platform(world: World, start: int, length: int, ground: int) -> None:
    rules, level, random = world.config.rules, world.level, world.episode.random
    terrain = terrain_of(world)
    for column in range(start, start + length):
        fill_column(terrain, column, ground)

    gem_row, gems_end = ground - 2, start + length - 1
    if length >= SHORTEST_WITH_LEDGE and uniform(random) < rules.ledge_chance:
        # The last two columns stay open to the sky, for the next take-off.
        gem_row, gems_end = ground - 4, start + length - 2
        for column in range(start + 1, gems_end):
            set_tile(terrain, column, ground - 3, BRICK)
    for column in range(start + 1, gems_end, 2):
        level.gem_count = _append(world.gems, level.gem_count, column, gem_row)

    beetle_chance = min(
        rules.max_beetle_chance,
        rules.beetle_chance + world.state.number * rules.beetle_chance_per_level,
    )
    has_room = length >= SHORTEST_WITH_BEETLE and start > LAST_SAFE_COLUMN
    if has_room and uniform(random) < beetle_chance:
        middle = start + length // 2
        level.beetle_count = _append(world.beetle_homes, level.beetle_count, middle, ground - 1)


@kernel
def _append(places: Array[Place], count: int, column: int, row: int) -> int:
    places[count].column = column
    places[count].row = row
    return count + 1
