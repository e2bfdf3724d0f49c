"""Where the work runs: on this machine's cores, or on a dask.distributed cluster."""

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from grovegym.engine.stopping import POLL_SECONDS, CancelToken
from grovegym.engine.threads import usable_cores
from grovegym.errors import InputError, WorkError
from grovegym_agents.balance.running.cluster import Cluster
from grovegym_agents.balance.running.journal import Journal

Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]  # items, their number, a label

QUEUED = 2  # tasks under way for each worker
HELD = 16  # for each of those, results that may wait for an earlier task
CONNECT_SECONDS = 10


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
    cluster: Cluster | None = None

    def quiet(self) -> "Lab":
        return replace(self, progress=_no_progress)

    def run(self, tasks: Iterable[Task], total: int, label: str) -> Iterator[Any]:
        """The results in the tasks' order, however they finish. Few are in memory at a time."""
        return iter(self.progress(self._results(iter(tasks)), total, label))

    def _results(self, tasks: Iterator[Task]) -> Iterator[Any]:
        workers = self.workers or usable_cores()
        threads = ThreadPoolExecutor(workers)  # the kernels release the GIL
        token = CancelToken()
        in_turn: deque[Future[str]] = deque()
        running: dict[Future[str], Task] = {}
        try:
            while True:
                room = QUEUED * workers
                if self.cluster:  # which starts all that it is sent, if it has the threads
                    room = self.workers or QUEUED * max(self.cluster.threads(), workers)
                while len(running) < room and len(in_turn) < HELD * room:
                    if (task := next(tasks, None)) is None:
                        break
                    in_turn.append(self._start(task, threads, token, running))
                if not in_turn:
                    return
                if in_turn[0] not in running:
                    yield json.loads(in_turn.popleft().result())
                    continue
                for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                    task, result = running.pop(future), future.result()
                    if self.journal:
                        self.journal.put(task.identity, result)
        except Exception as error:
            if not self.cluster or isinstance(error, InputError):
                raise
            if isinstance(error, ImportError):
                advice = "give it the same code as this machine has, and restart it"
                raise InputError(f"cluster: {error}; {advice}") from None
            raise WorkError(f"the cluster failed or was lost: {error!r:.200}") from error
        finally:
            token.is_cancelled = True
            for future in running:
                future.cancel()
            threads.shutdown(wait=False)

    def _start(
        self, task: Task, threads: Executor, token: CancelToken, running: dict[Future[str], Task]
    ) -> Future[str]:
        future: Future[str] = Future()
        if self.journal and (saved := self.journal.get(task.identity)) is not None:
            future.set_result(saved)
            return future
        if self.cluster:
            future = self.cluster.submit(_perform, task.function, *task.arguments)
        else:
            future = threads.submit(token.run, _perform, task.function, *task.arguments)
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
        workers: How many tasks run at once. Default: one for each core, or all of a cluster.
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
            connected = stack.enter_context(closing(Cluster(cluster, CONNECT_SECONDS)))
            lab = replace(lab, cluster=connected)
        yield lab


def _perform(function: Callable[..., Any], *arguments: Any) -> str:
    """As text, so that a fresh result and a saved one are the same."""
    return json.dumps(function(*arguments))
