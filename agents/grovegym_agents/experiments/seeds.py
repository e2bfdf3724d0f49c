"""Trains several runs side by side, each in a process of its own."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grovegym.engine.compiler.choice import FORCE_PLAIN, WAY, warn_of_the_plain_way
from grovegym.engine.stopping import POLL_SECONDS, raise_if_cancelled
from grovegym.errors import InputError, WorkError, require_extra
from grovegym_agents.balance.running.workers import LOCAL, Lab, Task

if TYPE_CHECKING:
    from grovegym_agents.learning.run_folder import Run

MAX_SEEDS = 1000
SEED_FOLDER = "seed-{}"
BAD_INPUT = 2  # the exit status of `one_run`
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
    unfinished = [run for run in runs if run.progress().steps < run.record.settings.steps]
    for run in unfinished:
        run.announce()
    if lab.workers == 1 and not lab.cluster:
        from grovegym_agents.learning.training import train  # slow to import

        for run in lab.progress(unfinished, len(unfinished), "Training"):
            train(run, device)
        return
    is_alone = len(unfinished) == 1 and not lab.cluster
    tasks = [
        Task(_train_apart, (str(run.folder.resolve()), device, is_alone)) for run in unfinished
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


def _train_apart(folder: str, device: str, is_alone: bool) -> None:
    """Not in a thread, since torch and Stable-Baselines3 seed the whole process."""
    if not Path(folder).is_dir():
        raise InputError(f"{folder}: a worker cannot see this folder; put --out on a shared disk")
    command = [
        sys.executable,
        "-P",
        "-m",
        f"{__package__}.one_run",
        folder,
        device,
        "alone" * is_alone,
    ]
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
