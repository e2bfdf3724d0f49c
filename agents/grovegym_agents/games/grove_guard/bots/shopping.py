"""How a graded Grove Guard player chooses what to buy: a rough judgement, with errors."""

import math

from grovegym.engine.episode import ACCEPTED
from grovegym.engine.jit import kernel
from grovegym.engine.random import Stream, between, uniform
from grovegym.engine.records import Array, Record
from grovegym.games.grove_guard.board import cell_index, stats_index, stats_of
from grovegym.games.grove_guard.commands import first_cell_action, refusal_of
from grovegym.games.grove_guard.refusals import TOO_DEAR
from grovegym.games.grove_guard.state import AIR, GROUND, NONE, START, Tower, TowerStats, World
from grovegym_agents.games.grove_guard.bots.strength import (
    SHARE_SLOWED,
    boost_of,
    damage_per_hit,
    hits_per_shot,
)
from grovegym_agents.graded_player import normal

EVERY_CELL = 0  # as Habits.glances
ROUTE_PER_TOWER = 5  # cells that a boosted tower is thought to cover


class Habits(Record):
    glances: int  # cells that it looks at before it takes the best of them
    misjudgement: float  # the spread of the logarithm of what it thinks a purchase is worth
    bias: float  # the same, for a liking for each kind of tower that lasts all game
    upgrade_liking: float  # multiplies what it thinks an upgrade is worth
    patience: float  # the chance that it saves up for its first choice
    forgetfulness: float  # the chance, before each purchase, that it leaves its gold unspent
    wall_sense: float  # in a maze, the chance that a purchase goes into the wall
    cheapest_only: bool
    rim: float  # the share of the board, along each edge, that it ignores


class Choice(Record):
    """The best purchases that it has thought of so far."""

    random: Stream
    first_choice: int  # an action, and what it is thought worth for its price
    first_value: float
    affordable: int
    affordable_value: float


