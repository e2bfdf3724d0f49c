"""Which way this process compiles."""

import os
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, Protocol, cast

import numba

from grovegym.engine.compiler.cache import CacheFiles
from grovegym.engine.compiler.layout import Field

TESTED_NUMBAS = ("0.68.1",)  # add one only after `make test` has passed with it


class Compiler(Protocol):
    """What both `plain` and `internals` provide."""

    def register_kernel(self, function: Callable[..., Any], always_inline: bool) -> None: ...
    def register_instruction(self, function: Callable[..., Any], *parameters: int) -> None: ...
    def register_world(self, world: type, fields: Mapping[str, Field]) -> None: ...
    def entry(self, function: Callable[..., Any], files: CacheFiles | None) -> Any: ...


_is_forced = os.environ.get("GROVEGYM_PLAIN_NUMBA", "") not in ("", "0")
WAY = "plain" if _is_forced or numba.__version__ not in TESTED_NUMBAS else "internals"
COMPILER = cast(Compiler, import_module(f"{__package__}.{WAY}"))
IS_INTERPRETED = bool(numba.config.DISABLE_JIT)
CHECKS_BOUNDS = bool(numba.config.BOUNDSCHECK)
