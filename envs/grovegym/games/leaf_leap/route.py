"""A rough way through a level that does not just lead right, for the reward and the features.

It goes from cell to cell. It rises only within a jump of something to jump from, and crosses open
air only near a floor. Any other move is allowed at a high price, so that there is always a way.
Where that is too rough for a level from a file, `careful_route.py` takes over.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from grovegym.engine.heap import Entry, drop_cheapest, push
from grovegym.engine.jit import inlined, kernel
from grovegym.engine.records import Array
from grovegym.games.leaf_leap.state import HERO_HEIGHT, HERO_WIDTH, NONE, Survey, World, terrain_of
from grovegym.games.leaf_leap.survey import FOOTHOLD, GLIDES, INSIDE, OPEN, RISES, survey_level
from grovegym.platformer.layout import NO_FLAG
from grovegym.platformer.pieces import DOOR, KEY
from grovegym.platformer.shortest_ways import DOWNWARDS, MOVES, UPWARDS
from grovegym.platformer.terrain import TILE, cell_count, cell_of, column_length, index_of

STEPS, NO_STEP = (*MOVES, (0, 0)), len(MOVES)
# In tiles of running.
IN_THE_AIR, UNLIKELY, BLOCKED, LOCKED = 0.25, 500.0, 1000.0, 2e4
OUT_OF_THE_QUESTION, UNREACHED = 1e6, float(2**50)
LIKELY_ONLY, UNLIKELY_TOO, THROUGH_ROCK = range(3)


class Desk(NamedTuple):
    """Room to work in. It starts as zeros."""

    survey: Array[Survey]  # lies as the tiles do
    heap: Array[Entry]


class Prices(NamedTuple):
    unlikely: float
    blocked: float  # to enter rock or spikes
    locked: float
    opened: int  # a bit for each door that is open


@kernel
def plan_route(world: World, desk: Any, search: Callable[..., int]) -> None:
    """The nearest key that it can get to, until those are enough for the doors on the way.

    `search` is `spread`, or a kernel like it.
    """
    survey_level(world, desk.survey)
    level, last = world.level, len(world.errands) - 1
    x, y = cell_of(level.start_x + HERO_WIDTH / 2), cell_of(level.start_y + HERO_HEIGHT / 2)
    place = index_of(terrain_of(world), x, y)
    for daring in (UNLIKELY_TOO, THROUGH_ROCK):  # only if nothing else leads there
        search(world, desk, last, NONE, False, _prices(daring, level.door_count > 0, LOCKED, 0), 0)
        if world.route_left[field_of(world, last) + place] < UNREACHED:
            break
    errand = taken = opened = 0
    while errand < last and _count(opened | _doors_between(world, last, place)) > errand:
        key_place = search(
            world, desk, errand, place, True, _prices(daring, True, LOCKED, opened), taken
        )
        doors = opened | _doors_between(world, errand, key_place) if key_place != NONE else 0
        if key_place == NONE or _count(doors) > errand:
            break
        place, opened, key = key_place, doors, KEY - world.tiles[key_place]
        search(world, desk, errand, place, False, _prices(daring, False, LOCKED, opened), 0)
        world.errands[errand], taken, errand = key, taken | 1 << key, errand + 1
    if level.door_count > 0:
        opened |= _doors_between(world, last, place)
        search(world, desk, errand, NONE, False, _prices(daring, False, LOCKED, opened), 0)
    world.errands[errand], level.errand_count = NONE, errand + 1


@kernel
def follow_keys_in_order(world: World, desk: Desk) -> None:
    """As `plan_route`, but quicker, for a level in which key n is for door n, one after another."""
    survey_level(world, desk.survey)
    level, terrain = world.level, terrain_of(world)
    start = index_of(terrain, cell_of(level.start_x), cell_of(level.start_y))
    level.errand_count = level.key_count + 1
    for errand in range(level.errand_count):
        key = world.errands[errand] = errand if errand < level.key_count else NONE
        end = NONE if key == NONE else index_of(terrain, world.keys[key].left, world.keys[key].top)
        for daring in (LIKELY_ONLY, UNLIKELY_TOO):  # the second for rules with a weak jump
            spread(
                world, desk, errand, end, False, _prices(daring, False, UNREACHED, 2**errand - 1), 0
            )
            if world.route_left[field_of(world, errand) + start] < UNREACHED:
                break


@inlined
def field_of(world: World, errand: int) -> int:
    """Where that errand's cells start in `route_left` and `route_move`."""
    return errand * cell_count(world.level.columns, world.level.rows)


