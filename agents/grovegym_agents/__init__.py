"""Players for grovegym's environments, and the native Stable-Baselines3 VecEnv."""

import pkgutil
from importlib import import_module
from typing import TYPE_CHECKING, Any

from grovegym_agents.agent import Agent
from grovegym_agents.registry import register_agent, register_pretrained, register_training

if TYPE_CHECKING:
    from grovegym_agents.catalog import load
    from grovegym_agents.evaluation import evaluate
    from grovegym_agents.labels import Labeller
    from grovegym_agents.learning import make_vec_env
    from grovegym_agents.watching import watch

__all__ = [
    "Agent",
    "Labeller",
    "evaluate",
    "load",
    "make_vec_env",
    "register_agent",
    "register_pretrained",
    "register_training",
    "watch",
]

# These import grovegym, which imports plug-ins, which may ask this module for any of its names.
_IMPORTED_ON_USE = {
    "Labeller": "labels",
    "evaluate": "evaluation",
    "load": "catalog",
    "make_vec_env": "learning",
    "watch": "watching",
}


def __getattr__(name: str) -> Any:
    if name not in _IMPORTED_ON_USE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_IMPORTED_ON_USE[name]}"), name)


_ANY_GAME = "grovegym.game:Game"
register_agent(_ANY_GAME, "random", f"{__name__}.agent:RandomAgent")
register_agent(_ANY_GAME, ".safetensors", f"{__name__}.learning.player:saved_agent")
register_agent(_ANY_GAME, ".zip", f"{__name__}.learning.player:zipped_agent")
for _game in pkgutil.iter_modules(import_module(f"{__name__}.games").__path__):
    import_module(f"{__name__}.games.{_game.name}")
import_module("grovegym")  # last, so that a plug-in can replace an agent of ours
