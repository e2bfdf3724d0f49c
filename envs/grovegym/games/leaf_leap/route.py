"""A rough way through a level that does not just lead right, for the reward and the features.

It goes from cell to cell. It rises only within a jump of something to jump from, and crosses open
air only near a floor. Any other move is allowed at a high cost, so that there is always a way.
Where that is too rough for a level from a file, `careful_route.py` takes over.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.heap import Entry, drop_cheapest, push
from grovegym.engine.jit import inlined, kernel
from grovegym.engine.records import Array
from grovegym.games.leaf_leap.state import (
    FIRST_GEM,
    HERO_HEIGHT,
    HERO_WIDTH,
    NONE,
    Survey,
    World,
    terrain_of,
)
from grovegym.games.leaf_leap.survey import (
    FOOTHOLD,
    GLIDES,
    INSIDE,
    NEEDED_GEM,
    OPEN,
    RISES,
    survey_level,
)
from grovegym.platformer.layout import NO_FLAG
from grovegym.platformer.pieces import DOOR, KEY
from grovegym.platformer.shortest_ways import DOWNWARDS, MOVES, UPWARDS
from grovegym.platformer.terrain import TILE, cell_count, cell_of, column_length, index_of

STEPS, NO_STEP = (*MOVES, (0, 0)), len(MOVES)
# Costs, in tiles of running.
IN_THE_AIR, UNLIKELY, BLOCKED, LOCKED = 0.25, 500.0, 1000.0, 2e4
OUT_OF_THE_QUESTION, UNREACHED = 1e6, float(2**50)
LIKELY_ONLY, UNLIKELY_TOO, THROUGH_ROCK = range(3)  # fallback levels: the moves that are allowed


class Scratch(NamedTuple):
    """Working memory for a search. It starts as zeros."""

    survey: Array[Survey]  # lies as the tiles do
    heap: Array[Entry]


class Penalties(NamedTuple):
    unlikely: float  # for a move that no jump seems to allow
    blocked: float  # to enter rock or spikes
    locked: float
    opened: int  # a bit for each door that is open


@kernel
def plan_route(world: World, scratch: Any, search: Callable[..., int], gems: Array[int]) -> None:
    """Leads to each of these gems in turn, and then to the goal.

    Before each, the nearest key becomes a subgoal, until there are enough for the doors on the way.
    `search` is `search_cells`, or a kernel like it.
    """
    survey_level(world, scratch.survey)
    for gem in gems:
        scratch.survey[_gem_cell(world, gem)].bits |= NEEDED_GEM
    level, place = world.level, _start_cell(world)
    subgoal = taken = opened = 0
    for leg in range(len(gems) + 1):
        end = _gem_cell(world, gems[leg]) if leg < len(gems) else NONE
        last = len(world.subgoals) - 1 - (len(gems) - leg) if level.door_count > 0 else subgoal
        for fallback_level in (UNLIKELY_TOO, THROUGH_ROCK):  # only if nothing else leads there
            penalties = _penalties(fallback_level, level.door_count > 0, LOCKED, opened)
            search(world, scratch, last, end, False, penalties, 0)
            if world.route_left[field_of(world, last) + place] < UNREACHED:
                break
        while subgoal < last:
            keys = _bit_count(taken)
            if _bit_count(opened | _doors_between(world, last, place)) <= keys:
                break
            penalties = _penalties(fallback_level, True, LOCKED, opened)
            key_place = search(world, scratch, subgoal, place, True, penalties, taken)
            doors = opened | _doors_between(world, subgoal, key_place) if key_place != NONE else 0
            if key_place == NONE or _bit_count(doors) > keys:
                break
            place, opened, key = key_place, doors, KEY - world.tiles[key_place]
            penalties = _penalties(fallback_level, False, LOCKED, opened)
            search(world, scratch, subgoal, place, False, penalties, 0)
            world.subgoals[subgoal], taken, subgoal = key, taken | 1 << key, subgoal + 1
        if level.door_count > 0:
            opened |= _doors_between(world, last, place)
            penalties = _penalties(fallback_level, False, LOCKED, opened)
            search(world, scratch, subgoal, end, False, penalties, 0)
        world.subgoals[subgoal] = NONE if end == NONE else FIRST_GEM + gems[leg]
        place, subgoal = end, subgoal + 1
    level.subgoal_count = subgoal


@kernel
def measure_ways(world: World, scratch: Scratch, gems: Array[int], tiles: NDArray[Any]) -> None:
    """Fills `tiles[from, to]` for these gems, and last, from the start or to the goal.

    Doors count as open. It uses the first field of the route as working memory.
    """
    survey_level(world, scratch.survey)
    penalties = Penalties(UNLIKELY, UNREACHED, 0.0, 0)
    for to in range(len(gems) + 1):
        end = _gem_cell(world, gems[to]) if to < len(gems) else NONE
        search_cells(world, scratch, 0, end, False, penalties, 0)
        for at in range(len(gems) + 1):
            start = _gem_cell(world, gems[at]) if at < len(gems) else _start_cell(world)
            tiles[at, to] = world.route_left[start]


@kernel
def _start_cell(world: World) -> int:
    x, y = world.level.start_x + HERO_WIDTH / 2, world.level.start_y + HERO_HEIGHT / 2
    return index_of(terrain_of(world), cell_of(x), cell_of(y))


@kernel
def _gem_cell(world: World, gem: int) -> int:
    return index_of(terrain_of(world), world.gems[gem].column, world.gems[gem].row)


@kernel
def follow_keys_in_order(world: World, scratch: Scratch) -> None:
    """As `plan_route`, but quicker, for a level in which key n is for door n, one after another."""
    survey_level(world, scratch.survey)
    level, terrain = world.level, terrain_of(world)
    start = index_of(terrain, cell_of(level.start_x), cell_of(level.start_y))
    level.subgoal_count = level.key_count + 1
    for subgoal in range(level.subgoal_count):
        key = world.subgoals[subgoal] = subgoal if subgoal < level.key_count else NONE
        end = NONE if key == NONE else index_of(terrain, world.keys[key].left, world.keys[key].top)
        for fallback_level in (LIKELY_ONLY, UNLIKELY_TOO):  # the second for rules with a weak jump
            penalties = _penalties(fallback_level, False, UNREACHED, 2**subgoal - 1)
            search_cells(world, scratch, subgoal, end, False, penalties, 0)
            if world.route_left[field_of(world, subgoal) + start] < UNREACHED:
                break


@inlined
def field_of(world: World, subgoal: int) -> int:
    """Where that subgoal's cells start in `route_left` and `route_move`."""
    return subgoal * cell_count(world.level.columns, world.level.rows)


