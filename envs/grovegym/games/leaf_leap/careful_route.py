"""The route through a level in which the rough one asks for a flight that the hero cannot make.

The rough route lets the hero rise wherever some take-off would take it, such as high up beside a
ladder that it is not on. Here each flight is held against the take-off that it starts from.
"""

from typing import NamedTuple

from grovegym.engine.heap import Entry, drop_cheapest, push
from grovegym.engine.jit import kernel
from grovegym.engine.records import Array, Float32, Int8, Record
from grovegym.games.leaf_leap.flights import Flight, begin, extend, row_of, take_off_speed, to_spare
from grovegym.games.leaf_leap.jump import jump_of
from grovegym.games.leaf_leap.route import (
    LOCKED,
    NO_STEP,
    UNLIKELY,
    Penalties,
    cost_to_enter,
    field_of,
    is_key_left,
    search_cells,
)
from grovegym.games.leaf_leap.state import NONE, Survey, World
from grovegym.games.leaf_leap.survey import OPEN, is_on_track
from grovegym.platformer.jump import height_of
from grovegym.platformer.pieces import ONE_WAY, SPRING
from grovegym.platformer.shortest_ways import MOVES, UPWARDS
from grovegym.platformer.terrain import TILE, column_length

# In tiles of running. A cell holds one move, so flights should be few, plain and keep apart.
TAKE_OFF, BELOW_THE_TOP = 1.0, 0.5  # for a jump, and for each sideways move below its top row
RISKY = 50.0  # for one that needs coyote time, passes a take-off, or crosses another flight
SHORT, BETTER = -2.0 * TILE, 4.0  # px to spare: too few to follow a flight, and enough more
NEARBY = 2  # cells
ROUGH, POSSIBLE, TAKEN = range(3)  # where a cell's move comes from; a later kind replaces it


class Mark(Record):
    """What the search knows of a cell."""

    height: Float32  # the most px that a flight through it has had to spare
    distance: Float32
    source: Int8  # of its move
    is_settled: bool  # as a take-off


class CarefulScratch(NamedTuple):
    """Working memory. When `flights` is full, the cells that are left keep their rough moves."""

    survey: Array[Survey]
    heap: Array[Entry]  # as long as `flights`
    flights: Array[Flight]
    costs: Array[float]  # of each flight: from its cell to the search's source
    marks: Array[Mark]  # lies as the tiles do


@kernel
def can_be_followed(world: World, survey: Array[Survey], flight: Flight) -> bool:
    """Whether the route holds from every take-off. `flight` is working memory."""
    for subgoal in range(world.level.subgoal_count):
        first = field_of(world, subgoal)
        for cell in range(field_of(world, 1) - 1):
            if world.route_left[first + cell] < LOCKED and take_off_speed(world, survey, cell) > 0:
                begin(flight, cell, row_of(world, cell))
                if not _lands(world, survey, world.route_move[first:], flight):
                    return False
    return True


@kernel
def _lands(world: World, survey: Array[Survey], moves: Array[int], flight: Flight) -> bool:
    start, speed = flight.origin, take_off_speed(world, survey, flight.origin)
    while moves[flight.cell] != NO_STEP:
        if not extend(world, survey, flight, moves[flight.cell], flight):
            return False
        has_landed = moves[flight.cell] == NO_STEP or take_off_speed(world, survey, flight.cell) > 0
        if has_landed or (flight.move < UPWARDS and _passes_a_floor(world, survey, flight.cell)):
            if min(to_spare(world, survey, flight, start, flight.cell, speed)) < 0:
                return False
            if has_landed:
                break
            flight.across = 0
    return True


@kernel
def _passes_a_floor(world: World, survey: Array[Survey], cell: int) -> bool:
    """Whether there is a floor nearby that the hero can stop on, with no real detour."""
    if is_on_track(world, cell) or ONE_WAY in (world.tiles[cell], world.tiles[cell - 1]):
        return True
    floor = _take_off_under(world, survey, cell, NEARBY + 1)
    speed = 0.0 if floor == NONE else take_off_speed(world, survey, floor)
    return speed > 0 and height_of(jump_of(world.config.rules), speed) > (floor - cell) * TILE


