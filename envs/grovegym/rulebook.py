"""Rules files: finding them, and stacking them in order."""

import copy
import json
import logging
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, partial, reduce
from itertools import groupby
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, TypeVar, cast

from grovegym.errors import InputError, suggest
from grovegym.files import MEGABYTE, parse_json, read_text, read_toml, user_path
from grovegym.settings import Idle, SettingError, Settings

RULES_FORMAT = 1
TUTORIAL_PRESET = "classic"
SET_FLAG = "--set"
MAX_DOTS = 16  # in a key; no rule lies this deep
MAX_SHEET_BYTES = 8 * MEGABYTE

_WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")
_TABLE_SUFFIXES = (".csv", ".tsv", *_WORKBOOK_SUFFIXES)
_USERS = ("assignment", "file or dict")  # the kinds of layer that users write
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_KEY_PART = re.compile(rf"{_QUOTED}|[^.]+")
_ASSIGNMENT = re.compile(rf'((?:{_QUOTED}|[^="])*)(=?)(.*)', re.DOTALL)

Rules = TypeVar("Rules", bound=Settings)

_log = logging.getLogger("grovegym")


class Layer(NamedTuple):
    """One source of rules."""

    source: str  # for messages
    values: Mapping[str, Any]
    file: Path | None = None  # that it was read from
    places: Mapping[str, str] = {}  # for messages: where the values of some dotted keys stand
    # A "change" is the program's own, and may hold rules that have no effect.
    kind: Literal["change", "assignment", "file or dict", "preset"] = "change"
    note: Callable[[Any], str] | None = None  # how it was read, given the rules that result


class ReadRules(tuple[Layer, ...]):
    """Layers whose files have been read."""

    loaded: Any = None  # what they come to, kept since a curriculum loads them for every level

    def plus(self, *layers: Layer) -> "ReadRules":
        return ReadRules((*self, *layers))


@dataclass(frozen=True)
class SheetFile:
    """A spreadsheet's text. Once a layer is read, this stands in place of the file's name."""

    path: Path
    text: str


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
        return {file.stem: file for folder in folders for file in _shipped_files(folder)}


@cache
def _shipped_files(folder: Path) -> list[Path]:
    return list(folder.glob("[a-z]*.*"))


@cache
def _read_preset(path: Path) -> dict[str, Any]:
    return _read_file(path)


