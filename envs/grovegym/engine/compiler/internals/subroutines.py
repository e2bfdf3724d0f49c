"""Compiles a kernel only as far as LLVM code, to be linked into a loop.

Numba's own `register_jitable` optimises every function and turns it into machine code, and does so
again in each caller. Here that is done once, for the whole loop.
"""

import dis
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from itertools import pairwise
from types import CodeType
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, compiler, typed_passes, untyped_passes
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_machinery import register_pass
from numba.core.funcdesc import ExternalFunctionDescriptor
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.core.targetconfig import ConfigStack
from numba.core.typing.templates import AbstractTemplate, Signature, infer_global
from numba.extending import lower_builtin

from grovegym.engine.compiler import plain
from grovegym.engine.compiler.digest import SEPARATE
from grovegym.engine.compiler.internals.kernel_cache import (
    SUBROUTINES,
    UNNAMED,
    Subroutine,
    digest_of,
    load,
    one_compile,
    save,
    symbol_of,
)
from grovegym.engine.compiler.internals.linking import Linked
from grovegym.engine.compiler.notices import note_lowered

_FLEETING: set[str] = set()  # the symbols of kernels that could not run in another process
_PUT_OFF: list[Callable[[], object]] = []  # only in `lower_last_first`


@register_pass(mutates_CFG=True, analysis_only=False)
class _FieldRewrites(typed_passes.NopythonRewrites):  # type: ignore[misc]
    """Runs only where a field may be named by a string. Its other rewrites are of allocations."""

    _name = "grovegym_field_rewrites"

    def run_pass(self, state: Any) -> bool:
        has_names = any(isinstance(kind, types.StringLiteral) for kind in state.typemap.values())
        return has_names and bool(super().run_pass(state))


class LeanCompiler(compiler.CompilerBase):  # type: ignore[misc]
    """Numba's passes, less those that would change nothing here."""

    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        code = self.state.func_id.code
        idle = [typed_passes.IRLegalization]  # it marks where to drop references: none are counted
        if not any(isinstance(constant, CodeType) for constant in code.co_consts):
            idle.append(untyped_passes.InlineClosureLikes)
        passes.passes = [
            (_FieldRewrites if each is typed_passes.NopythonRewrites else each, purpose)
            for each, purpose in passes.passes
            if each not in idle
        ]
        return [passes]

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        with _raw_helpers(self.state.targetctx.codegen()):
            return super().compile_extra(function)


class _RawLibrary(JITCodeLibrary):  # type: ignore[misc]
    """For code that will be optimised only as part of a loop, such as Numba's own `min`."""

    def add_linking_library(self, library: Any) -> None:
        if library is not rtsys.library:  # Numba adds its runtime to all, and a loop gets it anyway
            super().add_linking_library(library)

    def _optimize_functions(self, module: binding.ModuleRef) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass


@contextmanager
def _raw_helpers(codegen: Any) -> Iterator[None]:
    """A helper that Python can call too, such as a user's own, is optimised as usual."""

    def create_library(name: str) -> Any:
        is_raw = ConfigStack().top().no_cpython_wrapper
        return _RawLibrary(codegen, name) if is_raw else usual(name)

    usual, codegen.create_library = codegen.create_library, create_library
    try:
        yield
    finally:
        codegen.create_library = usual


def _is_raw(library: Any) -> bool:
    if not isinstance(library, _RawLibrary):
        return False
    return all(map(_is_raw, library._linking_libraries))


class _KernelLibrary(_RawLibrary):
    """Collects one kernel's code. Its name is the kernel's symbol."""

    def __init__(self, symbol: str, has_short_loops: bool) -> None:
        super().__init__(cpu_target.target_context.codegen(), symbol)
        self._has_short_loops = has_short_loops
        self._callees: dict[str, None] = {}

    def add_linking_library(self, library: Any) -> None:
        if isinstance(library, Linked):
            self._callees[library.name] = None
        else:
            super().add_linking_library(library)

    def add_ir_module(self, module: ir.Module) -> None:
        module.functions[0].name = self.name
        if self._has_short_loops:
            _mark_loops_as_short(module)
        super().add_ir_module(module)

    def keep(self, returns: Any, is_separate: bool) -> Subroutine:
        module = self._final_module
        for helper in dict.fromkeys(self._linking_libraries):
            module.link_in(helper._get_module_for_linking(), preserve=True)
        for function in module.functions:
            if not function.is_declaration and function.name != self.name:
                function.linkage = "internal"  # Numba's names are unique only within a process
        is_lasting = not (_needs_this_process(module) or _FLEETING.intersection(self._callees))
        subroutine = SUBROUTINES[self.name] = Subroutine(
            self.name,
            returns,
            module.as_bitcode(),
            tuple(self._callees),
            is_separate and is_lasting,
            _is_raw(self),
        )
        if is_lasting:
            save(self.name, subroutine)
        else:
            _FLEETING.add(self.name)
        return subroutine