@kernel
def _prices(daring: int, is_planning: bool, locked: float, opened: int) -> Prices:
    """While planning, any number of doors is better than a move that may be impossible."""
    unlikely, blocked = (
        (OUT_OF_THE_QUESTION, OUT_OF_THE_QUESTION) if is_planning else (UNLIKELY, BLOCKED)
    )
    return Prices(
        unlikely if daring >= UNLIKELY_TOO else UNREACHED,
        blocked if daring >= THROUGH_ROCK else UNREACHED,
        locked,
        opened,
    )


@kernel
def spread(
    world: World, desk: Any, errand: int, source: int, is_from: bool, prices: Prices, taken: int
) -> int:
    """Dijkstra's method, into an errand's field: the ways to a cell, or to the goal for NONE.

    With `is_from` they lead from that cell, as far as the nearest key that is not `taken`. It
    returns that key's cell, or NONE.
    """
    first, down = field_of(world, errand), column_length(world.level.rows)
    left, moves = world.route_left[first:], world.route_move[first:]
    size = _start_spreading(world, desk.heap, errand, source)
    # Where all moves cost about the same, first come, first served seldom needs a correction.
    is_queue, front = min(prices.unlikely, prices.locked) >= UNREACHED, 0
    while size > 0:
        distance, here = desk.heap[front].cost, int(desk.heap[front].index)
        if is_queue:
            front, size = _around(desk.heap, front + 1), size - 1
        else:
            size = drop_cheapest(desk.heap, size)
        if distance > left[here]:
            continue
        if is_from and is_key_left(world, here, taken):
            return here
        for move in range(len(MOVES)):
            there = here + MOVES[move][0] * down + MOVES[move][1]
            bits = desk.survey[there].bits if there >= 0 else 0
            if (
                not bits & (OPEN if prices.blocked >= UNREACHED else INSIDE)
                or left[there] <= distance
            ):
                continue
            start, end, way = (here, there, move) if is_from else (there, here, move ^ 1)
            further: Any = np.float32(
                distance + _price(world, desk.survey, prices, start, end, way)
            )
            if further < left[there] and size < len(desk.heap):
                left[there], moves[there] = further, move ^ 1
                if is_queue:
                    back, size = desk.heap[_around(desk.heap, front + size)], size + 1
                    back.cost, back.index = float(further), there
                else:
                    size = push(desk.heap, size, float(further), there)
            elif further == left[there] < LOCKED:  # the same way wins a tie in any order of search
                moves[there] = min(moves[there], move ^ 1)
    return NONE


@inlined
def is_key_left(world: World, cell: int, taken: int) -> bool:
    return world.tiles[cell] <= KEY and not taken >> (KEY - world.tiles[cell]) & 1


@inlined
def _around(ring: Array[Entry], place: int) -> int:
    return place - len(ring) if place >= len(ring) else place


@kernel
def _start_spreading(world: World, heap: Array[Entry], errand: int, source: int) -> int:
    """Clears the field, and returns how many cells it has put on the heap."""
    level, first, size = world.level, field_of(world, errand), 0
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
def _price(
    world: World, survey: Array[Survey], prices: Prices, start: int, end: int, move: int
) -> float:
    price = price_to_enter(world, survey, prices, start, end)
    if move != DOWNWARDS and not survey[start].bits & (RISES if move == UPWARDS else GLIDES):
        price += prices.unlikely
    return price


@inlined
def price_to_enter(
    world: World, survey: Array[Survey], prices: Prices, start: int, end: int
) -> float:
    bits = survey[end].bits
    price = (1 + IN_THE_AIR * (not bits & FOOTHOLD)) if bits & OPEN else prices.blocked
    door = world.tiles[end] - DOOR
    if door >= 0 and world.tiles[start] != world.tiles[end] and not prices.opened >> door & 1:
        price += prices.locked
    return price


@kernel
def _doors_between(world: World, errand: int, place: int) -> int:
    """A bit for each door on the way from a cell to the source of that field."""
    moves, doors = world.route_move[field_of(world, errand) :], 0
    for _ in range(field_of(world, 1)):
        if moves[place] == NO_STEP:
            break
        across, down = STEPS[moves[place]]
        place += across * column_length(world.level.rows) + down
        if world.tiles[place] >= DOOR:
            doors |= 1 << (world.tiles[place] - DOOR)
    return doors


@kernel
def _count(bits: int) -> int:
    count = 0
    while bits:
        bits, count = bits & (bits - 1), count + 1
    return count
