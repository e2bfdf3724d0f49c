"""Towers fire, and their shots fly and land: a hit or a blast, and then a chain."""

import math

from grovegym.engine.hardware import expecting
from grovegym.engine.jit import inlined, kernel
from grovegym.engine.lanes import first_lane
from grovegym.games.grove_guard.simulation import pace, schedule
from grovegym.games.grove_guard.simulation.board import (
    squad_of,
    walker,
)
from grovegym.games.grove_guard.simulation.enemies import clear_away
from grovegym.games.grove_guard.simulation.geometry import has_target, near, offset, position
from grovegym.games.grove_guard.simulation.health import damage_factor, poison, wound
from grovegym.games.grove_guard.simulation.targeting import pick_target
from grovegym.games.grove_guard.state import BLAST, JUMP, NONE, STRAY, Enemy, Shot, Tower, World


@inlined
def fire_towers(world: World) -> None:
    for first in range(0, schedule.count_towers_to_ask(world), schedule.TOWERS_AT_ONCE):
        due = schedule.due_towers(world, first)
        while due:
            index, due = first + first_lane(due), due & (due - 1)
            tower = world.towers[index]
            target = pick_target(world, tower)
            if target != NONE:
                tower.target = expecting(tower.target, target)
                _fire(world, tower, tower.target)
            schedule.tower_has_looked(world, index)


@inlined
def _fire(world: World, tower: Tower, target: int) -> None:
    state = world.state
    if state.shot_count == len(world.shots):
        return  # the array is sized so that this cannot happen
    shot = world.shots[state.shot_count]
    state.shot_count += 1
    state.shots_fired += 1
    shot.x, shot.y, shot.target, shot.power = tower.x, tower.y, target, tower.power
    shot.stats, shot.cell = tower.stats, tower.cell
    dx, dy = tower.aim_x, tower.aim_y = offset(world, world.enemies[target], shot.x, shot.y)
    schedule.shot_fired(world, shot, dx, dy)
    tower.ready_at = world.episode.ticks + tower.reload_ticks


@inlined
def move_shots(world: World) -> None:
    if not schedule.are_shots_due(world):
        return
    shots, flying = world.shots, 0
    for index in range(world.state.shot_count):
        if schedule.move_shot(world, shots[index]):
            land(world, shots[index])
            continue
        if flying < index:
            shots[flying] = shots[index]
        flying += 1
    world.state.shot_count = flying


@inlined
def land(world: World, shot: Shot) -> None:
    state, weapon = world.state, world.tower_stats[shot.stats]
    kills, is_on_target = state.kills, has_target(world, shot)
    state.landings += 1
    if is_on_target & ((weapon.splash > 0) | (weapon.chain > 0)):
        shot.target_x, shot.target_y = position(world, world.enemies[shot.target])
    if weapon.splash > 0:
        _explode(world, shot)
    elif is_on_target:
        _hit(world, world.enemies[shot.target], shot, weapon.damage * shot.power)
    else:
        world.strays[state.flashes % len(world.flashes)] = shot
        _flash(world, STRAY, 0.0, 0.0, 0.0, 0.0, shot)
    if weapon.chain > 0 and is_on_target:
        _chain(world, shot)
    if state.kills > kills:
        clear_away(world)


@inlined
def _hit(world: World, enemy: Enemy, shot: Shot, damage: float) -> None:
    kind, weapon = world.enemy_stats[enemy.kind], world.tower_stats[shot.stats]
    enemy.last_hit = world.state.landings
    if weapon.slow_ticks > 0 and not kind.immune_to_slow:
        pace.slow(world, enemy, weapon)
    if weapon.stun_ticks > 0 and not kind.immune_to_stun:
        pace.stun(world, enemy, weapon.stun_ticks)
    if weapon.slow_ticks + weapon.stun_ticks > 0:
        schedule.pace_changed(world, enemy)
    factor = damage_factor(world, enemy.kind, weapon.damage_type) if weapon.damage_type else 1.0
    if weapon.poison > 0 and factor > 0 and not kind.immune_to_poison:
        poison(world, enemy, weapon.poison * shot.power * factor, weapon.poison_ticks, shot.cell)
    armour = 0.0 if weapon.ignores_armour else kind.armour
    wound(world, enemy, max(damage - armour, 0.0) * factor, shot.cell)


@inlined
def _explode(world: World, shot: Shot) -> None:
    weapon, x, y = world.tower_stats[shot.stats], shot.target_x, shot.target_y
    for place in range(world.state.squad_count):
        squad = world.squads[place]
        caught = near(world, squad, weapon.layers, x, y, weapon.splash)
        while caught:
            slot, caught = squad.slots[first_lane(caught)], caught & (caught - 1)
            _hit(world, world.enemies[slot], shot, weapon.damage * shot.power)
    _flash(world, BLAST, x, y, x, y, shot)
    world.state.blasts += 1


@kernel
def _chain(world: World, shot: Shot) -> None:
    """Each jump goes to the nearest enemy that this shot has not hit."""
    weapon, x, y = world.tower_stats[shot.stats], shot.target_x, shot.target_y
    damage = weapon.damage * shot.power
    for _ in range(weapon.chain):
        target = _nearest_untouched(world, x, y, weapon.layers)
        if target == NONE:
            return
        squad, lane = squad_of(world, world.enemies[target]), world.enemies[target].lane
        if not near(world, squad, weapon.layers, x, y, weapon.chain_range) >> lane & 1:
            return
        damage *= weapon.chain_falloff
        _hit(world, world.enemies[target], shot, damage)
        next_x, next_y = position(world, world.enemies[target])
        _flash(world, JUMP, x, y, next_x, next_y, shot)
        x, y = next_x, next_y


@inlined
def _nearest_untouched(world: World, x: float, y: float, layers: int) -> int:
    nearest, least = NONE, math.inf
    schedule.enemies_searched(world)
    for place in range(world.state.walker_count):
        enemy = walker(world, place)
        dx, dy = offset(world, enemy, x, y)
        is_open = enemy.last_hit != world.state.landings and enemy.layer & layers
        if is_open and dx * dx + dy * dy < least:
            nearest, least = world.walkers[place], dx * dx + dy * dy
    return nearest


@inlined
def _flash(
    world: World, kind: int, x: float, y: float, to_x: float, to_y: float, shot: Shot
) -> None:
    flash = world.flashes[world.state.flashes % len(world.flashes)]
    flash.x, flash.y, flash.to_x, flash.to_y = x, y, to_x, to_y
    flash.kind, flash.stats, flash.at = kind, shot.stats, world.episode.ticks
    world.state.flashes += 1
