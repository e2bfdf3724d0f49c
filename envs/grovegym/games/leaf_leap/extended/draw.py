"""The picture of a level with pieces."""

import dataclasses
import math

from grovegym.engine.jit import kernel
from grovegym.games.leaf_leap import draw as classic
from grovegym.games.leaf_leap.bodies import SLACK
from grovegym.games.leaf_leap.pieces import (
    checkpoints,
    doors,
    ladders,
    one_way,
    platforms,
    slopes,
    spikes,
    springs,
    tracks,
    wasps,
)
from grovegym.games.leaf_leap.pieces.ground import Ground
from grovegym.games.leaf_leap.state import BEETLE_WIDTH, DT, World, terrain_of
from grovegym.platformer import layout as tiles
from grovegym.platformer.draw import visible_cells
from grovegym.platformer.terrain import TILE, cell_of, index_of, tile_at
from grovegym.render.canvas import OBSERVATION, OVERVIEW, Canvas, right_of

OBSERVED_LEAD = 0.5  # the hero is in the middle, since the goal may lie on either side
MOST_KEYS_SHOWN = 8


@kernel
def draw(world: World, canvas: Canvas) -> None:
    canvas = classic.aim_camera(world, canvas, OBSERVED_LEAD)
    draw_foreground(world, canvas, classic.draw_scenery(world, canvas))


@kernel
def draw_foreground(world: World, canvas: Canvas, colours: classic.Scenery) -> None:
    first, end, top, bottom = visible_cells(canvas)
    for column in range(first, end):
        for row in range(max(top, 0), min(bottom, world.level.rows)):
            _draw_piece(world, canvas, column, row, colours)
    _draw_movers(world, canvas)
    classic.draw_living(world, canvas, _sinking)
    if canvas.purpose != OVERVIEW:
        below_the_bar = 14.0 if canvas.purpose == OBSERVATION else 32.0
        for key in range(min(world.state.pieces.keys_held, MOST_KEYS_SHOWN)):
            doors.draw_key(canvas, canvas.left + 8 + key * TILE, canvas.top + below_the_bar)


@kernel
def _draw_piece(
    world: World, canvas: Canvas, column: int, row: int, colours: classic.Scenery
) -> None:
    terrain, hero, pieces = terrain_of(world), world.state.hero, world.state.pieces
    tile, x, y = tile_at(terrain, column, row), float(column * TILE), float(row * TILE)
    if slopes.is_slope(tile):
        slopes.draw_slope(canvas, tile, x, y, colours.grass, colours.dirt)
    elif tile == tiles.ONE_WAY:
        one_way.draw_one_way(canvas, x, y)
    elif tile == tiles.LADDER:
        ladders.draw_ladder(canvas, x, y)
    elif tile in (tiles.SPIKES, tiles.HANGING_SPIKES):
        spikes.draw_spikes(canvas, tile, x, y)
    elif tile == tiles.SPRING:
        is_near = abs(hero.x - x) < 2 * TILE and abs(hero.y - y) < 3 * TILE
        springs.draw_spring(canvas, x, y, pieces.is_thrown and is_near)
    elif tile == tiles.CHECKPOINT:
        checkpoints.draw_checkpoint(
            canvas, x, y, pieces.checkpoint == index_of(terrain, column, row)
        )
    elif tile >= tiles.DOOR:
        doors.draw_door(canvas, x, y, pieces.doors_opened >> (tile - tiles.DOOR) & 1 != 0)
    elif tile <= tiles.KEY and not pieces.keys_taken >> (tiles.KEY - tile) & 1:
        doors.draw_key(canvas, x, y + 2 * math.sin(world.episode.ticks * DT * 4))


@kernel
def _draw_movers(world: World, canvas: Canvas) -> None:
    for index in range(world.level.mover_count):
        mover = world.movers[index]
        if mover.right < canvas.left or mover.left > right_of(canvas):
            continue
        tracks.draw_track(world, canvas, mover, TILE / 2 if mover.is_wasp else 6.0)
        x, y = tracks.place_of(world, mover, 0)
        if mover.is_wasp:
            facing = -1 if tracks.place_of(world, mover, -1)[0] <= x else 1
            wasps.draw_wasp(canvas, x, y, facing, world.episode.ticks * DT)
        else:
            platforms.draw_platform(canvas, x, y, mover.width)


@kernel
def _sinking(world: World, x: float, feet: float) -> float:
    """A body rests on a slope by one corner, and looks better drawn with its middle on it."""
    ground = Ground(terrain_of(world), 0, True)
    row = cell_of(feet - SLACK)
    gap = min(slopes.highest_ground(ground, x, 1, row, row + 1) - feet, TILE)
    on_slope = slopes.is_slope(tile_at(ground.terrain, cell_of(x), cell_of(feet + gap + SLACK)))
    return gap if on_slope and 0 < gap <= BEETLE_WIDTH / 2 + 1 else 0.0


DRAWING = dataclasses.replace(classic.DRAWING, draw=draw)
