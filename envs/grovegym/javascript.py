"""Rules as JavaScript, to paste into a tutorial's game."""

import json
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from grovegym.game import Game
from grovegym.rulebook import RULES_FORMAT

Ignored = tuple[str, str]  # a rule, and a sentence on what it does

_WIDTH = 96


def script(game: Game[Any], where: str, code: Sequence[str], ignored: Iterable[Ignored]) -> str:
    """`where` says what the code replaces. Rules with the same sentence are listed together."""
    heading = f"{game.title} rules, written by grovegym (format {RULES_FORMAT}). {where}"
    lines = [*comment(heading), *code, ""]
    rules_by_sentence: dict[str, list[str]] = {}
    for rule, sentence in ignored:
        rules_by_sentence.setdefault(sentence, []).append(rule)
    if not rules_by_sentence:
        return "\n".join([*lines, "// The tutorial's code has every rule in force.", ""])
    lines += ["// The tutorial's code would ignore these rules, and so play another game:"]
    for sentence, rules in rules_by_sentence.items():
        lines += comment(f"{', '.join(rules)}: {sentence}", "// - ", "//   ")
    return "\n".join([*lines, ""])


def comment(text: str, first: str = "// ", later: str = "// ") -> list[str]:
    wrapper = textwrap.TextWrapper(_WIDTH, first, later, break_on_hyphens=False)
    return wrapper.wrap(_harmless_in_a_page(text))


def literal(value: Any) -> str:
    """The keys of a mapping must be plain words."""
    if isinstance(value, Mapping):
        return "{ " + ", ".join(f"{key}: {literal(item)}" for key, item in value.items()) + " }"
    is_whole = isinstance(value, float) and value.is_integer()
    return _harmless_in_a_page(json.dumps(int(value) if is_whole else value))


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
