"""Scores sets of training runs on levels that none of them has seen, and compares the sets."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from grovegym.errors import InputError, require_extra
from grovegym.files import user_path
from grovegym.options import ALL_LEVELS
from grovegym_agents.balance.running.workers import LOCAL, Lab, Task
from grovegym_agents.evaluation import evaluate
from grovegym_agents.experiments.statistics import chance_of_beating, interquartile_mean
from grovegym_agents.experiments.suite import SUITE_VERSION, TASKS, score_on_task, trained_as

if TYPE_CHECKING:
    from grovegym_agents.learning.run_folder import Run

MAX_DEPTH = 3  # how many folders down to look for runs
CURVE_POINTS = 25
_LEVEL_SET = ("start_level", "num_levels", "split")
SCRATCH, ASSISTED = "from scratch", "with help"  # the benchmark's two tracks


class _Entry(NamedTuple):
    """One run, on one task."""

    group: str  # the name of its set of runs
    task: str
    run: "Run"


def score_runs(
    folders: Iterable[str | os.PathLike[str]],
    episodes: int = 500,
    suite: bool = False,
    lab: Lab = LOCAL,
) -> dict[str, Any]:
    """What `grovegym scores --json` prints: `sets`, and the `comparisons` between them.

    Args:
        folders: A folder of runs is one set. Run folders given singly make a set for each choice
            of training settings.
        episodes: How many each run's best policy plays, on levels that it has not seen. A run
            that trained on any hand-made level is tested on it again, and has `is_unseen` false.
        suite: Gives normalised scores on the benchmark tasks that each run was trained for, in
            place of win rates. The tasks then decide the number of episodes, and runs that had a
            teacher or began from a policy make a set apart from those that learnt from scratch.
        lab: Where the work runs, from `open_lab`.
    """
    require_extra("train", "filelock", "scoring runs")
    entries = list(_entries(_sets(map(user_path, folders)), suite))
    tasks = [Task(_play, (str(e.run.folder), e.task if suite else "", episodes)) for e in entries]
    results: dict[str, list[tuple[_Entry, dict[str, float]]]] = defaultdict(list)
    for entry, result in zip(entries, lab.run(tasks, len(tasks), "Playing"), strict=True):
        results[entry.group].append((entry, result))
    samples = {
        name: _by_task((e.task, r["score"]) for e, r in own) for name, own in results.items()
    }
    sets, runs_of = [], trained_as if suite else str
    for name, own in results.items():
        iqm = interquartile_mean(samples[name], runs_of)
        curves = _by_task((e.task, e.run) for e, _ in own)
        runs = [
            {
                "run": str(e.run.folder),
                "task": e.task,
                "seed": e.run.record.seed,
                "steps": e.run.progress().steps,
                "is_finished": e.run.is_finished(),
                "teacher": e.run.record.settings.teacher,
                "init": e.run.record.settings.init,
                "track": _track(e.run),
                "teacher_steps": _teacher_steps(e.run),
                "is_unseen": suite or not e.run.has_fixed_levels(),
                "is_split": "split" in e.run.record.options,
                **r,
            }
            for e, r in own
        ]
        sets.append({"name": name, "iqm": iqm.value, "interval": iqm.interval, "runs": runs})
        sets[-1]["curves"] = [{"task": task, **_curve(each)} for task, each in curves.items()]
    comparisons = [
        {"set": one, "against": other, "probability": chance.value, "interval": chance.interval}
        for one, other in combinations(samples, 2)
        if (chance := chance_of_beating(samples[one], samples[other], runs_of))
    ]
    return {
        "format": 1,
        "measure": "suite score" if suite else "win rate",
        "suite_version": SUITE_VERSION if suite else None,
        "sets": sets,
        "comparisons": comparisons,
    }


def _sets(folders: Iterable[Path]) -> dict[str, list["Run"]]:
    from grovegym_agents.learning.run_folder import RECORD, Run

    sets: dict[str, list[Run]] = {}
    singles: dict[str, list[Run]] = defaultdict(list)
    for folder in {os.path.realpath(folder): folder for folder in folders}.values():
        found = (folder.glob("*/" * depth + RECORD) for depth in range(MAX_DEPTH + 1))
        runs = [Run.open(record.parent) for records in found for record in sorted(records)]
        if not runs:
            raise InputError(
                f"{folder}: neither a run folder nor a folder of runs; it has no {RECORD}"
            )
        if runs[0].folder == folder:
            singles[runs[0].record.settings.model_dump_json()].append(runs[0])
        else:
            sets[str(folder)] = runs
    for runs in singles.values():
        others = f" and {len(runs) - 1} more" if len(runs) > 1 else ""
        sets[f"{runs[0].folder}{others}"] = runs
    if not sets:
        raise InputError("give at least one run folder")
    return sets


def _entries(sets: dict[str, list["Run"]], suite: bool) -> Iterator[_Entry]:
    names: dict[str, str] = {}  # of the tasks met so far, by their game and options
    for group, runs in sets.items():
        is_mixed = len(set(map(_track, runs))) > 1
        for run in runs:
            if not run.progress().evaluations:
                raise InputError(
                    f"{run.folder}: no policy yet; the run has not reached a checkpoint"
                )
            if suite:
                own = f"{group} ({_track(run)})" if is_mixed else group
                yield from (_Entry(own, name, run) for name in _suite_tasks(run))
                continue
            # Runs that differ only in their level ids or their reward count as the same task.
            ignored = (*_LEVEL_SET, "reward")
            options = {key: at for key, at in run.record.options.items() if key not in ignored}
            earlier = sum(name.split()[0] == run.record.game for name in names.values())
            name = f"{run.record.game} ({earlier + 1})" if earlier else run.record.game
            yield _Entry(group, names.setdefault(json.dumps([run.record.game, options]), name), run)


def _track(run: "Run") -> str:
    return (
        ASSISTED if run.record.settings.init or run.record.settings.teacher != "none" else SCRATCH
    )


def _teacher_steps(run: "Run") -> int:
    shown = run.demonstrations()
    return sum(len(each.actions) for each in shown.episodes) if shown else 0


def _suite_tasks(run: "Run") -> list[str]:
    """A run on a task's level ids is scored even without its split, and is marked so."""
    split = {} if "split" in run.record.options else {"split": None}
    names = [
        name
        for name, task in TASKS.items()
        if task.game == run.record.game and run.has_options(task.options("train") | split)
    ]
    if not names:
        raise InputError(
            f"{run.folder}: its game and options are those of no task of the suite; "
            "train with --task"
        )
    settings = run.record.settings
    if run.progress().steps >= TASKS[names[0]].steps + settings.n_envs * settings.n_steps:
        raise InputError(
            f"{run.folder}: it trained past the {TASKS[names[0]].steps:,} steps of {names[0]}"
        )
    return names


