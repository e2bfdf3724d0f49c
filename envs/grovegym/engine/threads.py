"""Runs compiled loops on plain threads. Numba's own `prange` kills forked workers."""

import ctypes
import math
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import pairwise
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.hardware import CACHE_LINE, fetch_and_add
from grovegym.engine.jit import inlined
from grovegym.engine.stopping import POLL_SECONDS, CancelToken

Result = TypeVar("Result")
Claims = NDArray[np.int64]  # a row for each thread's part of the work, on its own cache lines

_NEXT, _END, _BLOCK = range(3)  # the columns of Claims
_BLOCKS_PER_PART = 128
_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def usable_cores() -> int:
    """The cores that this process may run on, or fewer under a CPU quota, as in a container."""
    if sys.platform != "linux":
        return os.cpu_count() or 1
    return min([len(os.sched_getaffinity(0)), *map(math.ceil, _cpu_quotas())])


def _cpu_quotas() -> Iterator[float]:
    """In cores, of this process's cgroup and all above it, under cgroup v2 and v1.

    joblib and dask each read only one of those, and so miss a quota on a systemd slice.
    """
    groups = [("", "/"), ("cpu", "/")]  # a container sees its own group at the root
    with suppress(OSError):
        lines = os.fsdecode(_OWN_CGROUPS.read_bytes()).splitlines()
        groups += [line.partition(":")[2].partition(":")[::2] for line in lines]
    for controllers, path in groups:
        if controllers and "cpu" not in controllers.split(","):
            continue
        files = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        group = Path(path.lstrip("/"))
        for folder in (_CGROUPS / controllers / each for each in [group, *group.parents]):
            with suppress(OSError, ValueError):  # with no quota, v2 has "max" and v1 has -1
                quota, period = map(int, " ".join((folder / f).read_text() for f in files).split())
                if quota > 0 and period > 0:
                    yield quota / period


def split(length: int, threads: int) -> list[slice]:
    bounds = [length * part // threads for part in range(threads + 1)]
    return [slice(*part) for part in pairwise(bounds)]


def unclaimed(length: int, threads: int) -> Claims:
    claims = np.zeros((threads, 2 * CACHE_LINE // 8), np.int64)
    for row, part in zip(claims, split(length, threads), strict=True):
        row[_NEXT], row[_END] = part.start, part.stop
        row[_BLOCK] = length if threads == 1 else max(length // threads // _BLOCKS_PER_PART, 1)
    return claims


@inlined
def claim(claims: Claims, thread: int) -> tuple[int, int]:
    """The next range for a thread to work on, which is empty at the end.

    A thread starts on its own part, which its cache holds. Then it helps the slower ones.
    """
    for turn in range(len(claims)):
        part = claims[(thread + turn) % len(claims)]
        first = fetch_and_add(part, _NEXT, part[_BLOCK])
        if first < part[_END]:
            return first, min(first + part[_BLOCK], part[_END])
    return 0, 0


def in_parallel(work: Callable[[int], Result], threads: int) -> list[Result]:
    """Calls `work` with each thread's number. The caller stands in for the worker on its core."""
    if sys.is_finalizing():  # no other thread will run again
        return [work(thread) for thread in range(threads)]
    inboxes, thread_on_core = _team(os.getpid(), threads)
    own = thread_on_core.get(_current_core(), 0) if thread_on_core else 0
    replies: SimpleQueue[Result | Exception] = SimpleQueue()
    token, others = CancelToken(), list[Result | Exception]()
    for thread, inbox in enumerate(inboxes):
        if thread != own:
            inbox.put((token, work, replies))
    try:
        results = [work(own)]
        while len(others) < threads - 1:
            others.append(_next_reply(replies))
    except BaseException:
        token.is_cancelled = True
        for _ in range(threads - 1 - len(others)):
            _next_reply(replies)
        raise
    for reply in others:
        if isinstance(reply, Exception):
            raise reply
        results.append(reply)
    return results


def _next_reply(replies: SimpleQueue[Result]) -> Result:
    while True:
        try:
            return replies.get(timeout=POLL_SECONDS)
        except Empty:
            continue


@cache
def _team(process_id: int, count: int) -> tuple[list[SimpleQueue[Any]], dict[int, int]]:
    """For each process its own: a forked child inherits the queues, but not the threads.

    Each worker keeps to its share of the cores. Linux would often wake it on the caller's.
    An executor would do, but its futures cost a twentieth of a large batch's step.
    """
    cores = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []
    if len(cores) < count:
        cores = []
    inboxes: list[SimpleQueue[Any]] = [SimpleQueue() for _ in range(count)]
    for thread, inbox in enumerate(inboxes):
        worker = Thread(target=_serve, args=(thread, inbox), name="grovegym", daemon=True)
        worker.start()
        if cores:
            os.sched_setaffinity(cast(int, worker.native_id), cores[thread::count])
    return inboxes, {core: place % count for place, core in enumerate(cores)}


def _serve(thread: int, inbox: SimpleQueue[Any]) -> None:
    while True:
        _answer(thread, *inbox.get())  # in a call, so that an idle worker keeps no batch alive


def _answer(
    thread: int, token: CancelToken, work: Callable[[int], object], replies: SimpleQueue[object]
) -> None:
    try:
        replies.put(token.run(work, thread))
    except Exception as error:
        replies.put(error)


def _current_core() -> int:
    return int(_c_library().sched_getcpu())


@cache
def _c_library() -> ctypes.PyDLL:
    return ctypes.PyDLL(None)  # not CDLL, whose calls would hand the interpreter to a worker
