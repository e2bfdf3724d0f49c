"""The player's commands: when each is refused, and what it does.

Action 0 is `start`. In the live game 1 is `wait`. Then each verb has one action per cell, by rows.
"""

import numpy as np

from grovegym.engine.episode import ACCEPTED, PLAYING, UNTIL_STOPPED
from grovegym.engine.jit import inlined, kernel
from grovegym.engine.loops import Flags
from grovegym.games.grove_guard.simulation import refusals, schedule, towers
from grovegym.games.grove_guard.simulation.board import cell_index, stats_index, stats_of
from grovegym.games.grove_guard.simulation.maze import reroute
from grovegym.games.grove_guard.state import (
    BUILD,
    NONE,
    PATH,
    ROCK,
    ROUGH,
    SELL,
    START,
    TARGET,
    UPGRADE,
    WAIT,
    Cell,
    Config,
    Verb,
    World,
)

_BY_GROUND = np.full(ROUGH + 1, ACCEPTED)
_BY_GROUND[[PATH, ROCK, ROUGH]] = refusals.ON_THE_PATH, refusals.ON_A_ROCK, refusals.NOT_A_PLOT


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
    return refusals.WAVE_IN_PROGRESS if action == START and _is_fighting(world) else ACCEPTED


@inlined
def _is_fighting(world: World) -> bool:
    """A turn-based wave is left unfinished only by Ctrl-C, and `start` then goes on with it."""
    return world.state.wave_active and world.config.live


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
        if not world.state.wave_active:
            _start_wave(world)
        episode.ticks_left = 0 if config.live else UNTIL_STOPPED
        return
    verb_index, x, y = decode(config, action)
    verb, cell = world.verbs[verb_index], cell_index(config, x, y)
    if verb.code == BUILD:
        towers.build(world, verb.argument, x, y)
    elif verb.code == UPGRADE:
        towers.upgrade(world, cell)
    elif verb.code == SELL:
        towers.sell(world, cell)
    else:
        world.towers[world.cells[cell].tower].targeting = verb.argument
    if config.maze and (verb.code == BUILD or verb.code == SELL):
        reroute(world)
        schedule.ways_changed(world)


@kernel
def legal(world: World, mask: Flags) -> None:
    """Once the game is over only `start` is offered: learners cannot take an empty mask."""
    config, playing = world.config, world.episode.status == PLAYING
    mask[START] = not (playing and _is_fighting(world))
    if config.live:
        mask[WAIT] = playing
    first, width = first_cell_action(config), config.width
    mask[first:] = False
    if not playing:
        return
    for verb in world.verbs:
        if verb.code != BUILD or _refusal_to_pay(world, verb.argument, 1) == ACCEPTED:
            if verb.code == BUILD and _is_buildable(world, verb) and not verb.barred:
                _allow_empty_sites(world, mask[first:])
            for index in range(world.state.tower_count):
                x, y = world.towers[index].x, world.towers[index].y
                mask[first + y * width + x] = _refusal(world, verb, x, y) == ACCEPTED
        first += width * config.height


@inlined
def _allow_empty_sites(world: World, plane: Flags) -> None:
    """It takes no account of towers."""
    width, height = world.config.width, world.config.height
    for y in range(height):
        first, row = cell_index(world.config, 0, y), plane[y * width :]
        for x in range(width):
            cell = world.cells[first + x]
            row[x] = _refusal_of_site(world.config, cell, x, y) | cell.veto == ACCEPTED


@inlined
def _refusal_of_site(config: Config, cell: Cell, x: int, y: int) -> int:
    if config.corners_only and (0 < x < config.width - 1 or 0 < y < config.height - 1):
        return refusals.NOT_A_CORNER
    return int(_BY_GROUND[cell.ground])


@inlined
def _is_buildable(world: World, verb: Verb) -> bool:
    return world.tower_stats[stats_index(world.config, verb.argument, 1)].buildable


@inlined
def _refusal(world: World, verb: Verb, x: int, y: int) -> int:
    config = world.config
    cell = world.cells[cell_index(config, x, y)]
    if verb.barred:
        return refusals.BARRED
    if verb.code == BUILD:
        site = _refusal_of_site(config, cell, x, y)
        if site != ACCEPTED:
            return site
        if cell.tower != NONE:
            return _refusal_to_branch(world, cell.tower, verb.argument)
        if not _is_buildable(world, verb):
            return refusals.ONLY_A_BRANCH
        if cell.veto != ACCEPTED:
            return cell.veto
        return _refusal_to_pay(world, verb.argument, 1)
    if cell.tower == NONE:
        return refusals.NO_TOWER
    tower = world.towers[cell.tower]
    if verb.code == UPGRADE:
        if stats_of(world, tower).is_top:
            return refusals.AT_MAX_LEVEL
        return _refusal_to_pay(world, tower.kind, tower.level + 1)
    if verb.code == TARGET and tower.targeting == verb.argument:
        return refusals.SAME_TARGETING
    return ACCEPTED


@inlined
def _refusal_to_branch(world: World, tower: int, kind: int) -> int:
    stats = stats_of(world, world.towers[tower])
    if not stats.branches >> kind & 1:
        return refusals.CELL_TAKEN
    return _refusal_to_pay(world, kind, 1) if stats.is_top else refusals.TOO_LOW_TO_BRANCH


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
    state.spawned = state.enemy_count = 0
    state.wave_started_at = world.episode.ticks
    state.next_spawn_at = world.episode.ticks + 1 + world.waves[state.wave - 1].delay_ticks
    schedule.wave_started(world)
    for index in range(state.shot_count):
        world.shots[index].target = NONE  # its slot is about to hold another enemy