@kernel
def _penalties(fallback_level: int, is_planning: bool, locked: float, opened: int) -> Penalties:
    """While planning, any number of doors is better than a move that may be impossible."""
    unlikely = OUT_OF_THE_QUESTION if is_planning else UNLIKELY
    blocked = OUT_OF_THE_QUESTION if is_planning else BLOCKED
    unlikely = unlikely if fallback_level >= UNLIKELY_TOO else UNREACHED
    return Penalties(
        unlikely, blocked if fallback_level >= THROUGH_ROCK else UNREACHED, locked, opened
    )


@kernel
def search_cells(
    world: World,
    scratch: Any,
    subgoal: int,
    source: int,
    is_from: bool,
    penalties: Penalties,
    taken: int,
) -> int:
    """Dijkstra's algorithm. Fills a subgoal's field with the ways to `source`, or to the goal.

    With `is_from` they lead from that cell, as far as the nearest key that is not `taken`. It
    returns that key's cell, or NONE.
    """
    first, down = field_of(world, subgoal), column_length(world.level.rows)
    left, moves = world.route_left[first:], world.route_move[first:]
    size = _start_search(world, scratch.heap, subgoal, source)
    # Where all moves cost about the same, first come, first served seldom needs a correction.
    is_queue, front = min(penalties.unlikely, penalties.locked) >= UNREACHED, 0
    needed = OPEN if penalties.blocked >= UNREACHED else INSIDE
    while size > 0:
        distance, here = scratch.heap[front].cost, int(scratch.heap[front].index)
        if is_queue:
            front, size = _wrapped(scratch.heap, front + 1), size - 1
        else:
            size = drop_cheapest(scratch.heap, size)
        if distance > left[here]:
            continue
        if is_from and is_key_left(world, here, taken):
            return here
        for move in range(len(MOVES)):
            there = here + MOVES[move][0] * down + MOVES[move][1]
            bits = scratch.survey[there].bits if there >= 0 else 0
            if not bits & needed or left[there] <= distance:
                continue
            start, end, way = (here, there, move) if is_from else (there, here, move ^ 1)
            cost = cost_to_enter(world, scratch.survey, penalties, start, end)
            allows = RISES if way == UPWARDS else GLIDES
            if way != DOWNWARDS and not scratch.survey[start].bits & allows:
                cost += penalties.unlikely
            further: Any = np.float32(distance + cost)
            if further < left[there] and size < len(scratch.heap):
                left[there], moves[there] = further, move ^ 1
                if is_queue:
                    back, size = scratch.heap[_wrapped(scratch.heap, front + size)], size + 1
                    back.cost, back.index = float(further), there
                else:
                    size = push(scratch.heap, size, float(further), there)
            elif further == left[there] < LOCKED:  # the same way wins a tie in any order of search
                moves[there] = min(moves[there], move ^ 1)
    return NONE


