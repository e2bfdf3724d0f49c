"""A quest's plan: which places of a grid are rooms, and where the keys and doors go.

The rooms form a tree. Every door is on the way from the start to the goal, and its key lies at the
end of a branch before it. So a key is never wasted, and nothing is lost for good.
"""

from typing import NamedTuple

from grovegym.engine.jit import kernel
from grovegym.engine.random import between, uniform
from grovegym.games.leaf_leap.state import NONE, World
from grovegym.platformer.shortest_ways import MOVES

MAX_DIFFICULTY = 30
ROCK, PASSAGE, START, GOAL, KEY_ROOM, DEAD_END = range(6)  # a Room's roles
SIDEWAYS_CHANCE = 0.62
TRIES = 40


class Size(NamedTuple):
    across: int  # places in the grid
    down: int
    way: int  # rooms from the start to the goal
    keys: int
    dead_ends: int
    longest_branch: int


@kernel
def size_at(difficulty: int) -> Size:
    return Size(
        3 + difficulty // 6,
        2 + (difficulty + 5) // 8,
        2 + difficulty // 2,
        min((difficulty + 2) // 6, 4),
        difficulty // 5,
        1 + difficulty // 12,
    )


def most_rooms(difficulty: int) -> int:
    size = size_at(difficulty)
    return min(
        size.way + (size.keys + size.dead_ends) * size.longest_branch, size.across * size.down
    )


@kernel
def plan_maze(world: World, size: Size) -> None:
    rooms, random, goal = world.rooms, world.episode.random, 0
    for _ in range(TRIES):  # a walk may corner itself
        for place in range(size.across * size.down):
            rooms[place].role, rooms[place].parent, rooms[place].door = ROCK, NONE, NONE
        start = between(random, 0, size.across * size.down - 1)
        rooms[start].role, rooms[start].depth = START, 0
        goal = _dig(world, size, start, size.way - 1)
        if rooms[goal].depth == size.way - 1:
            break
    rooms[goal].role = GOAL
    _lock_doors(world, size, goal)
    for _ in range(size.dead_ends):
        _branch_off(world, size, goal, 0, rooms[goal].depth - 1, DEAD_END)


@kernel
def _lock_doors(world: World, size: Size, goal: int) -> None:
    """They are spread along the way, each in a wall between two rooms."""
    rooms, last = world.rooms, world.rooms[goal].depth
    number = earliest = 0
    for depth in range(1, last + 1):
        behind = _on_the_way(world, goal, depth)
        is_due = number < size.keys and depth * (size.keys + 1) >= (number + 1) * last
        if is_due and abs(behind - rooms[behind].parent) == 1:
            end = _branch_off(world, size, goal, earliest, depth - 1, KEY_ROOM)
            if end != NONE:
                rooms[end].number = rooms[behind].door = number
                number, earliest = number + 1, depth


@kernel
def _on_the_way(world: World, goal: int, depth: int) -> int:
    while world.rooms[goal].depth > depth:
        goal = world.rooms[goal].parent
    return goal


@kernel
def _branch_off(world: World, size: Size, goal: int, first: int, last: int, role: int) -> int:
    """From a room of the way between two depths. Returns the branch's last room, or NONE."""
    random = world.episode.random
    for _ in range(TRIES):
        fork = _on_the_way(world, goal, between(random, first, last))
        end = _dig(world, size, fork, between(random, 1, size.longest_branch))
        if end != fork:
            world.rooms[end].role = role
            return end
    return NONE


@kernel
def _dig(world: World, size: Size, place: int, count: int) -> int:
    """Up to that many new rooms in a row. Returns the last."""
    rooms, random = world.rooms, world.episode.random
    for _ in range(TRIES):
        move = between(random, 0, 1) + 2 * (uniform(random) >= SIDEWAYS_CHANCE)
        x, y = place % size.across + MOVES[move][0], place // size.across + MOVES[move][1]
        ahead = y * size.across + x
        if 0 <= x < size.across and 0 <= y < size.down and rooms[ahead].role == ROCK:
            rooms[ahead].role, rooms[ahead].parent = PASSAGE, place
            rooms[ahead].depth, place, count = rooms[place].depth + 1, ahead, count - 1
            if count == 0:
                break
    return place
