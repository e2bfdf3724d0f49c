"""Runs compiled loops on plain threads. Numba's own `prange` kills forked workers."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise
from typing import TypeVar

Result = TypeVar("Result")


def in_parallel(work: Callable[[slice], Result], length: int, threads: int) -> list[Result]:
    """Splits range(length) evenly. A part always goes to the same thread, whose cache holds it."""
    bounds = [length * part // threads for part in range(threads + 1)]
    futures = [
        worker.submit(work, slice(*part))
        for worker, part in zip(_workers(os.getpid(), threads), pairwise(bounds), strict=True)
    ]
    wait(futures)
    return [future.result() for future in futures]


@cache
def _workers(process_id: int, count: int) -> list[ThreadPoolExecutor]:
    """For each process its own: a forked child inherits a pool, but not its threads."""
    return [
        ThreadPoolExecutor(1, "grovegym", _take_cores, (index, count)) for index in range(count)
    ]


def _take_cores(index: int, count: int) -> None:
    """Each worker gets its share of the cores. Linux would often wake two on the same one."""
    if sys.platform == "linux" and len(cores := sorted(os.sched_getaffinity(0))) >= count:
        os.sched_setaffinity(0, cores[index::count])
