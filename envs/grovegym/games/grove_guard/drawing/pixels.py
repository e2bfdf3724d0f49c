"""Pixel observations: plain marks that stay apart at six pixels a cell, and in grey.

Trained policies depend on every value here. Lengths are in cells.
"""

import math

from grovegym.engine.jit import kernel
from grovegym.games.grove_guard.drawing.palette import BACKDROP, GOLD, INK, LIVES, SKY
from grovegym.games.grove_guard.drawing.towers import has_trait
from grovegym.games.grove_guard.simulation.board import cell_index, stats_index, stats_of, walker
from grovegym.games.grove_guard.simulation.geometry import position
from grovegym.games.grove_guard.simulation.health import is_poisoned
from grovegym.games.grove_guard.state import AIR, PATH, ROCK, Enemy, Tower, World
from grovegym.render.canvas import WHITE, Canvas, bottom_of, in_grey, right_of, showing
from grovegym.render.shapes import box, circle, ellipse, gradient, line, rect, ring, triangle

LAWN, OTHER_LAWN, SAND = in_grey(0x43833F, 45), in_grey(0x3E7A3F, 38), in_grey(0xC9A96E, 95)
STONE, WAVES, HEALTH = in_grey(0x6D7772, 12), in_grey(0xEEF5E9, 150), in_grey(0x76FF03, 255)
VENOM, SPARK, EARTH = in_grey(0xB2FF1A, 110), in_grey(0xFFF59D, 230), in_grey(0xD7A15F, 160)
CHILLED, MENDING, WARMTH = in_grey(0x2060FF, 60), in_grey(0xFF80AB, 80), in_grey(0xFF9100, 100)
TRAIT_COLOURS = VENOM, SPARK, SKY, EARTH, WHITE, GOLD

DASH = 0.4  # from one dash of the flight line to the next
GAUGE_SHARE = 1 / 15  # of the board's side: at 64 × 64, a board of ten has cells of six pixels
GOLD_SHOWN = 1000  # fills the gauge
SCATTER = 0.2  # those that one enemy split into share a spot, and are drawn around it
GOLDEN_ANGLE = 2.4  # radians; any number of points this far apart spread evenly


@kernel
def observe(world: World, canvas: Canvas) -> None:
    width, height = float(world.config.width), float(world.config.height)
    strip = max(width, height) * GAUGE_SHARE
    canvas = showing(canvas, -0.5, -0.5, width + strip, height + strip)
    _draw_ground(world, canvas)
    for index in range(world.state.tower_count):
        _draw_tower(world, canvas, world.towers[index])
    for place in range(world.state.walker_count):
        _draw_enemy(world, canvas, walker(world, place))
    _draw_gauges(world, canvas, strip)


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
            elif cell.on_route and config.maze:
                circle(canvas, x, y, 0.2, SAND)
    if config.has_flyers:
        _draw_flight_line(world, canvas)
    _mark_end(world, canvas, 0, INK)
    _mark_end(world, canvas, world.state.corner_count - 1, LIVES)


@kernel
def _draw_flight_line(world: World, canvas: Canvas) -> None:
    start, end = world.corners[0], world.corners[world.state.corner_count - 1]
    dashes = math.ceil(math.sqrt((end.x - start.x) ** 2 + (end.y - start.y) ** 2) / DASH)
    dx, dy = (end.x - start.x) / dashes, (end.y - start.y) / dashes
    for dash in range(dashes):
        x, y = start.x + dash * dx, start.y + dash * dy
        line(canvas, x, y, x + dx / 2, y + dy / 2, 0.17, SKY)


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
    size = 0.2 if corner else -0.2
    dx, dy = size * out_x, size * out_y
    triangle(
        canvas,
        middle_x + dx,
        middle_y + dy,
        middle_x - dx - 1.6 * dy,
        middle_y - dy - 1.6 * dx,
        middle_x - dx + 1.6 * dy,
        middle_y - dy + 1.6 * dx,
        colour,
    )


@kernel
def _draw_tower(world: World, canvas: Canvas, tower: Tower) -> None:
    """A block in its colour, over a dot for each trait and a bar for its level.

    A dark mark's place is its targeting, and a gold edge is a boost.
    """
    config, x, y = world.config, tower.x - 0.5, tower.y - 0.5
    colour = world.tower_stats[stats_index(config, tower.kind, 1)].observed_colour
    rect(canvas, x, y, 1.0, 1.0, BACKDROP)
    rect(canvas, x, y, 5 / 6, 3 / 6, in_grey(colour, _shade(tower.kind, config.tower_kinds)))
    rect(canvas, x, y + 4 / 6, tower.level / config.max_level, 1 / 6, WHITE)
    if config.shows_targeting:
        rect(canvas, x + tower.targeting / 6, y, 2 / 6, 1 / 6, BACKDROP)
    for trait in range(len(TRAIT_COLOURS)):
        if has_trait(stats_of(world, tower), trait):
            rect(canvas, x + trait / 6, y + 3 / 6, 1 / 6, 1 / 6, TRAIT_COLOURS[trait])
    if tower.power * tower.haste > 1:
        rect(canvas, x + 5 / 6, y, 1 / 6, 3 / 6, GOLD)


@kernel
def _draw_enemy(world: World, canvas: Canvas, enemy: Enemy) -> None:
    kind, (x, y) = world.enemy_stats[enemy.kind], position(enemy)
    if enemy.birth_order:
        angle = (enemy.birth_order + enemy.kind) * GOLDEN_ANGLE
        x, y = x + SCATTER * math.cos(angle), y + SCATTER * math.sin(angle)
    health, now = max(enemy.hp / enemy.full_hp, 0.0), world.episode.ticks
    chilled, radius = now < enemy.slowed_until, kind.radius + 0.08
    if enemy.layer == AIR:
        ellipse(canvas, x, y, radius + 0.45, 0.14, SKY)
    circle(canvas, x, y, radius + 0.12, CHILLED if chilled else BACKDROP)
    colour = in_grey(kind.observed_colour, _shade(enemy.kind, len(world.enemy_stats)))
    circle(canvas, x, y, radius, colour)
    if is_poisoned(world, enemy):
        circle(canvas, x, y + radius, 0.17, VENOM)
    if kind.immune_to_slow:
        circle(canvas, x - radius, y, 0.13, WARMTH)
    if kind.immune_to_poison:
        circle(canvas, x + radius, y, 0.13, VENOM)
    if kind.heals > 0 or kind.regeneration > 0 or kind.children > 0:
        circle(canvas, x, y, 0.12, BACKDROP if kind.children else MENDING)
    box(canvas, x - 0.4, y - radius - 0.25, 0.8 * health, 1 / 6, 0.0, HEALTH)


@kernel
def _shade(kind: int, kinds: int) -> int:
    """In grey, the kinds are evenly apart and brighter than the ground."""
    return 250 - 120 * int(kind) // max(kinds - 1, 1)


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