def _needs_this_process(module: binding.ModuleRef) -> bool:
    """Whether it holds an address, or uses Python's objects through a helper's environment."""
    if any(each.name.startswith("numba.dynamic") for each in module.global_variables):
        return True
    calls_python = any(each.name == "numba_gil_ensure" for each in module.functions)
    return calls_python and "ptr @_ZN08NumbaEnv" in str(module)


def _mark_loops_as_short(module: ir.Module) -> None:
    """LLVM prepares every loop for thousands of rounds, which slows one that makes only a few."""
    hints = [
        module.add_metadata(["llvm.loop.unroll.runtime.disable"]),
        module.add_metadata(["llvm.loop.isvectorized", cgutils.int32_t(1)]),
    ]
    for function in module.functions:
        loops: dict[ir.Block, ir.MDValue] = {}  # by the block that could be its head
        for block in function.blocks:
            loops[block] = loop = ir.MDValue(module, [], str(len(module.metadata)))
            loop.operands = (loop, *hints)
            for target in block.terminator.operands:
                if isinstance(target, ir.Block) and target in loops:
                    block.terminator.set_metadata("llvm.loop", loops[target])


_linked = cache(Linked)  # Numba links a library once, however often it is called


def _lower(
    function: Callable[..., Any], argument_types: tuple[Any, ...], symbol: str, always_inline: bool
) -> Subroutine:
    flags = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt, flags.error_model, flags.forceinline = False, "numpy", always_inline
    library = _KernelLibrary(symbol, has_short_loops=always_inline)
    contexts = cpu_target.typing_context, cpu_target.target_context
    pipeline = LeanCompiler(*contexts, library, argument_types, None, flags, {})
    returns = pipeline.compile_extra(function).signature.return_type
    return library.keep(returns, function in SEPARATE)


def lower_last_first(loop: Callable[..., Any], argument_types: tuple[Any, ...]) -> Subroutine:
    """Fills the kernel cache, roughly in the opposite order to a compile. End the process after."""
    _PUT_OFF[:] = [lambda: None]  # so that it is never empty
    lowered = _lower(loop, argument_types, f"{UNNAMED}.loop", always_inline=False)
    while len(_PUT_OFF) > 1:
        _PUT_OFF.pop()()
    return lowered


def _returns_nothing(function: Callable[..., Any]) -> bool:
    """By its code, since an annotation may be wrong."""
    for before, step in pairwise(dis.get_instructions(function)):
        is_none = before.opname == "LOAD_CONST" and before.argval is None
        if step.opname == "RETURN_VALUE" and (step.is_jump_target or not is_none):
            return False
        if step.opname == "RETURN_CONST" and step.argval is not None:
            return False
    return True


def register_kernel(function: Callable[..., Any], always_inline: bool) -> None:
    if inspect.isgeneratorfunction(function):  # it becomes several functions
        return plain.register_kernel(function, always_inline)
    parameters = inspect.signature(function)

    @cache
    def compile_version(argument_types: tuple[Any, ...], version: str) -> Subroutine:
        symbol = symbol_of(function, argument_types, always_inline)
        lower = partial(_lower, function, argument_types, symbol, always_inline)
        if _PUT_OFF and _returns_nothing(function):  # its caller needs nothing of it yet
            _PUT_OFF.append(lambda: load(symbol) or lower())
            return Subroutine(symbol, types.none, b"", (), False, False)
        subroutine = load(symbol) or lower()
        note_lowered(digest.functions if (digest := digest_of(function)) else [function])
        return subroutine

    def compile_for(argument_types: tuple[Any, ...]) -> Subroutine:
        with one_compile():
            return compile_version(argument_types, str(digest_of(function)))

    class Call(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, given: tuple[Any, ...], named: dict[str, Any]) -> Any:
            arguments = parameters.bind(*given, **named).args
            if len(arguments) < len(parameters.parameters):
                raise TypeError(f"{function.__name__}: a kernel's arguments have no defaults")
            argument_types = tuple(map(types.unliteral, arguments))
            return Signature(compile_for(argument_types).returns, argument_types, None, parameters)

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        symbol, returns, *_ = compile_for(signature.args)
        context.add_linking_libs([_linked(symbol)])
        callee = ExternalFunctionDescriptor(symbol, returns, signature.args)
        return context.call_internal(builder, callee, signature, arguments)

    infer_global(function, types.Function(Call))
    lower_builtin(function, types.VarArg(types.Any))(call)
