"""Tells a waiting person what is being compiled, and keeps a list of it."""

import logging
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

from grovegym.engine.compiler.cache import CacheFiles

_ADVICE = " Later runs start from a cache, and `grovegym compile` fills all of it."


class Compilation(NamedTuple):
    subject: str  # as in "the solver (leaf_leap)"
    files: CacheFiles | None  # None if it cannot be cached


COMPILATIONS: list[Compilation] = []  # of this process, so far


def announce(compilation: Compilation) -> None:
    """Once for each subject. Unless logging is set up, it shows only where a person is waiting."""
    if all(earlier.subject != compilation.subject for earlier in COMPILATIONS):
        level = logging.WARNING if sys.stderr and sys.stderr.isatty() else logging.INFO
        advice = "" if COMPILATIONS else _ADVICE
        logging.getLogger("grovegym").log(level, "Compiling %s.%s", compilation.subject, advice)
    COMPILATIONS.append(compilation)


def subject_of(loop: Callable[..., Any], variant: str) -> str:
    """`COMPILED_AS` in the loop's module or nearest package names all the loops there at once."""
    module, words = loop.__module__ or "", None
    while module and not words:
        words = getattr(sys.modules.get(module), "COMPILED_AS", None)
        module = module.rpartition(".")[0]
    words = words or f"the game's {loop.__name__.replace('_', ' ').strip()} loop"
    return f"{words} ({variant})" if variant else words
