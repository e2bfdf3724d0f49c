"""The extended features: a wide window of tiles, the way to the goal, movers, and the bodies."""

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.hardware import LANES, prefetch, scale_bytes
from grovegym.engine.jit import inlined, kernel
from grovegym.games.leaf_leap.gem_goal import is_off_route, offset_to_gem
from grovegym.games.leaf_leap.observe import (
    BODY_FEATURES,
    RUN_SCALE,
    SIGHT,
    mark_gems,
    observe_bodies,
)
from grovegym.games.leaf_leap.pieces.movers import passes_near, place_of
from grovegym.games.leaf_leap.rewards import distance_to_goal, route_index, route_left
from grovegym.games.leaf_leap.route import STEPS
from grovegym.games.leaf_leap.state import (
    DT,
    HERO_HEIGHT,
    HERO_WIDTH,
    NONE,
    Area,
    World,
    terrain_of,
)
from grovegym.platformer.layout import NO_FLAG
from grovegym.platformer.pieces import DOOR, FEATURE_OF, KEY, Piece
from grovegym.platformer.terrain import (
    TILE,
    Terrain,
    cell_of,
    clip,
    column_length,
    index_of,
    tile_at,
)

SIDE, ABOVE, BELOW = 8, 8, 7  # tiles around the hero's own
COLUMNS, ROWS = 2 * SIDE + 1, ABOVE + 1 + BELOW
WINDOW_FEATURES = COLUMNS * ROWS
GOAL_FEATURES, PIECE_FEATURES = 5, 4
MOVERS_SEEN, MOVER_FEATURES = 4, 6
FIRST_MOVER = WINDOW_FEATURES + GOAL_FEATURES + PIECE_FEATURES
END_OF_MOVERS = FIRST_MOVER + MOVERS_SEEN * MOVER_FEATURES
FEATURE_COUNT = END_OF_MOVERS + BODY_FEATURES

FULL = 64  # a tile's feature is stored as a byte, in these units
GEM, POLE = Piece.GEM.info.feature / 8, Piece.GOAL.info.feature / 8
LOCKED_POLE = -5 / 8  # while gems are needed
_FROM_KEY_UP = np.array([FEATURE_OF.get(at, 0) * FULL / 8 for at in range(KEY, DOOR + 1)], np.int8)
STEPS_AHEAD = 4  # of the route
_ACROSS, _DOWN = np.array(STEPS).T.copy()
FAR = 32.0  # tiles; an offset of this many is one half
# So many are prefetched. A loop of the true length would end on a mispredicted branch.
USUAL_MOVERS, USUAL_BEETLES = 4, 3


def tile_feature_count(columns: int, rows: int) -> int:
    return (columns + COLUMNS - 1) * (rows + ROWS - 1)


@kernel
def fill_tile_features(world: World) -> None:
    """They get a border so wide that any window fits."""
    terrain, length = terrain_of(world), world.level.rows + ROWS - 1
    for across in range(terrain.columns + COLUMNS - 1):
        sky = index_of(terrain, across - SIDE, -1)
        for down in range(length):
            world.tile_features[across * length + down] = _tile_feature(terrain, sky, down - ABOVE)


@inlined
def has_gems_in_features(world: World) -> bool:
    """Whether they lie among the tiles' features, which is quicker. Those must be the env's own."""
    return world.config.generated & world.config.shortcuts & (len(world.tile_features) > 0)


@kernel
def update_gem_features(world: World) -> None:
    """For a new level, and after a gem is taken. None may share its cell with a key or a door."""
    terrain, length = terrain_of(world), world.level.rows + ROWS - 1
    for index in range(world.level.gem_count * has_gems_in_features(world)):
        column, row = world.gems[index].column, world.gems[index].row
        behind = _tile_feature(terrain, index_of(terrain, column, -1), row)
        feature = behind if world.gems_taken[index] else int(GEM * FULL)
        world.tile_features[(column + SIDE) * length + row + ABOVE] = feature


@inlined
def _tile_feature(terrain: Terrain, sky: int, row: int) -> int:
    """`sky` is the index of its column's first cell."""
    tile = terrain.cells[sky + min(max(row + 1, 0), terrain.rows + 1)]
    return int(_FROM_KEY_UP[min(max(tile, KEY), DOOR) - KEY])


