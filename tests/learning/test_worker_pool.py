"""The processes that share a run's work report their failures, and never outlive it."""

import errno
import os
import signal
import subprocess
import sys
import threading

import pytest

from grovegym_agents.learning.fast.worker_pool import CAN_FORK, WorkerPool, shared_zeros

pytestmark = pytest.mark.skipif(not CAN_FORK, reason="they are threads here")


class Worker:
    def __init__(self):
        self.counts = shared_zeros((3,))

    def process(self):
        return os.getpid()

    def invert(self, number):
        return 1 / number

    def relay(self, own, fault=None):
        """Copies its neighbour's count, which is right only if nobody is a phase ahead."""
        for phase in range(200):
            seen = self.counts[own - 1]
            yield
            self.counts[own] = seen + 1
            if fault and phase == 3:
                fault()
            yield


def fail():
    raise KeyError("in a helper")


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def make_pool():
    pool = WorkerPool([Worker(), Worker(), Worker()], is_parallel=True)
    return pool, pool.call("process", [()] * 3)[1:]


def test_a_helpers_error_reaches_the_caller_and_the_next_call_is_answered():
    pool, _ = make_pool()
    with pytest.raises(ZeroDivisionError):
        pool.call("invert", [(1,), (0,), (2,)])
    assert pool.call("invert", [(1,), (2,), (4,)]) == [1, 0.5, 0.25]


@pytest.mark.parametrize("is_parallel", [False, True])
def test_workers_wait_for_each_other_at_each_yield(is_parallel):
    worker = Worker()
    WorkerPool([worker] * 3, is_parallel).call("relay", [(0,), (1,), (2,)])
    assert worker.counts.tolist() == [200, 200, 200]


@pytest.mark.parametrize(("fault", "error"), [(fail, KeyError), (die, ChildProcessError)])
def test_nobody_waits_at_a_yield_for_a_helper_that_has_failed(fault, error):
    pool = WorkerPool([Worker()] * 3, is_parallel=True)
    with pytest.raises(error):
        pool.call("relay", [(0,), (1,), (2, fault)])


def test_a_killed_helper_is_an_error_and_not_a_wait():
    pool, helpers = make_pool()
    os.kill(helpers[0], signal.SIGKILL)
    with pytest.raises(ChildProcessError, match="was killed"):
        pool.call("process", [()] * 3)


def test_helpers_end_with_their_pool():
    pool, helpers = make_pool()
    del pool
    for process in helpers:
        with pytest.raises(ProcessLookupError):
            os.kill(process, 0)


@pytest.mark.parametrize(
    "death", ["os.kill(os.getpid(), 9)", "pool.call('work', [(1,), (0,), (0,)])"]
)
def test_helpers_end_when_the_caller_is_killed(death):
    """Between calls or in one. They hold its output open, so `run` returns once they are gone."""
    code = f"""
import errno
import os
from grovegym_agents.learning.fast.worker_pool import WorkerPool
class Worker:
    def work(self, dies):
        yield dies and os.kill(os.getpid(), 9)
pool = WorkerPool([Worker()] * 3, True)
{death}
"""
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120)
    assert (ended.returncode, ended.stderr) == (-signal.SIGKILL, b"")


@pytest.mark.parametrize("broken", ["_multiprocessing.SemLock", "os.fork"])
def test_threads_do_the_work_where_there_are_no_semaphores_or_processes(broken, monkeypatch):
    """A read-only /dev/shm makes SemLock fail so."""

    def refuse(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(broken, refuse)
    worker = Worker()
    pool = WorkerPool([worker] * 3, is_parallel=True)
    assert pool.call("process", [()] * 3) == [os.getpid()] * 3
    pool.call("relay", [(0,), (1,), (2,)])
    assert worker.counts.tolist() == [200, 200, 200]


def test_a_worker_can_compile_although_another_thread_was_compiling_at_the_fork():
    from numba.core.compiler_lock import global_compiler_lock

    class Compiling:
        def gets_the_lock(self):
            if is_free := global_compiler_lock._lock.acquire(timeout=5):
                global_compiler_lock._lock.release()
            return is_free

    has_begun, has_forked = threading.Event(), threading.Event()

    def compile_slowly():
        with global_compiler_lock:
            has_begun.set()
            has_forked.wait(0.5)

    other = threading.Thread(target=compile_slowly)
    other.start()
    has_begun.wait()
    pool = WorkerPool([Compiling()] * 2, is_parallel=True)
    has_forked.set()
    other.join()
    assert pool.call("gets_the_lock", [()] * 2) == [True, True]
