"""Grove Guard as people see it: the board, and an icon of each kind. Lengths are in cells."""

from grovegym.engine.jit import kernel
from grovegym.games.grove_guard.drawing.enemies import draw_creature, draw_enemies
from grovegym.games.grove_guard.drawing.ground import LAWN, ROAD, draw_ground
from grovegym.games.grove_guard.drawing.palette import BACKDROP
from grovegym.games.grove_guard.drawing.pixels import observe
from grovegym.games.grove_guard.drawing.towers import draw_building, draw_fire, draw_towers
from grovegym.games.grove_guard.state import World
from grovegym.render import Drawing
from grovegym.render.canvas import ICON, Canvas, bottom_of, right_of, showing
from grovegym.render.shapes import gradient, rect

OVERVIEW_CELL = 48  # px


@kernel
def draw(world: World, canvas: Canvas) -> None:
    if canvas.purpose >= ICON:
        _draw_icon(world, showing(canvas, -0.56, -0.6, 1.12, 1.12), canvas.purpose - ICON)
        return
    canvas = showing(canvas, -0.5, -0.5, float(world.config.width), float(world.config.height))
    draw_ground(world, canvas)
    draw_towers(world, canvas)
    draw_enemies(world, canvas)
    draw_fire(world, canvas)
    _draw_margins(canvas, world.config.width - 0.5, world.config.height - 0.5)


@kernel
def _draw_icon(world: World, canvas: Canvas, number: int) -> None:
    """The towers are numbered first, and then the enemies."""
    enemy = number - world.config.tower_kinds
    background = LAWN if enemy < 0 else ROAD
    gradient(canvas, 0.0, 1.0, background, background)
    if enemy < 0:
        draw_building(world, canvas, number, 1, 0.0, 0.0, 0.8, -0.6, 0.0)
    elif enemy < len(world.enemy_stats):
        draw_creature(world, canvas, enemy, 0.0, 0.06, 0.3, world.enemy_stats[enemy].colour, 0.0)


@kernel
def _draw_margins(canvas: Canvas, right: float, bottom: float) -> None:
    """Last, so that enemies walk in from under them."""
    left, top = canvas.left - 1, canvas.top - 1
    width, height = right_of(canvas) + 1 - left, bottom_of(canvas) + 1 - top
    rect(canvas, left, top, width, -0.5 - top, BACKDROP)
    rect(canvas, left, top, -0.5 - left, height, BACKDROP)
    rect(canvas, left, bottom, width, height, BACKDROP)
    rect(canvas, right, top, width, height, BACKDROP)


def _board_size(world: World) -> tuple[int, int]:
    return int(world.config.width) * OVERVIEW_CELL, int(world.config.height) * OVERVIEW_CELL


DRAWING = Drawing(
    draw,
    (800, 560),
    _board_size,
    "grovegym.games.grove_guard.ui.view:GroveGuardView",
    "grovegym.games.grove_guard.ui.text_view:GroveGuardTextView",
    observe,
)
