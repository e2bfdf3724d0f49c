"""`wall_jump`: the hero slides down a wall that it presses against, and can jump off it.

Ground, bricks and shut doors are walls. The level's edges are not, since they have no top.
"""

import math

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.bodies import SLACK
from grovegym.games.leaf_leap.state import (
    DT,
    HERO_HEIGHT,
    HERO_WIDTH,
    Hero,
    Rules,
    World,
    terrain_of,
)
from grovegym.platformer.pieces import DOOR, GROUND
from grovegym.platformer.terrain import cell_of, tile_at
from grovegym.render.canvas import OBSERVATION, WHITE, Canvas, faded
from grovegym.render.shapes import circle

# px from a wall at which a jump still works, for a player who steers away just before pressing.
WALL_REACH = 6.0
TOUCHING = 1.0  # px


@inlined
def jump_off_wall(world: World) -> None:
    """Up as in any jump, and away at full speed. It also notes the wall in `Hero.wall`."""
    hero, rules = world.state.hero, world.config.rules
    hero.wall, hero.is_sliding = 0, False
    if hero.on_ground or not rules.wall_jump:
        return
    for side in (-hero.facing, hero.facing):  # between two walls, the one that it faces
        if _is_wall(world, side, WALL_REACH):
            hero.wall = side
    if hero.wall == 0:
        return
    if hero.jump_buffer > 0 and hero.vy > -rules.jump_speed:
        hero.vx, hero.vy = -hero.wall * rules.run_speed, -rules.jump_speed
        hero.jump_buffer, world.state.pieces.is_thrown = 0.0, False
    elif hero.direction == hero.wall and hero.vy > 0:
        hero.is_sliding = _is_wall(world, hero.wall, TOUCHING)


@inlined
def slide_down_wall(hero: Hero, rules: Rules) -> None:
    """The move that follows adds gravity, which brings it to `wall_slide_speed`."""
    if hero.is_sliding:
        hero.vy = min(hero.vy, rules.wall_slide_speed - rules.gravity * DT)


@kernel
def _is_wall(world: World, side: int, reach: float) -> bool:
    hero = world.state.hero
    column = cell_of(hero.x + HERO_WIDTH / 2 + side * (HERO_WIDTH / 2 + reach))
    if not 0 <= column < world.level.columns:
        return False
    for y in (hero.y, hero.y + HERO_HEIGHT - SLACK):
        tile = tile_at(terrain_of(world), column, cell_of(y))
        is_open_door = tile >= DOOR and world.state.pieces.doors_opened >> (tile - DOOR) & 1 != 0
        if tile >= GROUND and not is_open_door:
            return True
    return False


@kernel
def draw_slide(world: World, canvas: Canvas) -> None:
    """Dust on the wall above a hero that slides."""
    hero = world.state.hero
    if hero.is_sliding and not hero.on_ground and canvas.purpose != OBSERVATION:
        x = hero.x + HERO_WIDTH / 2 + hero.wall * (HERO_WIDTH / 2 - 2)
        for puff in range(3):
            age = puff + world.episode.ticks % 12 / 12
            drift = hero.wall * math.sin(age * 2)
            circle(canvas, x - drift, hero.y + 4 - 9 * age, 4.5 - age, faded(WHITE, 0.85))
