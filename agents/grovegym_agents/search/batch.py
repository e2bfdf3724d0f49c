"""Runs any game's planner on the levels of given seeds."""

import time
from collections.abc import Iterable, Sequence
from itertools import cycle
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
    planner: Planner, seed: int, budget: int | None = None, brief: bool = False, level: Any = None
) -> dict[str, Any]:
    """The solution for the level that `env.reset(seed=seed)` gives, as JSON-ready data.

    Where episodes differ, `level` names the one of the list, and `drawn` has the rules drawn.
    """
    _, info = planner.env.reset(seed=seed, options=level and {"level": level})
    batch = planner.env.batch
    which: dict[str, Any] = {}
    if listed := batch.variety.levels:
        which["level"] = str(level or listed[info["level_id"]])
    if keys := [each.key for each in batch.variety.ranges.all]:
        which["drawn"] = dict(zip(keys, batch.contexts[0].tolist(), strict=True))
    planner.reset()
    solution = planner.solve(budget, brief)
    return {
        "seed": seed,
        **which,
        "verdict": solution.verdict,
        "findings": solution.findings,
        **solution.details,
    }


def solve_seeds(
    planner: Planner,
    seeds: Iterable[int],
    budget: int | None = None,
    brief: bool = True,
    levels: Sequence[Any] = (),
) -> dict[str, Any]:
    """Counts the verdicts. `results` has every level's solution, without its moves.

    The seeds take `levels` in turn, if there are any.
    """
    results, cpu_seconds = [], []
    for seed, level in zip(seeds, cycle(levels or [None])):
        started = time.process_time()
        solution = solve_seed(planner, seed, budget, brief, level)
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
