"""A level's chart: the places where the hero can stand, and where each move from them ends."""

import numpy as np

from grovegym.engine.jit import kernel
from grovegym.engine.records import Array, Float32, Int8, Int16, Int32, Record
from grovegym.engine.world import BaseWorld, Shared
from grovegym.platformer.terrain import cell_of
from grovegym_agents.platformer.bots.moves import Move, Pace, wall_held
from grovegym_agents.platformer.solver.loops import Pose, hash_with

NOWHERE, IN_HARM, AT_GOAL = -1, -2, -3  # in place of an index into the places
UNTAKEN, AT_A_PINCH, SAFELY = range(3)  # at a pinch, the hero is then cornered
GEM_BITS = 31


class Place(Record):
    """A cell, with the keys and doors as they are, and whatever holds or has thrown the hero."""

    key: np.uint64
    stage: np.uint64  # a hash of the keys and doors
    progress: int  # how many of those are taken or open
    off_centre: Float32  # px, of the state that is kept for it
    is_charted: bool
    is_near_platform: bool
    is_carried: bool  # by a platform
    reached_from: Int32  # 1 + the latest place from which a move has led here with no wait
    first_option: Int32
    end_option: Int32


class Stance(Record):
    """A place, but for its keys and doors."""

    footing: Int32  # stands for the ground, a wall, a ladder or a platform
    air_jumps: Int32
    column: Int32
    row: Int32


class Option(Record):
    """One move from one place, with an outcome for each run-up, and so again for each form."""

    first: Int32
    move: Int16  # NOWHERE for a ride on a platform
    run_ups: Int8
    forms: Int8  # 0 if the moment does not matter


class Outcome(Record):
    place: Int32
    way: Float32  # px that running would have covered in its time
    is_cornered: bool
    first_gem: Int16  # of those that it takes, where gems are needed
    gems: Int32  # a bit for that one, and for each of the next GEM_BITS - 1


class Survey(Record):
    """How thoroughly a chart is made."""

    rarest: int  # move
    is_careful: bool  # it has the forms of moves, and knows which landings leave the hero cornered
    is_at_rest: bool  # it tries moves from a standstill; else at the speed at which it got there
    run_ups: int
    plain_run_ups: int  # are enough, if they all end level with the place, and nothing is ahead
    wait: int  # steps between tries, near a moving platform
    waits: int
    riding_waits: int
    reach: float  # px from where a step starts, within which lies all that bears on it
    gems_needed: int
    has_flag: bool


class Tried(Record):
    """The state of the moves that are being tried."""

    place: int
    start: np.uint64  # a hash of the hero's motion, and of the gems that it has
    stage: np.uint64
    wall: int  # the side of one that it is coming down, or 0
    clock: int  # ticks since the platforms set off
    has_waited: bool  # for a platform
    has_gems: bool  # as if it had them all, to see which moves get to the flag


class Counts(Record):
    places: int
    options: int
    outcomes: int
    has_flag: bool  # whether a move gets there
    gems: int  # that some move takes safely


class Chart(BaseWorld):
    pace: Shared[Pace]
    survey: Shared[Survey]
    counts: Counts
    form: Move  # that is being tried
    tried: Tried
    moves: Shared[Array[Move]]
    slots: Array[Int32]  # a hash table: 1 + an index into the places
    places: Array[Place]
    options: Array[Option]
    outcomes: Array[Outcome]
    gems: Array[Int8]  # how each of the level's can be taken, if any are needed


@kernel
def has_goal(chart: Chart) -> bool:
    has_flag = chart.counts.has_flag or not chart.survey.has_flag
    return has_flag and chart.counts.gems >= chart.survey.gems_needed


@kernel
def takes(outcome: Outcome, gem: int) -> bool:
    bit = gem - outcome.first_gem
    return 0 <= bit < GEM_BITS and outcome.gems >> bit & 1 == 1


@kernel
def stage_code(pose: Pose) -> np.uint64:
    return hash_with(hash_with(np.uint64(1), pose.keys), pose.doors)


@kernel
def key_of(pose: Pose, across: int) -> np.uint64:
    """The hash of the pose's place, or of the place `across` columns to its right."""
    column, row = cell_of(pose.x) + across, cell_of(pose.y)
    return key_in(stage_code(pose), footing_of(pose), pose.air_jumps, column, row)


@kernel
def footing_of(pose: Pose) -> int:
    return 8 * pose.carrier + 4 * pose.on_ground + wall_held(pose) + 1


@kernel
def key_in(stage: np.uint64, footing: int, air_jumps: int, column: int, row: int) -> np.uint64:
    return hash_with(hash_with(hash_with(hash_with(stage, footing), air_jumps), column), row)


@kernel
def slot_of(chart: Chart, key: np.uint64) -> int:
    """The hash table's slot that has this key, or else the free slot for it."""
    slot = int(key >> np.uint64(32)) % len(chart.slots)
    while chart.slots[slot] and chart.places[chart.slots[slot] - 1].key != key:
        slot = (slot + 1) % len(chart.slots)
    return slot


@kernel
def find_place(chart: Chart, key: np.uint64) -> int:
    """The index of the place with this key, or NOWHERE."""
    return chart.slots[slot_of(chart, key)] - 1
