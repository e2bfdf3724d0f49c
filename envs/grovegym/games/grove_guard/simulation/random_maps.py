"""Makes up a map: a winding path, further ones that join and leave it, rocks and plots."""

import numpy as np

from grovegym.engine.jit import kernel
from grovegym.engine.random import between, uniform
from grovegym.engine.splits import hashed
from grovegym.games.grove_guard.simulation.board import (
    add_corner,
    cell_index,
    end_route,
    entrance_of,
    exit_of,
)
from grovegym.games.grove_guard.state import GRASS, PATH, ROCK, ROUGH, World

SMALLEST_RANDOM_BOARD = 6
LANE_GAPS = 2, 4  # cells between a random path's lanes, least and most
SHORTEST_LANE = 2
MOST_ROCKS = 0.08  # as a share of the cells
_TRIES = 8  # to find an end that no other path has


def most_random_corners(width: int, height: int) -> int:
    """Of one path."""
    return max(width, height) + 4


@kernel
def invent_paths(world: World) -> None:
    _invent_path(world)
    end_route(world, 0)
    last = world.routes[0].last_corner
    for route in range(1, world.config.route_count):
        joins, x, y = _side_road(world, route, 1, max(last // 3, 1), 0)
        add_corner(world, x, y)
        leaves, x, y = _side_road(world, route, max(last - last // 3, 2), last - 1, last)
        for corner in range(max(joins, 1), min(leaves, last - 1) + 1):
            add_corner(world, world.corners[corner].x, world.corners[corner].y)
        add_corner(world, x, y)
        end_route(world, route)


@kernel
def _invent_path(world: World) -> None:
    """Lanes across the board, each further along it, then turned and mirrored at random."""
    config, random = world.config, world.episode.random
    turned, mirrored = uniform(random) < 0.5, uniform(random) < 0.5
    length, breadth = (config.height, config.width) if turned else (config.width, config.height)

    along = between(random, 1, 2)
    if uniform(random) < 0.5:  # in at the near end, or straight into the first lane
        across = between(random, 1, breadth - 2)
        add_corner(world, -1, across)
    else:
        across = -1 if uniform(random) < 0.5 else breadth
    while along <= length - 2:
        add_corner(world, along, across)
        lane_start = across
        while abs(across - lane_start) < SHORTEST_LANE:
            # The further of two draws, for lanes long enough to defend.
            one, other = between(random, 1, breadth - 2), between(random, 1, breadth - 2)
            across = one if abs(one - lane_start) > abs(other - lane_start) else other
        add_corner(world, along, across)
        along += between(random, LANE_GAPS[0], LANE_GAPS[1])
    add_corner(world, length, across)

    for index in range(world.state.corner_count):
        corner = world.corners[index]
        if mirrored:
            corner.x = length - 1 - corner.x
        if turned:
            corner.x, corner.y = corner.y, corner.x


@kernel
def hash_path(world: World) -> np.uint64:
    """By the lengths of the first path's legs, so alike if it is turned, mirrored or reversed."""
    forwards, backwards, legs = np.uint64(0), np.uint64(0), world.routes[0].last_corner
    for leg in range(legs):
        forwards = hashed(forwards, _leg_length(world, leg))
        backwards = hashed(backwards, _leg_length(world, legs - 1 - leg))
    return min(forwards, backwards)


@kernel
def _leg_length(world: World, leg: int) -> int:
    start, end = world.corners[leg], world.corners[leg + 1]
    return abs(end.x - start.x) + abs(end.y - start.y)


@kernel
def _side_road(world: World, route: int, first: int, last: int, end: int) -> tuple[int, int, int]:
    """A corner of the first path from `first` to `last`, and a new end in line with it.

    If it finds none, it gives that path's own `end`.
    """
    config, random, corners = world.config, world.episode.random, world.corners
    for _ in range(_TRIES if first <= last else 0):
        corner = between(random, first, last)
        turn, behind = corners[corner], corners[corner + 2 * between(random, 0, 1) - 1]
        x = turn.x if turn.x == behind.x else (config.width if turn.x > behind.x else -1)
        y = turn.y if turn.y == behind.y else (config.height if turn.y > behind.y else -1)
        latest = corners[world.state.corner_count - 1]  # this route's entrance, once it has one
        if not (_is_an_end(world, route, x, y) or (x, y) == (latest.x, latest.y)):
            return corner, x, y
    return end, corners[end].x, corners[end].y


@kernel
def _is_an_end(world: World, routes: int, x: int, y: int) -> bool:
    """Of one of the first so many routes."""
    for route in range(routes):
        start, end = entrance_of(world, route), exit_of(world, route)
        if (x, y) == (start.x, start.y) or (x, y) == (end.x, end.y):
            return True
    return False


@kernel
def scatter_rocks(world: World) -> None:
    config, random = world.config, world.episode.random
    for _ in range(between(random, 0, int(config.width * config.height * MOST_ROCKS))):
        x, y = between(random, 0, config.width - 1), between(random, 0, config.height - 1)
        cell = world.cells[cell_index(config, x, y)]
        if cell.ground != PATH:
            cell.ground = ROCK


@kernel
def scatter_plots(world: World) -> None:
    """Beside the paths, each such cell as likely as any other. There may be too few of those."""
    config, wanted, left = world.config, world.config.plot_count, 0
    for place in range(config.width * config.height):
        left += _is_roadside(world, place % config.width, place // config.width)
    for place in range(config.width * config.height):
        x, y = place % config.width, place // config.width
        if _is_roadside(world, x, y):
            if between(world.episode.random, 1, left) <= wanted:
                world.cells[cell_index(config, x, y)].ground = GRASS
                wanted -= 1
            left -= 1


@kernel
def _is_roadside(world: World, x: int, y: int) -> bool:
    roads = 0
    for near_y in range(y - 1, y + 2):
        for near_x in range(x - 1, x + 2):
            roads += world.cells[cell_index(world.config, near_x, near_y)].ground == PATH
    return roads > 0 and world.cells[cell_index(world.config, x, y)].ground == ROUGH
