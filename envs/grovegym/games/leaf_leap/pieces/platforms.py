"""Moving platforms. Each is a one-way platform, so it carries its rider and never crushes it."""

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.draw import PLANK_EDGE
from grovegym.games.leaf_leap.pieces.ground import Ground
from grovegym.games.leaf_leap.pieces.one_way import ON_TOP
from grovegym.games.leaf_leap.pieces.slopes import depth_in_ground
from grovegym.games.leaf_leap.pieces.tracks import passes_near, place_of
from grovegym.games.leaf_leap.pieces.walking import go_across, go_down
from grovegym.games.leaf_leap.state import HERO_HEIGHT, HERO_WIDTH, World
from grovegym.platformer.terrain import TILE
from grovegym.render.canvas import Canvas, in_grey
from grovegym.render.shapes import box

RAFT = in_grey(0x19B5A5, 160)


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
        if platform.is_wasp or not passes_near(platform, hero, TILE):
            continue
        x, top = place_of(world, platform, 0)
        depth, overhang = hero.y + HERO_HEIGHT - top, _overhang(hero.x, x, platform.width)
        if depth < -ON_TOP or overhang >= HERO_WIDTH / 2:
            continue
        if hero.on_ground and depth < ON_TOP and overhang > 0:
            continue  # more of it is on the floor beside the platform
        was_above = y_before + HERO_HEIGHT < max(top, place_of(world, platform, 1)[1]) + ON_TOP
        y = top - HERO_HEIGHT
        if was_above and depth_in_ground(ground, hero.x, y, HERO_WIDTH, HERO_HEIGHT) <= ON_TOP:
            hero.y, hero.vy, hero.on_ground, world.state.pieces.platform = y, 0.0, True, index


@inlined
def _overhang(hero_x: float, x: float, width: float) -> float:
    """How far the hero's centre is beyond the nearer end."""
    return abs(hero_x + HERO_WIDTH / 2 - x - width / 2) - width / 2


@kernel
def draw_platform(canvas: Canvas, x: float, y: float, width: float) -> None:
    box(canvas, x, y, width, 14.0, 5.0, PLANK_EDGE)
    box(canvas, x + 1, y, width - 2, 11.0, 4.0, RAFT)
