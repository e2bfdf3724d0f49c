"""What each game brings to the agents, by "module:name". Nothing is imported until it is used.

This module imports nothing of ours, so a plug-in can call it at any moment of any import order.
"""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")

SKILLS = ("novice", "average", "expert")  # the names of a game's graded bots, the weakest first


class Training(NamedTuple):
    defaults: Path
    board: str | None
    position: str | None


_AGENTS: list[tuple[str, str, str]] = []
_KITS: dict[str, str] = {}
_TRAINING: dict[str, Training] = {}
_POLICIES: dict[str, list[Path]] = {}
_MINDLESS: dict[str, tuple[str, ...]] = {}
_REHEARSAL_LEVELS: dict[str, tuple[Path, ...]] = {}
TARGETS_FOLDERS: list[Path] = []


def register_agent(game: str, name: str, factory: str) -> None:
    """Makes an agent known to `load` and to every command's `--agent`.

    Args:
        game: "module:Class" of a Game. The agent plays that game and its subclasses.
        name: What users call it. A file extension, such as ".txt", stands for all such files.
        factory: "module:name" of a callable that takes the unwrapped env and returns an Agent.
            For a file extension it also takes the file's path.
    """
    _AGENTS.append((game, name, factory))


def register_kit(game: str, kit: str) -> None:
    """Tells the balance lab about a game and its subclasses.

    Args:
        game: "module:Class" of a Game.
        kit: "module:Class" of a `balance.Kit`.
    """
    _KITS[game] = kit


def register_training(
    game: str,
    defaults: str | os.PathLike[str],
    board: str | None = None,
    position: str | None = None,
) -> None:
    """Gives `grovegym train` its defaults for a game and its subclasses.

    Args:
        game: "module:Class" of a Game. A subclass's defaults go on top of its parent's.
        defaults: A TOML file with any of the settings that `--param` takes.
        board: For `network = "board"`, "module:name" of a function from the game to its
            `BoardLayout`.
        position: "module:name" of a kernel from a world to its player's `Position`, of
            `learning.teaching.routes`. With it, a teacher also pays for following its route.
    """
    _TRAINING[game] = Training(Path(defaults), board, position)


def register_pretrained(
    game: str, folder: str | os.PathLike[str], *others: str | os.PathLike[str]
) -> None:
    """Ships a trained policy as the agent `pretrained`.

    Args:
        game: "module:Class" of a Game. The policy plays that game and its subclasses.
        folder: Holds a run's `policy.json` and `best.safetensors`.
        others: More such folders, for envs that the first policy does not fit.
    """
    _POLICIES[game] = list(map(Path, (folder, *others)))
    register_agent(game, "pretrained", "grovegym_agents.learning.player:pretrained")


def register_mindless(game: str, names: tuple[str, ...]) -> None:
    """Says which of a game's agents look at nothing. The best of them scores 0 in the suite."""
    _MINDLESS[game] = names


def register_rehearsal_levels(game: str, *files: Path) -> None:
    """Small levels for `grovegym compile` to play, if agents use some loop only on such levels."""
    _REHEARSAL_LEVELS[game] = files


def agent_factories(game: type) -> dict[str, str]:
    """By the agent's name. Of two with one name, the later registered counts."""
    return {
        name: factory
        for owner, name, factory in _AGENTS
        if any(_is_name_of(base, owner) for base in game.__mro__)
    }


def kit_of(game: type) -> str | None:
    return next(reversed(_inherited(_KITS, game)), None)


def training_of(game: type) -> list[Training]:
    """The parent's first."""
    return _inherited(_TRAINING, game)


def pretrained_folders(game: type) -> list[Path]:
    return _inherited(_POLICIES, game)[-1]


def rehearsal_levels(game: type) -> list[Path]:
    return [file for files in _inherited(_REHEARSAL_LEVELS, game) for file in files]


def mindless_bots(game: type) -> list[str]:
    return ["random", *(name for names in _inherited(_MINDLESS, game) for name in names)]


def _inherited(table: Mapping[str, Item], game: type) -> list[Item]:
    """What is registered for a game's class and those that it derives from, the parent's first."""
    bases = reversed(game.__mro__)
    return [item for base in bases for name, item in table.items() if _is_name_of(base, name)]


def _is_name_of(game: type, name: str) -> bool:
    """Any "module:Class" that reaches the class will do, so that it can move between modules."""
    module, _, attribute = name.partition(":")
    return (module, attribute) == (game.__module__, game.__qualname__) or (
        getattr(sys.modules.get(module), attribute, None) is game
    )
