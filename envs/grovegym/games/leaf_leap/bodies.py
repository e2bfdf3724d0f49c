"""Boxes against tiles, one axis at a time: the hero and the beetles move the same way."""

from collections.abc import Callable
from typing import Any, NamedTuple

from grovegym.engine.jit import inlined
from grovegym.games.leaf_leap.state import DT, HERO_HEIGHT, HERO_WIDTH, Body, Rules
from grovegym.platformer.pieces import AIR
from grovegym.platformer.terrain import TILE, cell_of

FREE, LANDED, BUMPED_HEAD = range(3)
SLACK = 0.01  # px; a box that only touches a tile is not inside it

TileIn = Callable[[Any, int, int], int]  # a kernel that gives the tile in a column and row


class Box(NamedTuple):
    left: float
    right: float
    top: float
    bottom: float


@inlined
def fall(body: Body, rules: Rules) -> None:
    body.vy = min(rules.max_fall_speed, body.vy + rules.gravity * DT)


@inlined
def move_across(
    body: Body, dx: float, width: int, height: int, terrain: Any, tile_in: TileIn
) -> bool:
    """True if a wall stopped it."""
    if dx == 0:
        return False
    body.x += dx
    column = cell_of(body.x + width if dx > 0 else body.x)
    # A body is smaller than a tile, so it touches two rows at most.
    top, bottom = cell_of(body.y), cell_of(body.y + height - SLACK)
    if max(tile_in(terrain, column, top), tile_in(terrain, column, bottom)) > AIR:
        body.x = column * TILE - width if dx > 0 else (column + 1) * TILE
        return True
    return False


@inlined
def move_down(body: Body, dy: float, width: int, height: int, terrain: Any, tile_in: TileIn) -> int:
    """FREE, LANDED or BUMPED_HEAD. A negative `dy` moves it up."""
    if dy == 0:
        return FREE
    body.y += dy
    row = cell_of(body.y + height if dy > 0 else body.y)
    left, right = cell_of(body.x), cell_of(body.x + width - SLACK)
    if max(tile_in(terrain, left, row), tile_in(terrain, right, row)) > AIR:
        body.y = row * TILE - height if dy > 0 else (row + 1) * TILE
        body.vy = 0.0
        return LANDED if dy > 0 else BUMPED_HEAD
    return FREE


@inlined
def overlaps(hero: Body, x: float, y: float, width: float, height: float) -> bool:
    return (
        hero.x < x + width
        and hero.x + HERO_WIDTH > x
        and hero.y < y + height
        and hero.y + HERO_HEIGHT > y
    )
