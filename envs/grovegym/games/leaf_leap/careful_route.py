"""The route through a level in which the rough one asks for a flight that the hero cannot make.

The rough route lets the hero rise wherever some take-off would take it, such as high up beside a
ladder that it is not on. Here each flight is held against the take-off that it starts from.
"""

from typing import NamedTuple

from grovegym.engine.heap import Entry, drop_cheapest, push
from grovegym.engine.jit import kernel
from grovegym.engine.records import Array, Float32, Int8, Record
from grovegym.games.leaf_leap.flights import (
    Flight,
    begin,
    extend,
    row_of,
    take_off_speed,
    to_spare,
)
from grovegym.games.leaf_leap.jump import jump_of
from grovegym.games.leaf_leap.route import (
    LOCKED,
    NO_STEP,
    UNLIKELY,
    Prices,
    field_of,
    is_key_left,
    price_to_enter,
    spread,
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


class CarefulDesk(NamedTuple):
    """As `route.Desk`. When `flights` is full, the cells that are left keep their rough moves."""

    survey: Array[Survey]
    heap: Array[Entry]  # as long as `flights`
    flights: Array[Flight]
    costs: Array[float]  # of each flight: from its cell to the search's source
    marks: Array[Mark]  # lies as the tiles do


@kernel
def can_be_followed(world: World, survey: Array[Survey], flight: Flight) -> bool:
    """Whether the route holds from every take-off. `flight` is room to work in."""
    for errand in range(world.level.errand_count):
        first = field_of(world, errand)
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
            if min(to_spare(world, flight, start, flight.cell, speed)) < 0:
                return False
            if has_landed:
                break
            flight.across = 0
    return True


@kernel
def _passes_a_floor(world: World, survey: Array[Survey], cell: int) -> bool:
    """One that the hero can stop on, with no real detour."""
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
def spread_carefully(
    world: World,
    desk: CarefulDesk,
    errand: int,
    source: int,
    is_from: bool,
    prices: Prices,
    taken: int,
) -> int:
    """As `route.spread`, whose moves stay, at a high price, where no flights lead.

    It is Dijkstra's method over flights. A cell is entered again by a dearer flight that has more
    to spare, since the cheapest one may suit only a take-off that the hero is not at.
    """
    rough_key = spread(world, desk, errand, source, is_from, prices, taken)
    size = count = _start_at_the_ends(world, desk, errand)
    while size > 0 and count + len(MOVES) < len(desk.flights):
        index, size = desk.heap[0].index, drop_cheapest(desk.heap, size)
        flight, first_new = desk.flights[index], count
        is_key = is_from and is_key_left(world, flight.cell, taken)
        if flight.cell == flight.origin:
            if desk.marks[flight.cell].is_settled:
                continue
            if not flight.is_crossing and _crosses_another(world, desk, errand, index):
                flight.is_crossing, desk.costs[index] = True, desk.costs[index] + RISKY
                size = push(desk.heap, size, desk.costs[index], index)
                continue
            desk.marks[flight.cell].is_settled = True
            _write(world, desk, errand, index, TAKEN)
            if is_key:
                return int(flight.cell)
        elif is_key or take_off_speed(world, desk.survey, flight.cell) > 0:
            count = _add_landing(world, desk, index, is_from, count)
        if _has_more_to_spare(world, desk, flight, is_from):
            if not is_from and _suits_the_air(world, desk, flight):
                _write(world, desk, errand, index, POSSIBLE)
            count = _add_moves(world, desk, index, is_from, prices, count)
        for new in range(first_new, count):
            size = push(desk.heap, size, desk.costs[new], new)
    return rough_key


@kernel
def _start_at_the_ends(world: World, desk: CarefulDesk, errand: int) -> int:
    """Those of the rough field. Returns how many flights it has put on the heap."""
    left, size = world.route_left[field_of(world, errand) :], 0
    for cell in range(field_of(world, 1)):
        mark, flight = desk.marks[cell], desk.flights[size]
        mark.height, mark.distance, mark.source, mark.is_settled = SHORT, SHORT, ROUGH, False
        if left[cell] > 0:
            left[cell] += UNLIKELY
        elif desk.survey[cell].bits & OPEN:
            begin(flight, cell, row_of(world, cell))
            mark.source, desk.costs[size] = TAKEN, 0.0
            size = push(desk.heap, size, 0.0, size)
    return size


@kernel
def _add_landing(world: World, desk: CarefulDesk, index: int, is_from: bool, count: int) -> int:
    """If the hero can make this flight, the next one begins at its cell. Returns the new count."""
    flight, new, jump = desk.flights[index], desk.flights[count], jump_of(world.config.rules)
    start, end = (flight.origin, flight.cell) if is_from else (flight.cell, flight.origin)
    height, distance = to_spare(
        world, flight, start, end, take_off_speed(world, desk.survey, start)
    )
    can_jump_late = flight.roof < row_of(world, start) and world.tiles[start] != SPRING
    if min(height, distance + (jump.run_speed * jump.coyote_time if can_jump_late else 0)) < 0:
        return count
    begin(new, flight.cell, row_of(world, flight.cell))
    new.before, new.move = flight.before, flight.move
    desk.costs[count] = desk.costs[index] + (RISKY if distance < 0 else 0.0)
    if flight.top < row_of(world, start) and desk.flights[flight.before].cell != flight.origin:
        desk.costs[count] += TAKE_OFF
    return count + 1


@kernel
def _add_moves(
    world: World, desk: CarefulDesk, index: int, is_from: bool, prices: Prices, count: int
) -> int:
    """Returns the new count."""
    flight = desk.flights[index]
    for move in range(len(MOVES)):
        new, is_back = desk.flights[count], flight.cell != flight.origin and move ^ 1 == flight.move
        if not is_back and extend(world, desk.survey, flight, move, new) and new.cell != new.origin:
            start, end = (flight.cell, new.cell) if is_from else (new.cell, flight.cell)
            price = price_to_enter(world, desk.survey, prices, start, end)
            if flight.cell != flight.origin and take_off_speed(world, desk.survey, flight.cell) > 0:
                price += RISKY
            price += BELOW_THE_TOP * (new.early + new.late - flight.early - flight.late)
            new.before, desk.costs[count], count = index, desk.costs[index] + price, count + 1
    return count


@kernel
def _has_more_to_spare(world: World, desk: CarefulDesk, flight: Flight, is_from: bool) -> bool:
    """Than the flights that came to its cell before. An unknown take-off may be the strongest."""
    rules, mark = world.config.rules, desk.marks[flight.cell]
    if is_from:
        speed = take_off_speed(world, desk.survey, flight.origin)
        height, distance = to_spare(world, flight, flight.origin, flight.cell, speed)
        if row_of(world, flight.cell) > flight.top:
            height = min(height, 0.0)
    else:
        speed = max(rules.jump_speed, rules.spring_speed * min(world.level.journey.springs, 1))
        height, distance = to_spare(world, flight, flight.cell, flight.origin, speed)
    is_better = height > mark.height + BETTER or distance > mark.distance + BETTER
    if flight.cell != flight.origin and (height < 0 or distance < SHORT or not is_better):
        return False
    mark.height, mark.distance = max(mark.height, height), max(mark.distance, distance)
    return True


@kernel
def _suits_the_air(world: World, desk: CarefulDesk, flight: Flight) -> bool:
    """Whether a hero in its cell could finish it, as it falls or after a take-off nearby."""
    cell, end = flight.cell, flight.origin
    if desk.marks[cell].source > ROUGH or take_off_speed(world, desk.survey, cell) > 0:
        return False
    if min(to_spare(world, flight, cell, end, 0.0)) >= 0:
        return True
    for side in range(-NEARBY, NEARBY + 1):
        beside = cell + side * column_length(world.level.rows)
        start = _take_off_under(world, desk.survey, beside, world.level.rows)
        if start != NONE:
            speed = take_off_speed(world, desk.survey, start)
            height, distance = to_spare(world, flight, start, end, speed)
            if min(height, distance - abs(side) * TILE) >= 0:
                return True
    return False


@kernel
def _crosses_another(world: World, desk: CarefulDesk, errand: int, index: int) -> bool:
    """Whether a cell of the flight that ends here is taken, by a move that leads elsewhere."""
    if desk.marks[desk.flights[index].cell].source == TAKEN:
        return False
    flight = desk.flights[desk.flights[index].before]
    while flight.cell != flight.origin:
        move = world.route_move[field_of(world, errand) + flight.cell]
        if desk.marks[flight.cell].source == TAKEN and move != flight.move ^ 1:
            return True
        flight = desk.flights[flight.before]
    return False


@kernel
def _write(world: World, desk: CarefulDesk, errand: int, index: int, source: int) -> None:
    """A flight's moves, into the field, until it joins one that is there already."""
    first = field_of(world, errand)
    while desk.marks[desk.flights[index].cell].source < source:
        flight = desk.flights[index]
        desk.marks[flight.cell].source = source
        world.route_left[first + flight.cell] = desk.costs[index]
        world.route_move[first + flight.cell] = flight.move ^ 1
        index = flight.before
