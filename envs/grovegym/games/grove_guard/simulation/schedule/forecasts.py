"""Works out when a tower could next shoot, and when a shot will land."""

import math

from grovegym.engine.jit import inlined
from grovegym.games.grove_guard.simulation.board import entrance_of, walker
from grovegym.games.grove_guard.simulation.geometry import (
    ROUNDING,
    copy_stretch,
    offset,
    point_on,
    stride_towards,
)
from grovegym.games.grove_guard.state import NONE, Enemy, Shot, Tower, World

LONGEST_SLEEP = 1e6  # ticks
SHORTEST_STRIDE = 1e-12  # cells; divides in place of 0

_LONGEST_FORECAST = 64  # ticks; each picture simulates all that a shot has skipped
_FASTEST_TARGET = 0.5  # as a share of the shot's speed; beyond it the bounds are too far apart
_DOUBT = 1e-4  # ticks; far more than rounding can add up to


@inlined
def ticks_until_reachable(world: World, tower: Tower) -> int:
    """Never more than the true wait, and at least 1."""
    state, wave, now = world.state, world.waves[world.state.wave - 1], world.episode.ticks
    reach, ticks = tower.range + 1e3 * ROUNDING, LONGEST_SLEEP
    for place in range(state.walker_count):
        enemy = walker(world, place)
        if enemy.layer & tower.layers:
            walk = _walk_until_reachable(enemy, tower, reach)
            at_this_pace = min(walk / max(enemy.stride, SHORTEST_STRIDE), enemy.paced_until - now)
            ticks = min(ticks, max(walk / world.enemy_stats[enemy.kind].stride, at_this_pace))
    for route in range(world.config.route_count if state.spawned < wave.spawn_count else 0):
        entrance = entrance_of(world, route)
        walk = max(max(abs(entrance.x - tower.x), abs(entrance.y - tower.y)) - reach, 0.0)
        ticks = min(ticks, state.next_spawn_at - now - 1 + walk * wave.fewest_ticks_per_cell)
    return max(math.ceil(ticks), 1)


@inlined
def _walk_until_reachable(enemy: Enemy, tower: Tower, reach: float) -> float:
    """To where its stretch enters the range. Or else to its corner, and then at least this far."""
    stretch, (dx, dy) = enemy.stretch, offset(enemy, float(tower.x), float(tower.y))
    if tower.min_range > 0 and dx * dx + dy * dy <= reach * reach:  # too near, so to its way out
        return tower.min_range - 1e3 * ROUNDING - math.sqrt(dx * dx + dy * dy)
    ahead = -(dx * stretch.heading_x + dy * stretch.heading_y)
    aside = dx * stretch.heading_y - dy * stretch.heading_x
    beyond = max(abs(stretch.to_x - tower.x), abs(stretch.to_y - tower.y)) - reach
    walk = stretch.end - enemy.distance + max(beyond, 0.0)
    if ahead > -ROUNDING and abs(aside) <= reach:
        return min(walk, ahead - math.sqrt(reach * reach - aside * aside))
    return walk


@inlined
def forecast_landing(world: World, shot: Shot) -> None:
    """For a shot that has yet to move on this tick."""
    enemy, forecast, now = world.enemies[shot.target], shot.forecast, world.episode.ticks
    earliest, latest = flight_bounds(shot, enemy, world.config.shot_stride)
    ticks = math.ceil(earliest - _DOUBT)
    is_certain = latest + _DOUBT < ticks <= _LONGEST_FORECAST
    forecast.lands_at = now + ticks if is_certain and now + ticks < enemy.changes_at else NONE
    forecast.fired_at, forecast.path_version = now, enemy.path_version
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
