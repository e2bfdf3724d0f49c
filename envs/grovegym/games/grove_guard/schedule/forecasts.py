"""When a shot will land.

Each stride of a shot is a square root and a division that wait for the stride before. But where a
shot is matters only for when it lands, and that can mostly be foreseen. Its flight is then skipped.
It is simulated after all if its target changes pace or dies, or to be drawn.
"""

import math

from grovegym.engine.jit import inlined
from grovegym.games.grove_guard.flight import stride_towards
from grovegym.games.grove_guard.geometry import copy_stretch, offset, point_on
from grovegym.games.grove_guard.state import NONE, Enemy, Shot, World

_LONGEST_FORECAST = 64  # ticks; each picture simulates all that a shot has skipped
_FASTEST_TARGET = 0.5  # as a share of the shot's speed; beyond it the bounds are too far apart
_DOUBT = 1e-4  # ticks; far more than rounding can add up to


@inlined
def forecast_landing(world: World, shot: Shot) -> None:
    """For a shot that has just been fired."""
    enemy, forecast, now = world.enemies[shot.target], shot.forecast, world.episode.ticks
    earliest, latest = flight_bounds(shot, enemy, world.config.shot_stride)
    ticks = math.ceil(earliest - _DOUBT)
    is_certain = latest + _DOUBT < ticks <= _LONGEST_FORECAST
    forecast.lands_at = now + ticks if is_certain and now + ticks < enemy.changes_at else NONE
    forecast.fired_at, forecast.upsets = now, enemy.upsets
    forecast.distance, forecast.stride = enemy.distance, enemy.stride
    copy_stretch(enemy.stretch, forecast.stretch)


@inlined
def flight_bounds(shot: Shot, enemy: Enemy, stride: float) -> tuple[float, float]:
    """The fewest and most ticks until it lands, before rounding up, if the enemy walks on.

    In the shot's strides, let the enemy be r away, with speed k, and let c be the cosine between
    their headings. The shot lands once r ≤ 1. Each tick r(1 + kc) shrinks by at most 1 - k², and
    (r - 1)(1 + kc) by at least that: expand the next r² by the law of cosines.
    """
    dx, dy = offset(enemy, shot.x, shot.y)
    squared, speed = dx * dx + dy * dy, enemy.stride / stride
    if squared <= stride * stride or speed > _FASTEST_TARGET:
        return 0.0, math.inf
    distance = math.sqrt(squared)
    ahead = dx * enemy.stretch.heading_x + dy * enemy.stretch.heading_y
    to_close = (distance + speed * ahead) * (1 / stride) - 1
    ticks_per_stride = 1 / (1 - speed * speed)
    earliest = (to_close - speed) * ticks_per_stride
    return earliest, (to_close - speed * ahead / distance) * ticks_per_stride


@inlined
def catch_up(world: World, shot: Shot, tick: int) -> None:
    """Simulates what it has skipped, up to the end of `tick`, and drops its forecast."""
    if shot.forecast.lands_at != NONE:
        shot.x, shot.y, shot.target_x, shot.target_y = whereabouts(world, shot, tick)
        shot.forecast.lands_at = NONE


@inlined
def whereabouts(world: World, shot: Shot, tick: int) -> tuple[float, float, float, float]:
    """Its x and y, and its target's, at the end of `tick`."""
    x, y, target_x, target_y, forecast = shot.x, shot.y, shot.target_x, shot.target_y, shot.forecast
    if forecast.lands_at != NONE:
        distance = forecast.distance
        for _ in range(forecast.fired_at, tick + 1):
            target_x, target_y = point_on(forecast.stretch, distance)
            x, y = stride_towards(x, y, target_x, target_y, world.config.shot_stride)
            distance += forecast.stride
    return x, y, target_x, target_y
