"""The player's commands: when each is refused, and what it does.

Action 0 is `start`. In the live game 1 is `wait`. Then each verb has one action per cell, by rows.
"""

import math

from grovegym.engine.episode import ACCEPTED, PLAYING, UNTIL_STOPPED
from grovegym.engine.jit import inlined, kernel
from grovegym.engine.loops import Flags
from grovegym.games.grove_guard import refusals
from grovegym.games.grove_guard.board import cell_index, stats_index
from grovegym.games.grove_guard.flight import stop_coasting
from grovegym.games.grove_guard.maze import reroute
from grovegym.games.grove_guard.state import (
    BUILD,
    NONE,
    PATH,
    ROCK,
    SELL,
    START,
    TARGET,
    UPGRADE,
    WAIT,
    Config,
    Tower,
    Verb,
    World,
)


@kernel
def round_price(gold: float) -> int:
    """Halves go up. The nudge is for a product such as 45 × 0.7, which floats put just below."""
    return math.floor(gold + 0.5 + 1e-9)


@inlined
def first_cell_action(config: Config) -> int:
    return WAIT + 1 if config.live else START + 1


@inlined
def decode(config: Config, action: int) -> tuple[int, int, int]:
    """An action on a cell as its index into World.verbs, x and y."""
    verb, place = divmod(action - first_cell_action(config), config.width * config.height)
    return verb, place % config.width, place // config.width


@kernel
def refusal_of(world: World, action: int) -> int:
    if action >= first_cell_action(world.config):
        verb, x, y = decode(world.config, action)
        return _refusal(world, world.verbs[verb], x, y)
    return refusals.WAVE_IN_PROGRESS if action == START and world.state.wave_active else ACCEPTED


@kernel
def act(world: World, action: int) -> None:
    episode, config = world.episode, world.config
    if config.live and action == WAIT:
        return
    episode.ticks_left = 0
    episode.refusal = refusal_of(world, action)
    if episode.refusal != ACCEPTED:
        return
    if action == START:
        _start_wave(world)
        return
    verb_index, x, y = decode(config, action)
    verb, cell = world.verbs[verb_index], cell_index(config, x, y)
    if verb.code == BUILD:
        _build(world, verb.argument, x, y)
    elif verb.code == UPGRADE:
        _upgrade(world, cell)
    elif verb.code == SELL:
        _sell(world, cell)
    else:
        world.towers[world.cells[cell].tower].targeting = verb.argument
    if config.maze and (verb.code == BUILD or verb.code == SELL):
        reroute(world)


@kernel
def legal(world: World, mask: Flags) -> None:
    """Once the game is over only `start` is offered: learners cannot take an empty mask."""
    config, playing = world.config, world.episode.status == PLAYING
    mask[START] = not (playing and world.state.wave_active)
    if config.live:
        mask[WAIT] = playing
    action = first_cell_action(config)
    for verb in world.verbs:
        for y in range(config.height):
            for x in range(config.width):
                mask[action] = playing and _refusal(world, verb, x, y) == ACCEPTED
                action += 1


@inlined
def _refusal(world: World, verb: Verb, x: int, y: int) -> int:
    config = world.config
    cell = world.cells[cell_index(config, x, y)]
    if verb.barred:
        return refusals.BARRED
    if verb.code == BUILD:
        if config.corners_only and (0 < x < config.width - 1 or 0 < y < config.height - 1):
            return refusals.NOT_A_CORNER
        if cell.ground == PATH:
            return refusals.ON_THE_PATH
        if cell.ground == ROCK:
            return refusals.ON_A_ROCK
        if cell.tower != NONE:
            return refusals.CELL_TAKEN
        if cell.veto != ACCEPTED:
            return cell.veto
        return _refusal_to_pay(world, verb.argument, 1)
    if cell.tower == NONE:
        return refusals.NO_TOWER
    tower = world.towers[cell.tower]
    if verb.code == UPGRADE:
        if tower.level == config.max_level:
            return refusals.AT_MAX_LEVEL
        return _refusal_to_pay(world, tower.kind, tower.level + 1)
    if verb.code == TARGET and tower.targeting == verb.argument:
        return refusals.SAME_TARGETING
    return ACCEPTED


@inlined
def _refusal_to_pay(world: World, kind: int, level: int) -> int:
    stats = stats_index(world.config, kind, level)
    can_pay = world.state.gold >= world.tower_stats[stats].price
    return ACCEPTED if can_pay else refusals.TOO_DEAR + stats


@kernel
def _start_wave(world: World) -> None:
    state = world.state
    state.wave += 1
    state.wave_active = True
    state.spawned = state.next_spawn_at = 0
    state.first_look_at = state.shots_due_at = 0
    for index in range(state.tower_count):
        world.towers[index].looks_at = world.towers[index].ready_at
    for index in range(state.shot_count):
        stop_coasting(world, world.shots[index], world.episode.ticks)
        world.shots[index].target = NONE  # its slot is about to hold another enemy
    if not world.config.live:
        world.episode.ticks_left = UNTIL_STOPPED


@kernel
def _build(world: World, kind: int, x: int, y: int) -> None:
    state, config = world.state, world.config
    world.cells[cell_index(config, x, y)].tower = state.tower_count
    tower = world.towers[state.tower_count]
    state.tower_count += 1
    tower.x, tower.y, tower.kind = x, y, kind
    tower.level = tower.spent = tower.ready_at = 0
    tower.targeting = world.tower_stats[stats_index(config, kind, 1)].targeting
    tower.dealt, tower.aim_x, tower.aim_y = 0.0, 1.0, 0.0
    _buy_level(world, tower)


@kernel
def _upgrade(world: World, cell: int) -> None:
    _buy_level(world, world.towers[world.cells[cell].tower])
    # The original reads a shot's damage from its tower when it lands.
    for index in range(world.state.shot_count):
        if world.shots[index].cell == cell:
            world.shots[index].stats += 1


@kernel
def _buy_level(world: World, tower: Tower) -> None:
    tower.level += 1
    stats = world.tower_stats[stats_index(world.config, tower.kind, tower.level)]
    world.state.gold -= stats.price
    tower.spent += stats.price
    tower.range = stats.range
    tower.looks_at = tower.ready_at
    world.state.first_look_at = 0


@kernel
def _sell(world: World, cell: int) -> None:
    state, towers, sold = world.state, world.towers, world.cells[cell].tower
    state.gold += round_price(towers[sold].spent * world.config.sell_refund)
    world.cells[cell].tower = NONE
    state.tower_count -= 1
    for index in range(sold, state.tower_count):
        towers[index] = towers[index + 1]
        world.cells[cell_index(world.config, towers[index].x, towers[index].y)].tower = index
    for index in range(state.shot_count):
        if world.shots[index].cell == cell:
            world.shots[index].cell = NONE
