"""Runs any game's planner on the level of a given seed."""

from typing import Any

from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym_agents.catalog import agent_names, load
from grovegym_agents.search.planner import Planner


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
    """The solution for the level that `env.reset(seed=seed)` gives, as JSON-ready data.

    Under `randomize`, `drawn` has the rules that were drawn.
    """
    planner.env.reset(seed=seed)
    batch = planner.env.batch
    which: dict[str, Any] = {}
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
