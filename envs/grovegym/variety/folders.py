"""The levels that a list or a folder stands for."""

import os
import re
from pathlib import Path
from typing import Any

from grovegym.errors import InputError
from grovegym.files import user_path
from grovegym.game import Game

MAX_LEVELS = 10_000
_NOTES = re.compile(r"(read.?me|licen[sc]e|copying|notes?|credits|changelog|todo)\b", re.IGNORECASE)

Level = str | os.PathLike[str] | None


def listed_levels(game: type[Game[Any]], level: Any) -> list[Level] | None:
    """None if the option `level` is one level."""
    if not (isinstance(level, list) or _is_folder(game, level)):
        return None
    levels: list[Level] = []
    for each in level if isinstance(level, list) else _files(game, level):
        levels += listed_levels(game, each) or [each]
    if len(levels) > MAX_LEVELS:
        raise InputError(f"level: {len(levels):,} levels, and the limit is {MAX_LEVELS:,}")
    return levels


def _is_folder(game: type[Game[Any]], level: Any) -> bool:
    is_named = isinstance(level, str) and level.lower() in ("random", *game.level_names())
    return isinstance(level, str | os.PathLike) and not is_named and user_path(level).is_dir()


def _files(game: type[Game[Any]], folder: str | os.PathLike[str]) -> list[Path]:
    files = [
        file
        for file in user_path(folder).iterdir()
        if file.suffix.lower() in game.level_suffixes
        and not (file.name.startswith(".") or _NOTES.match(file.name) or file.is_dir())
    ]
    if not files:
        raise InputError(f"{folder}: this folder has no {' or '.join(game.level_suffixes)} file")
    return sorted(files, key=_as_people_sort)


def _as_people_sort(file: Path) -> list[Any]:
    """level9 comes before level10."""
    parts = re.split(r"([0-9]+)", file.name.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]
