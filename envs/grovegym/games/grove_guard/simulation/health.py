"""An enemy's health: wounds and death, poison, regeneration and healing."""

from grovegym.engine.jit import inlined, kernel
from grovegym.engine.lanes import (
    Lanes,
    first_lane,
    less,
    less_equal,
    load,
    lowest,
    minimum,
    store,
    where,
)
from grovegym.games.grove_guard.simulation import schedule
from grovegym.games.grove_guard.simulation.board import hp_of, squad_of, walker
from grovegym.games.grove_guard.simulation.enemies import clear_away, credit_poison
from grovegym.games.grove_guard.simulation.geometry import near, position
from grovegym.games.grove_guard.state import AIR, GROUND, NONE, Enemy, Squad, World

REWARD_FOR_KILLS = 0.5  # shaped, for all the enemies of one wave
HEAL_TICKS = 15  # between a healer's pulses
_LAST_DROP = 1 + 1e-9  # many small doses must not leave a rounding error alive


@inlined
def wound(world: World, enemy: Enemy, damage: float, tower_cell: int) -> None:
    """If it dies, `clear_away` must follow."""
    state, squad, lane = world.state, squad_of(world, enemy), enemy.lane
    if tower_cell != NONE:
        world.towers[world.cells[tower_cell].tower].dealt += min(damage, squad.hp[lane])
    squad.hp[lane] -= damage
    if squad.hp[lane] <= 0:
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
        credit_poison(world, enemy)
        running.damage, running.last_tick, running.cell = damage, last_tick, tower_cell
        squad, lane = squad_of(world, enemy), enemy.lane
        squad.dose[lane], squad.poisoned_until[lane] = damage, last_tick
        world.state.poison_ends_at = max(world.state.poison_ends_at, last_tick)


@inlined
def squads_to_wear_on(world: World) -> int:
    """All of them, or none if no enemy is poisoned or regenerates."""
    state = world.state
    is_idle = (state.regenerator_count == 0) & (state.poison_ends_at < world.episode.ticks)
    return 0 if is_idle & world.config.shortcuts else state.squad_count


@inlined
def suffer_and_mend(world: World) -> None:
    """Poison comes before regeneration, and healing last."""
    state, now, kills = world.state, world.episode.ticks, world.state.kills
    for place in range(squads_to_wear_on(world)):
        squad = world.squads[place]
        dying = less(load(squad.hp), _doses(squad, now) * _LAST_DROP)
        dying &= squad.on_layers[GROUND | AIR]
        if dying:
            _succumb(world, squad, dying)
        wear_on(squad, now, 1)
    if state.kills > kills:
        clear_away(world)
    if state.healer_count and _ticks_since_healing(world) == 0:
        _heal_others(world)


@inlined
def wear_on(squad: Squad, first_tick: int, ticks: int) -> None:
    """Poison and regeneration, on ticks when neither kills."""
    hp, taken = load(squad.hp), load(squad.doses_taken)
    for tick in range(first_tick, first_tick + ticks):
        doses = _doses(squad, tick)
        hp = minimum(hp - doses + load(squad.regeneration), load(squad.full_hp))
        taken = taken + doses
    store(squad.hp, hp)
    store(squad.doses_taken, taken)


@inlined
def _doses(squad: Squad, tick: int) -> Lanes:
    return where(less_equal(tick, load(squad.poisoned_until)), load(squad.dose), 0.0)


@kernel
def _succumb(world: World, squad: Squad, lanes: int) -> None:
    while lanes:
        lane, lanes = first_lane(lanes), lanes & (lanes - 1)
        enemy = world.enemies[squad.slots[lane]]
        wound(world, enemy, squad.hp[lane], enemy.poison.cell)
        squad.regeneration[lane] = squad.poisoned_until[lane] = 0.0


@inlined
def count_uneventful(world: World, most: int) -> int:
    """Of the coming ticks, those before poison could kill or a healer heals."""
    before_healing = HEAL_TICKS - 1 - _ticks_since_healing(world)
    ticks = min(most, before_healing) if world.state.healer_count else most
    for place in range(squads_to_wear_on(world)):
        squad = world.squads[place]
        doses, hp = _doses(squad, world.episode.ticks + 1), load(squad.hp)
        weak = less(hp, doses * (most + 2)) & squad.on_layers[GROUND | AIR]
        if weak:
            doses_left = lowest(where(weak, hp / where(weak, doses, 1.0), most + 2))
            ticks = min(ticks, max(int(doses_left) - 2, 0))
    return ticks


@inlined
def _ticks_since_healing(world: World) -> int:
    return (world.episode.ticks - world.state.wave_started_at) % HEAL_TICKS


@kernel
def _heal_others(world: World) -> None:
    """Healers add up. Their healing grows with their own health."""
    for place in range(world.state.walker_count):
        healer = walker(world, place)
        stats = world.enemy_stats[healer.kind]
        if stats.heals > 0:
            (x, y), amount = position(world, healer), stats.heals * (healer.full_hp / stats.hp)
            own_hp = hp_of(world, healer)  # which it does not heal
            schedule.enemies_searched(world)
            for other in range(world.state.squad_count):
                squad = world.squads[other]
                healed = near(world, squad, GROUND | AIR, x, y, stats.heal_range)
                mended = minimum(load(squad.hp) + amount, load(squad.full_hp))
                store(squad.hp, where(healed, mended, load(squad.hp)))
            squad, lane = squad_of(world, healer), healer.lane
            squad.hp[lane] = own_hp
