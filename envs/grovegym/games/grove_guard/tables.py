"""Turns Grove Guard's rules into the tables that the kernels read, and sizes its arrays."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

from grovegym.engine.records import Array, blank, fill
from grovegym.games.grove_guard import state
from grovegym.games.grove_guard.commands import round_price
from grovegym.games.grove_guard.observe import preview
from grovegym.games.grove_guard.rules import TARGETING_NAMES, GroveGuardRules, as_typed
from grovegym.games.grove_guard.state import DT, TICKS_PER_SECOND
from grovegym.settings import SettingError

MAX_SHOTS = 500_000
MAX_WAVE_HOURS = 24  # of game time


@cache
def ticks_for(seconds: float) -> int:
    """The original counts its timers down in floats, which can take a tick more than it should."""
    ticks = 0
    while seconds > 0:
        seconds -= DT
        ticks += 1
    return ticks


def points(pairs: Sequence[tuple[int, int]]) -> Array[state.Point]:
    table = blank(state.Point, len(pairs))
    for point, (x, y) in zip(table, pairs, strict=True):
        fill(point, x=x, y=y)
    return table


def prices(rules: GroveGuardRules) -> dict[str, Sequence[int]]:
    """For each kind of tower, the price of building it and of each upgrade."""
    return {
        name: [tower.cost]
        + [round_price(tower.cost * rules.upgrade_cost * n) for n in range(1, rules.max_level)]
        for name, tower in rules.towers.items()
    }


def tower_stats(rules: GroveGuardRules) -> Array[state.TowerStats]:
    table = blank(state.TowerStats, len(rules.towers) * rules.max_level)
    rows = iter(table)
    for tower, levels in zip(rules.towers.values(), prices(rules).values(), strict=True):
        for upgrades, price in enumerate(levels):
            fill(
                next(rows),
                price=price,
                range=tower.range + rules.upgrade_range * upgrades,
                damage=tower.damage * rules.upgrade_damage**upgrades,
                splash=tower.splash,
                reload_ticks=ticks_for(1 / (tower.rate * (1 + rules.upgrade_rate * upgrades))),
                slow_ticks=ticks_for(tower.slow),
                targeting=TARGETING_NAMES.index(tower.target),
                colour=int(tower.colour[1:], 16),
            )
    return table


def enemy_stats(rules: GroveGuardRules) -> Array[state.EnemyStats]:
    table = blank(state.EnemyStats, len(rules.enemies))
    for row, enemy in zip(table, rules.enemies.values(), strict=True):
        fill(
            row,
            hp=enemy.hp,
            armour=enemy.armour,
            stride=enemy.speed * DT,
            slowed_stride=enemy.speed * rules.slow_factor * DT,
            reward=enemy.reward,
            lives=enemy.lives,
            radius=enemy.radius,
            colour=int(enemy.colour[1:], 16),
        )
    return table


def schedule(rules: GroveGuardRules) -> tuple[Array[state.Wave], Array[state.Spawn], list[float]]:
    """The waves, all their spawns, and their previews."""
    kinds = {name: kind for kind, name in enumerate(rules.enemies)}
    lineups = [rules.wave(number) for number in range(1, rules.wave_count + 1)]
    waves, spawns = blank(state.Wave, len(lineups)), blank(state.Spawn, sum(map(len, lineups)))
    previews, spawned = [], 0
    for number, (wave, lineup) in enumerate(zip(waves, lineups, strict=True), 1):
        counts, hp_scale = Counter(name for name, _ in lineup), rules.hp_growth ** (number - 1)
        fill(
            wave,
            first_spawn=spawned,
            enemy_count=len(lineup),
            hp_scale=hp_scale,
            bonus=rules.wave_bonus + number * rules.wave_bonus_per_wave,
            fewest_ticks_per_cell=1 / (max(rules.enemies[name].speed for name in counts) * DT),
        )
        for name, gap in lineup:
            fill(spawns[spawned], kind=kinds[name], gap_ticks=ticks_for(gap))
            spawned += 1
        for name, enemy in rules.enemies.items():
            previews += preview(counts[name], enemy.hp * hp_scale, enemy.speed, enemy.armour)
    return waves, spawns, previews


def verbs(rules: GroveGuardRules) -> dict[str, tuple[int, int]]:
    """The commands that these rules allow on a cell: their wording, code and argument."""
    allowed = {
        f"build {as_typed(name)} X Y": (state.BUILD, kind) for kind, name in enumerate(rules.towers)
    }
    if rules.max_level > 1:
        allowed["upgrade X Y"] = state.UPGRADE, 0
    if rules.selling:
        allowed["sell X Y"] = state.SELL, 0
    if rules.targeting:
        allowed |= {f"target X Y {how}": (state.TARGET, n) for n, how in enumerate(TARGETING_NAMES)}
    return allowed


def longest_wave_seconds(rules: GroveGuardRules, random_map: bool) -> float:
    """If every enemy were slowed all the way. Refuses a wave that would seem never to end."""
    if rules.maze or random_map:
        cells = rules.width * rules.height + 2
    else:
        cells = sum(abs(x - u) + abs(y - v) for (x, y), (u, v) in pairwise(rules.path))
    slowest = min(rules.enemies, key=lambda name: rules.enemies[name].speed)
    walking = cells / (rules.enemies[slowest].speed * rules.slow_factor)
    entering = max(sum(gap for _, gap in rules.wave(n + 1)) for n in range(rules.wave_count))
    if walking + entering > MAX_WAVE_HOURS * 3600:
        raise SettingError(
            f"enemies.{slowest}.speed" if walking > entering else "waves",
            f"with these speeds and gaps and slow_factor {rules.slow_factor:g}, a wave could last "
            f"{(walking + entering) / 3600:.0f} hours; the limit is {MAX_WAVE_HOURS}",
        )
    return walking + entering


def most_shots(rules: GroveGuardRules, wave_seconds: float) -> int:
    """A bound on the shots in the air, with a tower on every cell."""
    closing_speed = rules.shot_speed - max(enemy.speed for enemy in rules.enemies.values())
    crossing = math.hypot(rules.width + 4, rules.height + 4)
    longest_flight, most = 0.0, 0
    for stats in tower_stats(rules):
        # A shot that cannot gain on its target flies until that has gone, and then to the spot.
        flight = wave_seconds + crossing / rules.shot_speed
        if closing_speed > 0:
            flight = min(flight, min(stats.range, crossing) / closing_speed)
        longest_flight = max(longest_flight, flight)
        most = max(most, math.ceil(flight * TICKS_PER_SECOND / stats.reload_ticks) + 1)
    if (total := most * rules.width * rules.height) > MAX_SHOTS:
        raise SettingError(
            "shot_speed",
            f"a shot could fly for {longest_flight:.0f} s, so at these rates {total:,} could be "
            f"in the air at once; the limit is {MAX_SHOTS:,}",
        )
    return total
