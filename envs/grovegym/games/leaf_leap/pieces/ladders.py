"""Ladders. Up or down takes hold of one, and a jump, a bite or a step to the side lets go."""

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.bodies import LANDED, SLACK
from grovegym.games.leaf_leap.pieces.ground import Ground, go_across, go_down, tile_in
from grovegym.games.leaf_leap.state import DT, HERO_HEIGHT, HERO_WIDTH, Hero, World
from grovegym.platformer.pieces import LADDER
from grovegym.platformer.terrain import TILE, cell_of
from grovegym.render.canvas import Canvas, in_grey
from grovegym.render.shapes import rect

RAILS = in_grey(0xB5772A, 60)


@inlined
def is_at_ladder(hero: Hero, ground: Ground, climb: int) -> bool:
    """One is behind its centre. To go down, one that it stands on will do."""
    column = cell_of(hero.x + HERO_WIDTH / 2)
    feet = hero.y + HERO_HEIGHT + (SLACK if climb > 0 else -SLACK)
    return LADDER in (
        tile_in(ground, column, cell_of(hero.y)),
        tile_in(ground, column, cell_of(feet)),
    )


@inlined
def hold_or_let_go(world: World, ground: Ground) -> bool:
    """True if the hero is on a ladder for this tick."""
    hero, pieces = world.state.hero, world.state.pieces
    wants_to = pieces.climb != 0 or (pieces.is_climbing and hero.vy >= 0)
    pieces.is_climbing = wants_to and is_at_ladder(hero, ground, pieces.climb)
    return pieces.is_climbing


@kernel
def climb(world: World, ground: Ground) -> None:
    """It can run and jump from a ladder as from the ground."""
    hero, pieces = world.state.hero, world.state.pieces
    dx = hero.vx * DT
    if pieces.climb != 0:  # to the middle, so that it fits through a hole one tile wide
        dx, hero.vx = (cell_of(hero.x + HERO_WIDTH / 2) + 0.5) * TILE - HERO_WIDTH / 2 - hero.x, 0.0
    if go_across(hero, dx, HERO_WIDTH, HERO_HEIGHT, ground):
        hero.vx = 0.0
    dy = pieces.climb * world.config.rules.climb_speed * DT
    contact = go_down(hero, dy, HERO_WIDTH, HERO_HEIGHT, ground, False)
    hero.vy, hero.on_ground, pieces.is_thrown = 0.0, True, False
    if dy < 0 and not is_at_ladder(hero, ground, 0):  # over the top
        hero.y = min(hero.y - dy, (cell_of(hero.y + HERO_HEIGHT - SLACK) + 1) * TILE - HERO_HEIGHT)
        pieces.is_climbing = False
    elif contact == LANDED:
        pieces.is_climbing = False


@kernel
def draw_ladder(canvas: Canvas, x: float, y: float) -> None:
    for rail in (3, 25):
        rect(canvas, x + rail, y, 4.0, 32.0, RAILS)
    for rung in (1, 17):
        rect(canvas, x + 3, y + rung, 26.0, 4.0, RAILS)
