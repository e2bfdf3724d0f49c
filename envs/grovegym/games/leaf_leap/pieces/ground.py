"""How the hero and beetles move among slopes, ledges and doors. `bodies.py` has the plain case.

A body is a rigid box, so it rests on a slope by its uphill corner.
"""

import math
from typing import NamedTuple

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.bodies import (
    BUMPED_HEAD,
    FREE,
    LANDED,
    SLACK,
    Box,
    move_across,
    move_down,
)
from grovegym.games.leaf_leap.draw import PLANK, PLANK_EDGE
from grovegym.games.leaf_leap.state import DT, HERO_HEIGHT, HERO_WIDTH, Body, World, terrain_of
from grovegym.platformer.pieces import AIR, DOOR, FALLING, LADDER, LEDGES, RISING
from grovegym.platformer.terrain import TILE, Terrain, cell_of, index_of, tile_at
from grovegym.render.canvas import Canvas
from grovegym.render.shapes import rect, ridge

# The bits of World.nearby. A slope is a piece too.
SLOPE_NEAR, PIECE_NEAR, PLATFORM_NEAR, WASP_NEAR, GEM_NEAR = 1, 2, 4, 8, 16
TOUCH_NEAR = 64  # a piece that acts when it is touched
_EVERYTHING = PIECE_NEAR | PLATFORM_NEAR | WASP_NEAR | GEM_NEAR | TOUCH_NEAR
_MIDDLE = 12  # px from a body's top left, for the hero and beetles alike
ON_TOP = 1e-6  # px; feet no deeper than this have not gone through
LONGEST_STEP = 2.0  # px; among slopes a move is made in steps, each of which may rise as much
_TOUCH = 1e-9  # px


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
def nearby_in(world: World, box: Box) -> int:
    """The bits for a body anywhere in a box of three cells or fewer, each way."""
    bits, terrain = 0, terrain_of(world)
    for x in (box.left + _MIDDLE, box.right - HERO_WIDTH + _MIDDLE):
        for y in (box.top + _MIDDLE, box.bottom - HERO_HEIGHT + _MIDDLE):
            bits |= world.nearby[index_of(terrain, cell_of(x), cell_of(y))]
    return bits


@inlined
def ground_around(world: World, body: Body, doors_opened: int) -> Ground:
    return Ground(terrain_of(world), doors_opened, nearby_bits(world, body) & SLOPE_NEAR != 0)


@inlined
def tile_in(ground: Ground, column: int, row: int) -> int:
    """An open door is air."""
    tile = tile_at(ground.terrain, column, row)
    return AIR if tile >= DOOR and ground.doors_opened >> (tile - DOOR) & 1 else tile


@inlined
def go_across(body: Body, dx: float, width: int, height: int, ground: Ground) -> bool:
    """True if a wall stopped it."""
    if ground.has_slopes:
        return cross_slopes(body, dx, width, height, ground)
    return move_across(body, dx, width, height, ground, tile_in)


@kernel
def go_down(body: Body, dy: float, width: int, height: int, ground: Ground, on_ledges: bool) -> int:
    """FREE, LANDED or BUMPED_HEAD. Unless `on_ledges`, it drops through one-way platforms."""
    y = body.y
    if ground.has_slopes:
        contact = fall_among_slopes(body, dy, width, height, ground)
    else:
        contact = move_down(body, dy, width, height, ground, tile_in)
    if dy > 0 and on_ledges and land_on_ledge(body, y, width, height, ground):
        return LANDED
    return contact


@inlined
def follow_ground(
    body: Body, walked: float, width: int, height: int, ground: Ground, on_ledges: bool
) -> bool:
    """A tick's fall; True if it lands. One that `walked` some px keeps to a downward slope."""
    if ground.has_slopes and 0 <= body.vy * DT < walked:
        y = body.y
        if go_down(body, walked + 2 * SLACK, width, height, ground, on_ledges) == LANDED:
            return True
        body.y = y
    return go_down(body, body.vy * DT, width, height, ground, on_ledges) == LANDED


@inlined
def is_ledge(ground: Ground, column: int, row: int) -> bool:
    """A one-way platform, or the top of a ladder."""
    tile = tile_in(ground, column, row)
    return tile in LEDGES and (tile != LADDER or tile_in(ground, column, row - 1) != LADDER)


