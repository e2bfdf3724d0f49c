"""How a shot flies: each tick it takes a stride towards its target, or lands if that is enough.

Every stride is a square root and a division that wait for the stride before. But where a shot is
matters only for when it lands, and that can mostly be foreseen. Such a shot coasts: it makes up its
strides only if its target changes pace or dies, or to be drawn.
"""

import math

from grovegym.engine.jit import inlined
from grovegym.games.grove_guard.board import position, position_at
from grovegym.games.grove_guard.state import NONE, Enemy, Shot, World
from grovegym.games.grove_guard.targeting import ROUNDING, hypot, offset

_LONGEST_COAST = 64  # ticks; each picture makes up all of a coasting shot's strides
_FASTEST_TARGET = 0.5  # as a share of the shot's speed; beyond it the bounds are too far apart
_DOUBT = 1e-4  # ticks; far more than rounding can add up to


@inlined
def has_target(world: World, shot: Shot) -> bool:
    return shot.target != NONE and world.enemies[shot.target].present


@inlined
def fly(world: World, shot: Shot) -> bool:
    """One tick; True if it lands. It heads for where it last saw a target that has gone."""
    now = world.episode.ticks
    if shot.lands_at != NONE:
        if world.enemies[shot.target].upsets == shot.target_upsets:
            if now == shot.lands_at:
                shot.target_x, shot.target_y = position(world.enemies[shot.target])
            return now == shot.lands_at
        stop_coasting(world, shot, now - 1)
    if has_target(world, shot):
        shot.target_x, shot.target_y = position(world.enemies[shot.target])
    stride = world.config.shot_stride
    dx, dy = shot.target_x - shot.x, shot.target_y - shot.y
    if dx * dx + dy * dy < (stride + ROUNDING) ** 2 and hypot(dx, dy) <= stride:
        return True
    shot.x, shot.y = _stride_towards(shot.x, shot.y, shot.target_x, shot.target_y, stride)
    return False


@inlined
def _stride_towards(
    x: float, y: float, target_x: float, target_y: float, stride: float
) -> tuple[float, float]:
    dx, dy = target_x - x, target_y - y
    distance = math.sqrt(dx * dx + dy * dy)
    return x + dx / distance * stride, y + dy / distance * stride


@inlined
def coast_if_foreseeable(world: World, shot: Shot) -> None:
    """For a shot that has just been fired."""
    enemy, now = world.enemies[shot.target], world.episode.ticks
    earliest, latest = flight_bounds(shot, enemy, world.config.shot_stride)
    ticks = math.ceil(earliest - _DOUBT)
    is_certain = latest + _DOUBT < ticks <= _LONGEST_COAST
    shot.lands_at = now + ticks if is_certain and now + ticks < enemy.changes_at else NONE
    shot.fired_at, shot.target_upsets = now, enemy.upsets
    shot.target_distance, shot.target_stride = enemy.distance, enemy.stride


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
    distance, ahead = math.sqrt(squared), dx * enemy.heading_x + dy * enemy.heading_y
    to_close = (distance + speed * ahead) * (1 / stride) - 1
    ticks_per_stride = 1 / (1 - speed * speed)
    earliest = (to_close - speed) * ticks_per_stride
    return earliest, (to_close - speed * ahead / distance) * ticks_per_stride


@inlined
def stop_coasting(world: World, shot: Shot, tick: int) -> None:
    shot.x, shot.y, shot.target_x, shot.target_y = whereabouts(world, shot, tick)
    shot.lands_at = NONE


@inlined
def whereabouts(world: World, shot: Shot, tick: int) -> tuple[float, float, float, float]:
    """Its x and y, and its target's. A coasting shot's are worked out to the end of `tick`."""
    x, y, target_x, target_y = shot.x, shot.y, shot.target_x, shot.target_y
    if shot.lands_at != NONE:
        distance = shot.target_distance
        for _ in range(shot.fired_at, tick + 1):
            target_x, target_y = position_at(world.enemies[shot.target], distance)
            x, y = _stride_towards(x, y, target_x, target_y, world.config.shot_stride)
            distance += shot.target_stride
    return x, y, target_x, target_y
