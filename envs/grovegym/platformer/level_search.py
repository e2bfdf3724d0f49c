"""Which of a folder's files are platformer levels, damaged ones included."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from grovegym.folders import peek
from grovegym.platformer.reading.documents import MAX_FILE_BYTES
from grovegym.platformer.text import LEGEND

MOST_LETTERS = 0.3  # of a text level's characters may be letters or digits that are no tile
FILLER = 0.4  # or else one character is this much of it, as ground or sky would be
NOTES = ("readme", "license", "licence", "credits", "changelog", "notes", "todo")


def find_levels(files: Sequence[Path]) -> Iterator[tuple[Path, str]]:
    for file in files:
        suffix = file.suffix.lower()
        if suffix == ".ldtk":
            yield from ((file, name) for name in _ldtk_names(file) or [""])
        elif (
            suffix in (".tmx", ".tmj")
            or (suffix == ".json" and _is_tiled_map(peek(file, MAX_FILE_BYTES)))
            or (suffix == ".txt" and file.stem.lower() not in NOTES and not _is_prose(peek(file)))
        ):
            yield file, ""


def _is_tiled_map(text: str) -> bool:
    return '"layers"' in text and '"layerInstances"' not in text


def _is_prose(text: str) -> bool:
    rows = [line for line in text.split() if set(line) <= set(LEGEND)]
    if any("P" in row and len(row) > 1 for row in rows) and any("##" in row for row in rows):
        return False  # a level with a note in it, which loading will point out
    marks = Counter("".join(text.split()))
    letters = sum(n for mark, n in marks.items() if mark.isalnum() and mark not in LEGEND)
    total = marks.total()
    return letters > MOST_LETTERS * total and max(marks.values()) < FILLER * total


def _ldtk_names(file: Path) -> list[str]:
    """None if the project is damaged. Loading it as a level then tells how."""
    try:
        project = json.loads(peek(file, MAX_FILE_BYTES))
        worlds = [project, *project.get("worlds", [])]
        names = [str(level["identifier"]) for world in worlds for level in world.get("levels", [])]
    except (ValueError, RecursionError, AttributeError, KeyError, TypeError):
        return []
    return list(dict.fromkeys(names))
