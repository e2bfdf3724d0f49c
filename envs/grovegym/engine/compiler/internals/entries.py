"""Entries from Python into compiled code, which load from the cache without Numba's compiler."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from grovegym.engine.compiler.cache import CacheFiles, announce_compiling

# Without Numba's runtime nothing can allocate, and no loop counts references.
# No fastmath: results must match the originals to the last bit.
_FLAGS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class _QuickCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any], files: CacheFiles) -> None:
        super().__init__(function)
        self._files = files

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports its whole compiler, which is a third of the start-up."""
        rtsys.initialize(context)
        with suppress(OSError):
            loaded = self._load_overload(signature, context)
            # Two processes that save different signatures at once can cross the index.
            if loaded and loaded.signature.args == tuple(signature):
                return loaded
        announce_compiling()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # such as a full disk
            self._save_overload(signature, result)
            self._files.seal()


def entry(function: Callable[..., Any], files: CacheFiles | None) -> Any:
    dispatcher = numba.njit(nogil=True, **_FLAGS)(function)
    if files is not None:
        dispatcher._cache = _QuickCache(function, files)
    return dispatcher
