"""How beetles patrol, and what happens when the hero meets one.

The hero never changes a living beetle's course, so one that the features cannot show can sleep,
and make up its ticks when it is next near or drawn. The result is the same, and a long level costs
no more per step. A search observes nothing, so there a beetle sleeps until it could be touched.
"""

import math
from collections.abc import Callable

from grovegym.engine.hardware import choose
from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.bodies import (
    LANDED,
    SLACK,
    Box,
    fall,
    move_across,
    move_down,
    overlaps,
)
from grovegym.games.leaf_leap.hero import BY_BEETLE, take_bite
from grovegym.games.leaf_leap.moves.air_jump import refill_air_jumps
from grovegym.games.leaf_leap.rules import MAX_BEETLE_SPEED
from grovegym.games.leaf_leap.state import (
    BEETLE_HEIGHT,
    BEETLE_WIDTH,
    DT,
    HERO_HEIGHT,
    HERO_WIDTH,
    VIEW_WIDTH,
    Beetle,
    World,
    terrain_of,
)
from grovegym.platformer.terrain import AHEAD, TILE, Terrain, cell_of, is_solid, tile_inside

LOOK_AHEAD = 2  # px ahead and below at which a beetle looks for the floor
WAKE_EVERY = 4  # columns that the hero moves before the awake beetles are chosen again
WAKE_RANGE = (AHEAD + WAKE_EVERY + 4) * TILE  # a square observation sees further than features
DRAWN_RANGE = VIEW_WIDTH + (WAKE_EVERY + 2) * TILE
STOMP_DEPTH = 12  # px; feet that are deeper than this in a beetle have run into it

# A kernel that moves a beetle for one tick if its bool is true, and then notes the floor it is on.
BeetleStep = Callable[[World, Beetle, bool], None]


@kernel
def place_beetles(world: World, beetle_step: BeetleStep) -> None:
    rules = world.config.rules
    speed = rules.beetle_speed + world.state.number * rules.beetle_speed_per_level
    for index in range(world.level.beetle_count):
        beetle, home = world.beetles[index], world.beetle_homes[index]
        beetle.x = home.column * TILE + (TILE - BEETLE_WIDTH) / 2
        beetle.y = (home.row + 1) * TILE - BEETLE_HEIGHT
        beetle.vx, beetle.vy = -min(speed, MAX_BEETLE_SPEED), 0.0
        beetle.alive, beetle.settled, beetle.is_on_slope = True, False, False
        beetle.left, beetle.right = -math.inf, math.inf
        beetle.plain_left = beetle.plain_right = 0.0
        beetle.ticks = world.episode.ticks
        beetle_step(world, beetle, False)
    choose_awake(world, beetle_step)


@inlined
def keep_nearby_awake(world: World, beetle_step: BeetleStep) -> None:
    if abs(world.state.hero.x - world.state.awake_x) >= WAKE_EVERY * TILE:
        choose_awake(world, beetle_step)


@kernel
def choose_awake(world: World, beetle_step: BeetleStep) -> None:
    state = world.state
    state.awake_x = state.hero.x
    state.first_drawn, state.end_drawn = _within(world, DRAWN_RANGE, 0, world.level.beetle_count)
    first, end = _within(world, WAKE_RANGE, state.first_drawn, state.end_drawn)
    state.first_awake, state.end_awake = first, end
    for index in range(first, first if world.config.is_searched else end):
        catch_up(world, world.beetles[index], beetle_step)


@inlined
def _within(world: World, reach: int, first: int, end: int) -> tuple[int, int]:
    """Narrows a range of beetles to those that may come within so many px of the hero's column."""
    x, first_near, end_near = world.state.hero.x, end, 0
    for index in range(first, end):
        beetle = world.beetles[index]
        if (beetle.left < x + reach and beetle.right > x - reach) or not world.config.shortcuts:
            first_near, end_near = min(first_near, index), index + 1
    return first_near, end_near


@kernel
def catch_up(world: World, beetle: Beetle, beetle_step: BeetleStep) -> None:
    """A patrol soon repeats itself exactly. Brent's method finds that, to skip whole rounds."""
    now, noted, noted_at, wait = world.episode.ticks, (math.nan, 0.0, 0.0, 0.0), beetle.ticks, 1
    while beetle.alive and beetle.ticks < now:
        vx = beetle.vx
        if vx != 0:
            _leap_on_plain_floor(beetle, now - 1)
            walk_on_plain_floor(beetle, now - 1)
        patrol(world, beetle, beetle_step)
        if vx < 0 <= beetle.vx or vx == 0:
            state, ticks = (beetle.x, beetle.y, beetle.vx, beetle.vy), beetle.ticks - noted_at
            if state == noted:
                beetle.ticks += (now - beetle.ticks) // ticks * ticks
            elif ticks >= wait:
                noted, noted_at, wait = state, beetle.ticks, 2 * wait


@inlined
def may_touch(beetle: Beetle, box: Box, until: int) -> bool:
    """Whether it could get into the box by that tick, from where it was last moved to."""
    way = abs(beetle.vx) * (until - beetle.ticks) * DT + SLACK
    left = max(beetle.x - way, beetle.left - TILE)
    right = min(beetle.x + BEETLE_WIDTH + way, beetle.right + TILE)
    across = max(left - box.right, box.left - right)
    down = max(beetle.top_row * TILE - box.bottom, box.top - (beetle.bottom_row + 1) * TILE)
    return max(across, choose(beetle.settled, down, -1.0)) < 0


