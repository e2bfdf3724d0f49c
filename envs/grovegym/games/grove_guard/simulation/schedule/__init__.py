"""Skips the work that cannot change a result. The rules only tell it what has changed.

- On most ticks nothing is due, and each enemy just takes a stride.
- An enemy is looked at only when it may reach a corner, or its slow or stun ends.
- Poison, regeneration and healing pass over only the enemies that they concern.
- A tower sleeps while it reloads, and until an enemy could be in its range.
- A shot's flight is skipped if its landing tick is certain.

A new mechanic calls `enemy_changed`, `pace_changed` or `tower_changed`, and needs to know nothing
else. With the option `shortcuts=False`, everything is due on every tick.
"""

import math

from grovegym.engine.episode import UNTIL_STOPPED
from grovegym.engine.jit import inlined, kernel
from grovegym.engine.stopping import raise_if_cancelled
from grovegym.games.grove_guard.simulation.geometry import fly, position
from grovegym.games.grove_guard.simulation.pace import pace_of
from grovegym.games.grove_guard.simulation.schedule.forecasts import (
    SHORTEST_STRIDE,
    catch_up,
    forecast_landing,
    ticks_until_reachable,
    whereabouts,
)
from grovegym.games.grove_guard.state import NONE, Enemy, Shot, Tower, World

_A_LITTLE_EARLY = 1 - 1e-6  # more than the rounding that a long walk can gather
_LONGEST_QUIET = 1000  # ticks
_EFFORT_BETWEEN_CHECKS = 2**25  # a tenth of a second or so


@kernel
def enemy_changed(world: World, enemy: Enemy) -> None:
    """After anything that moves it, changes its layer, or brings it into being."""
    enemy_gone(world, enemy)
    pace_changed(world, enemy)
    health_changed(world)
    for index in range(world.state.tower_count):
        tower_changed(world, world.towers[index])


@inlined
def tower_changed(world: World, tower: Tower) -> None:
    """After anything that changes its range, its reload, or what it can hit."""
    tower.looks_at = tower.ready_at if tower.layers else UNTIL_STOPPED
    world.agenda.towers_at = 0


@inlined
def enemy_entered(world: World, enemy: Enemy) -> None:
    """A cheaper `enemy_changed`, for one that comes through the entrance as its wave says."""
    enemy.changes_at = world.agenda.enemies_at = 0
    health_changed(world)


@inlined
def health_changed(world: World) -> None:
    """After an enemy comes or goes, or its health starts or stops changing by itself."""
    if world.config.has_traits:
        world.agenda.ailing_count = NONE


@inlined
def enemy_gone(world: World, enemy: Enemy) -> None:
    """A cheaper `enemy_changed`, for one that has died."""
    enemy.path_version += 1
    world.agenda.shots_at = 0


@inlined
def pace_changed(world: World, enemy: Enemy) -> None:
    """A cheaper `enemy_changed`, for one that has turned, or whose `pace_of` may be another."""
    now, (stride, enemy.paced_until) = world.episode.ticks, pace_of(world, enemy)
    if stride != enemy.stride:
        enemy.stride = stride
        enemy_gone(world, enemy)
    to_corner = (enemy.stretch.end - enemy.distance) / max(stride, SHORTEST_STRIDE)
    changes_at = min(now + math.ceil(to_corner * _A_LITTLE_EARLY), enemy.paced_until)
    enemy.changes_at = changes_at if world.config.shortcuts else now
    world.agenda.enemies_at = min(world.agenda.enemies_at, enemy.changes_at)


@kernel
def wave_started(world: World) -> None:
    world.agenda.shots_at = 0
    for index in range(world.state.tower_count):
        tower_changed(world, world.towers[index])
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
    """If so, let it turn, and call `pace_changed`."""
    if enemy.changes_at <= world.episode.ticks:
        return True
    world.agenda.enemies_at = min(world.agenda.enemies_at, enemy.changes_at)
    return False


