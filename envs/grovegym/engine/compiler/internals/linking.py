"""Links kernels into a loop, and optimises the whole."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from llvmlite import binding
from numba import config
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target

from grovegym.engine.compiler.internals.kernel_cache import SUBROUTINES, read, save

Parts = dict[str, Any]  # separate kernels' machine code, by symbol, each after those that it calls

_LOADED: dict[str, JITCodeLibrary] = {}


class Linked:
    """Stands in for Numba's library of a kernel, with all that the kernel calls."""

    _reload_init: frozenset[Any] = frozenset()

    def __init__(self, symbol: str) -> None:
        self.name = symbol

    def _ensure_finalized(self) -> None:
        pass

    def _get_module_for_linking(self) -> binding.ModuleRef:
        """For a function that Numba compiles its own way, such as a user's helper."""
        symbols = _reached_from(self.name)
        module, *others = (binding.parse_bitcode(SUBROUTINES[each].bitcode) for each in symbols)
        for other in others:
            module.link_in(other)
        for symbol in symbols:
            module.get_function(symbol).linkage = "linkonce_odr"
        return module


class LoopLibrary(JITCodeLibrary):  # type: ignore[misc]
    """The machine code of a loop, or of a separate kernel."""

    def __init__(self, name: str) -> None:
        super().__init__(cpu_target.target_context.codegen(), name)
        self.enable_object_caching()
        self.parts: Parts = {}
        self._symbols: list[str] = []

    def add_linking_library(self, library: Any) -> None:
        if not isinstance(library, Linked):
            super().add_linking_library(library)
        elif library.name not in self._symbols:
            self._symbols.append(library.name)

    def _optimize_functions(self, module: binding.ModuleRef) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """Without Numba's first round, which serves only to prune reference counts."""
        module, symbols = self._final_module, self._symbols
        for symbol in symbols:
            subroutine = SUBROUTINES[symbol]
            if subroutine.is_separate and symbol != self.name:
                self.parts |= _parts_of(symbol)
            else:
                module.link_in(binding.parse_bitcode(subroutine.bitcode))
                symbols += [each for each in subroutine.callees if each not in symbols]
        for function in module.functions:
            is_callee = function.name in symbols or function.linkage == binding.Linkage.linkonce_odr
            if is_callee and function.name != self.name and not function.is_declaration:
                function.linkage = "internal"  # so that LLVM may change its signature
        passes, builder = self._codegen._module_pass_manager()
        passes.run(module, builder)


@cache
def _parts_of(symbol: str) -> Parts:
    """They are loaded too."""
    name = f"code{int(config.OPT)}-{symbol}"
    if parts := read(name):
        load_parts(parts)
        return dict(parts)
    library = LoopLibrary(symbol)
    library.add_linking_library(Linked(symbol))
    library.finalize()
    _LOADED[symbol] = library
    save(name, parts := library.parts | {symbol: library.serialize_using_object_code()})
    return parts


def load_parts(parts: Mapping[str, Any]) -> None:
    for symbol, code in parts.items():
        if symbol not in _LOADED:
            _LOADED[symbol] = cpu_target.target_context.codegen().unserialize_library(code)


def prepare_parts(symbol: str) -> None:
    """Caches the machine code of the separate kernels that a kernel calls."""
    for each in filter(lambda each: SUBROUTINES[each].is_separate, _reached_from(symbol)):
        _parts_of(each)


def _reached_from(symbol: str) -> list[str]:
    symbols = [symbol]
    for each in symbols:
        symbols += [callee for callee in SUBROUTINES[each].callees if callee not in symbols]
    return symbols
