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
from grovegym_agents.experiments.statistics import interquartile_mean
from grovegym_agents.experiments.suite import TASKS, Task, wins_of
from grovegym_agents.learning.documents import Document
from grovegym_agents.learning.run_folder import Run
from grovegym_agents.registry import mindless_bots

Row = dict[str, Any]  # JSON-ready

SEEDS = (0, 1, 2)
LEARNERS = ("plain", "tuned")  # PPO with Stable-Baselines3's default settings, and with ours
# The generalisation gap: the name that asks for it, its task, and the training sets' sizes.
GAP, GAP_TASK, GAP_LEVELS = "gap", "quest", (100, 1000)
CHECKPOINTS = 8  # at most, in a run
WARMUP_SHARE = 0.5  # negative rewards reach full weight within this share of a run's steps
TINY = {"steps": 1, "n_envs": 4, "n_steps": 16, "batch_size": 32, "eval_episodes": 2}
TINY_EPISODES = 2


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
    tasks = {name: TASKS[name] for name in names if name != GAP}
    runs = {(name, learner): bench.runs(name, learner) for name in tasks for learner in LEARNERS}
    gap_runs = {n: bench.runs(GAP_TASK, "tuned", n) for n in (*GAP_LEVELS, None) if GAP in names}
    every = {run.folder: run for each in (*runs.values(), *gap_runs.values()) for run in each}
    train_runs(sorted(every.values(), key=lambda run: -run.record.settings.steps), "cpu", lab)
    rows = [
        bench.row(name, {learner: runs[name, learner] for learner in LEARNERS})
        for name in lab.progress(tasks, len(tasks), "Playing")
    ]
    overall = {
        learner: interquartile_mean({row["task"]: row[learner]["scores"] for row in rows})._asdict()
        for learner in (LEARNERS if rows else ())
    }
    return {
        "rows": rows,
        "overall": overall,
        GAP: [bench.gap_row(*each) for each in gap_runs.items()],
    }


class _Baselines:
    def __init__(self, folder: Path, is_tiny: bool) -> None:
        self._folder, self._is_tiny = folder, is_tiny

    def runs(self, name: str, learner: str, levels: int | None = None) -> list[Run]:
        """A run for each seed. Tasks that differ only in their test share their runs."""
        task = TASKS[name]
        name = next(
            n
            for n, t in TASKS.items()
            if (t.game, t.train, t.steps) == (task.game, task.train, task.steps)
        )
        options = task.options("train") | {"num_levels": levels}
        steps = (task.plain_steps if learner == "plain" else None) or task.steps
        overrides = {"defaults": learner, "steps": steps, "checkpoint_every": steps // CHECKPOINTS}
        place = self._folder / learner / (f"{name}-{levels}-levels" if levels else name)
        # `create` writes nothing: this only looks up the default settings.
        usual = Run.create(place / "unused", task.game, options, overrides).record.settings
        overrides["penalty_warmup"] = min(usual.penalty_warmup, int(WARMUP_SHARE * steps))
        seeds, overrides = (SEEDS[:1], overrides | TINY) if self._is_tiny else (SEEDS, overrides)
        return plan_runs(place, task.game, seeds, options, overrides, resume=True)

    def row(self, name: str, runs: dict[str, list[Run]]) -> Row:
        """Bots' win rates are only shown. Scores use the floor and ceiling in tasks.toml."""
        task = TASKS[name]
        test = task.options("test")
        bot_options = {key: test[key] for key in test if key != "obs_type"}  # bots need no picture
        bots = mindless_bots(registry.find(task.game).load())
        floor, bot = max((self._win_rate(bot, task, bot_options), bot) for bot in bots)
        ceiling = self._win_rate("planner", task, bot_options)
        row = {"task": name, "steps": task.steps, "episodes": task.episodes}
        row |= {"mindless": {"bot": bot, "win_rate": floor}, "planner": {"win_rate": ceiling}}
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
        seen = task.options("train") | {"num_levels": levels}
        return {
            "levels": levels,
            "seen": [self._win_rate(run.folder, task, seen) for run in runs],
            "unseen": [self._win_rate(run.folder, task, task.options("test")) for run in runs],
        }

    def _win_rate(self, player: str | Path, task: Task, options: dict[str, Any]) -> float:
        """The win rate of a bot, by name, or of a run folder's policy. It is cached on disk."""
        episodes = TINY_EPISODES if self._is_tiny else task.episodes
        label = player if isinstance(player, str) else player.relative_to(self._folder).as_posix()
        asked = json.dumps([label, task.game, options, episodes]).encode()
        path = self._folder / "results" / f"{hashlib.sha256(asked).hexdigest()[:16]}.json"
        if not path.exists():
            Wins(wins=wins_of(player, task.game, episodes, options)).write(path)
        return fmean(Wins.read(path).wins)


def markdown(measured: dict[str, Any]) -> str:
    tables = {"rows": _suite_lines(measured), GAP: _gap_lines(measured[GAP])}
    return "\n".join(_table(lines) for key, lines in tables.items() if measured[key])


def _suite_lines(measured: dict[str, Any]) -> Iterator[list[str]]:
    yield ["Task", "Steps", "Best mindless bot", "Plain PPO", "Tuned PPO", "Planner", "Tuned score"]
    for row in measured["rows"]:
        plain, tuned = (_spread(row[learner]["win_rates"]) for learner in LEARNERS)
        if row["plain"]["steps"] != row["tuned"]["steps"]:
            plain += f" at {_millions(row['plain']['steps'])}"
        mindless = f"{row['mindless']['win_rate']:.0%} `{row['mindless']['bot']}`"
        planner, score = row["planner"]["win_rate"], fmean(row["tuned"]["scores"])
        name, steps = f"`{row['task']}`", _millions(row["tuned"]["steps"])
        yield [name, steps, mindless, plain, tuned, f"{planner:.0%}", f"{score:z.2f}"]
    iqms = []
    for value, interval in (each.values() for each in measured["overall"].values()):
        iqms.append(
            f"{value:z.2f}" + (" ({:z.2f} to {:z.2f})".format(*interval) if interval else "")
        )
    yield ["Interquartile mean of the scores", "", "0", *iqms, "1", ""]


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
