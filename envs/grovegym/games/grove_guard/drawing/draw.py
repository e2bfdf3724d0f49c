"""Grove Guard's board, with the original's colours and proportions. Lengths are in cells."""

import math

from grovegym.engine.jit import kernel
from grovegym.games.grove_guard.drawing.enemies import draw_enemy, draw_healing
from grovegym.games.grove_guard.drawing.palette import BACKDROP, GOLD, INK, LIVES, SKY
from grovegym.games.grove_guard.drawing.towers import draw_fire, draw_tower, draw_tower_for_agent
from grovegym.games.grove_guard.simulation.board import cell_index, walker
from grovegym.games.grove_guard.state import PATH, ROCK, World
from grovegym.render import Drawing
from grovegym.render.canvas import (
    OBSERVATION,
    WHITE,
    Canvas,
    bottom_of,
    faded,
    in_grey,
    right_of,
    showing,
)
from grovegym.render.shapes import box, circle, ellipse, gradient, line, rect, ring, triangle

LAWN, OTHER_LAWN, SAND = in_grey(0x43833F, 45), in_grey(0x3E7A3F, 38), in_grey(0xC9A96E, 95)
STONE, STONE_LIGHT = in_grey(0x6D7772, 12), 0x929C96
WAVES = in_grey(0xEEF5E9, 150)

DASH = 0.4  # from one dash of the flight line to the next
GAUGE_SHARE = 1 / 15  # of the board's side: at 64 × 64, a board of ten has cells of six pixels
GOLD_SHOWN = 1000  # fills the gauge
OVERVIEW_CELL = 48  # px


@kernel
def draw(world: World, canvas: Canvas) -> None:
    width, height = float(world.config.width), float(world.config.height)
    strip = max(width, height) * GAUGE_SHARE if canvas.purpose == OBSERVATION else 0.0
    canvas = showing(canvas, -0.5, -0.5, width + strip, height + strip)
    _draw_ground(world, canvas)
    for index in range(world.state.tower_count):
        if canvas.purpose == OBSERVATION:
            draw_tower_for_agent(world, canvas, world.towers[index])
        else:
            draw_tower(world, canvas, world.towers[index])
    for place in range(world.state.walker_count):
        draw_enemy(world, canvas, walker(world, place))
    if canvas.purpose == OBSERVATION:
        _draw_gauges(world, canvas, strip)
    else:
        draw_healing(world, canvas)
        draw_fire(world, canvas)


@kernel
def _draw_ground(world: World, canvas: Canvas) -> None:
    config = world.config
    gradient(canvas, 0.0, 1.0, BACKDROP, BACKDROP)
    for row in range(config.height):
        for column in range(config.width):
            cell, x, y = world.cells[cell_index(config, column, row)], float(column), float(row)
            lawn = OTHER_LAWN if (column + row) % 2 else LAWN
            rect(canvas, x - 0.5, y - 0.5, 1.0, 1.0, SAND if cell.ground == PATH else lawn)
            if cell.ground == ROCK:
                box(canvas, x - 0.4, y - 0.32, 0.8, 0.68, 0.28, STONE)
                if canvas.purpose != OBSERVATION:
                    ellipse(canvas, x - 0.08, y - 0.1, 0.24, 0.15, STONE_LIGHT)
            elif cell.on_route and config.maze:
                circle(canvas, x, y, 0.2 if canvas.purpose == OBSERVATION else 0.13, SAND)
    if config.has_flyers:
        _draw_flight_line(world, canvas)
    _mark_end(world, canvas, 0, INK)
    _mark_end(world, canvas, world.state.corner_count - 1, LIVES)


@kernel
def _draw_flight_line(world: World, canvas: Canvas) -> None:
    start, end = world.corners[0], world.corners[world.state.corner_count - 1]
    dashes = math.ceil(math.sqrt((end.x - start.x) ** 2 + (end.y - start.y) ** 2) / DASH)
    dx, dy = (end.x - start.x) / dashes, (end.y - start.y) / dashes
    width, colour = (0.17, SKY) if canvas.purpose == OBSERVATION else (0.05, faded(SKY, 0.6))
    for dash in range(dashes):
        x, y = start.x + dash * dx, start.y + dash * dy
        line(canvas, x, y, x + dx / 2, y + dy / 2, width, colour)


@kernel
def _mark_end(world: World, canvas: Canvas, corner: int, colour: int) -> None:
    """An arrow where enemies cross the board's edge, or a gate for an end that is inside it."""
    end, config = world.corners[corner], world.config
    x, y = min(max(end.x, 0), config.width - 1), min(max(end.y, 0), config.height - 1)
    out_x, out_y = float(end.x - x), float(end.y - y)
    if out_x == 0 and out_y == 0:
        ring(canvas, float(x), float(y), 0.36, 0.14, colour)
        return
    middle_x, middle_y = x + 0.32 * out_x, y + 0.32 * out_y
    size = 0.2 if canvas.purpose == OBSERVATION else 0.11
    dx, dy = (size if corner else -size) * out_x, (size if corner else -size) * out_y
    triangle(
        canvas,
        middle_x + dx,
        middle_y + dy,
        middle_x - dx - 1.6 * dy,
        middle_y - dy - 1.6 * dx,
        middle_x - dx + 1.6 * dy,
        middle_y - dy + 1.6 * dx,
        colour if canvas.purpose == OBSERVATION or config.maze else faded(INK, 0.25),
    )


@kernel
def _draw_gauges(world: World, canvas: Canvas, strip: float) -> None:
    """Gold beneath the board, finer where it is scarce; lives and the wave beside it."""
    state, config = world.state, world.config
    right, bottom = config.width - 0.5, config.height - 0.5
    rect(canvas, right, canvas.top, right_of(canvas) - right, bottom_of(canvas) + 1, BACKDROP)
    rect(canvas, canvas.left, bottom, right_of(canvas) + 1, bottom_of(canvas) - bottom, BACKDROP)
    gold = config.width * math.sqrt(min(state.gold / GOLD_SHOWN, 1.0))
    box(canvas, -0.5, bottom + strip / 4, gold, strip * 0.75, 0.0, GOLD)
    lives = config.height * state.lives / config.start_lives
    box(canvas, right, bottom - lives, strip / 2, lives, 0.0, LIVES)
    waves = config.height * state.wave / len(world.waves)
    box(canvas, right + strip / 2, bottom - waves, strip / 2, waves, 0.0, WAVES)
    if state.wave_active:
        rect(canvas, right, bottom + strip / 4, strip, strip * 0.75, WHITE)


def _board_size(world: World) -> tuple[int, int]:
    return int(world.config.width) * OVERVIEW_CELL, int(world.config.height) * OVERVIEW_CELL


DRAWING = Drawing(
    draw,
    (800, 560),
    _board_size,
    "grovegym.games.grove_guard.ui.view:GroveGuardView",
    "grovegym.games.grove_guard.ui.text_view:GroveGuardTextView",
)