@dataclass(frozen=True)
class Rulebook(Generic[Rules]):
    """Finds a game's rules files, stacks them and checks the result.

    Args:
        model: The game's subclass of `Settings`.
        presets: It must hold `classic.toml`, which every other source goes on top of.
        map_keys: Where levels are rules files, the keys that make up a map. A chosen level keeps
            its own.
        table_key: The key that a `.csv` file stands for, if any.
        resolve: Rewrites a source before it is stacked. It is given the source, the values so
            far, and a function that checks values.
    """

    model: type[Rules]
    presets: Shelf
    map_keys: tuple[str, ...] = ()
    table_key: str | None = None
    resolve: Callable[[Layer, Mapping[str, Any], Callable[..., Rules]], Layer] | None = None

    def read(self, rules: object) -> ReadRules:
        """A copy of `rules` that `load` takes as well, and for which it reads no file."""
        if isinstance(rules, ReadRules):
            return rules
        layers = []
        for layer in map(self._layer, _sources(rules)):
            with _naming(layer):
                layers.append(copy.deepcopy(layer))
        return ReadRules(layers)

    def load(self, rules: object, level_rules: Path | Layer | None = None, **context: Any) -> Rules:
        """The tutorial's rules, then the level's own, then each of `rules`; the later wins."""
        if level_rules or context or not isinstance(rules, ReadRules):
            return self._stacked(rules, level_rules, context)
        if type(rules.loaded) is not self.model:
            rules.loaded = self._stacked(rules, None, {})
        return rules.loaded

    def _stacked(
        self, rules: object, level_rules: Path | Layer | None, context: Mapping[str, Any]
    ) -> Rules:
        layers: list[Layer] = []
        stacked: dict[str, Any] = {}
        check = partial(self._checked, layers, context)
        of_level: list[bool] = []
        for layer, is_levels in self._layers(level_rules, _sources(rules)):
            of_level.append(is_levels)
            layers.append(layer)
            with _naming(layer):
                if level_rules and not is_levels and layer.kind in ("file or dict", "preset"):
                    layer = self._beside_a_map(layer, stacked)
                layers[-1] = layer = self.resolve(layer, stacked, check) if self.resolve else layer
                stacked = merged(stacked, _without_format(layer))
        result = check(stacked)
        own = [layer for layer, is_levels in zip(layers, of_level, strict=True) if not is_levels]
        self._refuse_idle(own, result, context)
        for layer in layers:
            if layer.note:
                _log.info("Note: %s", layer.note(result))
        return result

    def is_whole(self, values: object) -> bool:
        """Whether it is a table of all the rules, as exports, runs and replays hold."""
        required = (key for key, field in self.model.model_fields.items() if field.is_required())
        return isinstance(values, Mapping) and all(key in values for key in required)

    def sets_more_than_a_map(self, level_rules: Path | Layer) -> bool:
        return not set(self._layer(level_rules).values) <= {*self.map_keys, "format"}

    def _layers(
        self, level_rules: Path | Layer | None, given: list[Any]
    ) -> Iterator[tuple[Layer, bool]]:
        """In order, each with whether the level brought it.

        A source's own `preset` comes before it. Named again later, that must not undo the source.
        """
        bases = {TUTORIAL_PRESET}
        yield self._layer(TUTORIAL_PRESET)._replace(kind="change"), False
        for source in [level_rules, *given]:
            layer = None if source is None else self._layer(source)
            if layer is None or (layer.kind == "preset" and layer.source.lower() in bases):
                continue
            values = dict(layer.values)
            base = str(values.pop("preset", TUTORIAL_PRESET)).lower()
            if base not in (names := self.presets.names()):
                raise InputError(
                    f"{layer.source}: preset: none is named {base!r}; {suggest(base, names)}"
                )
            if base not in bases:
                bases.add(base)
                yield self._layer(base)._replace(kind="change"), source is level_rules
            yield layer._replace(values=values), source is level_rules

    def _checked(
        self, layers: list[Layer], context: Mapping[str, Any], values: Mapping[str, Any]
    ) -> Rules:
        try:
            return self.model.checked(values, **_origins(layers), **context)
        except SettingError as error:
            suspects = layers[1:] or layers  # the tutorial's rules are never at fault
            layer = suspects[_set_by(suspects, error.key)]
            place = layer.places.get(error.key, f"{layer.source}: {error.key}")
            raise InputError(f"{place}: {error.reason}") from None

    def _refuse_idle(self, layers: list[Layer], rules: Rules, context: Mapping[str, Any]) -> None:
        """A source may not change a rule that has no effect, before it or in the end.

        One that switches a rule off itself, or that grovegym wrote, only gets a note. So does
        a dict with the numbers of a mechanic that is off, as a program may fill in every one.
        `layers` are without the level's, since a source may serve other levels too.
        """
        suspects = (
            each.file or not self.is_whole(each.values) for each in layers if each.kind in _USERS
        )
        if not (any(suspects) and (idle := rules.idle_rules())):
            return
        below: dict[str, Any] = {}
        with suppress(SettingError):  # they make sense only on top of the level's
            for layer in _with_assignments_joined(layers):
                values, old = _without_format(layer), dict(flattened(below))
                own = dict(flattened(values))
                changed = [k for k in own if _why_idle(k, idle) and own[k] != old.get(k)]
                is_ours = "format" in layer.values or self.is_whole(values)
                is_dict = layer.kind == "file or dict" and not layer.file
                if changed and layer.kind in _USERS and not is_ours:
                    before = self.model.checked(below, **_origins(layers), **context)
                    for key in changed:
                        why = _why_idle(key, before.idle_rules())
                        if why and not (why.switch and (why.switch in own or is_dict)):
                            raise _no_effect(layer.source, key, why)
                if layer.kind == "file or dict" and (layer.file or not is_ours):
                    _note_idle(layer.source, changed, idle)
                below = merged(below, values)

    def _beside_a_map(self, layer: Layer, stacked: Mapping[str, Any]) -> Layer:
        """Half of one map on another is a game that nobody designed."""
        own = {key: layer.values[key] for key in self.map_keys if key in layer.values}
        if "path" in own:  # a whole map, such as every file from `grovegym rules` holds
            return layer._replace(values={k: v for k, v in layer.values.items() if k not in own})
        for key, value in own.items() if layer.file else ():
            if value != stacked[key]:
                reason = "this would change the chosen level's map; remove it, or use --set for it"
                raise SettingError(key, reason)
        return layer

    def _layer(self, source: object) -> Layer:
        layer = source if isinstance(source, Layer) else self._opened(source)
        if not (
            self.table_key and isinstance(name := layer.values.get(self.table_key), str | Path)
        ):
            return layer
        path = layer.file.parent / user_path(name) if layer.file else user_path(name)
        if path.suffix.lower() in _WORKBOOK_SUFFIXES:
            raise InputError(f"{path}: save or export this sheet as CSV, and name that file")
        sheet = SheetFile(path, read_text(path, MAX_SHEET_BYTES))
        return layer._replace(values={**layer.values, self.table_key: sheet})

    def _opened(self, source: object) -> Layer:
        if isinstance(source, Mapping):
            return Layer("rules", undotted(source), kind="file or dict")
        if not isinstance(source, str | os.PathLike):
            raise InputError(f"rules: expected a preset, a TOML file or a dict, got {source!r}")
        path = self.presets.find(source)
        if isinstance(source, str) and source.lower() in self.presets.names():
            return Layer(source, _read_preset(path), path, kind="preset")
        if path.suffix.lower() not in _TABLE_SUFFIXES:
            return Layer(str(source), _read_file(path), path, kind="file or dict")
        if not self.table_key:
            raise InputError(f"{source}: this game takes its rules as TOML, not as a spreadsheet")
        return Layer(str(source), {self.table_key: path.name}, path, kind="file or dict")


