"""Enemies enter, move along a path, through a maze or by air, escape, and split on dying."""

import math

from grovegym.engine.episode import UNTIL_STOPPED, count_harm
from grovegym.engine.jit import inlined, kernel
from grovegym.games.grove_guard.simulation import pace, schedule
from grovegym.games.grove_guard.simulation.board import cell_index, entrance_of, steps_left, walker
from grovegym.games.grove_guard.simulation.geometry import copy_stretch, position
from grovegym.games.grove_guard.simulation.maze import downhill
from grovegym.games.grove_guard.state import AIR, Enemy, World

_SHORTEST_STRETCH = 1e-6  # cells


@kernel
def spawn_enemy(world: World) -> None:
    state, wave = world.state, world.waves[world.state.wave - 1]
    spawn = world.spawns[wave.first_spawn + state.spawned]
    state.spawned += 1
    is_last = state.spawned == wave.spawn_count
    state.next_spawn_at = UNTIL_STOPPED if is_last else world.episode.ticks + spawn.gap_ticks
    enemy = _new_enemy(world, spawn.kind, spawn.route, spawn.hp_scale)
    enemy.distance, enemy.next_corner = 0.0, world.routes[spawn.route].first_corner + 1
    entrance = entrance_of(world, spawn.route)
    stand_at(enemy, float(entrance.x), float(entrance.y))
    schedule.enemy_entered(world, enemy)


@inlined
def _new_enemy(world: World, kind: int, route: int, hp_scale: float) -> Enemy:
    state, stats = world.state, world.enemy_stats[kind]
    enemy = world.enemies[state.enemy_count]
    world.walkers[state.walker_count] = enemy.slot = state.enemy_count
    state.walker_count += 1
    state.enemy_count += 1
    enemy.present, enemy.kind, enemy.layer, enemy.stride = True, kind, stats.layer, stats.stride
    enemy.hp = enemy.full_hp = stats.hp * hp_scale
    enemy.route = route
    enemy.poison.last_tick = enemy.birth_order = 0
    pace.free(world, enemy)
    return enemy


@inlined
def take_strides(world: World) -> None:
    for place in range(world.state.walker_count):
        enemy = walker(world, place)
        enemy.distance += enemy.stride


@inlined
def move_enemies(world: World) -> None:
    take_strides(world)
    if schedule.are_enemies_due(world):
        _turn_or_escape(world)


@inlined
def _turn_or_escape(world: World) -> None:
    all_present = True
    for place in range(world.state.walker_count):
        enemy = walker(world, place)
        if schedule.is_enemy_due(world, enemy):
            while enemy.present and enemy.distance >= enemy.stretch.end:
                enemy.present = turn(world, enemy)
            schedule.pace_changed(world, enemy)
            if not enemy.present:
                all_present = False
                _take_lives(world, enemy)
    if not all_present:
        clear_away(world)


@kernel
def _take_lives(world: World, enemy: Enemy) -> None:
    lives = min(world.enemy_stats[enemy.kind].lives, world.state.lives)
    if lives > 0:
        world.state.lives -= lives
        count_harm(world.episode, enemy.kind, lives)


@inlined
def clear_away(world: World) -> None:
    """Call this after enemies have died or escaped. What killed one never hits its children."""
    state, kept = world.state, 0
    for place in range(state.walker_count if world.config.has_traits else 0):
        enemy = walker(world, place)
        if enemy.hp <= 0 and world.enemy_stats[enemy.kind].children:
            _split(world, enemy)
    for place in range(state.walker_count):
        world.walkers[kept] = world.walkers[place]
        kept += walker(world, place).present
    state.walker_count = kept
    schedule.health_changed(world)


@kernel
def _split(world: World, parent: Enemy) -> None:
    """Children start where it died, unharmed, with health that is scaled as its own was."""
    stats, (x, y) = world.enemy_stats[parent.kind], position(parent)
    for number in range(1, stats.children + 1):
        child = _new_enemy(world, stats.splits_into, parent.route, parent.full_hp / stats.hp)
        child.distance, child.birth_order = parent.distance, number
        if child.layer == parent.layer:
            copy_stretch(parent.stretch, child.stretch)
            child.next_corner, child.head_start = parent.next_corner, parent.head_start
        else:
            set_off_from(world, child, x, y)
        schedule.enemy_changed(world, child)


