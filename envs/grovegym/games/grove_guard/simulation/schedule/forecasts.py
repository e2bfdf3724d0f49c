"""Works out when a tower could next shoot, and when a shot will land."""

import math

import numpy as np

from grovegym.engine.jit import inlined, kernel
from grovegym.engine.lanes import (
    Lanes,
    absolute,
    less,
    less_equal,
    load,
    lowest,
    maximum,
    minimum,
    sqrt,
    where,
)
from grovegym.games.grove_guard.simulation.board import distance_of, entrance_of
from grovegym.games.grove_guard.simulation.geometry import (
    ROUNDING,
    copy_stretch,
    offsets,
    point_on,
    stride_towards,
)
from grovegym.games.grove_guard.state import GROUND, Enemy, Shot, Squad, Tower, World

LONGEST_SLEEP = 1e6  # ticks
SHORTEST_STRIDE = 1e-12  # cells; divides in place of 0

_LONGEST_FORECAST = 64  # ticks; each picture simulates all that a shot has skipped
_FASTEST_TARGET = 0.5  # as a share of the shot's speed; beyond it the bounds are too far apart
_SLACK = 1e3 * ROUNDING  # cells
_DOUBT = 1e-4  # ticks; far more than rounding can add up to


@kernel
def note_coverage(world: World, tower: Tower) -> None:
    """Where on the paths it first and last has a walker in range. A maze has no fixed paths."""
    reach, first, last = tower.range + _SLACK, math.inf, -math.inf
    for route in world.routes[: 0 if world.config.maze else world.config.route_count]:
        lead = world.state.route_length - route.length
        for corner in range(route.first_corner, route.last_corner):
            start, end = world.corners[corner], world.corners[corner + 1]
            heading_x, heading_y = np.sign(end.x - start.x), np.sign(end.y - start.y)
            dx, dy = tower.x - start.x, tower.y - start.y
            ahead, aside = dx * heading_x + dy * heading_y, dx * heading_y - dy * heading_x
            length = abs(end.x - start.x) + abs(end.y - start.y)
            half_chord = math.sqrt(max(reach * reach - aside * aside, 0.0))
            enters, leaves = max(ahead - half_chord, 0.0), min(ahead + half_chord, length)
            if abs(aside) <= reach and enters <= leaves:
                first, last = min(first, lead + enters), max(last, lead + leaves)
            lead += length
    tower.covers_from, tower.covers_to = first - _SLACK, last + _SLACK


@inlined
def ticks_until_reachable(world: World, tower: Tower) -> int:
    """Never more than the true wait, and at least 1."""
    state, wave, now = world.state, world.waves[world.state.wave - 1], world.episode.ticks
    reach, ticks = tower.range + _SLACK, LONGEST_SLEEP
    for place in range(state.squad_count):
        squad = world.squads[place]
        walk = _walk_until_reachable(squad, tower, reach)
        on_paths = 0 if world.config.maze else squad.on_layers[GROUND]
        progress = load(squad.distance) + load(squad.lead)
        walk = where(on_paths, maximum(walk, tower.covers_from - progress), walk)
        walk = where(on_paths & less(tower.covers_to, progress), math.inf, walk)
        at_this_pace = walk / maximum(load(squad.stride), SHORTEST_STRIDE)
        at_this_pace = minimum(at_this_pace, load(squad.paced_until) - now)
        soonest = maximum(walk / maximum(load(squad.full_stride), SHORTEST_STRIDE), at_this_pace)
        ticks = lowest(where(squad.on_layers[tower.layers], minimum(soonest, ticks), ticks))
    for route in range(world.config.route_count if state.spawned < wave.spawn_count else 0):
        entrance = entrance_of(world, route)
        way = max(max(abs(entrance.x - tower.x), abs(entrance.y - tower.y)) - reach, 0.0)
        if not (world.config.maze or world.config.has_flyers):
            way = max(way, tower.covers_from - (state.route_length - world.routes[route].length))
        ticks = min(ticks, state.next_spawn_at - now - 1 + way * wave.fewest_ticks_per_cell)
    return max(math.ceil(ticks), 1)


