"""Plans a maze: parallel walls with a gap at alternate ends, laid to keep enemies under fire."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from grovegym.engine.batch import Batch
from grovegym.engine.snapshot import Snapshot
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.rules.values import as_typed
from grovegym.games.grove_guard.state import World
from grovegym_agents.games.grove_guard.bots.survey import distances, route_cells
from grovegym_agents.games.grove_guard.copies import PLENTY

Point = tuple[int, int]

WALL_LENGTH = 1.4  # in lengths of the board
DETOUR_WEIGHT = 2  # how much a longer route counts, beside the route cells under fire
_MOST_FIRST_WALLS = 10  # places tried for the first wall


def wall_length(game: GroveGuard) -> int:
    """The most towers in a wall."""
    return round(WALL_LENGTH * max(game.rules.width, game.rules.height)) if game.rules.maze else 0


def plan_walls(game: GroveGuard, state: Snapshot) -> list[int]:
    """The cells, by rows, in build order. Each plan is tried on a copy of the game."""
    trial, towers = Batch(game, 1), wall_length(game)
    trial.set_state(0, state)
    start = trial.memory.copy()
    barred = game.options.barred_openings(game.rules.towers)
    builds = [
        f"build {as_typed(name)}" for name, tower in game.rules.towers.items() if tower.buildable
    ]
    if not builds:
        return []
    build = next((words for words in builds if words not in barred), builds[0])
    reach = min(tower.range for tower in game.rules.towers.values())
    best: list[Point] = []
    best_total = 0.0
    for cells in _serpentines(game.rules.width, game.rules.height):
        trial.memory[:] = start
        world: World = trial.world(0)
        built: list[Point] = []
        world.state.gold = PLENTY
        lengths, total = [_total_length(world)], 0.0
        for x, y in cells:
            if len(built) == towers:
                break
            if not trial.step([game.parse_action(f"{build} {x} {y}")]).refusals[0]:
                built.append((x, y))
                lengths.append(_total_length(world))
                # Each stage of the wall must hold a wave, so each counts alike.
                covered = distances(np.array(built), route_cells(world)) <= reach
                total += math.log1p(covered.sum()) + DETOUR_WEIGHT * math.log(lengths[-1])
        if total > best_total:
            # Towers after the route's last growth are no wall, and may find better cells.
            best, best_total = built[: lengths.index(lengths[-1])], total
    return [y * game.rules.width + x for x, y in best]


def _total_length(world: World) -> int:
    return sum(int(route.length) for route in world.routes)


def _serpentines(width: int, height: int) -> Iterator[Iterator[Point]]:
    for turned, backwards, first_gap in product((False, True), (False, True), (0, 1)):
        depth, breadth = (width, height) if turned else (height, width)
        for first in range(0, depth, -(-depth // _MOST_FIRST_WALLS)):
            lines = range(first, -1, -2) if backwards else range(first, depth, 2)
            yield (
                (line, along) if turned else (along, line)
                for count, line in enumerate(lines, first_gap)
                for along in (range(breadth - 1) if count % 2 else range(breadth - 1, 0, -1))
            )
