"""What a Grove Guard bot thinks of buying, and the commands that would do it."""

import math

from grovegym.engine.episode import ACCEPTED
from grovegym.engine.jit import kernel
from grovegym.engine.random import between, uniform
from grovegym.games.grove_guard.simulation.board import cell_index, stats_index, stats_of
from grovegym.games.grove_guard.simulation.commands import first_cell_action, refusal_of
from grovegym.games.grove_guard.simulation.health import damage_factor
from grovegym.games.grove_guard.simulation.refusals import TOO_DEAR
from grovegym.games.grove_guard.state import (
    AIR,
    BUILD,
    CLOSEST,
    GROUND,
    NONE,
    SELL,
    TARGET,
    UPGRADE,
    Cell,
    TowerStats,
    World,
)
from grovegym_agents.games.grove_guard.bots.mind import EVERY_CELL, Idea, Mind

BARRED = -2  # in place of an action that the rules do not have
LONG_SHOT = 0.3  # the chance that an idea for a tower goes several levels at once
ASIDE = 0.25  # what a tower or a cell is worth that does nothing against the enemy aimed at


@kernel
def action_on(world: World, code: int, argument: int, place: int) -> int:
    config = world.config
    for index in range(len(world.verbs)):
        verb = world.verbs[index]
        if verb.code == code and (verb.argument == argument or code in (UPGRADE, SELL)):
            action = first_cell_action(config) + index * config.width * config.height + place
            return BARRED if verb.barred else action
    return BARRED


