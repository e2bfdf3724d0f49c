"""One-way platforms: passed from below and from the side, stood on, and left with down."""

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.bodies import SLACK
from grovegym.games.leaf_leap.draw import PLANK, PLANK_EDGE
from grovegym.games.leaf_leap.pieces.ground import Ground, tile_in
from grovegym.games.leaf_leap.state import Body
from grovegym.platformer.layout import LADDER, ONE_WAY
from grovegym.platformer.terrain import TILE, cell_of
from grovegym.render.canvas import Canvas
from grovegym.render.shapes import rect

ON_TOP = 1e-6  # px; feet no deeper than this have not gone through


@inlined
def is_ledge(ground: Ground, column: int, row: int) -> bool:
    """A one-way platform, or the top of a ladder."""
    tile = tile_in(ground, column, row)
    return tile == ONE_WAY or (tile == LADDER and tile_in(ground, column, row - 1) != LADDER)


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
