"""Shows agents in a browser or a notebook."""

import os
from typing import Any

from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.web.viewer import Viewer
from grovegym.window.run import Player, Run
from grovegym_agents.catalog import load


def watch(
    env: Any, *agents: str | os.PathLike[str] | Player, seed: int = 0, max_steps: int | None = None
) -> Viewer:
    """Has each agent play one seed, and returns a page that shows them side by side.

    As the value of a notebook's cell it shows inline. Its `save(path)` writes an HTML file.

    Args:
        env: One env, which is reset and played. Any wrappers are passed over.
        agents: What `load` takes, or what it gives for this env. Default: "scripted".
        seed: As for `reset`.
        max_steps: Where a stuck agent is stopped. Default: the game's `step_budget`.
    """
    if not isinstance(env := getattr(env, "unwrapped", env), GameEnv):
        raise InputError(f"watch takes one grovegym env, not a {type(env).__name__}")
    viewer = Viewer(max(len(agents), 1))
    for agent in agents or ["scripted"]:
        if isinstance(agent, str | os.PathLike):
            run = Run(env, load(agent, env), os.fspath(agent), seed, max_steps)
        else:
            run = Run(env, agent, type(agent).__name__, seed, max_steps)
        run.finish()
        viewer.add(env, seed, run.actions, run.name)
    return viewer
