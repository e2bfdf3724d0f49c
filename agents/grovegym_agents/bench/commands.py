"""Times whole commands, each in a new process and a new folder, as a user would wait for them."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from grovegym.errors import InputError, WorkError, suggest
from grovegym_agents.bench.command_cases import CASES, PYTHON, Case

_SOURCE_FOLDERS = "envs", "agents", "scripts"
_BYTES_IN_MAXRSS = 1 if sys.platform == "darwin" else 1024


class Timing(NamedTuple):
    seconds: float = 0.0  # by the wall clock
    cpu_seconds: float = 0.0
    megabytes: float = 0.0  # the peak of its largest process
    compiles: bool = False
    error: str | None = None  # then the figures mean nothing


class Row(NamedTuple):
    case: str
    size: str
    cache: str
    lines: list[str]
    ours: Timing
    beside: Timing | None


def choose_cases(names: Sequence[str]) -> list[Case]:
    """By their names, or the first words of those. Default: all."""
    if not hasattr(os, "wait4"):
        raise InputError("--only commands needs Linux or macOS")
    chosen: list[Case] = []
    for name in names:
        if not (found := [case for case in CASES if f"{case.name} ".startswith(f"{name} ")]):
            raise InputError(
                f"--case: none is named {name!r}; {suggest(name, (c.name for c in CASES))}"
            )
        chosen += found
    return list(dict.fromkeys(chosen or CASES))


def time_case(case: Case, beside: Path | None = None) -> Iterator[Row]:
    """Small with an empty cache, small again, and large. Another checkout runs each in turn."""
    runs = [("small", "cold", case.small), ("small", "warm", case.small)]
    runs += [("large", "warm", case.large)] if case.large else []
    checkouts = [{}, _importing_from(beside)] if beside else [{}]
    with tempfile.TemporaryDirectory() as name:
        (inputs := Path(name, "inputs")).mkdir()
        if error := _time_lines(case.prepare, inputs, {}).error:
            raise WorkError(f"{case.name}: could not make its input: {error}")
        for size, cache, lines in runs:
            timings = []
            for place, variables in enumerate(checkouts):
                folder = shutil.copytree(inputs, Path(name, "work"))
                own_cache = {"NUMBA_CACHE_DIR": str(Path(name, f"cache-{place}"))}
                timings.append(_time_lines(lines, folder, variables | own_cache))
                shutil.rmtree(folder)
            theirs = timings[1] if beside else None
            yield Row(case.name, size, cache, lines.splitlines(), timings[0], theirs)


def _importing_from(checkout: Path) -> dict[str, str]:
    folders = [checkout.resolve() / name for name in _SOURCE_FOLDERS]
    if not all(folder.is_dir() for folder in folders):
        raise InputError(f"--beside: {checkout} is not a checkout of grovegym")
    return {"PYTHONPATH": os.pathsep.join(map(str, folders))}


def _time_lines(lines: str, folder: Path, variables: dict[str, str]) -> Timing:
    total = Timing()
    for line in lines.splitlines():
        if (one := _time_line(line, folder, variables)).error:
            return one
        total = Timing(
            total.seconds + one.seconds,
            total.cpu_seconds + one.cpu_seconds,
            max(total.megabytes, one.megabytes),
            total.compiles or one.compiles,
        )
    return total


def _time_line(line: str, folder: Path, variables: dict[str, str]) -> Timing:
    if is_python := line.startswith(PYTHON):
        tell = "import logging; logging.basicConfig(level='INFO'); "
        arguments = ["-c", tell + line.removeprefix(PYTHON)]
    else:
        arguments = ["-m", "grovegym_cli", *line.split()]
    environment = os.environ | variables | {"MINARI_DATASETS_PATH": str(folder / "datasets")}
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        with subprocess.Popen(
            [sys.executable, *arguments],
            cwd=folder,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=log,
        ) as child:
            _, status, used = os.wait4(child.pid, 0)
            child.returncode = code = os.waitstatus_to_exitcode(status)
        seconds = time.perf_counter() - started
        log.seek(0)
        said = log.read().decode(errors="replace").strip()
    if code not in ((0,) if is_python else (0, 1)):  # from a command, 1 is the answer "no"
        return Timing(error=said.splitlines()[-1] if said else f"exit status {code}")
    megabytes = used.ru_maxrss * _BYTES_IN_MAXRSS / 2**20
    compiles = "Compiling " in said or ", compiled in " in said
    return Timing(seconds, used.ru_utime + used.ru_stime, megabytes, compiles)
