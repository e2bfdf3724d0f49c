"""The benchmark suite, runs over several seeds, and the statistics to compare them."""

from grovegym_agents.experiments.scores import score_runs
from grovegym_agents.experiments.seeds import train_seeds
from grovegym_agents.experiments.suite import (
    SUITE_VERSION,
    TASKS,
    Task,
    make_task_env,
    score_on_task,
)

__all__ = [
    "SUITE_VERSION",
    "TASKS",
    "Task",
    "make_task_env",
    "score_on_task",
    "score_runs",
    "train_seeds",
]
