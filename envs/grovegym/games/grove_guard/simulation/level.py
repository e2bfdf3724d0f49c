"""Lays out the board, from the rules or from a map that it makes up."""

import math

from grovegym.engine.jit import kernel
from grovegym.engine.random import between, uniform
from grovegym.games.grove_guard.simulation.board import cell_index, entrance_cell, exit_cell
from grovegym.games.grove_guard.simulation.maze import reroute
from grovegym.games.grove_guard.state import GRASS, NONE, PATH, ROCK, World

SMALLEST_RANDOM_BOARD = 6
LANE_GAPS = 2, 4  # cells between a random path's lanes, least and most
SHORTEST_LANE = 2
MOST_ROCKS = 0.08  # as a share of the cells


def most_random_corners(width: int, height: int) -> int:
    return max(width, height) + 4


@kernel
def lay_board(world: World) -> None:
    config, cells = world.config, world.cells
    for index in range(len(cells)):
        cells[index].tower = NONE
    _cover_with_grass(world)
    if config.random_map:
        _invent_path(world)
        _mark_path(world)
        _scatter_rocks(world)  # never on the path, so a maze has a way through too
    else:
        for corner in world.path:
            _add_corner(world, corner.x, corner.y)
        for rock in world.rocks:
            cells[cell_index(config, rock.x, rock.y)].ground = ROCK
        if not config.maze:
            _mark_path(world)
    if config.maze:
        _cover_with_grass(world)
        cells[entrance_cell(world)].ground = cells[exit_cell(world)].ground = PATH
        reroute(world)
    if config.has_flyers:
        _mark_flight(world)


@kernel
def _mark_flight(world: World) -> None:
    start, end = world.corners[0], world.corners[world.state.corner_count - 1]
    steps = max(abs(end.x - start.x), abs(end.y - start.y))
    for step in range(steps + 1):
        x = math.floor(start.x + (end.x - start.x) * step / steps + 0.5)
        y = math.floor(start.y + (end.y - start.y) * step / steps + 0.5)
        world.cells[cell_index(world.config, x, y)].on_flight = True


@kernel
def _cover_with_grass(world: World) -> None:
    """All of the board but its rocks."""
    for y in range(world.config.height):
        for x in range(world.config.width):
            cell = world.cells[cell_index(world.config, x, y)]
            if cell.ground != ROCK:
                cell.ground = GRASS


@kernel
def _add_corner(world: World, x: int, y: int) -> None:
    corner = world.corners[world.state.corner_count]
    corner.x, corner.y = x, y
    world.state.corner_count += 1


@kernel
def _mark_path(world: World) -> None:
    """From the exit backwards. Where the path crosses itself, the earlier pass counts."""
    state = world.state
    x, y = world.corners[state.corner_count - 1].x, world.corners[state.corner_count - 1].y
    corner = state.corner_count - 2
    while True:
        cell = world.cells[cell_index(world.config, x, y)]
        cell.ground, cell.on_route, cell.steps_to_exit = PATH, True, state.route_length
        if (x, y) == (world.corners[corner].x, world.corners[corner].y):
            if corner == 0:
                return
            corner -= 1
        x += min(max(world.corners[corner].x - x, -1), 1)
        y += min(max(world.corners[corner].y - y, -1), 1)
        state.route_length += 1


@kernel
def _invent_path(world: World) -> None:
    """Lanes across the board, each further along it, then turned and mirrored at random."""
    config, random = world.config, world.episode.random
    turned, mirrored = uniform(random) < 0.5, uniform(random) < 0.5
    length, breadth = (config.height, config.width) if turned else (config.width, config.height)

    along = between(random, 1, 2)
    if uniform(random) < 0.5:  # in at the near end, or straight into the first lane
        across = between(random, 1, breadth - 2)
        _add_corner(world, -1, across)
    else:
        across = -1 if uniform(random) < 0.5 else breadth
    while along <= length - 2:
        _add_corner(world, along, across)
        lane_start = across
        while abs(across - lane_start) < SHORTEST_LANE:
            # The further of two draws, for lanes long enough to defend.
            one, other = between(random, 1, breadth - 2), between(random, 1, breadth - 2)
            across = one if abs(one - lane_start) > abs(other - lane_start) else other
        _add_corner(world, along, across)
        along += between(random, LANE_GAPS[0], LANE_GAPS[1])
    _add_corner(world, length, across)

    for index in range(world.state.corner_count):
        corner = world.corners[index]
        if mirrored:
            corner.x = length - 1 - corner.x
        if turned:
            corner.x, corner.y = corner.y, corner.x


@kernel
def _scatter_rocks(world: World) -> None:
    config, random = world.config, world.episode.random
    for _ in range(between(random, 0, int(config.width * config.height * MOST_ROCKS))):
        x, y = between(random, 0, config.width - 1), between(random, 0, config.height - 1)
        cell = world.cells[cell_index(config, x, y)]
        if cell.ground == GRASS:
            cell.ground = ROCK
