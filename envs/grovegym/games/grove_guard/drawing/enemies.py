"""Enemies, with a mark for each trait. Lengths are in cells."""

import math

from grovegym.engine.jit import kernel
from grovegym.games.grove_guard.drawing.palette import BACKDROP, INK, SKY, VENOM, shade
from grovegym.games.grove_guard.simulation.board import walker
from grovegym.games.grove_guard.simulation.geometry import position
from grovegym.games.grove_guard.simulation.health import HEAL_TICKS, is_poisoned
from grovegym.games.grove_guard.state import AIR, Enemy, EnemyStats, World
from grovegym.render.canvas import OBSERVATION, WHITE, Canvas, faded, in_grey
from grovegym.render.shapes import box, circle, ellipse, line, ring, triangle

CHILLED, HEALTH, MENDING, WARMTH = 0x90CAF9, 0x76FF03, 0xFF80AB, 0xFF9100
SCATTER = 0.2  # those that one enemy split into share a spot, and are drawn around it
GOLDEN_ANGLE = 2.4  # radians; any number of points this far apart spread evenly


@kernel
def draw_enemy(world: World, canvas: Canvas, enemy: Enemy) -> None:
    kind, (x, y) = world.enemy_stats[enemy.kind], position(enemy)
    if enemy.birth_order:
        angle = (enemy.birth_order + enemy.kind) * GOLDEN_ANGLE
        x, y = x + SCATTER * math.cos(angle), y + SCATTER * math.sin(angle)
    health, now = max(enemy.hp / enemy.full_hp, 0.0), world.episode.ticks
    chilled, radius = now < enemy.slowed_until, kind.radius
    if canvas.purpose == OBSERVATION:
        radius += 0.08
        if enemy.layer == AIR:
            ellipse(canvas, x, y, radius + 0.45, 0.14, SKY)
        circle(canvas, x, y, radius + 0.12, in_grey(0x2060FF, 60) if chilled else BACKDROP)
        colour = in_grey(kind.observed_colour, shade(enemy.kind, len(world.enemy_stats)))
        circle(canvas, x, y, radius, colour)
        if is_poisoned(world, enemy):
            circle(canvas, x, y + radius, 0.17, VENOM)
        if kind.immune_to_slow:
            circle(canvas, x - radius, y, 0.13, in_grey(WARMTH, 100))
        if kind.immune_to_poison:
            circle(canvas, x + radius, y, 0.13, VENOM)
        if kind.heals > 0 or kind.regeneration > 0 or kind.children > 0:
            circle(canvas, x, y, 0.12, BACKDROP if kind.children else in_grey(MENDING, 80))
        box(canvas, x - 0.4, y - radius - 0.25, 0.8 * health, 1 / 6, 0.0, in_grey(HEALTH, 255))
        return
    if enemy.layer == AIR:
        _draw_wings(canvas, x, y, radius, math.sin(now / 3))
    circle(canvas, x, y, radius + 0.02, INK)
    circle(canvas, x, y, radius - 0.02, CHILLED if chilled else kind.colour)
    _draw_traits(canvas, kind, x, y)
    for bubble in range(3 * is_poisoned(world, enemy)):
        rise = (now / 40 + bubble / 3) % 1
        circle(canvas, x + (bubble - 1) * 0.7 * radius, y + radius * (1 - 1.6 * rise), 0.075, INK)
        circle(canvas, x + (bubble - 1) * 0.7 * radius, y + radius * (1 - 1.6 * rise), 0.055, VENOM)
    box(canvas, x - radius, y - radius - 0.14, 2 * radius, 0.08, 0.0, INK)
    box(canvas, x - radius, y - radius - 0.14, 2 * radius * health, 0.08, 0.0, HEALTH)


@kernel
def _draw_wings(canvas: Canvas, x: float, y: float, radius: float, flap: float) -> None:
    ellipse(canvas, x, y + radius + 0.2, radius, 0.08, faded(INK, 0.35))
    for side in (-1.0, 1.0):
        tip_x, tip_y = x + side * (radius + 0.28), y - 0.1 + 0.14 * flap
        triangle(canvas, x, y - 0.7 * radius, x, y + 0.8 * radius, tip_x, tip_y, SKY)


@kernel
def _draw_traits(canvas: Canvas, kind: EnemyStats, x: float, y: float) -> None:
    """A rim in each colour that it resists, dots if it splits, and a cross if it mends."""
    radius = kind.radius
    if kind.immune_to_slow:
        ring(canvas, x, y, radius + 0.03, 0.05, WARMTH)
    if kind.immune_to_poison:
        ring(canvas, x, y, radius - 0.05, 0.05, VENOM)
    dots = min(kind.children, 5)
    for dot in range(dots):
        angle = 2 * math.pi * dot / dots
        across, down = 0.5 * radius * math.cos(angle), 0.5 * radius * math.sin(angle)
        circle(canvas, x + across, y + down, 0.22 * radius, faded(INK, 0.55))
    if kind.heals > 0 or kind.regeneration > 0:
        arm, colour = 0.45 * radius, WHITE if kind.heals > 0 else MENDING
        for width, paint in ((0.5 * radius, INK), (0.3 * radius, colour)):
            line(canvas, x - arm, y, x + arm, y, width, paint)
            line(canvas, x, y - arm, x, y + arm, width, paint)


@kernel
def draw_healing(world: World, canvas: Canvas) -> None:
    """A ring that spreads from each healer to the edge of its range."""
    spread = (world.episode.ticks - world.state.wave_started_at) / (4 * HEAL_TICKS) % 1
    for place in range(world.state.walker_count):
        kind = world.enemy_stats[walker(world, place).kind]
        if kind.heals > 0:
            x, y = position(walker(world, place))
            ring(canvas, x, y, kind.heal_range * spread, 0.05, faded(WHITE, 0.8 - 0.6 * spread))
