"""How long a tower with no target can sleep."""

import math

from grovegym.engine.jit import inlined
from grovegym.games.grove_guard.board import walker
from grovegym.games.grove_guard.geometry import ROUNDING, offset
from grovegym.games.grove_guard.state import Enemy, Tower, World

LONGEST_SLEEP = 1e6  # ticks


@inlined
def ticks_until_reachable(world: World, tower: Tower) -> int:
    """Never more than the true wait, and at least 1."""
    state, wave, now = world.state, world.waves[world.state.wave - 1], world.episode.ticks
    reach, ticks = tower.range + 1e3 * ROUNDING, LONGEST_SLEEP
    for place in range(state.walker_count):
        enemy = walker(world, place)
        if enemy.layer & tower.layers:
            walk = _walk_until_reachable(enemy, tower, reach)
            while_slowed = min(walk / enemy.stride, enemy.slowed_until - 1 - now)
            ticks = min(ticks, max(walk / world.enemy_stats[enemy.kind].stride, while_slowed))
    if state.spawned < wave.spawn_count:
        entrance = world.corners[0]
        walk = max(max(abs(entrance.x - tower.x), abs(entrance.y - tower.y)) - reach, 0.0)
        ticks = min(ticks, state.next_spawn_at - now - 1 + walk * wave.fewest_ticks_per_cell)
    return max(math.ceil(ticks), 1)


@inlined
def _walk_until_reachable(enemy: Enemy, tower: Tower, reach: float) -> float:
    """To where its stretch enters the range. Or else to its corner, and then at least this far."""
    stretch, (dx, dy) = enemy.stretch, offset(enemy, float(tower.x), float(tower.y))
    ahead = -(dx * stretch.heading_x + dy * stretch.heading_y)
    aside = dx * stretch.heading_y - dy * stretch.heading_x
    beyond = max(abs(stretch.to_x - tower.x), abs(stretch.to_y - tower.y)) - reach
    walk = stretch.end - enemy.distance + max(beyond, 0.0)
    if ahead > -ROUNDING and abs(aside) <= reach:
        return min(walk, ahead - math.sqrt(reach * reach - aside * aside))
    return walk
