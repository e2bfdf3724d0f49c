"""A fingerprint of everything that compiling a function depends on."""

import hashlib
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType

import numpy as np

_LIBRARIES = {"builtins", "math", "numba", "numpy", "typing"}


def code_digest(function: object) -> str:
    """Changes with the code or constants of `function` and of all that it calls, in any file."""
    text = "\n".join(_describe(function, (), set()))
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _describe(value: object, names: tuple[str, ...], seen: set[object]) -> Iterator[str]:
    """`names` are those that the referring code uses, and so the ones that count in a module."""
    if isinstance(value, FunctionType):
        if value not in seen and not _in_library(value.__module__):
            seen.add(value)
            yield from _describe_function(value, seen)
    elif isinstance(value, ModuleType):
        if (value, names) not in seen and not _in_library(value.__name__):
            seen.add((value, names))
            yield from _describe_members(vars(value), names, seen)
    elif isinstance(value, CodeType):
        yield value.co_code.hex() + repr(value.co_names)
        yield from _describe(value.co_consts, names, seen)
    elif isinstance(value, tuple):
        yield repr(getattr(value, "_fields", len(value)))
        for item in value:
            yield from _describe(item, names, seen)
    elif isinstance(value, np.ndarray):
        yield f"{value.dtype}{value.shape}{value.tobytes().hex()}"
    elif isinstance(value, type):
        yield value.__name__ + repr(getattr(value, "_fields", ""))  # a NamedTuple's or a World's
    elif isinstance(value, int | float | str | np.generic | np.dtype):
        yield repr(value)


def _describe_function(function: FunctionType, seen: set[object]) -> Iterator[str]:
    names = tuple(_names_in(function.__code__))
    captured = tuple(cell.cell_contents for cell in function.__closure__ or ())
    yield from _describe((function.__code__, function.__defaults__, captured), names, seen)
    yield from _describe_members(function.__globals__, names, seen)


def _describe_members(
    members: dict[str, object], names: tuple[str, ...], seen: set[object]
) -> Iterator[str]:
    for name in names:
        if name in members:
            yield from _describe(members[name], names, seen)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _in_library(module: str) -> bool:
    return module.partition(".")[0] in _LIBRARIES
