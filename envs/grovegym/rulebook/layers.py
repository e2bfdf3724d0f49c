"""The sources of rules: presets, files, spreadsheets and dicts, each read into a layer."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from grovegym.errors import InputError, naming, suggest
from grovegym.files import MEGABYTE, parse_json, read_text, read_toml, user_path
from grovegym.rulebook.keys import merged, parse_value, split_assignment, undotted

RULES_FORMAT = 1
TUTORIAL_PRESET = "classic"
SET_FLAG = "--set"
MAX_SHEET_BYTES = 8 * MEGABYTE
MAX_BASES = 20  # files that build on one another

_WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")
_TABLE_SUFFIXES = (".csv", ".tsv", *_WORKBOOK_SUFFIXES)


class Layer(NamedTuple):
    """One source of rules."""

    source: str  # for messages
    values: Mapping[str, Any]
    file: Path | None = None  # that it was read from
    places: Mapping[str, str] = {}  # for messages: where the values of some dotted keys stand
    # A "change" is the program's own, and may hold rules that have no effect.
    kind: Literal["change", "assignment", "file or dict", "preset"] = "change"
    note: Callable[[Any], str] | None = None  # how it was read, given the rules that result
    base: "Layer | None" = None  # what its `preset` names, once that is read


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
class LayerReader:
    """Reads a source, with the spreadsheet and the base that it names."""

    presets: Shelf
    table_key: str | None

    def read(self, source: object, above: tuple[Path, ...] = ()) -> Layer:
        """`above` has the files that build on this one."""
        layer = source if isinstance(source, Layer) else self._opened(source)
        if "preset" in layer.values and not layer.base:
            layer = layer._replace(base=self._base(layer, above))
        if not (
            self.table_key and isinstance(name := layer.values.get(self.table_key), str | Path)
        ):
            return layer
        if (path := _beside(layer, name)).suffix.lower() in _WORKBOOK_SUFFIXES:
            raise InputError(f"{path}: save or export this sheet as CSV, and name that file")
        sheet = SheetFile(path, read_text(path, MAX_SHEET_BYTES))
        return layer._replace(values={**layer.values, self.table_key: sheet})

    def _base(self, layer: Layer, above: tuple[Path, ...]) -> Layer:
        name, names = layer.values["preset"], self.presets.names()
        above += (layer.file,) if layer.file else ()
        with naming(f"{layer.source}: preset"):
            if not isinstance(name, str | Path):
                raise InputError(f"should be a preset's name or one file's, got {name!r:.60}")
            if str(name).lower() in names:
                return self.read(str(name).lower(), above)._replace(kind="change")
            if not (path := _beside(layer, name)).suffix and not path.is_file():
                raise InputError(f"none is named {name!r}; {suggest(str(name), names)}")
            if os.path.realpath(path) in map(os.path.realpath, above):
                circle = " builds on ".join(file.name for file in (*above, path))
                raise InputError(f"the files go round in a circle: {circle}")
            if len(above) >= MAX_BASES:
                raise InputError(f"more than {MAX_BASES} files build on one another")
            base = self._opened(path)
        return self.read(base, above)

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


def _beside(layer: Layer, name: str | Path) -> Path:
    """A file's name in a file counts from that file's folder."""
    return layer.file.parent / user_path(name) if layer.file else user_path(name)


def _read_file(path: Path) -> dict[str, Any]:
    if path.suffix.lower() != ".json":
        return read_toml(path)
    values = parse_json(read_text(path), f"rules file, {path}")
    if not isinstance(values, dict):
        raise InputError(f"{path}: expected an object of rules, as `rules --format json` writes")
    return values


def parse_assignment(text: str) -> Layer:
    """`enemies.brute.armour=2` as a layer of rules. A bare word needs no quotes."""
    key, written = split_assignment(SET_FLAG, text, "KEY=VALUE, as in hp_growth=1.4")
    return Layer(SET_FLAG, undotted({key: parse_value(written)}), kind="assignment")


def without_format(layer: Layer) -> dict[str, Any]:
    values = dict(layer.values)
    values.pop("preset", None)
    if (version := values.pop("format", RULES_FORMAT)) != RULES_FORMAT:
        raise InputError(
            f"{layer.source}: format: this grovegym reads format {RULES_FORMAT}, not {version!r}"
        )
    return values


def origins(layers: list[Layer]) -> dict[str, Any]:
    """For validators: the layers, and which of them set a key."""
    return {"layers": layers, "set_by": partial(set_by, layers)}


def set_by(layers: list[Layer], key: str) -> int:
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
