"""A quest's picture. Each level has colours and a cave wall of its own, in observations too."""

import dataclasses

import numpy as np

from grovegym.engine.jit import kernel
from grovegym.games.leaf_leap import draw as classic
from grovegym.games.leaf_leap.extended import draw as extended
from grovegym.games.leaf_leap.state import World, terrain_of
from grovegym.platformer.draw import visible_cells
from grovegym.platformer.terrain import TILE, is_solid
from grovegym.render.canvas import BLACK, WHITE, Canvas, bottom_of, in_grey, mixed
from grovegym.render.shapes import circle, diamond, rect

# The sky, the dirt, what grows on it, and the cave's wall. A level mixes two of these.
PALETTES = np.array(
    [
        (0x6EC6FF, 0x8A5A3B, 0x4CC35B, 0xE3CFAE),
        (0xFFB27A, 0x7A3B2E, 0xE8903A, 0xF2C9A8),
        (0x9FD8F5, 0x4A6080, 0xF2FAFF, 0xBBD7EA),
        (0x3B3D8F, 0x3D2F57, 0x58D6B0, 0xB5A6D6),
        (0xBFE8C9, 0x3F5238, 0x9BD64A, 0xBFD3A6),
        (0xF7D9A0, 0xA5763C, 0xF3D36B, 0xF5E6C4),
        (0xF3A6C8, 0x5E3550, 0xFF8FB3, 0xE9C4D6),
        (0x8896A8, 0x45484F, 0x7FB69A, 0xC3C8CC),
    ]
)
SKY, DIRT, GROWTH, CAVE = range(4)
PATTERNS = 4
PILLARS, STRATA, BOULDERS, CRYSTALS = range(PATTERNS)


@kernel
def draw(world: World, canvas: Canvas) -> None:
    canvas, theme = classic.aim_camera(world, canvas, extended.OBSERVED_LEAD), world.level.theme
    if theme == 0:
        colours = classic.draw_scenery(world, canvas)
    else:
        sky, shade = _colour(theme, SKY), theme % 13
        colours = classic.Scenery(
            in_grey(sky, 5),
            in_grey(mixed(sky, WHITE, 0.6), 15),
            mixed(sky, WHITE, 0.4),
            mixed(sky, _colour(theme, DIRT), 0.2),
            in_grey(_colour(theme, DIRT), 74 + shade),
            in_grey(_colour(theme, GROWTH), 104 + shade),
        )
        classic.draw_distance(world, canvas, colours)
        _draw_cave(world, canvas, theme)
        classic.draw_tiles(canvas, terrain_of(world), colours)
    extended.draw_foreground(world, canvas, colours)


@kernel
def _colour(theme: int, part: int) -> int:
    count = len(PALETTES)
    one, other = PALETTES[theme % count, part], PALETTES[theme // count % count, part]
    return mixed(int(one), int(other), theme // count**2 % 8 / 20)


@kernel
def _draw_cave(world: World, canvas: Canvas, theme: int) -> None:
    """Behind all that lies under the surface."""
    first, end, top, bottom = visible_cells(canvas)
    wall = mixed(_colour(theme, CAVE), _colour(theme, DIRT), 0.33)
    pattern, spacing = theme // 512 % PATTERNS, 2 + theme // 2048 % 3
    marks = in_grey(mixed(wall, WHITE if theme // 8192 % 2 else BLACK, 0.13), 30 + theme % 7)
    for column in range(max(first, 0), min(end, world.level.columns)):
        surface, x = 0, float(column * TILE)
        while not is_solid(terrain_of(world), column, surface):
            surface += 1
        y = float(max(surface, top) * TILE)
        rect(canvas, x, y, 32.0, bottom_of(canvas) - y, in_grey(wall, 18 + theme % 9))
        for row in range(max(surface + 1, top), min(bottom, world.level.rows)):
            y, is_marked = float(row * TILE), (column * 7 + row * row * 3) % (2 * spacing + 1) == 0
            if pattern == PILLARS and column % (spacing + 1) == 0:
                rect(canvas, x + 6, y, 20.0, 32.0, marks)
            elif pattern == STRATA and (row + column // 5) % spacing == 0:
                rect(canvas, x, y + 10, 32.0, 10.0, marks)
            elif pattern == BOULDERS and is_marked:
                circle(canvas, x + 16, y + 16, 9.0 + (column + row) % 3 * 3, marks)
            elif pattern == CRYSTALS and is_marked:
                diamond(canvas, x + 16, y + 16, 15.0, 15.0, marks)


DRAWING = dataclasses.replace(classic.DRAWING, draw=draw)
