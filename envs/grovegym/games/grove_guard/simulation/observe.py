"""Grove Guard's features: the top bar, the shop, the coming wave, then planes of the board."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import inlined, kernel
from grovegym.games.grove_guard.rules import GroveGuardRules
from grovegym.games.grove_guard.rules.kinds import COMMON_TRAITS
from grovegym.games.grove_guard.rules.values import TARGETING_NAMES
from grovegym.games.grove_guard.simulation.board import (
    cell_index,
    hp_of,
    place_on_board,
    stats_index,
    walker,
)
from grovegym.games.grove_guard.simulation.geometry import position
from grovegym.games.grove_guard.simulation.health import is_poisoned
from grovegym.games.grove_guard.simulation.pace import is_slowed, is_stunned
from grovegym.games.grove_guard.state import GRASS, NONE, ROCK, Config, World

STATUS_FEATURES = 5
PREVIEW_FEATURES = 4  # per kind of enemy: count, health, speed, armour
ROUTE_PLANE, GROUND_PLANE, FLIGHT_PLANE = range(3)  # the last only if the rules have traits
TARGETINGS = len(TARGETING_NAMES)

# What squashes to one half. Constants, not rules, so a feature means the same after a tweak.
GOLD_SCALE, COUNT_SCALE, SPEED_SCALE, ARMOUR_SCALE, LOG_HP_SCALE = 200.0, 10.0, 1.5, 4.0, 5.0
DELAY_SCALE = 5.0
TRAIT_SCALES = {"poisons": 20.0, "chains": 3.0, "regenerates": 0.1, "heals": 5.0, "splits": 3.0}


@kernel
def squash(amount: float, half: float) -> float:
    """Any amount from zero up, as a share below 1."""
    return amount / (amount + half)


@inlined
def first_tower_plane(config: Config) -> int:
    return FLIGHT_PLANE + int(config.has_traits)


@inlined
def _first_enemy_plane(config: Config) -> int:
    """Before it come a plane for each kind of tower, their targeting, and their boosts."""
    tower_planes = config.tower_kinds + int(config.shows_targeting) + int(config.has_traits)
    return first_tower_plane(config) + tower_planes


def plane_count(world: World) -> int:
    """The live game adds health by kind, and who is slowed, poisoned and stunned."""
    config = world.config
    conditions = 1 + int(config.has_traits) + int(config.has_stuns)
    enemy_planes = len(world.enemy_stats) + conditions if config.live else 0
    return int(_first_enemy_plane(config) + enemy_planes)


@inlined
def first_plane_at(world: World) -> int:
    coming = len(world.previews) // len(world.waves)
    return STATUS_FEATURES + world.config.tower_kinds + coming + len(world.traits)


def traits(rules: GroveGuardRules) -> Iterator[float]:
    """What an agent is told of each kind of tower, at its best level, and of each kind of enemy."""
    if not ((used := rules.used_traits()) or rules.damage_types):
        return
    towers = [rules.levels(name) for name in rules.towers]
    kinds: list[Sequence[Any]] = [*towers, *([enemy] for enemy in rules.enemies.values())]
    for told in (COMMON_TRAITS if used & COMMON_TRAITS else set(), used - COMMON_TRAITS):
        for amounts in ([level.traits() for level in levels] for levels in kinds):
            for trait in filter(told.__contains__, amounts[0]):
                yield squash(max(each[trait] for each in amounts), TRAIT_SCALES.get(trait, 1.0))
    for word in rules.damage_types:
        yield from (float(any(at.damage_type == word for at in levels)) for levels in towers)
        yield from (squash(enemy.takes(word), 1.0) for enemy in rules.enemies.values())


def wave_extras(bonus: int, delay_seconds: float) -> list[float]:
    return [squash(bonus, GOLD_SCALE), squash(delay_seconds, DELAY_SCALE)]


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
        out[4] = 1 - state.spawned / world.waves[state.wave - 1].spawn_count
    elif state.wave < len(world.waves):
        out[4] = world.waves[state.wave].overlap
    for kind in range(config.tower_kinds):
        price = world.tower_stats[stats_index(config, kind, 1)].price
        out[STATUS_FEATURES + kind] = state.gold / price if state.gold < price else 1.0

    preview_length, planes_at = len(world.previews) // len(world.waves), first_plane_at(world)
    if state.wave < len(world.waves):
        for index in range(preview_length):
            coming = world.previews[state.wave * preview_length + index]
            out[STATUS_FEATURES + config.tower_kinds + index] = coming
    for index in range(len(world.traits)):
        out[planes_at - len(world.traits) + index] = world.traits[index]
    _observe_board(world, out[planes_at:])
    if config.route_count > 1:
        _observe_traffic(world, out[planes_at:])
    if config.live:
        _observe_enemies(world, out[planes_at:])


@inlined
def _observe_board(world: World, planes: NDArray[np.float32]) -> None:
    config, area = world.config, world.config.width * world.config.height
    per_step = 0.75 / world.state.route_length
    for y in range(config.height):
        first, row = cell_index(config, 0, y), planes[y * config.width :]
        route, ground = row[ROUTE_PLANE * area :], row[GROUND_PLANE * area :]
        for x in range(config.width):
            cell = world.cells[first + x]
            if cell.on_route:  # from 0.25 at the entrance to 1 at the exit
                route[x] = 1 - cell.steps_to_exit * per_step
            is_free = (cell.ground == GRASS) & (cell.tower == NONE)
            ground[x] = int(is_free) - int(cell.ground == ROCK)
            if cell.on_flight:
                row[FLIGHT_PLANE * area + x] = 1.0
    for index in range(world.state.tower_count):
        tower = world.towers[index]
        place = tower.y * config.width + tower.x
        planes[(first_tower_plane(config) + tower.kind) * area + place] = (
            tower.level / config.max_level
        )
        if config.shows_targeting:
            plane = first_tower_plane(config) + config.tower_kinds
            planes[plane * area + place] = (tower.targeting + 1) / TARGETINGS
        if config.has_traits:
            boost = squash(tower.power * tower.haste - 1, 1.0)
            planes[(_first_enemy_plane(config) - 1) * area + place] = boost


@kernel
def _observe_traffic(world: World, planes: NDArray[np.float32]) -> None:
    """Takes half the share of this wave, or else of the next, off each cell that it walks on.

    It has no plane of its own, so that maps with one path and with several have the same spaces.
    """
    config, state, area = world.config, world.state, world.config.width * world.config.height
    first = min(state.wave - int(state.wave_active), len(world.waves) - 1) * config.route_count
    for y in range(config.height):
        for x in range(config.width):
            cell, share = world.cells[cell_index(config, x, y)], 0.0
            if cell.on_route:
                for route in range(config.route_count):
                    share += world.route_shares[first + route] * (cell.routes >> route & 1)
                planes[GROUND_PLANE * area + y * config.width + x] -= 0.5 * share


@inlined
def _observe_enemies(world: World, planes: NDArray[np.float32]) -> None:
    """Each enemy adds half of its health bar to its cell, up to 1."""
    config, area = world.config, world.config.width * world.config.height
    first_plane = _first_enemy_plane(config)
    slowed_plane = first_plane + len(world.enemy_stats)
    for number in range(world.state.walker_count):
        enemy = walker(world, number)
        x, y = position(world, enemy)
        place = place_on_board(config, x, y)
        at = (first_plane + enemy.kind) * area + place
        planes[at] = min(planes[at] + 0.5 * hp_of(world, enemy) / enemy.full_hp, 1.0)
        if is_slowed(world, enemy):
            planes[slowed_plane * area + place] = 1.0
        if is_poisoned(world, enemy):
            planes[(slowed_plane + 1) * area + place] = 1.0
        if is_stunned(world, enemy):
            planes[(slowed_plane + 1 + int(config.has_traits)) * area + place] = 1.0