def _sources(rules: object) -> list[Any]:
    is_list = isinstance(rules, list | tuple) and not isinstance(rules, Layer)
    given = cast(Iterable[object], rules) if is_list else [rules]
    return [source for source in given if source is not None]


@contextmanager
def _naming(layer: Layer) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise InputError(f"{layer.source}: its tables are nested too deeply") from None
    except SettingError as error:
        raise InputError(f"{layer.source}: {error}") from None


def _read_file(path: Path) -> dict[str, Any]:
    if path.suffix.lower() != ".json":
        return read_toml(path)
    values = parse_json(read_text(path), f"rules file, {path}")
    if not isinstance(values, dict):
        raise InputError(f"{path}: expected an object of rules, as `rules --format json` writes")
    return values


def refuse_idle(source: str, keys: Iterable[str], games: Iterable[Any]) -> None:
    """Refuses a rule, by its dotted key, that can have no effect in any of these games."""
    reasons: dict[str, Idle | None] = dict.fromkeys(keys)
    for game in games:
        idle = game.rules.idle_rules(game)
        if not (reasons := {key: why for key in reasons if (why := _why_idle(key, idle))}):
            return
    for key, why in reasons.items():
        if why:
            raise _no_effect(source, key, why)


def _why_idle(key: str, idle: Mapping[str, Idle]) -> Idle | None:
    """A part of an idle table or list is idle too."""
    parts = [key_part(_unquoted(part)) for part in _KEY_PART.findall(key)]
    wholes = (".".join(parts[:count]) for count in range(1, len(parts) + 1))
    return next((idle[whole] for whole in wholes if whole in idle), None)


