"""Rules files: finding them, and stacking them in order."""

import json
import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from grovegym.errors import InputError, suggest
from grovegym.files import read_toml, user_path
from grovegym.settings import SettingError, Settings

RULES_FORMAT = 1
TUTORIAL_PRESET = "classic"
MAX_DOTS = 16  # in a key; no rule lies this deep

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_KEY_PART = re.compile(rf"{_QUOTED}|[^.]+")
_ASSIGNMENT = re.compile(rf'((?:{_QUOTED}|[^="])*)(=?)(.*)', re.DOTALL)

Rules = TypeVar("Rules", bound=Settings)


class Layer(NamedTuple):
    source: str  # for messages
    values: Mapping[str, Any]


@dataclass(frozen=True)
class Shelf:
    """The presets or levels that a game ships: files that users name without the extension.

    Args:
        folder: Where they lie, or several such folders.
        noun: What one of them is called in messages, such as "preset".
    """

    folder: Path | Sequence[Path]
    noun: str

    def names(self) -> list[str]:
        return sorted(self._files())

    def find(self, name: str | os.PathLike[str], also: Sequence[str] = ()) -> Path:
        """The shipped file of that name, or else the user's file at that path."""
        if isinstance(name, str) and name.lower() in self._files():
            return self._files()[name.lower()]
        path = user_path(name)
        known = [*self.names(), *also]
        if known and not (path.suffix or len(path.parts) > 1 or path.is_file()):
            raise InputError(
                f"no {self.noun} or file is named {str(name)!r}; {suggest(str(name), known)}"
            )
        return path

    def _files(self) -> dict[str, Path]:
        folders = [self.folder] if isinstance(self.folder, Path) else self.folder
        return {file.stem: file for folder in folders for file in folder.glob("[a-z]*.*")}


@dataclass(frozen=True)
class Rulebook(Generic[Rules]):
    model: type[Rules]
    presets: Shelf

    def load(self, rules: object, level_rules: Path | None = None, **context: Any) -> Rules:
        """The tutorial's rules, then the level's own, then each of `rules`; the later wins."""
        given = list(rules) if isinstance(rules, list | tuple) else [rules]
        layers = [
            self._layer(source)
            for source in [TUTORIAL_PRESET, level_rules]
            # Named again, the tutorial's preset must not undo the level's own rules.
            + [each for each in given if not _is_tutorial(each)]
            if source is not None
        ]
        stacked: dict[str, Any] = {}
        for layer in layers:
            try:
                stacked = merged(stacked, _without_format(layer))
            except RecursionError:
                raise InputError(f"{layer.source}: its tables are nested too deeply") from None
        try:
            return self.model.checked(stacked, set_by=partial(_set_by, layers), **context)
        except SettingError as error:
            suspects = layers[1:] or layers  # the tutorial's rules are never at fault
            raise InputError(f"{suspects[_set_by(suspects, error.key)].source}: {error}") from None

    def _layer(self, source: object) -> Layer:
        if isinstance(source, Layer):
            return source
        if isinstance(source, Mapping):
            return Layer("rules", undotted(source))
        if not isinstance(source, str | os.PathLike):
            raise InputError(f"rules: expected a preset, a TOML file or a dict, got {source!r}")
        return Layer(str(source), read_toml(self.presets.find(source)))


def parse_assignment(text: str) -> Layer:
    """`enemies.brute.armour=2` as a layer of rules. A bare word needs no quotes."""
    key, written = split_assignment("--set", text, "KEY=VALUE, as in hp_growth=1.4")
    return Layer("--set", undotted({key: parse_value(written)}))


def split_assignment(flag: str, text: str, expected: str) -> tuple[str, str]:
    """At the first `=` that is not inside a quoted name."""
    key, equals, written = (part.strip() for part in _ASSIGNMENT.findall(text)[0])
    if not (key and equals):
        raise InputError(f"{flag} {text}: expected {expected}")
    return key, written


def parse_value(written: str) -> Any:
    """As TOML, or else as the text itself."""
    try:
        return tomllib.loads(f"value = {written}")["value"]
    except (ValueError, RecursionError):
        return written


def as_toml(value: Any) -> str:
    """On one line."""
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{as_toml(k)}={as_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(as_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=lambda number: number.item())


def undotted(values: Mapping[Any, Any]) -> dict[str, Any]:
    """`{"towers.dart.cost": 60}` as nested tables."""
    result: dict[str, Any] = {}
    for key, value in values.items():
        for part in reversed(_KEY_PART.findall(str(key))[:MAX_DOTS] or [""]):
            value = {_unquoted(part): value}
        result = merged(result, value)
    return result


def key_part(name: object) -> str:
    """As it is written in a dotted key: in quotes, if it holds a dot or the like."""
    return (
        re.sub(r'(["\\])', r"\\\1", str(name)).join('""')
        if re.search(r'[.="]', str(name))
        else str(name)
    )


def _unquoted(part: str) -> str:
    return re.sub(r"\\(.)", r"\1", part[1:-1]) if re.fullmatch(_QUOTED, part) else part


def _is_tutorial(source: object) -> bool:
    return isinstance(source, str) and source.lower() == TUTORIAL_PRESET


def _without_format(layer: Layer) -> dict[str, Any]:
    values = dict(layer.values)
    if (version := values.pop("format", RULES_FORMAT)) != RULES_FORMAT:
        raise InputError(
            f"{layer.source}: format: this grovegym reads format {RULES_FORMAT}, not {version!r}"
        )
    return values


def merged(base: Mapping[str, Any], update: Mapping[Any, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in update.items():
        below = result.get(str(key))
        if isinstance(value, Mapping):
            value = merged(below if isinstance(below, Mapping) else {}, value)
        result[str(key)] = value
    return result


def _set_by(layers: list[Layer], key: str) -> int:
    """The index of the last layer to set a dotted key, or as much of it as any does."""

    def depth(index: int) -> int:
        values: Any = merged({}, layers[index].values)
        for count, part in enumerate(key.split(".")):
            if not isinstance(values, Mapping) or part not in values:
                return count
            values = values[part]
        return len(key)

    return max(reversed(range(len(layers))), key=depth)
