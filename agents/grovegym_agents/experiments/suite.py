"""The named tasks of the benchmark, and how a policy is scored on one."""

import os
from collections.abc import Callable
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

Policy = Callable[..., ArrayLike] | str | os.PathLike[str]

# The first level id of each. `grovegym train` uses the first two by default. The test's lie past
# all that any env or command draws unasked.
SPLITS = {"train": ALL_LEVELS, "validation": 2 * ALL_LEVELS, "test": 1024 * ALL_LEVELS}


class Task(Settings):
    """One task of the suite. `TASKS` has them by name.

    Attributes:
        game: Its name on the command line.
        steps: The budget for training.
        episodes: Of the test. Episode i has the seed i.
        floor: The best mindless bot's win rate there, which scores 0.
        ceiling: The planner's, which scores 1.
    """

    about: str
    game: str
    train: dict[str, Any] = {}  # noqa: RUF012
    test: dict[str, Any] = {}  # noqa: RUF012
    steps: int
    plain_steps: int | None = None
    episodes: int = 500
    floor: float
    ceiling: float

    def options(self, split: str) -> dict[str, Any]:
        """Of the env, for "train", "validation" or "test"."""
        if split not in SPLITS:
            raise InputError(f"split: {split!r:.60} is unknown; {suggest(str(split), SPLITS)}")
        return {
            "start_level": SPLITS[split],
            "split": None if split == "test" and "level" in self.test else split,
            **self.train,
            **(self.test if split == "test" else {}),
        }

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


def make_task_env(name: str, num_envs: int | None = None, split: str = "train", **more: Any) -> Any:
    """Makes a task's env, for a learner of your own.

    Args:
        name: One of `TASKS`.
        num_envs: Makes a native vector env of this size. Default: one env.
        split: "train"; "validation", to choose settings and checkpoints on; or "test".
        more: Further options, such as `autoreset_mode` or `render_mode`.
    """
    task = find_task(name)
    env_id, options = registry.find(task.game).env_id, task.options(split) | more
    if num_envs is None:
        return gymnasium.make(env_id, **options)
    return gymnasium.make_vec(env_id, num_envs, **options)


def score_on_task(name: str, policy: Policy) -> dict[str, Any]:
    """Plays a task's test episodes, and returns `score`, `win_rate`, its `interval` and `episodes`.

    Args:
        name: One of `TASKS`.
        policy: As `evaluate` takes it: a function of a batch, an agent's name or a run folder.
    """
    task = find_task(name)
    wins = wins_of(policy, task.game, task.episodes, task.options("test"))
    interval = wilson_interval(sum(wins), len(wins))
    rate = fmean(wins)
    return {
        "score": task.score(rate),
        "win_rate": rate,
        "interval": interval,
        "episodes": len(wins),
    }


def wins_of(policy: Policy, game: str, episodes: int, options: dict[str, Any]) -> list[bool]:
    return [row["status"] == "won" for row in evaluate(policy, game, episodes, **options)]