@inlined
def is_key_left(world: World, cell: int, taken: int) -> bool:
    return world.tiles[cell] <= KEY and not taken >> (KEY - world.tiles[cell]) & 1


@inlined
def _wrapped(ring: Array[Entry], place: int) -> int:
    return place - len(ring) if place >= len(ring) else place


@kernel
def _start_search(world: World, heap: Array[Entry], subgoal: int, source: int) -> int:
    """Clears the field, and returns how many cells it has put on the heap."""
    level, first, size = world.level, field_of(world, subgoal), 0
    left, moves = world.route_left[first:], world.route_move[first:]
    for cell in range(field_of(world, 1)):
        left[cell], moves[cell] = UNREACHED, NO_STEP
    if source != NONE:
        left[source] = 0.0
        return push(heap, 0, 0.0, source)
    column = level.columns - 1 if level.flag_column == NO_FLAG else level.flag_column
    for row in range(level.rows):
        if level.pole_top <= row * TILE < max(level.pole_foot, TILE):
            left[index_of(terrain_of(world), column, row)] = 0.0
            size = push(heap, size, 0.0, index_of(terrain_of(world), column, row))
    return size


@inlined
def cost_to_enter(
    world: World, survey: Array[Survey], penalties: Penalties, start: int, end: int
) -> float:
    bits = survey[end].bits
    cost = (1 + IN_THE_AIR * (not bits & FOOTHOLD)) if bits & OPEN else penalties.blocked
    door = world.tiles[end] - DOOR
    if door >= 0 and world.tiles[start] != world.tiles[end] and not penalties.opened >> door & 1:
        cost += penalties.locked
    return cost


@kernel
def _doors_between(world: World, subgoal: int, place: int) -> int:
    """A bit for each door on the way from a cell to the source of that field."""
    moves, doors = world.route_move[field_of(world, subgoal) :], 0
    for _ in range(field_of(world, 1)):
        if moves[place] == NO_STEP:
            break
        across, down = STEPS[moves[place]]
        place += across * column_length(world.level.rows) + down
        if world.tiles[place] >= DOOR:
            doors |= 1 << (world.tiles[place] - DOOR)
    return doors


@kernel
def _bit_count(bits: int) -> int:
    count = 0
    while bits:
        bits, count = bits & (bits - 1), count + 1
    return count
