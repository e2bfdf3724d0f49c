"""Finds an agent by its name or its file, among those registered for a game."""

import os
from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, cast

import gymnasium

from grovegym.errors import InputError, suggest
from grovegym.files import user_path
from grovegym_agents.agent import Agent
from grovegym_agents.registry import agent_factories

if TYPE_CHECKING:
    from grovegym.env import GameEnv
    from grovegym.game import Game

WEIGHTS = ".safetensors"  # a run folder is opened as its weights are


def agent_names(game: "type[Game[Any]]") -> list[str]:
    return [name for name in agent_factories(game) if not name.startswith(".")]


def factory_of(name: str | os.PathLike[str], game: "type[Game[Any]]") -> str | None:
    """The "module:name" that makes this agent, if it has a known name or kind of file."""
    factories, path = agent_factories(game), user_path(name)
    if is_named(name, game):
        return factories[str(name).lower()]
    return factories.get(WEIGHTS if path.is_dir() else path.suffix.lower())


def is_named(name: object, game: "type[Game[Any]]") -> bool:
    return isinstance(name, str) and name.lower() in agent_names(game)


def load(name: str | os.PathLike[str], env: gymnasium.Env[Any, Any]) -> Agent:
    """Makes an `Agent` for an env.

    Args:
        name: One from `grovegym list`, or a run folder, a weights file, a Stable-Baselines3
            zip or a build order.
        env: One env, which may be wrapped.
    """
    game_env = cast("GameEnv", env.unwrapped)
    if not isinstance(game_env, resolve_name("grovegym.env:GameEnv")):
        raise InputError(f"an agent plays one grovegym env, not a {type(game_env).__name__}")
    game = type(game_env.game)
    path = user_path(name)
    if factory := factory_of(name, game):
        build = cast(Callable[..., Agent], resolve_name(factory))
        return build(game_env) if is_named(name, game) else build(game_env, path)
    if path.exists():
        kinds = ", ".join(name for name in agent_factories(game) if name.startswith(".")) or "none"
        raise InputError(f"{path}: not an agent for {game.title}; its kinds of file: {kinds}")
    raise InputError(
        f"no {game.title} agent or file is named {str(name)!r}; "
        f"{suggest(str(name), agent_names(game))}"
    )
