"""Moving platforms and wasps. Each goes to the end of its track and back, at one speed.

A platform is one-way, so it never crushes its rider. A wasp stings from any side.
"""

import math

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.bodies import Box, overlaps
from grovegym.games.leaf_leap.draw import PLANK_EDGE
from grovegym.games.leaf_leap.hero import BY_WASP, take_bite
from grovegym.games.leaf_leap.pieces.ground import (
    ON_TOP,
    Ground,
    depth_in_ground,
    go_across,
    go_down,
)
from grovegym.games.leaf_leap.state import DT, HERO_HEIGHT, HERO_WIDTH, Hero, Mover, World
from grovegym.platformer.terrain import TILE
from grovegym.render.canvas import OBSERVATION, WHITE, Canvas, faded, in_grey, right_of
from grovegym.render.shapes import box, circle, ellipse, rect, triangle

DOTS = faded(0x203050, 0.45)
RAFT = in_grey(0x19B5A5, 160)
WASP_WIDTH, WASP_HEIGHT = 22, 18  # in the middle of its cell
YELLOW, BLACK, OBSERVED_WASP = 0xFFC400, 0x221A10, in_grey(0x101010, 195)


@inlined
def phase_of(world: World, mover: Mover, ticks_ago: int) -> float:
    """How far it is into its round trip, in px."""
    ticks = world.episode.ticks - ticks_ago - world.state.pieces.clock_start
    travelled, trip = mover.start + ticks * mover.stride, 2 * mover.length
    return travelled - math.floor(travelled / trip) * trip if trip > 0 else 0.0


@inlined
def place_of(world: World, mover: Mover, ticks_ago: int) -> tuple[float, float]:
    """The top left of its cell."""
    along = mover.length - abs(mover.length - phase_of(world, mover, ticks_ago))
    index = mover.first_corner
    index += along > world.corners[index].end  # most tracks then need no unpredictable branch
    while along > world.corners[index].end:
        index += 1
    corner = world.corners[index]
    along -= corner.start
    return corner.x + corner.heading_x * along, corner.y + corner.heading_y * along


@inlined
def passes_near(mover: Mover, hero: Hero, reach: float) -> bool:
    """Whether any of its track is within about `reach` px of the hero."""
    across = max(mover.left - hero.x, hero.x - mover.right)
    return max(across, mover.top - hero.y, hero.y - mover.bottom) < reach


@kernel
def may_meet_mover(world: World, box: Box, ticks: int, besides: int) -> bool:
    """Whether the hero could land on one or be stung, while it stays in the box for that long.

    `besides` is the index of one to leave out, or NONE.
    """
    can_be_stung = world.state.hero.invulnerable < (ticks + 1) * DT
    for index in range(world.level.mover_count):
        mover = world.movers[index]
        is_beside = (mover.left < box.right) & (mover.right > box.left)
        is_level = (mover.top < box.bottom) & (mover.bottom > box.top)
        if is_beside & is_level & (can_be_stung | (not mover.is_wasp)) & (index != besides):
            (x, y), way = place_of(world, mover, 0), mover.stride * ticks
            lowest = y + TILE if mover.is_wasp else y - HERO_HEIGHT  # of the hero's head
            is_beside = (x - way < box.right) & (x + mover.width + way > box.left)
            if is_beside & (y - way < box.bottom) & (lowest + way > box.top):
                return True
    return False


@kernel
def _draw_track(world: World, canvas: Canvas, mover: Mover, down: float) -> None:
    """Dots under its middle, `down` px below the top of its cells."""
    index = mover.first_corner
    for dot in range(int(2 * mover.length / TILE) + 1 if mover.length > 0 else 0):
        while dot * TILE / 2 > world.corners[index].end:
            index += 1
        corner = world.corners[index]
        along = dot * TILE / 2 - corner.start
        x, y = corner.x + corner.heading_x * along, corner.y + corner.heading_y * along
        circle(canvas, x + mover.width / 2, y + down, 2.0, DOTS)


@kernel
def carry_rider(world: World, ground: Ground) -> None:
    """A wall, a floor or a ceiling stops the rider, and the platform goes on without it."""
    hero, platform = world.state.hero, world.movers[world.state.pieces.platform]
    (x, y), (x_before, _), vy = place_of(world, platform, 0), place_of(world, platform, 1), hero.vy
    go_across(hero, x - x_before, HERO_WIDTH, HERO_HEIGHT, ground)
    if abs(y - HERO_HEIGHT - hero.y) < TILE / 2:
        go_down(hero, y - HERO_HEIGHT - hero.y, HERO_WIDTH, HERO_HEIGHT, ground, True)
    hero.vy = vy


