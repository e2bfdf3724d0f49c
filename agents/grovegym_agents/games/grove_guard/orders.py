"""Build orders as kernels hold them: how one is played, and the planner's random changes to it.

An order is a list of actions on cells. To build where a tower stands means to upgrade it, so the
steps of one tower may come in any sequence.
"""

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.episode import ACCEPTED
from grovegym.engine.jit import kernel
from grovegym.engine.random import Stream, between, uniform
from grovegym.games.grove_guard.simulation import refusals
from grovegym.games.grove_guard.simulation.board import stats_index
from grovegym.games.grove_guard.simulation.commands import first_cell_action, refusal_of
from grovegym.games.grove_guard.state import NONE, START, WAIT, Config, World

Numbers = NDArray[np.int64]
Order = tuple[int, ...]  # its steps

# An order's array starts with its length. A step is verb × cells + cell; cells go by rows.
LENGTH, FIRST_STEP = 0, 1
MOST_ADDED = 3  # steps, by one change


@kernel
def next_action(world: World, order: Numbers, place: int) -> tuple[int, int]:
    """The step at `place` if it is affordable, and the place after that action.

    Steps that can never be taken leave the order.
    """
    while place <= order[LENGTH]:
        action = _action_for(world, order[place])
        refusal = refusal_of(world, action)
        if refusal == ACCEPTED:
            return action, place + 1
        if refusal >= refusals.TOO_DEAR or (world.state.wave_active and _may_pass(refusal)):
            break
        remove_step(order, place)
    return WAIT if world.state.wave_active else START, place


@kernel
def _action_for(world: World, step: int) -> int:
    """A step that builds takes its cell one purchase nearer to that kind, or else upgrades it."""
    config = world.config
    area, first = config.width * config.height, first_cell_action(config)
    kind, cell = divmod(step, area)
    if kind >= config.tower_kinds:
        return first + step
    for _ in range(config.tower_kinds):
        refusal = refusal_of(world, first + kind * area + cell)
        parent = world.tower_stats[stats_index(config, kind, 1)].parent
        if parent == NONE or refusal not in (refusals.CELL_TAKEN, refusals.ONLY_A_BRANCH):
            break
        kind = parent
    is_taken = refusal in (refusals.CELL_TAKEN, refusals.TOO_LOW_TO_BRANCH)
    return first + (config.tower_kinds if is_taken and config.max_level > 1 else kind) * area + cell


@kernel
def _may_pass(refusal: int) -> bool:
    return refusal == refusals.ENEMY_IN_THE_WAY or refusal == refusals.TRAPS_AN_ENEMY


@kernel
def copy_order(source: Numbers, target: Numbers) -> None:
    for index in range(source[LENGTH] + 1):
        target[index] = source[index]


@kernel
def remove_step(order: Numbers, place: int) -> int:
    step: int = order[place]
    for index in range(place, order[LENGTH]):
        order[index] = order[index + 1]
    order[LENGTH] -= 1
    return step


@kernel
def _insert_step(order: Numbers, place: int, step: int) -> None:
    if order[LENGTH] + 1 < len(order):
        order[LENGTH] += 1
        for index in range(order[LENGTH], place, -1):
            order[index] = order[index - 1]
        order[place] = step


@kernel
def first_difference(one: Numbers, other: Numbers) -> int:
    """Past the end of the array if there is none."""
    shorter: int = min(one[LENGTH], other[LENGTH])
    for index in range(FIRST_STEP, shorter + 1):
        if one[index] != other[index]:
            return index
    return len(one) + 1 if one[LENGTH] == other[LENGTH] else shorter + 1


@kernel
def change(
    order: Numbers, config: Config, cells: Numbers, verbs: Numbers, builds: int, random: Stream
) -> None:
    """`cells` lists good cells many times over. The first `builds` of `verbs` build a tower."""
    area, length = config.width * config.height, order[LENGTH]
    new_cell = cells[between(random, 0, len(cells) - 1)]
    new_verb = verbs[between(random, 0, builds - 1)]
    anywhere = between(random, FIRST_STEP, length + 1)
    if length == 0:
        _insert_step(order, FIRST_STEP, new_verb * area + new_cell)
        return
    place, other = between(random, FIRST_STEP, length), between(random, FIRST_STEP, length)
    cell, roll = order[place] % area, uniform(random)
    if roll < 0.2:
        _swap_cells(order, area, cell, new_cell)
    elif roll < 0.3:
        x = min(max(cell % config.width + between(random, -1, 1), 0), config.width - 1)
        y = min(max(cell // config.width + between(random, -1, 1), 0), config.height - 1)
        _swap_cells(order, area, cell, y * config.width + x)
    elif roll < 0.4:
        _change_kind(order, area, cell, new_verb, config.tower_kinds)
    elif roll < 0.52:
        _insert_step(order, other, remove_step(order, place))
    elif roll < 0.64:
        nearby = min(max(place + between(random, -4, 4), FIRST_STEP), length)
        _insert_step(order, nearby, remove_step(order, place))
    elif roll < 0.7:
        order[place], order[other] = order[other], order[place]
    elif roll < 0.76:
        remove_step(order, place)
    elif roll < 0.84:
        _insert_step(order, anywhere, order[place])  # one more level
    elif roll < 0.88:
        order[other] = order[place]
    elif roll < 0.94 and builds < len(verbs):  # a sale, or another targeting
        verb = verbs[between(random, builds, len(verbs) - 1)]
        _insert_step(order, between(random, place + 1, length + 1), verb * area + cell)
    else:
        for _ in range(between(random, 1, MOST_ADDED)):
            _insert_step(order, anywhere, new_verb * area + new_cell)


@kernel
def _swap_cells(order: Numbers, area: int, one: int, other: int) -> None:
    for index in range(FIRST_STEP, order[LENGTH] + 1):
        if order[index] % area == one:
            order[index] += other - one
        elif order[index] % area == other:
            order[index] += one - other


@kernel
def _change_kind(order: Numbers, area: int, cell: int, verb: int, kinds: int) -> None:
    for index in range(FIRST_STEP, order[LENGTH] + 1):
        if order[index] % area == cell and order[index] // area < kinds:
            order[index] = verb * area + cell
