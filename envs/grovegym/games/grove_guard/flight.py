"""How a shot flies: each tick it takes a stride towards its target, or lands if that is enough."""

import math

from grovegym.engine.jit import inlined
from grovegym.games.grove_guard.geometry import ROUNDING, hypot, position
from grovegym.games.grove_guard.state import NONE, Shot, World


@inlined
def has_target(world: World, shot: Shot) -> bool:
    return shot.target != NONE and world.enemies[shot.target].present


@inlined
def fly(world: World, shot: Shot) -> bool:
    """One tick; True if it lands. It heads for where it last saw a target that has gone."""
    if has_target(world, shot):
        shot.target_x, shot.target_y = position(world.enemies[shot.target])
    elif world.tower_stats[shot.stats].splash == 0:
        return True  # it can hit nothing now, so the rest of its flight is only drawn
    stride = world.config.shot_stride
    dx, dy = shot.target_x - shot.x, shot.target_y - shot.y
    if dx * dx + dy * dy < (stride + ROUNDING) ** 2 and hypot(dx, dy) <= stride:
        return True
    shot.x, shot.y = stride_towards(shot.x, shot.y, shot.target_x, shot.target_y, stride)
    return False


@inlined
def stride_towards(
    x: float, y: float, target_x: float, target_y: float, stride: float
) -> tuple[float, float]:
    dx, dy = target_x - x, target_y - y
    distance = math.sqrt(dx * dx + dy * dy)
    return x + dx / distance * stride, y + dy / distance * stride
