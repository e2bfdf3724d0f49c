"""A flight as a path of cells from one take-off to the next, and whether the hero can make it."""

import math

from grovegym.engine.jit import kernel
from grovegym.engine.records import Array, Int8, Int16, Int32, Record
from grovegym.games.leaf_leap.jump import jump_of
from grovegym.games.leaf_leap.state import HERO_HEIGHT, Survey, World, terrain_of
from grovegym.games.leaf_leap.survey import AT_WALL, FOOTHOLD, NEEDED_GEM, OPEN, is_on_track
from grovegym.platformer.jump import (
    air_jump_gain,
    effective_speed,
    height_of,
    seconds_aloft,
    speed_for,
)
from grovegym.platformer.pieces import AIR, DOOR, FALLING, KEY, LADDER, RISING, SLOPES, SPRING
from grovegym.platformer.shortest_ways import DOWNWARDS, MOVES, UPWARDS
from grovegym.platformer.terrain import TILE, column_length, index_of

AIR_SHARE = 0.9  # of the time that air jumps can add, that the route counts on
SKY = -(2**15)  # the roof of a column that has none


class Flight(Record):
    """It rises and then falls, so it has the same shape when it is followed from its end."""

    origin: Int32  # the cell from which it is followed
    cell: Int32  # that it has got to
    before: Int32  # the flight that is one move shorter, in a search
    move: Int8  # the last one
    across: Int16  # sideways moves
    early: Int16  # of those, before it gets to its top row
    late: Int16  # and after it has left that
    top: Int16  # its highest row
    roof: Int16  # the highest row that is open above all of it
    is_crossing: bool  # another one, which a search has charged it for


@kernel
def row_of(world: World, cell: int) -> int:
    """Counted from the top of the level's border."""
    return cell % column_length(world.level.rows)


@kernel
def take_off_speed(world: World, survey: Array[Survey], cell: int) -> float:
    """It is 0 where the hero cannot take off: in the air, and half way up a door."""
    if world.tiles[cell] == SPRING:
        return world.config.rules.spring_speed
    is_in_door = min(world.tiles[cell], world.tiles[cell + 1]) >= DOOR
    is_held = survey[cell].bits & (FOOTHOLD | AT_WALL) != 0
    return world.config.rules.jump_speed if is_held and not is_in_door else 0.0


@kernel
def begin(flight: Flight, cell: int, row: int) -> None:
    flight.origin, flight.cell, flight.across, flight.top, flight.roof = cell, cell, 0, row, SKY
    flight.early, flight.late, flight.is_crossing = 0, 0, False


@kernel
def extend(world: World, survey: Array[Survey], flight: Flight, move: int, into: Flight) -> bool:
    """False if something is in the way, or if it would rise after it has begun to fall."""
    here = flight.cell
    there = here + MOVES[move][0] * column_length(world.level.rows) + MOVES[move][1]
    if there < 0 or not survey[there].bits & OPEN or _is_through_slope(world, here, there, move):
        return False
    if move == UPWARDS and row_of(world, here) > flight.top:
        return False
    into.origin, into.cell, into.move = flight.origin, there, move
    into.early = flight.across if move == UPWARDS else flight.early
    into.late = flight.late + (move < UPWARDS and row_of(world, here) > flight.top)
    into.across = flight.across + (move < UPWARDS)
    into.top, into.roof = min(flight.top, row_of(world, there)), flight.roof
    if move < UPWARDS:
        into.roof = max(into.roof, _roof(world, survey, here), _roof(world, survey, there))
    return True


@kernel
def _is_through_slope(world: World, here: int, there: int, move: int) -> bool:
    """Whether a move crosses a slope's underside, or a tall side that no other slope meets."""
    first, second = world.tiles[min(here, there)], world.tiles[max(here, there)]
    if move in (UPWARDS, DOWNWARDS):
        return first in SLOPES
    return (first == RISING) != (second == FALLING)


@kernel
def _roof(world: World, survey: Array[Survey], cell: int) -> int:
    for rise in range(row_of(world, cell)):
        above = cell - rise - 1
        if not survey[above].bits & OPEN or world.tiles[above] in SLOPES:
            return row_of(world, cell) - rise
    return SKY


@kernel
def to_spare(
    world: World, survey: Array[Survey], flight: Flight, start: int, end: int, speed: float
) -> tuple[float, float]:
    """The px of height and of distance that a take-off at that speed has left over."""
    jump, row = jump_of(world.config.rules), row_of(world, start)
    higher, longer = air_jump_gain(jump) if speed > 0 else (0.0, 0.0)
    height = height_of(jump, effective_speed(jump, speed))
    is_lift = is_on_track(world, start) and is_on_track(world, start + 1)
    if flight.across == 0 and (is_lift or world.tiles[start] in (LADDER, RISING, FALLING)):
        height = max(height, TILE)
    rise, headroom = (row - flight.top) * TILE, (row + 1 - flight.roof) * TILE - HERO_HEIGHT
    if flight.roof > flight.top and (flight.early if start == flight.origin else flight.late) > 1:
        height = min(height, headroom)  # it would hit that roof on its way out from under it
    drop = (row_of(world, end) - row) * TILE
    if _is_touched(world, end) or (survey[end].bits & NEEDED_GEM and world.tiles[end + 1] <= AIR):
        # The head is enough.
        rise, drop = rise - (HERO_HEIGHT - 1 if rise == -drop else 0), drop + HERO_HEIGHT - 1
    # Air jumps first make up the height that is lacking, and what is left of them adds time.
    seconds = seconds_aloft(jump, speed_for(jump, max(min(height, headroom), rise)), float(drop))
    if higher > 0:
        share = min(max(1 - (rise - height) / higher, 0.0), 1.0, headroom * jump.air_jumps / higher)
        height, seconds = height + higher, seconds + longer * math.sqrt(max(share, 0.0)) * AIR_SHARE
    overhang = jump.overhang / 2 if world.tiles[start] in (LADDER, SPRING) else jump.overhang
    return height - rise, jump.run_speed * seconds + overhang - (flight.across - 1) * TILE


@kernel
def _is_touched(world: World, cell: int) -> bool:
    """A ladder, a key or the flag's pole, which the hero need not get its feet up to."""
    level = world.level
    if world.tiles[cell + 1] > AIR:
        return False
    sky = index_of(terrain_of(world), level.flag_column, -1)
    is_pole = sky <= cell <= sky + level.rows and (cell - sky) * TILE <= level.pole_foot
    return is_pole or world.tiles[cell] == LADDER or world.tiles[cell] <= KEY
