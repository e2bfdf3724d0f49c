"""Validated settings: the base of every game's rules and options, and their error messages."""

import difflib
from collections.abc import Mapping
from typing import Annotated, Any, Self, TypeVar, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator
from pydantic_core import ErrorDetails

from grovegym.errors import InputError, suggest

Value = TypeVar("Value")

_EXTRA = "extra"
# Marks a key for something that the tutorial's game lacks. At its default it is not stored, so
# adding one changes no stored run, replay or best score.
Extra = Annotated[Value, _EXTRA]


class SettingError(InputError):
    """One key is wrong. Whoever knows which file set it adds the file's name."""

    def __init__(self, key: str, reason: str) -> None:
        super().__init__(key, reason)
        self.key, self.reason = key, reason

    def __str__(self) -> str:
        return f"{self.key}: {self.reason}"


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


def _explain(model: type[Settings], values: Mapping[str, Any], error: ErrorDetails) -> SettingError:
    path = [str(part) for part in error["loc"] if part != "[key]"]
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, SettingError):
        return SettingError(".".join([*path, cause.key]), cause.reason)
    if cause is not None:
        reason = str(cause)
    elif error["type"] == "extra_forbidden":
        reason = f"unknown key; {suggest(path[-1], _keys_at(model, path[:-1]))}"
    elif error["type"] == "missing" and isinstance(error["loc"][-1], int):
        path, reason = path[:-1], f"has too few items, got {error['input']!r:.60}"
    elif error["type"] == "tuple_type":
        reason = f"should be a list in [brackets], got {error['input']!r:.60}"
    elif error["type"] == "missing":
        reason = "this key is required" + _if_table_is_mistyped(values, path)
    elif error["type"] in ("model_type", "dict_type"):
        reason = f"should be a table, got {error['input']!r:.60}"
    else:
        reason = f"{error['msg'].removeprefix('Input ')}, got {error['input']!r:.60}"
    return SettingError(".".join(path), reason[0].lower() + reason[1:])


def _if_table_is_mistyped(values: Mapping[str, Any], path: list[str]) -> str:
    """`towers.drat.cost` starts a new tower, which then lacks every other key."""
    if len(path) != 3 or not isinstance(siblings := values.get(path[0]), Mapping):
        return ""
    nearest = difflib.get_close_matches(path[1].lower(), set(siblings) - {path[1]}, n=1)
    return f" in a new table; did you mean {path[0]}.{nearest[0]}?" if nearest else ""


def _keys_at(model: type[Settings], path: list[str]) -> list[str]:
    for part in path:
        if part in model.model_fields:
            model = _model_inside(model.model_fields[part].annotation) or model
    return list(model.model_fields)


def _model_inside(annotation: Any) -> type[Settings] | None:
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        return annotation
    return next(filter(None, map(_model_inside, get_args(annotation))), None)
