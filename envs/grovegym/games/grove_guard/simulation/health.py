"""An enemy's health: wounds and death, poison, regeneration and healing."""

from grovegym.engine.jit import inlined, kernel
from grovegym.games.grove_guard.simulation import schedule
from grovegym.games.grove_guard.simulation.board import walker
from grovegym.games.grove_guard.simulation.enemies import clear_away
from grovegym.games.grove_guard.simulation.geometry import is_near, position
from grovegym.games.grove_guard.state import NONE, Enemy, World

REWARD_FOR_KILLS = 0.5  # shaped, for all the enemies of one wave
HEAL_TICKS = 15  # between a healer's pulses
_LAST_DROP = 1 + 1e-9  # many small doses must not leave a rounding error alive


@inlined
def wound(world: World, enemy: Enemy, damage: float, tower_cell: int) -> None:
    """If it dies, `clear_away` must follow."""
    state = world.state
    if tower_cell != NONE:
        world.towers[world.cells[tower_cell].tower].dealt += min(damage, enemy.hp)
    enemy.hp -= damage
    if enemy.hp <= 0:
        enemy.present = False
        schedule.enemy_gone(world, enemy)
        state.gold += world.enemy_stats[enemy.kind].reward
        state.kills += 1
        world.episode.reward += REWARD_FOR_KILLS / world.waves[state.wave - 1].enemy_count


@inlined
def damage_factor(world: World, kind: int, damage_type: int) -> float:
    """What this kind of enemy takes of that type of damage."""
    return world.damage_factors[kind * world.config.damage_types + damage_type]


@inlined
def is_poisoned(world: World, enemy: Enemy) -> bool:
    """Whether it will take a dose on the next tick."""
    return enemy.poison.last_tick > world.episode.ticks


@kernel
def poison(world: World, enemy: Enemy, damage: float, ticks: int, tower_cell: int) -> None:
    """Poisons never add up: a stronger one replaces a weaker, and an equal one renews it."""
    running, last_tick = enemy.poison, world.episode.ticks + ticks
    is_better = (damage, last_tick) > (running.damage, running.last_tick)
    if ticks > 0 and (is_better or not is_poisoned(world, enemy)):
        if not is_poisoned(world, enemy):
            schedule.health_changed(world)
        running.damage, running.last_tick, running.cell = damage, last_tick, tower_cell


@inlined
def suffer_and_mend(world: World) -> None:
    """Poison comes before regeneration, and healing last."""
    state, now = world.state, world.episode.ticks
    kills, count = state.kills, schedule.count_ailing(world)
    for place in range(count):
        enemy = world.enemies[world.ailing[place]]
        if enemy.poison.last_tick == now:
            schedule.health_changed(world)
        if enemy.poison.last_tick >= now:
            dose = enemy.poison.damage
            wound(
                world, enemy, enemy.hp if enemy.hp < dose * _LAST_DROP else dose, enemy.poison.cell
            )
        regeneration = world.enemy_stats[enemy.kind].regeneration
        if regeneration > 0:
            _mend(enemy, regeneration * enemy.full_hp)
    if state.kills > kills:
        clear_away(world)
    if count and (now - state.wave_started_at) % HEAL_TICKS == 0:
        _heal_others(world)


@kernel
def _heal_others(world: World) -> None:
    """Healers add up. Their healing grows with their own health."""
    for place in range(world.state.walker_count):
        healer = walker(world, place)
        stats = world.enemy_stats[healer.kind]
        if stats.heals > 0:
            (x, y), amount = position(healer), stats.heals * (healer.full_hp / stats.hp)
            schedule.enemies_searched(world)
            for other in range(world.state.walker_count):
                if other != place and is_near(walker(world, other), x, y, stats.heal_range):
                    _mend(walker(world, other), amount)


@inlined
def _mend(enemy: Enemy, amount: float) -> None:
    if enemy.present:
        enemy.hp = min(enemy.hp + amount, enemy.full_hp)
