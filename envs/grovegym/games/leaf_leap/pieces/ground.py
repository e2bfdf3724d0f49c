"""The tiles of a level with pieces, as a body meets them.

Each door and key has a tile of its own: DOOR plus its number, or KEY less its number.
"""

from typing import NamedTuple

from grovegym.engine.jit import inlined
from grovegym.games.leaf_leap.state import Body, World, terrain_of
from grovegym.platformer.layout import AIR, DOOR
from grovegym.platformer.terrain import Terrain, cell_of, index_of, tile_at

# The bits of World.nearby. A slope is a piece too.
SLOPE_NEAR, PIECE_NEAR, PLATFORM_NEAR, WASP_NEAR, GEM_NEAR = 1, 2, 4, 8, 16
TOUCH_NEAR = 64  # a piece that acts when it is touched
_EVERYTHING = PIECE_NEAR | PLATFORM_NEAR | WASP_NEAR | GEM_NEAR | TOUCH_NEAR
_MIDDLE = 12  # px from a body's top left, for the hero and beetles alike


class Ground(NamedTuple):
    terrain: Terrain
    doors_opened: int
    has_slopes: bool  # nearby


@inlined
def nearby_bits(world: World, body: Body) -> int:
    everything = 0 if world.config.shortcuts else _EVERYTHING
    if len(world.nearby) == 0:
        return everything | GEM_NEAR
    index = index_of(terrain_of(world), cell_of(body.x + _MIDDLE), cell_of(body.y + _MIDDLE))
    return world.nearby[index] | everything


@inlined
def ground_around(world: World, body: Body, doors_opened: int) -> Ground:
    return Ground(terrain_of(world), doors_opened, nearby_bits(world, body) & SLOPE_NEAR != 0)


@inlined
def tile_in(ground: Ground, column: int, row: int) -> int:
    """An open door is air."""
    tile = tile_at(ground.terrain, column, row)
    return AIR if tile >= DOOR and ground.doors_opened >> (tile - DOOR) & 1 else tile
