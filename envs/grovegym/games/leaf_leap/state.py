"""Leaf Leap's records. Lengths are in px, speeds in px/s, and y points down."""

import numpy as np

from grovegym.engine.hardware import prefetch
from grovegym.engine.heap import Entry
from grovegym.engine.jit import inlined
from grovegym.engine.records import Array, Float32, Int8, Int16, Int32, Record
from grovegym.engine.world import BaseWorld, OwnOrShared, Shared
from grovegym.games.leaf_leap.rules import LeafLeapRules
from grovegym.platformer.terrain import Terrain, hash_terrain, prefetch_window

TICKS_PER_SECOND = 120
DT = 1 / TICKS_PER_SECOND
HERO_WIDTH, HERO_HEIGHT = 22, 28
BEETLE_WIDTH, BEETLE_HEIGHT = 26, 18
VIEW_WIDTH, VIEW_HEIGHT = 800, 448
PIT_DEPTH = 60  # below the level, at which a fall costs a life
NONE = -1  # in place of an index
FIRST_GEM = 64  # among subgoals, gem n is FIRST_GEM + n, and key n is n
PLATFORM_PASSES = 32  # the bit of World.nearby for a cell that a moving platform goes through

Rules = LeafLeapRules  # in kernels, a record of its numbers


class Place(Record):
    column: Int16
    row: Int16


class Journey(Record):
    """What a level's time limit allows for."""

    tiles: Int32
    ladder_tiles: Int32
    springs: Int32
    waiting: float  # s, for the round trip of every platform and wasp


class Level(Record):
    columns: int
    rows: int
    start_x: float
    start_y: float
    flag_column: int
    flag_row: int
    pole_top: float  # the heights between which the flag can be touched
    pole_foot: float
    gem_count: int
    beetle_count: int
    subgoal_count: Int16
    key_count: Int8
    door_count: Int8
    mover_count: Int16
    theme: Int16  # chooses a quest's colours; 0 for the original's
    journey: Journey


class Config(Record):
    rules: Rules
    lowest_difficulty: int
    highest_difficulty: int
    campaign: bool
    generated: bool
    shortcuts: bool
    has_moves: bool  # any of those in `moves/`
    gems_needed: Int32  # as a number, whatever the rule says
    is_unguided: bool
    tests_memory: bool
    is_searched: bool  # a search's copy: its route pays nothing, and its beetles may lag


class Body(Record):
    x: float  # top left
    y: float
    vx: float
    vy: float


class Hero(Body):
    on_ground: bool
    jump_held: bool
    is_sliding: bool  # down a wall
    wall: Int8  # the side on which it could jump off one: -1, 0 for neither, or 1
    air_jumps: Int32  # left in this flight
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
    is_on_slope: bool  # and its last step there was a plain one
    top_row: Int16  # it stays between these rows, once it is settled
    bottom_row: Int16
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


class Mover(Record):
    """A moving platform or a wasp. Where it is depends on the time alone."""

    left: float  # a box around all that it sweeps
    right: float
    top: float
    bottom: float
    width: float
    is_wasp: bool
    stride: float  # px a tick
    length: float  # of its track
    start: float  # how far along that it begins
    first_corner: Int32
    corner_count: Int16
    home_corner: Int16  # of those, the one that it starts at


class Corner(Record):
    """Of a track: where the mover's top left is there, and which way it goes on."""

    x: float
    y: float
    heading_x: float
    heading_y: float
    start: float  # how far along the track this corner is, and the next
    end: float


class Area(Record):
    """The cells around a door or a key."""

    left: Int16
    right: Int16
    top: Int16
    bottom: Int16
    is_found: bool


class Survey(Record):
    """What the route knows of a cell."""

    lift: Float32  # tiles that the hero could still rise from here
    glide: Float32  # and fly sideways
    bits: Int8


