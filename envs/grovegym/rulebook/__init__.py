"""Rules files: stacking them in order, and checking the result."""

import copy
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from grovegym.errors import InputError
from grovegym.rulebook.idle import (
    note_idle_in_level,
    note_overridden,
    refuse_idle,
    refuse_idle_changes,
)
from grovegym.rulebook.keys import (
    as_toml,
    flattened,
    key_part,
    merged,
    parse_value,
    split_assignment,
    undotted,
)
from grovegym.rulebook.layers import (
    RULES_FORMAT,
    SET_FLAG,
    TUTORIAL_PRESET,
    Layer,
    LayerReader,
    ReadRules,
    SheetFile,
    Shelf,
    origins,
    parse_assignment,
    set_by,
    without_format,
)
from grovegym.settings import SettingError, Settings

__all__ = [
    "RULES_FORMAT",
    "SET_FLAG",
    "Layer",
    "ReadRules",
    "Rulebook",
    "SheetFile",
    "Shelf",
    "as_toml",
    "flattened",
    "key_part",
    "merged",
    "parse_assignment",
    "parse_value",
    "refuse_idle",
    "split_assignment",
    "undotted",
]

Rules = TypeVar("Rules", bound=Settings)

_log = logging.getLogger("grovegym")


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
                stacked = merged(stacked, without_format(layer))
        result = check(stacked)
        own = [layer for layer, is_levels in zip(layers, of_level, strict=True) if not is_levels]
        check_own = partial(self.model.checked, **origins(own), **context)
        refuse_idle_changes(own, result, self.is_whole, check_own)
        if level_rules and (level := layers[sum(of_level)]).file:
            note_overridden(level, own[1:])
            note_idle_in_level(layers[1 : sum(of_level) + 1], result)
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

    def without_bases(self, rules: ReadRules, level_rules: Layer | None) -> ReadRules:
        """Without the sources that this level builds on."""
        bases = set(map(_identity, _chain(level_rules)[:-1]))
        return ReadRules(
            _unless_among(layer, bases) for layer in rules if _identity(layer) not in bases
        )

    def _layers(
        self, level_rules: Path | Layer | None, given: list[Any]
    ) -> Iterator[tuple[Layer, bool]]:
        """In order, each with whether the level brought it.

        A source's own `preset` comes before it. Named again later, that must not undo the source.
        """
        tutorial = self._layer(TUTORIAL_PRESET)._replace(kind="change")
        bases = {_identity(tutorial)}
        yield tutorial, False
        for source in [level_rules, *given]:
            chain = _chain(None if source is None else self._layer(source))
            for layer in chain:
                if _identity(layer) not in bases:
                    yield layer, source is level_rules
            bases.update(map(_identity, chain[:-1]))

    def _checked(
        self, layers: list[Layer], context: Mapping[str, Any], values: Mapping[str, Any]
    ) -> Rules:
        try:
            return self.model.checked(values, **origins(layers), **context)
        except SettingError as error:
            suspects = layers[1:] or layers  # the tutorial's rules are never at fault
            layer = suspects[set_by(suspects, error.key)]
            place = layer.places.get(error.key, f"{layer.source}: {error.key}")
            raise InputError(f"{place}: {error.reason}") from None

    def _beside_a_map(self, layer: Layer, stacked: Mapping[str, Any]) -> Layer:
        """Half of one map on another is a game that nobody designed."""
        own = {key: layer.values[key] for key in self.map_keys if key in layer.values}
        if own.keys() & {
            "path",
            "paths",
        }:  # a whole map, such as every file from `grovegym rules` holds
            return layer._replace(values={k: v for k, v in layer.values.items() if k not in own})
        for key, value in own.items() if layer.file else ():
            if value != stacked.get(key, []):
                reason = "this would change the chosen level's map; remove it, or use --set for it"
                raise SettingError(key, reason)
        return layer

    def _layer(self, source: object) -> Layer:
        return LayerReader(self.presets, self.table_key).read(source)


def _chain(layer: Layer | None) -> list[Layer]:
    """All that it builds on, and then itself."""
    return [*_chain(layer.base), layer] if layer else []


def _unless_among(layer: Layer, bases: set[str]) -> Layer:
    """Without those of its own bases."""
    if not layer.base:
        return layer
    if _identity(layer.base) in bases:
        return layer._replace(
            values={k: v for k, v in layer.values.items() if k != "preset"}, base=None
        )
    return layer._replace(base=_unless_among(layer.base, bases))


def _identity(layer: Layer) -> str:
    """The same for one file, however its path is written."""
    return (
        os.path.realpath(layer.file)
        if layer.kind == "file or dict" and layer.file
        else str(layer.file)
    )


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
