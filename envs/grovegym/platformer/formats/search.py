"""Which of a folder's files are platformer levels, damaged ones included.

A file that holds a map counts under any name. If it cannot be read, loading it says why.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from grovegym.files.folders import is_spare_copy, peek
from grovegym.platformer.formats.world import WORLD_SUFFIX, maps_of_world
from grovegym.platformer.importer.raw_map import MAX_FILE_BYTES
from grovegym.platformer.text import LEGEND

MOST_LETTERS = 0.3  # of a text level's characters may be letters or digits that are no tile
FILLER = 0.4  # or else one character is this much of it, as ground or sky would be
NOTES = ("readme", "license", "licence", "credits", "changelog", "notes", "todo")

_ALPHABET = set(LEGEND + LEGEND.swapcase() + " \t")
_GROUND = re.compile("[#=]{2}")
_RUN = re.compile(r"(\S)\1\1|##")
_LETTERS = re.compile(r"[^\W\d_]{3,}")
_TMX = re.compile(r"\s*(<[?!][^>]*>\s*)*<map\s")
_JSON_MAP = re.compile(r'"(layers|layerInstances)"\s*:')


def find_levels(files: Sequence[Path]) -> Iterator[tuple[Path, str]]:
    projects = [file for file in files if file.suffix.lower() == ".ldtk"]
    for file in files:
        suffix = file.suffix.lower()
        if suffix in (".ldtk", ".ldtkl") and _belongs_to_another(file, projects):
            continue
        if suffix == WORLD_SUFFIX:
            if len(files) == 1:  # in a folder, its maps are found by themselves
                yield from ((file, name) for name in maps_of_world(file))
        elif suffix == ".ldtk":
            yield from ((file, name) for name in _ldtk_names(file) or [""])
        elif suffix in (".tmx", ".tmj", ".ldtkl") or _holds_a_map(file):
            yield file, ""


def _belongs_to_another(file: Path, projects: Sequence[Path]) -> bool:
    """LDtk keeps a project's separate levels and its backups in a folder of the project's name."""
    if file.suffix.lower() == ".ldtkl":
        return any(file.is_relative_to(project.parent) for project in projects)
    backups = (project.with_suffix("") / "backups" for project in projects)
    return any(map(file.is_relative_to, backups))


def _holds_a_map(file: Path) -> bool:
    suffix = file.suffix.lower()
    if suffix == ".json":
        text = peek(file, MAX_FILE_BYTES)
        return bool(_JSON_MAP.search(text)) or _may_be_a_damaged_map(text)
    if is_spare_copy(file):
        return False
    text = peek(file) if suffix == ".txt" else peek(file, 2**16)
    lines = [line for line in text.splitlines() if line.strip()]
    rows = _count_own_rows(lines)
    if 2 * rows > len(lines) or _TMX.match(text):
        return True
    if suffix != ".txt":
        return bool(_JSON_MAP.search(text)) and '"tilesets"' in text and text[0] == "{"
    if file.stem.lower() in NOTES:  # these may show a level as an example
        return _is_mostly_drawn(lines)
    return bool(rows) or _is_mostly_drawn(lines) or not _is_prose(text)


def _may_be_a_damaged_map(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return '"game"' not in text  # as a replay has
    return False


def _count_own_rows(lines: Sequence[str]) -> int:
    """The lines that lie in a block of our own tiles, with some ground in it."""
    blocks = (list(run) for is_ours, run in groupby(lines, _ALPHABET.issuperset) if is_ours)
    return sum(
        len(block)
        for block in blocks
        if _GROUND.search(drawn := "\n".join(block)) and (len(block) > 1 or "P" in drawn)
    )


def _is_mostly_drawn(lines: Sequence[str]) -> bool:
    """In any alphabet: most lines hold no word, and some repeat a character, as ground does."""
    rows = [line for line in lines if not any(map(_is_word, _LETTERS.findall(line)))]
    return 2 * len(rows) > max(len(lines), 2) and any(map(_RUN.search, rows))


def _is_word(letters: str) -> bool:
    return len(set(letters)) > max(2, len(letters) / 2) and not _ALPHABET.issuperset(letters)


def _is_prose(text: str) -> bool:
    marks = Counter("".join(text.split()))
    letters = sum(n for mark, n in marks.items() if mark.isalnum() and mark not in LEGEND)
    total = marks.total()
    return letters > MOST_LETTERS * total and max(marks.values()) < FILLER * total


def _ldtk_names(file: Path) -> list[str]:
    """None if the project is damaged. Loading it as a level then tells how."""
    try:
        project = json.loads(peek(file, MAX_FILE_BYTES))
        worlds = [project, *project.get("worlds", [])]
        return [str(level["identifier"]) for world in worlds for level in world.get("levels", [])]
    except (ValueError, RecursionError, AttributeError, KeyError, TypeError):
        return []
