"""Compiles a kernel only as far as unoptimised LLVM code, to be linked into a loop.

Numba's own `register_jitable` optimises every function and turns it into machine code, and does so
again in each caller. Doing that once, for the whole loop, takes a third of the time.
"""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from grovegym.engine.compiler.digest import named_after_code


class _UnoptimisedLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _ShortLoopLibrary(_UnoptimisedLibrary):
    """LLVM prepares every loop for thousands of rounds, which slows one that makes only a few."""

    def add_ir_module(self, module: ir.Module) -> None:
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
        super().add_ir_module(module)


def register_kernel(function: Callable[..., Any], always_inline: bool) -> None:
    parameters = inspect.signature(function)

    @cache
    def compile_for(argument_types: tuple[Any, ...]) -> Any:
        flags = compiler.Flags()
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        flags.nrt, flags.error_model, flags.forceinline = False, "numpy", always_inline
        target = cpu_target.target_context
        library_type = _ShortLoopLibrary if always_inline else _UnoptimisedLibrary
        library = library_type(target.codegen(), function.__name__)
        named = named_after_code(function)
        return compiler.compile_extra(
            cpu_target.typing_context, target, named, argument_types, None, flags, {}, library
        )

    class Call(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, given: tuple[Any, ...], named: dict[str, Any]) -> Any:
            arguments = parameters.bind(*given, **named).args
            if len(arguments) < len(parameters.parameters):
                raise TypeError(f"{function.__name__}: a kernel's arguments have no defaults")
            result = compile_for(tuple(map(types.unliteral, arguments)))
            return result.signature.replace(pysig=parameters)

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result = compile_for(signature.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, arguments)

    infer_global(function, types.Function(Call))
    lower_builtin(function, types.VarArg(types.Any))(call)
