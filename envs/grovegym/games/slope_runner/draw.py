"""Slope Runner's picture: a runner in a red coat, on snow. Lengths are in px."""

import math

from grovegym.engine.jit import kernel
from grovegym.games.slope_runner.scenery import draw_backdrop, draw_pine, draw_snowfall, noise
from grovegym.games.slope_runner.state import (
    DT,
    HALF_HEIGHT,
    HALF_WIDTH,
    VIEW_HEIGHT,
    VIEW_WIDTH,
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
from grovegym.platformer.pieces import AIR, FALLING, GROUND, RISING
from grovegym.platformer.terrain import TILE, Terrain, cell_of, is_solid, tile_at
from grovegym.render import Drawing
from grovegym.render.canvas import (
    OBSERVATION,
    OVERVIEW,
    SCREEN,
    WHITE,
    Canvas,
    in_grey,
    right_of,
    showing,
)
from grovegym.render.shapes import box, circle, dome, ellipse, gradient, line, rect, ridge

ROCK, STONE, UNDERSIDE = 0x1E1B3A, 0x2E2A55, 0x46427A
SNOW, SNOW_SHADOW = in_grey(0xF7FAFF, 170), 0xAEBBE8
COAT, SLEEVE, TROUSERS, FAR_LEG = in_grey(0xF2453D, 255), 0xC22F35, 0x1B2350, 0x11173A
SKIN, HAT, SCARF, INK = 0xFFD3B0, 0x1FC2B5, in_grey(0xFFD23F, 215), 0x1B1838
OBSERVED_SKY, OBSERVED_ROCK = in_grey(0x1C1C48, 15), in_grey(0x7F86B8, 105)

SNOW_DEPTH = 7.0
CHECK = 6.0  # the side of a square in the flag
ZOOM = 1.6  # of the screen


@kernel
def draw(world: World, canvas: Canvas) -> None:
    canvas = _aim_camera(world, canvas)
    hero, terrain, seconds = world.state.hero, terrain_of(world), world.episode.ticks * DT
    if canvas.purpose == OBSERVATION:
        gradient(canvas, 0.0, 1.0, OBSERVED_SKY, OBSERVED_SKY)
        _draw_rock(canvas, terrain, OBSERVED_ROCK)
        _draw_goal(world, canvas, seconds)
        box(canvas, hero.x - HALF_WIDTH, hero.y - HALF_HEIGHT, 20.0, 32.0, 0.0, COAT)
        draw_gauge(canvas, 0, hero.vy / world.config.rules.jump_speed)
        return
    draw_backdrop(canvas, float(world.level.rows * TILE), seconds)
    _draw_rock(canvas, terrain, ROCK)
    _draw_surfaces(canvas, terrain)
    _draw_goal(world, canvas, seconds)
    _draw_hero(canvas, hero, seconds)
    if canvas.purpose == SCREEN:
        draw_snowfall(canvas, seconds)


@kernel
def _aim_camera(world: World, canvas: Canvas) -> Canvas:
    state, level = world.state, world.level
    if canvas.purpose == OVERVIEW:
        return showing(canvas, 0.0, 0.0, float(level.columns * TILE), float(level.rows * TILE))
    if canvas.purpose == OBSERVATION:
        return observed_view(
            canvas, state.hero.x, state.camera_y, float(VIEW_HEIGHT), OBSERVED_LEAD
        )
    return showing(canvas, state.camera_x, state.camera_y, float(VIEW_WIDTH), float(VIEW_HEIGHT))


@kernel
def _draw_rock(canvas: Canvas, terrain: Terrain, colour: int) -> None:
    """A run of whole tiles in a row is one rectangle."""
    first, end, top, bottom = visible_cells(canvas)
    for row in range(top, bottom):
        start, y = first, float(row * TILE)
        for column in range(first, end + 1):
            tile, x = tile_at(terrain, column, row) if column < end else AIR, float(column * TILE)
            if tile >= GROUND:
                continue
            if start < column:
                rect(canvas, float(start * TILE), y, x - start * TILE, 32.0, colour)
            start = column + 1
            if tile > AIR:
                _draw_under_surface(canvas, tile, x, y, 0.0, y + TILE, colour)


@kernel
def _draw_under_surface(
    canvas: Canvas, tile: int, x: float, y: float, depth: float, bottom: float, colour: int
) -> None:
    left, right = y + TILE * (tile == RISING), y + TILE * (tile == FALLING)
    ridge(canvas, x, left + depth, x + TILE, right + depth, bottom, colour)


@kernel
def _draw_surfaces(canvas: Canvas, terrain: Terrain) -> None:
    """Snow and pines where the sky reaches the ground, and stones beneath."""
    first, end, top, bottom = visible_cells(canvas)
    for row in range(bottom + 1, top - 2, -1):
        for column in range(first - 1, end + 1):
            tile, x, y = tile_at(terrain, column, row), float(column * TILE), float(row * TILE)
            if tile <= AIR:
                continue
            chance = noise(column, row)
            if tile >= GROUND:
                across, down = x + 8 + 16 * noise(row, column), y + 17 + 10 * chance
                ellipse(canvas, across, down, 2.5 + 4 * chance, 1.8 + 1.5 * chance, STONE)
                if not is_solid(terrain, column, row + 1) and row + 1 < terrain.rows:
                    rect(canvas, x, y + TILE - 3, 32.0, 3.0, UNDERSIDE)
                if is_solid(terrain, column, row - 1):
                    continue
                has_room = not is_solid(terrain, column, row - 2)
                if chance < 0.2 and has_room and 2 < column < terrain.columns - 2:
                    draw_pine(canvas, x + TILE / 2, y, 34 + 90 * chance)
            foot = y + SNOW_DEPTH + 3
            if tile < GROUND:
                foot = foot + TILE if tile_at(terrain, column, row + 1) >= GROUND else y + TILE
            _draw_under_surface(canvas, tile, x, y, 0.0, foot, SNOW)
            _draw_under_surface(canvas, tile, x, y, SNOW_DEPTH, foot, SNOW_SHADOW)
            _draw_under_surface(canvas, tile, x, y, SNOW_DEPTH + 3, foot, ROCK)


@kernel
def _draw_goal(world: World, canvas: Canvas, seconds: float) -> None:
    """A chequered flag. Where the right edge is the goal, it stands there and flies inwards."""
    level, terrain = world.level, terrain_of(world)
    x, row, side = (level.flag_column + 0.5) * TILE, level.flag_row + 1, 1
    if level.flag_column == NO_FLAG:
        x, row, side = level.columns * TILE - 4.0, 0, -1
    if x - 2 * TILE > right_of(canvas):
        return
    if level.flag_column == NO_FLAG:
        while row < level.rows and tile_at(terrain, cell_of(x), row) <= AIR:
            row += 1
    top = float(row * TILE - level.pole_height)
    if canvas.purpose == OBSERVATION:
        rect(canvas, x - 5, top, 10.0, float(level.pole_height), SCARF)
        return
    length = level.pole_height + (28.0 if tile_at(terrain, cell_of(x), row) == FALLING else 3.0)
    box(canvas, x - 1.5, top, 3.0, length, 1.0, SNOW_SHADOW)
    circle(canvas, x, top, 3.5, SCARF)
    for across in range(6):
        left = x + side * (1.5 + CHECK * (across + 0.5)) - CHECK / 2
        y = top + 5 + across * 0.45 * math.sin(seconds * 5 - across * 0.9)
        for down in range(4):
            rect(
                canvas, left, y + down * CHECK, CHECK, CHECK, INK if (across + down) % 2 else WHITE
            )


@kernel
def _draw_hero(canvas: Canvas, hero: Hero, seconds: float) -> None:
    """Its stride comes from where it is, so its feet stop when a wall stops it."""
    side, walking = hero.facing, hero.on_ground and hero.direction != 0
    swing = math.sin(hero.x * 0.28) if walking else 0.0 if hero.on_ground else 0.9
    x, feet = hero.x, hero.y + HALF_HEIGHT - (2.0 if hero.on_ground else 4.0)
    y = hero.y - abs(swing) * walking
    for leg, colour in ((-1, FAR_LEG), (1, TROUSERS)):
        foot = x + leg * (side * 1.5 + 5.5 * swing)
        line(canvas, x + leg * side * 1.5, y + 6, foot, feet, 4.4, colour)
        line(canvas, foot - side * 0.5, feet + 0.3, foot + side * 2.5, feet + 0.3, 3.4, HAT)
    _draw_scarf(canvas, hero, y - 4, seconds)
    box(canvas, x - 6.5, y - 5, 13.0, 14.0, 4.5, COAT)
    hand_y = y + 5 if hero.on_ground else y - 1
    line(canvas, x, y - 1, x - 5.5 * swing, hand_y, 3.8, SLEEVE)
    circle(canvas, x + side * 0.8, y - 9, 5.8, SKIN)
    line(canvas, x - 4.5, y - 4, x + 4.5, y - 4, 3.2, SCARF)
    dome(canvas, x + side * 0.5, y - 11, 6.2, 5.4, HAT)
    line(canvas, x - 5 + side * 0.5, y - 11.6, x + 5 + side * 0.5, y - 11.6, 2.2, WHITE)
    circle(canvas, x - side * 2.5, y - 16.5, 2.2, WHITE)
    for eye in (1.5, 4.6):
        circle(canvas, x + side * eye, y - 8.4, 0.95, INK)


@kernel
def _draw_scarf(canvas: Canvas, hero: Hero, neck: float, seconds: float) -> None:
    """It streams behind a runner, and hangs from one who stands."""
    wind = 1.0 if hero.direction else 0.35
    x, y = hero.x - hero.facing * 4, neck
    for link in range(4):
        ripple = 1.8 * wind * math.sin(seconds * 13 - link * 1.5)
        drop = min(max(3.4 * (1.1 - wind) - hero.vy / 120, -2.5), 2.5)
        next_x, next_y = x - hero.facing * 3.2 * wind, y + drop + ripple
        line(canvas, x, y, next_x, next_y, 3 - 0.3 * link, COAT if link == 2 else SCARF)
        x, y = next_x, next_y


DRAWING = Drawing(
    draw,
    (round(VIEW_WIDTH * ZOOM), round(VIEW_HEIGHT * ZOOM)),
    level_size,
    "grovegym.games.slope_runner.view:SlopeRunnerView",
    "grovegym.games.slope_runner.text_view:SlopeRunnerTextView",
)
