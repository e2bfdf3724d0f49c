"""A pack: the levels in a folder or a project, in their designer's order."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from grovegym import registry
from grovegym.errors import InputError, ReadingWarning
from grovegym.files import user_path
from grovegym.files.folders import passed_over_text, printable
from grovegym.levels.lists import find_levels
from grovegym_agents.balance.result import Finding
from grovegym_agents.balance.setup import Setup

MOST_LEVELS = 1000


class Level(NamedTuple):
    name: str
    source: str  # as the option `level` takes it
    setup: Setup | None  # None if it cannot be loaded
    error: str = ""


class Pack(NamedTuple):
    """From `read_pack`.

    Attributes:
        levels: Each has a `name`, its `source` for the option `level`, and a `setup`. One that
            could not be loaded has an `error` in place of the setup.
        passed_over: The names of the files that are not levels.
    """

    path: Path
    levels: list[Level]
    passed_over: list[str]
    game: str
    options: dict[str, Any]
    reasons: Mapping[str, str] = {}  # for passing a file over

    @property
    def loaded(self) -> dict[str, Setup]:
        return {level.name: level.setup for level in self.levels if level.setup}

    def under(self, rules: Any) -> "Pack":
        """The same levels under other rules, which take the place of its own."""
        options = self.options | {"rules": rules}
        levels = [_load(self.game, each.name, each.source, options) for each in self.levels]
        return self._replace(levels=levels, options=options)

    def notes(self) -> list[Finding]:
        text = passed_over_text(self.reasons, "levels")
        return [Finding("note", text)] if self.reasons else []

    def require_a_level(self) -> None:
        if not self.loaded:
            raise InputError(f"{self.path}: no level could be loaded; {self.levels[0].error}")


def read_pack(game: str, folder: str | os.PathLike[str], **options: Any) -> Pack:
    """Reads every level in a folder and its subfolders, or in an LDtk project.

    Levels come in the order of their names, with numbers counted. One that fails to load is
    kept, with its error. `game` and `options` are as for `Setup.of`, and apply to every level.
    """
    game_type, path = registry.find(game).load(), user_path(folder)
    if options.get("level") is not None:
        raise InputError("level: a pack brings its own levels, so leave this option out")
    if game_type.levels is None:
        raise InputError(f"{game_type.title} has no level files, so it has no packs")
    if not path.exists():
        raise InputError(f"{path}: no such folder or file")
    game_type.options_model.checked(options)
    found, others = find_levels(game_type, path, options.get("rules"))
    if len(found) > MOST_LEVELS:
        raise InputError(f"{path}: {len(found):,} levels, and the limit is {MOST_LEVELS:,}")
    levels = [
        Level(name, str(source), None, printable(error))
        if error
        else _load(game, name, str(source), options)
        for name, source, error in found
    ]
    return Pack(path, levels, list(others), game, options, others)


def _load(game: str, name: str, source: str, options: dict[str, Any]) -> Level:
    """What was assumed in reading it stays in its setup, to be told beside its results."""
    try:
        with warnings.catch_warnings(action="ignore", category=ReadingWarning):
            return Level(name, source, Setup.of(game, **options | {"level": source}))
    except InputError as error:
        return Level(name, source, None, printable(str(error)))
