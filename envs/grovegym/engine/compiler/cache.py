"""Watches over a function's files in Numba's cache, which Numba loads without checking them."""

import hashlib
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba


class CacheFiles:
    """`name` is `family`, an underscore and a digest of the code. Numba puts it in file names."""

    def __init__(self, folder: Path, family: str, name: str) -> None:
        self._folder, self._family, self._name = folder, family, name
        self._checksum_file = folder / f"checksum.{name}-all.nbs"

    def prune(self) -> bool:
        """Deletes earlier versions, and this one unless it is whole. True if it is still there."""
        is_whole = self._is_whole()
        for file in self._folder.glob(f"*.{self._family}_*.nb?"):
            if not (is_whole and f".{self._name}-" in file.name):
                file.unlink(missing_ok=True)
        return is_whole

    def seal(self) -> None:
        """Vouches for what Numba has just written. Without that, the next process compiles."""
        with suppress(OSError):
            self._checksum_file.write_bytes(self._checksum())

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
        if not files.prune():
            _announce_compiling()
    except (RuntimeError, OSError):
        return None
    return files


@cache
def _announce_compiling() -> None:
    """Once per process. Unless logging is set up, it shows only where a person is waiting."""
    level = logging.WARNING if sys.stderr and sys.stderr.isatty() else logging.INFO
    logging.getLogger("grovegym").log(level, "Compiling the game. Later runs start from a cache.")
