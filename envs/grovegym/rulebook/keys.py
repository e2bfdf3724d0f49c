"""Rules as nested tables: dotted keys, values as TOML, and merging one table into another."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from typing import Any

from grovegym.errors import InputError
from grovegym.settings import SettingError

MAX_DOTS = 16  # in a key; no rule lies this deep

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_KEY_PART = re.compile(rf"{_QUOTED}|[^.]+")
_ASSIGNMENT = re.compile(rf'((?:{_QUOTED}|[^="])*)(=?)(.*)', re.DOTALL)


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
        for part in reversed(key_parts(str(key))[:MAX_DOTS] or [""]):
            value = {part: value}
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


def key_parts(key: str) -> list[str]:
    """The names in a dotted key."""
    return [_unquoted(part) for part in _KEY_PART.findall(key)]


def _unquoted(part: str) -> str:
    return re.sub(r"\\(.)", r"\1", part[1:-1]) if re.fullmatch(_QUOTED, part) else part


def merged(base: Mapping[str, Any], update: Mapping[Any, Any]) -> dict[str, Any]:
    """Tables merge key by key. A table of numbered keys changes items of a list, from 0."""
    result = dict(base)
    for key, value in update.items():
        if result.get(str(key)) is False and isinstance(value, Mapping):
            del result[str(key)]  # a table that was removed starts anew, after the others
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
