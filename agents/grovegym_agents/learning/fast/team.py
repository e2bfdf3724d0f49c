"""Has every shard work at once.

On Linux each but the first gets a forked process. Threads would queue for the interpreter between
matrix products that take microseconds. Elsewhere forking is unsafe, so there they are threads.
"""

import gc
import math
import mmap
import os
import pickle
import select
import signal
import sys
import time
import warnings
import weakref
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from grovegym.engine.threads import in_parallel

CAN_FORK = sys.platform == "linux"
WAKEFUL_SECONDS = 0.002  # a sleeping core takes a good part of a minibatch to wake


def shared_zeros(shape: Sequence[int], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """Memory that stays the same for both sides of a fork."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    return np.ndarray(shape, dtype, mmap.mmap(-1, max(size, 1)))


class _Link:
    """One end of two pipes. A round trip takes half as long as through `multiprocessing`'s."""

    def __init__(self, inbox: int, outbox: int) -> None:
        self._inbox, self._outbox = os.fdopen(inbox, "rb"), os.fdopen(outbox, "wb")
        self._arrivals = select.poll()
        self._arrivals.register(inbox)

    def send(self, message: Any) -> None:
        self._outbox.write(pickle.dumps(message))
        self._outbox.flush()

    def receive(self) -> Any:
        bedtime = time.monotonic() + WAKEFUL_SECONDS
        while not self._arrivals.poll(0) and time.monotonic() < bedtime:
            os.sched_yield()
        return pickle.load(self._inbox)

    def close(self) -> None:
        self._inbox.close()
        with suppress(BrokenPipeError):
            self._outbox.close()


class Team:
    """What a member is to see of the caller, or to show it, must lie in `shared_zeros`."""

    def __init__(self, members: Sequence[Any], is_parallel: bool) -> None:
        self._members, self._is_parallel = members, is_parallel and len(members) > 1
        self._helpers: dict[int, _Link] = {}  # by process id
        self.close = weakref.finalize(self, _dismiss, self._helpers, os.getpid())
        for member in members[1:] if is_parallel and CAN_FORK else ():
            self._fork(member)

    def call(self, method: str, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        """Gives each member its own arguments, and returns the results."""

        def work(number: int) -> Any:
            return getattr(self._members[number], method)(*arguments[number])

        if not self._is_parallel:
            return list(map(work, range(len(arguments))))
        if not CAN_FORK:
            return in_parallel(work, len(arguments))
        try:
            for link, own in zip(self._helpers.values(), arguments[1:], strict=True):
                link.send((method, own))
            results = [work(0), *map(_Link.receive, self._helpers.values())]
        except (EOFError, pickle.UnpicklingError, ConnectionError):
            self.close()
            raise ChildProcessError("a training process was killed, perhaps for memory") from None
        except BaseException:  # a reply that is still due would be taken for the next call's
            self.close()
            raise
        for result in results:
            if isinstance(result, Exception):
                raise result
        return results

    def _fork(self, member: Any) -> None:
        (inbox, calls), (replies, outbox) = os.pipe(), os.pipe()
        ours, theirs = _Link(replies, calls), _Link(inbox, outbox)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            process = os.fork()  # it runs only NumPy and kernels, and needs no other thread's lock
        if process == 0:
            try:
                ours.close()  # or it would not notice the caller's death
                _serve(member, theirs)
            finally:
                os._exit(0)
        theirs.close()
        self._helpers[process] = ours


def _serve(member: Any, link: _Link) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the caller hears it too, and decides
    gc.freeze()  # its garbage is the caller's to finalise
    while True:
        method, arguments = link.receive()
        try:
            result = getattr(member, method)(*arguments)
        except Exception as error:
            result = error
        link.send(result)


def _dismiss(helpers: dict[int, _Link], owner: int) -> None:
    while helpers and os.getpid() == owner:
        process, link = helpers.popitem()
        os.kill(process, signal.SIGKILL)
        os.waitpid(process, 0)
        link.close()
