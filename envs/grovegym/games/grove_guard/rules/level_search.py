"""Which of a folder's files are Grove Guard levels, damaged ones included.

A level is a rules file. With no map of its own, it is played on the tutorial's.
"""

import json
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

from grovegym.files.folders import is_spare_copy, peek
from grovegym.games.grove_guard.rules import GroveGuardRules

_MAP_KEYS = {"path", "paths", "plots", "blocked"}
_RULE_KEYS = {"preset", *GroveGuardRules.model_fields}
_HAS_MAP = re.compile(
    r"""(?im)(?:^|[{,])\s*["']?(?:paths?|plots|blocked)["']?\s*[=:]\s*\[\s*[\[\]#]"""
)
_NAMES_GAME = re.compile(r"""(?m)(?:^|[{,])\s*["']?game["']?\s*[=:]\s*["']""")
_WAVE_SHEET = re.compile(r"(?im)^(?=.*\benem(y|ies)\b).*\b(waves?|count)\b")
_SHARED_RULES = re.compile(r"(?i)(\D.*)?rules.*")  # unless it is numbered, as levels are
_TUNED = "# Made by `grovegym balance tune`"


def find_levels(files: Sequence[Path]) -> list[Path]:
    texts = {file: peek(file) for file in files if file.suffix.lower() in (".toml", ".json")}
    all_rules = "\n".join(texts.values()).casefold()

    def is_level(file: Path) -> bool:
        if file in texts:
            name = re.escape(file.name.casefold())
            is_base = re.search(rf"""preset["']?\s*[=:]\s*["'](.*[/\\])?{name}["']""", all_rules)
            return _is_level(file, texts[file], bool(is_base))
        start = peek(file, 2**16)
        if file.suffix.lower() in (".csv", ".tsv"):  # unless some level's `waves` names it
            is_named = re.search(rf"""["'/\\]{re.escape(file.name.casefold())}["']""", all_rules)
            return bool(_WAVE_SHEET.search(start)) and not is_named
        is_map = _HAS_MAP.search(start) and _MAP_KEYS & (_keys(start) or set())
        return bool(is_map) and not is_spare_copy(file)

    return list(filter(is_level, files))


def _is_level(file: Path, text: str, is_base: bool) -> bool:
    """Targets, players and replays name their game. A base of other files needs a map to count."""
    if (keys := _keys(text)) is None:  # damaged
        return not _NAMES_GAME.search(text)
    if keys & _MAP_KEYS:
        return True
    is_shared = is_base or _SHARED_RULES.fullmatch(file.stem) or text.startswith(_TUNED)
    if is_shared or keys & {"game", "layers"}:
        return False
    return bool(keys & _RULE_KEYS or _HAS_MAP.search(text)) or keys <= {"format"}


def _keys(text: str) -> set[str] | None:
    """At the top of a TOML or JSON document. None if it is neither."""
    for parse in (tomllib.loads, json.loads):
        try:
            values = parse(text)
        except (ValueError, RecursionError):
            continue
        names = values if isinstance(values, dict) else ["not a table"]
        return {name.lower().partition(".")[0] for name in names}
    return None
