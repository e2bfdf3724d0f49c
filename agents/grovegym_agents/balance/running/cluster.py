"""Runs the lab's tasks on a dask.distributed cluster, whose workers must have the same code."""

import logging
import math
import pickle
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import is_dataclass
from functools import cache
from typing import Any

from grovegym.engine.stopping import CancelToken
from grovegym.errors import InputError, require_extra
from grovegym_agents.balance.digests import OUR_PACKAGES, source_digest, sources_of
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.tally import Player
from grovegym_agents.players.user_agent import names_code

RECOUNT_SECONDS = 1  # between counts of the workers

_log = logging.getLogger("grovegym")
_digest_at_first_use = cache(source_digest)  # a worker imports each source once


class Cluster:
    def __init__(self, address: str, timeout: float) -> None:
        require_extra("cluster", "distributed", "--cluster")
        from distributed import Client

        try:
            self._client = Client(address, timeout=timeout, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"cluster: no dask scheduler answers at {address!r}: {error}"
            ) from None
        self._executor = self._client.get_executor(pure=False)
        self._sources_of, self._digest_of = cache(sources_of), cache(source_digest)
        self._threads, self._counted_at = 0, -math.inf
        if not self.threads():
            _log.info("The cluster has no workers yet; waiting for one.")

    def threads(self) -> int:
        """Of all its workers now. They may come and go."""
        if time.monotonic() > self._counted_at + RECOUNT_SECONDS:
            self._threads = sum(self._client.nthreads().values())
            self._counted_at = time.monotonic()
        return self._threads

    def submit(self, work: Callable[..., str], *arguments: Any) -> Future[str]:
        """Cancelling the future, or losing this client, stops the work at its next check."""
        from distributed.protocol.pickle import dumps

        # Local, and so sent whole: a worker dies if it is sent a name that its grovegym lacks.
        def unpack_and_run(payload: bytes) -> Any:
            from distributed import get_worker

            try:
                function, *given = pickle.loads(payload)
            except Exception as error:
                fault = f"another grovegym, or lacks a package ({error})"
                raise ImportError(f"the worker at {get_worker().address} has {fault}") from None
            return function(*given)

        named = (source for name in _code_names(arguments) for source in self._sources_of(name))
        digests = {source: self._digest_of(source) for source in [*OUR_PACKAGES, *named]}
        payload = dumps((_on_worker, digests, work, *arguments))
        future: Future[str] = self._executor.submit(unpack_and_run, payload)
        return future

    def close(self) -> None:
        self._client.close()


def _code_names(values: Iterable[Any]) -> Iterator[str]:
    """The games, and the agents written in Python, that a task's arguments name."""
    for value in values:
        if isinstance(value, Setup):
            yield value.entry_point
        elif isinstance(value, Player):
            yield from filter(names_code, [value.name])
        elif isinstance(value, tuple):
            yield from _code_names(value)
        elif is_dataclass(value):
            yield from _code_names(vars(value).values())


def _on_worker(digests: dict[str, str], work: Callable[..., str], *arguments: Any) -> str:
    from distributed import get_worker

    worker = get_worker()
    for source, digest in digests.items():
        try:
            fault = "another version of" if _digest_at_first_use(source) != digest else None
        except (ImportError, OSError):
            fault = "no"
        if fault:
            raise ImportError(f"the worker at {worker.address} has {fault} {source}")
    return _DaskCancelToken(worker.state.tasks[worker.get_current_task()]).run(work, *arguments)


class _DaskCancelToken(CancelToken):
    """Dask cannot stop a task that has begun. It only marks it as cancelled."""

    def __init__(self, task: Any) -> None:
        super().__init__()
        self._task = task

    def should_stop(self) -> bool:
        return bool(self._task.state == "cancelled")
