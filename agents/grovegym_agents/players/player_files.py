"""Player files: the habits of a game's graded bot, in TOML. `balance fit` writes them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar

from grovegym import registry
from grovegym.env import GameEnv
from grovegym.errors import InputError, naming
from grovegym.files import read_toml
from grovegym.rulebook import as_toml
from grovegym.settings import SettingError, Settings
from grovegym_agents.registry import agent_factories

PLAYER_FORMAT = 1
SUFFIX = ".toml"

Habits = TypeVar("Habits", bound=Settings)


class _Document(Settings):
    format: Literal[1] = 1
    game: str
    habits: dict[str, Any]


def read_habits(path: Path, env: GameEnv, model: type[Habits]) -> Habits:
    """Games whose bots are the same, as the platformers' are, can share a file."""
    values = read_toml(path)
    with naming(path):
        if "habits" not in values:
            raise InputError("not a player file, as it has no [habits]; `balance fit` writes one")
        document = _Document.checked(values)
        made_for = registry.find(document.game).load()
        if agent_factories(made_for).get(SUFFIX) != agent_factories(type(env.game)).get(SUFFIX):
            raise InputError(f"this is a player of {made_for.title}, not of {env.game.title}")
        try:
            return model.checked(document.habits)
        except SettingError as error:
            raise InputError(f"habits.{error}") from None


def player_text(game: str, habits: Settings, remarks: Mapping[str, str], heading: str) -> str:
    """Each habit comes under its meaning, and has its remark beside it."""
    lines = [f"# {heading}", f"format = {PLAYER_FORMAT}", f"game = {as_toml(game)}", "", "[habits]"]
    for key, value in habits:
        remark = f"  # {remarks[key]}" if key in remarks else ""
        meaning = type(habits).model_fields[key].description
        lines += [f"# {meaning}", f"{key} = {as_toml(value)}{remark}"]
    return "\n".join(lines) + "\n"
