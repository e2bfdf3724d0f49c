"""Which environments exist. Nothing here imports a game until it is asked for."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, cast

import gymnasium

from grovegym.errors import InputError, suggest

if TYPE_CHECKING:
    from grovegym.game import Game
    from grovegym.levels.variety import Variety
    from grovegym.spec import Spec


@dataclass(frozen=True)
class Entry:
    name: str  # on the command line
    env_id: str
    entry_point: str  # "module:Class" of the Game
    max_episode_steps: int
    options: Mapping[str, Any] = field(default_factory=dict)  # that an earlier id stands for

    def load(self) -> "type[Game[Any]]":
        return load_game(self.entry_point)

    def read(self, **options: Any) -> "Variety":
        """Checks options of `gym.make`, on top of the id's own, and reads the files they name."""
        return variety_of(self.entry_point, **{**self.options, **options})


GAMES: dict[str, Entry] = {}
EARLIER_IDS: dict[str, Entry] = {}


def register(name: str, env_id: str, entry_point: str, max_episode_steps: int) -> None:
    """Makes a game known to Gymnasium and to every command. `entry_point` is "module:Class"."""
    if any(name == entry.name or env_id == entry.env_id for entry in GAMES.values()):
        raise InputError(f"a game named {name!r} or {env_id!r} is already registered")
    GAMES[name] = Entry(name, env_id, entry_point, max_episode_steps)
    _tell_gymnasium(GAMES[name])


def register_earlier(name: str, env_id: str, **options: Any) -> None:
    """Keeps a registered game's earlier id, as the same code with other default options."""
    EARLIER_IDS[env_id] = replace(GAMES[name], env_id=env_id, options=options)
    _tell_gymnasium(EARLIER_IDS[env_id])


def _tell_gymnasium(entry: Entry) -> None:
    gymnasium.register(
        entry.env_id,
        entry_point="grovegym.env:GameEnv",
        vector_entry_point="grovegym.vector:GameVectorEnv",
        max_episode_steps=entry.max_episode_steps,
        disable_env_checker=True,  # after a first reset that is refused, it fails every step
        kwargs={"game": entry.entry_point, **entry.options},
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
    for entry in [*GAMES.values(), *EARLIER_IDS.values()]:
        if name.lower() in (entry.name, entry.env_id.lower()):
            return entry
    known = [entry.env_id for entry in GAMES.values()] if "/" in name else list(GAMES)
    raise InputError(f"no game is named {name!r}; {suggest(name, known)}")


def load_game(entry_point: str) -> "type[Game[Any]]":
    return cast("type[Game[Any]]", resolve_name(entry_point))


def variety_of(game: "str | Spec[Any] | Variety", **options: Any) -> "Variety":
    """What a batch plays: from a game's entry point with the options of `gym.make`, or a spec."""
    from grovegym.levels.variety import Variety  # slow to import
    from grovegym.settings import UnknownOptionError

    if isinstance(game, Variety):
        return game
    if not isinstance(game, str):
        return Variety(game.with_options(**options) if options else game)
    kind = load_game(game)
    known = kind.options_model.model_fields
    for name in sorted(options.keys() - known.keys()):
        if any(name in entry.load().options_model.model_fields for entry in GAMES.values()):
            raise UnknownOptionError(name, f"{kind.title} has no such option")
        raise UnknownOptionError(name, f"unknown key; {suggest(name, known)}")
    return Variety.read(kind, kind.options_model.checked(options))
