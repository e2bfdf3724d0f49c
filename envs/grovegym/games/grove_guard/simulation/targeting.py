"""Whom a tower shoots."""

import math

from grovegym.engine.hardware import choose
from grovegym.engine.jit import inlined
from grovegym.games.grove_guard.simulation.board import cell_index, steps_left
from grovegym.games.grove_guard.simulation.geometry import ROUNDING, is_near, offset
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


@inlined
def pick_target(world: World, tower: Tower) -> int:
    """An index into World.enemies, or NONE. The older enemy wins a tie."""
    if tower.targeting != FIRST or tower.min_range > 0 or world.config.maze:
        return _best_in_range(world, tower)
    if world.config.has_traits or world.config.route_count > 1:
        return _first_in_range(world, tower, True)
    return _first_in_range(world, tower, False)  # a constant, so the tutorial has its own loop


@inlined
def _first_in_range(world: World, tower: Tower, ways_differ: bool) -> int:
    """What `_best_in_range` comes to in the commonest case, with no branch in its loop."""
    reach, target, best, layers = tower.range, NONE, -math.inf, tower.layers
    x, y = float(tower.x), float(tower.y)
    for place in range(world.state.walker_count):
        index = world.walkers[place]
        enemy = world.enemies[index]
        can_hit, lead = is_near(enemy, x, y, reach), enemy.distance
        if ways_differ:
            can_hit, lead = can_hit & (enemy.layer & layers != 0), lead + enemy.head_start
        lead = choose(can_hit, lead, -math.inf)
        target, best = choose(lead > best, index, target), max(best, lead)
    return target


@inlined
def _best_in_range(world: World, tower: Tower) -> int:
    reach, target, best = tower.range, NONE, -math.inf
    x, y = float(tower.x), float(tower.y)
    for place in range(world.state.walker_count):
        index = world.walkers[place]
        enemy = world.enemies[index]
        can_hit = is_near(enemy, x, y, reach) & (enemy.layer & tower.layers != 0)
        dx, dy = offset(enemy, x, y)
        can_hit &= dx * dx + dy * dy >= tower.min_range * tower.min_range - ROUNDING
        priority = choose(can_hit, _priority(world, enemy, x, y, tower.targeting), -math.inf)
        target, best = choose(priority > best, index, target), max(best, priority)
    return target


@inlined
def _priority(world: World, enemy: Enemy, x: float, y: float, targeting: int) -> float:
    if targeting == STRONGEST:
        return enemy.hp
    if targeting == CLOSEST:
        dx, dy = offset(enemy, x, y)
        return -(dx * dx + dy * dy)
    # The first is the one with the least way left to go.
    lead, stretch = enemy.distance + enemy.head_start, enemy.stretch
    if world.config.maze:
        ahead = cell_index(world.config, int(stretch.to_x), int(stretch.to_y))
        lead = enemy.distance - (stretch.end + steps_left(world, enemy.route, ahead))
    return -lead if targeting == LAST else lead