@kernel
def _take_off_under(world: World, survey: Array[Survey], cell: int, depth: int) -> int:
    for below in range(cell, cell + depth + 1):
        if not survey[below].bits & OPEN:
            break
        if take_off_speed(world, survey, below) > 0:
            return below
    return NONE


@kernel
def search_flights(
    world: World,
    scratch: CarefulScratch,
    subgoal: int,
    source: int,
    is_from: bool,
    penalties: Penalties,
    taken: int,
) -> int:
    """As `route.search_cells`, whose moves stay, at a high cost, where no flights lead.

    It is Dijkstra's algorithm over flights. A cell is entered again by a dearer flight that has
    more to spare, since the cheapest one may suit only a take-off that the hero is not at.
    """
    rough_key = search_cells(world, scratch, subgoal, source, is_from, penalties, taken)
    size = count = _start_at_the_ends(world, scratch, subgoal)
    while size > 0 and count + len(MOVES) < len(scratch.flights):
        index, size = scratch.heap[0].index, drop_cheapest(scratch.heap, size)
        flight, first_new = scratch.flights[index], count
        is_key = is_from and is_key_left(world, flight.cell, taken)
        if flight.cell == flight.origin:
            if scratch.marks[flight.cell].is_settled:
                continue
            if not flight.is_crossing and _crosses_another(world, scratch, subgoal, index):
                flight.is_crossing, scratch.costs[index] = True, scratch.costs[index] + RISKY
                size = push(scratch.heap, size, scratch.costs[index], index)
                continue
            scratch.marks[flight.cell].is_settled = True
            _write(world, scratch, subgoal, index, TAKEN)
            if is_key:
                return int(flight.cell)
        elif is_key or take_off_speed(world, scratch.survey, flight.cell) > 0:
            count = _add_landing(world, scratch, index, is_from, count)
        if _has_more_to_spare(world, scratch, flight, is_from):
            if not is_from and _suits_the_air(world, scratch, flight):
                _write(world, scratch, subgoal, index, POSSIBLE)
            count = _add_moves(world, scratch, index, is_from, penalties, count)
        for new in range(first_new, count):
            size = push(scratch.heap, size, scratch.costs[new], new)
    return rough_key


@kernel
def _start_at_the_ends(world: World, scratch: CarefulScratch, subgoal: int) -> int:
    """Begins a flight at each source cell of the rough field. Returns the size of the heap."""
    left, size = world.route_left[field_of(world, subgoal) :], 0
    for cell in range(field_of(world, 1)):
        mark, flight = scratch.marks[cell], scratch.flights[size]
        mark.height, mark.distance, mark.source, mark.is_settled = SHORT, SHORT, ROUGH, False
        if left[cell] > 0:
            left[cell] += UNLIKELY
        elif scratch.survey[cell].bits & OPEN:
            begin(flight, cell, row_of(world, cell))
            mark.source, scratch.costs[size] = TAKEN, 0.0
            size = push(scratch.heap, size, 0.0, size)
    return size


@kernel
def _add_landing(
    world: World, scratch: CarefulScratch, index: int, is_from: bool, count: int
) -> int:
    """If the hero can make this flight, the next one begins at its cell. Returns the new count."""
    flight, new, jump = scratch.flights[index], scratch.flights[count], jump_of(world.config.rules)
    start, end = (flight.origin, flight.cell) if is_from else (flight.cell, flight.origin)
    height, distance = to_spare(
        world, scratch.survey, flight, start, end, take_off_speed(world, scratch.survey, start)
    )
    can_jump_late = flight.roof < row_of(world, start) and world.tiles[start] != SPRING
    if min(height, distance + (jump.run_speed * jump.coyote_time if can_jump_late else 0)) < 0:
        return count
    begin(new, flight.cell, row_of(world, flight.cell))
    new.before, new.move = flight.before, flight.move
    scratch.costs[count] = scratch.costs[index] + (RISKY if distance < 0 else 0.0)
    if flight.top < row_of(world, start) and scratch.flights[flight.before].cell != flight.origin:
        scratch.costs[count] += TAKE_OFF
    return count + 1