@inlined
def meet_beetles(world: World, beetle_step: BeetleStep) -> None:
    state, hero, rules, now = world.state, world.state.hero, world.config.rules, world.episode.ticks
    for index in range(state.first_awake, state.end_awake):
        beetle = world.beetles[index]
        if not beetle.alive:
            continue
        if not world.config.is_searched:
            patrol(world, beetle, beetle_step)
        elif may_touch(beetle, Box(hero.x, hero.x + HERO_WIDTH, hero.y, hero.y + HERO_HEIGHT), now):
            catch_up(world, beetle, beetle_step)
        if not overlaps(hero, beetle.x, beetle.y, BEETLE_WIDTH, BEETLE_HEIGHT):
            continue
        if hero.vy > 0 and hero.y + HERO_HEIGHT - beetle.y < STOMP_DEPTH:
            beetle.alive = False
            hero.vy = -rules.jump_speed * rules.stomp_bounce
            refill_air_jumps(world)
            world.episode.score += rules.stomp_score
        else:
            take_bite(world, BY_BEETLE, beetle.x)


@inlined
def patrol(world: World, beetle: Beetle, beetle_step: BeetleStep) -> None:
    """Moves a beetle for one tick."""
    beetle.ticks += 1
    x = beetle.x + beetle.vx * DT
    if beetle.plain_left < x < beetle.plain_right:
        beetle.x = x
    else:
        beetle_step(world, beetle, True)


@inlined
def walk_on_plain_floor(beetle: Beetle, until: int) -> None:
    """As `patrol`, up to that tick or until it has to look at the tiles."""
    x, dx, ticks = beetle.x, beetle.vx * DT, beetle.ticks
    while (ticks < until) & (beetle.plain_left < x + dx) & (x + dx < beetle.plain_right):
        x, ticks = x + dx, ticks + 1
    beetle.x, beetle.ticks = x, ticks


@inlined
def _leap_on_plain_floor(beetle: Beetle, until: int) -> None:
    """Most of `walk_on_plain_floor` at once. Between two powers of two, each step rounds alike."""
    dx, power = beetle.vx * DT, 1.0
    first = beetle.x + dx  # after this step, a tie too is rounded the same way each time
    while power * 2 <= first:
        power *= 2
    left, right = max(beetle.plain_left, power), min(beetle.plain_right, 2 * power)
    step = first + dx - first
    if left < min(beetle.x, first) and max(beetle.x, first) < right and step != 0:
        room = right - first if step > 0 else left - first
        steps = int(min(room / step - 1, until - beetle.ticks - 1))
        if steps > 0:
            beetle.x, beetle.ticks = first + steps * step, beetle.ticks + 1 + steps


@kernel
def step_among_blocks(world: World, beetle: Beetle, steps: bool) -> None:
    terrain, contact = terrain_of(world), LANDED
    if steps:
        fall(beetle, world.config.rules)
        if move_across(beetle, beetle.vx * DT, BEETLE_WIDTH, BEETLE_HEIGHT, terrain, tile_inside):
            beetle.vx = -beetle.vx
        contact = move_down(
            beetle, beetle.vy * DT, BEETLE_WIDTH, BEETLE_HEIGHT, terrain, tile_inside
        )
        column, row = cell_ahead(beetle)
        if not is_solid(terrain, column, row):
            beetle.vx = -beetle.vx
    if contact == LANDED and not beetle.settled:
        _settle(world, beetle)


@inlined
def cell_ahead(beetle: Beetle) -> tuple[int, int]:
    """The cell that must be a floor for the beetle to go on."""
    ahead = beetle.x + BEETLE_WIDTH + LOOK_AHEAD if beetle.vx > 0 else beetle.x - LOOK_AHEAD
    return cell_of(ahead), cell_of(beetle.y + BEETLE_HEIGHT + LOOK_AHEAD)


@kernel
def _settle(world: World, beetle: Beetle) -> None:
    """If it stands on a platform, notes how far that reaches before a wall or a drop."""
    terrain, row = terrain_of(world), cell_of(beetle.y)
    left = right = cell_of(beetle.x + BEETLE_WIDTH / 2)
    if not _is_walkable(terrain, left, row):
        return
    while _is_walkable(terrain, left - 1, row):
        left -= 1
    while _is_walkable(terrain, right + 1, row):
        right += 1
    beetle.settled, beetle.top_row, beetle.bottom_row = True, row, row
    beetle.left, beetle.right = left * TILE, (right + 1) * TILE
    note_plain_floor(world, beetle, left, right)


@inlined
def note_plain_floor(world: World, beetle: Beetle, left: int, right: int) -> None:
    """Between these two columns, a step needs no look at the tiles."""
    if world.config.shortcuts:
        beetle.plain_left = left * TILE + LOOK_AHEAD
        beetle.plain_right = (right + 1) * TILE - BEETLE_WIDTH - LOOK_AHEAD - 1


@inlined
def _is_walkable(terrain: Terrain, column: int, row: int) -> bool:
    return is_solid(terrain, column, row + 1) and not is_solid(terrain, column, row)
