"""Rewrites the manual's tables of rules and pieces from the code. `make docs` runs it.

A table stands between `<!-- table: WORDS -->` and `<!-- end -->`, each on a line of its own.

    rules leaf-leap                   the game's rules, with the tutorial's values
    rules grove-guard towers          the keys of one entry of that rule, but for the `Extra` ones
    rules grove-guard towers extra    the `Extra` keys
    pieces                            what a platformer's level can hold
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic.fields import FieldInfo

from grovegym.platformer.pieces import Piece
from grovegym.registry import GAMES
from grovegym.settings import Extra, Settings

PAGES = sorted(Path(__file__).parent.glob("*.md"))
_TABLE = re.compile(r"^<!-- table: (.+?) -->\n.*?^<!-- end -->$", re.MULTILINE | re.DOTALL)


def with_fresh_tables(page: str) -> str:
    def fresh(found: re.Match[str]) -> str:
        kind, *words = found[1].split()
        header, *rows = _pieces() if kind == "pieces" else _rules(*words)
        lines = [_line(header), "|---" * len(header) + "|", *map(_line, rows)]
        return "\n".join([f"<!-- table: {found[1]} -->", "", *lines, "", "<!-- end -->"])

    return _TABLE.sub(fresh, page)


def _pieces() -> Iterable[Sequence[str]]:
    yield "In text", "In a map", "Feature, in eighths", "How it behaves"
    for piece in Piece:
        if (info := piece.info).character:
            feature = f"{info.feature:g}" if info.feature or piece == Piece.AIR else ""
            yield f"`{info.character}`", f"`{piece}`", feature, info.manual


def _rules(game: str, key: str = "", part: str = "") -> Iterable[Sequence[str]]:
    rules = GAMES[game].load().rulebook.load(None)
    fields: dict[str, FieldInfo] = type(rules).model_fields
    if key:
        yield from _entries(fields[key], getattr(rules, key), part == "extra")
        return
    yield "Key", "Default", "Meaning"
    base: Any = type(rules).__mro__[1]
    for name in sorted(fields, key=base.model_fields.__contains__):
        is_table = _model_in(fields[name].annotation)
        default = "see below" if is_table else _shown(getattr(rules, name))
        yield f"`{name}`", default, str(fields[name].description)


def _entries(rule: FieldInfo, value: Any, extra: bool) -> Iterable[Sequence[str]]:
    """For a rule such as `towers`. Each of the tutorial's entries has a column."""
    model = _model_in(rule.annotation)
    assert model, "this rule has no keys of its own"
    entries = value if isinstance(value, Mapping) and not extra else {}
    yield "Key", *map(str, entries), "If left out", "Meaning"
    for name, field in model.model_fields.items():
        if (get_args(Extra)[1] in field.metadata) == extra:
            values = (_shown(getattr(entry, name)) for entry in entries.values())
            default = "required" if field.is_required() else _shown(field.default)
            yield f"`{name}`", *values, default, str(field.description)


def _model_in(annotation: Any) -> type[Settings] | None:
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _shown(value: Any) -> str:
    is_whole = isinstance(value, float) and value.is_integer()
    return "none" if value is None else f"`{json.dumps(int(value) if is_whole else value)}`"


def _line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(with_fresh_tables(path.read_text("utf-8")), "utf-8")
