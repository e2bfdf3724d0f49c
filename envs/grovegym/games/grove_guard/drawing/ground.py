"""The lawn, the roads with their ends, and what grows or lies there. Lengths are in cells."""

import math

from grovegym.engine.jit import kernel
from grovegym.games.grove_guard.drawing.palette import INK, SKY, label
from grovegym.games.grove_guard.drawing.sprites import pose, sprites, stamp
from grovegym.games.grove_guard.simulation.board import cell_index, entrance_of, exit_of
from grovegym.games.grove_guard.state import GRASS, NONE, PATH, ROCK, ROUGH, Point, World
from grovegym.render.canvas import WHITE, Canvas, faded, mixed
from grovegym.render.shapes import box, circle, line, rect

LAWN, OTHER_LAWN, VERGE, ROAD, TRACK = 0x62B455, 0x5CAD50, 0xB8935A, 0xE6CC94, 0xD0B274
HOME = 0xF0506E
TUFT, FLOWER, BOULDER, ARROW = sprites("ground", "tuft flower rock arrow")
DEN, GATE, GROVE, PLOT, TREE = sprites("ground", "den gate grove plot tree")
SMALLEST_DECORATED = 20  # pixels a cell
DASH = 0.4  # from one dash of a flight line to the next


@kernel
def draw_ground(world: World, canvas: Canvas) -> None:
    config = world.config
    for row in range(config.height):
        rect(canvas, -0.5, row - 0.5, float(config.width), 1.0, LAWN)
        for column in range(1 - row % 2, config.width, 2):
            rect(canvas, column - 0.5, row - 0.5, 1.0, 1.0, OTHER_LAWN)
    for reach, colour in ((0.47, VERGE), (0.41, ROAD)):
        for route in range(0 if config.maze else config.route_count):
            for at in range(world.routes[route].first_corner, world.routes[route].last_corner):
                _draw_road(canvas, world.corners[at], world.corners[at + 1], reach, colour)
    for row in range(config.height):
        for column in range(config.width):
            _draw_cell(world, canvas, column, row)
    for route in range(config.route_count):
        if config.route_count > 1 and not config.maze:
            _draw_arrows(world, canvas, route)
        if config.shows_flight:
            _draw_flight_line(canvas, entrance_of(world, route), exit_of(world, route))
    for route in range(config.route_count):
        _draw_end(world, canvas, route, False)
        _draw_end(world, canvas, route, True)


@kernel
def _draw_arrows(world: World, canvas: Canvas, route: int) -> None:
    """In its own colour and its own lane, so that each path shows on shared road."""
    first, last = world.routes[route].first_corner, world.routes[route].last_corner
    aside = 0.44 * (route / (world.config.route_count - 1) - 0.5)
    for at in range(first, last):
        start, end = world.corners[at], world.corners[at + 1]
        steps = abs(end.x - start.x) + abs(end.y - start.y)
        dx, dy = (end.x - start.x) / max(steps, 1), (end.y - start.y) / max(steps, 1)
        for step in range(1 if at == first else 0, steps):
            x = start.x + (step + 0.5) * dx + aside * abs(dy)
            y = start.y + (step + 0.5) * dy + aside * abs(dx)
            pose(canvas, ARROW, x, y, 0.3 * dx, 0.3 * dy, mixed(label(route), ROAD, 0.25), 0.0)


@kernel
def _draw_road(canvas: Canvas, start: Point, end: Point, reach: float, colour: int) -> None:
    left, top = min(start.x, end.x) - reach, min(start.y, end.y) - reach
    width, height = abs(end.x - start.x) + 2 * reach, abs(end.y - start.y) + 2 * reach
    box(canvas, left, top, width, height, reach - 0.12, colour)


@kernel
def _draw_cell(world: World, canvas: Canvas, column: int, row: int) -> None:
    cell, x, y = world.cells[cell_index(world.config, column, row)], float(column), float(row)
    noise = ((column * 7919 + row * 104729 + 5) ** 2 >> 5) % 9973
    aside_x, aside_y = x + (noise % 7 - 3) * 0.09, y + (noise // 7 % 7 - 3) * 0.09
    chance = noise // 49 % 10
    if cell.ground == GRASS and world.config.plot_count and cell.tower == NONE:
        stamp(canvas, PLOT, x, y, 0.5, WHITE)
    if cell.ground == ROCK:
        pose(canvas, BOULDER, x, y, 0.5 if noise % 2 else -0.5, 0.0, WHITE, 0.0)
    elif cell.on_route and world.config.maze:
        circle(canvas, x, y + 0.025, 0.19, VERGE)
        circle(canvas, x, y, 0.18, ROAD)
        if world.config.route_count > 1:
            _draw_rings(world, canvas, int(cell.routes), x, y)
    elif canvas.scale < SMALLEST_DECORATED or (cell.ground == GRASS and world.config.plot_count):
        return
    elif cell.ground == ROUGH and chance > 7 and not world.config.maze:
        stamp(canvas, TREE, x, y, 0.5 + 0.03 * (noise % 5), WHITE)
    elif cell.ground == PATH:
        if chance < 6:
            circle(canvas, aside_x, aside_y, 0.03 + 0.006 * chance, TRACK)
    elif cell.tower == NONE and chance < 4:
        stamp(canvas, TUFT if chance else FLOWER, aside_x, aside_y, 0.5, WHITE)


@kernel
def _draw_rings(world: World, canvas: Canvas, routes: int, x: float, y: float) -> None:
    """On a maze's stepping stone, a colour for each path that takes it."""
    radius = 0.13
    for route in range(world.config.route_count):
        if routes >> route & 1:
            circle(canvas, x, y, radius, label(route))
            radius *= 0.6


@kernel
def _draw_flight_line(canvas: Canvas, start: Point, end: Point) -> None:
    dashes = math.ceil(math.sqrt((end.x - start.x) ** 2 + (end.y - start.y) ** 2) / DASH)
    dx, dy = (end.x - start.x) / max(dashes, 1), (end.y - start.y) / max(dashes, 1)
    for dash in range(dashes):
        x, y = start.x + dash * dx, start.y + dash * dy
        line(canvas, x, y, x + dx / 3, y + dy / 3, 0.045, faded(SKY, 0.7))


@kernel
def _draw_end(world: World, canvas: Canvas, route: int, is_exit: bool) -> None:
    """A gate where enemies cross the board's edge. Inside it, their den or the grove's tree."""
    config, end = world.config, exit_of(world, route) if is_exit else entrance_of(world, route)
    x, y = float(min(max(end.x, 0), config.width - 1)), float(min(max(end.y, 0), config.height - 1))
    out_x, out_y = (end.x - x) / 2, (end.y - y) / 2
    if out_x == 0 and out_y == 0:
        stamp(canvas, GROVE if is_exit else DEN, x, y, 0.5, WHITE)
        return
    way, colour = (1, HOME) if is_exit else (-1, INK)
    posts = label(route) if config.route_count > 1 else colour
    pose(canvas, GATE, x, y, out_x, out_y, posts, 0.0)
    pose(canvas, ARROW, x + out_x / 2, y + out_y / 2, way * out_x, way * out_y, colour, 0.0)
