"""Towers are square buildings, and this is how they and their fire look. Lengths are in cells.

What stands on top shows a tower's main trait, and badges its others. Its base and pennant go by
its place in the rules, so no two kinds look alike, whatever their colours.
"""

import math

from grovegym.engine.jit import kernel
from grovegym.games.grove_guard.drawing.palette import GOLD, INK, label
from grovegym.games.grove_guard.drawing.sprites import pose, sprites, stamp
from grovegym.games.grove_guard.simulation.board import stats_index, stats_of
from grovegym.games.grove_guard.simulation.geometry import position
from grovegym.games.grove_guard.simulation.schedule import shot_position
from grovegym.games.grove_guard.simulation.schedule.forecasts import whereabouts
from grovegym.games.grove_guard.simulation.targeting import pick_target
from grovegym.games.grove_guard.state import (
    AIR,
    BLAST,
    DT,
    GROUND,
    NONE,
    STRAY,
    Flash,
    Shot,
    Tower,
    TowerStats,
    World,
)
from grovegym.render.canvas import WHITE, Canvas, faded, mixed
from grovegym.render.shapes import box, circle, diamond, line, ring

BASES, PENNANTS, BADGES = sprites("bases"), sprites("pennants"), sprites("badges")
BOW, REPEATER, CANNON, RIFLE, ROCKETS, HAMMER = sprites("weapons")
CRYSTAL, FLASK, COIL, TOTEM, MORTAR = sprites("shrines")
POISONS, CHAINS, AIR_ONLY, GROUND_ONLY, PIERCES, SUPPORTS, STUNS, KEEPS_OFF, SLOWS, BLASTS = range(
    10
)
# A tower's main trait is the first of these that it has.
MAIN_TRAITS = KEEPS_OFF, STUNS, CHAINS, POISONS, SLOWS, AIR_ONLY, BLASTS, SUPPORTS, PIERCES
MAIN_SPRITES = MORTAR, HAMMER, COIL, FLASK, CRYSTAL, ROCKETS, CANNON, TOTEM, RIFLE
RAPID = 3  # shots a second
(GEM,) = sprites("marks", "gem")
FIRE, TOO_NEAR, ICE = 0xFFB74D, 0xE5484D, 0xB3E5FC
FLASH_SECONDS, RECOIL_TICKS = 0.25, 10


@kernel
def has_trait(stats: TowerStats, trait: int) -> bool:
    return (
        stats.poison > 0,
        stats.chain > 0,
        stats.layers == AIR,
        stats.layers == GROUND,
        stats.ignores_armour,
        stats.boost_damage + stats.boost_rate > 0,
        stats.stun_ticks > 0,
        stats.min_range > 0,
        stats.slow_ticks > 0,
        stats.splash > 0,
    )[trait]


@kernel
def draw_towers(world: World, canvas: Canvas) -> None:
    for index in range(world.state.tower_count):
        tower = world.towers[index]
        x, y = float(tower.x), float(tower.y)
        if has_trait(stats_of(world, tower), SUPPORTS):
            ring(canvas, x, y, tower.range, 0.035, faded(GOLD, 0.5))
        if tower.min_range > 0:
            ring(canvas, x, y, tower.min_range, 0.035, faded(TOO_NEAR, 0.55))
        if tower.power * tower.haste > 1:
            box(canvas, x - 0.49, y - 0.47, 0.98, 0.98, 0.14, GOLD)
    for index in range(world.state.tower_count):
        _draw_tower(world, canvas, world.towers[index])


@kernel
def _draw_tower(world: World, canvas: Canvas, tower: Tower) -> None:
    x, y, aim_x, aim_y = float(tower.x), float(tower.y), tower.aim_x, tower.aim_y
    target = pick_target(world, tower) if tower.layers else NONE
    if target != NONE:
        target_x, target_y = position(world, world.enemies[target])
        aim_x, aim_y = target_x - x, target_y - y
    since_shot = world.episode.ticks - (tower.ready_at - tower.reload_ticks)
    has_fired = tower.ready_at > 0 and world.state.wave_active
    recoil = min(max(1 - since_shot / RECOIL_TICKS, 0.0), 1.0) if has_fired else 0.0
    draw_building(world, canvas, tower.kind, tower.level, x, y, aim_x, aim_y, recoil)
    spacing = min(0.19, 0.7 / tower.level)
    for pip in range(tower.level):
        pip_x = x + spacing * (pip - (tower.level - 1) / 2)
        diamond(canvas, pip_x, y + 0.37, 0.105, 0.115, INK)
        diamond(canvas, pip_x, y + 0.37, 0.07, 0.08, GOLD)


