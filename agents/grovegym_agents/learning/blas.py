"""Keeps small matrix products on the calling thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


@cache
def _libraries() -> list[Any]:
    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's threads spin as they wait for each other, which is several times slower on busy cores.

    The setting is the whole process's. Unlike threadpoolctl's own `limit`, this never restores a
    count of 1, so threads whose blocks overlap cannot leave it changed.
    """
    changed = [(each, count) for each in _libraries() if (count := each.num_threads) != 1]
    for library, _ in changed:
        library.set_num_threads(1)
    try:
        yield
    finally:
        for library, count in changed:
            library.set_num_threads(count)
