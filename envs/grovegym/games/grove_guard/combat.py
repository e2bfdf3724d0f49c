"""Towers fire; shots fly and hit."""

import math

from grovegym.engine.episode import UNTIL_STOPPED
from grovegym.engine.jit import inlined, kernel
from grovegym.games.grove_guard.board import cell_index, position, stats_index
from grovegym.games.grove_guard.enemies import slow_down
from grovegym.games.grove_guard.state import (
    NONE,
    Enemy,
    Shot,
    Tower,
    World,
)
from grovegym.games.grove_guard.targeting import (
    ROUNDING,
    hypot,
    is_near,
    pick_target,
    ticks_until_reachable,
)

REWARD_FOR_KILLS = 0.5  # shaped, for all the enemies of one wave


@kernel
def fire_towers(world: World) -> None:
    """A tower sleeps while it reloads, and for as long as no enemy could come into range."""
    state, now, first_look_at = world.state, world.episode.ticks, UNTIL_STOPPED
    for index in range(state.tower_count):
        tower = world.towers[index]
        if tower.looks_at <= now:
            target = pick_target(world, tower)
            if target == NONE:
                tower.looks_at = now + ticks_until_reachable(world, tower)
            else:
                _fire(world, tower, target)
        first_look_at = min(first_look_at, tower.looks_at)
    state.first_look_at = first_look_at


@inlined
def _fire(world: World, tower: Tower, target: int) -> None:
    state = world.state
    if state.shot_count == len(world.shots):
        return  # the array is sized so that this cannot happen
    shot = world.shots[state.shot_count]
    state.shot_count += 1
    state.shots_fired += 1
    shot.x, shot.y, shot.target = tower.x, tower.y, target
    shot.target_x, shot.target_y = position(world.enemies[target])
    shot.stats = stats_index(world.config, tower.kind, tower.level)
    shot.cell = cell_index(world.config, tower.x, tower.y)
    tower.aim_x, tower.aim_y = shot.target_x - tower.x, shot.target_y - tower.y
    tower.ready_at = world.episode.ticks + world.tower_stats[shot.stats].reload_ticks
    tower.looks_at = tower.ready_at


@inlined
def move_shots(world: World) -> None:
    """A shot follows its target, and lands where it last saw one that has gone."""
    shots, stride, flying = world.shots, world.config.shot_stride, 0
    nearly_there = (stride + ROUNDING) ** 2
    for index in range(world.state.shot_count):
        shot = shots[index]
        if _has_target(world, shot):
            shot.target_x, shot.target_y = position(world.enemies[shot.target])
        dx, dy = shot.target_x - shot.x, shot.target_y - shot.y
        squared = dx * dx + dy * dy
        if squared < nearly_there and hypot(dx, dy) <= stride:
            _land(world, shot)
            continue
        distance = math.sqrt(squared)
        shot.x += dx / distance * stride
        shot.y += dy / distance * stride
        if flying < index:
            shots[flying] = shot
        flying += 1
    world.state.shot_count = flying


@inlined
def _has_target(world: World, shot: Shot) -> bool:
    return shot.target != NONE and world.enemies[shot.target].present


@kernel
def _land(world: World, shot: Shot) -> None:
    state, stats = world.state, world.tower_stats[shot.stats]
    if stats.splash == 0:
        if _has_target(world, shot):
            _hurt(world, world.enemies[shot.target], shot)
        return
    for index in range(state.first_enemy, state.spawned):
        enemy = world.enemies[index]
        if is_near(enemy, shot.target_x, shot.target_y, stats.splash):
            _hurt(world, enemy, shot)
    blast = world.blasts[state.blasts_seen % len(world.blasts)]
    blast.x, blast.y, blast.radius = shot.target_x, shot.target_y, stats.splash
    blast.at = world.episode.ticks
    state.blasts_seen += 1


@inlined
def _hurt(world: World, enemy: Enemy, shot: Shot) -> None:
    state, kind = world.state, world.enemy_stats[enemy.kind]
    weapon = world.tower_stats[shot.stats]
    damage = max(weapon.damage - kind.armour, 0.0)
    if shot.cell != NONE:
        world.towers[world.cells[shot.cell].tower].dealt += min(damage, enemy.hp)
    enemy.hp -= damage
    if weapon.slow_ticks > 0:
        slow_down(world, enemy, weapon.slow_ticks)
    if enemy.hp <= 0:
        enemy.present, enemy.stride = False, 0.0
        state.gold += kind.reward
        state.kills += 1
        world.episode.reward += REWARD_FOR_KILLS / world.waves[state.wave - 1].enemy_count