@inlined
def _walk_until_reachable(squad: Squad, tower: Tower, reach: float) -> Lanes:
    """To where its stretch enters the range. Or else to its corner, and then at least this far."""
    x, y = float(tower.x), float(tower.y)
    (dx, dy), heading_x, heading_y = (
        offsets(squad, x, y),
        load(squad.heading_x),
        load(squad.heading_y),
    )
    behind, aside = dx * heading_x + dy * heading_y, dx * heading_y - dy * heading_x
    beyond = maximum(absolute(load(squad.to_x) - x), absolute(load(squad.to_y) - y)) - reach
    walk = load(squad.end) - load(squad.distance) + maximum(beyond, 0.0)
    half_chord = sqrt(maximum(reach * reach - aside * aside, 0.0))
    enters = less(behind, ROUNDING) & less_equal(absolute(aside), reach)
    walk = where(enters, minimum(walk, 0.0 - behind - half_chord), walk)
    if tower.min_range > 0:  # one that is too near counts to its way out
        way_out = tower.min_range - _SLACK - sqrt(dx * dx + dy * dy)
        walk = where(less_equal(dx * dx + dy * dy, reach * reach), way_out, walk)
    return walk


@inlined
def note_speed(world: World, enemy: Enemy) -> None:
    enemy.speed = enemy.stride * world.config.shot_ticks
    enemy.closing = 1 / (1 - enemy.speed * enemy.speed) if enemy.speed <= _FASTEST_TARGET else 0.0


@inlined
def forecast_landing(world: World, shot: Shot, dx: float, dy: float) -> None:
    """For a shot that has yet to move on this tick. Its target is `dx` and `dy` from it."""
    enemy, forecast, now = world.enemies[shot.target], shot.forecast, world.episode.ticks
    scale = world.config.shot_ticks
    fewest, is_certain = flight_ticks(dx * scale, dy * scale, enemy)
    ticks, foreseen = int(fewest), min(enemy.changes_at - now, _LONGEST_FORECAST)
    forecast.lands = is_certain & (ticks < foreseen)
    forecast.made_at, forecast.due_at = now, now + max(min(ticks, foreseen), 0)
    forecast.path_version = enemy.path_version
    forecast.distance, forecast.stride = distance_of(world, enemy), enemy.stride
    copy_stretch(enemy.stretch, forecast.stretch)


@inlined
def flight_ticks(dx: float, dy: float, enemy: Enemy) -> tuple[float, bool]:
    """The fewest ticks until a shot lands if the enemy walks on, and whether it takes no more.

    In the shot's strides, let the enemy be r away, with speed k, and let c be the cosine between
    their headings. The shot lands once r ≤ 1. By the law of cosines, each tick r(1 + kc) shrinks by
    at most 1 - k². And (r - 1)(1 + kc) shrinks by that plus (r - 1)(1 - cos a), where a is the
    angle by which the shot turns. `swerve` bounds the sum of those, since sin a ≤ k / the next r.
    """
    squared, speed = dx * dx + dy * dy, enemy.speed
    if (squared <= 1 + _DOUBT) | (enemy.closing == 0):
        return 0.0, False
    distance = math.sqrt(squared)
    gaining = speed * (dx * enemy.stretch.heading_x + dy * enemy.stretch.heading_y)
    away = gaining / squared * distance  # kc
    # The sum of 1/r is at most 1 + ln r / (1 - k), and ln r < r/8 + 1.08. With k ≤ 1/2, cos a is
    # over 0.86, so 1 - cos a < 0.54 sin² a.
    reciprocals = 1 + (1 + 2 * speed) * (distance / 8 + 1.08)
    swerve = speed * speed * (1 + 0.54 * (1 + speed) * reciprocals)
    way = distance + (gaining - 1)
    fewest = np.ceil((way - _DOUBT - min(speed, away + swerve)) * enemy.closing)
    return fewest, (way - away) * enemy.closing < fewest - _DOUBT


@inlined
def catch_up(world: World, shot: Shot, tick: int) -> None:
    """Simulates what it has skipped, up to the end of `tick`, and drops its forecast."""
    forecast = shot.forecast
    shot.x, shot.y, shot.target_x, shot.target_y = whereabouts(world, shot, tick)
    forecast.is_new = False
    forecast.made_at, forecast.due_at, forecast.lands = tick + 1, tick + 1, False


@inlined
def whereabouts(world: World, shot: Shot, tick: int) -> tuple[float, float, float, float]:
    """Its x and y, and its target's, at the end of `tick`."""
    x, y, target_x, target_y, forecast = shot.x, shot.y, shot.target_x, shot.target_y, shot.forecast
    distance = forecast.distance
    if forecast.is_new:
        target_x, target_y = point_on(forecast.stretch, distance)
    for _ in range(forecast.made_at, tick + 1):
        target_x, target_y = point_on(forecast.stretch, distance)
        x, y = stride_towards(x, y, target_x, target_y, world.config.shot_stride)
        distance += forecast.stride
    return x, y, target_x, target_y
