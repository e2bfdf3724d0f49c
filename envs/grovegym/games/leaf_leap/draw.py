"""Leaf Leap's picture, with the original's colours and proportions. Lengths are in px."""

import math
from collections.abc import Callable
from typing import NamedTuple

from grovegym.engine.episode import PLAYING
from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.beetles import BeetleStep, catch_up, step_among_blocks
from grovegym.games.leaf_leap.gem_goal import gems_needed, is_won_by_gems
from grovegym.games.leaf_leap.moves.air_jump import draw_air_jumps
from grovegym.games.leaf_leap.moves.wall_jump import draw_slide
from grovegym.games.leaf_leap.state import (
    BEETLE_HEIGHT,
    BEETLE_WIDTH,
    DT,
    HERO_HEIGHT,
    HERO_WIDTH,
    VIEW_HEIGHT,
    VIEW_WIDTH,
    Beetle,
    Hero,
    World,
    terrain_of,
)
from grovegym.platformer.draw import (
    OBSERVED_LEAD,
    draw_gauge,
    level_size,
    observed_view,
    visible_cells,
)
from grovegym.platformer.layout import NO_FLAG
from grovegym.platformer.pieces import AIR, BRICK, GROUND
from grovegym.platformer.terrain import TILE, Terrain, column_length, index_of, is_solid, tile_at
from grovegym.render import Drawing
from grovegym.render.canvas import (
    OBSERVATION,
    OVERVIEW,
    WHITE,
    Canvas,
    bottom_of,
    in_grey,
    right_of,
    showing,
)
from grovegym.render.shapes import box, diamond, dome, ellipse, gradient, rect, ridge, triangle

DIRT, GRASS = in_grey(0x8A5A3B, 80), in_grey(0x4CC35B, 110)
FLAG, POLE = in_grey(0xFF4F6D, 225), in_grey(0xEEEEEE, 225)
LOCKED_FLAG = in_grey(0x7D8794, 100)  # while gems are needed
PLANK, PLANK_EDGE = in_grey(0xE3B778, 135), in_grey(0x6B4423, 70)

SKY_TOP, SKY_LOW = in_grey(0x6EC6FF, 10), in_grey(0xD9F2FF, 30)
FAR_HILLS, NEAR_HILLS = 0xA9C9F0, 0x86B6DE
BRICKS, MORTAR = in_grey(0xC9733C, 125), 0x8F4A22
HERO, PUPIL = 0x2FD17A, 0x17324D
BEETLE, GEM = in_grey(0x7A3CFF, 205), in_grey(0xFFD23F, 170)
# In a few pixels the original's green is lost against the grass, its gems and pole against the sky.
OBSERVED_HERO, OBSERVED_SAFE_HERO = in_grey(0x00602C, 255), in_grey(0x0040E0, 150)
OBSERVED_GEM = in_grey(0xFFB000, 170)

SQUASH_SECONDS = 0.35
POLE_HEIGHT = 5 * TILE
HILL_STEP = 16
MOST_LIVES_SHOWN = 10
TURF = -1  # not a tile: ground with air above it

# A kernel that says how much lower to draw a body, from its middle and its feet.
Sinking = Callable[[World, float, float], float]


class Scenery(NamedTuple):
    """Colours."""

    sky_top: int
    sky_low: int
    far_hills: int
    near_hills: int
    dirt: int
    grass: int


# A picture leaves the world as it was, so it wakes only a copy of a beetle.
WOKEN, BLANK, STAND_INS = range(3)


@kernel
def draw(world: World, canvas: Canvas) -> None:
    canvas = aim_camera(world, canvas, OBSERVED_LEAD)
    draw_scenery(world, canvas)
    draw_living(world, canvas, _never_sinking, step_among_blocks)


@kernel
def _never_sinking(world: World, x: float, feet: float) -> float:
    return 0.0