@kernel
def tower_on(world: World, place: int) -> int:
    """An index into the towers, or NONE."""
    width = world.config.width
    return world.cells[cell_index(world.config, place % width, place // width)].tower


@kernel
def next_command(world: World, idea: Idea) -> int:
    """NONE once the idea is carried out. Set `sells` to NONE after that command."""
    if idea.sells != NONE:
        return action_on(world, SELL, 0, idea.sells)
    index = tower_on(world, idea.place)
    if index == NONE:
        return action_on(world, BUILD, idea.kind, idea.place)
    tower = world.towers[index]
    if tower.kind != idea.kind and stats_of(world, tower).is_top:
        return action_on(world, BUILD, idea.kind, idea.place)  # a branch
    if tower.kind != idea.kind or (tower.level < idea.level and not stats_of(world, tower).is_top):
        return action_on(world, UPGRADE, 0, idea.place)
    if idea.targeting not in (NONE, tower.targeting):
        return action_on(world, TARGET, idea.targeting, idea.place)
    return NONE


@kernel
def set_idea(idea: Idea, place: int, kind: int, level: int) -> None:
    idea.place, idea.kind, idea.level, idea.targeting, idea.sells = place, kind, level, NONE, NONE


@kernel
def copy_idea(source: Idea, target: Idea) -> None:
    set_idea(target, source.place, source.kind, source.level)
    target.targeting, target.sells = source.targeting, source.sells
    target.price, target.gain, target.value = source.price, source.gain, source.value


@kernel
def choose_aim(world: World, mind: Mind) -> None:
    """Draws one of the enemies that leaked in the trial wave, for the next idea to answer.

    Otherwise its few ideas would go to the best-covered path, and to damage that is resisted.
    """
    memory, total = mind.memory, 0.0
    memory.aim_route = memory.aim_kind = NONE
    for index in range(len(mind.leaks)):
        total += mind.leaks[index]
        if mind.leaks[index] > 0 and uniform(memory.random) * total < mind.leaks[index]:
            memory.aim_route, memory.aim_kind = divmod(index, len(world.enemy_stats))


@kernel
def suitability(world: World, mind: Mind, stats: TowerStats) -> float:
    """From ASIDE to 1: how much of a tower's damage the enemy aimed at would take."""
    kind = mind.memory.aim_kind
    if kind == NONE or not stats.layers:
        return 1.0
    if not stats.layers & world.enemy_stats[kind].layer:
        return ASIDE
    if stats.slow_ticks or stats.stun_ticks:
        return 1.0
    most = 1e-9
    for other in range(world.config.tower_kinds):
        if can_build(world, other):
            most = max(most, damage_factor(world, kind, first_level(world, other).damage_type))
    return min(max(damage_factor(world, kind, stats.damage_type) / most, ASIDE), 1.0)


@kernel
def think_of_a_tower(world: World, mind: Mind, idea: Idea, kind: int) -> None:
    stats, random = first_level(world, kind), mind.memory.random
    level = between(random, 1, world.config.max_level) if uniform(random) < LONG_SHOT else 1
    is_plain = mind.habits.upgrade_liking == 0 or mind.habits.ideas < 2 * world.config.tower_kinds
    set_idea(idea, good_cell(world, mind, kind, stats), kind, 1 if is_plain else level)


@kernel
def think_of_an_upgrade(world: World, mind: Mind, idea: Idea) -> None:
    """An upgrade or a branch for one of its towers. Those that cover more route are likelier."""
    random, best = mind.memory.random, -1.0
    idea.place = NONE
    for _ in range(min(world.state.tower_count, 2 + mind.habits.glances // 8)):
        tower = world.towers[between(random, 0, world.state.tower_count - 1)]
        stats = stats_of(world, tower)
        promise = coverage(world, mind, tower.x, tower.y, stats) * uniform(random) ** 0.5
        promise *= suitability(world, mind, stats)
        if (stats.is_top and not stats.branches) or promise <= best:
            continue
        best, is_long = promise, uniform(random) < LONG_SHOT
        level = world.config.max_level if is_long else tower.level + 1
        set_idea(idea, tower.y * world.config.width + tower.x, tower.kind, level)
        top = world.tower_stats[stats_index(world.config, tower.kind, world.config.max_level)]
        if (stats.is_top or is_long) and stats.branches | top.branches:
            idea.kind, idea.level = _any_of(stats.branches | top.branches, mind), 1


@kernel
def think_of_tinkering(world: World, mind: Mind, idea: Idea, kind: int) -> None:
    """Another targeting for a tower, or its sale for a new one: on its cell or on a better one."""
    random = mind.memory.random
    tower = world.towers[between(random, 0, world.state.tower_count - 1)]
    place = tower.y * world.config.width + tower.x
    can_sell = action_on(world, SELL, 0, place) != BARRED
    if not can_sell or (world.config.shows_targeting and uniform(random) < 0.6):
        set_idea(idea, place, tower.kind, tower.level)
        idea.targeting = (tower.targeting + between(random, 1, CLOSEST)) % (CLOSEST + 1)
        return
    think_of_a_tower(world, mind, idea, kind)
    idea.sells = place
    if world.config.maze or (kind != tower.kind and uniform(random) < 0.7):
        idea.place = place


@kernel
def _any_of(kinds: int, mind: Mind) -> int:
    """A random kind of tower from this bit set."""
    kind = between(mind.memory.random, 0, len(mind.likings) - 1)
    while not kinds >> kind & 1:
        kind = between(mind.memory.random, 0, len(mind.likings) - 1)
    return kind


@kernel
def first_level(world: World, kind: int) -> TowerStats:
    return world.tower_stats[stats_index(world.config, kind, 1)]


@kernel
def can_build(world: World, kind: int) -> bool:
    return first_level(world, kind).buildable and not world.verbs[kind].barred


@kernel
def cheapest_kind(world: World) -> int:
    cheapest, least = NONE, math.inf
    for kind in range(world.config.tower_kinds):
        if first_level(world, kind).price < least and can_build(world, kind):
            cheapest, least = kind, first_level(world, kind).price
    return cheapest


@kernel
def is_free(world: World, kind: int, place: int) -> bool:
    """Whether only gold could stand in the way of building there."""
    config = world.config
    action = first_cell_action(config) + kind * config.width * config.height + place
    return tower_on(world, place) == NONE and not ACCEPTED < refusal_of(world, action) < TOO_DEAR


@kernel
def good_cell(world: World, mind: Mind, kind: int, stats: TowerStats) -> int:
    """Of some random free cells near the route, the one that covers the most of it; or NONE."""
    config, habits = world.config, mind.habits
    area, seen = config.width * config.height, 0
    rim = int(habits.rim * min(config.width, config.height))
    best, best_covered = NONE, 0.0
    for look in range(area if habits.glances == EVERY_CELL else 4 * area):
        place = look if habits.glances == EVERY_CELL else between(mind.memory.random, 0, area - 1)
        x, y = place % config.width, place // config.width
        if min(x, y, config.width - 1 - x, config.height - 1 - y) < rim:
            continue
        covered = coverage(world, mind, x, y, stats) if is_free(world, kind, place) else 0.0
        if covered > best_covered:
            best, best_covered = place, covered
        seen += covered > 0
        if seen == habits.glances != EVERY_CELL:
            break
    return best


@kernel
def coverage(world: World, mind: Mind, x: int, y: int, stats: TowerStats) -> float:
    """The cells in range on which it could hit an enemy, or for a support tower the towers."""
    config, span, covered = world.config, int(stats.range), 0.0
    for row in range(max(y - span, 0), min(y + span + 1, config.height)):
        for column in range(max(x - span, 0), min(x + span + 1, config.width)):
            squared = (column - x) ** 2 + (row - y) ** 2
            if squared <= stats.range * stats.range:
                cell = world.cells[cell_index(config, column, row)]
                layers = (GROUND * cell.on_route + AIR * cell.on_flight) & stats.layers
                if layers and squared >= stats.min_range * stats.min_range:
                    covered += _weight_of(world, mind, cell, layers) if mind.habits.aims else 1.0
                if cell.tower != NONE and stats.boost_damage + stats.boost_rate > 0:
                    covered += world.towers[cell.tower].level
    return covered


@kernel
def _weight_of(world: World, mind: Mind, cell: Cell, layers: int) -> float:
    """A cell counts for each path that it is on, and most if the enemy aimed at passes it."""
    memory, paths = mind.memory, 0
    for route in range(world.config.route_count):
        paths += cell.routes >> route & 1
    weight = ASIDE * max(paths, 1)
    if memory.aim_kind != NONE and layers & world.enemy_stats[memory.aim_kind].layer:
        is_flying = world.enemy_stats[memory.aim_kind].layer == AIR
        weight += is_flying or cell.routes >> memory.aim_route & 1 != 0
    return weight
