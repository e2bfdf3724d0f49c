"""Validated settings: the base of every game's rules and options, and their error messages."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, NamedTuple, Self, TypeVar, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator
from pydantic_core import ErrorDetails

from grovegym.errors import InputError, mistyped, suggest

Value = TypeVar("Value")

_EXTRA = "extra"
# Marks a key for something that the tutorial's game lacks. At its default it is not stored, so
# adding one changes no stored run, replay or best score.
Extra = Annotated[Value, _EXTRA]

# What pydantic's types of error say, by the first of these patterns that fits the type.
_PROBLEMS = {
    "greater_than": "should be greater than {gt}",
    "greater_than_equal": "should be greater than or equal to {ge}",
    "less_than": "should be less than {lt}",
    "less_than_equal": "should be less than or equal to {le}",
    "multiple_of": "should be a multiple of {multiple_of}",
    "finite_number": "should be a finite number",
    "too_short": "has too few items; it needs {min_length}",
    "too_long": "has too many items; the most is {max_length}",
    "string_too_short": "is too short; its least length is {min_length}",
    "string_too_long": "is too long; the most is {max_length} characters",
    "string_pattern_mismatch": "is not written in the right form",
    "literal_error|enum": "should be {expected}",
    "int_parsing_size": "is too large",
    "int_.*": "should be a valid integer",
    "float_.*": "should be a number",
    "bool_.*": "should be true or false",
    "string_.*|invalid_key": "should be text",
    "path_type": "should be a file's name",
    "(tuple|list|set|frozen_set|iterable|arguments)_type": "should be a list in [brackets]",
    "(dict|mapping|model|model_attributes|dataclass)_type": "should be a table",
    "recursion_loop": "is nested too deeply",
    ".*": "cannot take this value",
}
# Within a union, pydantic adds the member's type to an error's location.
_UNION_MEMBER = re.compile(r"str|int|float|bool|constrained-\w+|[\w-]*\[.*\]")


class SettingError(InputError):
    """One key is wrong. Whoever knows which file set it adds the file's name."""

    def __init__(self, key: str, reason: str) -> None:
        super().__init__(key, reason)
        self.key, self.reason = key, reason

    def __str__(self) -> str:
        return f"{self.key}: {self.reason}" if self.key else self.reason


class UnknownOptionError(SettingError, TypeError):
    """Also Python's error for a bad keyword. After that one, TorchRL drops its `frameskip`."""

    def __init__(self, key: str, reason: str = "") -> None:
        super().__init__(key, reason)

    def __str__(self) -> str:
        if not self.reason:  # `gym.make` raises it again, with a whole message as the one argument
            return self.key
        return f"{super().__str__()} (unexpected keyword argument {self.key!r})"


class Idle(NamedTuple):
    """Why a rule can have no effect."""

    reason: str
    switch: str = ""  # the dotted key of the one rule that would give it an effect, if any
    is_about_one_kind: bool = False  # so it is a slip even in a file that serves many levels


class Settings(BaseModel):
    """The base of a game's rules and options: a pydantic model that cannot be changed.

    It refuses unknown keys, NaN and infinity. Give each field its limits and a description, which
    `grovegym rules` and `--help` print.
    """

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, validate_default=True, defer_build=True
    )

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_flag_as_number(cls, value: Any, info: ValidationInfo) -> Any:
        expected = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool | np.bool_) and expected is not bool:
            raise ValueError(f"cannot be {str(value).lower()}")
        return value

    def portable(self) -> dict[str, Any]:
        """As JSON-ready data to store, without the `Extra` keys that are at their defaults."""
        return self.model_dump(mode="json", exclude_none=True, exclude=self._unused_extras())

    def idle_rules(self, game: Any = None) -> dict[str, Idle]:
        """Of a game's rules: those that can have no effect, by dotted key. Users may not set them.

        With a `game`, also those that its level or its options leave unused.
        """
        return {}

    def is_unused_extra(self, key: str) -> bool:
        field = type(self).model_fields[key]
        return _EXTRA in field.metadata and getattr(self, key) == field.default

    def _unused_extras(self) -> dict[Any, Any]:
        return {key: self.is_unused_extra(key) or _unused_within(value) for key, value in self}

    @classmethod
    def checked(cls, values: Mapping[str, Any], **context: Any) -> Self:
        """Makes one from plain values, or raises an `InputError` that names the bad key.

        Validators find `context` in their `ValidationInfo`.
        """
        try:
            return cls.model_validate(values, context=context)
        except ValidationError as error:
            # A mistyped key also makes the right one missing, and the typo is the better hint.
            worst = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
            raise _explain(cls, values, worst) from None


def _unused_within(value: object) -> dict[Any, Any]:
    if isinstance(value, Settings):
        return value._unused_extras()
    if isinstance(value, tuple):
        value = dict(enumerate(value))
    items = value.items() if isinstance(value, Mapping) else ()
    return {key: inner for key, item in items if (inner := _unused_within(item))}


def in_plain_words(error: ErrorDetails, values: Any) -> tuple[list[str], str]:
    """The path of the key in `values` that pydantic refused, and what is wrong with it."""
    path, context = list(_without_types(error["loc"], values)), error.get("ctx", {})
    if isinstance(cause := context.get("error"), SettingError):
        return [*path, cause.key], cause.reason
    if isinstance(cause, Exception):
        return path, str(cause)
    if error["type"] == "extra_forbidden":
        return path, "unknown key"
    got = f", got {error['input']!r:.60}"
    if error["type"] != "missing":
        problem = next(
            text for kind, text in _PROBLEMS.items() if re.fullmatch(kind, error["type"])
        )
        return path, problem.format_map({k: _shown(v) for k, v in context.items()}) + got
    if isinstance(error["loc"][-1], int):
        return path[:-1], f"has too few items{got}"
    return path, "this key is required"


def _without_types(location: Sequence[str | int], values: Any) -> Iterator[str]:
    for part in location:
        if isinstance(values, Mapping) and part in values:
            values = values[part]
        elif _UNION_MEMBER.fullmatch(str(part)):
            continue
        yield str(part)


def _shown(limit: object) -> object:
    if isinstance(limit, int | float):
        return f"{int(limit):,}" if limit % 1 == 0 else np.format_float_positional(limit)
    return limit


def _explain(model: type[Settings], values: Mapping[str, Any], error: ErrorDetails) -> SettingError:
    path, reason = in_plain_words(error, values)
    if error["type"] == "extra_forbidden":
        reason += f"; {suggest(path[-1], _keys_at(model, path[:-1]))}"
    elif error["type"] == "missing":
        reason += _if_table_is_mistyped(values, path)
    return SettingError(".".join(path), reason)


def _if_table_is_mistyped(values: Mapping[str, Any], path: list[str]) -> str:
    """`towers.drat.cost` starts a new tower, which then lacks every other key."""
    if len(path) != 3 or not isinstance(siblings := values.get(path[0]), Mapping):
        return ""
    meant = mistyped(path[1], set(siblings) - {path[1]})
    return f" in a new table; did you mean {path[0]}.{meant}?" if meant else ""


def _keys_at(model: type[Settings], path: list[str]) -> list[str]:
    for part in path:
        if part in model.model_fields:
            model = _model_inside(model.model_fields[part].annotation) or model
    return list(model.model_fields)


def _model_inside(annotation: Any) -> type[Settings] | None:
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        return annotation
    return next(filter(None, map(_model_inside, get_args(annotation))), None)
