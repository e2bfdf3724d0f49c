"""Caches each kernel's code on disk, so that no other loop or process lowers it again.

A file is named after all that decides the code. So is the kernel's symbol, which lets code from
different processes be linked together.
"""

import hashlib
import pickle
import re
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

from numba import config, types

from grovegym.engine.compiler.cache import cache_folder, platform_tag
from grovegym.engine.compiler.digest import KERNELS, SEPARATE, CodeDigest
from grovegym.engine.compiler.layout import WorldType

UNNAMED = "unnamed"  # begins the symbol of a kernel whose code cannot be told from its source


class Subroutine(NamedTuple):
    """A kernel, lowered for one set of argument types."""

    symbol: str
    returns: Any  # Numba's type
    bitcode: bytes  # as Numba wrote it. It only declares the kernels that it calls.
    callees: tuple[str, ...]  # their symbols
    is_separate: bool
    suits_any_target: bool  # no helper in it has been optimised for this processor


SUBROUTINES: dict[str, Subroutine] = {}  # this process's, by symbol. Their callees are here too.
_OPEN_COMPILES: list[None] = []


@cache
def digest_of(function: Callable[..., Any]) -> CodeDigest | None:
    """None if its code cannot be told from its source. Call it inside `one_compile`."""
    with suppress(TypeError):
        return digest if (digest := CodeDigest(function)).is_complete else None
    return None


@contextmanager
def one_compile() -> Iterator[None]:
    """Digests hold until the outermost of these ends. After that, a global may change."""
    _OPEN_COMPILES.append(None)
    try:
        yield
    finally:
        _OPEN_COMPILES.pop()
        if not _OPEN_COMPILES:
            digest_of.cache_clear()


def symbol_of(function: Callable[..., Any], argument_types: tuple[Any, ...], inline: bool) -> str:
    """Its last part changes with an edit, and the rest tells it from the other kernels."""
    digest, described = digest_of(function), [_describe(each) for each in argument_types]
    name = re.sub(r"\W", "", function.__name__, flags=re.ASCII)
    if digest is None or None in described:
        return f"{UNNAMED}.{name}.{uuid.uuid4().hex}"
    settings = bool(config.BOUNDSCHECK), config.DEBUGINFO_DEFAULT, inline
    use = _name_of(function), described, settings
    return f"{name}.{hashlib.sha256(repr(use).encode()).hexdigest()[:16]}.{digest}"


def _name_of(value: Any, within: tuple[Any, ...] = ()) -> object:
    """Tells apart the closures that one factory builds for different games."""
    if isinstance(value, tuple):
        return [_name_of(item, within) for item in value]
    if not isinstance(value, FunctionType) or value in within:
        is_literal = isinstance(value, int | float | str)
        return value if is_literal else getattr(value, "__qualname__", None)
    cells = [_name_of(cell.cell_contents, (*within, value)) for cell in value.__closure__ or ()]
    return value.__module__, value.__qualname__, value in SEPARATE, cells


def _describe(kind: Any) -> str | None:
    """A type's name, and what the name leaves out. None if that is not known."""
    if isinstance(kind, types.BaseTuple):
        items = [_describe(item) for item in kind]
        named = getattr(kind, "instance_class", tuple)
        whole = named.__module__, named.__qualname__, getattr(kind, "fields", ()), items
        return None if None in items else repr(whole)
    if isinstance(kind, WorldType):
        return f"{kind}{kind.fields}"
    if isinstance(kind, types.Function) and kind.typing_key in KERNELS:
        return str(digest) if (digest := digest_of(kind.typing_key)) else None
    plain = types.Number, types.Boolean, types.NoneType, types.Record, types.Array
    return str(kind) if isinstance(kind, plain) else None


def load(symbol: str) -> Subroutine | None:
    """None unless it and all that it calls are whole."""
    cached = None if symbol in SUBROUTINES else read(symbol)
    is_for_wasm = config.OPT == 0
    if cached and (cached.suits_any_target or not is_for_wasm) and all(map(load, cached.callees)):
        SUBROUTINES[symbol] = cached
    return SUBROUTINES.get(symbol)


def read(name: str) -> Any:
    """What was saved under that name, or None."""
    if folder := _folder():
        with suppress(OSError, zlib.error, ImportError, AttributeError):  # zlib has a checksum
            return pickle.loads(zlib.decompress((folder / name).read_bytes()))
    return None


def save(name: str, code: object) -> None:
    """Deletes its earlier versions, whose names differ only in their last parts."""
    if f"{UNNAMED}." not in name and (folder := _folder()):
        with suppress(OSError, pickle.PicklingError, AttributeError):  # or it returns a local class
            folder.mkdir(exist_ok=True)
            for earlier in folder.glob(f"{name.rpartition('.')[0]}.*"):
                earlier.unlink(missing_ok=True)
            (folder / name).write_bytes(zlib.compress(pickle.dumps(code), level=1))


@cache
def _folder() -> Path | None:
    with suppress(RuntimeError):
        return cache_folder(load) / f"kernels.{platform_tag()}"
    return None