@kernel
def draw_scenery(world: World, canvas: Canvas) -> Scenery:
    colours = Scenery(SKY_TOP, SKY_LOW, FAR_HILLS, NEAR_HILLS, DIRT, GRASS)
    draw_distance(world, canvas, colours)
    draw_tiles(canvas, terrain_of(world), colours)
    return colours


@kernel
def draw_distance(world: World, canvas: Canvas, colours: Scenery) -> None:
    horizon = float(world.level.rows * TILE)
    gradient(canvas, horizon - VIEW_HEIGHT, horizon, colours.sky_top, colours.sky_low)
    if canvas.purpose != OBSERVATION:
        _draw_hills(canvas, 0.2, 148.0, 120.0, colours.far_hills)
        _draw_hills(canvas, 0.5, 78.0, 70.0, colours.near_hills)


@kernel
def draw_living(world: World, canvas: Canvas, sinking: Sinking, beetle_step: BeetleStep) -> None:
    hero, seconds = world.state.hero, world.episode.ticks * DT
    _draw_gems(world, canvas, seconds)
    if not is_won_by_gems(world):
        _draw_flag(world, canvas, seconds)
    _draw_beetles(world, canvas, seconds, sinking, beetle_step)
    if world.config.has_moves:
        draw_air_jumps(world, canvas)
        draw_slide(world, canvas)
    if canvas.purpose == OBSERVATION:
        _draw_for_agent(world, canvas)
        return
    blinks = hero.invulnerable > 0 and world.episode.status == PLAYING
    if canvas.purpose == OVERVIEW or not (blinks and int(seconds * 12) % 2):
        lower = sinking(world, hero.x + HERO_WIDTH / 2, hero.y + HERO_HEIGHT)
        _draw_hero(canvas, hero, lower * hero.on_ground)


@kernel
def aim_camera(world: World, canvas: Canvas, observed_lead: float) -> Canvas:
    hero, height = world.state.hero, float(world.level.rows * TILE)
    if canvas.purpose == OVERVIEW:
        return showing(canvas, 0.0, 0.0, float(world.level.columns * TILE), height)
    # The original never looks up, and its levels never need it. Hand-made ones may.
    headroom = 220 if height > VIEW_HEIGHT else 0 if world.config.generated else 64
    top = min(height - VIEW_HEIGHT, hero.y - headroom)
    if canvas.purpose == OBSERVATION:
        return observed_view(
            canvas, hero.x + HERO_WIDTH / 2, top, float(VIEW_HEIGHT), observed_lead
        )
    return showing(canvas, world.state.camera_x, top, float(VIEW_WIDTH), float(VIEW_HEIGHT))


@kernel
def _draw_hills(canvas: Canvas, parallax: float, base: float, height: float, colour: int) -> None:
    bottom, x, y = bottom_of(canvas), canvas.left - HILL_STEP, 0.0
    while x < right_of(canvas):
        along = x + HILL_STEP - canvas.left * (1 - parallax)
        swell = math.sin(along * 0.011) * math.sin(along * 0.004 + 2)
        next_y = bottom - base - height * (0.6 + 0.4 * swell)
        ridge(canvas, x, y, x + HILL_STEP, next_y, bottom, colour)
        x, y = x + HILL_STEP, next_y


@kernel
def draw_tiles(canvas: Canvas, terrain: Terrain, colours: Scenery) -> None:
    """A run of like tiles in a row is one rectangle."""
    first, end, top, bottom = visible_cells(canvas)
    for row in range(top, bottom):
        start, run, column = first, AIR, first
        while column <= end:
            kind = tile_at(terrain, column, row)
            if column == end or not GROUND <= kind <= BRICK:
                kind = AIR
            if kind == GROUND and not AIR < tile_at(terrain, column, row - 1) <= BRICK:
                kind = TURF
            if kind != run:
                if run != AIR:
                    _draw_run(canvas, run, start, column, row, colours)
                start, run = column, kind
            column = _next_change(terrain, column, end, row)


