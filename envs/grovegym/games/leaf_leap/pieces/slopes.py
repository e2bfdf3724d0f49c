"""Slopes of 45°. A body is a rigid box, so it rests on a slope by its uphill corner."""

import math

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.bodies import BUMPED_HEAD, FREE, LANDED, SLACK
from grovegym.games.leaf_leap.pieces.ground import Ground, tile_in
from grovegym.games.leaf_leap.state import Body
from grovegym.platformer.layout import AIR, FALLING, RISING
from grovegym.platformer.terrain import TILE, cell_of
from grovegym.render.canvas import Canvas
from grovegym.render.shapes import ridge

LONGEST_STEP = 2.0  # px; among slopes a move is made in steps, each of which may rise as much
_TOUCH = 1e-9  # px


@inlined
def is_slope(tile: int) -> bool:
    return tile in (RISING, FALLING)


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
