"""Enemies enter, move, escape, and split when they die."""

from grovegym.engine.episode import UNTIL_STOPPED, count_harm
from grovegym.engine.jit import inlined, kernel
from grovegym.games.grove_guard import schedule
from grovegym.games.grove_guard.board import walker
from grovegym.games.grove_guard.geometry import copy_stretch, position
from grovegym.games.grove_guard.routes import set_off_from, stand_at, turn
from grovegym.games.grove_guard.state import Enemy, World


@kernel
def spawn_enemy(world: World) -> None:
    state, wave = world.state, world.waves[world.state.wave - 1]
    spawn = world.spawns[wave.first_spawn + state.spawned]
    state.spawned += 1
    is_last = state.spawned == wave.spawn_count
    state.next_spawn_at = UNTIL_STOPPED if is_last else world.episode.ticks + spawn.gap_ticks
    enemy = _new_enemy(world, spawn.kind, spawn.hp_scale)
    enemy.distance, enemy.next_corner = 0.0, 1
    stand_at(enemy, float(world.corners[0].x), float(world.corners[0].y))
    schedule.enemy_entered(world, enemy)


@inlined
def _new_enemy(world: World, kind: int, hp_scale: float) -> Enemy:
    state, stats = world.state, world.enemy_stats[kind]
    enemy = world.enemies[state.enemy_count]
    world.walkers[state.walker_count] = state.enemy_count
    state.walker_count += 1
    state.enemy_count += 1
    enemy.present, enemy.kind, enemy.layer, enemy.stride = True, kind, stats.layer, stats.stride
    enemy.hp = enemy.full_hp = stats.hp * hp_scale
    enemy.slowed_until = enemy.poison.last_tick = enemy.birth_order = 0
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
        if walker(world, place).hp <= 0:
            _split(world, walker(world, place))
    for place in range(state.walker_count):
        world.walkers[kept] = world.walkers[place]
        kept += walker(world, place).present
    state.walker_count = kept


@kernel
def _split(world: World, parent: Enemy) -> None:
    """Children start where it died, unharmed, with health that is scaled as its own was."""
    stats, (x, y) = world.enemy_stats[parent.kind], position(parent)
    for number in range(1, stats.children + 1):
        child = _new_enemy(world, stats.splits_into, parent.full_hp / stats.hp)
        child.distance, child.birth_order = parent.distance, number
        if child.layer == parent.layer:
            copy_stretch(parent.stretch, child.stretch)
            child.next_corner, child.head_start = parent.next_corner, parent.head_start
        else:
            set_off_from(world, child, x, y)
        schedule.enemy_changed(world, child)
