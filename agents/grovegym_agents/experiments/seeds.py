"""Trains several runs side by side, each in a process of its own."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any

from grovegym.engine.compiler.choice import FORCE_PLAIN, WAY, warn_of_the_plain_way
from grovegym.engine.stopping import POLL_SECONDS, raise_if_cancelled
from grovegym.errors import InputError, WorkError, require_extra
from grovegym_agents.balance.running.workers import LOCAL, Lab, Task

if TYPE_CHECKING:
    from grovegym_agents.learning.run_folder import Run

MAX_SEEDS = 1000
SEED_FOLDER = "seed-{}"
BAD_INPUT = 2  # the exit status of `train_one_run`
STOP_SECONDS = 20  # for stopped runs to let go of their folders


def train_seeds(
    folder: str | os.PathLike[str],
    game: str,
    seeds: Iterable[int],
    options: Mapping[str, Any] | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    resume: bool = False,
    device: str = "auto",
    lab: Lab = LOCAL,
) -> list[Path]:
    """Trains a run for each seed, in `folder`/seed-N, and returns those folders.

    Args:
        folder: New or empty, unless `resume` is true. A cluster's workers must see it too.
        game: As for `Run.create`, like `options` and `overrides`.
        seeds: Whole numbers.
        resume: Goes on with the runs that are there, and starts the other seeds as they were.
        device: As torch names it.
        lab: Where the work runs, from `open_lab`. Default: a run on each core.
    """
    runs = plan_runs(Path(folder), game, list(seeds), options, overrides, resume)
    train_runs(runs, device, lab)
    return [run.folder for run in runs]


def plan_runs(
    folder: Path,
    game: str,
    seeds: Sequence[int],
    options: Mapping[str, Any] | None,
    overrides: Mapping[str, Any] | None,
    resume: bool,
) -> list["Run"]:
    """Checks everything, and writes nothing."""
    require_extra("train", "stable_baselines3", "training")
    from grovegym_agents.learning.run_folder import RECORD, Run

    if not 1 <= len(set(seeds)) == len(seeds) <= MAX_SEEDS:
        raise InputError(f"seeds: expected 1 to {MAX_SEEDS} different seeds")
    begun = sorted(path.parent for path in folder.glob(f"{SEED_FOLDER.format('*')}/{RECORD}"))
    if begun and not resume:
        raise InputError(
            f"{folder} already holds runs; go on with --resume, or choose another --out"
        )
    if not begun and folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not an empty folder; choose another --out")
    places = {seed: folder / SEED_FOLDER.format(seed) for seed in seeds}
    begin = Run.resume if begun else Run.create
    first = begin(begun[0] if begun else places[seeds[0]], game, options, overrides)
    return [
        Run.resume(place, game, options, overrides, seed)
        if place in begun
        else first.for_seed(place, seed)
        for seed, place in places.items()
    ]


def train_runs(runs: Sequence["Run"], device: str, lab: Lab) -> None:
    unfinished = [run for run in runs if not run.is_finished()]
    for run in unfinished:
        run.announce()
    if lab.workers == 1 and not lab.cluster:
        from grovegym_agents.learning.training import train  # slow to import

        for run in lab.progress(unfinished, len(unfinished), "Training"):
            train(run, device)
        return
    is_alone = len(unfinished) == 1 and not lab.cluster
    tasks = [
        Task(_train_in_subprocess, (str(run.folder.resolve()), device, is_alone))
        for run in unfinished
    ]
    warn_of_the_plain_way()  # once, for all the processes
    try:
        list(lab.run(tasks, len(tasks), "Training"))
    except BaseException:
        _wait_until_stopped(unfinished)
        raise


def _wait_until_stopped(runs: Sequence["Run"]) -> None:
    """So that they can be resumed at once."""
    deadline = time.monotonic() + STOP_SECONDS
    for run in runs:
        while time.monotonic() < deadline:
            with suppress(InputError), run.claimed():
                break
            time.sleep(POLL_SECONDS)


def _train_in_subprocess(folder: str, device: str, is_alone: bool) -> None:
    """Not in a thread, since torch and Stable-Baselines3 seed the whole process."""
    if not Path(folder).is_dir():
        raise InputError(f"{folder}: a worker cannot see this folder; put --out on a shared disk")
    code = f"import sys, {__name__} as seeds; seeds.train_one_run(*sys.argv[1:])"
    command = [sys.executable, "-P", "-c", code, folder, device, "" if is_alone else "1"]
    environment = os.environ | ({FORCE_PLAIN: "1"} if WAY == "plain" else {})
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, env=environment
    ) as child:
        try:
            while (message := _output_once_done(child)) is None:
                raise_if_cancelled()
        finally:
            child.kill()
    if child.returncode == BAD_INPUT:
        raise InputError(message.strip())
    if child.returncode:
        raise WorkError(
            f"{folder}: training ended with status {child.returncode}; --resume goes on"
        )


def _output_once_done(child: "subprocess.Popen[bytes]") -> str | None:
    try:
        return child.communicate(timeout=POLL_SECONDS)[0].decode(errors="replace")
    except subprocess.TimeoutExpired:
        return None


def train_one_run(folder: str, device: str, one_core: str) -> None:
    """The subprocess's side. It reports bad input on stdout."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    Thread(target=_stop_with_parent, daemon=True).start()
    from grovegym_agents.learning.models import ONE_CORE  # slow to import, so after those
    from grovegym_agents.learning.run_folder import Run
    from grovegym_agents.learning.training import train

    os.environ[ONE_CORE] = one_core
    try:
        train(Run.open(Path(folder)), device)
    except InputError as error:
        os.write(sys.stdout.fileno(), str(error).encode(errors="backslashreplace"))
        sys.exit(BAD_INPUT)


def _stop_with_parent() -> None:
    """Writes to the parent until it is gone. Then it ends at once: files are replaced whole.

    It must not wait on stdin, which on Windows keeps DLLs from loading (NumPy's issue 24290).
    """
    with suppress(OSError):
        while True:
            os.write(sys.stdout.fileno(), b" ")
            time.sleep(POLL_SECONDS)
    os._exit(1)