def _no_effect(source: str, key: str, why: Idle) -> InputError:
    return InputError(f"{source}: {key}: this can have no effect, as {why.reason}")


def _note_idle(source: str, keys: list[str], idle: Mapping[str, Idle]) -> None:
    for why, run in groupby(keys, lambda key: cast(Idle, _why_idle(key, idle))):
        _log.info("Note: %s: no effect from %s, as %s.", source, ", ".join(run), why.reason)


def _with_assignments_joined(layers: list[Layer]) -> Iterator[Layer]:
    for kind, run in groupby(layers, lambda layer: layer.kind):
        if kind == "assignment":
            yield Layer(SET_FLAG, reduce(merged, (each.values for each in run), {}), kind=kind)
        else:
            yield from run


def parse_assignment(text: str) -> Layer:
    """`enemies.brute.armour=2` as a layer of rules. A bare word needs no quotes."""
    key, written = split_assignment(SET_FLAG, text, "KEY=VALUE, as in hp_growth=1.4")
    return Layer(SET_FLAG, undotted({key: parse_value(written)}), kind="assignment")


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


def flattened(table: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The reverse of `undotted`."""
    for key, value in table.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key_part(key)}.")
        else:
            yield f"{prefix}{key_part(key)}", value


def key_part(name: object) -> str:
    """As it is written in a dotted key: in quotes, if it holds a dot or the like."""
    return (
        re.sub(r'(["\\])', r"\\\1", str(name)).join('""')
        if re.search(r'[.="]', str(name))
        else str(name)
    )


def _unquoted(part: str) -> str:
    return re.sub(r"\\(.)", r"\1", part[1:-1]) if re.fullmatch(_QUOTED, part) else part


def _without_format(layer: Layer) -> dict[str, Any]:
    values = dict(layer.values)
    if (version := values.pop("format", RULES_FORMAT)) != RULES_FORMAT:
        raise InputError(
            f"{layer.source}: format: this grovegym reads format {RULES_FORMAT}, not {version!r}"
        )
    return values


def merged(base: Mapping[str, Any], update: Mapping[Any, Any]) -> dict[str, Any]:
    """Tables merge key by key. A table of numbered keys changes items of a list, from 0."""
    result = dict(base)
    for key, value in update.items():
        try:
            result[str(key)] = _merged_value(result.get(str(key)), value)
        except SettingError as error:
            raise SettingError(f"{key}.{error.key}", error.reason) from None
    return result


def _merged_value(below: Any, value: Any) -> Any:
    if not isinstance(value, Mapping):
        return value
    if not (isinstance(below, list | tuple) and value and all(str(k).isdecimal() for k in value)):
        return merged(below if isinstance(below, Mapping) else {}, value)
    items = {str(place): item for place, item in enumerate(below)}
    for key in value:
        if str(key) not in items:
            raise SettingError(key, f"there are only {len(below)}, and they count from 0")
    return list(merged(items, value).values())


def _origins(layers: list[Layer]) -> dict[str, Any]:
    """For validators: which layer set a key, and each layer's `places`."""
    return {"set_by": partial(_set_by, layers), "places": [layer.places for layer in layers]}


def _set_by(layers: list[Layer], key: str) -> int:
    """The index of the last layer to set a dotted key, or as much of it as any does."""

    def depth(index: int) -> int:
        if key in layers[index].places:
            return len(key)
        values: Any = merged({}, layers[index].values)
        for count, part in enumerate(key.split(".")):
            if not isinstance(values, Mapping) or part not in values:
                return count
            values = values[part]
        return len(key)

    return max(reversed(range(len(layers))), key=depth)
