"""Runs a game's solver on many levels."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from grovegym_agents.balance.result import counted
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.workers import Lab, Task
from grovegym_agents.search.batch import load_planner, solve_seed

CHUNK = 5  # levels in a task


@dataclass
class Solved:
    setup: Setup
    verdicts: Counter[str] = field(default_factory=Counter)
    failed_seed: int | None = None  # the first
    findings: list[str] = field(default_factory=list)  # of that level, or else of the first

    @property
    def solved(self) -> int:
        return self.verdicts["solved"]

    @property
    def replay(self) -> str | None:
        return None if self.failed_seed is None else self.setup.replay("planner", self.failed_seed)

    def outcome(self) -> str:
        text = f"solves {self.solved:,} of {counted(self.verdicts.total(), 'level')}"
        if self.failed_seed is None:
            return text
        return (
            f"{text} ({self.verdicts['impossible']:,} impossible, {self.verdicts['unknown']:,} "
            f"unknown; the first has seed {self.failed_seed})"
        )

    def row(self) -> dict[str, Any]:
        return {"levels": self.verdicts.total(), **self.verdicts, "failed_seed": self.failed_seed}


def solve_levels(
    setup: Setup, levels: int, budget: int | None, seed: int, lab: Lab, brief: bool = True
) -> Solved:
    firsts = range(seed, seed + levels, CHUNK)
    tasks = (
        Task(solve_chunk, (setup, range(first, min(first + CHUNK, firsts.stop)), budget, brief))
        for first in firsts
    )
    result = Solved(setup)
    for chunk in lab.run(tasks, len(firsts), "Solving"):
        for level_seed, verdict, findings in chunk:
            result.verdicts[verdict] += 1
            result.findings = result.findings or findings
            if verdict != "solved" and result.failed_seed is None:
                result.failed_seed, result.findings = level_seed, findings
    return result


def solve_chunk(setup: Setup, seeds: range, budget: int | None, brief: bool) -> list[Any]:
    planner = load_planner(setup.make_env())
    solutions = (solve_seed(planner, seed, budget, brief) for seed in seeds)
    return [(each["seed"], each["verdict"], each["findings"]) for each in solutions]
