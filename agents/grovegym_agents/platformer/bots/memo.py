"""Remembers where moves have ended, so that a chart plays only those that could end elsewhere.

A move ends as it did before if the hero starts alike and the cells around its path are the same.
That holds for most moves after an edit to the level, and with other keys in hand.
"""

import threading
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import kernel
from grovegym.engine.records import Array, Bytes, Int16, Int32, Record
from grovegym.engine.world import BaseWorld, Packer
from grovegym.platformer.pieces import DOOR, KEY
from grovegym_agents.platformer.bots.chart import NOWHERE, Outcome, Spot, Tried
from grovegym_agents.platformer.solver.course import Course
from grovegym_agents.platformer.solver.grid import locate
from grovegym_agents.platformer.solver.loops import hash_with

# About 60 MB for each memo, of which the system provides only the part that is used.
MOST_ATTEMPTS, MOST_ARRIVALS = 2**17, 2**20
MOST_RUN_UPS = 128  # as many as an option can count
MEMOS_KEPT = 3
CONTENT, PLATFORMS, LOCKS = range(3)  # the planes of `cell_sums`

Sums = NDArray[np.uint64]


class Arrival(Record):
    """Of one run-up."""

    outcome: Outcome  # with NOWHERE for any place
    stage_change: np.uint64  # the bits in which its stage differs from the start's
    spot: Spot
    off_centre: float  # as in a Place


class Attempt(Record):
    """One form of a move, with each of its run-ups."""

    key: np.uint64
    digest: np.uint64  # of the cells in this box of the grid, which holds all that it touched
    left: Int16
    right: Int16
    top: Int16
    bottom: Int16
    first: Int32  # arrival
    end: Int32
    is_plain: bool


class Counts(Record):
    attempts: int
    arrivals: int


class Memo(BaseWorld):
    counts: Counts
    slots: Array[Int32]  # a hash table: 1 + an index into the attempts. A key may have several.
    attempts: Array[Attempt]
    arrivals: Array[Arrival]


class Kept(NamedTuple):
    memory: Bytes
    layout: Bytes
    lock: threading.Lock


@lru_cache(MEMOS_KEPT)
def memo_for(physics: object) -> Kept:
    """`physics` tells apart all that can change a move, but for the cells."""
    packer = Packer(Memo)
    packer.reserve(slots=2 * MOST_ATTEMPTS, attempts=MOST_ATTEMPTS, arrivals=MOST_ARRIVALS)
    layout, size = packer.build()
    return Kept(np.zeros(size, np.uint8), layout, threading.Lock())


def cell_sums(course: Course[Any]) -> Sums:
    """[plane, column, row]: summed-area tables, so that any box's digest takes four reads."""
    codes, platforms = course.cell_codes()
    weights = np.random.default_rng(0).integers(2**64, size=codes.shape, dtype=np.uint64) | 1
    is_lock = (course.grid >= DOOR) | (course.grid <= KEY)
    sums = np.zeros((3, codes.shape[0] + 1, codes.shape[1] + 1), np.uint64)
    sums[:, 1:, 1:] = weights * codes.view(np.uint64), platforms, weights * is_lock
    return sums.cumsum(1, out=sums).cumsum(2, out=sums)


@kernel
def _sum_in(sums: Sums, plane: int, box: Attempt) -> np.uint64:
    left, right, top, bottom = box.left, box.right + 1, box.top, box.bottom + 1
    whole = sums[plane, right, bottom] + sums[plane, left, top]
    return np.uint64(whole - sums[plane, left, bottom] - sums[plane, right, top])


@kernel
def _digest_of(sums: Sums, box: Attempt, stage: np.uint64) -> np.uint64:
    return _sum_in(sums, CONTENT, box) + _sum_in(sums, LOCKS, box) * stage


@kernel
def _first_slot(memo: Memo, key: np.uint64) -> int:
    return int(key >> np.uint64(32)) % len(memo.slots)


@kernel
def recall(memo: Memo, sums: Sums, code: np.uint64, tried: Tried) -> int:
    """The index of an attempt that still holds, or NOWHERE. `code` stands for start and move."""
    for key in (code, hash_with(code, tried.clock)):
        slot = _first_slot(memo, key)
        while memo.slots[slot]:
            attempt = memo.attempts[memo.slots[slot] - 1]
            if attempt.key == key and attempt.digest == _digest_of(sums, attempt, tried.stage):
                return memo.slots[slot] - 1
            slot = (slot + 1) % len(memo.slots)
    return NOWHERE


@kernel
def open_attempt(memo: Memo) -> Attempt:
    """One with no arrivals yet. A memo that is full starts afresh."""
    counts = memo.counts
    if counts.attempts == len(memo.attempts) or counts.arrivals + MOST_RUN_UPS > len(memo.arrivals):
        counts.attempts = counts.arrivals = 0
        for slot in range(len(memo.slots)):
            memo.slots[slot] = 0
    attempt = memo.attempts[counts.attempts]
    attempt.first = attempt.end = counts.arrivals
    return attempt


@kernel
def remember(memo: Memo, sums: Sums, code: np.uint64, tried: Tried, path: Any, reach: float) -> int:
    """Keeps the open attempt, which touched nothing further than `reach` px from the path's box."""
    attempt, grid = memo.attempts[memo.counts.attempts], sums[0, 1:, 1:]
    attempt.left, attempt.top = locate(grid, path.left - reach, path.top - reach)
    attempt.right, attempt.bottom = locate(grid, path.right + reach, path.bottom + reach)
    attempt.key = hash_with(code, tried.clock) if _sum_in(sums, PLATFORMS, attempt) else code
    attempt.digest, slot = _digest_of(sums, attempt, tried.stage), _first_slot(memo, attempt.key)
    while memo.slots[slot]:
        slot = (slot + 1) % len(memo.slots)
    memo.slots[slot] = memo.counts.attempts = memo.counts.attempts + 1
    memo.counts.arrivals = attempt.end
    return memo.counts.attempts - 1
