"""Mazing: the flow field that enemies follow, and the cells that it cannot do without."""

from grovegym.engine.episode import ACCEPTED
from grovegym.engine.jit import inlined, kernel
from grovegym.games.grove_guard.simulation.board import (
    cell_index,
    entrance_cell,
    exit_cell,
    row_length,
    walker,
)
from grovegym.games.grove_guard.simulation.refusals import (
    ENEMY_IN_THE_WAY,
    SEALS_THE_EXIT,
    TRAPS_AN_ENEMY,
)
from grovegym.games.grove_guard.state import AIR, GRASS, NONE, PATH, Cell, World

SIDES = ((1, 0), (0, 1), (-1, 0), (0, -1))  # in order of preference
ENTRANCE, ENEMY = 1, 2  # bits of Probe.needs and Probe.cuts_off


@kernel
def reroute(world: World) -> None:
    """After a tower comes or goes."""
    _flood_from_exit(world)
    config, cells = world.config, world.cells
    x, y, dx, dy = world.corners[0].x, world.corners[0].y, 0, 0
    world.state.route_length = cells[entrance_cell(world)].steps_to_exit
    cells[entrance_cell(world)].on_route = True
    for _ in range(world.state.route_length):
        dx, dy = downhill(world, x, y, dx, dy)
        x, y = x + dx, y + dy
        cells[cell_index(config, x, y)].on_route = True
    find_vetoes(world)


@kernel
def downhill(world: World, x: int, y: int, dx: int, dy: int) -> tuple[int, int]:
    """The side that leads one step nearer to the exit: straight on, if that does."""
    config, cells = world.config, world.cells
    nearer = cells[cell_index(config, x, y)].steps_to_exit - 1
    if cells[cell_index(config, x + dx, y + dy)].steps_to_exit == nearer:
        return dx, dy
    for side in SIDES:
        if cells[cell_index(config, x + side[0], y + side[1])].steps_to_exit == nearer:
            return side
    return dx, dy


@kernel
def _flood_from_exit(world: World) -> None:
    cells, queue = world.cells, world.queue
    for index in range(len(cells)):
        cells[index].steps_to_exit = NONE
        cells[index].on_route = False
    queue[0] = exit_cell(world)
    cells[queue[0]].steps_to_exit = 0
    done, found = 0, 1
    while done < found:
        for side in range(len(SIDES)):
            neighbour = _beside(world, queue[done], side)
            if _is_open(cells[neighbour]) and cells[neighbour].steps_to_exit == NONE:
                cells[neighbour].steps_to_exit = cells[queue[done]].steps_to_exit + 1
                queue[found] = neighbour
                found += 1
        done += 1


@kernel
def find_vetoes(world: World) -> None:
    """Marks the cells where a tower would stand on an enemy, or cut one off, or the entrance."""
    config, cells, probes = world.config, world.cells, world.probes
    for index in range(len(cells)):
        probe, cells[index].veto = probes[index], ACCEPTED
        probe.visit = probe.sides_tried = probe.needs = probe.cuts_off = 0
    probes[entrance_cell(world)].needs = ENTRANCE
    for place in range(world.state.walker_count):
        enemy = walker(world, place)
        if enemy.layer == AIR:
            continue
        behind = cell_index(config, int(enemy.stretch.from_x), int(enemy.stretch.from_y))
        ahead = cell_index(config, int(enemy.stretch.to_x), int(enemy.stretch.to_y))
        cells[behind].veto = cells[ahead].veto = ENEMY_IN_THE_WAY
        probes[ahead].needs |= ENEMY
    _find_cuts(world)
    for index in range(len(cells)):
        cell, cuts_off = cells[index], probes[index].cuts_off
        if cell.veto == ACCEPTED and cuts_off:
            cell.veto = SEALS_THE_EXIT if cuts_off & ENTRANCE else TRAPS_AN_ENEMY


@kernel
def _find_cuts(world: World) -> None:
    """Tarjan's articulation points, by a depth-first walk from the exit: one pass for all cells."""
    probes, here, visits = world.probes, exit_cell(world), 1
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
    return cell.ground == PATH or (cell.ground == GRASS and cell.tower == NONE)
