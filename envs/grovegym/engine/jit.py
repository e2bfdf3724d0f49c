"""Marks functions as kernels, and compiles the loops that call them."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from grovegym.engine.compiler.cache import open_cache, platform_tag
from grovegym.engine.compiler.choice import (
    CHECKS_BOUNDS,
    COMPILER,
    IS_INTERPRETED,
    WAY,
    warn_of_the_plain_way,
)
from grovegym.engine.compiler.digest import INSTRUCTIONS, KERNELS, SEPARATE, CodeDigest
from grovegym.engine.compiler.notices import Compilation, subject_of

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Makes a function callable from compiled code. Called from Python it runs interpreted."""
    KERNELS.add(function)
    COMPILER.register_kernel(function, always_inline=False)
    return function


def inlined(function: Function) -> Function:
    """A kernel that is merged into its callers, for those that run on every tick.

    Its loops are compiled for a few rounds: they are not vectorised.
    """
    KERNELS.add(function)
    COMPILER.register_kernel(function, always_inline=True)
    return function


def separate(function: Function) -> Function:
    """A large kernel that several loops call. They share one copy of its machine code."""
    SEPARATE.add(function)
    return kernel(function)


def instruction(*parameters: int) -> Callable[[Function], Function]:
    """A kernel for which the compiler knows machine instructions, by the function's name."""

    def register(function: Function) -> Function:
        INSTRUCTIONS[function] = parameters
        COMPILER.register_instruction(function, *parameters)
        return function

    return register


def compiled(
    function: Function, variant: str = "", sequel: Callable[..., Any] | None = None
) -> Function:
    """An entry from Python into kernels. It compiles at its first call, and is cached on disk.

    Numba's cache misses edits to a callee in another file, so the cache entry is named after a
    digest of all the code and constants that the function reaches. `variant` tells apart the
    closures that one factory builds for different games. `sequel` takes the same arguments, and is
    never run. The kernels that it calls will be needed soon, so a spare core may start on them.
    """
    if IS_INTERPRETED:
        return function
    warn_of_the_plain_way()
    checked = "checked" if CHECKS_BOUNDS else "unchecked"
    family = "_".join(filter(None, [function.__name__, variant, WAY, checked, platform_tag()]))
    digest = CodeDigest(function)
    function.__qualname__ = f"{family}_{digest}"
    files = open_cache(function, family) if digest.is_complete else None
    compilation = Compilation(subject_of(function, variant), files, digest.functions, sequel)
    return cast(Function, COMPILER.entry(function, compilation))
