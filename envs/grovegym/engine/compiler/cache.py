"""Watches over a function's files in Numba's cache, which Numba loads without checking them."""

import hashlib
import logging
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


class CacheFiles:
    """`name` is `family`, an underscore and a digest of the code. Numba puts it in file names."""

    def __init__(self, folder: Path, family: str, name: str) -> None:
        self._folder, self._family, self._name = folder, family, name
        self._checksum_file = folder / f"checksum.{name}-all.nbs"
        self._bytes_file = folder / f"bytes.{name}-all.nbc"
        self.was_whole = False

    def prune(self) -> None:
        """Deletes the family's earlier versions, and this one unless it is whole."""
        self.was_whole = self._is_whole()
        for file in self._folder.glob(f"*.{self._family}_*.nb?"):
            if not (self.was_whole and f".{self._name}-" in file.name):
                file.unlink(missing_ok=True)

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

    def _is_whole(self) -> bool:
        try:
            return self._checksum_file.read_bytes() == self._checksum()
        except OSError:
            return False

    def _checksum(self) -> bytes:
        total = hashlib.sha256()
        for file in sorted(self._folder.glob(f"*.{self._name}-*.nb[ic]")):
            total.update(file.name.encode() + file.read_bytes())
        return total.digest()


def open_cache(function: Callable[..., Any], family: str) -> CacheFiles | None:
    """None if there is no folder to write to, or damage in it that cannot be deleted."""
    try:
        folder = Path(numba.njit(cache=True)(function).stats.cache_path)
        files = CacheFiles(folder, family, function.__qualname__)
        files.prune()
    except (RuntimeError, OSError):
        return None
    return files


@cache
def platform_tag() -> str:
    """Tells apart the processors, Pythons and Numbas that may share a cache folder.

    Numba lists a function's code for all processors in one index, which it updates with no lock.
    So each gets files of its own, and never deletes another's.
    """
    config = numba.config
    processor = config.CPU_NAME, config.CPU_FEATURES, bool(config.ENABLE_AVX)
    host = binding.get_process_triple(), binding.get_host_cpu_name(), host_cpu_features()
    python = sys.implementation.cache_tag, getattr(sys, "abiflags", "")
    libraries = numba.__version__, llvmlite.__version__, np.__version__
    return hashlib.sha256(repr((processor, host, python, libraries)).encode()).hexdigest()[:8]


def host_cpu_features() -> str:
    try:
        return str(binding.get_host_cpu_features().flatten())
    except RuntimeError:  # LLVM cannot list them on every system
        return ""


@cache
def announce_compiling() -> None:
    """Once per process. Unless logging is set up, it shows only where a person is waiting."""
    level = logging.WARNING if sys.stderr and sys.stderr.isatty() else logging.INFO
    logging.getLogger("grovegym").log(level, "Compiling the game. Later runs start from a cache.")
