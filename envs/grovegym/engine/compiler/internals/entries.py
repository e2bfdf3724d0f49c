"""Entries from Python into compiled code, which load from the cache without Numba's compiler."""

import gc
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.runtime import rtsys

from grovegym.engine.compiler.cache import CacheFiles
from grovegym.engine.compiler.internals.helping import helped
from grovegym.engine.compiler.internals.kernel_cache import one_compile
from grovegym.engine.compiler.internals.linking import LoopLibrary, load_parts
from grovegym.engine.compiler.internals.subroutines import LeanCompiler
from grovegym.engine.compiler.notices import Compilation, under_way

# Without Numba's runtime nothing can allocate, and no loop counts references.
# No fastmath: results must match the originals to the last bit.
_FLAGS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
# New objects between garbage collections. With Python's default, those take a tenth of a compile.
_COLLECT_AFTER = 200_000


class _WithParts(CompileResultCacheImpl):  # type: ignore[misc]
    """A loop's file also holds the separate kernels that it calls."""

    def reduce(self, result: Any) -> Any:
        return result.library.parts, super().reduce(result)

    def rebuild(self, context: Any, payload: Any) -> Any:
        load_parts(payload[0])
        return super().rebuild(context, payload[1])


class _QuickCache(FunctionCache):  # type: ignore[misc]
    _impl_class = _WithParts

    def __init__(self, function: Callable[..., Any], files: CacheFiles) -> None:
        super().__init__(function)
        self._files = files

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """Numba's own adds a hash of the pickled closure, which varies from process to process.

        The files' name already has a digest of that.
        """
        return signature, codegen.magic_tuple()

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports its whole compiler, which is a third of the start-up."""
        rtsys.initialize(context)
        with suppress(OSError):
            loaded = self._load_overload(signature, context)
            # Two processes that save different signatures at once can cross the index.
            if loaded and loaded.signature.args == tuple(signature):
                return loaded
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # such as a full disk
            self._save_overload(signature, result)
            self._files.seal()


class _LoopCompiler(LeanCompiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = LoopLibrary(function.__qualname__)
        return super().compile_extra(function)


def entry(function: Callable[..., Any], compilation: Compilation) -> Any:
    dispatcher = numba.njit(nogil=True, pipeline_class=_LoopCompiler, **_FLAGS)(function)
    if compilation.files is not None:
        dispatcher._cache = _QuickCache(function, compilation.files)
    compile_for = dispatcher._compiler.compile  # is called on a miss, under Numba's lock

    def announce_and_compile(*signature: Any) -> Any:
        thresholds = gc.get_threshold()
        gc.set_threshold(thresholds[0] and _COLLECT_AFTER)  # 0 turns collection off
        try:
            with under_way(compilation), one_compile(), helped(function, signature[0], compilation):
                return compile_for(*signature)
        finally:
            gc.set_threshold(*thresholds)

    dispatcher._compiler.compile = announce_and_compile
    return dispatcher
