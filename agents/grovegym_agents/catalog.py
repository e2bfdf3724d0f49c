"""Finds an agent by its name or its file, among those registered for a game."""

import os
from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, cast, overload

import gymnasium
from gymnasium.vector import SyncVectorEnv, VectorEnv

from grovegym.errors import InputError, suggest
from grovegym.files import user_path
from grovegym_agents.agent import Agent, RandomAgent
from grovegym_agents.players.following import Following
from grovegym_agents.players.user_agent import UserAgent, importable_name, names_code
from grovegym_agents.registry import agent_factories

if TYPE_CHECKING:
    from grovegym.engine.batch import Batch
    from grovegym.game import Game
    from grovegym.levels.batch import VariedBatch
    from grovegym_agents.vector_agent import VectorAgent

__all__ = [
    "agent_names",
    "batched_form",
    "factory_of",
    "is_named",
    "load",
    "names_code",
    "vector_form",
]

WEIGHTS = ".safetensors"  # a run folder is opened as its weights are
_PLAYER = f"{__package__}.learning.player"
# By an agent's exact class, since a subclass may act otherwise.
_BATCHED_FORMS = {f"{_PLAYER}:PolicyAgent": f"{_PLAYER}:VectorPolicy"}


def agent_names(game: "type[Game[Any]]") -> list[str]:
    return [name for name in agent_factories(game) if not name.startswith(".")]


def factory_of(name: str | os.PathLike[str], game: "type[Game[Any]]") -> str | None:
    """The "module:name" that makes this agent, if it has a known name or kind of file."""
    if names_code(name):
        return importable_name(os.fspath(name))
    factories, path = agent_factories(game), user_path(name)
    if is_named(name, game):
        return factories[str(name).lower()]
    return factories.get(WEIGHTS if path.is_dir() else path.suffix.lower())


def is_named(name: object, game: "type[Game[Any]]") -> bool:
    """Whether the name alone makes the agent, with no file of data."""
    return names_code(name) or (isinstance(name, str) and name.lower() in agent_names(game))


@overload
def load(name: str | os.PathLike[str], env: gymnasium.Env[Any, Any]) -> Agent: ...
@overload
def load(name: str | os.PathLike[str], env: VectorEnv[Any, Any, Any]) -> "VectorAgent": ...
def load(name: str | os.PathLike[str], env: Any) -> "Agent | VectorAgent":
    """Makes an `Agent` for an env, or a `VectorAgent` for a vector env.

    Args:
        name: One from `grovegym list`, or a run folder, a weights file, a Stable-Baselines3
            zip or a build order. "FILE.py:NAME" and "MODULE:NAME" run your own code:
            `NAME(env)` returns an object with `act(observation)`, and perhaps `reset()`.
        env: One env, a native vector env or a SyncVectorEnv. It may be wrapped.
    """
    game_env = getattr(env, "unwrapped", env)
    if not isinstance(game_env, resolve_name("grovegym.env:GameEnv")):
        return _load_for_many(name, game_env)
    if names_code(name):
        return UserAgent(game_env, os.fspath(name))
    game = type(game_env.game)
    path = user_path(name)
    if factory := factory_of(name, game):
        build = cast(Callable[..., Agent], resolve_name(factory))
        if not is_named(name, game):
            return build(game_env, path)
        agent = build(game_env)  # a RandomAgent, as a policy is, keeps nothing of its game
        return agent if isinstance(agent, RandomAgent) else Following(game_env, build, agent)
    if path.suffix.lower() == ".py":
        raise InputError(f"{path}: say which class or function makes the agent, as {path}:NAME")
    if path.exists():
        kinds = ", ".join(name for name in agent_factories(game) if name.startswith(".")) or "none"
        raise InputError(f"{path}: not an agent for {game.title}; its kinds of file: {kinds}")
    raise InputError(
        f"no {game.title} agent or file is named {str(name)!r}; "
        f"{suggest(str(name), agent_names(game))}"
    )


def batched_form(agent: Agent, batch: "Batch[Any]") -> "VectorAgent | None":
    """The same agent for a whole batch, if it can decide for all the envs in one call."""
    form = _BATCHED_FORMS.get(f"{type(agent).__module__}:{type(agent).__qualname__}")
    return cast("VectorAgent", resolve_name(form)(agent, batch)) if form else None


def _load_for_many(name: str | os.PathLike[str], envs: Any) -> "VectorAgent":
    # Imported here, since a plug-in may import this module before grovegym.env can be.
    from grovegym.levels.batch import VariedBatch
    from grovegym_agents.vector_agent import AgentForEachEnv

    if isinstance(envs, SyncVectorEnv):
        return AgentForEachEnv([load(name, env) for env in envs.envs])
    if not isinstance(batch := getattr(envs, "batch", None), VariedBatch):
        raise InputError(
            "an agent plays a grovegym env, its native vector env or a SyncVectorEnv, "
            f"not a {type(envs).__name__}"
        )
    return vector_form(name, batch)


def vector_form(name: str | os.PathLike[str], batch: "VariedBatch") -> "VectorAgent":
    """What `load` gives for the native vector env of this batch."""
    from grovegym.env import GameEnv
    from grovegym_agents.vector_agent import AgentForEachRow

    first = load(name, GameEnv(batch.variety))
    return batched_form(first, batch) or AgentForEachRow(first, lambda env: load(name, env), batch)
