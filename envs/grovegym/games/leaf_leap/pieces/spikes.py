"""Spikes. Touching them costs a life, as a pit does."""

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.bodies import overlaps
from grovegym.games.leaf_leap.state import Hero
from grovegym.platformer.layout import HANGING_SPIKES
from grovegym.platformer.terrain import TILE
from grovegym.render.canvas import OBSERVATION, Canvas, in_grey
from grovegym.render.shapes import triangle

# So tall that the hero's centre is never in their cell alive, which the solver relies on.
SPIKE_HEIGHT = 19
STEEL, OUTLINE, OBSERVED_STEEL = 0xE8EDF2, 0x3A4654, in_grey(0xE00020, 240)


@inlined
def touches_spikes(hero: Hero, tile: int, column: int, row: int) -> bool:
    top = row * TILE + (0 if tile == HANGING_SPIKES else TILE - SPIKE_HEIGHT)
    return overlaps(hero, column * TILE, top, TILE, SPIKE_HEIGHT)


@kernel
def draw_spikes(canvas: Canvas, tile: int, x: float, y: float) -> None:
    base, up = (y, -1) if tile == HANGING_SPIKES else (y + TILE, 1)
    tip = base - up * (SPIKE_HEIGHT + 2)
    if canvas.purpose == OBSERVATION:
        triangle(canvas, x - 2, base, x + 34, base, x + 16, tip - 4 * up, OBSERVED_STEEL)
        return
    for spike in range(3):
        middle = x + (spike + 0.5) * TILE / 3
        triangle(canvas, middle - 6, base, middle + 6, base, middle, tip, OUTLINE)
        triangle(canvas, middle - 4, base, middle + 3, base, middle, tip + 5 * up, STEEL)
