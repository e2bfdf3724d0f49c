"""The levels that a list or a folder stands for."""

import logging
import os
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from grovegym.errors import InputError, ReadingWarning
from grovegym.files import user_path
from grovegym.files.folders import natural_order, passed_over_text, printable, read_folder
from grovegym.game import Game
from grovegym.options import Options

MAX_LEVELS = 10_000

Level = str | os.PathLike[str] | None

_log = logging.getLogger("grovegym")


class FoundLevel(NamedTuple):
    name: str  # within its folder
    source: str | Path  # as the option `level` takes it
    error: str = ""  # if it is known not to load


class FoundLevels(NamedTuple):
    levels: list[FoundLevel]
    passed_over: dict[str, str]  # all else in the folder, by name, with any special reason


class Listing(NamedTuple):
    levels: list[Level]
    games: list[Game[Any]]  # one for each level
    left_out: dict[str, str]  # the folders' levels that do not load, each with its error
    passed_over: list[str]  # the folders' other files


def find_levels(game: type[Game[Any]], path: Path, rules: Any = None) -> FoundLevels:
    """The levels of a folder or of a project's file, damaged ones too. All commands use this.

    A file that is among `rules` is not a level. A subfolder that cannot be read may hold levels,
    so it counts as one that does not load.
    """
    folder = read_folder(path)
    for each in rules if isinstance(rules, list | tuple) else [rules]:
        if isinstance(each, str | os.PathLike) and (in_use := user_path(each)).is_file():
            same = (file for file in folder.files if file.exists() and file.samefile(in_use))
            folder.passed_over.update(dict.fromkeys(same, "in use as rules"))
    found = game.find_levels([file for file in folder.files if file not in folder.passed_over])
    if not found:
        others = folder.unreadable.values() or [passed_over_text(folder.others([]), "levels")]
        raise InputError(
            f"{path}: no {game.title} level is there"
            + (f". {' '.join(others)}" if any(folder[1:]) else "")
        )
    levels, seen = [], set()
    entries = [*found, *((subfolder, "") for subfolder in folder.unreadable)]
    for file, part in sorted(entries, key=lambda entry: natural_order(entry[0])):
        name, source = folder.name_of(file), f"{file}#{part}" if part else file
        if part:
            name = f"{name}#{part}" if path.is_dir() else part
        error = folder.unreadable.get(file, "")
        if source in seen:
            name, error = f"{name} (again)", f"{source}: two levels have this name; rename one"
        seen.add(source)
        levels.append(FoundLevel(name, source, error))
    return FoundLevels(levels, folder.others(file for file, _ in found))


def load_levels(
    game: type[Game[Any]], options: Options, load: Callable[[Level], Game[Any]]
) -> Listing | None:
    """Calls `load` on each level of a list or a folder. None if the option `level` is one level.

    It goes on past a folder's level that does not load, with a `ReadingWarning`, and logs the
    names of a folder's other files. A level that the list names by itself must load.
    """
    if not (game.levels and (isinstance(options.level, list) or is_folder(game, options.level))):
        return None
    listing = Listing([], [], {}, [])
    for level in _flattened(options.level):
        if is_folder(game, level):
            _load_folder(find_levels(game, user_path(level), options.rules), level, load, listing)
        else:
            _add(level, load, listing)
    return listing


def is_folder(game: type[Game[Any]], level: Any) -> bool:
    is_path = isinstance(level, str | os.PathLike) and not game.is_level_name(level)
    return is_path and (user_path(level).is_dir() or user_path(level).suffix.lower() == ".world")


def _flattened(level: Any) -> Iterator[Any]:
    if isinstance(level, list):
        for each in level:
            yield from _flattened(each)
    else:
        yield level


def _load_folder(
    found: FoundLevels, folder: Any, load: Callable[[Level], Game[Any]], listing: Listing
) -> None:
    _check_count(len(listing.levels) + len(found.levels))
    left_out, before = {}, len(listing.levels)
    for level in found.levels:
        try:
            if level.error:
                raise InputError(level.error)
            _add(level.source, load, listing)
        except InputError as error:
            left_out[printable(str(level.source))] = printable(str(error))
    if len(listing.levels) == before:
        raise InputError(next(iter(left_out.values())))  # often the fault of the rules
    for name, reason in left_out.items():
        text = f"{name} is left out, as it does not load: {reason.removeprefix(f'{name}: ')}"
        warnings.warn(text, ReadingWarning, stacklevel=2)
    if found.passed_over:
        _log.warning(printable(f"{folder}: {passed_over_text(found.passed_over, 'levels')}"))
    listing.left_out.update(left_out)
    listing.passed_over.extend(found.passed_over)


def _add(level: Level, load: Callable[[Level], Game[Any]], listing: Listing) -> None:
    _check_count(len(listing.levels) + 1)
    listing.games.append(load(level))
    listing.levels.append(level)


def _check_count(count: int) -> None:
    if count > MAX_LEVELS:
        raise InputError(f"level: {count:,} levels or more, and the limit is {MAX_LEVELS:,}")