@kernel
def board_platform(world: World, ground: Ground, y_before: float) -> None:
    """After the hero's own move: its feet may have passed a platform's top, or that its feet."""
    hero = world.state.hero
    for index in range(world.level.mover_count):
        platform = world.movers[index]
        is_high = hero.y + HERO_HEIGHT < platform.top - 1  # for any place on its track
        is_low = y_before + HERO_HEIGHT > platform.bottom - TILE + 1
        if platform.is_wasp | is_high | is_low | (not passes_near(platform, hero, TILE)):
            continue
        x, top = place_of(world, platform, 0)
        depth, overhang = hero.y + HERO_HEIGHT - top, _overhang(hero.x, x, platform.width)
        if depth < -ON_TOP or overhang >= HERO_WIDTH / 2:
            continue
        if hero.on_ground and depth < ON_TOP and overhang > 0:
            continue  # more of it is on the floor beside the platform
        feet, y = y_before + HERO_HEIGHT, top - HERO_HEIGHT
        was_above = feet < top + ON_TOP or feet < place_of(world, platform, 1)[1] + ON_TOP
        if was_above and depth_in_ground(ground, hero.x, y, HERO_WIDTH, HERO_HEIGHT) <= ON_TOP:
            hero.y, hero.vy, hero.on_ground, world.state.pieces.platform = y, 0.0, True, index


@inlined
def _overhang(hero_x: float, x: float, width: float) -> float:
    """How far the hero's centre is beyond the nearer end."""
    return abs(hero_x + HERO_WIDTH / 2 - x - width / 2) - width / 2


@kernel
def _draw_platform(canvas: Canvas, x: float, y: float, width: float) -> None:
    box(canvas, x, y, width, 14.0, 5.0, PLANK_EDGE)
    box(canvas, x + 1, y, width - 2, 11.0, 4.0, RAFT)


@kernel
def meet_wasps(world: World) -> None:
    hero = world.state.hero
    for index in range(world.level.mover_count):
        wasp = world.movers[index]
        if wasp.is_wasp and passes_near(wasp, hero, TILE):
            x, y = place_of(world, wasp, 0)
            x, y = x + (TILE - WASP_WIDTH) / 2, y + (TILE - WASP_HEIGHT) / 2
            if overlaps(hero, x, y, WASP_WIDTH, WASP_HEIGHT):
                take_bite(world, BY_WASP, x)


@kernel
def _draw_wasp(canvas: Canvas, x: float, y: float, facing: int, seconds: float) -> None:
    x, y = x + TILE / 2, y + TILE / 2
    if canvas.purpose == OBSERVATION:
        rect(canvas, x - 11, y - 9, 22.0, 18.0, OBSERVED_WASP)
        rect(canvas, x - 4 + 7 * facing, y - 9, 8.0, 8.0, YELLOW)
        return
    for wing in (-4.0, 3.0):
        ellipse(canvas, x + wing, y - 10, 4.0, 5 + 2 * math.sin(seconds * 70), faded(WHITE, 0.85))
    triangle(canvas, x - 9 * facing, y - 3, x - 9 * facing, y + 3, x - 17 * facing, y + 1, BLACK)
    ellipse(canvas, x, y, 12.0, 9.0, BLACK)
    ellipse(canvas, x, y, 10.5, 7.5, YELLOW)
    for stripe in (-5, 0):
        rect(canvas, x + stripe * facing - 1.5, y - 7, 3.0, 14.0, BLACK)
    circle(canvas, x + 6 * facing, y - 2, 2.0, BLACK)


@kernel
def draw_movers(world: World, canvas: Canvas) -> None:
    for index in range(world.level.mover_count):
        mover = world.movers[index]
        if mover.right < canvas.left or mover.left > right_of(canvas):
            continue
        _draw_track(world, canvas, mover, TILE / 2 if mover.is_wasp else 6.0)
        x, y = place_of(world, mover, 0)
        if mover.is_wasp:
            facing = -1 if place_of(world, mover, -1)[0] <= x else 1
            _draw_wasp(canvas, x, y, facing, world.episode.ticks * DT)
        else:
            _draw_platform(canvas, x, y, mover.width)
