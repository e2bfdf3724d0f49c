"""How kernels are compiled: Numba's flags and its disk cache."""

import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from grovegym.engine.compiler.digest import code_digest
from grovegym.engine.compiler.subroutines import register_subroutine

Function = TypeVar("Function", bound=Callable[..., Any])

# Without Numba's runtime nothing can allocate, and no loop counts references.
# No fastmath: results must match the originals to the last bit.
_FLAGS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class _QuickCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports its whole compiler, which is a third of the start-up."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: Function) -> Function:
    """Makes a function callable from compiled code. Called from Python it runs interpreted."""
    register_subroutine(function, always_inline=False)
    return function


def inlined(function: Function) -> Function:
    """A kernel that is merged into its callers, for those that run on every tick.

    Its loops are compiled for a few rounds: they are not vectorised.
    """
    register_subroutine(function, always_inline=True)
    return function


def compiled(function: Function, variant: str = "") -> Function:
    """An entry from Python into kernels. It compiles at its first call, and is cached on disk.

    Numba's cache misses edits to a callee in another file, so the cache entry is named after a
    digest of all the code and constants that the function reaches. `variant` tells apart the
    closures that one factory builds for different games.
    """
    if numba.config.DISABLE_JIT:
        return function
    checked = "checked" if numba.config.BOUNDSCHECK else "unchecked"
    family = "_".join(filter(None, [function.__name__, variant, checked]))
    name = function.__qualname__ = f"{family}_{code_digest(function)}"
    dispatcher = numba.njit(nogil=True, **_FLAGS)(function)
    # With no writable cache folder this raises, and the function compiles in every process.
    with suppress(RuntimeError):
        dispatcher._cache = _QuickCache(function)
        if not _keep_only(Path(dispatcher.stats.cache_path), family, name):
            _announce_compiling()
    return cast(Function, dispatcher)


@cache
def _announce_compiling() -> None:
    """Once per process. Unless logging is set up, it shows only where a person is waiting."""
    level = logging.WARNING if sys.stderr and sys.stderr.isatty() else logging.INFO
    logging.getLogger("grovegym").log(level, "Compiling the game. Later runs start from a cache.")


def _keep_only(folder: Path, family: str, name: str) -> bool:
    """Deletes the cache files of a function's earlier versions. True if this one is cached."""
    files = list(folder.glob(f"*.{family}_*.nb?"))
    for file in files:
        if f".{name}-" not in file.name:
            with suppress(OSError):
                file.unlink()
    return any(f".{name}-" in file.name for file in files)
