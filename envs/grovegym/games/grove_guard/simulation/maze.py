"""Mazing: the flow fields that enemies follow, and the cells that they cannot do without."""

from grovegym.engine.episode import ACCEPTED
from grovegym.engine.jit import inlined, kernel
from grovegym.games.grove_guard.simulation.board import (
    cell_at,
    cell_index,
    entrance_of,
    exit_of,
    mark_route,
    row_length,
    steps_left,
    walker,
)
from grovegym.games.grove_guard.simulation.refusals import (
    ENEMY_IN_THE_WAY,
    SEALS_THE_EXIT,
    TRAPS_AN_ENEMY,
)
from grovegym.games.grove_guard.state import AIR, NONE, OUTSIDE, ROCK, Cell, World

SIDES = ((1, 0), (0, 1), (-1, 0), (0, -1))  # in order of preference
ENTRANCE, ENEMY = 1, 2  # bits of Probe.needs and Probe.cuts_off


@kernel
def reroute(world: World) -> None:
    """After a tower comes or goes."""
    config, cells, state = world.config, world.cells, world.state
    for index in range(len(cells)):
        cells[index].on_route, cells[index].routes = False, 0
    state.route_length = 0
    for route in range(config.route_count):
        _flood_from_exit(world, route)
        x, y, dx, dy = entrance_of(world, route).x, entrance_of(world, route).y, 0, 0
        length = world.routes[route].length = steps_left(world, route, cell_index(config, x, y))
        state.route_length = max(state.route_length, length)
        mark_route(cells[cell_index(config, x, y)], route, length)
        for steps in range(length - 1, -1, -1):
            dx, dy = downhill(world, route, x, y, dx, dy)
            x, y = x + dx, y + dy
            mark_route(cells[cell_index(config, x, y)], route, steps)
    find_vetoes(world)


@kernel
def downhill(world: World, route: int, x: int, y: int, dx: int, dy: int) -> tuple[int, int]:
    """The side that leads one step nearer to the route's exit: straight on, if that does."""
    config = world.config
    nearer = steps_left(world, route, cell_index(config, x, y)) - 1
    if steps_left(world, route, cell_index(config, x + dx, y + dy)) == nearer:
        return dx, dy
    for side in SIDES:
        if steps_left(world, route, cell_index(config, x + side[0], y + side[1])) == nearer:
            return side
    return dx, dy


@kernel
def _flood_from_exit(world: World, route: int) -> None:
    cells, queue, flow, first = world.cells, world.queue, world.flow, route * len(world.cells)
    for index in range(len(cells)):
        flow[first + index] = NONE
    queue[0] = cell_at(world.config, exit_of(world, route))
    flow[first + queue[0]] = 0
    done, found = 0, 1
    while done < found:
        for side in range(len(SIDES)):
            neighbour = _beside(world, queue[done], side)
            if flow[first + neighbour] == NONE and _is_open(cells[neighbour]):
                flow[first + neighbour] = flow[first + queue[done]] + 1
                queue[found] = neighbour
                found += 1
        done += 1


@kernel
def find_vetoes(world: World) -> None:
    """Marks the cells where a tower would stand on an enemy, or cut one off, or an entrance."""
    for index in range(len(world.cells)):
        world.cells[index].veto = ACCEPTED
    for route in range(world.config.route_count):
        _veto_for_route(world, route)


@kernel
def _veto_for_route(world: World, route: int) -> None:
    config, cells, probes = world.config, world.cells, world.probes
    for index in range(len(cells)):
        probe = probes[index]
        probe.visit = probe.sides_tried = probe.needs = probe.cuts_off = 0
    probes[cell_at(config, entrance_of(world, route))].needs = ENTRANCE
    for place in range(world.state.walker_count):
        enemy = walker(world, place)
        if enemy.layer == AIR or enemy.route != route:
            continue
        behind = cell_index(config, int(enemy.stretch.from_x), int(enemy.stretch.from_y))
        ahead = cell_index(config, int(enemy.stretch.to_x), int(enemy.stretch.to_y))
        cells[behind].veto = cells[ahead].veto = ENEMY_IN_THE_WAY
        probes[ahead].needs |= ENEMY
    _find_cuts(world, cell_at(config, exit_of(world, route)))
    for index in range(len(cells)):
        cell, cuts_off = cells[index], probes[index].cuts_off
        if cuts_off and (cell.veto == ACCEPTED or cell.veto == TRAPS_AN_ENEMY):
            cell.veto = SEALS_THE_EXIT if cuts_off & ENTRANCE else TRAPS_AN_ENEMY


@kernel
def _find_cuts(world: World, exit_cell: int) -> None:
    """Tarjan's articulation points, by a depth-first walk from the exit: one pass for all cells."""
    probes, here, visits = world.probes, exit_cell, 1
    probes[here].visit = probes[here].earliest_visit = visits
    probes[here].parent = NONE
    while here != NONE:
        probe = probes[here]
        if probe.sides_tried < len(SIDES):
            there = _beside(world, here, probe.sides_tried)
            neighbour = probes[there]
            probe.sides_tried += 1
            if neighbour.visit:
                probe.earliest_visit = min(probe.earliest_visit, neighbour.visit)
            elif _is_open(world.cells[there]):
                visits += 1
                neighbour.visit = neighbour.earliest_visit = visits
                neighbour.parent, here = here, there
            continue
        here = probe.parent
        if here != NONE:
            parent = probes[here]
            parent.needs |= probe.needs
            parent.earliest_visit = min(parent.earliest_visit, probe.earliest_visit)
            if probe.earliest_visit >= parent.visit:  # no way round the parent
                parent.cuts_off |= probe.needs


@inlined
def _beside(world: World, cell: int, side: int) -> int:
    dx, dy = SIDES[side]
    return cell + dy * row_length(world.config) + dx


@inlined
def _is_open(cell: Cell) -> bool:
    return cell.ground != OUTSIDE and cell.ground != ROCK and cell.tower == NONE
