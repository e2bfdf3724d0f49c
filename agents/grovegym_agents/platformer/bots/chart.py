"""A level's chart: the places where the hero can stand, and where each move from them ends."""

import numpy as np

from grovegym.engine.jit import kernel
from grovegym.engine.records import Array, Float32, Int16, Int32, Record
from grovegym.engine.world import BaseWorld, Shared
from grovegym.platformer.terrain import cell_of
from grovegym_agents.platformer.bots.moves import Move, Pace
from grovegym_agents.platformer.solver.loops import Pose, hash_with

NOWHERE, IN_HARM, AT_GOAL = -1, -2, -3  # in place of an index into the places


class Place(Record):
    """A cell, with the keys and doors as they are, and whatever carries or has thrown the hero."""

    key: np.uint64
    stage: np.uint64  # a hash of the keys and doors
    progress: int  # how many of those are taken or open
    off_centre: Float32  # px, of the state that is kept for it
    is_charted: bool
    is_near_platform: bool
    first_option: Int32
    end_option: Int32


class Option(Record):
    """One move from one place, with an outcome for each run-up."""

    first: Int32
    end: Int32
    unit: Int16  # steps between those run-ups; 0 if the moment does not matter


class Outcome(Record):
    place: Int32
    steps: Int32


class Survey(Record):
    """How thoroughly a chart is made."""

    rarest: int  # move
    run_ups: int
    wait: int  # steps between tries, near a moving platform
    waits: int
    riding_waits: int


class Counts(Record):
    places: int
    options: int
    outcomes: int
    has_goal: bool


class Chart(BaseWorld):
    pace: Shared[Pace]
    survey: Shared[Survey]
    counts: Counts
    moves: Shared[Array[Move]]
    slots: Array[Int32]  # a hash table: 1 + an index into the places
    places: Array[Place]
    options: Array[Option]
    outcomes: Array[Outcome]


@kernel
def stage_code(pose: Pose) -> np.uint64:
    return hash_with(hash_with(np.uint64(1), pose.keys), pose.doors)


@kernel
def key_of(pose: Pose, across: int) -> np.uint64:
    """The hash of the pose's place, or of the place `across` columns to its right."""
    code = hash_with(stage_code(pose), 2 * pose.carrier + pose.on_ground)
    return hash_with(hash_with(code, cell_of(pose.x) + across), cell_of(pose.y))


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
