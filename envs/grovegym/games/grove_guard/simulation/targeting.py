"""Whom a tower shoots."""

import math

from grovegym.engine.hardware import choose
from grovegym.engine.jit import inlined
from grovegym.engine.lanes import Lanes, first_lane, highest, less_equal, load, where
from grovegym.games.grove_guard.simulation.geometry import ROUNDING, near, offsets
from grovegym.games.grove_guard.state import CLOSEST, FIRST, NONE, STRONGEST, Squad, Tower, World


@inlined
def pick_target(world: World, tower: Tower) -> int:
    """An index into World.enemies, or NONE. The older enemy wins a tie."""
    target, best, found = NONE, -math.inf, 0
    x, y = float(tower.x), float(tower.y)
    for place in range(world.state.squad_count):
        squad = world.squads[place]
        can_hit = near(world, squad, tower.layers, x, y, tower.range)
        if tower.min_range > 0:
            dx, dy = offsets(squad, x, y)
            can_hit &= less_equal(tower.min_range * tower.min_range - ROUNDING, dx * dx + dy * dy)
        priority = where(can_hit, _priority(squad, x, y, tower.targeting), -math.inf)
        top = highest(priority)
        tied = less_equal(top, priority)
        slot, others = squad.slots[first_lane(tied)], can_hit & tied & (tied - 1)
        while others:
            slot, others = min(slot, squad.slots[first_lane(others)]), others & (others - 1)
        is_better = (top > best) | ((top == best) & (slot < target))
        target, best, found = choose(is_better, slot, target), max(best, top), found | can_hit
    return max(target, 0) if found else NONE  # so that the caller's test waits only for `found`


@inlined
def _priority(squad: Squad, x: float, y: float, targeting: int) -> Lanes:
    if targeting == FIRST:
        return load(squad.distance) + load(squad.lead)
    if targeting == STRONGEST:
        return load(squad.hp)
    if targeting == CLOSEST:
        dx, dy = offsets(squad, x, y)
        return 0.0 - (dx * dx + dy * dy)
    return 0.0 - (load(squad.distance) + load(squad.lead))
