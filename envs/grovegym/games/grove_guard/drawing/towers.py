"""Towers, with a badge for each trait, and their fire. Lengths are in cells."""

import math

from grovegym.engine.jit import kernel
from grovegym.games.grove_guard.drawing.palette import BACKDROP, GOLD, INK, SKY, SPARK, VENOM, shade
from grovegym.games.grove_guard.simulation.board import stats_index, stats_of
from grovegym.games.grove_guard.simulation.geometry import position
from grovegym.games.grove_guard.simulation.schedule import shot_position
from grovegym.games.grove_guard.simulation.targeting import pick_target
from grovegym.games.grove_guard.state import (
    AIR,
    BLAST,
    DT,
    GROUND,
    NONE,
    STRAY,
    Flash,
    Tower,
    TowerStats,
    World,
)
from grovegym.render.canvas import WHITE, Canvas, faded, in_grey
from grovegym.render.shapes import circle, diamond, line, rect, ring, triangle

BASE, FIRE, EARTH = 0x24302A, 0xFFB74D, in_grey(0xD7A15F, 160)
FLASH_SECONDS, SHOT_RADIUS = 0.25, 0.07
POISONS, CHAINS, AIR_ONLY, GROUND_ONLY, PIERCES, SUPPORTS = range(6)
BADGE_COLOURS = VENOM, SPARK, SKY, EARTH, WHITE, GOLD


@kernel
def draw_tower(world: World, canvas: Canvas, tower: Tower) -> None:
    x, y, stats = float(tower.x), float(tower.y), stats_of(world, tower)
    if _has(stats, SUPPORTS):
        ring(canvas, x, y, tower.range, 0.04, faded(GOLD, 0.4))
    if tower.power * tower.haste > 1:
        circle(canvas, x, y, 0.44, GOLD)
    circle(canvas, x, y, 0.38, BASE)
    circle(canvas, x, y, 0.28, stats.colour)
    if tower.layers:
        _draw_barrel(world, canvas, tower)
    else:
        ring(canvas, x, y, 0.14, 0.06, INK)
    spacing = min(0.2, 0.8 / world.config.max_level)
    first = x - spacing * (world.config.max_level - 1) / 2
    for pip in range(tower.level):
        circle(canvas, first + pip * spacing, y + 0.38, 0.3 * spacing, WHITE)
    left = x - 0.34
    for trait in range(len(BADGE_COLOURS)):
        if _has(stats, trait):
            _draw_badge(canvas, trait, left, y - 0.34)
            left += 0.23


@kernel
def _has(stats: TowerStats, trait: int) -> bool:
    return (
        stats.poison > 0,
        stats.chain > 0,
        stats.layers == AIR,
        stats.layers == GROUND,
        stats.ignores_armour,
        stats.boost_damage + stats.boost_rate > 0,
    )[trait]


@kernel
def _draw_barrel(world: World, canvas: Canvas, tower: Tower) -> None:
    x, y, aim_x, aim_y = float(tower.x), float(tower.y), tower.aim_x, tower.aim_y
    target = pick_target(world, tower)
    if target != NONE:
        target_x, target_y = position(world.enemies[target])
        aim_x, aim_y = target_x - x, target_y - y
    reach = 0.34 / max(math.sqrt(aim_x**2 + aim_y**2), 1e-9)
    line(canvas, x, y, x + aim_x * reach, y + aim_y * reach, 0.14, INK)


