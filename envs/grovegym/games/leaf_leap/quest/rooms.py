"""Builds a quest's rooms in the rock, and the ways between them.

A room has an obstacle in its middle, and a bay of level floor at each end. Ways to the rooms above
and below are in opposite bays, so the hero crosses nearly every room that it passes through.
"""

from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.quest.building import add_gem, add_mover, chance, fill, roll
from grovegym.games.leaf_leap.quest.maze import (
    DEAD_END,
    GOAL,
    KEY_ROOM,
    ROCK,
    START,
    Size,
    plan_maze,
    size_at,
)
from grovegym.games.leaf_leap.quest.obstacles import Span, build_obstacle
from grovegym.games.leaf_leap.state import HERO_HEIGHT, HERO_WIDTH, Room, World, terrain_of
from grovegym.platformer import pieces as tiles
from grovegym.platformer.terrain import TILE, clear_terrain, fill_column, tile_at

BAY, NARROWEST, WIDEST = 4, 13, 17  # columns
LOWEST, TALLEST, FLOOR_DEPTH, SKY = 5, 7, 2, 5  # rows
SPRING_RISE = 7  # rows
THEMES = 2**15 - 1
LIFTS_FROM = 5  # the difficulty


def largest_level(difficulty: int) -> tuple[int, int]:
    """Columns and rows."""
    size = size_at(difficulty)
    return 1 + size.across * (WIDEST + 1), SKY + size.down * (TALLEST + FLOOR_DEPTH)


@kernel
def generate_quest(world: World) -> None:
    size, rooms = size_at(world.state.number), world.rooms
    plan_maze(world, size)
    _measure_rooms(world, size)
    _raise_rock(world, size)
    for place in range(size.across * size.down):
        room = rooms[place]
        if room.role != ROCK:
            fill(world, room.left, room.width, room.floor - room.height, room.height, tiles.AIR)
            world.level.journey.tiles += room.width + room.height
    for place in range(size.across * size.down):
        if rooms[place].role != ROCK:
            _furnish(world, size, place)
    world.level.theme = roll(world, 1, THEMES)


@kernel
def _measure_rooms(world: World, size: Size) -> None:
    """Rooms in a line of the grid have one width or one height. A line of rock takes no space."""
    rooms, level = world.rooms, world.level
    level.columns, level.rows = 1, SKY
    for x in range(size.across):
        width, parity, is_used = roll(world, NARROWEST, WIDEST), roll(world, 0, 1), False
        for y in range(size.down):
            room = rooms[y * size.across + x]
            room.left, room.width, room.climbs_on_the_left = level.columns, width, y % 2 == parity
            is_used |= room.role != ROCK
        level.columns += (width + 1) * is_used
    for y in range(size.down):
        height, is_used = roll(world, LOWEST, TALLEST), False
        for x in range(size.across):
            room = rooms[y * size.across + x]
            room.floor, room.height = level.rows + height, height
            is_used |= room.role != ROCK
        level.rows += (height + FLOOR_DEPTH) * is_used


@kernel
def _raise_rock(world: World, size: Size) -> None:
    """A hill over each column of rooms. The higher of two hills owns the wall between them."""
    terrain = terrain_of(world)
    clear_terrain(terrain)
    for place in range(size.across * size.down - 1, -1, -1):
        room, depth = world.rooms[place], 1
        if room.role == ROCK:
            continue
        for column in range(room.left - 1, room.left + room.width + 1):
            inside = min(column - room.left, room.left + room.width - 1 - column)
            if (column - room.left) % 3 == 0:
                depth = min(max(depth + roll(world, -1, 1), 1), 3)
            fill_column(terrain, column, room.floor - room.height - min(depth, 1 + max(inside, 0)))


@kernel
def _furnish(world: World, size: Size, place: int) -> None:
    room, x = world.rooms[place], place % size.across
    goes_left = x > 0 and _are_joined(world, place, place - 1)
    goes_right = x + 1 < size.across and _are_joined(world, place, place + 1)
    goes_up = place >= size.across and _are_joined(world, place, place - size.across)
    if goes_right:
        _doorway(world, room, world.rooms[place + 1], world.rooms[place + 1].parent == place)
    if goes_up:
        _way_up(world, room, goes_left if room.climbs_on_the_left else goes_right)
    for is_left in (True, False):
        if not (goes_left if is_left else goes_right) and not (
            goes_up and room.climbs_on_the_left == is_left
        ):
            _round_off(world, room, is_left)
    build_obstacle(world, Span(room.left + BAY, room.width - 2 * BAY, room.floor, room.height))
    if room.role == START:
        onward = _first_child(world, place)
        column = _in_bay(room, not _is_reached_on_the_left(world, place, onward), BAY - 1, 1)
        world.level.start_x = column * TILE + (TILE - HERO_WIDTH) / 2
        world.level.start_y = room.floor * TILE - HERO_HEIGHT
    elif room.role in (GOAL, KEY_ROOM, DEAD_END):
        _far_end(world, room, not _is_reached_on_the_left(world, place, room.parent))


