"""The flag's pole, or the level's right edge where there is no flag."""

import math

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.state import HERO_HEIGHT, HERO_WIDTH, Hero, Journey, Level, Rules
from grovegym.platformer.jump_size import (
    TILES_A_JUMP,
    beyond_brisk,
    seconds_aloft,
    seconds_to_travel,
)
from grovegym.platformer.layout import NO_FLAG
from grovegym.platformer.terrain import TILE

NEAR = 2 * TILE  # further than one tick can take the hero


@inlined
def distance_to_goal(x: float, level: Level) -> float:
    """In px; negative once the hero has passed the flag's pole, or touches the right edge."""
    if level.flag_column == NO_FLAG:
        return level.columns * TILE - (x + HERO_WIDTH) - 0.01
    return level.flag_column * TILE + TILE / 2 - (x + HERO_WIDTH / 2)


@inlined
def reaches_goal(hero: Hero, level: Level, x_before: float, y_before: float) -> bool:
    """From the side, its centre must cross the pole, as in the original."""
    distance = distance_to_goal(hero.x, level)
    if abs(distance) > NEAR:
        return False
    if _is_level_with_pole(y_before, level):
        return (distance < 0) != (distance_to_goal(x_before, level) < 0)
    return _is_level_with_pole(hero.y, level) and abs(distance) < HERO_WIDTH / 2


@inlined
def _is_level_with_pole(y: float, level: Level) -> bool:
    return y < level.pole_foot and y + HERO_HEIGHT > level.pole_top


@kernel
def seconds_allowed(journey: Journey, rules: Rules) -> float:
    """To reach the goal: three times what it takes to move and to wait, and half a minute."""
    run_up = math.sqrt(2 * TILES_A_JUMP * TILE / rules.ground_acceleration)
    moving = seconds_to_travel(journey.tiles, run_up, rules)
    moving += journey.ladder_tiles * TILE / rules.climb_speed
    moving += journey.springs * beyond_brisk(seconds_aloft(rules.spring_speed, 0.0, rules))
    return 30 + 3 * (moving + journey.waiting)