@kernel
def _add_moves(
    world: World,
    scratch: CarefulScratch,
    index: int,
    is_from: bool,
    penalties: Penalties,
    count: int,
) -> int:
    """Extends a flight by each possible move. Returns the new count of flights."""
    flight = scratch.flights[index]
    for move in range(len(MOVES)):
        new, is_back = (
            scratch.flights[count],
            flight.cell != flight.origin and move ^ 1 == flight.move,
        )
        if (
            not is_back
            and extend(world, scratch.survey, flight, move, new)
            and new.cell != new.origin
        ):
            start, end = (flight.cell, new.cell) if is_from else (new.cell, flight.cell)
            cost = cost_to_enter(world, scratch.survey, penalties, start, end)
            if (
                flight.cell != flight.origin
                and take_off_speed(world, scratch.survey, flight.cell) > 0
            ):
                cost += RISKY
            cost += BELOW_THE_TOP * (new.early + new.late - flight.early - flight.late)
            new.before, scratch.costs[count], count = index, scratch.costs[index] + cost, count + 1
    return count


@kernel
def _has_more_to_spare(
    world: World, scratch: CarefulScratch, flight: Flight, is_from: bool
) -> bool:
    """Whether it beats earlier flights to its cell. An unknown take-off counts as the best."""
    rules, mark = world.config.rules, scratch.marks[flight.cell]
    if is_from:
        speed = take_off_speed(world, scratch.survey, flight.origin)
        height, distance = to_spare(
            world, scratch.survey, flight, flight.origin, flight.cell, speed
        )
        if row_of(world, flight.cell) > flight.top:
            height = min(height, 0.0)
    else:
        speed = max(rules.jump_speed, rules.spring_speed * min(world.level.journey.springs, 1))
        height, distance = to_spare(
            world, scratch.survey, flight, flight.cell, flight.origin, speed
        )
    is_better = height > mark.height + BETTER or distance > mark.distance + BETTER
    if flight.cell != flight.origin and (height < 0 or distance < SHORT or not is_better):
        return False
    mark.height, mark.distance = max(mark.height, height), max(mark.distance, distance)
    return True


@kernel
def _suits_the_air(world: World, scratch: CarefulScratch, flight: Flight) -> bool:
    """Whether a hero in its cell could finish it, as it falls or after a take-off nearby."""
    cell, end = flight.cell, flight.origin
    if scratch.marks[cell].source > ROUGH or take_off_speed(world, scratch.survey, cell) > 0:
        return False
    if min(to_spare(world, scratch.survey, flight, cell, end, 0.0)) >= 0:
        return True
    for side in range(-NEARBY, NEARBY + 1):
        beside = cell + side * column_length(world.level.rows)
        start = _take_off_under(world, scratch.survey, beside, world.level.rows)
        if start != NONE:
            speed = take_off_speed(world, scratch.survey, start)
            height, distance = to_spare(world, scratch.survey, flight, start, end, speed)
            if min(height, distance - abs(side) * TILE) >= 0:
                return True
    return False


@kernel
def _crosses_another(world: World, scratch: CarefulScratch, subgoal: int, index: int) -> bool:
    """Whether a cell of the flight that ends here is taken, by a move that leads elsewhere."""
    if scratch.marks[scratch.flights[index].cell].source == TAKEN:
        return False
    flight = scratch.flights[scratch.flights[index].before]
    while flight.cell != flight.origin:
        move = world.route_move[field_of(world, subgoal) + flight.cell]
        if scratch.marks[flight.cell].source == TAKEN and move != flight.move ^ 1:
            return True
        flight = scratch.flights[flight.before]
    return False


@kernel
def _write(world: World, scratch: CarefulScratch, subgoal: int, index: int, source: int) -> None:
    """Writes a flight's moves into the field, until it joins one that is there already."""
    first = field_of(world, subgoal)
    while scratch.marks[scratch.flights[index].cell].source < source:
        flight = scratch.flights[index]
        scratch.marks[flight.cell].source = source
        world.route_left[first + flight.cell] = scratch.costs[index]
        world.route_move[first + flight.cell] = flight.move ^ 1
        index = flight.before
