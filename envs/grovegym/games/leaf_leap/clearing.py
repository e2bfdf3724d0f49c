"""The open air around the hero. While it stays inside that, it looks at no tile."""

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.bodies import SLACK
from grovegym.games.leaf_leap.state import HERO_HEIGHT, HERO_WIDTH, Clearing, World, terrain_of
from grovegym.platformer.layout import AIR
from grovegym.platformer.terrain import TILE, Terrain, cell_of, tile_inside

ROWS_SEARCHED = 4  # above and below the hero; about a jump


@inlined
def is_clear(clearing: Clearing, x: float, from_y: float, to_y: float) -> bool:
    """Whether the hero touches nothing, at this x and between these heights."""
    return _room(clearing, x, min(from_y, to_y), max(from_y, to_y)) > 0


@inlined
def keep_clearing_around_hero(world: World) -> None:
    hero = world.state.hero
    if _room(world.state.clearing, hero.x, hero.y, hero.y) < 0:
        find_clearing(world)


@inlined
def _room(clearing: Clearing, x: float, highest_y: float, lowest_y: float) -> float:
    """From the hero to the nearest side, in px; negative if it sticks out."""
    across = min(x - clearing.left, clearing.right - (x + HERO_WIDTH))
    return min(across, min(highest_y - clearing.top, clearing.bottom - (lowest_y + HERO_HEIGHT)))


@kernel
def find_clearing(world: World) -> None:
    if not world.config.shortcuts:
        return  # it stays empty
    hero, clearing, terrain = world.state.hero, world.state.clearing, terrain_of(world)
    left, right = cell_of(hero.x), cell_of(hero.x + HERO_WIDTH - SLACK)
    top = bottom = row = cell_of(hero.y)
    while top > row - ROWS_SEARCHED and _is_open(terrain, left, right, top - 1):
        top -= 1
    while bottom <= row + ROWS_SEARCHED and _is_open(terrain, left, right, bottom):
        bottom += 1
    clearing.left, clearing.right = left * TILE, (right + 1) * TILE
    clearing.top, clearing.bottom = top * TILE, bottom * TILE


@inlined
def _is_open(terrain: Terrain, left: int, right: int, row: int) -> bool:
    return max(tile_inside(terrain, left, row), tile_inside(terrain, right, row)) <= AIR
