"""Where the hero can stand, and what stops it.

As in the tutorial, the hero stands on whatever is under its centre. Beyond the tutorial, its sides
meet walls and rest on ledges in the neighbouring column. An edge that a slope leads up to is
neither, which is why unbroken ground plays exactly as in the original.
"""

import math

from grovegym.engine.jit import inlined
from grovegym.games.slope_runner.state import HALF_HEIGHT, HALF_WIDTH
from grovegym.platformer.pieces import AIR, FALLING, RISING
from grovegym.platformer.terrain import TILE, Terrain, cell_of, is_solid, tile_at

SLACK = 1e-6  # px; a hero that only touches a tile is not inside it


@inlined
def standing_y(tile: int, column: int, row: int, x: float) -> float:
    """The y of a hero whose centre, at `x`, stands on this tile."""
    if tile == RISING:
        return (row + 1) * TILE - HALF_HEIGHT - (x - column * TILE)
    if tile == FALLING:
        return (row + 1) * TILE - HALF_HEIGHT - ((column + 1) * TILE - x)
    return row * TILE - HALF_HEIGHT


@inlined
def find_floor(terrain: Terrain, x: float, from_y: float, stride: float) -> tuple[float, int]:
    """The y at which a hero coming down from `from_y` would stand, and the tile under its centre.

    It looks only as far as one tick can reach, and gives infinity if there is nothing.
    """
    column, top_row = cell_of(x), cell_of(from_y)
    floor, floor_tile = math.inf, AIR
    for row in range(top_row, top_row + 2):
        tile = tile_at(terrain, column, row)
        if tile > AIR:
            floor, floor_tile = standing_y(tile, column, row, x), tile
            break

    side = _side_overlapped(x)
    if side != 0:
        # Stepping off a slope's high end, the feet were up to one stride below it.
        row = math.ceil((from_y + HALF_HEIGHT - stride - SLACK) / TILE)
        ledge = row * TILE - HALF_HEIGHT
        if ledge < floor and _has_edge(terrain, column, side, row):
            return ledge, AIR
    return floor, floor_tile


@inlined
def meets_wall(terrain: Terrain, x: float, y: float, side: int) -> bool:
    """Whether the hero's left (-1) or right (1) side is inside a wall."""
    if _side_overlapped(x) != side:
        return False
    column = cell_of(x)
    head_row, feet_row = cell_of(y - HALF_HEIGHT + SLACK), cell_of(y + HALF_HEIGHT - SLACK)
    if head_row != feet_row and _has_edge(terrain, column, side, feet_row):
        return True
    return _is_face(terrain, column + side, head_row, side) and not _leads_up(
        tile_at(terrain, column, head_row), side
    )


@inlined
def meets_ceiling(terrain: Terrain, x: float, from_y: float, to_y: float) -> bool:
    """Whether rising from one y to the other takes the head into a tile's underside."""
    row = cell_of(to_y - HALF_HEIGHT + SLACK)
    if row >= cell_of(from_y - HALF_HEIGHT + SLACK):
        return False
    column = cell_of(x)
    return is_solid(terrain, column, row) or is_solid(terrain, column + _side_overlapped(x), row)


@inlined
def _side_overlapped(x: float) -> int:
    """The neighbouring column that the hero reaches into: -1, 1, or 0 for neither."""
    offset = x - cell_of(x) * TILE
    return int(offset > TILE - HALF_WIDTH + SLACK) - int(offset < HALF_WIDTH - SLACK)


@inlined
def _has_edge(terrain: Terrain, column: int, side: int, row: int) -> bool:
    """Whether the column to that side has a corner at the top of `row`, with no slope up to it."""
    if _leads_up(tile_at(terrain, column, row), side):
        return False
    is_slope_tip = _leads_up(tile_at(terrain, column + side, row - 1), side)
    return is_slope_tip or _is_face(terrain, column + side, row, side)


@inlined
def _is_face(terrain: Terrain, column: int, row: int, side: int) -> bool:
    """Whether a hero moving to `side` finds this tile at its full height."""
    tile = tile_at(terrain, column, row)
    return tile > AIR and not _leads_up(tile, side)


@inlined
def _leads_up(tile: int, side: int) -> bool:
    return tile == (RISING if side > 0 else FALLING)