@kernel
def draw_building(
    world: World,
    canvas: Canvas,
    kind: int,
    level: int,
    x: float,
    y: float,
    aim_x: float,
    aim_y: float,
    recoil: float,
) -> None:
    """Its top grows with its level. `recoil` is 1 as it fires, and 0 at rest."""
    first = world.tower_stats[stats_index(world.config, kind, 1)]
    stats = world.tower_stats[stats_index(world.config, kind, level)]
    main, top = NONE, REPEATER if first.rate >= RAPID else BOW
    for place in range(len(MAIN_TRAITS) - 1, -1, -1):
        if has_trait(stats, MAIN_TRAITS[place]):
            main, top = MAIN_TRAITS[place], MAIN_SPRITES[place]
    stamp(canvas, BASES[kind % len(BASES)], x, y, 0.5, stats.colour)
    stamp(canvas, PENNANTS[kind // len(BASES) % len(PENNANTS)], x, y, 0.5, stats.colour)
    size, reach = 0.6 - 0.12 / level, math.sqrt(aim_x**2 + aim_y**2)
    if top >= CRYSTAL or reach == 0:
        dx, dy = size * (1 + 0.12 * recoil), 0.0
    else:
        dx, dy = size * aim_x / reach, size * aim_y / reach
    kick = 0.1 * recoil * (top < CRYSTAL)
    pose(canvas, top, x - kick * dx, y - 0.05 - kick * dy, dx, dy, stats.colour, recoil)
    if stats.damage_type:
        stamp(canvas, GEM, x + 0.37, y + 0.25, 0.12, label(stats.damage_type - 1))
    if stats.own_slow:  # a gauge of the speed that it takes away
        box(canvas, x + 0.3, y - 0.2, 0.15, 0.32, 0.03, INK)
        height = 0.28 * (1 - stats.own_slow)
        box(canvas, x + 0.325, y + 0.1 - height, 0.1, height, 0.0, ICE)
    badges = 0
    for trait in range(len(BADGES)):
        if trait != main and has_trait(stats, trait):
            left, down = x - 0.36 + 0.22 * (badges // 4), y - 0.36 + 0.22 * (badges % 4)
            stamp(canvas, BADGES[trait], left, down, 0.11, stats.colour)
            badges += 1


@kernel
def draw_fire(world: World, canvas: Canvas) -> None:
    state = world.state
    for index in range(state.shot_count):
        shot = world.shots[index]
        x, y = shot_position(world, shot)
        _draw_shot(canvas, world.tower_stats[shot.stats], x, y)
    if not (state.wave_active or world.config.live):
        return  # between turns the clock stands still, and a flash would never fade
    for index in range(min(state.flashes, len(world.flashes))):
        flash = world.flashes[index]
        if flash.kind == STRAY:
            _draw_stray(world, canvas, world.strays[index], flash.at)
        else:
            _draw_flash(world, canvas, flash)


@kernel
def _draw_stray(world: World, canvas: Canvas, shot: Shot, lost_at: int) -> None:
    """It flies on to where it last saw its target."""
    x, y, to_x, to_y = whereabouts(world, shot, lost_at - 1)
    dx, dy, ticks = to_x - x, to_y - y, world.episode.ticks - lost_at + 1
    flown = ticks * world.config.shot_stride / max(math.sqrt(dx * dx + dy * dy), 1e-9)
    if flown < 1:
        _draw_shot(canvas, world.tower_stats[shot.stats], x + flown * dx, y + flown * dy)


@kernel
def _draw_shot(canvas: Canvas, weapon: TowerStats, x: float, y: float) -> None:
    radius = 0.09 if weapon.splash > 0 else 0.06
    circle(canvas, x, y, radius + 0.022, INK)
    circle(
        canvas, x, y, radius, label(weapon.damage_type - 1) if weapon.damage_type else weapon.colour
    )
    circle(canvas, x - radius / 4, y - radius / 4, radius / 2.5, WHITE)


@kernel
def _draw_flash(world: World, canvas: Canvas, flash: Flash) -> None:
    weapon, age = world.tower_stats[flash.stats], world.episode.ticks - flash.at
    opacity = 1 - age * DT / FLASH_SECONDS
    if opacity > 0 and flash.kind == BLAST:
        colour = mixed(weapon.colour, WHITE, 0.4) if weapon.slow_ticks else FIRE
        radius = weapon.splash * (1 - 0.6 * opacity**2)
        ring(canvas, flash.x, flash.y, radius, 0.03 + 0.08 * opacity, faded(colour, opacity))
        circle(canvas, flash.x, flash.y, 0.3 * opacity, faded(mixed(colour, WHITE, 0.6), 0.8))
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
