"""Leaf Leap's records. Lengths are in px, speeds in px/s, and y points down."""

from grovegym.engine.hardware import prefetch
from grovegym.engine.jit import inlined
from grovegym.engine.records import Array, Float32, Int8, Int16, Record
from grovegym.engine.world import BaseWorld, OwnOrShared, Shared
from grovegym.platformer.terrain import Terrain, prefetch_window

TICKS_PER_SECOND = 120
DT = 1 / TICKS_PER_SECOND
HERO_WIDTH, HERO_HEIGHT = 22, 28
BEETLE_WIDTH, BEETLE_HEIGHT = 26, 18
VIEW_WIDTH, VIEW_HEIGHT = 800, 448
NO_FLAG = -1  # the flag_column of a level that is won at its right edge


class Rules(Record):
    """The fields of LeafLeapRules, which explains them."""

    gravity: float
    run_speed: float
    ground_acceleration: float
    air_acceleration: float
    friction: float
    jump_speed: float
    short_hop: float
    max_fall_speed: float
    coyote_time: float
    jump_buffer: float
    start_lives: int
    max_lives: int
    start_invulnerability: float
    respawn_invulnerability: float
    hurt_invulnerability: float
    knock_back_speed: float
    knock_up_speed: float
    beetle_speed: float
    beetle_speed_per_level: float
    stomp_bounce: float
    gem_score: int
    stomp_score: int
    flag_score: int
    base_length: int
    length_per_level: int
    widest_pit: int
    pit_chance: float
    pit_chance_per_level: float
    max_pit_chance: float
    ledge_chance: float
    beetle_chance: float
    beetle_chance_per_level: float
    max_beetle_chance: float
    campaign_levels: int


class Place(Record):
    column: Int16
    row: Int16


class Level(Record):
    columns: int
    rows: int
    start_x: float
    start_y: float
    flag_column: int
    flag_row: int
    gem_count: int
    beetle_count: int


class Config(Record):
    rules: Rules
    lowest_difficulty: int
    highest_difficulty: int
    campaign: bool
    generated: bool


class Body(Record):
    x: float  # top left
    y: float
    vx: float
    vy: float


class Hero(Body):
    on_ground: bool
    jump_held: bool
    direction: int  # the key held: -1, 0 or 1
    facing: int
    coyote: float  # s left in which a jump still works
    jump_buffer: float  # s for which the last press still counts
    invulnerable: float  # s
    safe_x: float  # where it returns after a fall
    safe_y: float


class Beetle(Body):
    alive: bool
    settled: bool  # it stands on a platform, which it will never leave
    ticks: int  # Episode.ticks up to which it has moved; for a squashed one, when that happened
    left: Float32  # it stays between these
    right: Float32
    plain_left: Float32  # between these values of x, nothing can happen to it but a step
    plain_right: Float32


class Clearing(Record):
    """A box near the hero with no solid tile in it."""

    left: float
    right: float
    top: float
    bottom: float


class State(Record):
    hero: Hero
    clearing: Clearing
    lives: int
    number: int  # of the level, which is its difficulty
    levels_cleared: int
    furthest_x: float
    camera_x: float  # the left edge of the view
    next_gem: int  # the first that is not behind the hero
    gemless_left: float  # while the hero's centre is between these, no gem is within reach
    gemless_right: float
    first_awake: int  # the beetles near enough to matter
    end_awake: int
    awake_x: float  # where the hero was when they were chosen


class World(BaseWorld):
    config: Shared[Config]
    state: State

    # The level is shared if it came from a file, and each env's own if it is generated.
    level: OwnOrShared[Level]
    tiles: OwnOrShared[Array[Int8]]
    gems: OwnOrShared[Array[Place]]  # left to right
    beetle_homes: OwnOrShared[Array[Place]]  # left to right

    gems_taken: Array[bool]
    beetles: Array[Beetle]


@inlined
def terrain_of(world: World) -> Terrain:
    return Terrain(world.tiles, world.level.columns, world.level.rows)


@inlined
def prefetch_surroundings(world: World) -> None:
    prefetch_window(terrain_of(world), world.state.hero.x)
    prefetch(world.gems, world.state.next_gem)
    prefetch(world.gems_taken, world.state.next_gem)
    for nearby in range(4):
        prefetch(world.beetles, world.state.first_awake + nearby)
