"""Generates the levels of the option `memory`: a well past an arrow, a passage, and two shafts.

The shaft on the arrow's side leads to the flag, and the other to spikes. Only memory can tell
them apart. The hero takes no keys until it lands, so it cannot keep the arrow's side in its
place, its speed or a held jump. By then the arrow is too far above to be seen again, and the
shafts' ends come into view only once it is falling down one.
"""

import numpy as np

from grovegym.engine.jit import kernel
from grovegym.games.leaf_leap.extended.observe import ABOVE, BELOW
from grovegym.games.leaf_leap.quest.building import add_gem, chance, fill, roll
from grovegym.games.leaf_leap.quest.rooms import THEMES
from grovegym.games.leaf_leap.state import HERO_HEIGHT, HERO_WIDTH, World, terrain_of
from grovegym.platformer.pieces import AIR, BRICK, GROUND, SPIKES
from grovegym.platformer.terrain import TILE, clear_terrain, fill_column

# Columns.
WELL, MARGIN = 10, 15  # the second is right of the fork, so that a level fills the window
COLUMNS_A_LEVEL = 2  # of passage, for each step of difficulty
SHAFT, SHAFT_WIDTH = 3, 2  # the first is from the middle of the fork
ARROW_LENGTH = 6
# Rows, downwards.
SURFACE, ARROW, ARROW_REACH = 3, 6, 2  # the arrow's middle, and how far its head reaches from that
JUMP_RISE = 4  # under the `classic` preset
PASSAGE_FLOOR = ARROW + ARROW_REACH + ABOVE + JUMP_RISE + 3
FORK_FLOOR, HEIGHT = PASSAGE_FLOOR + 4, 3  # of the air over each floor
LAST_FLOOR = FORK_FLOOR + BELOW + 1 + HEIGHT
ROWS = LAST_FLOOR + 2

COLUMNS_A_RUIN = 2


@kernel
def columns_at(difficulty: int) -> int:
    return WELL + COLUMNS_A_LEVEL * (difficulty - 1) + MARGIN


@kernel
def seed_as_twins(world: World) -> None:
    """Ids 2n and 2n + 1 draw the same numbers, so only the arrow tells which of the two it is."""
    world.episode.random.counter = np.uint64(world.episode.level_id // 2)


@kernel
def generate_well(world: World) -> None:
    level = world.level
    level.columns, level.rows = columns_at(world.state.number), ROWS
    level.start_x = WELL * TILE + (TILE - HERO_WIDTH) / 2
    level.start_y = SURFACE * TILE - HERO_HEIGHT
    level.journey.tiles, level.theme = level.columns + ROWS, roll(world, 1, THEMES)
    fork = level.columns - MARGIN
    _raise_ground(world)
    fill(world, WELL, 1, 0, PASSAGE_FLOOR, AIR)
    _dig_passage(world, fork)
    side = 1 - 2 * ((roll(world, 0, 1) + world.episode.level_id) % 2)  # -1 left, 1 right
    _carve_arrow(world, side)
    _dig_fork(world, fork, side)


@kernel
def _raise_ground(world: World) -> None:
    """With old walls buried in it, which are only scenery."""
    terrain, surface = terrain_of(world), SURFACE
    clear_terrain(terrain)
    for column in range(terrain.columns):
        if column % 3 == 0:
            surface = roll(world, SURFACE - 1, SURFACE)
        fill_column(terrain, column, surface)
    for _ in range(terrain.columns // COLUMNS_A_RUIN):
        left, row = roll(world, 0, terrain.columns - 3), roll(world, ARROW + 4, ROWS - 1)
        fill(world, left, roll(world, 2, 3), row, 1, BRICK)


@kernel
def _dig_passage(world: World, fork: int) -> None:
    """It ends in a hole over the middle of the fork. Nothing in it can hurt."""
    for column in range(WELL, fork + 1):
        height = HEIGHT + (column // 3 % 2)
        fill(world, column, 1, PASSAGE_FLOOR - height, height, AIR)
        if column % 6 == 4 and WELL + 3 < column < fork - 1 and chance(world, 0.5, 0.5):
            fill(world, column, 1, PASSAGE_FLOOR - 1, 1, GROUND)
        elif WELL < column < fork and column % 2:
            add_gem(world, column, PASSAGE_FLOOR - 1)
    fill(world, fork, 1, PASSAGE_FLOOR, 1, AIR)


@kernel
def _carve_arrow(world: World, side: int) -> None:
    """A sealed cave full of gems, on that side of the well and pointing away from it."""
    for from_tip in range(ARROW_LENGTH):
        column = WELL + side * (1 + ARROW_LENGTH - from_tip)
        reach = from_tip if from_tip <= ARROW_REACH else 0
        for row in range(ARROW - reach, ARROW + reach + 1):
            fill(world, column, 1, row, 1, AIR)
            add_gem(world, column, row)


@kernel
def _dig_fork(world: World, fork: int, side: int) -> None:
    """The flag is in the middle, whichever shaft leads to it, since feature 315 tells its side."""
    level, reach = world.level, SHAFT + SHAFT_WIDTH - 1
    fill(world, fork - reach, 2 * reach + 1, FORK_FLOOR - HEIGHT, HEIGHT, AIR)
    for each in (-1, 1):
        left = fork + min(each * SHAFT, each * reach)
        fill(world, left, SHAFT_WIDTH, FORK_FLOOR, LAST_FLOOR - FORK_FLOOR, AIR)
        if each != side:
            fill(world, left, SHAFT_WIDTH, LAST_FLOOR - 1, 1, SPIKES)
    fill(world, fork - 1 - (side < 0), SHAFT + 1, LAST_FLOOR - HEIGHT, HEIGHT, AIR)
    level.flag_column, level.flag_row = fork, LAST_FLOOR - 1
    level.pole_top, level.pole_foot = (LAST_FLOOR - HEIGHT) * TILE, LAST_FLOOR * TILE
