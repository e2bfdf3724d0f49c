"""What a quest's generator builds with: blocks of tiles, gems, beetles and movers."""

from grovegym.engine.jit import inlined, kernel
from grovegym.engine.random import between, uniform
from grovegym.engine.records import Array
from grovegym.games.leaf_leap.quest.maze import MAX_DIFFICULTY
from grovegym.games.leaf_leap.state import Place, World, terrain_of
from grovegym.platformer.pieces import AIR
from grovegym.platformer.terrain import TILE, set_tile, tile_at


@kernel
def roll(world: World, low: int, high: int) -> int:
    return between(world.episode.random, low, max(high, low))


@kernel
def chance(world: World, at_easiest: float, at_hardest: float) -> bool:
    share = (world.state.number - 1) / (MAX_DIFFICULTY - 1)
    return uniform(world.episode.random) < at_easiest + share * (at_hardest - at_easiest)


@kernel
def fill(world: World, left: int, width: int, top: int, height: int, tile: int) -> None:
    for column in range(left, left + width):
        for row in range(top, top + height):
            set_tile(terrain_of(world), column, row, tile)


@inlined
def is_air(world: World, column: int, row: int) -> bool:
    return tile_at(terrain_of(world), column, row) == AIR


@kernel
def is_free(world: World, column: int, row: int) -> bool:
    """Whether no tile, beetle or track is in the cell. Text can show only one thing in each."""
    for index in range(world.level.beetle_count):
        if (world.beetle_homes[index].column, world.beetle_homes[index].row) == (column, row):
            return False
    for index in range(world.level.mover_count):
        mover = world.movers[index]
        if mover.left <= column * TILE < mover.right and mover.top <= row * TILE < mover.bottom:
            return False
    return is_air(world, column, row)


@kernel
def add_gem(world: World, column: int, row: int) -> None:
    if is_free(world, column, row):
        world.level.gem_count = _insert(world.gems, world.level.gem_count, column, row)


@kernel
def add_beetle(world: World, column: int, row: int) -> None:
    if is_free(world, column, row):
        world.level.beetle_count = _insert(
            world.beetle_homes, world.level.beetle_count, column, row
        )


@kernel
def _insert(places: Array[Place], count: int, column: int, row: int) -> int:
    """Left to right, then downwards, with no cell twice. Returns the new count."""
    at = count
    while at > 0 and (places[at - 1].column, places[at - 1].row) >= (column, row):
        at -= 1
    if count == len(places) or (
        at < count and (places[at].column, places[at].row) == (column, row)
    ):
        return count
    for later in range(count, at, -1):
        places[later].column, places[later].row = places[later - 1].column, places[later - 1].row
    places[at].column, places[at].row = column, row
    return count + 1


@kernel
def add_mover(
    world: World, column: int, row: int, width: int, is_wasp: bool, across: int, up: int
) -> None:
    """Its track leads right or up from that cell, and it starts anywhere but at the far end."""
    level, length = world.level, across + up
    mover, before = world.movers[level.mover_count], roll(world, 0, length - 1)
    mover.width, mover.is_wasp, mover.first_corner = width * TILE, is_wasp, 3 * level.mover_count
    mover.left, mover.right = column * TILE, (column + across + width) * TILE
    mover.top, mover.bottom = (row - up) * TILE, (row + 1) * TILE
    mover.home_corner, mover.corner_count = before > 0, 2 + (before > 0)
    for place, along in ((0, 0), (int(before > 0), before), (mover.corner_count - 1, length)):
        corner = world.corners[mover.first_corner + place]
        corner.x, corner.y = (column + along * (across > 0)) * TILE, (row - along * (up > 0)) * TILE
    level.mover_count += 1
