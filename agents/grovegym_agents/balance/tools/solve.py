"""The solver's verdicts on many seeds, or on each level of a folder."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, get_args

from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.files.folders import printable
from grovegym.levels.lists import Listing
from grovegym_agents.balance.running.workers import Lab, Task
from grovegym_agents.search.planner import Verdict, load_planner, solve_seed

NOT_LOADED = "error"  # the verdict on a folder's level that does not load, or lacks a goal
MOST_TASKS = 1000  # beyond which a task takes several levels
_MOVES = ("inputs", "commands")


def solve_many(
    make_env: Callable[..., GameEnv],
    listing: Listing | None,
    seed: int,
    count: int | None,
    budget: int | None,
    brief: bool,
    lab: Lab,
) -> dict[str, Any]:
    """Counts the verdicts. `results` has every level's solution, without its moves.

    The seeds take the listed levels in turn, each in an env of its own. `lab` must be local.
    """
    levels = listing.levels if listing else [None]
    count, own = count or len(levels), threading.local()

    def solve(numbers: Sequence[int]) -> list[tuple[dict[str, Any], float]]:
        solved = []
        for number in numbers:
            level = levels[number % len(levels)]
            if not hasattr(own, "planner") or own.level != level:
                env = make_env(level=level) if listing else make_env()
                own.planner, own.level = load_planner(env), level
            started = time.thread_time()
            try:
                solution = solve_seed(own.planner, seed + number, budget, brief)
            except InputError as error:  # such as a question about its goal
                if not listing:
                    raise
                solution = {"verdict": NOT_LOADED, "findings": [str(error)]}
            result = {key: value for key, value in solution.items() if key not in _MOVES}
            named = {"level": printable(str(level))} if listing else {}
            solved.append(({"seed": seed + number} | named | result, time.thread_time() - started))
        return solved

    size = min(-(-count // MOST_TASKS), 50)
    firsts = range(0, count, size)
    tasks = (Task(solve, (range(first, min(first + size, count)),)) for first in firsts)
    solved = list(chain.from_iterable(lab.run(tasks, len(firsts), "Solving")))
    results = [result for result, _ in solved] + [
        {"seed": None, "level": name, "verdict": NOT_LOADED, "findings": [error]}
        for name, error in (listing.left_out if listing else {}).items()
    ]
    verdicts = Counter(result["verdict"] for result in results)
    timed = sorted(seconds for _, seconds in solved)
    timed = timed[:-1] or timed  # one level also loads or compiles the search
    return {
        "levels": len(results),
        **{verdict: verdicts[verdict] for verdict in (*get_args(Verdict), NOT_LOADED)},
        "share_solved": verdicts["solved"] / len(results),
        "levels_per_cpu_second": len(timed) / max(sum(timed), 1e-6),
        "results": results,
    }
