"""Runs compiled loops on plain threads. Numba's own `prange` kills forked workers."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise


def in_parallel(work: Callable[[slice], None], length: int, threads: int) -> None:
    """Splits range(length) evenly. The calling thread takes the first part."""
    bounds = [length * part // threads for part in range(threads + 1)]
    own, *others = (slice(start, end) for start, end in pairwise(bounds))
    futures = [_pool(os.getpid(), threads - 1).submit(work, part) for part in others]
    try:
        work(own)
    finally:
        wait(futures)
    for future in futures:
        future.result()


@cache
def _pool(process_id: int, workers: int) -> ThreadPoolExecutor:
    """One per process: a forked child inherits a pool, but not its threads."""
    return ThreadPoolExecutor(workers, "grovegym")
