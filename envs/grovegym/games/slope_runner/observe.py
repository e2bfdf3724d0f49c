"""Slope Runner's features: the tiles nearby, the hero, and the way to the goal."""

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import inlined
from grovegym.games.slope_runner.state import World, terrain_of
from grovegym.games.slope_runner.tick import goal_offset
from grovegym.platformer.terrain import AHEAD, TILE, WINDOW_FEATURES, cell_of, clip, observe_window

FEATURE_COUNT = WINDOW_FEATURES + 6

SIGHT = AHEAD * TILE  # px
FALL_SCALE = 400.0  # px/s; a constant, so that the feature means the same after a tweak


@inlined
def observe(world: World, out: NDArray[np.float32]) -> None:
    hero = world.state.hero
    column, row = cell_of(hero.x), cell_of(hero.y)
    observe_window(terrain_of(world), column, row, out)

    across, down = goal_offset(hero, world.level)
    at = WINDOW_FEATURES
    out[at] = 2 * (hero.x / TILE - column) - 1
    out[at + 1] = 2 * (hero.y / TILE - row) - 1
    out[at + 2] = clip(hero.vy / FALL_SCALE)
    out[at + 3] = hero.on_ground
    out[at + 4] = clip(across / SIGHT)
    out[at + 5] = clip(down / SIGHT)
