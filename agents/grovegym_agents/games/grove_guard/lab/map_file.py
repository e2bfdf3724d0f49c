"""Writes a map with edited waves, as near to the designer's own files as the rules allow.

A later source of rules replaces a map's waves, and a file that links a spreadsheet can hold no
waves of its own. So there are several forms, and the first that loads as it should is written.
"""

import os
import tomllib
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit import TOMLDocument
from tomlkit.exceptions import TOMLKitError

from grovegym.errors import InputError, without_notes
from grovegym.files import read_text, user_path, write_text
from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.rules import GroveGuardRules
from grovegym.rulebook import RULES_FORMAT, Layer, Rulebook, undotted
from grovegym.rules_text import format_rules
from grovegym_agents.balance.setup import Setup
from grovegym_agents.balance.tools.tuned_rules import changes_from

_BOOK: Rulebook[GroveGuardRules] = GroveGuard.rulebook


class MapFile:
    def __init__(self, setup: Setup) -> None:
        self._setup, self._rules = setup, list(setup.given["rules"])
        level = setup.given.get("level")
        is_file = isinstance(level, str | os.PathLike)
        self._level = GroveGuard.levels.find(level) if level and is_file else None
        self._text = ""
        if self._level and self._level.suffix.lower() == ".toml":
            with suppress(TOMLKitError):  # then the new file can still build on it
                self._text = tomlkit.parse(read_text(self._level)).as_string()

    def write(
        self, wanted: GroveGuardRules, changes: Mapping[str, Any], told: Sequence[str], path: Path
    ) -> None:
        """`changes` turn the original into `wanted`, and `told` says so in words."""
        lines = [
            "Made by `grovegym balance fix`, with these edits:",
            *(f"- {text}" for text in told),
        ]
        heading = "".join(f"# {' '.join(line.split())}\n" for line in lines)
        for document in self._forms(path.parent):
            with without_notes(), suppress(InputError, TOMLKitError, tomllib.TOMLDecodeError):
                _update(document, {"format": RULES_FORMAT, **changes})
                # Of rules that used to lie on top of the map, and now lie under it.
                _update(document, changes_from(self._loaded(document, path), wanted))
                if _are_alike(self._loaded(document, path), wanted):
                    write_text(path, heading + tomlkit.dumps(document))
                    return
        self._rules = []
        write_text(path, heading + format_rules(wanted, GroveGuard.title))

    def reopened(self, path: Path) -> Setup:
        with without_notes():  # they are the original's again
            return self._setup.with_options(level=str(path), rules=self._rules)

    def _forms(self, folder: Path) -> Iterator[TOMLDocument]:
        """A copy of the map; a file that builds on it; copies that build on a file of rules."""
        if self._text and not _links_a_sheet(copy := self._copy(folder)):
            yield copy
        if self._level:
            yield _building_on(tomlkit.document(), _relative(self._level, folder))
        for source in reversed(self._rules):
            if isinstance(source, str | os.PathLike):
                if _links_a_sheet(copy := self._copy(folder)):
                    del copy["waves"]
                is_preset = str(source).lower() in _BOOK.presets.names()
                name = str(source) if is_preset else _relative(user_path(source), folder)
                yield _building_on(copy, name)
        if not self._level:
            yield tomlkit.document()

    def _copy(self, folder: Path) -> TOMLDocument:
        document = tomlkit.parse(self._text)
        name = document.get("preset")
        if self._level and name and name.lower() not in _BOOK.presets.names():
            document["preset"] = _relative(self._level.parent / user_path(name), folder)
        return document

    def _loaded(self, document: TOMLDocument, path: Path) -> GroveGuardRules:
        values = undotted(tomllib.loads(tomlkit.dumps(document)))
        return _BOOK.load(self._rules, Layer(str(path), values, path, kind="file or dict"))


def _links_a_sheet(document: TOMLDocument) -> bool:
    return isinstance(document.get("waves"), str)


def _building_on(document: TOMLDocument, name: str) -> TOMLDocument:
    document["preset"] = name
    return document


def _relative(file: Path, folder: Path) -> str:
    try:
        return Path(os.path.relpath(file.parent.resolve() / file.name, folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return file.resolve().as_posix()


def _update(table: MutableMapping[str, Any], values: Mapping[str, Any]) -> None:
    """Changes only what differs, so that comments and layout stay."""
    for key, value in values.items():
        old: Any = table.get(key)
        if isinstance(value, Mapping):
            if not isinstance(old, MutableMapping):
                table[key] = {}
            _update(table[key], value)
        elif _are_groups(value) and _are_groups(old) and len(old) == len(value):
            for written, group in zip(old, value, strict=True):
                _update(written, group)
        elif _are_groups(value):
            table[key] = groups = tomlkit.array()
            for group in value:
                groups.append(inline := tomlkit.inline_table())
                inline.update(group)
            groups.multiline(len(value) > 2)
        elif old != value:
            table[key] = value


def _are_groups(value: Any) -> bool:
    return isinstance(value, list | tuple) and bool(value) and isinstance(value[0], Mapping)


def _are_alike(one: GroveGuardRules, other: GroveGuardRules) -> bool:
    """The order of the kinds decides the actions' numbers."""
    kinds = [[*rules.towers, *rules.enemies] for rules in (one, other)]
    return one.portable() == other.portable() and kinds[0] == kinds[1]
