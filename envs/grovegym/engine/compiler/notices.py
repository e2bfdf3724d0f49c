"""Tells a waiting person what is being compiled, and keeps a list of it."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:  # it imports Numba, which `grovegym --help` should not wait for
    from grovegym.engine.compiler.cache import CacheFiles

_ADVICE = " Later runs start from a cache, and `grovegym compile` fills all of it."
_LOWERING = 0.65  # of the time; in the rest LLVM optimises, and does not say how far it is


class Compilation(NamedTuple):
    subject: str  # as in "the solver (leaf_leap)"
    files: "CacheFiles | None"  # None if it cannot be cached
    functions: frozenset[object] = frozenset()  # that it reaches, if this process is to lower them
    sequel: Callable[..., Any] | None = None  # as for `compiled`


COMPILATIONS: list[Compilation] = []  # of this process, so far
# Each shows a bar, for a label and a total that may be unknown. It gives a way to set the bar.
BARS: list[Callable[[str, float | None], AbstractContextManager[Callable[[float], None]]]] = []
MAY_FORK = False  # to compile on a second core; a program that imports us may not expect that
_LOWERED: set[object] = set()
_MOVING: dict[Callable[[float], None], frozenset[object]] = {}


def announce(compilation: Compilation) -> None:
    """Once for each subject. Unless logging is set up, it shows only where a person is waiting."""
    if all(earlier.subject != compilation.subject for earlier in COMPILATIONS):
        level = logging.WARNING if sys.stderr and sys.stderr.isatty() else logging.INFO
        advice = "" if COMPILATIONS else _ADVICE
        logging.getLogger("grovegym").log(level, "Compiling %s.%s", compilation.subject, advice)
    COMPILATIONS.append(compilation)


@contextmanager
def under_way(compilation: Compilation) -> Iterator[None]:
    """Announces it, and shows how far along it is."""
    announce(compilation)
    label, functions = f"Compiling {compilation.subject}", compilation.functions
    with ExitStack() as stack:
        for bar in BARS:
            move = stack.enter_context(bar(label, 1 if functions else None))
            if functions:
                _MOVING[move] = functions
                stack.callback(_MOVING.pop, move)
        yield


def leave_bars() -> None:
    """In a forked process, their locks may be held for ever by a thread that it does not have."""
    BARS.clear()
    _MOVING.clear()


def note_lowered(functions: Iterable[object]) -> None:
    _LOWERED.update(functions)
    for move, wanted in _MOVING.items():
        move(_LOWERING * len(wanted & _LOWERED) / len(wanted))


def subject_of(loop: Callable[..., Any], variant: str) -> str:
    """`COMPILED_AS` in the loop's module or nearest package names all the loops there at once."""
    module, words = loop.__module__ or "", None
    while module and not words:
        words = getattr(sys.modules.get(module), "COMPILED_AS", None)
        module = module.rpartition(".")[0]
    words = words or f"the game's {loop.__name__.replace('_', ' ').strip()} loop"
    return f"{words} ({variant})" if variant else words
