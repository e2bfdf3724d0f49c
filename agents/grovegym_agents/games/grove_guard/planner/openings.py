"""Where a search begins: the cells worth trying, and some plain build orders."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import cast

import numpy as np

from grovegym.env import GameEnv
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.simulation.board import stats_index
from grovegym.games.grove_guard.simulation.commands import first_cell_action
from grovegym.games.grove_guard.state import AIR, BUILD, GROUND, UPGRADE, World
from grovegym_agents.games.grove_guard.bots import graded
from grovegym_agents.games.grove_guard.bots.survey import (
    buildable_kinds,
    coverage,
    distances,
    numbered,
    open_cells,
    ranked_cells,
    route_cells,
)
from grovegym_agents.games.grove_guard.orders import Numbers, Order

MOST_WEIGHT = 30  # of the best cell
MOST_SCRIPTED_STEPS = 200  # it thinks for long about each, on the largest board
FIRST_TOWERS = 3, 8, 16  # how many an opening builds before it upgrades


def weighted_cells(game: GroveGuard, world: World, kinds: Sequence[int]) -> Numbers:
    """The cells where a tower could matter. One that covers more route is listed more often."""
    cells = open_cells(world)
    if not (kinds and len(cells)):
        return np.zeros(0, np.int64)
    levels = [
        at
        for k, name in enumerate(game.rules.towers)
        if k in kinds
        for at in game.rules.levels(name)
    ]
    reach = max(at.range for at in levels)
    gaps = distances(cells, route_cells(world, GROUND | AIR))
    # Enemies are also between cells, and on the path's last two beyond the board.
    weights = (gaps.min(axis=1) <= reach + 3).astype(np.int64) | game.rules.maze
    if not game.rules.maze:
        covered = coverage(world, cells, reach, GROUND | AIR)
        shares = covered / np.maximum(covered.max(axis=0), 1)  # of the best cell for each path
        weights += (MOST_WEIGHT * shares**3).sum(axis=1).astype(np.int64)
    return np.repeat(numbered(world, cells), weights)


def openings(env: GameEnv) -> Iterator[Order]:
    """The scripted player's order, then each kind alone and all kinds in turn on the best cells."""
    yield _scripted_order(env)
    yield from _plain_orders(cast(GroveGuard, env.game), env.batch.world(0))


def _plain_orders(game: GroveGuard, world: World) -> Iterator[Order]:
    config = world.config
    area = int(config.width * config.height)
    kinds = buildable_kinds(game, world)
    stats = [world.tower_stats[stats_index(config, kind, 1)] for kind in range(config.tower_kinds)]
    levels = int(config.max_level) * (1 + any(each.branches for each in stats))
    allowed = set(numbered(world, open_cells(world)).tolist())
    for mix in [[kind] for kind in kinds] + ([kinds] if len(kinds) > 1 else []):
        first = stats[mix[0]]
        ranked = ranked_cells(world, first.range, first.layers or GROUND, first.min_range)
        cells = [n for n in numbered(world, ranked).tolist() if n in allowed]
        towers = [kind * area + cell for kind, cell in zip(cycle(mix), cells)]
        for count in FIRST_TOWERS:
            yield (*towers[:count] * levels, *(t for t in towers[count:] for _ in range(levels)))


def _scripted_order(env: GameEnv) -> Order:
    world: World = env.batch.world(0)
    first, area = first_cell_action(world.config), world.config.width * world.config.height
    steps: list[int] = []
    builds: dict[int, int] = {}  # by cell
    waits = env.game.step_budget * bool(world.config.live)
    for action in graded.scripted(env).plan(MOST_SCRIPTED_STEPS + waits):
        if action >= first:
            step = int(action - first)
            verb = world.verbs[step // area]
            if verb.code == BUILD:
                builds[step % area] = step
            steps.append(builds.get(step % area, step) if verb.code == UPGRADE else step)
    return tuple(steps)
