"""Lays out the board, from the rules or from a random map."""

import math

from grovegym.engine.jit import kernel
from grovegym.games.grove_guard.simulation import random_maps
from grovegym.games.grove_guard.simulation.board import (
    add_corner,
    cell_at,
    cell_index,
    end_route,
    entrance_of,
    exit_of,
    mark_route,
)
from grovegym.games.grove_guard.simulation.maze import reroute
from grovegym.games.grove_guard.state import GRASS, NONE, OUTSIDE, PATH, ROCK, ROUGH, World


@kernel
def lay_board(world: World) -> None:
    config, cells = world.config, world.cells
    for index in range(len(cells)):
        cells[index].tower = NONE
    _cover_with_grass(world)
    if config.random_map:
        random_maps.invent_paths(world)
    else:
        _copy_map(world)
    for route in range(config.route_count if config.random_map or not config.maze else 0):
        _mark_path(world, route)
    if config.random_map:
        random_maps.scatter_rocks(world)  # never on a path, so a maze has a way through too
        if config.plot_count:
            random_maps.scatter_plots(world)
    if config.maze:
        _cover_with_grass(world)
        for route in range(config.route_count):
            cells[cell_at(config, entrance_of(world, route))].ground = PATH
            cells[cell_at(config, exit_of(world, route))].ground = PATH
        reroute(world)
    for route in range(config.route_count if config.has_flyers else 0):
        _mark_flight(world, route)


@kernel
def _copy_map(world: World) -> None:
    for route in range(world.config.route_count):
        for _ in range(world.path_sizes[route]):
            corner = world.path[world.state.corner_count]
            add_corner(world, corner.x, corner.y)
        end_route(world, route)
    for rock in world.rocks:
        world.cells[cell_at(world.config, rock)].ground = ROCK
    for plot in world.plots:
        world.cells[cell_at(world.config, plot)].ground = GRASS


@kernel
def _mark_flight(world: World, route: int) -> None:
    start, end = entrance_of(world, route), exit_of(world, route)
    steps = max(abs(end.x - start.x), abs(end.y - start.y))
    for step in range(steps + 1):
        x = math.floor(start.x + (end.x - start.x) * step / steps + 0.5)
        y = math.floor(start.y + (end.y - start.y) * step / steps + 0.5)
        world.cells[cell_index(world.config, x, y)].on_flight = True


@kernel
def _cover_with_grass(world: World) -> None:
    """All of the board but its rocks and plots."""
    grass = ROUGH if world.config.plot_count else GRASS
    for y in range(world.config.height):
        for x in range(world.config.width):
            cell = world.cells[cell_index(world.config, x, y)]
            if cell.ground == OUTSIDE or cell.ground == PATH:
                cell.ground = grass


@kernel
def _mark_path(world: World, number: int) -> None:
    """From the exit backwards. Where the path crosses itself, the earlier pass counts."""
    route = world.routes[number]
    x, y, corner = exit_of(world, number).x, exit_of(world, number).y, route.last_corner - 1
    while True:
        cell = world.cells[cell_index(world.config, x, y)]
        cell.ground = PATH
        mark_route(cell, number, route.length)
        if (x, y) == (world.corners[corner].x, world.corners[corner].y):
            if corner == route.first_corner:
                break
            corner -= 1
        x += min(max(world.corners[corner].x - x, -1), 1)
        y += min(max(world.corners[corner].y - y, -1), 1)
        route.length += 1
    world.state.route_length = max(world.state.route_length, route.length)
