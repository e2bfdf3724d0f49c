"""Where the work runs: on this machine's cores, or on a dask.distributed cluster."""

import json
import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from grovegym.engine.stopping import Errand
from grovegym.errors import InputError, WorkError, require_extra
from grovegym_agents.balance.journal import Journal

Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]  # items, their number, a label

QUEUED, HELD = 2, 32  # tasks for each worker: sent off; and those, or finished out of turn
CONNECT_SECONDS = 10

_log = logging.getLogger("grovegym")


class Task(NamedTuple):
    """The function's result is JSON-ready, and depends on nothing but the arguments' repr."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]

    @property
    def identity(self) -> str:
        return f"{self.function.__module__}.{self.function.__qualname__}{self.arguments!r}"


def _no_progress(items: Iterable[Any], total: int, label: str) -> Iterable[Any]:
    return items


@dataclass(frozen=True)
class Lab:
    """`Lab()` uses every core and saves nothing. `open_lab` gives the other kinds."""

    workers: int | None = None
    progress: Progress = _no_progress
    journal: Journal | None = None
    cluster: Executor | None = None

    def quiet(self) -> "Lab":
        return replace(self, progress=_no_progress)

    def run(self, tasks: Iterable[Task], total: int, label: str) -> Iterator[Any]:
        """The results in the tasks' order, however they finish. Few are in memory at a time."""
        return iter(self.progress(self._results(iter(tasks)), total, label))

    def _results(self, tasks: Iterator[Task]) -> Iterator[Any]:
        workers = self.workers or _cores()
        threads = ThreadPoolExecutor(workers)  # the kernels release the GIL
        errand = Errand()
        in_turn: deque[Future[str]] = deque()
        running: dict[Future[str], Task] = {}
        try:
            while True:
                while len(running) < QUEUED * workers and len(in_turn) < HELD * workers:
                    if (task := next(tasks, None)) is None:
                        break
                    in_turn.append(self._start(task, threads, errand, running))
                if not in_turn:
                    return
                if in_turn[0] not in running:
                    yield json.loads(in_turn.popleft().result())
                    continue
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    task, result = running.pop(future), future.result()
                    if self.journal:
                        self.journal.put(task.identity, result)
        except Exception as error:
            if not self.cluster or isinstance(error, InputError):
                raise
            raise WorkError(f"the cluster failed or was lost: {error!r:.200}") from error
        finally:
            errand.is_abandoned = True
            for future in running:
                future.cancel()
            threads.shutdown(wait=False)

    def _start(
        self, task: Task, threads: Executor, errand: Errand, running: dict[Future[str], Task]
    ) -> Future[str]:
        future: Future[str] = Future()
        if self.journal and (saved := self.journal.get(task.identity)) is not None:
            future.set_result(saved)
            return future
        if self.cluster:
            future = self.cluster.submit(_perform, task.function, *task.arguments)
        else:
            future = threads.submit(errand.run, _perform, task.function, *task.arguments)
        running[future] = task
        return future


LOCAL = Lab()


@contextmanager
def open_lab(
    workers: int | None = None,
    cluster: str | None = None,
    journal: Path | None = None,
    progress: Progress = _no_progress,
    journal_is_cache: bool = False,
) -> Iterator[Lab]:
    """Says where the lab's work runs. Use it in a `with`, and pass what it gives as `lab=`.

    Args:
        workers: Threads. Default: one for each core.
        cluster: The address of a dask.distributed scheduler.
        journal: A file that keeps every finished task, so that a run can go on after a kill.
        progress: Is given the results as they come, their number and a label, and passes them on.
        journal_is_cache: Whether a damaged journal may be deleted.
    """
    with ExitStack() as stack:
        lab = Lab(workers, progress)
        if journal:
            lab = replace(lab, journal=(opened := Journal(Path(journal), journal_is_cache)))
            stack.callback(opened.close)
        if cluster:
            client = stack.enter_context(_connect(cluster))
            if not (threads := sum(client.nthreads().values())):
                _log.info("The cluster has no workers yet; waiting for one.")
            executor = client.get_executor(pure=False)
            lab = replace(lab, cluster=executor, workers=workers or max(threads, _cores()))
        yield lab


def _connect(address: str) -> Any:
    require_extra("cluster", "distributed", "--cluster")
    from distributed import Client

    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cluster: no dask scheduler answers at {address!r}: {error}") from None


def _perform(function: Callable[..., Any], *arguments: Any) -> str:
    """As text, so that a fresh result and a saved one are the same."""
    return json.dumps(function(*arguments))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
