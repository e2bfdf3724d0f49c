"""Calls a method on several workers in parallel, for data-parallel training on a CPU.

On Linux each worker but the first gets a forked process, since threads would contend for the GIL
between matrix products that take microseconds. Where forking is unsafe or fails, threads are used.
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
SPIN_SECONDS = 0.002  # of busy waiting: a sleeping core takes a good part of a minibatch to wake
_POLL_SECONDS = 0.05  # between checks for Ctrl-C, and for the other side's failure


def shared_zeros(shape: Sequence[int], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """An array in shared memory: after a fork, parent and child see each other's writes."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    return np.ndarray(shape, dtype, mmap.mmap(-1, max(size, 1)))


class _Link(NamedTuple):
    """One end of a parent-child link. Barriers use semaphores, ten times faster than pipes."""

    inbox: Any
    outbox: Any
    their_signals: Any
    our_signals: Any

    def receive(self) -> Any:
        if not _spin_until(self.inbox.poll):
            while not self.inbox.poll(_POLL_SECONDS):
                pass
        return self.inbox.recv()

    def await_signal(self) -> None:
        """Waits for the other process to release its semaphore, or raises its error."""
        if not _spin_until(partial(self.their_signals.acquire, False)):
            while not self.their_signals.acquire(timeout=_POLL_SECONDS):
                if self.inbox.poll():
                    if self.their_signals.acquire(False):  # released just before that message
                        return
                    raise self.inbox.recv()  # its exception; EOFError if it has died

    def close(self) -> None:
        self.inbox.close()
        self.outbox.close()


class WorkerPool:
    """The caller is the first worker. Data that workers share must lie in `shared_zeros`."""

    def __init__(self, workers: Sequence[Any], is_parallel: bool) -> None:
        self._workers, self._is_parallel = workers, is_parallel and len(workers) > 1
        self._children: dict[int, _Link] = {}  # by process id
        self.close = weakref.finalize(self, _kill, self._children, os.getpid())
        try:
            for worker in workers[1:] if is_parallel and CAN_FORK else ():
                self._fork(worker)
        except (OSError, ImportError):  # no semaphores, as with a read-only /dev/shm, or no fork
            _kill(self._children, os.getpid())
        self._is_forked = bool(self._children)

    def call(self, method: str, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        """Gives each worker its own arguments, and returns the results.

        A method may be a generator. Each `yield` is then a barrier, at which all of them wait.
        """

        def work(number: int) -> Any:
            return getattr(self._workers[number], method)(*arguments[number])

        if not self._is_forked:
            results = self._on_each(work)
            while isinstance(results[0], GeneratorType):
                if all(self._on_each(lambda number: next(results[number], True))):
                    return [None] * len(results)
            return results
        try:
            for link, own in zip(self._children.values(), arguments[1:], strict=True):
                link.outbox.send((method, own))
            results = [
                _run_to_end(work(0), self._barrier),
                *map(_Link.receive, self._children.values()),
            ]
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
        count = len(self._workers)
        return in_parallel(work, count) if self._is_parallel else list(map(work, range(count)))

    def _barrier(self) -> None:
        for link in self._children.values():
            link.await_signal()
        for link in self._children.values():
            link.our_signals.release()

    def _fork(self, worker: Any) -> None:
        forking = multiprocessing.get_context("fork")
        # Two pipes, since a round trip through the socket of a duplex one takes ten times as long.
        (inbox, calls), (replies, outbox) = forking.Pipe(False), forking.Pipe(False)
        arrivals, departures = forking.Semaphore(0), forking.Semaphore(0)
        ours = _Link(replies, calls, arrivals, departures)
        theirs = _Link(inbox, outbox, departures, arrivals)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            # Safe despite threads: at-fork hooks free Numba's lock, and turn off progress bars.
            process = os.fork()
        if process == 0:
            try:
                ours.close()  # or it would not notice the caller's death
                _serve(worker, theirs)
            finally:
                os._exit(0)
        theirs.close()
        self._children[process] = ours


def _serve(worker: Any, link: _Link) -> None:
    def barrier() -> None:
        link.our_signals.release()
        link.await_signal()

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    gc.freeze()  # objects inherited from the parent must not be finalised here
    while True:
        method, arguments = link.receive()
        try:
            result = _run_to_end(getattr(worker, method)(*arguments), barrier)
        except Exception as error:
            result = error
        link.outbox.send(result)


def _run_to_end(result: Any, barrier: Callable[[], None]) -> Any:
    if not isinstance(result, GeneratorType):
        return result
    for _ in result:
        barrier()
    return None


def _spin_until(is_ready: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + SPIN_SECONDS
    while not is_ready():
        if time.monotonic() > deadline:
            return False
        os.sched_yield()
    return True


def _kill(children: dict[int, _Link], owner: int) -> None:
    while children and os.getpid() == owner:
        process, link = children.popitem()
        os.kill(process, signal.SIGKILL)
        os.waitpid(process, 0)
        link.close()
