"""A game's options as they are typed on the command line, in both directions."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from grovegym.options import Flag, Options
from grovegym.rulebook import as_toml, parse_value

_METAVARS = {int: "N", float: "NUMBER", str: "TEXT"}


@dataclass(frozen=True)
class TypedOption:
    key: str
    field: FieldInfo
    flag: Flag  # with its name and metavar filled in
    is_reserved: bool  # whether it chose its flag; another's may be taken by a command

    @property
    def is_switch(self) -> bool:
        return self.field.annotation is bool

    def parse(self, texts: list[str]) -> Any:
        """The value of a flag that was given once, or of one that repeats."""
        if self.flag.repeats and isinstance(items := parse_value(texts[0]), list):
            texts = [*map(str, items), *texts[1:]]  # as in --option barred=["sell","frost"]
        if self.flag.parse:
            return self.flag.parse(texts)
        if self.flag.repeats:
            return texts
        if self._takes_text():
            return texts[0]
        value, items = parse_value(texts[0]), parse_value(f"[{texts[0]}]")
        return items if isinstance(items, list) and len(items) > 1 else value

    def words(self, value: Any) -> list[str]:
        """The arguments that give this value."""
        if self.is_switch and self.is_reserved:
            return [self.flag.name if value else f"--no-{self.flag.name[2:]}"]
        if self.flag.unparse:
            texts = self.flag.unparse(value)
        elif self.flag.repeats and isinstance(value, list | tuple):
            texts = list(map(str, value))
        else:
            texts = [os.fspath(value) if isinstance(value, str | os.PathLike) else as_toml(value)]
        if self.is_reserved:
            return [word for text in texts for word in (self.flag.name, text)]
        return [word for text in texts for word in ("--option", f"{self.key}={text}")]

    def _takes_text(self) -> bool:
        kinds = _alternatives(self.field.annotation)
        return any(kind in (Any, str) or isinstance(kind, str) for kind in kinds)


def typed_options(model: type[Options]) -> dict[str, TypedOption]:
    options = {}
    for key, field in model.model_fields.items():
        declared = next((each for each in field.metadata if isinstance(each, Flag)), None)
        flag = declared or Flag()
        flag = replace(
            flag,
            name=flag.name or f"--{key.replace('_', '-')}",
            metavar=flag.metavar or _metavar(field.annotation),
        )
        options[key] = TypedOption(key, field, flag, bool(declared) or key in Options.model_fields)
    return options


def as_arguments(model: type[Options], options: Mapping[str, Any]) -> list[str]:
    """The command-line arguments that choose these options."""
    typed = typed_options(model)
    given = {key: value for key, value in options.items() if value is not None}
    return [word for key, value in given.items() for word in typed[key].words(value)]


def _metavar(annotation: Any) -> str:
    kinds = [kind for kind in _alternatives(annotation) if kind is not type(None)]
    return "|".join(
        kind if isinstance(kind, str) else _METAVARS.get(kind, "VALUE") for kind in kinds
    )


def _alternatives(annotation: Any) -> Iterator[Any]:
    """The types of a union, and the values of a Literal."""
    origin = get_origin(annotation)
    if origin is Annotated:
        yield from _alternatives(get_args(annotation)[0])
    elif origin in (Union, UnionType, Literal):
        for each in get_args(annotation):
            yield from _alternatives(each)
    else:
        yield annotation
