"""What each tile does at a touch, and how it is drawn. The larger pieces have their own files."""

import math

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.bodies import SLACK, overlaps
from grovegym.games.leaf_leap.draw import Scenery
from grovegym.games.leaf_leap.moves.air_jump import refill_air_jumps
from grovegym.games.leaf_leap.pieces import checkpoints, doors, ladders
from grovegym.games.leaf_leap.pieces.ground import draw_one_way, draw_slope
from grovegym.games.leaf_leap.state import (
    DT,
    HERO_HEIGHT,
    HERO_WIDTH,
    NONE,
    Hero,
    World,
    terrain_of,
)
from grovegym.platformer.pieces import (
    CHECKPOINT,
    DOOR,
    HANGING_SPIKES,
    KEY,
    LADDER,
    ONE_WAY,
    SLOPES,
    SPIKES,
    SPRING,
)
from grovegym.platformer.terrain import TILE, cell_of, index_of, tile_at
from grovegym.render.canvas import OBSERVATION, Canvas, in_grey
from grovegym.render.shapes import box, line, triangle

# So tall that the hero's centre is never in their cell alive, which the solver relies on.
SPIKE_HEIGHT = 19
STEEL, OUTLINE, OBSERVED_STEEL = 0xE8EDF2, 0x3A4654, in_grey(0xE00020, 240)
PAD_WIDTH, PAD_HEIGHT = 24, 8
COIL, PAD = in_grey(0x56606B, 45), in_grey(0xFF8C1A, 185)


@inlined
def touch_tiles(world: World) -> bool:
    """Runs on each tick near a piece that acts by touch. True if the hero touches spikes."""
    hero, is_spiked = world.state.hero, False
    for column in range(cell_of(hero.x), cell_of(hero.x + HERO_WIDTH - SLACK) + 1):
        for row in range(cell_of(hero.y), cell_of(hero.y + HERO_HEIGHT - SLACK) + 1):
            tile = tile_at(terrain_of(world), column, row)
            if tile in (SPIKES, HANGING_SPIKES):
                is_spiked |= _touches_spikes(hero, tile, column, row)
            elif tile == SPRING:
                _step_on_spring(world, column, row)
            elif tile == CHECKPOINT:
                checkpoints.touch_checkpoint(world, column, row)
            elif tile <= KEY:
                doors.take_key(world, tile)
    return is_spiked


@kernel
def draw_tile(world: World, canvas: Canvas, column: int, row: int, colours: Scenery) -> None:
    terrain, hero, pieces = terrain_of(world), world.state.hero, world.state.pieces
    tile, x, y = tile_at(terrain, column, row), float(column * TILE), float(row * TILE)
    if tile in SLOPES:
        draw_slope(canvas, tile, x, y, colours.grass, colours.dirt)
    elif tile == ONE_WAY:
        draw_one_way(canvas, x, y)
    elif tile == LADDER:
        ladders.draw_ladder(canvas, x, y)
    elif tile in (SPIKES, HANGING_SPIKES):
        _draw_spikes(canvas, tile, x, y)
    elif tile == SPRING:
        is_near = abs(hero.x - x) < 2 * TILE and abs(hero.y - y) < 3 * TILE
        _draw_spring(canvas, x, y, pieces.is_thrown and is_near)
    elif tile == CHECKPOINT:
        is_lit = pieces.checkpoint == index_of(terrain, column, row)
        checkpoints.draw_checkpoint(canvas, x, y, is_lit)
    elif tile >= DOOR:
        doors.draw_door(canvas, x, y, pieces.doors_opened >> (tile - DOOR) & 1 != 0)
    elif tile <= KEY and not pieces.keys_taken >> (KEY - tile) & 1:
        doors.draw_key(canvas, x, y + 2 * math.sin(world.episode.ticks * DT * 4))


@inlined
def _touches_spikes(hero: Hero, tile: int, column: int, row: int) -> bool:
    top = row * TILE + (0 if tile == HANGING_SPIKES else TILE - SPIKE_HEIGHT)
    return overlaps(hero, column * TILE, top, TILE, SPIKE_HEIGHT)


@kernel
def _draw_spikes(canvas: Canvas, tile: int, x: float, y: float) -> None:
    base, up = (y, -1) if tile == HANGING_SPIKES else (y + TILE, 1)
    tip = base - up * (SPIKE_HEIGHT + 2)
    if canvas.purpose == OBSERVATION:
        triangle(canvas, x - 2, base, x + 34, base, x + 16, tip - 4 * up, OBSERVED_STEEL)
        return
    for spike in range(3):
        middle = x + (spike + 0.5) * TILE / 3
        triangle(canvas, middle - 6, base, middle + 6, base, middle, tip, OUTLINE)
        triangle(canvas, middle - 4, base, middle + 3, base, middle, tip + 5 * up, STEEL)


@inlined
def _step_on_spring(world: World, column: int, row: int) -> None:
    hero, pieces = world.state.hero, world.state.pieces
    x, y = column * TILE + (TILE - PAD_WIDTH) / 2, (row + 1) * TILE - PAD_HEIGHT
    if hero.vy >= 0 and overlaps(hero, x, y, PAD_WIDTH, PAD_HEIGHT):
        hero.vy, hero.on_ground, hero.coyote = -world.config.rules.spring_speed, False, 0.0
        pieces.is_thrown, pieces.is_climbing, pieces.platform = True, False, NONE
        refill_air_jumps(world)


@kernel
def _draw_spring(canvas: Canvas, x: float, y: float, is_stretched: bool) -> None:
    height = 26.0 if is_stretched else 12.0
    for turn in range(3):
        low, side = y + TILE - 1 - turn * height / 3, 7 if turn % 2 else -7
        line(canvas, x + 16 + side, low, x + 16 - side, low - height / 3, 3.0, COIL)
    box(canvas, x + 2, y + TILE - height - 4, 28.0, 7.0, 3.0, PAD)
