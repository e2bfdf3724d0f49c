"""Where an enemy goes next: along the path, through a maze, or straight through the air."""

import math

from grovegym.engine.jit import inlined, kernel
from grovegym.games.grove_guard.board import cell_index, exit_cell
from grovegym.games.grove_guard.maze import downhill
from grovegym.games.grove_guard.state import AIR, Enemy, World

_SHORTEST_STRETCH = 1e-6  # cells


@inlined
def stand_at(enemy: Enemy, x: float, y: float) -> None:
    """At the end of a stretch, so that `turn` comes next."""
    stretch = enemy.stretch
    stretch.from_x = stretch.to_x = x
    stretch.from_y = stretch.to_y = y
    stretch.end = enemy.distance


@kernel
def turn(world: World, enemy: Enemy) -> bool:
    """At the end of a stretch, it starts on the next. False if it has reached the exit."""
    stretch, last = enemy.stretch, world.state.corner_count - 1
    if world.config.maze and enemy.layer != AIR:
        x, y = int(stretch.to_x), int(stretch.to_y)
        if cell_index(world.config, x, y) == exit_cell(world):
            return False
        dx, dy = downhill(world, x, y, x - int(stretch.from_x), y - int(stretch.from_y))
        _head_for(enemy, x + dx, y + dy)
        return True
    if enemy.next_corner > last:
        return False
    corner = last if enemy.layer == AIR else enemy.next_corner
    enemy.next_corner = corner + 1
    _head_for(enemy, world.corners[corner].x, world.corners[corner].y)
    enemy.head_start = world.state.route_length - stretch.end if enemy.layer == AIR else 0.0
    return True


@inlined
def _head_for(enemy: Enemy, x: int, y: int) -> None:
    stretch = enemy.stretch
    dx, dy = x - stretch.to_x, y - stretch.to_y
    length = max(math.sqrt(dx * dx + dy * dy), _SHORTEST_STRETCH)
    stretch.from_x, stretch.from_y, stretch.to_x, stretch.to_y = stretch.to_x, stretch.to_y, x, y
    stretch.heading_x, stretch.heading_y = dx / length, dy / length
    stretch.start = stretch.end
    stretch.end += length


@kernel
def set_off_from(world: World, enemy: Enemy, x: float, y: float) -> None:
    """A flyer starts from that very point, and a walker from the nearest on a way to the exit."""
    enemy.next_corner = 1
    if enemy.layer == AIR:
        stand_at(enemy, x, y)
        turn(world, enemy)
    elif world.config.maze:
        _join_maze(world, enemy, x, y)
    else:
        _join_path(world, enemy, x, y)


@kernel
def _join_maze(world: World, enemy: Enemy, x: float, y: float) -> None:
    config, best_x, best_y = world.config, world.corners[0].x, world.corners[0].y
    for row in range(config.height):
        for column in range(config.width):
            is_nearer = (column - x) ** 2 + (row - y) ** 2 < (best_x - x) ** 2 + (best_y - y) ** 2
            if is_nearer and world.cells[cell_index(config, column, row)].steps_to_exit > 0:
                best_x, best_y = column, row
    stand_at(enemy, float(best_x), float(best_y))
    turn(world, enemy)


@kernel
def _join_path(world: World, enemy: Enemy, x: float, y: float) -> None:
    """Of two points equally near, it takes the earlier."""
    nearest, walked, best_corner, best_start, best_along = math.inf, 0.0, 0, 0.0, 0.0
    for corner in range(world.state.corner_count - 1):
        start, end = world.corners[corner], world.corners[corner + 1]
        near_x = min(max(x, min(start.x, end.x)), max(start.x, end.x))
        near_y = min(max(y, min(start.y, end.y)), max(start.y, end.y))
        squared = (near_x - x) ** 2 + (near_y - y) ** 2
        if squared < nearest:
            nearest, best_corner, best_start = squared, corner, walked
            best_along = abs(near_x - start.x) + abs(near_y - start.y)
        walked += abs(end.x - start.x) + abs(end.y - start.y)
    enemy.distance, enemy.next_corner = best_start, best_corner + 1
    stand_at(enemy, float(world.corners[best_corner].x), float(world.corners[best_corner].y))
    turn(world, enemy)
    enemy.distance += best_along
