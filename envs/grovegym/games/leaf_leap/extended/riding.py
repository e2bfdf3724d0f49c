"""As `coasting`, for a hero that a moving platform carries through open air."""

import math

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap import coasting
from grovegym.games.leaf_leap.bodies import Box
from grovegym.games.leaf_leap.extended.beetles import step_among_pieces
from grovegym.games.leaf_leap.hero import may_take_gem, run, run_jump_timers
from grovegym.games.leaf_leap.pieces.ground import GEM_NEAR, SLOPE_NEAR
from grovegym.games.leaf_leap.pieces.movers import may_meet_mover, place_of
from grovegym.games.leaf_leap.rewards import reward_progress
from grovegym.games.leaf_leap.state import DT, HERO_HEIGHT, HERO_WIDTH, World, terrain_of
from grovegym.games.leaf_leap.tick import follow_with_camera
from grovegym.platformer.pieces import ABYSS, AIR
from grovegym.platformer.terrain import TILE, cell_of, index_of

_OPEN_AIR = coasting.Clearance(-math.inf, math.inf, True)


@kernel
def coast_on_platform(world: World, ticks: int) -> None:
    """On each tick it would be carried, run, fall a little, and land on the platform again."""
    hero, pieces, rules = world.state.hero, world.state.pieces, world.config.rules
    platform = world.movers[pieces.platform]
    (x, y), own = place_of(world, platform, 0), coasting.swept_box(world, ticks)
    stays_on = (own.left + HERO_WIDTH > x) & (own.right - HERO_WIDTH < x + platform.width)
    if not stays_on & hero.on_ground & (hero.vy == 0) & (pieces.climb == 0):
        return
    way = platform.stride * ticks
    box = Box(
        own.left - min(way, x - platform.left),
        own.right + min(way, platform.right - platform.width - x),
        own.top - min(way, y - platform.top),
        own.bottom + min(way, platform.bottom - TILE - y) + rules.gravity * DT * DT,
    )
    if not _is_clear(world, box, ticks):
        return
    pieces.is_thrown = False
    for tick in range(1, ticks + 1):
        run(hero, rules)
        run_jump_timers(hero, rules)
        hero.invulnerable -= DT
        x_before, (x, y) = x, place_of(world, platform, -tick)
        hero.x, hero.y = hero.x + (x - x_before) + hero.vx * DT, y - HERO_HEIGHT
        follow_with_camera(world)
        reward_progress(world, False)
    coasting.pass_ticks(world, ticks, step_among_pieces)


@inlined
def _is_clear(world: World, box: Box, ticks: int) -> bool:
    terrain, nearby, is_open = terrain_of(world), 0, True
    for column in range(cell_of(box.left), cell_of(box.right) + 1):
        for row in range(cell_of(box.top), cell_of(box.bottom) + 1):
            cell = index_of(terrain, column, row)
            is_open &= (world.tiles[cell] == AIR) | (world.tiles[cell] == ABYSS)
            nearby |= world.nearby[cell]
    return (
        is_open
        and not nearby & SLOPE_NEAR
        and coasting.is_empty(world, box, _OPEN_AIR, ticks)
        and not (nearby & GEM_NEAR and may_take_gem(world, box))
        and not may_meet_mover(world, box, ticks, world.state.pieces.platform)
    )
