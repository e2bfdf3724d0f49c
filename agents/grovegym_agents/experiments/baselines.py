"""Trains and evaluates the benchmark's baselines. Runs and results are cached, so it resumes."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from grovegym import registry
from grovegym.errors import InputError, suggest
from grovegym_agents.balance.running.workers import Lab
from grovegym_agents.experiments.seeds import plan_runs, train_runs
from grovegym_agents.experiments.statistics import Sample, interquartile_mean
from grovegym_agents.experiments.suite import SUITE_VERSION, TASKS, Task, trained_as, wins_by_level
from grovegym_agents.learning.documents import Document
from grovegym_agents.learning.run_folder import Run
from grovegym_agents.registry import mindless_bots

Row = dict[str, Any]  # JSON-ready

SEEDS, SLOW_SEEDS = range(5), range(3)
# Each learner's training settings. Plain PPO has Stable-Baselines3's defaults, and the rest ours.
LEARNERS: dict[str, dict[str, Any]] = {
    "plain": {"defaults": "plain"},
    "tuned": {},
    "recurrent": {"algorithm": "recurrent-ppo"},
    "taught": {"teacher": "planner"},
}
RECURRENT_TASKS = ("quest-memory",)  # it is slow, and the others hide nothing to remember
# By task and learner: runs that take five minutes or more on one core, and runs that are cut short.
SLOW = {(task, "plain") for task in ("quest", "quest-unguided", "leaf-leap-pixels")}
SLOW |= {("quest-hard", "tuned"), ("quest-hard", "taught")}
FEWER_STEPS = {("quest-hard", "plain"): 5_000_000}
# The generalisation gap: the name that asks for it, its task, and the training sets' sizes.
GAP, GAP_TASK, GAP_LEVELS = "gap", "quest", (100, 1000)
TINY = {"steps": 1, "n_envs": 4, "n_steps": 16, "batch_size": 32, "eval_episodes": 2}
TINY |= {"demonstrations": 1}
TINY_EPISODES = 2
PLANNER_EPISODES = 100  # the first of a test's: it can take seconds over each
_OVERALL = "Interquartile mean of the scores"


class Wins(Document):
    wins: list[bool]


def measure(folder: Path, names: Sequence[str], lab: Lab, is_tiny: bool = False) -> dict[str, Any]:
    """The data of the tables. `names` are tasks, and perhaps GAP; none means all.

    `lab` runs the work in parallel. `is_tiny` shrinks everything to a smoke test.
    """
    known = [*TASKS, GAP]
    for name in set(names) - set(known):
        raise InputError(f"--only: no task is named {name!r}; {suggest(name, known)}")
    names, bench = names or known, _Baselines(folder / "tiny" if is_tiny else folder, is_tiny)
    runs = {
        name: {
            learner: bench.runs(name, learner)
            for learner in LEARNERS
            if learner != "recurrent" or name in RECURRENT_TASKS
        }
        for name in names
        if name != GAP
    }
    gap_runs = {n: bench.runs(GAP_TASK, "tuned", n) for n in (*GAP_LEVELS, None) if GAP in names}
    sets = [*(each for own in runs.values() for each in own.values()), *gap_runs.values()]
    every = {run.folder: run for each in sets for run in each}
    train_runs(sorted(every.values(), key=lambda run: -run.record.settings.steps), "cpu", lab)
    rows = [bench.row(name, runs[name]) for name in lab.progress(runs, len(runs), "Playing")]
    overall = {
        learner: interquartile_mean(_scores(rows, learner), trained_as)._asdict()
        for learner in LEARNERS
        if rows and all(learner in row for row in rows)
    }
    return {
        "suite_version": SUITE_VERSION,
        "rows": rows,
        "overall": overall,
        GAP: [bench.gap_row(*each) for each in gap_runs.items()],
    }


def _scores(rows: Sequence[Row], learner: str) -> Sample:
    """As many seeds of each task, so that all tasks weigh the same."""
    seeds = min(len(row[learner]["scores"]) for row in rows)
    return {row["task"]: row[learner]["scores"][:seeds] for row in rows}


class _Baselines:
    def __init__(self, folder: Path, is_tiny: bool) -> None:
        self._folder, self._is_tiny = folder / f"suite-{SUITE_VERSION}", is_tiny

    def runs(self, name: str, learner: str, levels: int | None = None) -> list[Run]:
        """A run for each seed. Tasks that differ only in their test share their runs."""
        task, name = TASKS[name], trained_as(name)
        steps = FEWER_STEPS.get((name, learner), task.steps)
        overrides = task.overrides(LEARNERS[learner] | {"steps": steps})
        seeds = SLOW_SEEDS if (name, learner) in SLOW else SEEDS
        if self._is_tiny:
            seeds, overrides = seeds[:1], overrides | TINY
        place = self._folder / learner / (f"{name}-{levels}-levels" if levels else name)
        return plan_runs(place, task.game, seeds, _on_a_set(task, levels), overrides, resume=True)

    def row(self, name: str, runs: dict[str, list[Run]]) -> Row:
        """Bots' win rates are only shown. Scores use the floor and ceiling in tasks.toml."""
        task = TASKS[name]
        test = task.options("test")
        bot_options = {key: test[key] for key in test if key != "obs_type"}  # bots need no picture
        bots = mindless_bots(registry.find(task.game).load())
        floor, bot = max((self._win_rate(bot, task, bot_options), bot) for bot in bots)
        ceiling = self._win_rate("planner", task, bot_options, PLANNER_EPISODES)
        row = {"task": name, "steps": task.steps, "episodes": task.episodes}
        row |= {"mindless": {"bot": bot, "win_rate": floor}, "planner": {"win_rate": ceiling}}
        if test == bot_options:  # no shipped policy plays from pixels
            row["shipped"] = {"win_rate": self._win_rate("pretrained", task, test)}
        for learner, own in runs.items():
            rates = [self._win_rate(run.folder, task, test) for run in own]
            steps = own[0].record.settings.steps
            row[learner] = {
                "steps": steps,
                "win_rates": rates,
                "scores": list(map(task.score, rates)),
            }
        return row

    def gap_row(self, levels: int | None, runs: list[Run]) -> Row:
        task = TASKS[GAP_TASK]
        return {
            "levels": levels,
            "seen": [self._win_rate(run.folder, task, _on_a_set(task, levels)) for run in runs],
            "unseen": [self._win_rate(run.folder, task, task.options("test")) for run in runs],
        }

    def _win_rate(
        self, player: str | Path, task: Task, options: dict[str, Any], most: int | None = None
    ) -> float:
        """The win rate of a bot, by name, or of a run folder's policy. It is cached on disk."""
        episodes = TINY_EPISODES if self._is_tiny else min(task.episodes, most or task.episodes)
        if self._is_tiny and isinstance(options.get("level"), list):
            options = options | {"level": options["level"][:TINY_EPISODES]}
        label = player if isinstance(player, str) else player.relative_to(self._folder).as_posix()
        asked = json.dumps([label, task.game, options, episodes]).encode()
        path = self._folder / "results" / f"{hashlib.sha256(asked).hexdigest()[:16]}.json"
        if not path.exists():
            levels = wins_by_level(player, task.game, episodes, options)
            Wins(wins=[won for each in levels.values() for won in each]).write(path)
        return fmean(Wins.read(path).wins)


