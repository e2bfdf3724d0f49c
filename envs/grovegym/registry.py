"""Which environments exist. Nothing here imports a game until it is asked for."""

import warnings
from dataclasses import dataclass
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, cast

import gymnasium

from grovegym.errors import InputError, ReadingWarning, suggest

if TYPE_CHECKING:
    from grovegym.game import Game


@dataclass(frozen=True)
class Entry:
    name: str  # on the command line
    env_id: str
    entry_point: str  # "module:Class" of the Game
    max_episode_steps: int

    def load(self) -> "type[Game[Any]]":
        return load_game(self.entry_point)


GAMES: dict[str, Entry] = {}


def register(name: str, env_id: str, entry_point: str, max_episode_steps: int) -> None:
    """Makes a game known to Gymnasium and to every command. `entry_point` is "module:Class"."""
    if any(name == entry.name or env_id == entry.env_id for entry in GAMES.values()):
        raise InputError(f"a game named {name!r} or {env_id!r} is already registered")
    GAMES[name] = Entry(name, env_id, entry_point, max_episode_steps)
    gymnasium.register(
        env_id,
        entry_point="grovegym.env:GameEnv",
        vector_entry_point="grovegym.vector:GameVectorEnv",
        max_episode_steps=max_episode_steps,
        kwargs={"game": entry_point},
    )


def register_installed_games() -> None:
    """Imports each module that a package lists under the entry points `grovegym.games`."""
    for plugin in entry_points(group="grovegym.games"):
        try:
            plugin.load()
        except Exception as error:  # one broken package must not take the other games with it
            warnings.warn(f"cannot load the game {plugin.name!r}: {error!r}", stacklevel=2)


def find(name: str) -> Entry:
    """By a game's name on the command line, or by its Gymnasium id."""
    for entry in GAMES.values():
        if name.lower() in (entry.name, entry.env_id.lower()):
            return entry
    known = [entry.env_id for entry in GAMES.values()] if "/" in name else list(GAMES)
    raise InputError(f"no game is named {name!r}; {suggest(name, known)}")


def load_game(entry_point: str) -> "type[Game[Any]]":
    return cast("type[Game[Any]]", resolve_name(entry_point))


def make_game(entry_point: str, **options: Any) -> "Game[Any]":
    game = load_game(entry_point)
    for name in options.keys() - game.options_model.model_fields.keys():
        if any(name in entry.load().options_model.model_fields for entry in GAMES.values()):
            raise InputError(f"{name}: {game.title} has no such option")
    made = game(game.options_model.checked(options))
    if made.reading and (doubts := made.reading.doubts()):
        warnings.warn(" ".join([f"{made.options.level}:", *doubts]), ReadingWarning, stacklevel=2)
    return made
