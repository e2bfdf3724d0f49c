"""Which way this process compiles."""

import logging
import multiprocessing
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any, Protocol, cast

import numba

from grovegym.engine.compiler.layout import Field
from grovegym.engine.compiler.notices import Compilation

TESTED_NUMBAS = ("0.68.1",)  # add one only after `make test` has passed with it


class Compiler(Protocol):
    """What both `plain` and `internals` provide."""

    def register_kernel(self, function: Callable[..., Any], always_inline: bool) -> None: ...
    def register_instruction(self, function: Callable[..., Any], *parameters: int) -> None: ...
    def register_world(self, world: type, fields: Mapping[str, Field]) -> None: ...
    def entry(self, function: Callable[..., Any], compilation: Compilation) -> Any: ...


FORCE_PLAIN = "GROVEGYM_PLAIN_NUMBA"
_is_forced = os.environ.get(FORCE_PLAIN, "") not in ("", "0")
WAY = "plain" if _is_forced or numba.__version__ not in TESTED_NUMBAS else "internals"
COMPILER = cast(Compiler, import_module(f"{__package__}.{WAY}"))
IS_INTERPRETED = bool(numba.config.DISABLE_JIT)
CHECKS_BOUNDS = bool(numba.config.BOUNDSCHECK)

# A fork waits for another thread's compile, or the child would find Numba's lock held for ever.
with suppress(ImportError, AttributeError):  # a Numba that has moved its lock; Windows
    from numba.core.compiler_lock import global_compiler_lock as _lock

    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


def describe_way() -> str:
    """Which Numba is in use, and how, for a person."""
    if IS_INTERPRETED:
        how = "not compiling, since NUMBA_DISABLE_JIT is set"
    elif WAY == "internals":
        how = "the fast path, through its internals"
    elif _is_forced:
        how = f"the slower plain path, since {FORCE_PLAIN} is set"
    else:
        how = f"the slower plain path, since the fast one needs numba=={TESTED_NUMBAS[-1]}"
    return f"Numba {numba.__version__}: {how}"


@cache
def warn_of_the_plain_way() -> None:
    """Once, and not again in each worker process. Nothing is said to a user who chose it."""
    if (
        WAY == "plain"
        and not _is_forced
        and multiprocessing.current_process().name == "MainProcess"
    ):
        logging.getLogger("grovegym").warning(
            "%s. Results are the same. %s=1 hides this note.", describe_way(), FORCE_PLAIN
        )
