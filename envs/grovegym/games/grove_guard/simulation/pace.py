"""How fast an enemy moves: slows and stuns. After either, call `schedule.pace_changed`."""

from grovegym.engine.episode import UNTIL_STOPPED
from grovegym.engine.jit import inlined
from grovegym.games.grove_guard.state import DT, Enemy, TowerStats, World


@inlined
def pace_of(world: World, enemy: Enemy) -> tuple[float, int]:
    """Its stride on the next tick, and the last tick for which that holds if nothing hits it.

    A stride may be 0, and is never longer than its kind's own.
    """
    kind, count = world.enemy_stats[enemy.kind], len(world.strong_slows)
    if is_stunned(world, enemy):
        return 0.0, enemy.stunned_until
    if not is_slowed(world, enemy):
        return kind.stride, UNTIL_STOPPED
    for rank in range(count):
        until = world.slow_timers[enemy.slot * count + rank]
        if world.episode.ticks + 1 < until:
            return kind.speed * world.strong_slows[rank] * DT, until - 1
    return kind.slowed_stride, enemy.slowed_until - 1


@inlined
def is_slowed(world: World, enemy: Enemy) -> bool:
    """On the next tick."""
    return world.episode.ticks + 1 < enemy.slowed_until


@inlined
def is_stunned(world: World, enemy: Enemy) -> bool:
    """On the next tick."""
    return world.episode.ticks < enemy.stunned_until


@inlined
def slow(world: World, enemy: Enemy, weapon: TowerStats) -> None:
    """Slows never add up. Each runs its own time, and the strongest that is running counts."""
    until, count = world.episode.ticks + weapon.slow_ticks, len(world.strong_slows)
    enemy.slowed_until = max(enemy.slowed_until, until)
    if weapon.slow_rank < count:
        timer = enemy.slot * count + weapon.slow_rank
        world.slow_timers[timer] = max(world.slow_timers[timer], until)


@inlined
def stun(world: World, enemy: Enemy, ticks: int) -> None:
    """It then walks for as long as it stood before it can be stunned again, so every wave ends."""
    now = world.episode.ticks
    if now >= enemy.stunnable_at:
        enemy.stunned_until, enemy.stunnable_at = now + ticks, now + 2 * ticks


@inlined
def free(world: World, enemy: Enemy) -> None:
    """For a new enemy, whose slot may hold an earlier one's timers."""
    enemy.slowed_until = enemy.stunned_until = enemy.stunnable_at = 0
    count = len(world.strong_slows)
    for rank in range(count):
        world.slow_timers[enemy.slot * count + rank] = 0