def _on_a_set(task: Task, levels: int | None) -> dict[str, Any]:
    """The options of training. A set of levels has no split, which would leave some of them out."""
    return task.options("train") | ({"num_levels": levels, "split": None} if levels else {})


def markdown(measured: dict[str, Any]) -> str:
    tables = [_scratch_lines(measured), _assisted_lines(measured)] if measured["rows"] else []
    return "\n".join(map(_table, tables + ([_gap_lines(measured[GAP])] if measured[GAP] else [])))


def _scratch_lines(measured: dict[str, Any]) -> Iterator[list[str]]:
    learners = ("plain", "tuned", "recurrent")
    yield ["Task", "Steps", "Best mindless bot", *(f"{each.title()} PPO" for each in learners)]
    for row in measured["rows"]:
        mindless = f"{row['mindless']['win_rate']:.0%} `{row['mindless']['bot']}`"
        cells = (_cell(row, learner) for learner in learners)
        yield [f"`{row['task']}`", _millions(row["steps"]), mindless, *cells]
    yield [_OVERALL, "", "0", *(_overall(measured, learner) for learner in learners)]


def _assisted_lines(measured: dict[str, Any]) -> Iterator[list[str]]:
    yield ["Task", "Taught PPO", "Shipped policy", "Planner"]
    for row in measured["rows"]:
        rates = (
            f"{row[key]['win_rate']:.0%}" if key in row else "" for key in ("shipped", "planner")
        )
        yield [f"`{row['task']}`", _cell(row, "taught"), *rates]
    yield [_OVERALL, _overall(measured, "taught"), "", "1"]


def _cell(row: Row, learner: str) -> str:
    if learner not in row:
        return ""
    steps = row[learner]["steps"]
    shorter = f" at {_millions(steps)}" if steps != row["steps"] else ""
    return _spread(row[learner]["win_rates"]) + shorter


def _overall(measured: dict[str, Any], learner: str) -> str:
    if learner not in measured["overall"]:
        return ""
    value, interval = measured["overall"][learner].values()
    return f"{value:z.2f}" + (" ({:z.2f} to {:z.2f})".format(*interval) if interval else "")


def _gap_lines(rows: Iterable[Row]) -> Iterator[list[str]]:
    yield ["Training levels", "Won on those", "Won on unseen levels", "Gap, in points"]
    for row in rows:
        gap = 100 * (fmean(row["seen"]) - fmean(row["unseen"]))
        levels = f"{row['levels']:,}" if row["levels"] else "No limit"
        yield [levels, _spread(row["seen"]), _spread(row["unseen"]), f"{gap:z.0f}"]


def _spread(rates: Sequence[float]) -> str:
    """The mean over seeds, then [min, max]."""
    return f"**{fmean(rates):.0%}** [{100 * min(rates):.0f}, {100 * max(rates):.0f}]"


def _millions(steps: int) -> str:
    return f"{steps / 1e6:g}M"


def _table(lines: Iterable[list[str]]) -> str:
    headers, *rows = lines
    return "".join(f"| {' | '.join(line)} |\n" for line in (headers, ["---"] * len(headers), *rows))
