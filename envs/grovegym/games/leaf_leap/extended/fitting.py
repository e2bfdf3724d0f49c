"""Works out what the kernels read of a level's pieces, from its tiles and its movers' corners."""

import math

from grovegym.engine.jit import kernel
from grovegym.games.leaf_leap.extended.observe import fill_tile_features
from grovegym.games.leaf_leap.pieces.ground import (
    GEM_NEAR,
    PIECE_NEAR,
    PLATFORM_NEAR,
    SLOPE_NEAR,
    TOUCH_NEAR,
    WASP_NEAR,
)
from grovegym.games.leaf_leap.rules import MAX_BEETLE_SPEED
from grovegym.games.leaf_leap.state import (
    DT,
    PLATFORM_PASSES,
    Area,
    Mover,
    Rules,
    World,
    terrain_of,
)
from grovegym.platformer import pieces as tiles
from grovegym.platformer.pieces import AIR, DOOR, KEY
from grovegym.platformer.terrain import TILE, index_of

MOST_WAITING = 1200  # s, that a time limit allows for


@kernel
def fit_pieces(world: World) -> None:
    """All that it writes starts as zeros. Each key and each door has its numbered tile."""
    level, terrain, reach = world.level, terrain_of(world), _cells_in_reach(world.config.rules)
    for column in range(level.columns):
        top = index_of(terrain, column, 0)
        for row in range(level.rows):
            tile = world.tiles[top + row]
            if tile in (tiles.GROUND, AIR, tiles.ABYSS, tiles.BRICK):
                continue
            is_slope = tile in tiles.SLOPES
            only_holds = is_slope or tile >= DOOR or tile in (tiles.ONE_WAY, tiles.LADDER)
            bits = PIECE_NEAR | SLOPE_NEAR * is_slope | TOUCH_NEAR * (not only_holds)
            _mark(world, column, column, row, row, reach, bits)
            level.journey.ladder_tiles += tile == tiles.LADDER
            level.journey.springs += tile == tiles.SPRING
            if tile >= DOOR:
                _cover(world.doors[tile - DOOR], column, row)
                level.door_count = max(level.door_count, tile - DOOR + 1)
            elif tile <= KEY:
                _cover(world.keys[KEY - tile], column, row)
                level.key_count = max(level.key_count, KEY - tile + 1)
    for index in range(level.mover_count):
        _fit_track(world, world.movers[index], reach + 1)
    for index in range(level.gem_count):
        gem = world.gems[index]
        _mark(world, gem.column, gem.column, gem.row, gem.row, reach, GEM_NEAR)
    fill_tile_features(world)


@kernel
def _cells_in_reach(rules: Rules) -> int:
    """Around a body's middle: as far as it can touch within one tick."""
    own = max(rules.run_speed, rules.jump_speed, rules.max_fall_speed, rules.climb_speed)
    given = max(rules.spring_speed, rules.knock_back_speed, rules.knock_up_speed)
    return 1 if max(own, given) + rules.platform_speed <= MAX_BEETLE_SPEED else 2


@kernel
def _mark(
    world: World, left: int, right: int, top: int, bottom: int, margin: int, bits: int
) -> None:
    """Above and below the level, the same is near as at its edge."""
    terrain = terrain_of(world)
    top, bottom = max(top - margin, 0), min(bottom + margin, terrain.rows - 1)
    if margin > 0:
        top, bottom = top - (top == 0), bottom + (bottom == terrain.rows - 1)
    for column in range(max(left - margin, 0), min(right + margin + 1, terrain.columns)):
        first = index_of(terrain, column, top)
        for cell in range(first, first + bottom - top + 1):
            world.nearby[cell] |= bits


@kernel
def _cover(area: Area, column: int, row: int) -> None:
    """Cells come column by column."""
    if not area.is_found:
        area.is_found, area.left, area.top = True, column, row
    area.right, area.top, area.bottom = column, min(area.top, row), max(area.bottom, row)


@kernel
def _fit_track(world: World, mover: Mover, margin: int) -> None:
    rules, first = world.config.rules, world.corners[mover.first_corner]
    mover.left, mover.top, mover.right, mover.bottom = first.x, first.y, first.x, first.y
    for place in range(mover.corner_count):
        corner = world.corners[mover.first_corner + place]
        ahead = world.corners[mover.first_corner + min(place + 1, mover.corner_count - 1)]
        across, down = ahead.x - corner.x, ahead.y - corner.y
        length = math.sqrt(across**2 + down**2)
        corner.start, corner.end = mover.length, mover.length + length if length > 0 else math.inf
        if length > 0:
            corner.heading_x, corner.heading_y = across / length, down / length
        if place == mover.home_corner:
            mover.start = mover.length
        mover.length += length
        mover.left, mover.right = min(mover.left, corner.x), max(mover.right, corner.x)
        mover.top, mover.bottom = min(mover.top, corner.y), max(mover.bottom, corner.y)
        _mark_stretch(
            world, mover, corner.x / TILE, corner.y / TILE, across / TILE, down / TILE, margin
        )
    mover.right, mover.bottom = mover.right + mover.width, mover.bottom + TILE
    mover.stride = (rules.wasp_speed if mover.is_wasp else rules.platform_speed) * DT
    if mover.stride > 0:
        journey, trip = world.level.journey, 2 * mover.length / mover.stride * DT
        journey.waiting = min(journey.waiting + trip, MOST_WAITING)


@kernel
def _mark_stretch(
    world: World, mover: Mover, x: float, y: float, across: float, down: float, margin: int
) -> None:
    """The cells that it passes through, wholly or in part. Lengths are in cells."""
    steps = 1 if across == 0 or down == 0 else int(max(abs(across), abs(down)))
    for step in range(steps):
        xs = x + across * step / steps, x + across * (step + 1) / steps
        ys = y + down * step / steps, y + down * (step + 1) / steps
        left, right = math.floor(min(xs)), math.ceil(max(xs) + mover.width / TILE) - 1
        top, bottom = math.floor(min(ys)), math.ceil(max(ys))
        _mark(
            world, left, right, top, bottom, margin, WASP_NEAR if mover.is_wasp else PLATFORM_NEAR
        )
        _mark(world, left, right, top, bottom, 0, PLATFORM_PASSES * (not mover.is_wasp))
