"""Whom a tower shoots, and how long it can sleep when there is no one."""

import math

from grovegym.engine.hardware import choose
from grovegym.engine.jit import inlined
from grovegym.games.grove_guard.board import cell_index, position, walker
from grovegym.games.grove_guard.state import (
    CLOSEST,
    FIRST,
    LAST,
    NONE,
    STRONGEST,
    Enemy,
    Tower,
    World,
)

ROUNDING = 1e-9  # cells; a distance this near to a limit is worked out as the original does
LONGEST_SLEEP = 1e6  # ticks


@inlined
def pick_target(world: World, tower: Tower) -> int:
    """An index into World.enemies, or NONE. The older enemy wins a tie."""
    if tower.targeting == FIRST and not world.config.maze:
        return _best_in_range(world, tower, FIRST)  # compiles to a loop that tests neither
    return _best_in_range(world, tower, tower.targeting)


@inlined
def _best_in_range(world: World, tower: Tower, targeting: int) -> int:
    reach, target, best = tower.range, NONE, -math.inf
    x, y = float(tower.x), float(tower.y)
    for place in range(world.state.walker_count):
        index = world.walkers[place]
        priority = _priority(world, world.enemies[index], x, y, targeting)
        priority = choose(is_near(world.enemies[index], x, y, reach), priority, -math.inf)
        target, best = choose(priority > best, index, target), max(best, priority)
    return target


@inlined
def is_near(enemy: Enemy, x: float, y: float, reach: float) -> bool:
    """Whether an enemy is within `reach` of a point."""
    dx, dy = offset(enemy, x, y)
    excess = dx * dx + dy * dy - reach * reach
    if abs(excess) < ROUNDING:
        exact_x, exact_y = position(enemy)
        excess = hypot(exact_x - x, exact_y - y) - reach
    return excess <= 0


@inlined
def hypot(dx: float, dy: float) -> float:
    """Rounds as JavaScript's Math.hypot does in V8, so that ties go the original's way."""
    longer, shorter = max(abs(dx), abs(dy)), min(abs(dx), abs(dy))
    if longer == 0:
        return 0.0
    ratio = shorter / longer
    return math.sqrt(1 + ratio * ratio) * longer


@inlined
def ticks_until_reachable(world: World, tower: Tower) -> int:
    """Never more than the true wait, and at least 1."""
    state, wave, now = world.state, world.waves[world.state.wave - 1], world.episode.ticks
    reach, ticks = tower.range + 1e3 * ROUNDING, LONGEST_SLEEP
    for place in range(state.walker_count):
        enemy = walker(world, place)
        walk = _walk_until_reachable(enemy, tower, reach)
        while_slowed = min(walk / enemy.stride, enemy.slowed_until - 1 - now)
        ticks = min(ticks, max(walk / world.enemy_stats[enemy.kind].stride, while_slowed))
    if state.spawned < wave.enemy_count:
        entrance = world.corners[0]
        walk = max(max(abs(entrance.x - tower.x), abs(entrance.y - tower.y)) - reach, 0.0)
        ticks = min(ticks, state.next_spawn_at - now - 1 + walk * wave.fewest_ticks_per_cell)
    return max(math.ceil(ticks), 1)


@inlined
def _walk_until_reachable(enemy: Enemy, tower: Tower, reach: float) -> float:
    """To where its stretch enters the range. Or else to its corner, and then at least this far."""
    dx, dy = offset(enemy, float(tower.x), float(tower.y))
    ahead = -(dx * enemy.heading_x + dy * enemy.heading_y)
    aside = dx * enemy.heading_y - dy * enemy.heading_x
    beyond = max(abs(enemy.to_x - tower.x), abs(enemy.to_y - tower.y)) - reach
    walk = enemy.leg_end - enemy.distance + max(beyond, 0.0)
    if ahead > -ROUNDING and abs(aside) <= reach:
        return min(walk, ahead - math.sqrt(reach * reach - aside * aside))
    return walk


@inlined
def offset(enemy: Enemy, x: float, y: float) -> tuple[float, float]:
    """From a point to the enemy, right to within ROUNDING, without the division of `position`."""
    along = enemy.distance - enemy.leg_start
    return enemy.from_x + enemy.heading_x * along - x, enemy.from_y + enemy.heading_y * along - y


@inlined
def _priority(world: World, enemy: Enemy, x: float, y: float, targeting: int) -> float:
    if targeting == STRONGEST:
        return enemy.hp
    if targeting == CLOSEST:
        dx, dy = offset(enemy, x, y)
        return -(dx * dx + dy * dy)
    lead = enemy.distance
    if world.config.maze:  # routes differ, so the first is the one with the least left to walk
        ahead = world.cells[cell_index(world.config, int(enemy.to_x), int(enemy.to_y))]
        lead -= enemy.leg_end + ahead.steps_to_exit
    return -lead if targeting == LAST else lead
