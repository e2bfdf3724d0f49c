"""Pixel observations: plain marks that stay apart at six pixels a cell, and in grey.

Trained policies depend on every value here. Lengths are in cells.
"""

import math

from grovegym.engine.jit import kernel
from grovegym.games.grove_guard.drawing.palette import BACKDROP, GOLD, INK, LIVES, SKY, label
from grovegym.games.grove_guard.drawing.towers import has_trait
from grovegym.games.grove_guard.simulation.board import (
    cell_index,
    entrance_of,
    exit_of,
    hp_of,
    stats_index,
    stats_of,
    walker,
)
from grovegym.games.grove_guard.simulation.geometry import position
from grovegym.games.grove_guard.simulation.health import damage_factor, is_poisoned
from grovegym.games.grove_guard.simulation.pace import is_stunned, pace_of
from grovegym.games.grove_guard.state import AIR, GRASS, PATH, ROCK, Enemy, Point, Tower, World
from grovegym.render.canvas import WHITE, Canvas, bottom_of, in_grey, mixed, right_of, showing
from grovegym.render.shapes import box, circle, ellipse, gradient, line, rect, ring, triangle

LAWN, OTHER_LAWN, SAND = in_grey(0x43833F, 45), in_grey(0x3E7A3F, 38), in_grey(0xC9A96E, 95)
STONE, WAVES, HEALTH = in_grey(0x6D7772, 12), in_grey(0xEEF5E9, 150), in_grey(0x76FF03, 255)
VENOM, SPARK, EARTH = in_grey(0xB2FF1A, 110), in_grey(0xFFF59D, 230), in_grey(0xD7A15F, 160)
CHILLED, MENDING, WARMTH = in_grey(0x2060FF, 60), in_grey(0xFF80AB, 80), in_grey(0xFF9100, 100)
PLOT = in_grey(0x7FB069, 70)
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
            if config.plot_count and cell.ground == GRASS:
                rect(canvas, x - 0.5, y - 0.5, 5 / 6, 5 / 6, PLOT)
            if cell.ground == ROCK:
                box(canvas, x - 0.4, y - 0.32, 0.8, 0.68, 0.28, STONE)
            elif cell.on_route and config.maze:
                circle(canvas, x, y, 0.2, SAND)
            if config.route_count > 1:
                _mark_routes(world, canvas, int(cell.routes), x - 0.5, y - 0.5)
    for route in range(config.route_count if config.has_flyers else 0):
        _draw_flight_line(canvas, entrance_of(world, route), exit_of(world, route))
    for route in range(config.route_count):
        _mark_end(world, canvas, entrance_of(world, route), -0.2, INK)
        _mark_end(world, canvas, exit_of(world, route), 0.2, LIVES)


