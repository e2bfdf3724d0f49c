"""The flag's pole, or the level's right edge where there is no flag."""

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.state import HERO_HEIGHT, HERO_WIDTH, Hero, Level, Rules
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
def seconds_allowed(route_tiles: int, ladder_tiles: int, waiting: float, rules: Rules) -> float:
    """To reach the goal: three times what it takes to run, climb and wait, and half a minute."""
    moving = route_tiles * TILE / rules.run_speed + ladder_tiles * TILE / rules.climb_speed
    return 30 + 3 * (moving + waiting)
