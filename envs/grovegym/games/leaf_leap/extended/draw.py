"""The picture of a level with pieces."""

import dataclasses

from grovegym.engine.jit import kernel
from grovegym.games.leaf_leap import draw as classic
from grovegym.games.leaf_leap.bodies import SLACK
from grovegym.games.leaf_leap.extended.beetles import step_among_pieces
from grovegym.games.leaf_leap.pieces.doors import draw_key
from grovegym.games.leaf_leap.pieces.ground import Ground, highest_ground
from grovegym.games.leaf_leap.pieces.movers import draw_movers
from grovegym.games.leaf_leap.pieces.tiles import draw_tile
from grovegym.games.leaf_leap.state import BEETLE_WIDTH, World, terrain_of
from grovegym.platformer.draw import visible_cells
from grovegym.platformer.pieces import SLOPES
from grovegym.platformer.terrain import TILE, cell_of, tile_at
from grovegym.render.canvas import OBSERVATION, OVERVIEW, Canvas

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
            draw_tile(world, canvas, column, row, colours)
    draw_movers(world, canvas)
    classic.draw_living(world, canvas, _sinking, step_among_pieces)
    if canvas.purpose != OVERVIEW:
        below_the_bar = 14.0 if canvas.purpose == OBSERVATION else 32.0
        for key in range(min(world.state.pieces.keys_held, MOST_KEYS_SHOWN)):
            draw_key(canvas, canvas.left + 8 + key * TILE, canvas.top + below_the_bar)


@kernel
def _sinking(world: World, x: float, feet: float) -> float:
    """A body rests on a slope by one corner, and looks better drawn with its middle on it."""
    ground = Ground(terrain_of(world), 0, True)
    row = cell_of(feet - SLACK)
    gap = min(highest_ground(ground, x, 1, row, row + 1) - feet, TILE)
    on_slope = tile_at(ground.terrain, cell_of(x), cell_of(feet + gap + SLACK)) in SLOPES
    return gap if on_slope and 0 < gap <= BEETLE_WIDTH / 2 + 1 else 0.0


DRAWING = dataclasses.replace(classic.DRAWING, draw=draw)
