"""Towers fire; shots fly and hit."""

from grovegym.engine.episode import UNTIL_STOPPED
from grovegym.engine.jit import inlined
from grovegym.games.grove_guard.board import cell_index, position, stats_index, walker
from grovegym.games.grove_guard.enemies import drop_the_gone, slow_down, upset_forecasts
from grovegym.games.grove_guard.flight import coast_if_foreseeable, fly, has_target
from grovegym.games.grove_guard.state import (
    NONE,
    Enemy,
    Shot,
    Tower,
    World,
)
from grovegym.games.grove_guard.targeting import (
    is_near,
    pick_target,
    ticks_until_reachable,
)

REWARD_FOR_KILLS = 0.5  # shaped, for all the enemies of one wave


@inlined
def fire_towers(world: World) -> None:
    """A tower sleeps while it reloads, and for as long as no enemy could come into range."""
    state, now, first_look_at, awake = world.state, world.episode.ticks, UNTIL_STOPPED, 0
    for index in range(state.tower_count):  # with no branch, which would often be mispredicted
        looks_at = world.towers[index].looks_at
        world.lookers[awake] = index
        awake += looks_at <= now
        first_look_at = min(first_look_at, UNTIL_STOPPED if looks_at <= now else looks_at)
    for place in range(awake):
        tower = world.towers[world.lookers[place]]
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
    coast_if_foreseeable(world, shot)
    state.shots_due_at = min(state.shots_due_at, shot.lands_at)
    tower.aim_x, tower.aim_y = shot.target_x - tower.x, shot.target_y - tower.y
    tower.ready_at = world.episode.ticks + world.tower_stats[shot.stats].reload_ticks
    tower.looks_at = tower.ready_at


@inlined
def move_shots(world: World) -> None:
    state, shots, flying = world.state, world.shots, 0
    state.shots_due_at = UNTIL_STOPPED
    for index in range(state.shot_count):
        if fly(world, shots[index]):
            _land(world, shots[index])
            continue
        state.shots_due_at = min(state.shots_due_at, shots[index].lands_at)
        if flying < index:
            shots[flying] = shots[index]
        flying += 1
    state.shot_count = flying


@inlined
def _land(world: World, shot: Shot) -> None:
    kills = world.state.kills
    if world.tower_stats[shot.stats].splash > 0:
        _explode(world, shot)
    elif has_target(world, shot):
        _hurt(world, world.enemies[shot.target], shot)
    if world.state.kills > kills:
        drop_the_gone(world)


@inlined
def _explode(world: World, shot: Shot) -> None:
    state, stats = world.state, world.tower_stats[shot.stats]
    for place in range(state.walker_count):
        enemy = walker(world, place)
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
        enemy.present = False
        upset_forecasts(world, enemy)
        state.gold += kind.reward
        state.kills += 1
        world.episode.reward += REWARD_FOR_KILLS / world.waves[state.wave - 1].enemy_count
