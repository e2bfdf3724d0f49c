"""Compiles with the help of Numba's internals. Imported only on the versions that are tested."""

from grovegym.engine.compiler.internals.entries import entry
from grovegym.engine.compiler.internals.instructions import register_instruction
from grovegym.engine.compiler.internals.subroutines import register_kernel
from grovegym.engine.compiler.internals.worlds import register_world

__all__ = ["entry", "register_instruction", "register_kernel", "register_world"]
