"""Where enemies and shots are, and how far from a point, rounded as in the original."""

import math

from grovegym.engine.jit import inlined, kernel
from grovegym.engine.lanes import Lanes, first_lane, less, load
from grovegym.games.grove_guard.simulation.board import distance_of
from grovegym.games.grove_guard.state import NONE, Enemy, Shot, Squad, Stretch, World

ROUNDING = 1e-9  # cells; a distance this near to a limit is worked out as the original does


@inlined
def position(world: World, enemy: Enemy) -> tuple[float, float]:
    return point_on(enemy.stretch, distance_of(world, enemy))


@inlined
def point_on(stretch: Stretch, distance: float) -> tuple[float, float]:
    along = (distance - stretch.start) / (stretch.end - stretch.start)
    return (
        stretch.from_x + (stretch.to_x - stretch.from_x) * along,
        stretch.from_y + (stretch.to_y - stretch.from_y) * along,
    )


@inlined
def copy_stretch(source: Stretch, target: Stretch) -> None:
    """Numba would assign the whole record byte by byte."""
    target.start, target.end = source.start, source.end
    target.from_x, target.from_y = source.from_x, source.from_y
    target.heading_x, target.heading_y = source.heading_x, source.heading_y
    target.to_x, target.to_y = source.to_x, source.to_y


@inlined
def offset(world: World, enemy: Enemy, x: float, y: float) -> tuple[float, float]:
    """From a point to the enemy, right to within ROUNDING, without the division of `position`."""
    stretch, along = enemy.stretch, distance_of(world, enemy) - enemy.stretch.start
    return (
        stretch.from_x + stretch.heading_x * along - x,
        stretch.from_y + stretch.heading_y * along - y,
    )


@inlined
def offsets(squad: Squad, x: float, y: float) -> tuple[Lanes, Lanes]:
    """As `offset`."""
    along = load(squad.distance) - load(squad.start)
    return (
        load(squad.from_x) + load(squad.heading_x) * along - x,
        load(squad.from_y) + load(squad.heading_y) * along - y,
    )


@inlined
def near(world: World, squad: Squad, layers: int, x: float, y: float, reach: float) -> int:
    """The lanes of the enemies on those layers that are within `reach` of a point."""
    dx, dy = offsets(squad, x, y)
    excess = dx * dx + dy * dy - reach * reach
    within = less(excess, ROUNDING) & squad.on_layers[layers]
    doubts = less(-ROUNDING, excess) & within
    if doubts:
        within = within ^ doubts | _exactly_near(world, squad, doubts, x, y, reach)
    return within


@kernel
def _exactly_near(world: World, squad: Squad, lanes: int, x: float, y: float, reach: float) -> int:
    within = 0
    while lanes:
        lane, lanes = first_lane(lanes), lanes & (lanes - 1)
        enemy_x, enemy_y = position(world, world.enemies[squad.slots[lane]])
        within |= int(hypot(enemy_x - x, enemy_y - y) <= reach) << lane
    return within


@inlined
def hypot(dx: float, dy: float) -> float:
    """Rounds as JavaScript's Math.hypot does in V8, so that ties go the original's way."""
    longer, shorter = max(abs(dx), abs(dy)), min(abs(dx), abs(dy))
    if longer == 0:
        return 0.0
    ratio = shorter / longer
    return math.sqrt(1 + ratio * ratio) * longer


@inlined
def has_target(world: World, shot: Shot) -> bool:
    return shot.target != NONE and world.enemies[shot.target].present


@inlined
def is_stray(world: World, shot: Shot) -> bool:
    """It can hit nothing now, so the rest of its flight is only drawn."""
    return not has_target(world, shot) and world.tower_stats[shot.stats].splash == 0


@inlined
def fly(world: World, shot: Shot) -> bool:
    """One tick; True if it lands. It heads for where it last saw a target that has gone."""
    if has_target(world, shot):
        shot.target_x, shot.target_y = position(world, world.enemies[shot.target])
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
