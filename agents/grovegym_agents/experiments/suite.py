"""The named tasks of the benchmark, and how a policy is trained and scored on one."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

import gymnasium
from numpy.typing import ArrayLike

from grovegym import registry
from grovegym.errors import InputError, suggest
from grovegym.files import read_toml
from grovegym.options import ALL_LEVELS
from grovegym.settings import Settings
from grovegym_agents.evaluation import evaluate, wilson_interval
from grovegym_agents.experiments.statistics import mean_over_levels
from grovegym_agents.learning import make_vec_env

Policy = Callable[..., ArrayLike] | str | os.PathLike[str]

# It rises whenever a task's levels, budget, floor or ceiling change.
SUITE_VERSION = 2
# The first level id of each. `grovegym train` uses the first two by default. The test's lie past
# all that any env or command draws unasked.
SPLITS = {"train": ALL_LEVELS, "validation": 2 * ALL_LEVELS, "test": 1024 * ALL_LEVELS}
CHECKPOINTS = 8  # in a run on a task
WARMUP_SHARE = 0.5  # negative rewards reach full weight within this share of a run's steps


class Task(Settings):
    """One task of the suite. `TASKS` has them by name.

    Attributes:
        game: Its name on the command line.
        steps: The budget for training.
        episodes: Of the test. Episode i has the seed i. Hand-made levels share them equally.
        floor: The best win rate there of a bot that looks at nothing, or of guessing. It scores 0.
        ceiling: The planner's, which scores 1.
    """

    about: str
    game: str
    train: dict[str, Any] = {}  # noqa: RUF012
    test: dict[str, Any] = {}  # noqa: RUF012
    test_folder: str | None = None  # of hand-made levels, beside this file
    steps: int
    episodes: int = 500
    floor: float
    ceiling: float

    def options(self, split: str) -> dict[str, Any]:
        """Of the env, for "train", "validation" or "test"."""
        if split not in SPLITS:
            raise InputError(f"split: {split!r:.60} is unknown; {suggest(str(split), SPLITS)}")
        options = {"start_level": SPLITS[split], **self.train}
        if split != "test":
            return options | {"split": split}
        if not self.test_folder:
            return options | self.test | {"split": split}
        files = sorted(Path(__file__).with_name(self.test_folder).glob("*.txt"))
        return options | self.test | {"level": list(map(str, files))}

    def overrides(self, given: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """The training settings that `train --task` gives `Run.create`, under your own."""
        from grovegym_agents.learning.settings import choose_settings

        given = {"steps": self.steps, **(given or {})}
        game = registry.find(self.game).read(**self.options("train")).root
        usual = choose_settings(game, given)
        if usual.steps > self.steps:
            raise InputError(f"steps: the task's budget is {self.steps:,}")
        return {
            "checkpoint_every": max(usual.steps // CHECKPOINTS, 1),
            "penalty_warmup": min(usual.penalty_warmup, int(WARMUP_SHARE * usual.steps)),
        } | given

    def score(self, win_rate: float) -> float:
        return (win_rate - self.floor) / (self.ceiling - self.floor)


TASKS = {
    name: Task.checked(values)
    for name, values in read_toml(Path(__file__).with_name("tasks.toml")).items()
}


def find_task(name: str) -> Task:
    if name not in TASKS:
        raise InputError(f"no task is named {name!r:.60}; {suggest(str(name), TASKS)}")
    return TASKS[name]


def trained_as(name: str) -> str:
    """The first task that trains as this one does, and so shares its runs."""
    own = TASKS[name].game, TASKS[name].train, TASKS[name].steps
    return next(key for key, task in TASKS.items() if (task.game, task.train, task.steps) == own)


def make_task_env(
    name: str, num_envs: int | None = None, split: str = "train", sb3: bool = False, **more: Any
) -> Any:
    """Makes a task's env, for a learner of your own.

    Args:
        name: One of `TASKS`.
        num_envs: Makes a native vector env of this size. Default: one env.
        split: "train"; "validation", to choose settings and checkpoints on; or "test".
        sb3: Makes a Stable-Baselines3 VecEnv, as `make_vec_env` does.
        more: Further options, such as `autoreset_mode` or `render_mode`.
    """
    task = find_task(name)
    env_id, options = registry.find(task.game).env_id, task.options(split) | more
    if sb3:
        return make_vec_env(env_id, 1 if num_envs is None else num_envs, **options)
    if num_envs is None:
        return gymnasium.make(env_id, **options)
    return gymnasium.make_vec(env_id, num_envs, **options)


def score_on_task(name: str, policy: Policy, split: str = "test") -> dict[str, Any]:
    """Plays a task's episodes, and returns `score`, `win_rate`, its `interval` and `episodes`.

    The result also has the `suite_version`, the `split`, and under `levels` a row for each level:
    its id or name as `level`, and its `episodes` and `win_rate`.

    Args:
        name: One of `TASKS`.
        policy: As `evaluate` takes it: a function of a batch, an agent's name or a run folder.
        split: "test", or "validation" while you are still choosing settings.
    """
    task = find_task(name)
    levels = wins_by_level(policy, task.game, task.episodes, task.options(split))
    wins = [won for each in levels.values() for won in each]
    rates = list(map(fmean, levels.values()))
    low, high = wilson_interval(sum(wins), len(wins))
    if len(wins) > len(levels):  # episodes on one level are not independent
        lower, higher = mean_over_levels(rates).interval or (low, high)
        low, high = min(low, lower), max(high, higher)
    return {
        "score": task.score(fmean(wins)),
        "win_rate": fmean(wins),
        "interval": (low, high),
        "episodes": len(wins),
        "suite_version": SUITE_VERSION,
        "split": split,
        "levels": [
            {"level": level, "episodes": len(each), "win_rate": fmean(each)}
            for level, each in levels.items()
        ],
    }


def wins_by_level(
    policy: Policy, game: str, episodes: int, options: dict[str, Any]
) -> dict[int | str, list[bool]]:
    """By a generated level's id, or a listed file's name. Those files share the episodes."""
    levels: dict[int | str, list[bool]] = {}
    files = options["level"] if isinstance(options.get("level"), list) else [None]
    count = max(episodes // len(files), 1)
    for place, file in enumerate(files):
        own = options | ({"level": file} if file else {})
        for row in evaluate(policy, game, count, seed=place * count, **own):
            level = Path(file).stem if file else row["level_id"]
            levels.setdefault(level, []).append(row["status"] == "won")
    return levels
