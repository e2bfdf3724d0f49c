"""Wasps. One stings as a beetle bites, from any side: it cannot be stomped."""

import math

from grovegym.engine.jit import kernel
from grovegym.games.leaf_leap.bodies import overlaps
from grovegym.games.leaf_leap.hero import BY_WASP, take_bite
from grovegym.games.leaf_leap.pieces.tracks import passes_near, place_of
from grovegym.games.leaf_leap.state import World
from grovegym.platformer.terrain import TILE
from grovegym.render.canvas import OBSERVATION, WHITE, Canvas, faded, in_grey
from grovegym.render.shapes import circle, ellipse, rect, triangle

WASP_WIDTH, WASP_HEIGHT = 22, 18  # in the middle of its cell
YELLOW, BLACK, OBSERVED_WASP = 0xFFC400, 0x221A10, in_grey(0x101010, 195)


@kernel
def meet_wasps(world: World) -> None:
    hero = world.state.hero
    for index in range(world.level.mover_count):
        wasp = world.movers[index]
        if wasp.is_wasp and passes_near(wasp, hero, TILE):
            x, y = place_of(world, wasp, 0)
            x, y = x + (TILE - WASP_WIDTH) / 2, y + (TILE - WASP_HEIGHT) / 2
            if overlaps(hero, x, y, WASP_WIDTH, WASP_HEIGHT):
                take_bite(world, BY_WASP, x)


@kernel
def draw_wasp(canvas: Canvas, x: float, y: float, facing: int, seconds: float) -> None:
    x, y = x + TILE / 2, y + TILE / 2
    if canvas.purpose == OBSERVATION:
        rect(canvas, x - 11, y - 9, 22.0, 18.0, OBSERVED_WASP)
        rect(canvas, x - 4 + 7 * facing, y - 9, 8.0, 8.0, YELLOW)
        return
    for wing in (-4.0, 3.0):
        ellipse(canvas, x + wing, y - 10, 4.0, 5 + 2 * math.sin(seconds * 70), faded(WHITE, 0.85))
    triangle(canvas, x - 9 * facing, y - 3, x - 9 * facing, y + 3, x - 17 * facing, y + 1, BLACK)
    ellipse(canvas, x, y, 12.0, 9.0, BLACK)
    ellipse(canvas, x, y, 10.5, 7.5, YELLOW)
    for stripe in (-5, 0):
        rect(canvas, x + stripe * facing - 1.5, y - 7, 3.0, 14.0, BLACK)
    circle(canvas, x + 6 * facing, y - 2, 2.0, BLACK)
