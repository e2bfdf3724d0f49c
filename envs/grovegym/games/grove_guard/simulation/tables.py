"""Turns Grove Guard's rules into the tables that the kernels read, and sizes its arrays."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from ctypes import c_int64
from functools import cache
from itertools import pairwise
from typing import Any, cast

import numpy as np

from grovegym.engine.records import Array, blank, dtype_of, fill
from grovegym.games.grove_guard import state
from grovegym.games.grove_guard.rules import Group, GroveGuardRules, values
from grovegym.games.grove_guard.rules.kinds import TowerRules, family
from grovegym.games.grove_guard.rules.values import MAX_WAVE_HOURS, TARGETING_NAMES, as_typed
from grovegym.games.grove_guard.simulation.health import HEAL_TICKS
from grovegym.games.grove_guard.simulation.observe import preview, wave_extras
from grovegym.games.grove_guard.state import AIR, DT, GROUND, NONE, TICKS_PER_SECOND
from grovegym.settings import SettingError

MAX_SHOTS = 500_000

_TOWER_AS_WRITTEN = (
    *("range", "rate", "damage", "splash", "chain", "chain_range", "chain_falloff"),
    *("boost_damage", "boost_rate", "ignores_armour", "buildable", "min_range"),
)
_ENEMY_AS_WRITTEN = (
    *("hp", "speed", "armour", "reward", "lives", "heal_range", "children"),
    *("immune_to_slow", "immune_to_poison", "immune_to_stun", "radius"),
)

OnScreen = Callable[[str, str], str]  # how a colour of one of the two tables is drawn

ticks_for = cache(values.ticks_for)


def points(pairs: Sequence[tuple[int, int]]) -> Array[state.Point]:
    return cast(Array[state.Point], np.array(list(map(tuple, pairs)), dtype_of(state.Point)))


def _padded_levels(rules: GroveGuardRules) -> dict[str, list[TowerRules]]:
    """A tower with fewer levels than another repeats its last."""
    count, levels = rules.top_level, {name: rules.levels(name) for name in rules.towers}
    return {name: (own + own[-1:] * count)[:count] for name, own in levels.items()}


def prices(rules: GroveGuardRules) -> dict[str, Sequence[int]]:
    """For each kind of tower, the price of building it and of each upgrade."""
    return {name: [at.cost for at in levels] for name, levels in _padded_levels(rules).items()}


def slow_factors(rules: GroveGuardRules) -> list[float]:
    """Those that towers slow by, the strongest first, and at least one."""
    factors = {rules.slow_factor_of(tower) for tower in rules.all_levels() if tower.slow}
    return sorted(factors) or [rules.slow_factor]


def tower_stats(rules: GroveGuardRules, on_screen: OnScreen) -> Array[state.TowerStats]:
    table = blank(state.TowerStats, len(rules.towers) * rules.top_level)
    rows, names, observed = iter(table), list(rules.towers), rules.observed_colours("towers")
    slows, types = slow_factors(rules), ["", *rules.damage_types]
    for name, levels in _padded_levels(rules).items():
        parents = (kind for kind, at in enumerate(rules.towers.values()) if name in at.branches)
        parent = next(parents, NONE)
        for tower in levels:
            fill(
                next(rows),
                **{key: getattr(tower, key) for key in _TOWER_AS_WRITTEN},
                price=tower.cost,
                reload_ticks=ticks_for(1 / tower.rate),
                slow_ticks=ticks_for(tower.slow),
                slow_factor=rules.slow_factor_of(tower),
                slow_rank=slows.index(rules.slow_factor_of(tower)) if tower.slow else 0,
                stun_ticks=tower.stun and max(round(tower.stun * TICKS_PER_SECOND), 1),
                damage_type=types.index(tower.damage_type),
                poison=tower.poison * DT,
                poison_ticks=round(tower.poison_time * TICKS_PER_SECOND),
                layers=tower.fires * (GROUND * tower.hits_ground + AIR * tower.hits_air),
                is_top=tower is levels[-1],
                branches=c_int64(sum({1 << names.index(each) for each in tower.branches})).value,
                parent=parent,
                targeting=TARGETING_NAMES.index(tower.target),
                own_slow=tower.traits()["own slow"],
                colour=int(on_screen(tower.colour, "towers")[1:], 16),
                observed_colour=int(observed[name][1:], 16),
            )
    return table


def enemy_stats(rules: GroveGuardRules, on_screen: OnScreen) -> Array[state.EnemyStats]:
    table = blank(state.EnemyStats, len(rules.enemies))
    names, observed = list(rules.enemies), rules.observed_colours("enemies")
    weakest_slow = slow_factors(rules)[-1]
    for row, (name, enemy) in zip(table, rules.enemies.items(), strict=True):
        fill(
            row,
            **{key: getattr(enemy, key) for key in _ENEMY_AS_WRITTEN},
            stride=enemy.speed * DT,
            slowed_stride=enemy.speed * weakest_slow * DT,
            layer=AIR if enemy.flying else GROUND,
            regeneration=enemy.regeneration * DT,
            heals=enemy.heals * HEAL_TICKS / TICKS_PER_SECOND,
            splits_into=names.index(enemy.splits_into) if enemy.children else NONE,
            colour=int(on_screen(enemy.colour, "enemies")[1:], 16),
            observed_colour=int(observed[name][1:], 16),
        )
    return table


def damage_factors(rules: GroveGuardRules) -> list[float]:
    types = ["", *rules.damage_types]
    return [enemy.takes(word) for enemy in rules.enemies.values() for word in types]


def waves(rules: GroveGuardRules) -> dict[str, Any]:
    """The World's `waves`, `spawns`, `route_shares` and `previews`."""
    kinds = {name: kind for kind, name in enumerate(rules.enemies)}
    table, has_traits = blank(state.Wave, rules.wave_count), rules.has_traits
    spawns: list[tuple[int, int, int, float]] = []
    previews: list[float] = []
    shares: list[float] = []
    for number, wave in enumerate(table, 1):
        lineup, census, first = rules.lineup(number), rules.census(number), len(spawns)
        entries, growth = rules.entries(number), rules.growth(number)
        for (tick, group, route), after in zip(entries, entries[1:] + entries[-1:], strict=True):
            hp_scale = growth * rules.hp_factor(number, group)
            spawns.append((kinds[group.enemy], route, after.tick - tick, hp_scale))
        taken = Counter(entry.route for entry in entries)
        shares += [taken[route] / len(entries) for route in range(len(rules.routes))]
        fill(
            wave,
            first_spawn=first,
            spawn_count=len(spawns) - first,
            enemy_count=census.total(),
            delay_ticks=entries[0].tick,
            overlap=rules.overlap(number),
            bonus=rules.bonus(number),
            fewest_ticks_per_cell=1 / (max(rules.enemies[name].speed for name in census) * DT),
        )
        previews += _previews(rules, number, lineup, census)
        delays = sum(round(group.delay * TICKS_PER_SECOND) for group in lineup)
        previews += wave_extras(rules.bonus(number), delays * DT) if has_traits else []
    all_spawns = np.array(spawns, dtype_of(state.Spawn))
    return {"waves": table, "spawns": all_spawns, "route_shares": shares, "previews": previews}


