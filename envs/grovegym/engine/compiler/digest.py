"""A fingerprint of everything that ends up in a function's machine code."""

import dis
import hashlib
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from functools import cache
from pathlib import Path
from types import CodeType, EllipsisType, FunctionType, ModuleType, NoneType
from typing import Any

import numba
import numpy as np

KERNELS: set[object] = set()  # the functions that are known to compile as they are written
SEPARATE: set[object] = set()  # of those, the ones that become machine code of their own
INSTRUCTIONS: dict[object, tuple[int, ...]] = {}  # those that our compiler knows, with parameters

_LIBRARIES = {"_operator", "builtins", "cmath", "llvmlite", "math", "numba", "numpy", "operator"}
_LITERALS = (int, float, complex, str, bytes, slice, NoneType, EllipsisType, np.dtype)


class CodeDigest:
    """Its text changes with the code or constants of a function and all it calls, in any file."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._seen: dict[object, int] = {}
        # False if it reaches a function for which `numba.extending.overload` may have put in
        # other code. That code cannot be found, so the result must not be cached.
        self.is_complete = True
        self._is_in_extension = False
        parts = [_compiler_digest(), *self._function(function)]
        self._text = hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]

    def __str__(self) -> str:
        return self._text

    @property
    def functions(self) -> frozenset[object]:
        """The function, and all that it calls."""
        return frozenset(each for each in self._seen if isinstance(each, FunctionType))

    def _function(self, function: Any) -> Iterator[str]:
        if function in self._seen:
            yield f"function {self._seen[function]}"
            return
        self._seen[function] = len(self._seen)
        code = function.__code__
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        used = {
            "its module": function.__module__,  # which Numba imports to load the cached code
            "its code": code,
            "its linking": function in SEPARATE,
            "its defaults": (function.__defaults__, function.__kwdefaults__),
            **dict(zip(code.co_freevars, cells, strict=True)),
            **_among(function.__globals__, _global_names(code)),
        }
        for name, value in used.items():
            try:
                yield from self._value(value, _all_names(code))
            except _UnknownValueError as error:
                raise TypeError(
                    f"{function.__name__} uses {name}, and a change to {error} would not be "
                    "noticed: use numbers, tuples, arrays, enums and kernels"
                ) from None

    def _value(self, value: Any, names: tuple[str, ...]) -> Iterator[str]:
        """`names` are those that the referring code uses: only they count in a module."""
        if isinstance(value, Enum):
            yield from self._value((type(value), value.name), names)
        elif isinstance(value, np.ndarray | np.generic):
            yield f"{value.dtype}{value.shape}{value.tobytes().hex()}"
        elif isinstance(value, _LITERALS):
            yield repr(value)
        elif isinstance(value, tuple | list | dict | frozenset):
            items = sorted(value, key=repr) if isinstance(value, frozenset) else value
            yield f"{type(value).__name__}{getattr(value, '_fields', len(value))}"
            for item in value.items() if isinstance(value, dict) else items:
                yield from self._value(item, names)
        elif isinstance(value, CodeType):
            yield f"{value.co_code.hex()}{value.co_names}{value.co_varnames}"
            yield from self._value(value.co_consts, names)
        elif isinstance(value, ModuleType):
            yield from self._module(value, names)
        elif _in_library(type(value).__module__) and hasattr(value, "targetoptions"):
            yield from self._jitted(value, names)
        elif _in_library(getattr(value, "__module__", None)) or isinstance(value, np.ufunc):
            yield from self._from_library(value)
        elif isinstance(value, FunctionType) and value in INSTRUCTIONS:
            yield from self._value((value.__code__, INSTRUCTIONS[value]), names)
        elif isinstance(value, FunctionType):
            self.is_complete &= value in KERNELS or self._is_in_extension
            yield from self._function(value)
        elif type(value).__module__.startswith("numba.") and hasattr(value, "__wrapped__"):
            yield from self._intrinsic(value)
        elif isinstance(value, type):
            yield from self._class(value, names)
        else:
            raise _UnknownValueError(f"a {type(value).__name__}")

    def _module(self, module: ModuleType, names: tuple[str, ...]) -> Iterator[str]:
        yield module.__name__
        if not _in_library(module.__name__) and (module, names) not in self._seen:
            self._seen[module, names] = len(self._seen)
            yield from self._value(_among(vars(module), names), names)

    def _jitted(self, helper: Any, names: tuple[str, ...]) -> Iterator[str]:
        """From `numba.njit` or `numba.vectorize`. Signatures count where they were given."""
        is_lazy = getattr(helper, "_can_compile", False)
        signatures = () if is_lazy else getattr(helper, "types", None) or helper.nopython_signatures
        options = sorted(helper.targetoptions.items())
        yield f"{signatures}{options}{getattr(helper, 'locals', '')}"
        yield from self._function(helper.__wrapped__)

    def _intrinsic(self, helper: Any) -> Iterator[str]:
        """It runs in Python while compiling, so the functions that it calls are as written."""
        was_in_extension, self._is_in_extension = self._is_in_extension, True
        yield from self._function(helper.__wrapped__)
        self._is_in_extension = was_in_extension

    def _from_library(self, value: Any) -> Iterator[str]:
        if isinstance(value, numba.types.Type):
            yield repr(value)
        elif callable(value) and hasattr(value, "__name__"):
            yield f"{getattr(value, '__module__', '')}.{value.__name__}"
        else:
            raise _UnknownValueError(f"a {type(value).__name__}")

    def _class(self, kind: type, names: tuple[str, ...]) -> Iterator[str]:
        yield kind.__qualname__
        if issubclass(kind, Enum):
            yield from self._value({key: of.value for key, of in kind.__members__.items()}, names)
        elif hasattr(kind, "_fields"):  # a NamedTuple or a World
            yield repr(kind._fields)
            yield from self._value(getattr(kind, "_field_defaults", None), names)
        elif not issubclass(kind, Exception):
            raise _UnknownValueError(f"the class {kind.__name__}")


class _UnknownValueError(Exception):
    pass


@cache
def _compiler_digest() -> str:
    """Of our own compiler, which writes machine code too."""
    total = hashlib.sha256()
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        total.update(source.read_bytes())
    return total.hexdigest()


def _among(members: dict[str, object], names: Iterable[str]) -> dict[str, object]:
    return {name: members[name] for name in names if name in members}


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


@cache
def _all_names(code: CodeType) -> tuple[str, ...]:
    return tuple(name for each in _nested(code) for name in each.co_names)


@cache
def _global_names(code: CodeType) -> tuple[str, ...]:
    """Without the names of attributes, which may be those of unrelated globals."""
    steps = (step for each in _nested(code) for step in dis.get_instructions(each))
    return tuple(step.argval for step in steps if step.opname == "LOAD_GLOBAL")


def _in_library(module: str | None) -> bool:
    return module is not None and module.partition(".")[0] in _LIBRARIES
