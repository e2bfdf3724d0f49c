"""Fills the cache with all that any command will need, in a process for each core."""

import logging
import multiprocessing
import signal
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Any, NamedTuple

from grovegym import registry
from grovegym.engine.compiler.choice import IS_INTERPRETED
from grovegym.engine.compiler.notices import COMPILATIONS
from grovegym.errors import InputError, WorkError, listed, without_notes
from grovegym_agents.compiling.rehearsals import REHEARSALS, Form, Rehearsal


class Job(NamedTuple):
    rehearsal: Rehearsal
    forms: list[Form]  # with the same kernels, so that only the first is likely to compile

    def __str__(self) -> str:
        return f"{self.forms[0]}: {self.rehearsal.title}"


class Done(NamedTuple):
    job: str
    loops: int  # that were not in the cache yet
    seconds: float


def plan(games: Sequence[str] = ()) -> list[Job]:
    """For games by their names or ids. Default: all that are registered."""
    if IS_INTERPRETED:
        raise InputError("nothing can be compiled while NUMBA_DISABLE_JIT is set")
    by_kernels: dict[object, list[Form]] = {}
    for name in dict.fromkeys(registry.find(game).name for game in games or registry.GAMES):
        for form, kernels in _forms_of(name):
            by_kernels.setdefault(kernels, []).append(form)
    return [
        Job(rehearsal, forms)
        for rehearsal in REHEARSALS
        for group in by_kernels.values()
        if (forms := rehearsal.needed_among(group))
    ]


def _forms_of(name: str) -> Iterator[tuple[Form, object]]:
    """The default, and each preset that changes the kernels or the drawing."""
    entry, seen = registry.find(name), set()
    for preset in [None, *entry.load().rulebook.presets.names()]:
        form = Form(name, preset)
        with without_notes(), suppress(*[InputError] if preset else []):  # it may be only a base
            game = entry.read(**form.options()).root
            if (game.kernels, game.drawing) not in seen:
                seen.add((game.kernels, game.drawing))
                yield form, game.kernels


def run(
    jobs: Sequence[Job], workers: int, show: Callable[[list[Job]], Any] = lambda running: None
) -> Iterator[Done]:
    """Yields as the jobs end. `show` is told which are running, whenever that changes."""
    waiting, running = list(jobs), dict[Future[Done], Job]()
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, context, _keep_quiet) as pool:
        while waiting or running:
            while len(running) < workers and (job := _next_job(waiting, list(running.values()))):
                waiting.remove(job)
                running[pool.submit(perform, job)] = job
            show(list(running.values()))
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job = running.pop(future)
                try:
                    yield future.result()
                except BrokenProcessPool:
                    raise WorkError(
                        f"{job}: its process died; if memory ran out, try fewer --workers"
                    ) from None


def _next_job(waiting: list[Job], running: list[Job]) -> Job | None:
    """A game's jobs wait for its steps, which each of them would otherwise compile again."""
    unready = [job.forms[0] for job in running if job.rehearsal == REHEARSALS[0]]
    return next((job for job in waiting if job.forms[0] not in unready), None)


def perform(job: Job) -> Done:
    started, earlier = time.perf_counter(), len(COMPILATIONS)
    for form in job.forms:
        job.rehearsal.run(form)
    new = COMPILATIONS[earlier:]
    if lost := {each.subject for each in new if not (each.files and each.files.is_whole())}:
        raise WorkError(
            f"the cache could not keep {listed(sorted(lost), most=3)}; "
            "set NUMBA_CACHE_DIR to a folder that can be written to, and has room"
        )
    return Done(str(job), len(new), time.perf_counter() - started)


def _keep_quiet() -> None:
    """Notes on levels and runs that the user never asked for would only confuse."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, with no traceback
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