@kernel
def choose_purchase(
    world: World, habits: Habits, choice: Choice, likings: Array[float], wall: Array[int]
) -> int:
    """An action that the rules accept now: a purchase, or else START."""
    config = world.config
    if world.state.tower_count and uniform(choice.random) < habits.forgetfulness:
        return START
    choice.first_choice = choice.affordable = START
    choice.first_value = choice.affordable_value = 0.0
    gap = _gap_in(world, wall) if len(wall) and uniform(choice.random) < habits.wall_sense else NONE
    for kind in range(config.tower_kinds):
        if not _can_build(world, kind) or (habits.cheapest_only and kind != _cheapest_kind(world)):
            continue
        stats = world.tower_stats[stats_index(config, kind, 1)]
        if gap == NONE:
            action, covered = _choose_cell(world, habits, choice, kind, stats)
        else:
            action, covered = _action(world, kind, gap % config.width, gap // config.width), 1.0
        worth = covered * (_damage_rate(world, stats) + _help_by_slowing(world, stats))
        _consider(world, habits, choice, action, worth * likings[kind] / max(stats.price, 1))
    for index in range(world.state.tower_count if gap == NONE else 0):
        tower = world.towers[index]
        liking, now = habits.upgrade_liking * likings[tower.kind], stats_of(world, tower)
        if not now.is_top:
            then = world.tower_stats[stats_index(config, tower.kind, tower.level + 1)]
            _consider_change(world, habits, choice, tower, config.tower_kinds, then, liking)
        for kind in range(config.tower_kinds if now.is_top and now.branches else 0):
            then = world.tower_stats[stats_index(config, kind, 1)]
            _consider_change(world, habits, choice, tower, kind, then, liking)
    saves_up = world.state.tower_count > 0 and uniform(choice.random) < habits.patience
    return START if saves_up and choice.first_choice != choice.affordable else choice.affordable


@kernel
def _consider_change(
    world: World,
    habits: Habits,
    choice: Choice,
    tower: Tower,
    verb: int,
    then: TowerStats,
    liking: float,
) -> None:
    """An upgrade, or a branch."""
    action, now = _action(world, verb, tower.x, tower.y), stats_of(world, tower)
    if _only_gold_counts(world, action):
        gain = _damage_rate(world, then) * _coverage(world, tower.x, tower.y, then)
        gain -= _damage_rate(world, now) * _coverage(world, tower.x, tower.y, now)
        _consider(world, habits, choice, action, gain * liking / max(then.price, 1))


@kernel
def _can_build(world: World, kind: int) -> bool:
    is_buildable = world.tower_stats[stats_index(world.config, kind, 1)].buildable
    return is_buildable and not world.verbs[kind].barred


@kernel
def _consider(world: World, habits: Habits, choice: Choice, action: int, value: float) -> None:
    value *= math.exp(habits.misjudgement * normal(choice.random))
    if value > choice.first_value:
        choice.first_choice, choice.first_value = action, value
    if value > choice.affordable_value and refusal_of(world, action) == ACCEPTED:
        choice.affordable, choice.affordable_value = action, value


@kernel
def _choose_cell(
    world: World, habits: Habits, choice: Choice, kind: int, stats: TowerStats
) -> tuple[int, float]:
    """The action, and how much of the route the cell covers. It sees only cells near the route."""
    config = world.config
    area, seen = config.width * config.height, 0
    rim = int(habits.rim * min(config.width, config.height))
    best, best_covered = START, 0.0
    for look in range(area if habits.glances == EVERY_CELL else 4 * area):
        place = look if habits.glances == EVERY_CELL else between(choice.random, 0, area - 1)
        x, y = place % config.width, place // config.width
        if min(x, y, config.width - 1 - x, config.height - 1 - y) < rim:
            continue
        action = _action(world, kind, x, y)
        is_open = _is_empty(world, x, y) and _only_gold_counts(world, action)
        covered = _coverage(world, x, y, stats) if is_open else 0.0
        if covered > best_covered:
            best, best_covered = action, covered
        seen += covered > 0
        if seen == habits.glances != EVERY_CELL:
            break
    return best, best_covered


@kernel
def _gap_in(world: World, wall: Array[int]) -> int:
    """The first cell of a maze's wall that is still to be built, or NONE."""
    for place in wall:
        x, y = place % world.config.width, place // world.config.width
        for kind in range(world.config.tower_kinds):
            is_wall = place != NONE and _can_build(world, kind)
            if (
                is_wall
                and _is_empty(world, x, y)
                and _only_gold_counts(world, _action(world, kind, x, y))
            ):
                return place
    return NONE


@kernel
def _action(world: World, verb: int, x: int, y: int) -> int:
    config = world.config
    return first_cell_action(config) + (verb * config.height + y) * config.width + x


@kernel
def _is_empty(world: World, x: int, y: int) -> bool:
    return world.cells[cell_index(world.config, x, y)].tower == NONE


@kernel
def _only_gold_counts(world: World, action: int) -> bool:
    return not ACCEPTED < refusal_of(world, action) < TOO_DEAR


@kernel
def _cheapest_kind(world: World) -> int:
    config, cheapest, least = world.config, NONE, math.inf
    for kind in range(config.tower_kinds):
        price = world.tower_stats[stats_index(config, kind, 1)].price
        if price < least and _can_build(world, kind):
            cheapest, least = kind, price
    return cheapest


@kernel
def _coverage(world: World, x: int, y: int, stats: TowerStats) -> float:
    """The cells in range on which it could hit an enemy. For a support tower, towers count too."""
    config, span, covered = world.config, int(stats.range), 0.0
    for row in range(max(y - span, 0), min(y + span + 1, config.height)):
        for column in range(max(x - span, 0), min(x + span + 1, config.width)):
            if (column - x) ** 2 + (row - y) ** 2 <= stats.range * stats.range:
                cell = world.cells[cell_index(config, column, row)]
                covered += (GROUND * cell.on_route + AIR * cell.on_flight) & stats.layers != 0
                if cell.tower != NONE and boost_of(stats) > 0:
                    covered += ROUTE_PER_TOWER * (world.towers[cell.tower].layers != 0)
    return covered


@kernel
def _damage_rate(world: World, stats: TowerStats) -> float:
    """Against the coming wave, with each enemy counted by its health. Never quite 0."""
    if not stats.layers:
        return max(boost_of(stats) * _fire_of_all(world) / max(world.state.tower_count, 1), 1e-9)
    wave, damage, health = world.waves[world.state.wave], 0.0, 0.0
    for index in range(wave.first_spawn, wave.first_spawn + wave.spawn_count):
        enemy = world.enemy_stats[world.spawns[index].kind]
        damage += (
            damage_per_hit(world.config, stats, enemy, world.spawns[index].hp_scale) * enemy.hp
        )
        health += enemy.hp
    return max(damage / health * hits_per_shot(stats) / stats.reload_ticks, 1e-9)


@kernel
def _fire_of_all(world: World) -> float:
    fire = 0.0
    for index in range(world.state.tower_count):
        stats = stats_of(world, world.towers[index])
        fire += stats.damage / stats.reload_ticks
    return fire


@kernel
def _help_by_slowing(world: World, stats: TowerStats) -> float:
    """The damage that the other towers gain. Each slowing tower adds less than the last."""
    if stats.slow_ticks == 0:
        return 0.0
    fire, slowers = _fire_of_all(world), 0
    for index in range(world.state.tower_count):
        slowers += stats_of(world, world.towers[index]).slow_ticks > 0
    enemy = world.enemy_stats[0]
    return fire * (enemy.stride / enemy.slowed_stride - 1) * SHARE_SLOWED / (1 + slowers) ** 2
