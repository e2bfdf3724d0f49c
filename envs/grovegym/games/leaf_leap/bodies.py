"""Boxes against tiles, one axis at a time: the hero and the beetles move the same way."""

from grovegym.engine.jit import inlined
from grovegym.games.leaf_leap.state import DT, Body, Rules
from grovegym.platformer.layout import AIR
from grovegym.platformer.terrain import TILE, Terrain, cell_of, tile_inside

FREE, LANDED, BUMPED_HEAD = range(3)
SLACK = 0.01  # px; a box that only touches a tile is not inside it


@inlined
def fall(body: Body, rules: Rules) -> None:
    body.vy = min(rules.max_fall_speed, body.vy + rules.gravity * DT)


@inlined
def move_across(body: Body, width: int, height: int, terrain: Terrain) -> bool:
    """True if a wall stopped it."""
    dx = body.vx * DT
    if dx == 0:
        return False
    body.x += dx
    column = cell_of(body.x + width if dx > 0 else body.x)
    # A body is smaller than a tile, so it touches two rows at most.
    top, bottom = cell_of(body.y), cell_of(body.y + height - SLACK)
    if max(tile_inside(terrain, column, top), tile_inside(terrain, column, bottom)) > AIR:
        body.x = column * TILE - width if dx > 0 else (column + 1) * TILE
        return True
    return False


@inlined
def move_down(body: Body, width: int, height: int, terrain: Terrain) -> int:
    """FREE, LANDED or BUMPED_HEAD. A negative speed moves it up."""
    dy = body.vy * DT
    if dy == 0:
        return FREE
    body.y += dy
    row = cell_of(body.y + height if dy > 0 else body.y)
    left, right = cell_of(body.x), cell_of(body.x + width - SLACK)
    if max(tile_inside(terrain, left, row), tile_inside(terrain, right, row)) > AIR:
        body.y = row * TILE - height if dy > 0 else (row + 1) * TILE
        body.vy = 0.0
        return LANDED if dy > 0 else BUMPED_HEAD
    return FREE
