"""A person's best scores, in their data folder."""

import hashlib
import json
import logging
from pathlib import Path
from typing import Any, Literal

import platformdirs
from pydantic import ValidationError

from grovegym.errors import InputError
from grovegym.files import read_text, write_text
from grovegym.game import Game
from grovegym.settings import Settings

_log = logging.getLogger("grovegym")


class _Scores(Settings):
    format: Literal[1]
    best: dict[str, int]


def scores_path() -> Path:
    return platformdirs.user_data_path("grovegym", appauthor=False) / "scores.json"


def best_score(game: Game[Any], score: int = 0) -> int:
    """The best under these rules on this level, after counting `score`. It never stops a game."""
    path = scores_path()
    # The reward has no bearing on a score, so every one shares a key.
    options = json.dumps(game.spec.portable() | {"reward": "shaped"}, sort_keys=True).encode()
    key = f"{type(game).__name__} {hashlib.sha256(options).hexdigest()[:16]}"
    try:
        best = _Scores.model_validate_json(read_text(path)).best if path.exists() else {}
        if score > best.get(key, 0):
            write_text(path, _Scores(format=1, best=best | {key: score}).model_dump_json(indent=1))
    except ValidationError:
        _log.warning("Best scores are not being kept: %s is damaged. Mend it or delete it.", path)
    except (InputError, OSError) as error:
        _log.warning("Best scores are not being kept: %s", error)
    else:
        return max(score, best.get(key, 0))
    return score
