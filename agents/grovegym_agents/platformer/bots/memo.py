"""Remembers where moves have ended, so that a chart plays only those that could end elsewhere.

A move ends as it did before if the hero starts alike and the cells around its path are the same.
That holds for most moves after an edit to the level, and with other keys in hand.
"""

import threading
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.jit import kernel
from grovegym.engine.records import Array, Bytes, Int16, Int32, Record
from grovegym.engine.world import BaseWorld, Packer
from grovegym.platformer.pieces import DOOR, KEY
from grovegym_agents.platformer.bots.chart import NOWHERE, Outcome, Stance, Tried
from grovegym_agents.platformer.bots.sandbox import Path
from grovegym_agents.platformer.solver.course import Course
from grovegym_agents.platformer.solver.grid import locate
from grovegym_agents.platformer.solver.loops import hash_with

# About 60 MB for each memo, of which the system provides only the part that is used.
MOST_ATTEMPTS, MOST_ARRIVALS = 2**17, 2**20
MOST_RUN_UPS = 128  # as many as an option can count
BYTES_KEPT = 3 * 2**26  # a report tries up to nine other rules before its edits
PART_USED_PAGES = 6 * 2**20  # bytes; the system may provide each array 2 MB at a time
CONTENT, PLATFORMS, LOCKS = range(3)  # the planes of `cell_sums`

Sums = NDArray[np.uint64]


class Arrival(Record):
    """Of one run-up."""

    outcome: Outcome  # with NOWHERE for any place
    stage_change: np.uint64  # the bits in which its stage differs from the start's
    stance: Stance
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
    played: int  # of those; the others are copies
    arrivals: int
    was_full: bool


class Memo(BaseWorld):
    counts: Counts
    slots: Array[Int32]  # a hash table: 1 + an index into the attempts. A key may have several.
    attempts: Array[Attempt]
    arrivals: Array[Arrival]


_kept: dict[Hashable, tuple[Bytes, int]] = {}  # each with the bytes that it uses
_lock = threading.Lock()


@contextmanager
def memos(physics: Hashable) -> Iterator[tuple[Bytes, Bytes, Bytes]]:
    """The memory of a new memo, that of an earlier one to read, and their layout.

    `physics` tells apart all that can change a move, but for the cells. The new memo replaces the
    earlier one only if that had under half of its moves. So an unedited level's memo stays, and
    serves every edit.
    """
    packer = Packer(Memo)
    packer.reserve(slots=2 * MOST_ATTEMPTS, attempts=MOST_ATTEMPTS, arrivals=MOST_ARRIVALS)
    layout, size = packer.build()
    with _lock:
        earlier = _kept.get(physics, (np.zeros(size, np.uint8), 0))
    yield (memory := np.zeros(size, np.uint8)), earlier[0], layout
    memo = Memo(memory, layout)
    share = max(memo.counts.attempts / MOST_ATTEMPTS, memo.counts.arrivals / MOST_ARRIVALS)
    used = size if memo.counts.was_full else round(share * size) + PART_USED_PAGES
    is_unlike = 2 * memo.counts.played > memo.counts.attempts
    with _lock:
        _kept.pop(physics, None)
        _kept[physics] = (memory, used) if is_unlike else earlier
        while sum(used for _, used in _kept.values()) > BYTES_KEPT:
            del _kept[next(iter(_kept))]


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
        counts.attempts = counts.played = counts.arrivals = 0
        counts.was_full = True
        for slot in range(len(memo.slots)):
            memo.slots[slot] = 0
    attempt = memo.attempts[counts.attempts]
    attempt.first = attempt.end = counts.arrivals
    return attempt


@kernel
def enclose(attempt: Attempt, sums: Sums, path: Path, reach: float) -> None:
    """Gives it the box of all the cells within `reach` px of the path's."""
    grid = sums[0, 1:, 1:]
    attempt.left, attempt.top = locate(grid, path.left - reach, path.top - reach)
    attempt.right, attempt.bottom = locate(grid, path.right + reach, path.bottom + reach)


@kernel
def copy_attempt(source: Memo, index: int, target: Memo) -> None:
    """As the target's open attempt."""
    attempt, original = open_attempt(target), source.attempts[index]
    target.attempts[target.counts.attempts] = original
    attempt.first = attempt.end = target.counts.arrivals
    for arrival in range(original.first, original.end):
        target.arrivals[attempt.end] = source.arrivals[arrival]
        attempt.end += 1


@kernel
def remember(memo: Memo, sums: Sums, code: np.uint64, tried: Tried) -> int:
    """Keeps the open attempt, and returns its index."""
    attempt = memo.attempts[memo.counts.attempts]
    attempt.key = hash_with(code, tried.clock) if _sum_in(sums, PLATFORMS, attempt) else code
    attempt.digest, slot = _digest_of(sums, attempt, tried.stage), _first_slot(memo, attempt.key)
    while memo.slots[slot]:
        slot = (slot + 1) % len(memo.slots)
    memo.slots[slot] = memo.counts.attempts = memo.counts.attempts + 1
    memo.counts.arrivals = attempt.end
    return memo.counts.attempts - 1
