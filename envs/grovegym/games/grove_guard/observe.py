"""Grove Guard's features: the top bar, the shop, the coming wave, then planes of the board."""

import math

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import inlined, kernel
from grovegym.games.grove_guard.board import cell_index, position, stats_index, walker
from grovegym.games.grove_guard.rules import TARGETING_NAMES
from grovegym.games.grove_guard.state import GRASS, NONE, ROCK, Config, World

STATUS_FEATURES = 5
PREVIEW_FEATURES = 4  # per kind of enemy: count, health, speed, armour
ROUTE_PLANE, GROUND_PLANE, FIRST_TOWER_PLANE = range(3)
TARGETINGS = len(TARGETING_NAMES)

# What squashes to one half. Constants, not rules, so a feature means the same after a tweak.
GOLD_SCALE, COUNT_SCALE, SPEED_SCALE, ARMOUR_SCALE, LOG_HP_SCALE = 200.0, 10.0, 1.5, 4.0, 5.0


@kernel
def squash(amount: float, half: float) -> float:
    """Any amount from zero up, as a share below 1."""
    return amount / (amount + half)


@kernel
def plane_count(config: Config, enemy_kinds: int) -> int:
    enemy_planes = enemy_kinds + 1 if config.live else 0  # health by kind, and who is slowed
    return FIRST_TOWER_PLANE + config.tower_kinds + int(config.shows_targeting) + enemy_planes


@kernel
def first_plane_at(config: Config, enemy_kinds: int) -> int:
    return STATUS_FEATURES + config.tower_kinds + enemy_kinds * PREVIEW_FEATURES


def preview(count: int, hp: float, speed: float, armour: float) -> list[float]:
    """What an agent is told of one kind of enemy in a wave."""
    if not count:
        return [0.0] * PREVIEW_FEATURES
    return [
        squash(count, COUNT_SCALE),
        squash(math.log1p(hp), LOG_HP_SCALE),
        squash(speed, SPEED_SCALE),
        squash(armour, ARMOUR_SCALE),
    ]


@kernel
def observe(world: World, out: NDArray[np.float32]) -> None:
    config, state = world.config, world.state
    for index in range(len(out)):
        out[index] = 0.0
    out[0] = squash(state.gold, GOLD_SCALE)
    out[1] = state.lives / config.start_lives
    out[2] = state.wave / len(world.waves)
    if state.wave_active:
        out[3] = 1.0
        out[4] = 1 - state.spawned / world.waves[state.wave - 1].enemy_count
    for kind in range(config.tower_kinds):
        price = world.tower_stats[stats_index(config, kind, 1)].price
        out[STATUS_FEATURES + kind] = state.gold / price if state.gold < price else 1.0

    preview_length = len(world.enemy_stats) * PREVIEW_FEATURES
    planes_at = first_plane_at(config, len(world.enemy_stats))
    if state.wave < len(world.waves):
        for index in range(preview_length):
            coming = world.previews[state.wave * preview_length + index]
            out[planes_at - preview_length + index] = coming
    _observe_board(world, out[planes_at:])
    if config.live:
        _observe_enemies(world, out[planes_at:])


@inlined
def _observe_board(world: World, planes: NDArray[np.float32]) -> None:
    config, area = world.config, world.config.width * world.config.height
    per_step = 0.75 / world.state.route_length
    for y in range(config.height):
        for x in range(config.width):
            cell, place = world.cells[cell_index(config, x, y)], y * config.width + x
            if cell.on_route:  # from 0.25 at the entrance to 1 at the exit
                planes[ROUTE_PLANE * area + place] = 1 - cell.steps_to_exit * per_step
            is_free = cell.ground == GRASS and cell.tower == NONE
            planes[GROUND_PLANE * area + place] = int(is_free) - int(cell.ground == ROCK)
    for index in range(world.state.tower_count):
        tower = world.towers[index]
        place = tower.y * config.width + tower.x
        planes[(FIRST_TOWER_PLANE + tower.kind) * area + place] = tower.level / config.max_level
        if config.shows_targeting:
            plane = FIRST_TOWER_PLANE + config.tower_kinds
            planes[plane * area + place] = (tower.targeting + 1) / TARGETINGS


@inlined
def _observe_enemies(world: World, planes: NDArray[np.float32]) -> None:
    """Each enemy adds half of its health bar to its cell, up to 1."""
    config, area = world.config, world.config.width * world.config.height
    first_plane = FIRST_TOWER_PLANE + config.tower_kinds + int(config.shows_targeting)
    for number in range(world.state.walker_count):
        enemy = walker(world, number)
        x, y = position(enemy)
        column = min(max(int(x + 0.5), 0), config.width - 1)
        place = min(max(int(y + 0.5), 0), config.height - 1) * config.width + column
        full_hp = world.enemy_stats[enemy.kind].hp * world.waves[world.state.wave - 1].hp_scale
        at = (first_plane + enemy.kind) * area + place
        planes[at] = min(planes[at] + 0.5 * enemy.hp / full_hp, 1.0)
        if world.episode.ticks + 1 < enemy.slowed_until:
            planes[(first_plane + len(world.enemy_stats)) * area + place] = 1.0
