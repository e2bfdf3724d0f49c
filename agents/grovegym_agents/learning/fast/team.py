"""Has every shard work at once.

On Linux each but the first gets a forked process. Threads would queue for the interpreter between
matrix products that take microseconds. Elsewhere forking is unsafe, so there they are threads.
"""

import gc
import math
import mmap
import os
import select
import signal
import sys
import time
import warnings
import weakref
from collections.abc import Sequence
from multiprocessing import Pipe
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from grovegym.engine.threads import in_parallel

CAN_FORK = sys.platform == "linux"
WAKEFUL_SECONDS = 0.002  # a sleeping core takes a good part of a minibatch to wake


def shared_zeros(shape: Sequence[int], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """Memory that stays the same for both sides of a fork."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    return np.ndarray(shape, dtype, mmap.mmap(-1, max(size, 1)))


class _Pipes(NamedTuple):
    calls: Any
    replies: Any


class Team:
    """What a member is to see of the caller, or to show it, must lie in `shared_zeros`."""

    def __init__(self, members: Sequence[Any], is_parallel: bool) -> None:
        self._members, self._is_parallel = members, is_parallel and len(members) > 1
        self._helpers: dict[int, _Pipes] = {}  # by process id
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
            for pipes, own in zip(self._helpers.values(), arguments[1:], strict=True):
                pipes.calls.send((method, own))
            results = [work(0), *(_receive(pipes.replies) for pipes in self._helpers.values())]
        except (EOFError, ConnectionError):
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
        # Two pipes, since a round trip through the socket of a duplex one takes ten times as long.
        (inbox, calls), (replies, outbox) = Pipe(duplex=False), Pipe(duplex=False)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            process = os.fork()  # it runs only NumPy and kernels, and needs no other thread's lock
        if process == 0:
            try:
                calls.close()  # or it would not notice the caller's death,
                replies.close()  # and might wait for ever to be heard
                _serve(member, inbox, outbox)
            finally:
                os._exit(0)
        inbox.close()
        outbox.close()
        self._helpers[process] = _Pipes(calls, replies)


def _serve(member: Any, inbox: Any, outbox: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the caller hears it too, and decides
    gc.freeze()  # its garbage is the caller's to finalise
    while True:
        method, arguments = _receive(inbox)
        try:
            result = getattr(member, method)(*arguments)
        except Exception as error:
            result = error
        outbox.send(result)


def _receive(pipe: Any) -> Any:
    (arrivals := select.poll()).register(pipe)
    bedtime = time.monotonic() + WAKEFUL_SECONDS
    while not arrivals.poll(0) and time.monotonic() < bedtime:
        os.sched_yield()
    return pipe.recv()


def _dismiss(helpers: dict[int, _Pipes], owner: int) -> None:
    while helpers and os.getpid() == owner:
        process = helpers.popitem()[0]
        os.kill(process, signal.SIGKILL)
        os.waitpid(process, 0)