class Room(Record):
    """A place in a quest's grid. Only its generator reads these."""

    role: int
    parent: int  # the room through which it is reached, or NONE
    depth: int  # rooms from the start
    number: int  # of the key that it holds
    door: int  # in the way from its parent, or NONE
    left: int  # its first column
    width: int
    floor: int  # the row that the hero stands on
    height: int  # rows of air
    climbs_on_the_left: bool  # a way to the room above is at that end


class Pieces(Record):
    """What changes only in a level with pieces."""

    climb: int  # the key held: -1 up, 0 neither, 1 down
    platform: int  # that the hero rides, or NONE
    clock_start: int  # the tick on which the movers were at their starts
    keys_taken: int  # a bit for each
    doors_opened: int
    keys_held: int
    checkpoint: int  # the last one touched, as an index into the tiles, or NONE
    is_climbing: bool
    is_thrown: bool  # by a spring, and still rising
    has_stood: bool  # on a safe spot
    is_dropping_in: bool  # from the start of a test of memory, and it takes no keys until it lands
    action_on_landing: Int8  # the keys that are held meanwhile, which no observation shows


class State(Record):
    hero: Hero
    clearing: Clearing
    lives: int
    number: int  # of the level, which is its difficulty
    levels_cleared: int
    furthest_x: float
    far_from_goal_x: float  # left of this, the hero cannot win, and the reward is for going right
    camera_x: float  # the left edge of the view
    last_camera_x: float  # these two follow from the level, which is slower to read on each tick
    pit_y: float  # below this, the hero has fallen out
    coasts_at: int  # the first tick on which `coasting` may try again
    next_gem: int  # the first that is not behind the hero
    gemless_left: float  # while the hero's centre is between these, no gem is within reach
    gemless_right: float
    first_awake: int  # the beetles near enough to matter
    end_awake: int
    first_drawn: int  # those within a frame's width
    end_drawn: int
    awake_x: float  # where the hero was when they were chosen
    subgoal: int  # of the route
    nearest: float  # the least that has been left of that subgoal, in tiles
    gems_left: Int32  # until it has as many as are needed
    sought_gem: Int32  # the one to head for meanwhile
    pieces: Pieces


class World(BaseWorld):
    config: Shared[Config]
    state: State

    # The level is shared if it came from a file, and each env's own if it is generated.
    level: OwnOrShared[Level]
    tiles: OwnOrShared[Array[Int8]]
    gems: OwnOrShared[Array[Place]]  # left to right
    beetle_homes: OwnOrShared[Array[Place]]  # left to right

    # Only in a level that needs them. The first three lie as the tiles do.
    nearby: OwnOrShared[Array[Int8]]  # bits for what is near each cell
    route_left: OwnOrShared[Array[Float32]]  # [subgoal, cell]: tiles to go
    route_move: OwnOrShared[Array[Int8]]  # [subgoal, cell]: the way on, as an index into STEPS
    subgoals: OwnOrShared[Array[Int32]]  # the keys and gems to fetch, in order; then NONE, the goal
    tile_features: OwnOrShared[Array[Int8]]  # as an agent sees the tiles, with a wider border
    doors: OwnOrShared[Array[Area]]
    keys: OwnOrShared[Array[Area]]
    movers: OwnOrShared[Array[Mover]]
    corners: OwnOrShared[Array[Corner]]

    gems_taken: Array[bool]
    beetles: Array[Beetle]
    stand_ins: Array[Beetle]  # zeros, but while a beetle that sleeps is drawn

    # Working memory, only where quests are generated.
    rooms: Array[Room]
    survey: Array[Survey]
    heap: Array[Entry]


@inlined
def terrain_of(world: World) -> Terrain:
    return Terrain(world.tiles, world.level.columns, world.level.rows)


@inlined
def content_hash(world: World) -> np.uint64:
    return hash_terrain(terrain_of(world))


@inlined
def prefetch_surroundings(world: World) -> None:
    prefetch_window(terrain_of(world), world.state.hero.x)
    prefetch(world.gems, world.state.next_gem)
    prefetch(world.gems_taken, world.state.next_gem)
    for nearby in range(4):
        prefetch(world.beetles, world.state.first_awake + nearby)
