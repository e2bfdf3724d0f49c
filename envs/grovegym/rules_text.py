"""Rules as commented TOML, which loads again unchanged."""

from collections.abc import Mapping
from typing import Any

import tomlkit
from tomlkit.items import Array

from grovegym.rulebook import RULES_FORMAT
from grovegym.settings import Settings

_SHORT_ARRAY = 90  # characters; a longer array gets a line for each item


def format_rules(rules: Settings, title: str) -> str:
    lines = [
        f"# {title} rules. A key that you leave out keeps the tutorial's value.",
        f"format = {RULES_FORMAT}",
    ]
    tables: list[str] = []
    for key, field in type(rules).model_fields.items():
        value = getattr(rules, key)
        if isinstance(value, Mapping):
            tables += ["", f"# {field.description}", *_table_lines(key, value)]
        else:
            lines += ["", f"# {field.description}", f"{key} = {_toml(value)}"]
    return "\n".join(lines + tables) + "\n"


def _table_lines(name: str, table: Mapping[Any, Any]) -> list[str]:
    lines = [f"[{name}]"]
    for index, (key, entry) in enumerate(table.items()):
        if not isinstance(entry, Settings):
            lines.append(f"{key} = {_toml(entry)}")
            continue
        lines += ["", f"[{name}.{tomlkit.key(key).as_string()}]"]
        for inner, field in type(entry).model_fields.items():
            line = f"{inner} = {_toml(getattr(entry, inner))}"
            lines.append(f"{line:20}  # {field.description}" if index == 0 else line)
    return lines


def _toml(value: Any) -> str:
    item = _item(value)
    if isinstance(item, Array) and len(item.as_string()) > _SHORT_ARRAY:
        item.multiline(True)
    return str(item.as_string())


def _item(value: Any) -> Any:
    if isinstance(value, Settings):
        table = tomlkit.inline_table()
        table.update(value.model_dump(exclude_none=True))
        return table
    if isinstance(value, list | tuple):
        array = tomlkit.array()
        array.extend(map(_item, value))
        return array
    return tomlkit.item(value)