def _previews(
    rules: GroveGuardRules, number: int, lineup: list[Group], census: Counter[str]
) -> Iterator[float]:
    """A kind's health is its mean over the wave."""
    surplus: dict[str, float] = defaultdict(float)
    for group in lineup:
        if more := rules.hp_factor(number, group) - 1:
            for name, count in family(rules.enemies, group.enemy).items():
                surplus[name] += more * count * group.count / census[name]
    for name, enemy in rules.enemies.items():
        hp = enemy.hp * rules.growth(number) * (1 + surplus[name])
        yield from preview(census[name], hp, enemy.speed, enemy.armour)


def verbs(rules: GroveGuardRules) -> dict[str, tuple[int, int]]:
    """The commands that these rules allow on a cell: their wording, code and argument."""
    allowed = {
        f"build {as_typed(name)} X Y": (state.BUILD, kind) for kind, name in enumerate(rules.towers)
    }
    if rules.top_level > 1:
        allowed["upgrade X Y"] = state.UPGRADE, 0
    if rules.selling:
        allowed["sell X Y"] = state.SELL, 0
    if rules.targeting:
        allowed |= {f"target X Y {how}": (state.TARGET, n) for n, how in enumerate(TARGETING_NAMES)}
    return allowed


def longest_entry(rules: GroveGuardRules) -> tuple[float, int]:
    """The most seconds that a wave takes to enter, and its number."""
    ends = []
    for number in range(1, rules.wave_count + 1):
        seconds = 0.0
        for group in rules.lineup(number):
            start = seconds if group.at is None else group.at
            seconds = start + (group.delay + group.count * rules.gap(group))
            ends.append((seconds, number))
    return max(ends)


