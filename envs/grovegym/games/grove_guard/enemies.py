"""Enemies enter, walk, turn corners and escape."""

import math

from grovegym.engine.episode import UNTIL_STOPPED
from grovegym.engine.jit import inlined, kernel
from grovegym.games.grove_guard.board import cell_index, exit_cell, walker
from grovegym.games.grove_guard.maze import downhill
from grovegym.games.grove_guard.state import Enemy, World

_A_LITTLE_EARLY = 1 - 1e-6  # more than the rounding that a long walk can gather


@kernel
def spawn_enemy(world: World) -> None:
    state, wave = world.state, world.waves[world.state.wave - 1]
    spawn, enemy = world.spawns[wave.first_spawn + state.spawned], world.enemies[state.spawned]
    kind = world.enemy_stats[spawn.kind]
    world.walkers[state.walker_count] = state.spawned
    state.walker_count += 1
    state.spawned += 1
    is_last = state.spawned == wave.enemy_count
    state.next_spawn_at = UNTIL_STOPPED if is_last else world.episode.ticks + spawn.gap_ticks
    enemy.present, enemy.kind = True, spawn.kind
    enemy.hp = kind.hp * wave.hp_scale
    enemy.stride, enemy.slowed_until = kind.stride, 0
    enemy.changes_at = state.first_change_at = 0
    enemy.distance = enemy.leg_end = 0.0
    enemy.from_x = enemy.to_x = world.corners[0].x
    enemy.from_y = enemy.to_y = world.corners[0].y
    enemy.next_corner = 1


@inlined
def move_enemies(world: World) -> None:
    """On most ticks they only take a stride."""
    for place in range(world.state.walker_count):
        enemy = walker(world, place)
        enemy.distance += enemy.stride
    if world.state.first_change_at <= world.episode.ticks:
        _turn_and_thaw(world)


@inlined
def slow_down(world: World, enemy: Enemy, ticks: int) -> None:
    enemy.slowed_until = max(enemy.slowed_until, world.episode.ticks + ticks)
    _set_pace(world, enemy)
    world.state.first_change_at = min(world.state.first_change_at, enemy.changes_at)


@inlined
def upset_forecasts(world: World, enemy: Enemy) -> None:
    """It has changed pace or died, so the shots that chase it must stop coasting."""
    enemy.upsets += 1
    world.state.shots_due_at = 0


@inlined
def drop_the_gone(world: World) -> None:
    """Call this after an enemy has died or escaped."""
    state, kept = world.state, 0
    for place in range(state.walker_count):
        world.walkers[kept] = world.walkers[place]
        kept += walker(world, place).present
    state.walker_count = kept


@inlined
def _turn_and_thaw(world: World) -> None:
    state, first_change_at, all_present = world.state, UNTIL_STOPPED, True
    for place in range(state.walker_count):
        enemy = walker(world, place)
        if enemy.changes_at <= world.episode.ticks:
            while enemy.present and enemy.distance >= enemy.leg_end:
                _turn_or_escape(world, enemy)
            _set_pace(world, enemy)
            all_present &= enemy.present
        first_change_at = min(first_change_at, enemy.changes_at)
    state.first_change_at = first_change_at
    if not all_present:
        drop_the_gone(world)


@inlined
def _set_pace(world: World, enemy: Enemy) -> None:
    """The stride of its next tick, and how long that can go on unchecked."""
    now, kind = world.episode.ticks, world.enemy_stats[enemy.kind]
    is_slowed = now + 1 < enemy.slowed_until
    stride = kind.slowed_stride if is_slowed else kind.stride
    if stride != enemy.stride:
        enemy.stride = stride
        upset_forecasts(world, enemy)
    enemy.changes_at = now + math.ceil(
        (enemy.leg_end - enemy.distance) / enemy.stride * _A_LITTLE_EARLY
    )
    if is_slowed:
        enemy.changes_at = min(enemy.changes_at, enemy.slowed_until - 1)


@kernel
def _turn_or_escape(world: World, enemy: Enemy) -> None:
    """At the end of a stretch: the next corner of the path, or the next cell of a maze."""
    x, y = int(enemy.to_x), int(enemy.to_y)
    if world.config.maze:
        escaped = cell_index(world.config, x, y) == exit_cell(world)
    else:
        escaped = enemy.next_corner == world.state.corner_count
    if escaped:
        enemy.present = False
        world.state.lives = max(world.state.lives - world.enemy_stats[enemy.kind].lives, 0)
        return
    if world.config.maze:
        dx, dy = downhill(world, x, y, x - int(enemy.from_x), y - int(enemy.from_y))
    else:
        dx, dy = world.corners[enemy.next_corner].x - x, world.corners[enemy.next_corner].y - y
        enemy.next_corner += 1
    enemy.from_x, enemy.from_y, enemy.to_x, enemy.to_y = x, y, x + dx, y + dy
    enemy.heading_x, enemy.heading_y = min(max(dx, -1), 1), min(max(dy, -1), 1)
    enemy.leg_start = enemy.leg_end
    enemy.leg_end += abs(dx) + abs(dy)
