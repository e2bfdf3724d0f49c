"""Where a moving platform or a wasp is: it goes to the end of its track and back, at one speed."""

import math

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.state import Hero, Mover, World
from grovegym.platformer.terrain import TILE
from grovegym.render.canvas import Canvas, faded
from grovegym.render.shapes import circle

DOTS = faded(0x203050, 0.45)


@inlined
def phase_of(world: World, mover: Mover, ticks_ago: int) -> float:
    """How far it is into its round trip, in px."""
    ticks = world.episode.ticks - ticks_ago - world.state.pieces.clock_start
    travelled, trip = mover.start + ticks * mover.stride, 2 * mover.length
    return travelled - math.floor(travelled / trip) * trip if trip > 0 else 0.0


@inlined
def place_of(world: World, mover: Mover, ticks_ago: int) -> tuple[float, float]:
    """The top left of its cell."""
    along, index = (
        mover.length - abs(mover.length - phase_of(world, mover, ticks_ago)),
        mover.first_corner,
    )
    index += along > world.corners[index].end  # most tracks then need no unpredictable branch
    while along > world.corners[index].end:
        index += 1
    corner = world.corners[index]
    along -= corner.start
    return corner.x + corner.heading_x * along, corner.y + corner.heading_y * along


@inlined
def passes_near(mover: Mover, hero: Hero, reach: float) -> bool:
    """Whether any of its track is within about `reach` px of the hero."""
    is_level = (mover.top - reach < hero.y) & (hero.y < mover.bottom + reach)
    return is_level & (mover.left - reach < hero.x) & (hero.x < mover.right + reach)


@kernel
def draw_track(world: World, canvas: Canvas, mover: Mover, down: float) -> None:
    """Dots under its middle, `down` px below the top of its cells."""
    index = mover.first_corner
    for dot in range(int(2 * mover.length / TILE) + 1 if mover.length > 0 else 0):
        while dot * TILE / 2 > world.corners[index].end:
            index += 1
        corner = world.corners[index]
        along = dot * TILE / 2 - corner.start
        x, y = corner.x + corner.heading_x * along, corner.y + corner.heading_y * along
        circle(canvas, x + mover.width / 2, y + down, 2.0, DOTS)
