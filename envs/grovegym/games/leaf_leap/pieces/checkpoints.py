"""Checkpoints, and the other spots to which the hero returns after a pit or spikes."""

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.draw import POLE
from grovegym.games.leaf_leap.hero import BY_PIT, cell_underfoot, respawn, set_safe_spot
from grovegym.games.leaf_leap.state import HERO_HEIGHT, NONE, World, terrain_of
from grovegym.platformer.pieces import BRICK, GROUND, HAZARDS, ONE_WAY, SPRING, is_floor
from grovegym.platformer.terrain import TILE, Terrain, index_of, tile_at
from grovegym.render.canvas import Canvas, in_grey
from grovegym.render.shapes import circle, rect

UNLIT, LIT = in_grey(0x6C7A89, 95), in_grey(0x00E5FF, 215)


@kernel
def touch_checkpoint(world: World, column: int, row: int) -> None:
    """The hero will return to the floor under it, which the level's check has made sure of."""
    terrain, pieces = terrain_of(world), world.state.pieces
    pieces.checkpoint, pieces.has_stood = index_of(terrain, column, row), True
    floor = floor_under(terrain, column, row)
    set_safe_spot(world.state.hero, column, float(floor * TILE - HERO_HEIGHT))


@inlined
def floor_under(terrain: Terrain, column: int, row: int) -> int:
    while row < terrain.rows and not is_floor(tile_at(terrain, column, row)):
        row += 1
    return row


@inlined
def remember_firm_spot(world: World) -> None:
    """As in the classic game, but only on level floor that stays, and clear of spikes."""
    hero, pieces, terrain = world.state.hero, world.state.pieces, terrain_of(world)
    if not hero.on_ground or pieces.checkpoint != NONE or pieces.platform != NONE:
        return
    column, row = cell_underfoot(hero)
    if pieces.is_climbing or hero.y + HERO_HEIGHT != row * TILE:
        return
    for beside in range(column - 1, column + 2):
        floor, above = tile_at(terrain, beside, row), tile_at(terrain, beside, row - 1)
        if floor not in (GROUND, BRICK, ONE_WAY) or above in HAZARDS or above == SPRING:
            return
    pieces.has_stood = True
    set_safe_spot(hero, column, hero.y)


@kernel
def return_to_safety(world: World, cause: int) -> None:
    """Keys and open doors stay. With no spot but the start, the movers go back to theirs too."""
    hero, pieces = world.state.hero, world.state.pieces
    respawn(world, cause)
    if cause != BY_PIT:
        hero.on_ground, hero.coyote = False, 0.0
    pieces.platform, pieces.is_climbing, pieces.is_thrown = NONE, False, False
    if not pieces.has_stood:
        pieces.clock_start = world.episode.ticks


@kernel
def draw_checkpoint(canvas: Canvas, x: float, y: float, is_lit: bool) -> None:
    """A lantern on a post."""
    rect(canvas, x + 14, y + 8, 4.0, 24.0, POLE)
    circle(canvas, x + 16, y + 6, 10.0 if is_lit else 8.0, UNLIT)
    circle(canvas, x + 16, y + 6, 8.0 if is_lit else 3.0, LIT)
