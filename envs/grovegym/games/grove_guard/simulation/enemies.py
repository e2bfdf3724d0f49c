"""Enemies enter, move along a path, through a maze or by air, escape, and split on dying."""

import math

from grovegym.engine.episode import UNTIL_STOPPED, count_harm
from grovegym.engine.jit import inlined, kernel
from grovegym.engine.lanes import LANES, first_lane, load, store
from grovegym.games.grove_guard.simulation import pace, schedule
from grovegym.games.grove_guard.simulation.board import (
    cell_index,
    distance_of,
    entrance_of,
    hp_of,
    squad_of,
    steps_left,
    walker,
)
from grovegym.games.grove_guard.simulation.geometry import copy_stretch, position
from grovegym.games.grove_guard.simulation.maze import downhill
from grovegym.games.grove_guard.state import AIR, GROUND, NONE, Enemy, World

_SHORTEST_STRETCH = 1e-6  # cells


@kernel
def spawn_enemy(world: World) -> None:
    state, wave = world.state, world.waves[world.state.wave - 1]
    spawn = world.spawns[wave.first_spawn + state.spawned]
    state.spawned += 1
    is_last = state.spawned == wave.spawn_count
    state.next_spawn_at = UNTIL_STOPPED if is_last else world.episode.ticks + spawn.gap_ticks
    enemy = _new_enemy(world, spawn.kind, spawn.route, spawn.hp_scale, 0.0)
    enemy.next_corner = world.routes[spawn.route].first_corner + 1
    entrance = entrance_of(world, spawn.route)
    stand_at(world, enemy, float(entrance.x), float(entrance.y))
    squad_of(world, enemy).distance[enemy.lane] = enemy.stride  # the others have taken theirs
    schedule.enemy_entered(world, enemy)


@kernel
def _new_enemy(world: World, kind: int, route: int, hp_scale: float, distance: float) -> Enemy:
    state, stats = world.state, world.enemy_stats[kind]
    enemy = world.enemies[state.enemy_count]
    world.walkers[state.walker_count] = enemy.slot = state.enemy_count
    state.walker_count += 1
    state.enemy_count += 1
    enemy.present, enemy.kind, enemy.layer, enemy.stride = True, kind, stats.layer, stats.stride
    enemy.full_hp = stats.hp * hp_scale
    enemy.route = route
    enemy.poison.last_tick = enemy.birth_order = 0
    pace.free(world, enemy)
    state.healer_count += stats.heals > 0
    state.regenerator_count += stats.regeneration > 0

    enemy.squad = 0
    while squad_of(world, enemy).on_layers[GROUND | AIR] == 2**LANES - 1:
        enemy.squad += 1
    state.squad_count = max(state.squad_count, enemy.squad + 1)
    squad = squad_of(world, enemy)
    enemy.lane = lane = first_lane(~squad.on_layers[GROUND | AIR])
    squad.slots[lane] = enemy.slot
    squad.on_layers[enemy.layer] |= 1 << lane
    squad.on_layers[GROUND | AIR] |= 1 << lane
    squad.distance[lane], squad.stride[lane] = distance, stats.stride
    squad.hp[lane] = squad.full_hp[lane] = enemy.full_hp
    squad.regeneration[lane] = stats.regeneration * enemy.full_hp
    return enemy


@inlined
def take_strides(world: World, ticks: int) -> None:
    for place in range(world.state.squad_count):
        squad = world.squads[place]
        distance, stride = load(squad.distance), load(squad.stride)
        for _ in range(ticks):  # a product would be rounded otherwise
            distance = distance + stride
        store(squad.distance, distance)


@inlined
def turn_enemies(world: World) -> None:
    if schedule.are_enemies_due(world):
        _turn_or_escape(world)


@kernel
def _turn_or_escape(world: World) -> None:
    all_present = True
    for place in range(world.state.walker_count):
        enemy = walker(world, place)
        if schedule.is_enemy_due(world, enemy):
            while enemy.present and distance_of(world, enemy) >= enemy.stretch.end:
                enemy.present = turn(world, enemy)
            schedule.enemy_turned(world, enemy)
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


@kernel
def clear_away(world: World) -> None:
    """Call this after enemies have died or escaped. What killed one never hits its children."""
    state, kept = world.state, 0
    for place in range(state.walker_count if world.config.has_traits else 0):
        enemy = walker(world, place)
        if hp_of(world, enemy) <= 0 and world.enemy_stats[enemy.kind].children:
            _split(world, enemy)
    for place in range(state.walker_count):
        world.walkers[kept] = world.walkers[place]
        if walker(world, place).present:
            kept += 1
        else:
            _leave_squad(world, walker(world, place))
    state.walker_count = kept
    while state.squad_count and not world.squads[state.squad_count - 1].on_layers[GROUND | AIR]:
        state.squad_count -= 1


@inlined
def _leave_squad(world: World, enemy: Enemy) -> None:
    squad, lane = squad_of(world, enemy), enemy.lane
    squad.on_layers[enemy.layer] ^= 1 << lane
    squad.on_layers[GROUND | AIR] ^= 1 << lane
    squad.stride[lane] = squad.regeneration[lane] = squad.poisoned_until[lane] = 0.0
    world.state.healer_count -= world.enemy_stats[enemy.kind].heals > 0
    world.state.regenerator_count -= world.enemy_stats[enemy.kind].regeneration > 0
    credit_poison(world, enemy)
    enemy.final_hp, enemy.final_distance, enemy.squad = squad.hp[lane], squad.distance[lane], NONE


@inlined
def credit_poison(world: World, enemy: Enemy) -> None:
    """Adds the doses that it has taken to their tower's count. Call it before that changes."""
    squad, lane = squad_of(world, enemy), enemy.lane
    if squad.doses_taken[lane] > 0 and enemy.poison.cell != NONE:
        world.towers[world.cells[enemy.poison.cell].tower].dealt += squad.doses_taken[lane]
    squad.doses_taken[lane] = 0.0


@kernel
def _split(world: World, parent: Enemy) -> None:
    """Children start where it died, unharmed, with health that is scaled as its own was."""
    stats, (x, y) = world.enemy_stats[parent.kind], position(world, parent)
    hp_scale, distance = parent.full_hp / stats.hp, distance_of(world, parent)
    for number in range(1, stats.children + 1):
        child = _new_enemy(world, stats.splits_into, parent.route, hp_scale, distance)
        child.birth_order = number
        if child.layer == parent.layer:
            copy_stretch(parent.stretch, child.stretch)
            child.next_corner, child.head_start = parent.next_corner, parent.head_start
        else:
            set_off_from(world, child, x, y)
        schedule.enemy_changed(world, child)


@inlined
def stand_at(world: World, enemy: Enemy, x: float, y: float) -> None:
    """At the end of a stretch, so that `turn` comes next."""
    stretch = enemy.stretch
    stretch.from_x = stretch.to_x = x
    stretch.from_y = stretch.to_y = y
    stretch.end = distance_of(world, enemy)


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
        stand_at(world, enemy, x, y)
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
    stand_at(world, enemy, float(best_x), float(best_y))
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
    squad, lane = squad_of(world, enemy), enemy.lane
    squad.distance[lane], enemy.next_corner = best_start, best_corner + 1
    stand_at(world, enemy, float(world.corners[best_corner].x), float(world.corners[best_corner].y))
    turn(world, enemy)
    squad.distance[lane] += best_along
