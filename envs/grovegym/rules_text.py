"""The rules in force as text: commented TOML that loads again, or another format."""

import json
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

import tomlkit
from tomlkit.items import Array

from grovegym.errors import InputError
from grovegym.game import Game
from grovegym.rulebook import RULES_FORMAT
from grovegym.settings import Settings

_SHORT_ARRAY = 90  # characters; a longer array gets a line for each item


def rules_in_format(game: Game[Any], name: str) -> str:
    if name in game.rule_formats:
        return str(resolve_name(game.rule_formats[name])(game))
    if name == "toml":
        return format_rules(game.rules, game.title)
    if name == "json":
        return rules_as_json(game.rules.model_dump(mode="json", exclude_none=True))
    known = ", ".join(dict.fromkeys(["toml", "json", *game.rule_formats, "prompt"]))
    raise InputError(f"--format: {game.title} has no {name!r}; choose from {known}")


def rules_as_json(values: Mapping[str, Any]) -> str:
    return json.dumps({"format": RULES_FORMAT, **values}, indent=2) + "\n"


def format_rules(rules: Settings, title: str) -> str:
    lines = [
        f"# {title} rules. A key that you leave out keeps the tutorial's value.",
        f"format = {RULES_FORMAT}",
    ]
    tables: list[str] = []
    fields, inherited = type(rules).model_fields, type(rules).__mro__[1].model_fields  # type: ignore[attr-defined]
    for key, field in sorted(fields.items(), key=lambda item: item[0] in inherited):
        value = getattr(rules, key)
        if isinstance(value, Mapping):
            tables += ["", f"# {field.description}", *_table_lines(key, value)]
        else:
            line = f"# {key} =" if value is None else f"{key} = {_toml(value)}"
            lines += ["", f"# {field.description}", line]
    return "\n".join(lines + tables) + "\n"


def _table_lines(name: str, table: Mapping[Any, Any]) -> list[str]:
    lines = [f"[{name}]"]
    for index, (key, entry) in enumerate(table.items()):
        if not isinstance(entry, Settings):
            lines.append(f"{tomlkit.key(str(key)).as_string()} = {_toml(entry)}")
            continue
        lines += ["", f"[{name}.{tomlkit.key(key).as_string()}]"]
        for inner, field in type(entry).model_fields.items():
            value = getattr(entry, inner)
            line = f"# {inner} =" if value is None else f"{inner} = {_toml(value)}"
            if index == 0:  # the first shows every key
                lines.append(f"{line:20}  # {field.description}")
            elif not entry.is_unused_extra(inner):
                lines.append(line)
    return lines


def _toml(value: Any) -> str:
    item = _item(value)
    if isinstance(item, Array) and len(item.as_string()) > _SHORT_ARRAY:
        item.multiline(True)
    return str(item.as_string())


def _item(value: Any) -> Any:
    if isinstance(value, Settings | Mapping):
        table = tomlkit.inline_table()
        table.update(value.portable() if isinstance(value, Settings) else value)
        return table
    if isinstance(value, list | tuple):
        array = tomlkit.array()
        array.extend(map(_item, value))
        return array
    return tomlkit.item(value)
