"""The files in a user's folder, in the order that a file manager shows them."""

import os
import re
from pathlib import Path

from grovegym.errors import InputError
from grovegym.files import MEGABYTE

MOST_FILES = 100_000
_NOT_THE_USERS = {"__macosx", "__pycache__", "backups"}  # LDtk keeps old copies in the last


def files_in(folder: Path) -> list[Path]:
    """With those in subfolders, and without hidden ones. `level9` comes before `level10`."""
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [n for n in folders if n[0] != "." and n.lower() not in _NOT_THE_USERS]
        paths = (Path(parent, name) for name in names if name[0] != ".")
        found += (path for path in paths if path.is_file() or not path.exists())  # no pipes
        if len(found) > MOST_FILES:
            raise InputError(
                f"{folder}: it holds more than {MOST_FILES:,} files; name a smaller one"
            )
    return sorted(found, key=lambda path: (_in_order(path.relative_to(folder)), path))


def peek(path: Path, limit: int = MEGABYTE) -> str:
    """A file's start, to tell what it is. It never fails, and does not count as reading it."""
    try:
        with path.open("rb") as file:
            return file.read(limit).replace(b"\0", b"").decode("utf-8-sig", "ignore")
    except OSError:
        return ""


def _in_order(path: Path) -> list[list[str | int]]:
    parts = (re.split(r"(\d+)", part.casefold()) for part in (*path.parent.parts, path.stem))
    return [[int(run) if n % 2 else run.strip(" -_") for n, run in enumerate(p)] for p in parts]