@inlined
def observe(world: World, out: NDArray[np.float32]) -> None:
    hero, pieces = world.state.hero, world.state.pieces
    column, row = cell_of(hero.x + HERO_WIDTH / 2), cell_of(hero.y + HERO_HEIGHT / 2)
    left, top = column - SIDE, row - ABOVE
    has_gems = _observe_tiles(world, left, top, out)
    if pieces.keys_taken != 0:
        _clear_what_has_gone(world, left, top, out)
    if not has_gems:
        mark_gems(world, left, top, COLUMNS, ROWS, GEM, out)
    across, down = world.level.flag_column - left, world.level.flag_row - top
    is_seen = min(across, down, COLUMNS - 1 - across, ROWS - 1 - down) >= 0
    if is_seen and world.level.flag_column != NO_FLAG:
        out[across * ROWS + down] = POLE if world.state.gems_left == 0 else LOCKED_POLE
    at = WINDOW_FEATURES + GOAL_FEATURES
    if world.config.is_unguided:
        for feature in range(WINDOW_FEATURES, at):
            out[feature] = 0.0
    else:
        _observe_goal(world, column, row, out)
        if world.state.gems_left > 0:
            _observe_sought_gem(world, out)
    out[at] = pieces.keys_held / (pieces.keys_held + 1)
    out[at + 1] = pieces.is_climbing
    out[at + 2] = pieces.platform != NONE
    out[at + 3] = pieces.is_thrown
    _list_movers(world, out)
    observe_bodies(world, FEATURE_COUNT - BODY_FEATURES, out)


@inlined
def _observe_tiles(world: World, left: int, top: int, out: NDArray[np.float32]) -> bool:
    """True if that shows the gems too."""
    if len(world.tile_features) == 0 or not 0 <= top + ABOVE < world.level.rows:
        _observe_tile_by_tile(world, left, top, out)
        return False
    length = world.level.rows + ROWS - 1
    start = (left + SIDE) * length + top + ABOVE
    for across in range(COLUMNS):
        for down in range(0, ROWS, LANES):
            scale_bytes(
                out, across * ROWS + down, world.tile_features, start + across * length + down, FULL
            )
    return has_gems_in_features(world)


@kernel
def _observe_tile_by_tile(world: World, left: int, top: int, out: NDArray[np.float32]) -> None:
    terrain = terrain_of(world)
    for across in range(COLUMNS):
        sky = index_of(terrain, left + across, -1)
        for down in range(ROWS):
            out[across * ROWS + down] = _tile_feature(terrain, sky, top + down) * (1 / FULL)


@kernel
def _clear_what_has_gone(world: World, left: int, top: int, out: NDArray[np.float32]) -> None:
    for key in range(world.level.key_count):
        if world.state.pieces.keys_taken >> key & 1:
            _clear(world, world.keys[key], KEY - key, left, top, out)
    for door in range(world.level.door_count):
        if world.state.pieces.doors_opened >> door & 1:
            _clear(world, world.doors[door], DOOR + door, left, top, out)


@inlined
def _clear(
    world: World, area: Area, tile: int, left: int, top: int, out: NDArray[np.float32]
) -> None:
    for column in range(max(area.left, left), min(area.right + 1, left + COLUMNS)):
        for row in range(max(area.top, top), min(area.bottom + 1, top + ROWS)):
            if tile_at(terrain_of(world), column, row) == tile:
                out[(column - left) * ROWS + row - top] = 0.0


@inlined
def _observe_goal(world: World, column: int, row: int, out: NDArray[np.float32]) -> None:
    """Where the goal is, where the route leads next, and how much of its subgoal is left."""
    level, at = world.level, WINDOW_FEATURES
    right = distance_to_goal(world.state.hero.x, level) / TILE
    down = 0 if level.flag_column == NO_FLAG else level.flag_row - row
    out[at], out[at + 1] = right / (abs(right) + FAR), down / (abs(down) + FAR)
    across, down, left = STEPS_AHEAD, 0, abs(right)
    if world.level.subgoal_count > 0:
        across, left = 0, max(route_left(world), 0.0)
        sky, length = route_index(world, column, -1) + 1, column_length(level.rows)
        row = min(row, level.rows)
        for step in range(STEPS_AHEAD):
            way = world.route_move[sky + max(row, -1)]
            sky, row = sky + _ACROSS[way] * length, row + _DOWN[way]
            across += _ACROSS[way] * (step < left)
            down += _DOWN[way] * (step < left)
    out[at + 2], out[at + 3] = across / STEPS_AHEAD, down / STEPS_AHEAD
    out[at + 4] = left / (left + FAR)


