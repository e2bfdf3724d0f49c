"""Watches over a function's files in Numba's cache, which Numba loads without checking them."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from llvmlite import binding

_SETTING = "CACHE_LOCATOR_CLASSES"
_LOCATORS: list[str] = []


class CacheFiles:
    """`name` is `family`, an underscore and a digest of the code. Numba puts it in file names."""

    def __init__(self, folder: Path, family: str, name: str) -> None:
        self._folder, self._family, self._name = folder, family, name
        self._checksum_file = folder / f"checksum.{name}-all.nbs"
        self._bytes_file = folder / f"bytes.{name}-all.nbc"
        self.was_whole = False

    def prune(self) -> None:
        """Deletes the family's earlier versions, and this one unless it is whole."""
        self.was_whole = self.is_whole()
        for file in self._folder.glob(f"*.{self._family}_*.nb?"):
            if not self.was_whole:
                file.unlink(missing_ok=True)
            elif f".{self._name}-" not in file.name:
                with suppress(OSError):  # a read-only folder
                    file.unlink()

    def seal(self) -> None:
        """Vouches for what Numba has just written. Without that, the next process compiles."""
        with suppress(OSError):
            self._checksum_file.write_bytes(self._checksum())

    def load(self) -> bytes | None:
        """What `save` was given, if it is still whole."""
        with suppress(OSError):
            return self._bytes_file.read_bytes() if self.was_whole else None
        return None

    def save(self, code: bytes) -> None:
        """For code that Numba does not cache itself."""
        with suppress(OSError):
            self._bytes_file.write_bytes(code)
            self.seal()

    def is_whole(self) -> bool:
        try:
            return self._checksum_file.read_bytes() == self._checksum()
        except OSError:
            return False

    def _checksum(self) -> bytes:
        total = hashlib.sha256()
        for file in sorted(self._folder.glob(f"*.{self._name}-*.nb[ic]")):
            total.update(file.name.encode() + file.read_bytes())
        return total.digest()


class _AlsoIfFilled:
    """Numba takes the first of its folders that it can write to. With this, it also takes one that
    already holds the function, as in a container's image.
    """

    def __init__(self, function: Callable[..., Any], source: str) -> None:
        super().__init__(function, source)  # type: ignore[call-arg]
        self._name = function.__qualname__

    def ensure_cache_path(self) -> None:
        locator: Any = super()
        try:
            locator.ensure_cache_path()
        except OSError:
            if not CacheFiles(Path(locator.get_cache_path()), "", self._name).is_whole():
                raise


with suppress(ImportError):  # Numba documents its setting for the locators, but not these classes
    from numba.core.caching import (
        InTreeCacheLocator,
        UserProvidedCacheLocator,
        UserWideCacheLocator,
    )

    class Chosen(_AlsoIfFilled, UserProvidedCacheLocator):  # type: ignore[misc]
        """NUMBA_CACHE_DIR."""

    class BesideSource(_AlsoIfFilled, InTreeCacheLocator):  # type: ignore[misc]
        """__pycache__."""

    class InHome(_AlsoIfFilled, UserWideCacheLocator):  # type: ignore[misc]
        """The user's own cache folder."""

    _LOCATORS += [f"{__name__}.{each.__name__}" for each in (Chosen, BesideSource, InHome)]
    _LOCATORS += ["IPythonCacheLocator", "ZipCacheLocator"]


def _read_any_folder() -> None:
    """A user's own list is left as it is. Others' functions are cached just as before.

    Call it before each use, since Numba resets its settings when the environment changes.
    """
    if getattr(numba.config, _SETTING, None) == "":
        setattr(numba.config, _SETTING, ",".join(_LOCATORS))


def cache_folder(function: Callable[..., Any]) -> Path:
    """Raises a RuntimeError if there is none to use."""
    _read_any_folder()
    return Path(numba.njit(cache=True)(function).stats.cache_path)


def open_cache(function: Callable[..., Any], family: str) -> CacheFiles | None:
    """None if there is no folder to use, or damage in it that cannot be deleted."""
    try:
        files = CacheFiles(cache_folder(function), family, function.__qualname__)
        files.prune()
    except (RuntimeError, OSError):
        return None
    return files


@cache
def platform_tag() -> str:
    """Tells apart the processors, Pythons and Numbas that may share a cache folder.

    Numba lists a function's code for all processors in one index, which it updates with no lock.
    So each gets files of its own, and never deletes another's. With NUMBA_CPU_NAME=generic,
    the processor does not count.
    """
    config = numba.config
    name = binding.get_host_cpu_name() if config.CPU_NAME is None else config.CPU_NAME
    features = config.CPU_FEATURES
    if features is None:
        features = host_cpu_features(), bool(config.ENABLE_AVX)
    processor = binding.get_process_triple(), name, features
    python = sys.implementation.cache_tag, getattr(sys, "abiflags", "")
    libraries = numba.__version__, llvmlite.__version__, np.__version__
    return hashlib.sha256(repr((processor, python, libraries)).encode()).hexdigest()[:8]


def host_cpu_features() -> str:
    try:
        return str(binding.get_host_cpu_features().flatten())
    except RuntimeError:  # LLVM cannot list them on every system
        return ""
