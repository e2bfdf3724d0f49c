"""Keys and doors. Any key opens any door that the hero touches, and is used up."""

from grovegym.engine.episode import pay_bonus
from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.bodies import SLACK
from grovegym.games.leaf_leap.draw import PLANK_EDGE
from grovegym.games.leaf_leap.rewards import REWARD_PER_GEM
from grovegym.games.leaf_leap.state import DT, HERO_HEIGHT, HERO_WIDTH, World, terrain_of
from grovegym.platformer.pieces import DOOR, KEY
from grovegym.platformer.terrain import cell_of, tile_at
from grovegym.render.canvas import Canvas, faded, in_grey
from grovegym.render.shapes import circle, rect, ring

BRASS, OAK = in_grey(0xFFE600, 250), in_grey(0x2B4C9B, 145)


@inlined
def take_key(world: World, tile: int) -> None:
    pieces = world.state.pieces
    if not pieces.keys_taken >> (KEY - tile) & 1:
        pieces.keys_taken |= 1 << (KEY - tile)
        pieces.keys_held += 1
        pay_bonus(world.episode, REWARD_PER_GEM)


@kernel
def unlock_doors_ahead(world: World) -> None:
    """Before the hero moves, so that a door which opens does not stop it."""
    hero = world.state.hero
    left, right = cell_of(hero.x), cell_of(hero.x + HERO_WIDTH - SLACK)
    top, bottom = cell_of(hero.y), cell_of(hero.y + HERO_HEIGHT - SLACK)
    if hero.vx != 0:
        column = cell_of(hero.x + hero.vx * DT + (HERO_WIDTH if hero.vx > 0 else 0))
        _unlock(world, column, top)
        _unlock(world, column, bottom)
    row = cell_of(hero.y + hero.vy * DT + (HERO_HEIGHT if hero.vy >= 0 else 0))
    _unlock(world, left, row)
    _unlock(world, right, row)


@kernel
def _unlock(world: World, column: int, row: int) -> None:
    pieces, door = world.state.pieces, tile_at(terrain_of(world), column, row) - DOOR
    if door >= 0 and pieces.keys_held > 0 and not pieces.doors_opened >> door & 1:
        pieces.doors_opened |= 1 << door
        pieces.keys_held -= 1


@kernel
def draw_key(canvas: Canvas, x: float, y: float) -> None:
    for edge, colour in ((1.0, PLANK_EDGE), (0.0, BRASS)):
        ring(canvas, x + 9, y + 16, 5.0, 4 + 2 * edge, colour)
        rect(canvas, x + 14, y + 14 - edge, 15 + edge, 4 + 2 * edge, colour)
        rect(canvas, x + 22 - edge, y + 16, 7 + 2 * edge, 7 + edge, colour)


@kernel
def draw_door(canvas: Canvas, x: float, y: float, is_open: bool) -> None:
    """An open one leaves its frame, since beetles still turn there."""
    if is_open:
        rect(canvas, x, y, 32.0, 32.0, faded(OAK, 0.15))
        return
    rect(canvas, x, y, 32.0, 32.0, OAK)
    for plank in (0, 30):
        rect(canvas, x + plank, y, 2.0, 32.0, faded(0, 0.4))
    circle(canvas, x + 16, y + 13, 4.0, BRASS)
    rect(canvas, x + 14, y + 14, 4.0, 9.0, BRASS)
