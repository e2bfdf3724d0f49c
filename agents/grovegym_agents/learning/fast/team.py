"""Has every shard work at once.

On Linux each but the first gets a forked process. Threads would queue for the interpreter between
matrix products that take microseconds. Elsewhere forking is unsafe, so there they are threads.
"""

import gc
import math
import mmap
import multiprocessing
import os
import signal
import sys
import time
import warnings
import weakref
from collections.abc import Callable, Sequence
from functools import partial
from types import GeneratorType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from grovegym.engine.threads import in_parallel

CAN_FORK = sys.platform == "linux"
WAKEFUL_SECONDS = 0.002  # a sleeping core takes a good part of a minibatch to wake
_NAP_SECONDS = 0.05  # between looks at whether the other side has failed


def shared_zeros(shape: Sequence[int], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """Memory that stays the same for both sides of a fork."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    return np.ndarray(shape, dtype, mmap.mmap(-1, max(size, 1)))


class _Link(NamedTuple):
    """One side's pipes and semaphores. A nod takes a tenth of the time of a message."""

    inbox: Any
    outbox: Any
    their_nods: Any
    our_nods: Any

    def receive(self) -> Any:
        _stay_awake_for(self.inbox.poll)
        return self.inbox.recv()

    def await_nod(self) -> None:
        if not _stay_awake_for(partial(self.their_nods.acquire, False)):
            while not self.their_nods.acquire(timeout=_NAP_SECONDS):
                if self.inbox.poll():
                    raise self.inbox.recv()  # its error, unless it is gone and this is an EOFError

    def close(self) -> None:
        self.inbox.close()
        self.outbox.close()


class Team:
    """What a member is to see of the caller, or to show it, must lie in `shared_zeros`."""

    def __init__(self, members: Sequence[Any], is_parallel: bool) -> None:
        self._members, self._is_parallel = members, is_parallel and len(members) > 1
        self._helpers: dict[int, _Link] = {}  # by process id
        self.close = weakref.finalize(self, _dismiss, self._helpers, os.getpid())
        for member in members[1:] if is_parallel and CAN_FORK else ():
            self._fork(member)

    def call(self, method: str, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        """Gives each member its own arguments, and returns the results.

        A method may be a generator. At each `yield` it waits until the others have reached theirs.
        """

        def work(number: int) -> Any:
            return getattr(self._members[number], method)(*arguments[number])

        if not (self._is_parallel and CAN_FORK):
            results = self._on_each(work)
            while isinstance(results[0], GeneratorType):
                if all(self._on_each(lambda number: next(results[number], True))):
                    return [None] * len(results)
            return results
        try:
            for link, own in zip(self._helpers.values(), arguments[1:], strict=True):
                link.outbox.send((method, own))
            results = [_finished(work(0), self._meet), *map(_Link.receive, self._helpers.values())]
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

    def _on_each(self, work: Callable[[int], Any]) -> list[Any]:
        count = len(self._members)
        return in_parallel(work, count) if self._is_parallel else list(map(work, range(count)))

    def _meet(self) -> None:
        for link in self._helpers.values():
            link.await_nod()
        for link in self._helpers.values():
            link.our_nods.release()

    def _fork(self, member: Any) -> None:
        forking = multiprocessing.get_context("fork")
        # Two pipes, since a round trip through the socket of a duplex one takes ten times as long.
        (inbox, calls), (replies, outbox) = forking.Pipe(False), forking.Pipe(False)
        arrivals, departures = forking.Semaphore(0), forking.Semaphore(0)
        ours = _Link(replies, calls, arrivals, departures)
        theirs = _Link(inbox, outbox, departures, arrivals)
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
    def meet() -> None:
        link.our_nods.release()
        link.await_nod()

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the caller hears it too, and decides
    gc.freeze()  # its garbage is the caller's to finalise
    while True:
        method, arguments = link.receive()
        try:
            result = _finished(getattr(member, method)(*arguments), meet)
        except Exception as error:
            result = error
        link.outbox.send(result)


def _finished(result: Any, meet: Callable[[], None]) -> Any:
    if not isinstance(result, GeneratorType):
        return result
    for _ in result:
        meet()
    return None


def _stay_awake_for(has_come: Callable[[], bool]) -> bool:
    bedtime = time.monotonic() + WAKEFUL_SECONDS
    while not has_come():
        if time.monotonic() > bedtime:
            return False
        os.sched_yield()
    return True


def _dismiss(helpers: dict[int, _Link], owner: int) -> None:
    while helpers and os.getpid() == owner:
        process, link = helpers.popitem()
        os.kill(process, signal.SIGKILL)
        os.waitpid(process, 0)
        link.close()
