"""Drawing that both platformers share."""

from typing import Any

from grovegym.engine.jit import inlined, kernel
from grovegym.platformer.terrain import TILE, cell_of
from grovegym.render.canvas import WHITE, Canvas, bottom_of, in_grey, right_of, showing
from grovegym.render.shapes import box, rect

OBSERVED_LEAD = 0.3  # the hero's place in an observation, from the left
GAUGE = in_grey(0x10182C, 1)


def level_size(world: Any) -> tuple[int, int]:
    return int(world.level.columns) * TILE, int(world.level.rows) * TILE


@kernel
def observed_view(canvas: Canvas, hero_x: float, top: float, height: float, lead: float) -> Canvas:
    """An agent's view moves with the hero, and is as wide as the observation's shape allows."""
    width = height * canvas.width / canvas.height
    return showing(canvas, hero_x - lead * width, top, width, height)


@inlined
def visible_cells(canvas: Canvas) -> tuple[int, int, int, int]:
    """The first column, the one after the last, and the same for rows."""
    return (
        cell_of(canvas.left),
        cell_of(right_of(canvas)) + 1,
        cell_of(canvas.top),
        cell_of(bottom_of(canvas) - 0.01) + 1,
    )


@kernel
def draw_gauge(canvas: Canvas, place: int, value: float) -> None:
    """A needle from -1 to 1 at the top right, for a speed: one frame cannot show motion."""
    unit = canvas.height / canvas.scale / 64
    x, y = right_of(canvas) - 12 * unit, canvas.top + 2 * place * unit
    rect(canvas, x, y, 12 * unit, 2 * unit, GAUGE)
    box(canvas, x + (5 + 5 * min(max(value, -1.0), 1.0)) * unit, y, 2 * unit, 2 * unit, 0.0, WHITE)