@inlined
def _next_change(terrain: Terrain, column: int, end: int, row: int) -> int:
    """Passes over the level's columns, up to `end`, that are like this one here and just above."""
    cells, length = terrain.cells, column_length(terrain.rows)
    here, above = index_of(terrain, column, row), index_of(terrain, column, row - 1)
    tiles, last = (cells[here], cells[above]), min(end, terrain.columns) if column >= 0 else column
    column += 1
    while column < last and (cells[here + length], cells[above + length]) == tiles:
        column, here, above = column + 1, here + length, above + length
    return column


@kernel
def _draw_run(canvas: Canvas, kind: int, first: int, end: int, row: int, colours: Scenery) -> None:
    x, y, width = float(first * TILE), float(row * TILE), float((end - first) * TILE)
    rect(canvas, x, y, width, 32.0, BRICKS if kind == BRICK else colours.dirt)
    if kind == TURF:
        rect(canvas, x, y, width, 8.0, colours.grass)
    elif kind == BRICK and canvas.purpose != OBSERVATION:
        rect(canvas, x, y + 15, width, 2.0, MORTAR)
        for column in range(first, end):
            upper = 8.0 if column % 2 else 22.0
            rect(canvas, column * TILE + upper, y, 2.0, 15.0, MORTAR)
            rect(canvas, column * TILE + 30 - upper, y + 17, 2.0, 15.0, MORTAR)


@kernel
def _draw_gems(world: World, canvas: Canvas, seconds: float) -> None:
    gems, (first_column, end_column, _, _) = world.gems, visible_cells(canvas)
    first = world.state.next_gem
    while first > 0 and gems[first - 1].column >= first_column:
        first -= 1
    for index in range(first, world.level.gem_count):
        if gems[index].column >= end_column:
            break
        if world.gems_taken[index]:
            continue
        x, y = (gems[index].column + 0.5) * TILE, (gems[index].row + 0.5) * TILE
        if canvas.purpose == OBSERVATION:
            rect(canvas, x - 7, y - 7, 14.0, 14.0, OBSERVED_GEM)
        else:
            spin = 1.0 if canvas.purpose == OVERVIEW else abs(math.cos(seconds * 3 + x))
            diamond(canvas, x, y, 7 * spin, 9.0, GEM)


@kernel
def _draw_flag(world: World, canvas: Canvas, seconds: float) -> None:
    """A level that is won at its right edge has its flag there, flying inwards."""
    level, terrain = world.level, terrain_of(world)
    if level.flag_column == NO_FLAG:
        column, row, x, side = level.columns - 1, 0, level.columns * TILE - 4.0, -1
    else:
        column, row = level.flag_column, level.flag_row
        x, side = (column + 0.5) * TILE, 1
    if x - 2 * TILE > right_of(canvas):
        return
    while row < level.rows and row * TILE < level.pole_foot and not is_solid(terrain, column, row):
        row += 1
    y = float(row * TILE - POLE_HEIGHT)
    if canvas.purpose != OBSERVATION or world.level.subgoal_count > 0:
        y = max(y, level.pole_top)
    is_locked = world.state.gems_left > 0
    colour = LOCKED_FLAG if is_locked else FLAG
    if canvas.purpose == OBSERVATION:
        rect(canvas, x - 4, y, 8.0, row * TILE - y, colour)
    else:
        rect(canvas, x - 2, y, 4.0, row * TILE - y, POLE)
    tip = x + side * (30 + 3 * math.sin(seconds * 6))
    triangle(canvas, x + side * 2, y + 2, tip, y + 14, x + side * 2, y + 26, colour)
    if is_locked:
        diamond(canvas, x + side * 11, y + 14, 4.5, 6.0, GEM)