@kernel
def _observe_sought_gem(world: World, out: NDArray[np.float32]) -> None:
    """It takes the goal's place. Where the route does not lead to it, a straight line does."""
    (right, down), at = offset_to_gem(world, world.state.sought_gem), WINDOW_FEATURES
    out[at], out[at + 1] = right / (abs(right) + FAR), down / (abs(down) + FAR)
    if is_off_route(world):
        left = abs(right) + abs(down)
        out[at + 2], out[at + 3] = right / max(left, STEPS_AHEAD), down / max(left, STEPS_AHEAD)
        out[at + 4] = left / (left + FAR)


@inlined
def _list_movers(world: World, out: NDArray[np.float32]) -> None:
    """Nearest first: 1 a platform or -1 a wasp; how far right and down; its speeds; its width."""
    hero, end = world.state.hero, FIRST_MOVER
    for at in range(FIRST_MOVER, END_OF_MOVERS):
        out[at] = 0.0
    for index in range(world.level.mover_count):
        if passes_near(world.movers[index], hero, SIGHT + TILE):
            end = _insert_mover(world, index, end, out)


@inlined
def _insert_mover(world: World, index: int, end: int, out: NDArray[np.float32]) -> int:
    """Into the list that ends at `end`. Returns its new end."""
    hero, mover = world.state.hero, world.movers[index]
    x, y = place_of(world, mover, 0)
    middle = hero.x + HERO_WIDTH / 2
    right = (min(max(middle, x + TILE / 2), x + mover.width - TILE / 2) - middle) / SIGHT
    down = (y + TILE * mover.is_wasp - hero.y - HERO_HEIGHT) / SIGHT
    if max(abs(right), abs(down)) > 1:
        return end
    at, distance = FIRST_MOVER, abs(right) + abs(down)
    while at < end and abs(out[at + 1]) + abs(out[at + 2]) <= distance:
        at += MOVER_FEATURES
    if at == END_OF_MOVERS:
        return end
    end = min(end + MOVER_FEATURES, END_OF_MOVERS)
    for later in range(end - 1, at + MOVER_FEATURES - 1, -1):
        out[later] = out[later - MOVER_FEATURES]
    next_x, next_y = place_of(world, mover, -1)
    out[at], out[at + 1], out[at + 2] = -1.0 if mover.is_wasp else 1.0, right, down
    out[at + 3] = clip((next_x - x) * (1 / DT / RUN_SCALE))
    out[at + 4] = clip((next_y - y) * (1 / DT / RUN_SCALE))
    out[at + 5] = clip(mover.width / SIGHT)
    return end


@inlined
def prefetch_own_level(world: World) -> None:
    """What the next step reads of a level that is the env's own, and so in no cache."""
    hero, level = world.state.hero, world.level
    column, row = cell_of(hero.x), cell_of(hero.y)
    length, here = level.rows + ROWS - 1, route_index(world, column, row)
    for across in range(COLUMNS + 1):
        prefetch(world.tile_features, (column + across) * length + row + ABOVE)
    for side in (-1, 1):
        cell = index_of(terrain_of(world), column + side, row)
        prefetch(world.tiles, cell)
        prefetch(world.nearby, cell)
        prefetch(world.route_left, here + side * column_length(level.rows))
        prefetch(world.route_move, here + 2 * side * column_length(level.rows))
        prefetch(world.route_move, here + STEPS_AHEAD * side * column_length(level.rows))
    prefetch(world.route_move, here)
    prefetch(world.route_left, here)
    prefetch(world.subgoals, 0)
    prefetch(world.gems, world.state.next_gem)
    prefetch(world.gems_taken, world.state.next_gem)
    for index in range(USUAL_MOVERS):
        prefetch(world.movers, index)
        prefetch(world.corners, 3 * index)
        prefetch(world.corners, 3 * index + 1)
    for index in range(USUAL_BEETLES):
        prefetch(world.beetles, world.state.first_awake + index)
