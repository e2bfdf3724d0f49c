"""Building, upgrading, branching and selling, and the boosts of support towers."""

from grovegym.engine.jit import inlined, kernel
from grovegym.games.grove_guard.rules.values import round_price, ticks_for
from grovegym.games.grove_guard.simulation import schedule
from grovegym.games.grove_guard.simulation.board import cell_index, stats_index, stats_of, walker
from grovegym.games.grove_guard.simulation.enemies import credit_poison
from grovegym.games.grove_guard.simulation.geometry import ROUNDING
from grovegym.games.grove_guard.state import NONE, Tower, World


@kernel
def build(world: World, kind: int, x: int, y: int) -> None:
    """On a tower, it is a branch: the new kind starts at level 1."""
    state, cell = world.state, cell_index(world.config, x, y)
    is_branch = world.cells[cell].tower != NONE
    if is_branch:
        _disown_shots_and_poison(world, cell)
    else:
        world.cells[cell].tower = state.tower_count
        state.tower_count += 1
    tower = world.towers[world.cells[cell].tower]
    if not is_branch:
        tower.x, tower.y, tower.cell = x, y, cell
        tower.spent = tower.ready_at = 0
        tower.dealt, tower.aim_x, tower.aim_y = 0.0, 1.0, 0.0
    tower.kind, tower.level = kind, 0
    tower.targeting = world.tower_stats[stats_index(world.config, kind, 1)].targeting
    _buy_level(world, tower)


@kernel
def upgrade(world: World, cell: int) -> None:
    _buy_level(world, world.towers[world.cells[cell].tower])
    # The original reads a shot's damage from its tower when it lands.
    for index in range(world.state.shot_count):
        if world.shots[index].cell == cell:
            world.shots[index].stats += 1


@kernel
def sell(world: World, cell: int) -> None:
    state, towers, sold = world.state, world.towers, world.cells[cell].tower
    _disown_shots_and_poison(world, cell)
    state.gold += round_price(towers[sold].spent * world.config.sell_refund)
    world.cells[cell].tower = NONE
    state.tower_count -= 1
    for index in range(sold, state.tower_count):
        towers[index] = towers[index + 1]
        world.cells[towers[index].cell].tower = index
    schedule.towers_moved(world)
    if world.config.has_support:
        _share_out_boosts(world)


@kernel
def _disown_shots_and_poison(world: World, cell: int) -> None:
    for index in range(world.state.shot_count):
        if world.shots[index].cell == cell:
            world.shots[index].cell = NONE
    for place in range(world.state.walker_count):
        if walker(world, place).poison.cell == cell:
            credit_poison(world, walker(world, place))
            walker(world, place).poison.cell = NONE


@kernel
def _buy_level(world: World, tower: Tower) -> None:
    tower.level += 1
    tower.stats = stats_index(world.config, tower.kind, tower.level)
    stats = stats_of(world, tower)
    world.state.gold -= stats.price
    tower.spent += stats.price
    tower.range, tower.min_range, tower.layers = stats.range, stats.min_range, stats.layers
    tower.power, tower.haste, tower.reload_ticks = 1.0, 1.0, stats.reload_ticks
    if world.config.has_support:
        _share_out_boosts(world)
    schedule.tower_changed(world, world.cells[tower.cell].tower)


@kernel
def _share_out_boosts(world: World) -> None:
    """Boosts never add up: a tower gets the best of each kind that reaches it."""
    towers, count = world.towers, world.state.tower_count
    for index in range(count):
        towers[index].power = towers[index].haste = 1.0
    for index in range(count):
        stats = stats_of(world, towers[index])
        for other in range(count if stats.boost_damage > 0 or stats.boost_rate > 0 else 0):
            tower = towers[other]
            if other != index and tower.layers and is_within_range(towers[index], tower):
                tower.power = max(tower.power, 1 + stats.boost_damage)
                tower.haste = max(tower.haste, 1 + stats.boost_rate)
    for index in range(count):
        tower = towers[index]
        tower.reload_ticks = ticks_for(1 / (stats_of(world, tower).rate * tower.haste))


@inlined
def is_within_range(tower: Tower, other: Tower) -> bool:
    return (tower.x - other.x) ** 2 + (tower.y - other.y) ** 2 <= tower.range**2 + ROUNDING