@kernel
def _draw_beetles(
    world: World, canvas: Canvas, seconds: float, sinking: Sinking, beetle_step: BeetleStep
) -> None:
    first, end = world.state.first_drawn, world.state.end_drawn
    left, right = canvas.left - 2 * TILE, right_of(canvas) + TILE
    if max(world.state.hero.x - left, right - world.state.hero.x) > VIEW_WIDTH + TILE:
        first, end = 0, world.level.beetle_count
    for index in range(first, end):
        beetle = world.beetles[index]
        if beetle.alive and beetle.ticks < world.episode.ticks:
            if beetle.right < left or beetle.left > right:
                continue
            world.stand_ins[WOKEN] = beetle
            beetle = world.stand_ins[WOKEN]
            catch_up(world, beetle, beetle_step)
        if not left < beetle.x < right:
            continue
        if beetle.alive:
            lower = sinking(world, beetle.x + BEETLE_WIDTH / 2, beetle.y + BEETLE_HEIGHT)
            _draw_beetle(canvas, beetle, seconds, lower)
        elif seconds - beetle.ticks * DT < SQUASH_SECONDS and canvas.purpose != OBSERVATION:
            ellipse(canvas, beetle.x + 13, beetle.y + BEETLE_HEIGHT - 3, 15.0, 4.0, BEETLE)
    world.stand_ins[WOKEN] = world.stand_ins[BLANK]


@kernel
def _draw_beetle(canvas: Canvas, beetle: Beetle, seconds: float, lower: float) -> None:
    x, y = beetle.x, beetle.y + lower
    if canvas.purpose == OBSERVATION:
        box(canvas, x, y, float(BEETLE_WIDTH), float(BEETLE_HEIGHT), 0.0, BEETLE)
        rect(canvas, x if beetle.vx < 0 else x + BEETLE_WIDTH - 7, y, 7.0, 7.0, WHITE)
        return
    dome(canvas, x + 13, y + 9, 13.0, 9.0, BEETLE)
    box(canvas, x + 1, y + 8, 24.0, 4.0, 0.0, BEETLE)
    step = 2 * math.sin(seconds * 18 + x * 0.1)
    for leg in (x + 4 + step, x + 12 - step, x + 20 + step):
        box(canvas, leg, y + 11, 3.0, 7.0, 0.0, BEETLE)
    box(canvas, x + 3 if beetle.vx < 0 else x + BEETLE_WIDTH - 7, y + 4, 4.0, 4.0, 0.0, WHITE)


@kernel
def _draw_hero(canvas: Canvas, hero: Hero, lower: float) -> None:
    stretch = 0.0 if hero.on_ground else max(-3.0, min(4.0, -hero.vy / 120))
    x, y = hero.x + stretch / 2, hero.y + lower - stretch
    box(canvas, x, y, HERO_WIDTH - stretch, HERO_HEIGHT + stretch, 6.0, HERO)
    between_eyes = hero.x + HERO_WIDTH / 2 + hero.facing * 4
    for eye in (between_eyes - 7, between_eyes + 1):
        box(canvas, eye, y + 7, 6.0, 8.0, 0.0, WHITE)
        box(canvas, eye + 2 + hero.facing, y + 9, 3.0, 5.0, 0.0, PUPIL)


@kernel
def _draw_for_agent(world: World, canvas: Canvas) -> None:
    """A hero that never blinks out of sight, its lives, its speeds and the gems it needs."""
    hero, rules = world.state.hero, world.config.rules
    colour = OBSERVED_SAFE_HERO if hero.invulnerable > 0 else OBSERVED_HERO
    box(canvas, hero.x, hero.y, float(HERO_WIDTH), float(HERO_HEIGHT), 0.0, colour)
    for life in range(min(world.state.lives, MOST_LIVES_SHOWN)):
        rect(canvas, canvas.left + 21 * life, canvas.top, 14.0, 14.0, FLAG)
    draw_gauge(canvas, 0, hero.vx / rules.run_speed)
    draw_gauge(canvas, 1, hero.vy / rules.jump_speed)
    if world.state.gems_left > 0:
        draw_gauge(canvas, 2, 2 * world.state.gems_left / gems_needed(world) - 1)


DRAWING = Drawing(
    draw,
    (VIEW_WIDTH, VIEW_HEIGHT),
    level_size,
    "grovegym.games.leaf_leap.view:LeafLeapView",
    "grovegym.games.leaf_leap.text_view:LeafLeapTextView",
)