@kernel
def _mark_routes(world: World, canvas: Canvas, routes: int, x: float, y: float) -> None:
    """Each path has its own colour, and its own pixel in the cells that it takes."""
    for route in range(world.config.route_count):
        if routes >> route & 1:
            column, row = 1 + 3 * route % 4, 1 + (3 * route + route // 4) % 4
            rect(canvas, x + column / 6, y + row / 6, 1 / 6, 1 / 6, label(route))


@kernel
def _draw_flight_line(canvas: Canvas, start: Point, end: Point) -> None:
    dashes = math.ceil(math.sqrt((end.x - start.x) ** 2 + (end.y - start.y) ** 2) / DASH)
    dx, dy = (end.x - start.x) / dashes, (end.y - start.y) / dashes
    for dash in range(dashes):
        x, y = start.x + dash * dx, start.y + dash * dy
        line(canvas, x, y, x + dx / 2, y + dy / 2, 0.17, SKY)


@kernel
def _mark_end(world: World, canvas: Canvas, end: Point, size: float, colour: int) -> None:
    """An arrow where enemies cross the board's edge, or a gate for an end that is inside it."""
    config = world.config
    x, y = min(max(end.x, 0), config.width - 1), min(max(end.y, 0), config.height - 1)
    out_x, out_y = float(end.x - x), float(end.y - y)
    if out_x == 0 and out_y == 0:
        ring(canvas, float(x), float(y), 0.36, 0.14, colour)
        return
    middle_x, middle_y = x + 0.32 * out_x, y + 0.32 * out_y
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

    A dark mark's place is its targeting, and a gold edge is a boost. The last row has its stun,
    its least range, its own slow and its kind of damage.
    """
    config, x, y = world.config, tower.x - 0.5, tower.y - 0.5
    stats = stats_of(world, tower)
    colour = world.tower_stats[stats_index(config, tower.kind, 1)].observed_colour
    rect(canvas, x, y, 1.0, 1.0, BACKDROP)
    rect(canvas, x, y, 5 / 6, 3 / 6, in_grey(colour, _shade(tower.kind, config.tower_kinds)))
    rect(canvas, x, y + 4 / 6, tower.level / config.max_level, 1 / 6, WHITE)
    if config.shows_targeting:
        rect(canvas, x + tower.targeting / 6, y, 2 / 6, 1 / 6, BACKDROP)
    for trait in range(len(TRAIT_COLOURS)):
        if has_trait(stats, trait):
            rect(canvas, x + trait / 6, y + 3 / 6, 1 / 6, 1 / 6, TRAIT_COLOURS[trait])
    if tower.power * tower.haste > 1:
        rect(canvas, x + 5 / 6, y, 1 / 6, 3 / 6, GOLD)
    if stats.stun_ticks:
        rect(canvas, x, y + 5 / 6, 1 / 6, 1 / 6, SPARK)
    if stats.min_range:
        rect(
            canvas, x + 1 / 6, y + 5 / 6, 1 / 6, 1 / 6, _lit(WARMTH, stats.min_range / stats.range)
        )
    if stats.own_slow:
        rect(canvas, x + 2 / 6, y + 5 / 6, 1 / 6, 1 / 6, _lit(CHILLED, 1 - stats.own_slow))
    if stats.damage_type:
        rect(canvas, x + 3 / 6, y + 5 / 6, 2 / 6, 1 / 6, label(stats.damage_type - 1))


@kernel
def _draw_enemy(world: World, canvas: Canvas, enemy: Enemy) -> None:
    kind, (x, y) = world.enemy_stats[enemy.kind], position(world, enemy)
    if enemy.birth_order:
        angle = (enemy.birth_order + enemy.kind) * GOLDEN_ANGLE
        x, y = x + SCATTER * math.cos(angle), y + SCATTER * math.sin(angle)
    health, now = max(hp_of(world, enemy) / enemy.full_hp, 0.0), world.episode.ticks
    chilled, radius = now < enemy.slowed_until, kind.radius + 0.08
    if enemy.layer == AIR:
        ellipse(canvas, x, y, radius + 0.45, 0.14, SKY)
    rim = CHILLED if chilled else BACKDROP
    if is_stunned(world, enemy):
        rim = SPARK
    elif chilled and len(world.strong_slows):
        rim = _lit(CHILLED, 0.6 * (1 - pace_of(world, enemy)[0] / kind.stride))
    circle(canvas, x, y, radius + 0.12, rim)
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
    if kind.immune_to_stun:
        circle(canvas, x, y - 0.7 * radius, 0.13, EARTH)
    for damage_type in range(1, world.config.damage_types):
        factor = damage_factor(world, int(enemy.kind), damage_type)
        if factor != 1:  # a dot in one of its corners, from dark for immune to white
            across, down = 0.8 - 1.6 * (damage_type % 2), 0.8 - 1.6 * (damage_type // 2 % 2)
            tint = mixed(BACKDROP, label(damage_type - 1), 0.3 + 0.7 * factor)
            circle(
                canvas,
                x + across * radius,
                y + down * radius,
                0.14,
                _lit(tint, 1 - 1 / max(factor, 1.0)),
            )
    if world.config.route_count > 1:
        box(canvas, x - 0.25, y + radius + 0.08, 0.5, 1 / 6, 0.0, label(int(enemy.route)))
    box(canvas, x - 0.4, y - radius - 0.25, 0.8 * health, 1 / 6, 0.0, HEALTH)


@kernel
def _lit(colour: int, share: float) -> int:
    """The larger a number, the whiter its mark."""
    return mixed(colour, in_grey(WHITE, 255), share)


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
