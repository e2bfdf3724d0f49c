"""Grove Guard's board, with the original's colours and proportions. Lengths are in cells."""

import math

from grovegym.engine.jit import kernel
from grovegym.games.grove_guard.board import cell_index, position, stats_index, walker
from grovegym.games.grove_guard.flight import whereabouts
from grovegym.games.grove_guard.state import DT, NONE, PATH, ROCK, Enemy, Tower, World
from grovegym.games.grove_guard.targeting import pick_target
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

BACKDROP = in_grey(0x13201A, 1)
LAWN, OTHER_LAWN, SAND = in_grey(0x43833F, 45), in_grey(0x3E7A3F, 38), in_grey(0xC9A96E, 95)
STONE, STONE_LIGHT = in_grey(0x6D7772, 12), 0x929C96
BASE, INK, CHILLED, BLAST, HEALTH = 0x24302A, 0x1B1B1B, 0x90CAF9, 0xFFB74D, 0x76FF03
LIVES, GOLD, WAVES = in_grey(0xFF8A80, 255), in_grey(0xFFD54F, 200), in_grey(0xEEF5E9, 150)

BLAST_SECONDS = 0.25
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
            _draw_tower_for_agent(world, canvas, world.towers[index])
        else:
            _draw_tower(world, canvas, world.towers[index])
    for place in range(world.state.walker_count):
        _draw_enemy(world, canvas, walker(world, place))
    if canvas.purpose == OBSERVATION:
        _draw_gauges(world, canvas, strip)
    else:
        _draw_fire(world, canvas)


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
    _mark_end(world, canvas, 0, INK)
    _mark_end(world, canvas, world.state.corner_count - 1, LIVES)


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
def _draw_tower(world: World, canvas: Canvas, tower: Tower) -> None:
    x, y, aim_x, aim_y = float(tower.x), float(tower.y), tower.aim_x, tower.aim_y
    target = pick_target(world, tower)
    if target != NONE:
        target_x, target_y = position(world.enemies[target])
        aim_x, aim_y = target_x - x, target_y - y
    reach = 0.34 / max(math.sqrt(aim_x**2 + aim_y**2), 1e-9)
    colour = world.tower_stats[stats_index(world.config, tower.kind, 1)].colour
    circle(canvas, x, y, 0.38, BASE)
    circle(canvas, x, y, 0.28, colour)
    line(canvas, x, y, x + aim_x * reach, y + aim_y * reach, 0.14, INK)
    spacing = min(0.2, 0.8 / world.config.max_level)
    first = x - spacing * (world.config.max_level - 1) / 2
    for pip in range(tower.level):
        circle(canvas, first + pip * spacing, y + 0.38, 0.3 * spacing, WHITE)


@kernel
def _draw_tower_for_agent(world: World, canvas: Canvas, tower: Tower) -> None:
    """A block in its colour, over a bar for its level. A dark mark's place is its targeting."""
    config, x, y = world.config, tower.x - 0.5, tower.y - 0.5
    colour = world.tower_stats[stats_index(config, tower.kind, 1)].colour
    rect(canvas, x, y, 1.0, 1.0, BACKDROP)
    rect(canvas, x, y, 5 / 6, 3 / 6, in_grey(colour, _shade(tower.kind, config.tower_kinds)))
    rect(canvas, x, y + 4 / 6, tower.level / config.max_level, 1 / 6, WHITE)
    if config.shows_targeting:
        rect(canvas, x + tower.targeting / 6, y, 2 / 6, 1 / 6, BACKDROP)


@kernel
def _shade(kind: int, kinds: int) -> int:
    """In grey, the kinds are evenly apart and brighter than the ground."""
    return 250 - 120 * int(kind) // max(kinds - 1, 1)


@kernel
def _draw_enemy(world: World, canvas: Canvas, enemy: Enemy) -> None:
    kind, (x, y) = world.enemy_stats[enemy.kind], position(enemy)
    health = max(enemy.hp / (kind.hp * world.waves[world.state.wave - 1].hp_scale), 0.0)
    chilled, radius = world.episode.ticks < enemy.slowed_until, kind.radius
    if canvas.purpose == OBSERVATION:
        radius += 0.08
        circle(canvas, x, y, radius + 0.12, in_grey(0x2060FF, 60) if chilled else BACKDROP)
        circle(
            canvas, x, y, radius, in_grey(kind.colour, _shade(enemy.kind, len(world.enemy_stats)))
        )
        box(canvas, x - 0.4, y - radius - 0.25, 0.8 * health, 1 / 6, 0.0, in_grey(HEALTH, 255))
        return
    circle(canvas, x, y, radius + 0.02, INK)
    circle(canvas, x, y, radius - 0.02, CHILLED if chilled else kind.colour)
    box(canvas, x - radius, y - radius - 0.14, 2 * radius, 0.08, 0.0, INK)
    box(canvas, x - radius, y - radius - 0.14, 2 * radius * health, 0.08, 0.0, HEALTH)


@kernel
def _draw_fire(world: World, canvas: Canvas) -> None:
    state = world.state
    for index in range(state.shot_count):
        shot = world.shots[index]
        x, y, _, _ = whereabouts(world, shot, world.episode.ticks)
        circle(canvas, x, y, 0.07, world.tower_stats[shot.stats].colour)
    if not (state.wave_active or world.config.live):
        return  # between turns the clock stands still, and a blast would never fade
    for index in range(min(state.blasts_seen, len(world.blasts))):
        blast = world.blasts[index]
        left = BLAST_SECONDS - (world.episode.ticks - blast.at) * DT
        if left > 0:
            radius = blast.radius * (1.2 - 2 * left)
            ring(canvas, blast.x, blast.y, radius, 0.04, faded(BLAST, left / BLAST_SECONDS))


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


DRAWING = Drawing(draw, (800, 560), _board_size, "grovegym.games.grove_guard.view:GroveGuardView")
