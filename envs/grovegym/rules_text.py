"""The rules in force as text: commented TOML that loads again, JavaScript, or a game's own form."""

import json
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pkgutil import resolve_name
from typing import Any

import tomlkit
from tomlkit.items import Array

from grovegym.errors import InputError
from grovegym.game import Game
from grovegym.rulebook import RULES_FORMAT
from grovegym.settings import Settings

_SHORT_ARRAY = 90  # characters; a longer array gets a line for each item


Ignored = tuple[str, str]  # a rule, and a sentence on what it does

_WIDTH = 96
_WHOLE_GAME = (
    "`grovegym web` writes the whole game as one page, with its levels and every rule. Give it "
    "the same game and rules, and --out game.html."
)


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
    if preset := rules.portable().get("preset"):
        lines.append(f"preset = {_toml(preset)}")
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


def script(game: Game[Any], where: str, code: Sequence[str], ignored: Iterable[Ignored]) -> str:
    """`where` says what the code replaces. Rules with the same sentence are listed together."""
    heading = f"{game.title} rules, written by grovegym (format {RULES_FORMAT}). {where}"
    lines = [*comment(heading), *code, ""]
    rules_by_sentence: dict[str, list[str]] = {}
    for rule, sentence in ignored:
        rules_by_sentence.setdefault(sentence, []).append(rule)
    if rules_by_sentence:
        lines.append("// The tutorial's code would ignore these rules, and so play another game:")
    else:
        lines.append("// The tutorial's code has every rule in force.")
    for sentence, rules in rules_by_sentence.items():
        lines += comment(f"{', '.join(rules)}: {sentence}", "// - ", "//   ")
    return "\n".join([*lines, *comment(_WHOLE_GAME), ""])


def comment(text: str, first: str = "// ", later: str = "// ") -> list[str]:
    wrapper = textwrap.TextWrapper(_WIDTH, first, later, break_on_hyphens=False)
    return wrapper.wrap(_harmless_in_a_page(text))


def literal(value: Any) -> str:
    """As JavaScript. Any text stays text, as a key too."""
    if isinstance(value, Mapping):
        items = (f"{object_key(str(key))}: {literal(item)}" for key, item in value.items())
        return "{ " + ", ".join(items) + " }"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    is_whole = isinstance(value, float) and value.is_integer()
    return _harmless_in_a_page(json.dumps(int(value) if is_whole else value))


def object_key(name: str) -> str:
    """In brackets unless it is plain. Only so is `__proto__` a key like any other."""
    return (
        name if re.fullmatch(r"[A-Za-z]\w*|[1-9]\d{0,8}", name, re.ASCII) else f"[{literal(name)}]"
    )


def constants(**values: Any) -> str:
    return f"const {', '.join(f'{name} = {literal(value)}' for name, value in values.items())};"


def changed_rules(game: Game[Any], keys: Iterable[str]) -> Iterator[Ignored]:
    """Those that differ from the numbers which are fixed in the tutorial's code."""
    tutorial, fields = game.rulebook.load(None), type(game.rules).model_fields
    for key in keys:
        if (value := getattr(game.rules, key)) != (fixed := getattr(tutorial, key)):
            meaning = fields[key].description
            yield f"{key} = {literal(value)}", f"{meaning} The tutorial has {literal(fixed)}."


def _harmless_in_a_page(text: str) -> str:
    """A name must not end the page's script."""
    return text.replace("<", "\\u003c")
