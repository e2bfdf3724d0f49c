"""A user's choice of level for one env: an id, rows of text, a name or a file."""

import json
import operator
import os
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from grovegym.errors import InputError, suggest

KEYS = ("id", "difficulty", "rows")
MAX_ID = 2**61
_KEYS = frozenset(KEYS)


class LevelChoice(NamedTuple):
    """With neither `rows` nor `file`, it is a generated level. Snapshots hold one, so it hashes."""

    id: int | None = None  # for a hand-made level, only what `info` calls it
    difficulty: int | None = None
    rows: tuple[str, ...] | None = None
    beside_rows: str = ""  # as JSON: the game's own keys, for what rows cannot tell
    file: str | os.PathLike[str] | None = None  # or a shipped level's name
    copy: Hashable = None  # the file's level once it has been read, as JSON or a FileCopy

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
    if not given:
        raise InputError('level: the dict is empty; give "id", "difficulty" or "rows"')
    number, difficulty = _whole(given, "id", 0), _whole(given, "difficulty", 1)
    if "rows" in given:
        return LevelChoice(number, difficulty, _rows(given["rows"]), _beside_rows(given))
    if not _KEYS.issuperset(given):
        key = next(key for key in given if key not in KEYS)
        raise InputError(
            f'level: unknown key {key!r:.60} without "rows"; {suggest(str(key), KEYS)}'
        )
    return tuple.__new__(LevelChoice, (number, difficulty, None, "", None, None))  # twice as quick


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


def _beside_rows(given: Mapping[str, Any]) -> str:
    more = {key: value for key, value in given.items() if key not in _KEYS and value is not None}
    try:
        return json.dumps(more, default=_plain) if more else ""
    except (TypeError, ValueError):
        raise InputError(f"level: expected plain values, got {more!r:.60}") from None


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else {**value}