@inlined
def _are_joined(world: World, one: int, other: int) -> bool:
    return world.rooms[one].parent == other or world.rooms[other].parent == one


@kernel
def _first_child(world: World, start: int) -> int:
    """The start's neighbour on the way to the goal."""
    place = 0
    while world.rooms[place].role != GOAL:
        place += 1
    while world.rooms[place].parent != start:
        place = world.rooms[place].parent
    return place


@kernel
def _is_reached_on_the_left(world: World, place: int, neighbour: int) -> bool:
    if abs(place - neighbour) == 1:
        return neighbour < place
    return world.rooms[max(place, neighbour)].climbs_on_the_left


@kernel
def _in_bay(room: Room, is_left: bool, from_wall: int, width: int) -> int:
    """The left column of something that wide, at that distance from the bay's wall."""
    return room.left + (from_wall if is_left else room.width - from_wall - width)


@kernel
def _doorway(world: World, room: Room, other: Room, leads_right: bool) -> None:
    """In a room's right wall."""
    column, door = room.left + room.width, other.door if leads_right else room.door
    height = roll(world, 2, 3) if door >= 0 or chance(world, 0.6, 0.6) else room.height
    fill(
        world, column, 1, room.floor - height, height, tiles.DOOR + door if door >= 0 else tiles.AIR
    )
    if height < room.height:
        fill(world, column, 1, room.floor - height - 1, 1, tiles.BRICK)
    elif chance(world, 0.4, 0.4):
        fill(world, column, 1, room.floor - 1, 1, tiles.CHECKPOINT)


@kernel
def _way_up(world: World, room: Room, is_by_doorway: bool) -> None:
    """Each also leads down: its top is a ladder's, or a one-way platform."""
    top, side = room.floor - room.height - FLOOR_DEPTH, room.climbs_on_the_left
    rise, kind = room.floor - top, roll(world, 0, 2 + int(world.state.number >= LIFTS_FROM))
    if kind == 0:
        fill(world, _in_bay(room, side, roll(world, 0, 2), 1), 1, top, rise, tiles.LADDER)
        return
    fill(world, _in_bay(room, side, 0, 3), 3, top, FLOOR_DEPTH, tiles.AIR)
    fill(world, _in_bay(room, side, 0, 3), 3, top, 1, tiles.ONE_WAY)
    if kind == 1 and not is_by_doorway:
        pedestal, column = rise - SPRING_RISE, _in_bay(room, side, 0, 1)
        fill(world, column, 1, room.floor - pedestal, pedestal, tiles.BRICK)
        fill(world, column, 1, room.floor - pedestal - 1, 1, tiles.SPRING)
    elif kind == 3:
        add_mover(world, _in_bay(room, side, 0, 2), room.floor - 1, 2, False, 0, rise - 3)
    else:
        row, from_wall = top, 0
        while room.floor - row > 3:
            row = min(row + roll(world, 2, 3), room.floor - 2)
            fill(world, _in_bay(room, side, from_wall, 2), 2, row, 1, tiles.ONE_WAY)
            from_wall = 2 - from_wall


@kernel
def _round_off(world: World, room: Room, is_left: bool) -> None:
    """The ceiling comes down towards a blank wall."""
    depth = roll(world, 0, room.height - 4)
    for from_wall in range(BAY - 1):
        column = _in_bay(room, is_left, from_wall, 1)
        fill(world, column, 1, room.floor - room.height, depth, tiles.GROUND)
        depth -= roll(world, 0, 1) + (depth > 1)


@kernel
def _far_end(world: World, room: Room, is_left: bool) -> None:
    """The flag, or a pedestal with a key or with gems."""
    level, column, row = world.level, _in_bay(room, is_left, 1, 1), room.floor - 1
    if room.role == GOAL:
        level.flag_column, level.flag_row, level.pole_foot = column, row, room.floor * TILE
        while tile_at(terrain_of(world), column, row) != tiles.GROUND:
            row -= 1
        level.pole_top = (row + 1) * TILE
        return
    rise = roll(world, 0, 2)
    fill(world, _in_bay(room, is_left, 0, 2), 2, room.floor - rise, rise, tiles.BRICK)
    if room.role == KEY_ROOM:
        fill(world, column, 1, row - rise, 1, tiles.KEY - room.number)
        return
    for from_wall in range(2):
        for above in range(2):
            add_gem(world, _in_bay(room, is_left, from_wall, 1), row - rise - above)
