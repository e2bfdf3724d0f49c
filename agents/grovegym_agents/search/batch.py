"""Runs any game's planner on the levels of given seeds."""

import time
from collections.abc import Iterable
from typing import Any, get_args

from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym_agents.catalog import agent_names, load
from grovegym_agents.search.planner import Planner, Verdict

_MOVES = ("inputs", "commands")


def load_planner(env: GameEnv) -> Planner:
    agent = load("planner", env) if "planner" in agent_names(type(env.game)) else None
    if not isinstance(agent, Planner):
        raise InputError(
            f"{env.game.title} has no solver; register a Planner as its agent named 'planner'"
        )
    return agent


def solve_seed(
    planner: Planner, seed: int, budget: int | None = None, brief: bool = False
) -> dict[str, Any]:
    """The solution for the level that `env.reset(seed=seed)` gives, as JSON-ready data."""
    planner.env.reset(seed=seed)
    planner.reset()
    solution = planner.solve(budget, brief)
    return {
        "seed": seed,
        "verdict": solution.verdict,
        "findings": solution.findings,
        **solution.details,
    }


def solve_seeds(
    planner: Planner, seeds: Iterable[int], budget: int | None = None, brief: bool = True
) -> dict[str, Any]:
    """Counts the verdicts. `results` has every level's solution, without its moves."""
    results, cpu_seconds = [], []
    for seed in seeds:
        started = time.process_time()
        solution = solve_seed(planner, seed, budget, brief)
        cpu_seconds.append(time.process_time() - started)
        results.append({key: value for key, value in solution.items() if key not in _MOVES})
    verdicts = [result["verdict"] for result in results]
    timed = cpu_seconds[1:] or cpu_seconds  # the first level also loads or compiles the search
    return {
        "levels": len(results),
        **{verdict: verdicts.count(verdict) for verdict in get_args(Verdict)},
        "share_solved": verdicts.count("solved") / len(results),
        "levels_per_cpu_second": len(timed) / max(sum(timed), 1e-6),
        "results": results,
    }
