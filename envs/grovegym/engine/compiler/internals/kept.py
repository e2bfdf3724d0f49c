"""Keeps each kernel's LLVM code on disk, so that other loops and processes need not lower it again.

A file is named after all that decides the code. So is the kernel's symbol, which lets code from
different processes be linked together.
"""

import hashlib
import pickle
import uuid
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from numba import config, types

from grovegym.engine.compiler.cache import cache_folder, platform_tag
from grovegym.engine.compiler.digest import KERNELS, CodeDigest
from grovegym.engine.compiler.layout import WorldType

_UNNAMED = "unnamed"  # begins the symbol of a kernel whose code cannot be told from its source


class Subroutine(NamedTuple):
    """A kernel, lowered for one set of argument types."""

    symbol: str
    returns: Any  # Numba's type
    bitcode: bytes  # it only declares the kernels that it calls
    callees: tuple[str, ...]  # their symbols


SUBROUTINES: dict[str, Subroutine] = {}  # this process's, by symbol. Their callees are here too.


def symbol_of(
    function: Callable[..., Any], digest: CodeDigest, argument_types: tuple[Any, ...], *flags: bool
) -> str:
    """Its last part changes with an edit, and the rest tells it from the other kernels."""
    described = _describe(types.Tuple(argument_types))
    if not digest.is_complete or described is None:
        return f"{_UNNAMED}.{function.__name__}.{uuid.uuid4().hex}"
    settings = config.BOUNDSCHECK, config.OPT, config.DEBUGINFO_DEFAULT, flags
    closure = str(digest) if function.__closure__ else ""
    use = function.__module__, function.__qualname__, closure, described, settings
    return f"{function.__name__}.{hashlib.sha256(repr(use).encode()).hexdigest()[:16]}.{digest}"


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
        digest = CodeDigest(kind.typing_key)
        return str(digest) if digest.is_complete else None
    plain = types.Number, types.Boolean, types.NoneType, types.Record, types.Array
    return str(kind) if isinstance(kind, plain) else None


def load(symbol: str) -> Subroutine | None:
    """None unless it and all that it calls are whole."""
    if symbol not in SUBROUTINES and (folder := _folder()):
        with suppress(OSError, zlib.error, ImportError, AttributeError):  # zlib has a checksum
            kept = pickle.loads(zlib.decompress((folder / symbol).read_bytes()))
            if all(map(load, kept.callees)):
                SUBROUTINES[symbol] = kept
    return SUBROUTINES.get(symbol)


def save(subroutine: Subroutine) -> None:
    """Deletes its earlier versions."""
    symbol = subroutine.symbol
    if not symbol.startswith(f"{_UNNAMED}.") and (folder := _folder()):
        with suppress(OSError, pickle.PicklingError, AttributeError):  # or it returns a local class
            folder.mkdir(exist_ok=True)
            for earlier in folder.glob(f"{symbol.rpartition('.')[0]}.*"):
                earlier.unlink(missing_ok=True)
            (folder / symbol).write_bytes(zlib.compress(pickle.dumps(subroutine), level=1))


@cache
def _folder() -> Path | None:
    """None with NUMBA_OPT=0, under which `wasm` must see every kernel being lowered."""
    if config.OPT != 0:
        with suppress(RuntimeError):
            return cache_folder(load) / f"kernels.{platform_tag()}"
    return None
