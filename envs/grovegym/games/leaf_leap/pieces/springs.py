"""Springs. One throws a hero that walks or falls onto it, whether or not jump is held."""

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.bodies import overlaps
from grovegym.games.leaf_leap.state import NONE, World
from grovegym.platformer.terrain import TILE
from grovegym.render.canvas import Canvas, in_grey
from grovegym.render.shapes import box, line

PAD_WIDTH, PAD_HEIGHT = 24, 8
COIL, PAD = in_grey(0x56606B, 45), in_grey(0xFF8C1A, 185)


@inlined
def step_on_spring(world: World, column: int, row: int) -> None:
    hero, pieces = world.state.hero, world.state.pieces
    x, y = column * TILE + (TILE - PAD_WIDTH) / 2, (row + 1) * TILE - PAD_HEIGHT
    if hero.vy >= 0 and overlaps(hero, x, y, PAD_WIDTH, PAD_HEIGHT):
        hero.vy, hero.on_ground, hero.coyote = -world.config.rules.spring_speed, False, 0.0
        pieces.is_thrown, pieces.is_climbing, pieces.platform = True, False, NONE


@kernel
def draw_spring(canvas: Canvas, x: float, y: float, is_stretched: bool) -> None:
    height = 26.0 if is_stretched else 12.0
    for turn in range(3):
        low, side = y + TILE - 1 - turn * height / 3, 7 if turn % 2 else -7
        line(canvas, x + 16 + side, low, x + 16 - side, low - height / 3, 3.0, COIL)
    box(canvas, x + 2, y + TILE - height - 4, 28.0, 7.0, 3.0, PAD)
