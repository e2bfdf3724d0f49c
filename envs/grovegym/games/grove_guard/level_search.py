"""Which of a folder's files are Grove Guard levels. They are rules files too, but hold a map."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

from grovegym.folders import peek
from grovegym.games.grove_guard.rules import GroveGuardRules

# By pattern, so that a level with a syntax error is still found, and reported.
_KEY = r"""(?m)(?:^|[{{,])\s*\[*\s*["']?(?:{})["']?\s*[=:.\]]"""
_HAS_MAP = re.compile(_KEY.format("path|blocked"))
_HAS_RULES = re.compile(_KEY.format("|".join(["preset", *GroveGuardRules.model_fields])))
_NAMES_GAME = re.compile(_KEY.format("game"))  # as targets, players and replays do


def find_levels(files: Sequence[Path]) -> list[Path]:
    """Where no file has a map, the levels are sets of waves and rules for the tutorial's map."""
    texts = {
        file: peek(file)
        for file in files
        if file.suffix.lower() in (".toml", ".json") and "rules" not in file.stem.lower()
    }
    texts = {file: text for file, text in texts.items() if not _NAMES_GAME.search(text)}
    with_map = {file for file, text in texts.items() if _HAS_MAP.search(text)}
    return [
        file
        for file, text in texts.items()
        if file in with_map
        or (_HAS_RULES.search(text) and not with_map)
        or (file.suffix.lower() == ".toml" and not _is_toml(text))
    ]


def _is_toml(text: str) -> bool:
    """One that is not may be a level that was damaged."""
    try:
        return bool(tomllib.loads(text))
    except (ValueError, RecursionError):
        return False
