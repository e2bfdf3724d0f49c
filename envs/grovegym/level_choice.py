"""A user's choice of level for one env: an id, rows of text, a name or a file."""

import json
import operator
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from grovegym.errors import InputError, suggest

KEYS = ("id", "difficulty", "rows", "path", "rules")
MAX_ID = 2**61
_KEYS = frozenset(KEYS)


class LevelChoice(NamedTuple):
    """With neither `rows` nor `file`, it is a generated level."""

    id: int | None = None  # for a hand-made level, only what `info` calls it
    difficulty: int | None = None
    rows: tuple[str, ...] | None = None
    path: tuple[tuple[int, int], ...] | None = None  # a route's corners, where rows cannot tell
    file: str | os.PathLike[str] | None = None  # or a shipped level's name
    rules: str | None = None  # as JSON: what a level sets beside its rows
    copy: str | None = None  # as JSON: the file's level as it was read, which later edits spare

    @property
    def is_generated(self) -> bool:
        return self.rows is None and self.file is None


def level_choice(given: Any) -> LevelChoice:
    """Checks the form alone. The game checks the level."""
    if not (type(given) is dict or isinstance(given, Mapping)):  # the first test is far quicker
        if isinstance(given, str | os.PathLike):
            return LevelChoice() if str(given).lower() == "random" else LevelChoice(file=given)
        raise InputError(
            'level: expected {"id": ...}, {"rows": [...]}, a name, a file or None, '
            f"got {given!r:.60}"
        )
    if not _KEYS.issuperset(given):
        key = next(key for key in given if key not in KEYS)
        raise InputError(f"level: unknown key {key!r:.60}; {suggest(str(key), KEYS)}")
    if not given:
        raise InputError('level: the dict is empty; give "id", "difficulty" or "rows"')
    number, difficulty = _whole(given, "id", 0), _whole(given, "difficulty", 1)
    if "rows" in given:
        drawn = _rows(given["rows"]), _corners(given.get("path"))
        return LevelChoice(number, difficulty, *drawn, rules=_rules(given.get("rules")))
    if "path" in given or "rules" in given:
        key = "path" if "path" in given else "rules"
        raise InputError(f'level: "{key}" goes with "rows"; give a file by itself, not in a dict')
    fields = number, difficulty, None, None, None, None, None
    return tuple.__new__(LevelChoice, fields)  # twice as quick


def _rules(given: Any) -> str | None:
    try:
        return None if given is None else json.dumps({**given})
    except (TypeError, ValueError):
        raise InputError(
            f"level: rules must be a dict of plain values, got {given!r:.60}"
        ) from None


def _whole(given: Mapping[str, Any], key: str, least: int) -> int | None:
    if (value := given.get(key)) is None:
        return None
    try:
        number = operator.index(value)
    except TypeError:
        number = -1
    if not least <= number <= MAX_ID or value is True:
        limits = f"from {least} up" if number < least else "up to 2**61"
        raise InputError(f"level: {key} must be a whole number {limits}, got {value!r:.60}")
    return number


def _rows(given: Any) -> tuple[str, ...]:
    """Each row may be a list of characters, as it is while it is being edited."""
    try:
        return tuple(given.splitlines() if isinstance(given, str) else map(_joined, given))
    except TypeError:
        raise InputError(f"level: rows must be a list of texts, got {given!r:.60}") from None


def _joined(row: Any) -> str:
    return row if isinstance(row, str) else "".join(row)


def _corners(given: Any) -> tuple[tuple[int, int], ...] | None:
    try:
        return (
            None
            if given is None
            else tuple((operator.index(x), operator.index(y)) for x, y in given)
        )
    except (TypeError, ValueError):
        raise InputError(f"level: path must be a list of [x, y], got {given!r:.60}") from None