@inlined
def stand_at(enemy: Enemy, x: float, y: float) -> None:
    """At the end of a stretch, so that `turn` comes next."""
    stretch = enemy.stretch
    stretch.from_x = stretch.to_x = x
    stretch.from_y = stretch.to_y = y
    stretch.end = enemy.distance


@kernel
def turn(world: World, enemy: Enemy) -> bool:
    """At the end of a stretch, it starts on the next. False if it has reached the exit."""
    stretch, route = enemy.stretch, world.routes[enemy.route]
    if world.config.maze and enemy.layer != AIR:
        x, y = int(stretch.to_x), int(stretch.to_y)
        if steps_left(world, enemy.route, cell_index(world.config, x, y)) == 0:
            return False
        dx, dy = x - int(stretch.from_x), y - int(stretch.from_y)
        dx, dy = downhill(world, enemy.route, x, y, dx, dy)
        _head_for(enemy, x + dx, y + dy)
        return True
    if enemy.next_corner > route.last_corner:
        return False
    corner = route.last_corner if enemy.layer == AIR else enemy.next_corner
    enemy.next_corner = corner + 1
    _head_for(enemy, world.corners[corner].x, world.corners[corner].y)
    whole_way = stretch.end if enemy.layer == AIR else float(route.length)
    enemy.head_start = world.state.route_length - whole_way
    return True


@inlined
def _head_for(enemy: Enemy, x: int, y: int) -> None:
    stretch = enemy.stretch
    dx, dy = x - stretch.to_x, y - stretch.to_y
    length = max(math.sqrt(dx * dx + dy * dy), _SHORTEST_STRETCH)
    stretch.from_x, stretch.from_y, stretch.to_x, stretch.to_y = stretch.to_x, stretch.to_y, x, y
    stretch.heading_x, stretch.heading_y = dx / length, dy / length
    stretch.start = stretch.end
    stretch.end += length


@kernel
def set_off_from(world: World, enemy: Enemy, x: float, y: float) -> None:
    """A flyer starts from that very point, and a walker from the nearest on its way to the exit."""
    enemy.next_corner = world.routes[enemy.route].first_corner + 1
    if enemy.layer == AIR:
        stand_at(enemy, x, y)
        turn(world, enemy)
    elif world.config.maze:
        _join_maze(world, enemy, x, y)
    else:
        _join_path(world, enemy, x, y)


@kernel
def _join_maze(world: World, enemy: Enemy, x: float, y: float) -> None:
    config, entrance = world.config, entrance_of(world, enemy.route)
    best_x, best_y = entrance.x, entrance.y
    for row in range(config.height):
        for column in range(config.width):
            is_nearer = (column - x) ** 2 + (row - y) ** 2 < (best_x - x) ** 2 + (best_y - y) ** 2
            if is_nearer and steps_left(world, enemy.route, cell_index(config, column, row)) > 0:
                best_x, best_y = column, row
    stand_at(enemy, float(best_x), float(best_y))
    turn(world, enemy)


@kernel
def _join_path(world: World, enemy: Enemy, x: float, y: float) -> None:
    """Of two points equally near, it takes the earlier."""
    nearest, walked, best_corner, best_start, best_along = math.inf, 0.0, 0, 0.0, 0.0
    route = world.routes[enemy.route]
    for corner in range(route.first_corner, route.last_corner):
        start, end = world.corners[corner], world.corners[corner + 1]
        near_x = min(max(x, min(start.x, end.x)), max(start.x, end.x))
        near_y = min(max(y, min(start.y, end.y)), max(start.y, end.y))
        squared = (near_x - x) ** 2 + (near_y - y) ** 2
        if squared < nearest:
            nearest, best_corner, best_start = squared, corner, walked
            best_along = abs(near_x - start.x) + abs(near_y - start.y)
        walked += abs(end.x - start.x) + abs(end.y - start.y)
    enemy.distance, enemy.next_corner = best_start, best_corner + 1
    stand_at(enemy, float(world.corners[best_corner].x), float(world.corners[best_corner].y))
    turn(world, enemy)
    enemy.distance += best_along
