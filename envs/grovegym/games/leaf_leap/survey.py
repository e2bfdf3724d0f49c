"""Roughly what the hero can do in each cell of a level: stand, rise, or fly sideways."""

from grovegym.engine.jit import inlined, kernel
from grovegym.engine.records import Array
from grovegym.games.leaf_leap.jump import jump_of
from grovegym.games.leaf_leap.state import PLATFORM_PASSES, Survey, World, terrain_of
from grovegym.platformer import pieces as tiles
from grovegym.platformer.jump import air_jump_gain, height_of, least_seconds_aloft
from grovegym.platformer.pieces import is_floor
from grovegym.platformer.terrain import TILE, column_length, index_of

INSIDE, OPEN, FOOTHOLD, RISES, GLIDES = 1, 2, 4, 8, 16  # the bits of a Survey
AT_WALL, NEEDED_GEM = 32, 64  # a wall to jump off is beside it; it holds a gem of the route's
LIFT_PER_COLUMN, GLIDE_PER_ROW = 0.25, 0.1  # tiles lost on the way across, and on the way up
GLIDE_SHARE = 0.6  # of a flight's length, that the route counts on
NEVER = -1e9


@kernel
def survey_level(world: World, survey: Array[Survey]) -> None:
    """What a take-off allows spreads upwards and sideways, and a glide then downwards too."""
    for row in range(world.level.rows - 1, -2, -1):
        _survey_row(world, survey, row)
        _spread_along(world, survey, row)
    length = column_length(world.level.rows)
    for row in range(-1, world.level.rows):
        first = index_of(terrain_of(world), 0, row)
        cells = range(first, first + world.level.columns * length, length)
        for cell in cells:
            if row >= 0 and survey[cell].bits & survey[cell - 1].bits & OPEN:
                survey[cell].glide = max(survey[cell].glide, survey[cell - 1].glide)
        _spread_along(world, survey, row)
        for cell in cells:
            if survey[cell].bits & OPEN:
                here = survey[cell]
                here.bits |= RISES * (here.lift >= 1) | GLIDES * (here.glide >= 0)


@kernel
def _survey_row(world: World, survey: Array[Survey], row: int) -> None:
    rules, length = world.config.rules, column_length(world.level.rows)
    jump, first = jump_of(rules), index_of(terrain_of(world), 0, row)
    (higher, longer), end = air_jump_gain(jump), first + world.level.columns * length
    for cell in range(first, end, length):
        here, below, tile = survey[cell], survey[cell + 1], world.tiles[cell]
        if tiles.GROUND <= tile < tiles.DOOR or tile in tiles.HAZARDS:
            here.bits = INSIDE
            continue
        here.bits, here.lift, here.glide = INSIDE | OPEN, NEVER, NEVER
        if below.bits & OPEN:
            here.lift, here.glide = below.lift - 1, below.glide - GLIDE_PER_ROW
        holds = tile in (tiles.RISING, tiles.FALLING, tiles.LADDER)
        stands = holds or is_floor(world.tiles[cell + 1]) or is_on_track(world, cell + 1)
        if jump.wall_jump:
            for beside in (cell - length, cell + length):
                if first <= beside < end and tiles.GROUND <= world.tiles[beside] < tiles.DOOR:
                    here.bits |= AT_WALL
        if stands or tile == tiles.SPRING or here.bits & AT_WALL:
            speed = rules.spring_speed if tile == tiles.SPRING else rules.jump_speed
            here.bits |= FOOTHOLD * stands
            here.lift = max(here.lift, (height_of(jump, speed) + higher) / TILE, 1.0 * holds)
            flight = jump.run_speed * (least_seconds_aloft(jump, speed, 0.0) + longer) / TILE
            here.glide = max(here.glide, 1 + GLIDE_SHARE * flight)


@inlined
def is_on_track(world: World, cell: int) -> bool:
    """Of a moving platform."""
    return len(world.nearby) > 0 and world.nearby[cell] & PLATFORM_PASSES != 0


@kernel
def _spread_along(world: World, survey: Array[Survey], row: int) -> None:
    terrain, length = terrain_of(world), column_length(world.level.rows)
    for column, stride in ((0, length), (terrain.columns - 1, -length)):
        cell, lift, glide = index_of(terrain, column, row), NEVER, NEVER
        for _ in range(terrain.columns):
            here = survey[cell]
            if here.bits & OPEN:
                here.lift = lift = max(here.lift, lift - LIFT_PER_COLUMN)
                here.glide = glide = max(here.glide, glide - 1)
            else:
                lift = glide = NEVER
            cell += stride
