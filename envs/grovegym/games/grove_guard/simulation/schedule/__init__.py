"""Skips the work that cannot change a result. The rules only tell it what has changed.

- On most ticks nothing is due, and each enemy just takes a stride.
- An enemy is looked at only when it may reach a corner, or its slow or stun ends.
- A tower sleeps while it reloads, and until an enemy could be in its range.
- A shot's flight is skipped until it could land, and for good if its landing tick is certain.

A new mechanic calls `enemy_changed`, `pace_changed` or `tower_changed`, and needs to know nothing
else of this. With the option `shortcuts=False`, everything is due on every tick.
"""

import math

from grovegym.engine.episode import UNTIL_STOPPED
from grovegym.engine.hardware import seldom
from grovegym.engine.jit import inlined, kernel
from grovegym.engine.lanes import LANES, less_equal, load, lowest, maximum, minimum, store, where
from grovegym.engine.stopping import raise_if_cancelled
from grovegym.games.grove_guard.simulation.board import (
    cell_index,
    distance_of,
    squad_of,
    steps_left,
    walker,
)
from grovegym.games.grove_guard.simulation.geometry import fly, has_target, is_stray, offset
from grovegym.games.grove_guard.simulation.pace import pace_of
from grovegym.games.grove_guard.simulation.schedule.forecasts import (
    SHORTEST_STRIDE,
    catch_up,
    forecast_landing,
    note_coverage,
    note_speed,
    ticks_until_reachable,
    whereabouts,
)
from grovegym.games.grove_guard.state import AIR, GROUND, NONE, Enemy, Shot, World

TOWERS_AT_ONCE = 4 * LANES  # for `due_towers`

_A_LITTLE_EARLY = 1 - 1e-6  # more than the rounding that a long walk can gather
_LONGEST_QUIET = 1000  # ticks
_EFFORT_BETWEEN_CHECKS = 2**25  # a tenth of a second or so


@kernel
def enemy_changed(world: World, enemy: Enemy) -> None:
    """After anything that moves it, changes its layer, or brings it into being."""
    enemy_gone(world, enemy)
    enemy_turned(world, enemy)
    on_layers, bit = squad_of(world, enemy).on_layers, 1 << int(enemy.lane)
    on_layers[GROUND + AIR - enemy.layer] &= ~bit
    on_layers[enemy.layer] |= bit
    _wake_towers(world)


@inlined
def tower_changed(world: World, index: int) -> None:
    """After anything that changes its range, its reload, or what it can hit."""
    note_coverage(world, world.towers[index])
    _wake_tower(world, index)


