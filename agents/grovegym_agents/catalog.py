"""Which agents exist for which game, by name. Nothing here imports one until it is asked for."""

import os
from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import gymnasium

from grovegym.errors import InputError, suggest
from grovegym.files import user_path
from grovegym_agents.agent import Agent

if TYPE_CHECKING:
    from grovegym.env import GameEnv
    from grovegym.game import Game

ANY_GAME = "grovegym.game:Game"
LEAF_LEAP = "grovegym.games.leaf_leap.game:LeafLeap"
SLOPE_RUNNER = "grovegym.games.slope_runner.game:SlopeRunner"
GROVE_GUARD = "grovegym.games.grove_guard.game:GroveGuard"
GROVE_GUARD_LIVE = "grovegym.games.grove_guard.game:GroveGuardLive"

WEIGHTS = ".safetensors"  # a run folder is opened as its weights are


class _Listing(NamedTuple):
    game: str
    name: str
    factory: str


_LISTINGS: list[_Listing] = []


def register_agent(game: str, name: str, factory: str) -> None:
    """`game` and `factory` are "module:name". The agent plays that game and its subclasses.

    The factory takes the unwrapped env. If `name` is a file extension, such as ".txt", it also
    takes the file's path.
    """
    _LISTINGS.append(_Listing(game, name, factory))


def agent_names(game: "type[Game[Any]]") -> list[str]:
    return [name for name in _factories(game) if not name.startswith(".")]


def load(name: str | os.PathLike[str], env: gymnasium.Env[Any, Any]) -> Agent:
    """An agent by its name, or from a file or folder. `env` may be wrapped."""
    game_env = cast("GameEnv", env.unwrapped)
    if not isinstance(game_env, resolve_name("grovegym.env:GameEnv")):
        raise InputError(f"an agent plays one grovegym env, not a {type(game_env).__name__}")
    game = type(game_env.game)
    factories, path = _factories(game), user_path(name)
    if isinstance(name, str) and name.lower() in agent_names(game):
        return _build(factories[name.lower()], game_env)
    kind = WEIGHTS if path.is_dir() else path.suffix.lower()
    if kind in factories:
        return _build(factories[kind], game_env, path)
    if path.exists():
        kinds = ", ".join(name for name in factories if name.startswith(".")) or "none"
        raise InputError(f"{path}: not an agent for {game.title}; its kinds of file: {kinds}")
    raise InputError(
        f"no {game.title} agent or file is named {str(name)!r}; "
        f"{suggest(str(name), agent_names(game))}"
    )


def _build(factory: str, *arguments: object) -> Agent:
    return cast(Callable[..., Agent], resolve_name(factory))(*arguments)


def _factories(game: "type[Game[Any]]") -> dict[str, str]:
    lineage = {f"{base.__module__}:{base.__qualname__}" for base in game.__mro__}
    return {each.name: each.factory for each in _LISTINGS if each.game in lineage}


_SCRIPTED = "grovegym_agents.scripted"
register_agent(ANY_GAME, "random", "grovegym_agents.agent:RandomAgent")
register_agent(LEAF_LEAP, "scripted", f"{_SCRIPTED}.leaf_leap:LeafLeapRunner")
register_agent(SLOPE_RUNNER, "scripted", f"{_SCRIPTED}.slope_runner:SlopeRunnerRunner")
register_agent(GROVE_GUARD, "scripted", f"{_SCRIPTED}.grove_guard:Defender")
register_agent(GROVE_GUARD, "mixed", f"{_SCRIPTED}.scenarios:mixed")
register_agent(GROVE_GUARD, "no-upgrades", f"{_SCRIPTED}.scenarios:no_upgrades")
register_agent(GROVE_GUARD, "corners", f"{_SCRIPTED}.scenarios:corners")
register_agent(GROVE_GUARD, "darts-only", f"{_SCRIPTED}.scenarios:darts_only")
register_agent(GROVE_GUARD, ".txt", f"{_SCRIPTED}.build_order:read_build_order")

_SEARCH = "grovegym_agents.search"
register_agent(LEAF_LEAP, "planner", f"{_SEARCH}.platformer.leaf_leap:LeafLeapPlanner")
register_agent(SLOPE_RUNNER, "planner", f"{_SEARCH}.platformer.slope_runner:SlopeRunnerPlanner")
register_agent(GROVE_GUARD, "planner", f"{_SEARCH}.grove_guard.planner:GroveGuardPlanner")

_LEARNING = "grovegym_agents.learning"
register_agent(ANY_GAME, WEIGHTS, f"{_LEARNING}.player:saved_agent")
register_agent(GROVE_GUARD_LIVE, WEIGHTS, f"{_LEARNING}.grove_guard:saved_live_agent")
register_agent(ANY_GAME, ".zip", f"{_LEARNING}.player:zipped_agent")
register_agent(LEAF_LEAP, "pretrained", f"{_LEARNING}.player:pretrained")
register_agent(SLOPE_RUNNER, "pretrained", f"{_LEARNING}.player:pretrained")
register_agent(GROVE_GUARD, "pretrained", f"{_LEARNING}.player:pretrained")
register_agent(GROVE_GUARD_LIVE, "pretrained", f"{_LEARNING}.grove_guard:pretrained_live")