@kernel
def _draw_badge(canvas: Canvas, trait: int, x: float, y: float) -> None:
    colour = BADGE_COLOURS[trait]
    circle(canvas, x, y, 0.145, INK)
    if trait == POISONS:
        circle(canvas, x, y + 0.03, 0.07, colour)
        triangle(canvas, x, y - 0.12, x - 0.06, y, x + 0.06, y, colour)
    elif trait == CHAINS:
        triangle(canvas, x + 0.04, y - 0.13, x - 0.08, y + 0.03, x + 0.02, y + 0.03, colour)
        triangle(canvas, x - 0.04, y + 0.13, x + 0.08, y - 0.03, x - 0.02, y - 0.03, colour)
    elif trait == PIERCES:
        diamond(canvas, x, y, 0.06, 0.12, colour)
    elif trait == SUPPORTS:
        line(canvas, x - 0.07, y, x + 0.07, y, 0.05, colour)
        line(canvas, x, y - 0.07, x, y + 0.07, 0.05, colour)
    else:
        tip = -0.1 if trait == AIR_ONLY else 0.1
        triangle(canvas, x, y + tip, x - 0.1, y - 0.7 * tip, x + 0.1, y - 0.7 * tip, colour)


@kernel
def draw_tower_for_agent(world: World, canvas: Canvas, tower: Tower) -> None:
    """A block in its colour, over a dot for each trait and a bar for its level.

    A dark mark's place is its targeting, and a gold edge is a boost.
    """
    config, x, y = world.config, tower.x - 0.5, tower.y - 0.5
    colour = world.tower_stats[stats_index(config, tower.kind, 1)].observed_colour
    rect(canvas, x, y, 1.0, 1.0, BACKDROP)
    rect(canvas, x, y, 5 / 6, 3 / 6, in_grey(colour, shade(tower.kind, config.tower_kinds)))
    rect(canvas, x, y + 4 / 6, tower.level / config.max_level, 1 / 6, WHITE)
    if config.shows_targeting:
        rect(canvas, x + tower.targeting / 6, y, 2 / 6, 1 / 6, BACKDROP)
    for trait in range(len(BADGE_COLOURS)):
        if _has(stats_of(world, tower), trait):
            rect(canvas, x + trait / 6, y + 3 / 6, 1 / 6, 1 / 6, BADGE_COLOURS[trait])
    if tower.power * tower.haste > 1:
        rect(canvas, x + 5 / 6, y, 1 / 6, 3 / 6, GOLD)


@kernel
def draw_fire(world: World, canvas: Canvas) -> None:
    state = world.state
    for index in range(state.shot_count):
        x, y = shot_position(world, world.shots[index])
        circle(canvas, x, y, SHOT_RADIUS, world.tower_stats[world.shots[index].stats].colour)
    if not (state.wave_active or world.config.live):
        return  # between turns the clock stands still, and a flash would never fade
    for index in range(min(state.flashes, len(world.flashes))):
        _draw_flash(world, canvas, world.flashes[index])


@kernel
def _draw_flash(world: World, canvas: Canvas, flash: Flash) -> None:
    weapon, age = world.tower_stats[flash.stats], world.episode.ticks - flash.at
    dx, dy, opacity = flash.to_x - flash.x, flash.to_y - flash.y, 1 - age * DT / FLASH_SECONDS
    if flash.kind == STRAY:
        flown = (age + 1) * world.config.shot_stride / max(math.sqrt(dx * dx + dy * dy), 1e-9)
        if flown < 1:
            circle(canvas, flash.x + flown * dx, flash.y + flown * dy, SHOT_RADIUS, weapon.colour)
    elif opacity > 0 and flash.kind == BLAST:
        radius = weapon.splash * (1.2 - opacity / 2)
        ring(canvas, flash.x, flash.y, radius, 0.04, faded(FIRE, opacity))
    elif opacity > 0:
        _draw_jump(canvas, flash, weapon.colour, opacity)


@kernel
def _draw_jump(canvas: Canvas, flash: Flash, colour: int, opacity: float) -> None:
    dx, dy = flash.to_x - flash.x, flash.to_y - flash.y
    x, y = flash.x, flash.y
    for along, aside in ((0.35, 0.15), (0.65, -0.15), (1.0, 0.0)):  # a zigzag
        next_x, next_y = flash.x + along * dx - aside * dy, flash.y + along * dy + aside * dx
        line(canvas, x, y, next_x, next_y, 0.12, faded(colour, opacity))
        line(canvas, x, y, next_x, next_y, 0.05, faded(WHITE, opacity))
        x, y = next_x, next_y
