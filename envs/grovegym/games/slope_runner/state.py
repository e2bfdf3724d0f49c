"""Slope Runner's records. Lengths are in px, speeds in px/s, and y points down."""

import numpy as np

from grovegym.engine.jit import inlined
from grovegym.engine.records import Array, Int8, Record
from grovegym.engine.world import BaseWorld, OwnOrShared, Shared
from grovegym.games.slope_runner.rules import SlopeRunnerRules
from grovegym.platformer.terrain import Terrain, hash_terrain, prefetch_window

TICKS_PER_SECOND = 60
DT = 1 / TICKS_PER_SECOND
HALF_WIDTH, HALF_HEIGHT = 10, 16  # of the hero
VIEW_WIDTH, VIEW_HEIGHT = 480, 320
POLE_HEIGHT = 96  # of the flag; more than a jump clears

Rules = SlopeRunnerRules  # in kernels, a record of its numbers


class Level(Record):
    columns: int
    rows: int
    start_x: float
    start_y: float
    flag_column: int
    flag_row: int
    pole_height: int  # less than POLE_HEIGHT under a ceiling
    route_tiles: int  # for the time limit


class Config(Record):
    rules: Rules
    lowest_difficulty: int
    highest_difficulty: int
    generated: bool


class Hero(Record):
    x: float  # centre
    y: float
    vy: float
    on_ground: bool
    jump_held: bool
    direction: int  # the key held: -1, 0 or 1
    facing: int


class State(Record):
    hero: Hero
    number: int  # of the level, which is its difficulty
    start_distance: float  # from the goal
    best_distance: float
    camera_x: float  # the top left of the view
    camera_y: float


class World(BaseWorld):
    config: Shared[Config]
    state: State

    # The level is shared if it came from a file, and each env's own if it is generated.
    level: OwnOrShared[Level]
    tiles: OwnOrShared[Array[Int8]]


@inlined
def terrain_of(world: World) -> Terrain:
    return Terrain(world.tiles, world.level.columns, world.level.rows)


@inlined
def content_hash(world: World) -> np.uint64:
    return hash_terrain(terrain_of(world))


@inlined
def prefetch_surroundings(world: World) -> None:
    prefetch_window(terrain_of(world), world.state.hero.x)