def _test_options(run: "Run") -> dict[str, Any]:
    """The run's env options, on level ids apart from its training and validation levels."""
    options = run.record.held_out_options()
    starts = run.record.options["start_level"], options["start_level"]
    blocks = range(0, 8 * ALL_LEVELS, ALL_LEVELS)  # all far below the suite's test levels
    start = next(
        block for block in blocks if min(abs(block - used) for used in starts) >= ALL_LEVELS
    )
    return options | {"start_level": start}


def _play(folder: str, task: str, episodes: int) -> dict[str, Any]:
    """Evaluates a run on a task of the suite or, if `task` is "", on its own game."""
    from grovegym_agents.learning.run_folder import Run

    if task:
        return score_on_task(task, folder)
    run = Run.open(folder)
    rows = evaluate(folder, run.record.game, episodes, **_test_options(run))
    rate = fmean(row["status"] == "won" for row in rows)
    return {"score": rate, "win_rate": rate, "episodes": episodes}


def _by_task(pairs: Iterable[tuple[str, Any]]) -> dict[str, list[Any]]:
    grouped = defaultdict(list)
    for task, item in pairs:
        grouped[task].append(item)
    return grouped


def _curve(runs: Sequence["Run"]) -> dict[str, Any]:
    """The interquartile mean of the runs' win rates, over the steps that all have reached."""
    points = [[(e.steps, e.win_rate) for e in run.progress().evaluations] for run in runs]
    first, last = max(each[0][0] for each in points), min(each[-1][0] for each in points)
    steps = np.linspace(min(first, last), last, min(CURVE_POINTS, *map(len, points))).round()
    rates = np.array([np.interp(steps, each[:, 0], each[:, 1]) for each in map(np.array, points)])
    iqms = [interquartile_mean({"": column}) for column in rates.T]
    return {
        "steps": steps.astype(int).tolist(),
        "win_rate": [each.value for each in iqms],
        "band": [each.interval for each in iqms],
    }
