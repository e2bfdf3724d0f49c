"""How a graded Grove Guard player chooses what to buy: a rough judgement, with errors."""

import math

from grovegym.engine.episode import ACCEPTED
from grovegym.engine.jit import kernel
from grovegym.engine.random import Stream, between, uniform
from grovegym.engine.records import Array, Record
from grovegym.games.grove_guard.board import cell_index, stats_index
from grovegym.games.grove_guard.commands import first_cell_action, refusal_of
from grovegym.games.grove_guard.refusals import TOO_DEAR
from grovegym.games.grove_guard.state import NONE, START, TowerStats, World
from grovegym_agents.games.grove_guard.bots.appraisal import EXTRA_HITS_PER_SPLASH, SHARE_SLOWED
from grovegym_agents.graded_player import normal

EVERY_CELL = 0  # as Habits.glances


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


class Mind(Record):
    random: Stream
    first_choice: int  # an action, and what it is thought worth for its price
    first_value: float
    affordable: int
    affordable_value: float


@kernel
def choose_purchase(
    world: World, habits: Habits, mind: Mind, likings: Array[float], wall: Array[int]
) -> int:
    """An action that the rules accept now: a purchase, or else START."""
    config = world.config
    if world.state.tower_count and uniform(mind.random) < habits.forgetfulness:
        return START
    mind.first_choice = mind.affordable = START
    mind.first_value = mind.affordable_value = 0.0
    gap = _gap_in(world, wall) if len(wall) and uniform(mind.random) < habits.wall_sense else NONE
    for kind in range(config.tower_kinds):
        if world.verbs[kind].barred or (habits.cheapest_only and kind != _cheapest_kind(world)):
            continue
        stats = world.tower_stats[stats_index(config, kind, 1)]
        if gap == NONE:
            action, covered = _choose_cell(world, habits, mind, kind, stats.range)
        else:
            action, covered = _action(world, kind, gap % config.width, gap // config.width), 1.0
        worth = covered * (_damage_rate(world, stats) + _help_by_slowing(world, stats))
        _consider(world, habits, mind, action, worth * likings[kind] / max(stats.price, 1))
    for index in range(world.state.tower_count if gap == NONE else 0):
        tower = world.towers[index]
        action = _action(world, config.tower_kinds, tower.x, tower.y)
        if tower.level < config.max_level and _only_gold_counts(world, action):
            level = stats_index(config, tower.kind, tower.level)
            now, then = world.tower_stats[level], world.tower_stats[level + 1]
            gain = _damage_rate(world, then) * _coverage(world, tower.x, tower.y, then.range)
            gain -= _damage_rate(world, now) * _coverage(world, tower.x, tower.y, now.range)
            liking = habits.upgrade_liking * likings[tower.kind]
            _consider(world, habits, mind, action, gain * liking / max(then.price, 1))
    saves_up = world.state.tower_count > 0 and uniform(mind.random) < habits.patience
    return START if saves_up and mind.first_choice != mind.affordable else mind.affordable


@kernel
def _consider(world: World, habits: Habits, mind: Mind, action: int, value: float) -> None:
    value *= math.exp(habits.misjudgement * normal(mind.random))
    if value > mind.first_value:
        mind.first_choice, mind.first_value = action, value
    if value > mind.affordable_value and refusal_of(world, action) == ACCEPTED:
        mind.affordable, mind.affordable_value = action, value


@kernel
def _choose_cell(
    world: World, habits: Habits, mind: Mind, kind: int, reach: float
) -> tuple[int, float]:
    """The action, and how much of the route the cell covers. It sees only cells near the route."""
    config = world.config
    area, seen = config.width * config.height, 0
    rim = int(habits.rim * min(config.width, config.height))
    best, best_covered = START, 0.0
    for look in range(area if habits.glances == EVERY_CELL else 4 * area):
        place = look if habits.glances == EVERY_CELL else between(mind.random, 0, area - 1)
        x, y = place % config.width, place // config.width
        if min(x, y, config.width - 1 - x, config.height - 1 - y) < rim:
            continue
        action = _action(world, kind, x, y)
        covered = _coverage(world, x, y, reach) if _only_gold_counts(world, action) else 0.0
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
            if place != NONE and _only_gold_counts(world, _action(world, kind, x, y)):
                return place
    return NONE


@kernel
def _action(world: World, verb: int, x: int, y: int) -> int:
    config = world.config
    return first_cell_action(config) + (verb * config.height + y) * config.width + x


@kernel
def _only_gold_counts(world: World, action: int) -> bool:
    return not ACCEPTED < refusal_of(world, action) < TOO_DEAR


@kernel
def _cheapest_kind(world: World) -> int:
    config, cheapest, least = world.config, NONE, math.inf
    for kind in range(config.tower_kinds):
        price = world.tower_stats[stats_index(config, kind, 1)].price
        if price < least and not world.verbs[kind].barred:
            cheapest, least = kind, price
    return cheapest


@kernel
def _coverage(world: World, x: int, y: int, reach: float) -> float:
    """The cells of the route that are in range."""
    config, span, covered = world.config, int(reach), 0.0
    for row in range(max(y - span, 0), min(y + span + 1, config.height)):
        for column in range(max(x - span, 0), min(x + span + 1, config.width)):
            in_range = (column - x) ** 2 + (row - y) ** 2 <= reach * reach
            covered += in_range and world.cells[cell_index(config, column, row)].on_route
    return covered


@kernel
def _damage_rate(world: World, stats: TowerStats) -> float:
    """Against the coming wave, with each enemy's armour counted by its health. Never quite 0."""
    wave, damage, health = world.waves[world.state.wave], 0.0, 0.0
    for index in range(wave.first_spawn, wave.first_spawn + wave.enemy_count):
        enemy = world.enemy_stats[world.spawns[index].kind]
        damage += max(stats.damage - enemy.armour, 0.0) * enemy.hp
        health += enemy.hp
    hits = 1 + EXTRA_HITS_PER_SPLASH * stats.splash
    return max(damage / health * hits / stats.reload_ticks, 1e-9)


@kernel
def _help_by_slowing(world: World, stats: TowerStats) -> float:
    """The damage that the other towers gain. Each slowing tower adds less than the last."""
    if stats.slow_ticks == 0:
        return 0.0
    fire, slowers = 0.0, 0
    for index in range(world.state.tower_count):
        tower = world.towers[index]
        other = world.tower_stats[stats_index(world.config, tower.kind, tower.level)]
        fire += other.damage / other.reload_ticks
        slowers += other.slow_ticks > 0
    enemy = world.enemy_stats[0]
    return fire * (enemy.stride / enemy.slowed_stride - 1) * SHARE_SLOWED / (1 + slowers) ** 2