@inlined
def count_ailing(world: World) -> int:
    """The enemies in World.ailing: all whose health, or another's, may change with no hit."""
    if world.agenda.ailing_count == NONE or not world.config.shortcuts:
        count = 0
        for place in range(world.state.walker_count):
            enemy = world.enemies[world.walkers[place]]
            kind = world.enemy_stats[enemy.kind]
            is_poisoned = enemy.poison.last_tick >= world.episode.ticks
            world.ailing[count] = world.walkers[place]
            count += (
                is_poisoned | (kind.regeneration + kind.heals > 0) | (not world.config.shortcuts)
            )
        world.agenda.ailing_count = count
    return world.agenda.ailing_count


@inlined
def count_due_towers(world: World) -> int:
    """Those that are reloaded and may have a target. Call `tower_has_looked` for each."""
    now, agenda, next_look, count = world.episode.ticks, world.agenda, UNTIL_STOPPED, 0
    if agenda.towers_at > now:
        return 0
    for index in range(world.state.tower_count):  # with no branch, which would be mispredicted
        looks_at = world.towers[index].looks_at
        world.due_towers[count] = index
        count += looks_at <= now
        next_look = min(next_look, UNTIL_STOPPED if looks_at <= now else looks_at)
    agenda.towers_at = next_look
    agenda.effort += world.state.tower_count + count * world.state.walker_count
    return count


@inlined
def due_tower(world: World, place: int) -> Tower:
    return world.towers[world.due_towers[place]]


@inlined
def tower_has_looked(world: World, tower: Tower) -> None:
    now = world.episode.ticks
    tower.looks_at = tower.ready_at
    if tower.ready_at <= now and world.config.shortcuts:
        tower.looks_at = now + ticks_until_reachable(world, tower)
    world.agenda.towers_at = min(world.agenda.towers_at, tower.looks_at)


@inlined
def shot_fired(world: World, shot: Shot) -> None:
    forecast_landing(world, shot)
    world.agenda.shots_at = min(world.agenda.shots_at, shot.forecast.lands_at)


@inlined
def are_shots_due(world: World) -> bool:
    """If so, call `move_shot` for each."""
    if world.agenda.shots_at > world.episode.ticks:
        return False
    world.agenda.shots_at = UNTIL_STOPPED
    world.agenda.effort += world.state.shot_count
    return True


@inlined
def move_shot(world: World, shot: Shot) -> bool:
    """As `flight.fly`: one tick, and True if it lands."""
    now, forecast = world.episode.ticks, shot.forecast
    if shot.target != NONE and world.enemies[shot.target].path_version != forecast.path_version:
        catch_up(world, shot, now - 1)
        if world.enemies[shot.target].present:
            forecast_landing(world, shot)
    if forecast.lands_at != NONE:
        lands = now == forecast.lands_at
        if lands:
            shot.target_x, shot.target_y = position(world.enemies[shot.target])
    else:
        lands = fly(world, shot)
    if not lands:
        world.agenda.shots_at = min(world.agenda.shots_at, forecast.lands_at)
    return lands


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
def is_quiet(world: World) -> bool:
    """Whether nothing can happen on this tick, but that each enemy takes a stride."""
    return world.episode.ticks < world.agenda.quiet_until


@inlined
def end_tick(world: World) -> None:
    """Of one that was not quiet. A step can be a wave of hours, so Ctrl-C gets its chance too."""
    agenda, state, episode = world.agenda, world.state, world.episode
    quiet_until = min(agenda.enemies_at, agenda.towers_at, agenda.shots_at, state.next_spawn_at)
    quiet_until = min(quiet_until, episode.ticks + min(episode.ticks_left, _LONGEST_QUIET))
    agenda.quiet_until = quiet_until if world.config.shortcuts and agenda.ailing_count == 0 else 0
    agenda.effort += (1 + state.walker_count) * max(quiet_until - episode.ticks, 1)
    if agenda.effort > _EFFORT_BETWEEN_CHECKS:
        agenda.effort = 0
        raise_if_cancelled()