@inlined
def _wake_tower(world: World, index: int) -> None:
    tower, alarms = world.towers[index], world.alarms[index // LANES]
    alarms.at[index % LANES] = tower.ready_at if tower.layers else UNTIL_STOPPED
    world.agenda.towers_at = 0


@kernel
def towers_moved(world: World) -> None:
    """After they change places in World.towers, and before the first is built."""
    for alarms in world.alarms:
        store(alarms.at, UNTIL_STOPPED)
    _wake_towers(world)


@kernel
def ways_changed(world: World) -> None:
    """After a maze's routes change."""
    for place in range(world.state.walker_count):
        _tell_squad(world, walker(world, place))


@kernel
def _wake_towers(world: World) -> None:
    for index in range(world.state.tower_count):
        _wake_tower(world, index)


@inlined
def enemy_entered(world: World, enemy: Enemy) -> None:
    """A cheaper `enemy_changed`, for one that comes through the entrance as its wave says."""
    enemy.changes_at = world.agenda.enemies_at = 0


@inlined
def enemy_gone(world: World, enemy: Enemy) -> None:
    """A cheaper `enemy_changed`, for one that has died."""
    enemy.path_version += 1
    world.agenda.shots_at = 0


@kernel
def pace_changed(world: World, enemy: Enemy) -> None:
    """A cheaper `enemy_changed`, for one whose `pace_of` may be another."""
    now, (stride, enemy.paced_until) = world.episode.ticks, pace_of(world, enemy)
    if stride != enemy.stride:
        enemy.stride = stride
        enemy_gone(world, enemy)
        note_speed(world, enemy)
    to_corner = (enemy.stretch.end - distance_of(world, enemy)) / max(stride, SHORTEST_STRIDE)
    changes_at = min(now + math.ceil(to_corner * _A_LITTLE_EARLY), enemy.paced_until)
    enemy.changes_at = changes_at if world.config.shortcuts else now
    if seldom(enemy.changes_at < world.agenda.enemies_at):
        world.agenda.enemies_at = enemy.changes_at
    squad = squad_of(world, enemy)
    squad.stride[enemy.lane], squad.paced_until[enemy.lane] = stride, enemy.paced_until


@kernel
def enemy_turned(world: World, enemy: Enemy) -> None:
    """A cheaper `enemy_changed`, for one that was due."""
    pace_changed(world, enemy)
    note_speed(world, enemy)
    _tell_squad(world, enemy)


@inlined
def _tell_squad(world: World, enemy: Enemy) -> None:
    stretch, squad, lane = enemy.stretch, squad_of(world, enemy), enemy.lane
    squad.full_stride[lane] = world.enemy_stats[enemy.kind].stride
    squad.start[lane], squad.end[lane] = stretch.start, stretch.end
    squad.from_x[lane], squad.from_y[lane] = stretch.from_x, stretch.from_y
    squad.heading_x[lane], squad.heading_y[lane] = stretch.heading_x, stretch.heading_y
    squad.to_x[lane], squad.to_y[lane] = stretch.to_x, stretch.to_y
    squad.lead[lane] = enemy.head_start
    if world.config.maze:
        ahead = cell_index(world.config, int(stretch.to_x), int(stretch.to_y))
        squad.lead[lane] = -(stretch.end + steps_left(world, enemy.route, ahead))


@kernel
def wave_started(world: World) -> None:
    world.agenda.shots_at = 0
    _wake_towers(world)
    for index in range(world.state.shot_count):
        catch_up(world, world.shots[index], world.episode.ticks)


@inlined
def are_enemies_due(world: World) -> bool:
    """If so, ask `is_enemy_due` of each."""
    if world.agenda.enemies_at > world.episode.ticks:
        return False
    world.agenda.enemies_at = UNTIL_STOPPED
    return True


@inlined
def is_enemy_due(world: World, enemy: Enemy) -> bool:
    """If so, let it turn, and call `enemy_turned`."""
    if enemy.changes_at <= world.episode.ticks:
        return True
    world.agenda.enemies_at = min(world.agenda.enemies_at, enemy.changes_at)
    return False


@inlined
def count_towers_to_ask(world: World) -> int:
    """All of them, if some tower may be due. Then call `due_towers` until all are covered."""
    if world.agenda.towers_at > world.episode.ticks:
        return 0
    world.agenda.towers_at = UNTIL_STOPPED
    world.agenda.effort += world.state.tower_count * (1 + world.state.squad_count)
    return world.state.tower_count


@inlined
def due_towers(world: World, first: int) -> int:
    """A bit for each, from `first` on, that may have a target. Call `tower_has_looked` for it."""
    agenda, due, later = world.agenda, 0, where(0, 0.0, UNTIL_STOPPED)
    shift, end = 0, min(world.state.tower_count - first, TOWERS_AT_ONCE)
    while shift < end:
        at = load(world.alarms[(first + shift) // LANES].at)
        ringing = less_equal(at, world.episode.ticks)
        due, later = due | ringing << shift, where(ringing, later, minimum(later, at))
        shift += LANES
    agenda.towers_at = min(agenda.towers_at, int(lowest(later)))
    return due


@inlined
def tower_has_looked(world: World, index: int) -> None:
    now, tower = world.episode.ticks, world.towers[index]
    looks_at = tower.ready_at
    if looks_at <= now and world.config.shortcuts:
        looks_at = now + ticks_until_reachable(world, tower)
        if seldom(looks_at < world.agenda.towers_at):  # so the next tick need not wait for it
            world.agenda.towers_at = looks_at
    else:
        world.agenda.towers_at = min(world.agenda.towers_at, looks_at)
    at = world.alarms[index // LANES].at  # all lanes are written, or the next `load` would stall
    store(at, maximum(load(at), where(1 << index % LANES, looks_at, 0.0)))


@inlined
def shot_fired(world: World, shot: Shot, dx: float, dy: float) -> None:
    shot.forecast.is_new = True
    forecast_landing(world, shot, dx, dy)
    world.agenda.new_shots_at = min(world.agenda.new_shots_at, shot.forecast.due_at)


@inlined
def are_shots_due(world: World) -> bool:
    """If so, call `move_shot` for each."""
    agenda, now = world.agenda, world.episode.ticks
    if agenda.shots_at > now and not seldom(agenda.new_shots_at <= now):
        return False
    agenda.shots_at = agenda.new_shots_at = UNTIL_STOPPED
    agenda.effort += world.state.shot_count
    return True


@inlined
def move_shot(world: World, shot: Shot) -> bool:
    """As `geometry.fly`: one tick, and True if it lands. A stray shot does so at once."""
    now, forecast = world.episode.ticks, shot.forecast
    is_outdated = forecast.due_at <= now and not forecast.lands
    if shot.target != NONE:
        is_outdated |= world.enemies[shot.target].path_version != forecast.path_version
    if is_outdated and _fly_on(world, shot):
        return True
    if forecast.due_at > now:
        world.agenda.shots_at = min(world.agenda.shots_at, forecast.due_at)
        return False
    return True


@kernel
def _fly_on(world: World, shot: Shot) -> bool:
    """Makes a new forecast. If that leaves this tick in doubt, it flies, and True if it lands."""
    now, forecast = world.episode.ticks, shot.forecast
    if is_stray(world, shot):
        return True
    catch_up(world, shot, now - 1)
    if has_target(world, shot):
        dx, dy = offset(world, world.enemies[shot.target], shot.x, shot.y)
        forecast_landing(world, shot, dx, dy)
    if forecast.lands or forecast.due_at > now:
        return False
    forecast.made_at = forecast.due_at = now + 1
    return fly(world, shot)


@inlined
def shot_position(world: World, shot: Shot) -> tuple[float, float]:
    """Its own x and y stand still while its flight is skipped."""
    x, y, _, _ = whereabouts(world, shot, world.episode.ticks)
    return x, y


@inlined
def enemies_searched(world: World) -> None:
    """Counts a pass over every enemy towards the next chance to stop."""
    world.agenda.effort += world.state.walker_count


@inlined
def count_quiet_ticks(world: World) -> int:
    """Those to come on which no enemy, tower or shot is due. The step's last is not among them."""
    agenda, episode = world.agenda, world.episode
    due_at = min(agenda.enemies_at, agenda.towers_at, agenda.shots_at, world.state.next_spawn_at)
    if seldom(agenda.new_shots_at < due_at):
        due_at = agenda.new_shots_at
    agenda.shots_at, agenda.new_shots_at = min(agenda.shots_at, agenda.new_shots_at), UNTIL_STOPPED
    most = min(episode.ticks_left, _LONGEST_QUIET if world.config.shortcuts else 1)
    return max(min(due_at - episode.ticks, most) - 1, 0)


@inlined
def end_tick(world: World) -> None:
    """A step can be a wave of hours, so Ctrl-C gets its chance."""
    agenda = world.agenda
    agenda.effort += (1 + agenda.skipped) * (1 + world.state.walker_count)
    agenda.skipped = 0
    if agenda.effort > _EFFORT_BETWEEN_CHECKS:
        agenda.effort = 0
        raise_if_cancelled()