def longest_wave_seconds(
    rules: GroveGuardRules,
    towers: Array[state.TowerStats],
    random_map: bool,
    entering: float,
    number: int,
) -> float:
    """If every enemy were held up all the way. Refuses a wave that would seem never to end."""
    if rules.maze or random_map:
        cells = rules.width * rules.height + 2 * len(rules.routes)
    else:
        cells = max(
            sum(abs(x - u) + abs(y - v) for (x, y), (u, v) in pairwise(route))
            for route in rules.routes
        )
    slowest = min(rules.enemies, key=lambda name: rules.enemies[name].speed)
    slow_factor = float(np.asarray(towers)["slow_factor"].min())
    walking = cells / (rules.enemies[slowest].speed * slow_factor)
    # One that falls from the air may land far back on the route.
    kinds = rules.enemies
    walking *= 1 + sum(
        e.flying and e.children > 0 and not kinds[e.splits_into].flying for e in kinds.values()
    )
    if (
        stun := float(np.asarray(towers)["stun_ticks"].max()) * DT
    ):  # it stands half the time at most
        walking = 2 * walking + stun * max(len(family(kinds, name)) for name in kinds)
    if walking + entering > MAX_WAVE_HOURS * 3600:
        raise SettingError(
            f"enemies.{slowest}.speed" if walking > entering else f"waves.{number}",
            f"with these speeds and gaps and slow_factor {slow_factor:g}, a wave could last "
            f"{(walking + entering) / 3600:.0f} hours; the limit is {MAX_WAVE_HOURS}",
        )
    return walking + entering


def most_shots(rules: GroveGuardRules, towers: Array[state.TowerStats], wave_seconds: float) -> int:
    """A bound on the shots in the air, with a tower on every cell."""
    closing_speed = rules.shot_speed - max(enemy.speed for enemy in rules.enemies.values())
    crossing = math.hypot(rules.width + 4, rules.height + 4)
    longest_flight, most = 0.0, 0
    haste = 1 + max(float(stats.boost_rate) for stats in towers)
    for stats in towers:
        # A shot that cannot gain on its target flies until that has gone, and then to the spot.
        flight = wave_seconds + crossing / rules.shot_speed
        if closing_speed > 0:
            flight = min(flight, min(stats.range, crossing) / closing_speed)
        longest_flight = max(longest_flight, flight)
        reload_ticks = ticks_for(1 / (float(stats.rate) * haste))
        most = max(most, math.ceil(flight * TICKS_PER_SECOND / reload_ticks) + 1)
    if (total := most * rules.width * rules.height) > MAX_SHOTS:
        raise SettingError(
            "shot_speed",
            f"a shot could fly for {longest_flight:.0f} s, so at these rates {total:,} could be "
            f"in the air at once; the limit is {MAX_SHOTS:,}",
        )
    return total
