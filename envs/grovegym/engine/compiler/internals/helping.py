"""While a loop compiles, a forked process lowers its kernels from the other end.

The two meet in the kernel cache, and never wait for each other.
"""

import os
import signal
import warnings
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from numba.core.registry import cpu_target

from grovegym.engine.compiler import notices
from grovegym.engine.compiler.internals.linking import prepare_parts
from grovegym.engine.compiler.internals.subroutines import lower_last_first

FEWEST_KERNELS = 20  # for which that is worth a fork


@contextmanager
def helped(
    loop: Callable[..., Any], argument_types: Any, compilation: notices.Compilation
) -> Iterator[None]:
    """With a sequel to work on, the helper goes on until that is done or this process ends."""
    helper, sequel = None, compilation.sequel
    is_worth_it = compilation.files and len(compilation.functions) >= FEWEST_KERNELS
    # Where children are ignored, an ended one's id may soon be another process's.
    if notices.MAY_FORK and is_worth_it and signal.getsignal(signal.SIGCHLD) != signal.SIG_IGN:
        cpu_target.target_context.refresh()  # imports Numba's compiler, once for both
        with suppress(OSError), warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)  # it takes no other thread's lock
            helper = os.fork()
    if helper == 0:
        try:
            os.nice(10)  # where cores are scarce, the process that is waited for goes first
            if sequel:
                prepare_parts(lower_last_first(sequel, tuple(argument_types)).symbol)
            lower_last_first(loop, tuple(argument_types))
        finally:
            os._exit(0)  # the parent reports any error, when it gets that far
    end = weakref.finalize(loop, _end, helper, os.getpid())
    try:
        yield
    finally:
        if not sequel:
            end()


def _end(helper: int | None, parent: int) -> None:
    if helper and os.getpid() == parent:
        os.kill(helper, signal.SIGKILL)
        os.waitpid(helper, 0)
