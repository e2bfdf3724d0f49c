"""The levels that a list or a folder stands for."""

import os
from typing import Any

from grovegym.errors import InputError
from grovegym.files import user_path
from grovegym.folders import files_in
from grovegym.game import Game

MAX_LEVELS = 10_000

Level = str | os.PathLike[str] | None


def listed_levels(game: type[Game[Any]], level: Any) -> list[Level] | None:
    """None if the option `level` is one level."""
    if not (isinstance(level, list) or _is_folder(game, level)):
        return None
    levels: list[Level] = []
    for each in level if isinstance(level, list) else _levels_in(game, level):
        levels += listed_levels(game, each) or [each]
    if len(levels) > MAX_LEVELS:
        raise InputError(f"level: {len(levels):,} levels, and the limit is {MAX_LEVELS:,}")
    return levels


def _is_folder(game: type[Game[Any]], level: Any) -> bool:
    is_named = isinstance(level, str) and level.lower() in ("random", *game.level_names())
    return isinstance(level, str | os.PathLike) and not is_named and user_path(level).is_dir()


def _levels_in(game: type[Game[Any]], folder: str | os.PathLike[str]) -> list[Level]:
    if not (found := game.find_levels(files_in(user_path(folder)))):
        raise InputError(f"{folder}: no {game.title} level is there")
    return [f"{file}#{part}" if part else file for file, part in found]