@inlined
def land_on_ledge(body: Body, y_before: float, width: int, height: int, ground: Ground) -> bool:
    """After a move down. True if its feet passed the top of one, where it now stands."""
    row = cell_of(body.y + height)
    if y_before + height > row * TILE + ON_TOP:
        return False
    left, right = cell_of(body.x), cell_of(body.x + width - SLACK)
    if is_ledge(ground, left, row) or is_ledge(ground, right, row):
        body.y, body.vy = row * TILE - height, 0.0
        return True
    return False


@kernel
def draw_one_way(canvas: Canvas, x: float, y: float) -> None:
    rect(canvas, x, y, 32.0, 8.0, PLANK)
    rect(canvas, x, y + 8, 32.0, 2.0, PLANK_EDGE)
    rect(canvas, x + 15, y + 2, 2.0, 6.0, PLANK_EDGE)


@inlined
def highest_ground(ground: Ground, x: float, width: int, top: int, bottom: int) -> float:
    """The y of the highest solid point between two x's, in these rows."""
    left, right = cell_of(x), cell_of(x + width - SLACK)  # a body is narrower than a tile
    for row in range(top, bottom + 1):
        inset = min(_inset(ground, left, row, x, width), _inset(ground, right, row, x, width))
        if inset < math.inf:
            return row * TILE + inset
    return math.inf


@inlined
def _inset(ground: Ground, column: int, row: int, x: float, width: int) -> float:
    """From a tile's top down to its highest solid point under a body."""
    tile = tile_in(ground, column, row)
    if tile == RISING:
        return max((column + 1) * TILE - (x + width), 0.0)
    if tile == FALLING:
        return max(x - column * TILE, 0.0)
    return 0.0 if tile > AIR else math.inf


@inlined
def depth_in_ground(ground: Ground, x: float, y: float, width: int, height: int) -> float:
    """How far a box would have to rise to be clear of the tiles that it is in."""
    return y + height - highest_ground(ground, x, width, cell_of(y), cell_of(y + height - SLACK))


@inlined
def cross_slopes(body: Body, dx: float, width: int, height: int, ground: Ground) -> bool:
    """As `bodies.move_across`. A slope lifts it, unless that would put its head in a ceiling."""
    steps = math.ceil(abs(dx) / LONGEST_STEP)
    step = dx if steps <= 1 else dx / steps
    for _ in range(steps):
        x = body.x + step
        lift = depth_in_ground(ground, x, body.y, width, height)
        if lift > _TOUCH:
            is_gentle = lift < abs(step) + 2 * SLACK
            if not is_gentle or depth_in_ground(ground, x, body.y - lift, width, height) > _TOUCH:
                wall = cell_of(x + width) * TILE - width if dx > 0 else (cell_of(x) + 1) * TILE
                is_between = min(x, body.x) <= wall <= max(x, body.x)
                if (
                    is_between
                    and depth_in_ground(ground, float(wall), body.y, width, height) <= _TOUCH
                ):
                    body.x = wall
                return True
            body.y -= lift
        body.x = x
    return False


@inlined
def fall_among_slopes(body: Body, dy: float, width: int, height: int, ground: Ground) -> int:
    """As `bodies.move_down`. From below, a slope is a flat ceiling."""
    y, contact = body.y + dy, FREE
    if dy > 0:
        rows = cell_of(body.y + height - SLACK), cell_of(y + height)
        floor = highest_ground(ground, body.x, width, rows[0], rows[1])
        if floor <= y + height:
            y, contact = floor - height, LANDED
    # A landing too can lift it, by a rounding error, and no later move would see that ceiling.
    if highest_ground(ground, body.x, width, cell_of(y), cell_of(body.y) - 1) < math.inf:
        y, contact = (cell_of(y) + 1) * TILE, BUMPED_HEAD if contact == FREE else contact
    body.y = y
    if contact != FREE:
        body.vy = 0.0
    return contact


@kernel
def draw_slope(canvas: Canvas, tile: int, x: float, y: float, grass: int, dirt: int) -> None:
    left, right = (y + TILE, y) if tile == RISING else (y, y + TILE)
    ridge(canvas, x, left, x + TILE, right, y + TILE, grass)
    if tile == RISING:
        ridge(canvas, x + 8, left, x + TILE, right + 8, y + TILE, dirt)
    else:
        ridge(canvas, x, left + 8, x + TILE - 8, right, y + TILE, dirt)
