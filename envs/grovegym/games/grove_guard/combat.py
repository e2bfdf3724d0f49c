"""Towers choose targets and fire; shots fly and hit."""

import math

from grovegym.engine.episode import UNTIL_STOPPED
from grovegym.engine.jit import inlined, kernel
from grovegym.games.grove_guard.board import cell_index, position, stats_index, tower_range
from grovegym.games.grove_guard.state import (
    CLOSEST,
    LAST,
    NONE,
    STRONGEST,
    Enemy,
    Shot,
    Tower,
    TowerStats,
    World,
)

REWARD_FOR_KILLS = 0.5  # shaped, for all the enemies of one wave


@kernel
def fire_towers(world: World) -> None:
    """A tower sleeps while it reloads, and for as long as no enemy could come into range."""
    state, now = world.state, world.episode.ticks
    state.first_look_at = UNTIL_STOPPED
    for index in range(state.tower_count):
        tower = world.towers[index]
        if tower.looks_at <= now:
            target, nearest = pick_target(world, tower)
            if target == NONE:
                tower.looks_at = now + _ticks_until_reachable(world, tower, nearest)
            else:
                _fire(world, tower, target)
        state.first_look_at = min(state.first_look_at, tower.looks_at)


@inlined
def pick_target(world: World, tower: Tower) -> tuple[int, float]:
    """The enemy to shoot or NONE, and the squared distance to the nearest. The older wins a tie."""
    reach = tower_range(world, tower)
    target, best, nearest = NONE, -math.inf, math.inf
    for index in range(world.state.first_enemy, world.state.spawned):
        enemy = world.enemies[index]
        if not enemy.present:
            continue
        x, y = position(enemy)
        dx, dy = x - tower.x, y - tower.y
        nearest = min(nearest, dx * dx + dy * dy)
        if _is_within(dx, dy, reach):
            priority = _priority(world, tower, enemy, dx * dx + dy * dy)
            if priority > best:
                target, best = index, priority
    return target, nearest


@inlined
def _priority(world: World, tower: Tower, enemy: Enemy, squared_distance: float) -> float:
    if tower.targeting == STRONGEST:
        return enemy.hp
    if tower.targeting == CLOSEST:
        return -squared_distance
    lead = enemy.distance
    if world.config.maze:  # routes differ, so the first is the one with the least left to walk
        ahead = world.cells[cell_index(world.config, int(enemy.to_x), int(enemy.to_y))]
        lead -= enemy.leg_end + ahead.steps_to_exit
    return -lead if tower.targeting == LAST else lead


@inlined
def _ticks_until_reachable(world: World, tower: Tower, squared_distance: float) -> int:
    state, wave = world.state, world.waves[world.state.wave - 1]
    reach, entrance = tower_range(world, tower), world.corners[0]
    ticks = (math.sqrt(squared_distance) - reach) / wave.longest_stride
    if state.spawned < wave.enemy_count:
        dx, dy = entrance.x - tower.x, entrance.y - tower.y
        walk = max(math.sqrt(dx * dx + dy * dy) - reach, 0.0) / wave.longest_stride
        ticks = min(ticks, state.next_spawn_at - world.episode.ticks + walk - 1)
    return int(min(max(ticks, 1.0), 1e6))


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
    for index in range(world.state.shot_count):
        shot = shots[index]
        if _has_target(world, shot):
            shot.target_x, shot.target_y = position(world.enemies[shot.target])
        dx, dy = shot.target_x - shot.x, shot.target_y - shot.y
        distance = _hypot(dx, dy)
        if distance <= stride:
            _land(world, shot)
            continue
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
            _hurt(world, world.enemies[shot.target], stats)
        return
    for index in range(state.first_enemy, state.spawned):
        enemy = world.enemies[index]
        if enemy.present:
            x, y = position(enemy)
            if _is_within(x - shot.target_x, y - shot.target_y, stats.splash):
                _hurt(world, enemy, stats)
    blast = world.blasts[state.blasts_seen % len(world.blasts)]
    blast.x, blast.y, blast.radius = shot.target_x, shot.target_y, stats.splash
    blast.at = world.episode.ticks
    state.blasts_seen += 1


@inlined
def _hurt(world: World, enemy: Enemy, weapon: TowerStats) -> None:
    state, kind = world.state, world.enemy_stats[enemy.kind]
    enemy.hp -= max(weapon.damage - kind.armour, 0.0)
    if weapon.slow_ticks > 0:
        enemy.slowed_until = world.episode.ticks + weapon.slow_ticks
    if enemy.hp <= 0:
        enemy.present = False
        state.gold += kind.reward
        state.kills += 1
        world.episode.reward += REWARD_FOR_KILLS / world.waves[state.wave - 1].enemy_count


@inlined
def _is_within(dx: float, dy: float, reach: float) -> bool:
    excess = dx * dx + dy * dy - reach * reach
    return excess < 0 if abs(excess) > 1e-9 else _hypot(dx, dy) <= reach


@inlined
def _hypot(dx: float, dy: float) -> float:
    """Rounds as JavaScript's Math.hypot does in V8, so that ties go the original's way."""
    longer, shorter = max(abs(dx), abs(dy)), min(abs(dx), abs(dy))
    if longer == 0:
        return 0.0
    ratio = shorter / longer
    return math.sqrt(1 + ratio * ratio) * longer
