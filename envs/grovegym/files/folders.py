"""The files in a user's folder, in the order that a file manager shows them."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from grovegym.errors import InputError
from grovegym.files import MEGABYTE

MOST_FILES = 100_000
MOST_ASSETS_NAMED = 10

_NOT_THE_USERS = re.compile(r"__macosx|__pycache__|\.ds_store|\.git.*|\._.*", re.IGNORECASE)
_ASSETS = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".webp", ".wav", ".ogg", ".mp3", ".mp4")


class Folder(NamedTuple):
    """Everything in a folder and its subfolders is in one of the last three."""

    root: Path
    files: list[Path]
    passed_over: dict[Path, str]  # why
    unreadable: dict[Path, str]  # subfolders, with the cause

    def name_of(self, path: Path) -> str:
        return printable(path.relative_to(self.root).as_posix())

    def others(self, taken: Iterable[Path]) -> dict[str, str]:
        """By name, all that is readable and not `taken`, with any reason to pass it over."""
        others = dict.fromkeys(set(self.files).difference(taken), "") | self.passed_over
        return {self.name_of(path): others[path] for path in sorted(others, key=natural_order)}


def read_folder(path: Path) -> Folder:
    """Follows links to folders. A file stands for a folder that holds nothing else."""
    if not path.is_dir():
        return Folder(path.parent, [path], {}, {})
    found, seen = Folder(path, [], {}, {}), set()
    top, waiting, links = path.resolve(), [path], list[Path]()
    while waiting or links:  # links last, so that a folder goes by its own name
        folder = waiting.pop() if waiting else links.pop(0)
        if (real := os.path.realpath(folder)) in seen:
            found.passed_over[folder] = "a second way to a folder that was read"
            continue
        seen.add(real)
        try:
            entries = [(each, each.is_dir()) for each in sorted(folder.iterdir())]
        except OSError as error:
            if folder == path:
                raise InputError(f"{path}: {error.strerror}") from None
            found.unreadable[folder] = f"{folder}: {error.strerror}"
            continue
        for entry, is_folder in entries:
            if _NOT_THE_USERS.fullmatch(entry.name):
                continue
            if entry.name.startswith("."):
                found.passed_over[entry] = "hidden"
            elif is_folder and top.is_relative_to(entry.resolve()):
                found.passed_over[entry] = "a link back to this folder, or above it"
            elif is_folder:
                (links if entry.is_symlink() else waiting).append(entry)
            elif not (entry.exists() or entry.suffix):
                found.unreadable[entry] = f"{entry}: a link to something that is not there"
            elif entry.is_file() or not entry.exists():
                found.files.append(entry)
            else:
                found.passed_over[entry] = "not a regular file"
        if len(found.files) + len(seen) > MOST_FILES:
            raise InputError(f"{path}: it holds more than {MOST_FILES:,} files; name a smaller one")
    found.files.sort(key=natural_order)
    return found


def passed_over_text(passed_over: Mapping[str, str], nouns: str) -> str:
    """Names them all, except that many pictures and sounds are only counted."""
    assets = {name for name in passed_over if name.lower().endswith(_ASSETS)}
    counted = assets if len(assets) > MOST_ASSETS_NAMED else set()
    names = [
        f"{name} ({reason})" if reason else name
        for name, reason in passed_over.items()
        if name not in counted
    ]
    if counted:
        names.append(f"{len(counted):,} pictures and sounds")
    return f"Passed over, as not {nouns}: {', '.join(names)}."


def printable(text: str) -> str:
    r"""With `\xe9` for a byte of a file's name that is not UTF-8, which nothing could show."""
    return re.sub("[\udc80-\udcff]", lambda match: f"\\x{ord(match[0]) & 0xFF:x}", text)


def peek(path: Path, limit: int = MEGABYTE) -> str:
    """A file's start, to tell what it is. It never fails, and does not count as reading it."""
    try:
        with path.open("rb") as file:
            return file.read(limit).replace(b"\0", b"").decode("utf-8-sig", "ignore")
    except OSError:
        return ""


def is_spare_copy(file: Path) -> bool:
    """Whether an editor has left it beside the original, as `a.txt~` or `a.txt.bak`."""
    original = re.sub(r"(?<=.)(~|\.bak|\.orig)$", "", file.name)
    return original != file.name and os.path.lexists(file.parent / original)


def natural_order(path: Path) -> tuple[list[list[str | int]], Path]:
    """A key under which `level9` comes before `level10`."""
    parts = (re.split(r"(\d+)", part.casefold()) for part in (*path.parent.parts, path.stem))
    runs = [[int(run) if n % 2 else run.strip(" -_") for n, run in enumerate(p)] for p in parts]
    return runs, path
