"""Folders of replays: saving a person's attempts in one, and reading one."""

import itertools
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from grovegym.errors import InputError
from grovegym.files.folders import is_spare_copy, peek, printable, read_folder
from grovegym.files.outputs import Output
from grovegym.replay import REPLAY, Replay

LONGEST_NAME = 60  # characters of a level's name, in a file's

_REPLAY_START = re.compile(r'\s*{\s*"format"\s*:\s*\d+\s*,\s*"game"')


class FoundReplays(NamedTuple):
    """Each is keyed by a file's name within the folder."""

    replays: dict[str, Replay]
    left_out: dict[str, str]  # why it could not be read
    passed_over: dict[str, str]  # all else, with any special reason
    paths: dict[str, Path]


def find_replays(
    path: Path, progress: Callable[[list[Path]], Iterable[Path]] = iter
) -> FoundReplays:
    """Reads the replays in a folder and its subfolders, or one file. All commands use this."""
    if not path.exists():
        raise InputError(f"{path}: no such folder")
    folder = read_folder(path)
    if not (files := list(filter(_is_meant_as_a_replay, folder.files))):
        raise InputError(f"{path}: no replay is there; `play GAME --record FOLDER` saves them")
    replays, errors = {}, dict(folder.unreadable)
    for file in progress(files):
        try:
            replays[folder.name_of(file)] = Replay.load(file)
        except InputError as error:
            errors[file] = str(error)
    left_out = {
        folder.name_of(file): printable(error.removeprefix(f"{file}: "))
        for file, error in errors.items()
    }
    paths = {folder.name_of(file): file for file in files}
    return FoundReplays(replays, left_out, folder.others(files), paths)


def _is_meant_as_a_replay(file: Path) -> bool:
    """`--record` takes any name."""
    if file.suffix.lower() == ".json":
        return True
    return bool(_REPLAY_START.match(peek(file, 200))) and not is_spare_copy(file)


def is_folder(path: Path) -> bool:
    """Whether `--record` means one by this name."""
    return path.is_dir() or not (path.suffix or path.exists())


class AttemptFolder:
    """Files are named LEVEL-NUMBER-STATUS.json. None replaces another, even in a shared folder."""

    def __init__(self, path: Path) -> None:
        self._path = path
        Output(path / ".attempt", REPLAY)  # refuses now a folder that could not be written later

    def save(self, replay: Replay, level: str) -> Path:
        stem = re.sub(r"[^\w-]+", "-", level).strip("-")[-LONGEST_NAME:] or "attempt"
        pattern = re.compile(rf"{stem}-(\d+)-\w+", re.IGNORECASE)
        earlier = (pattern.fullmatch(file.stem) for file in self._path.glob("*.json"))
        last = max((int(match[1]) for match in earlier if match), default=0)
        for number in itertools.count(last + 1):
            path = self._path / f"{stem}-{number:03}-{replay.result['status']}.json"
            if _claimed(path):
                break
        Output(path, REPLAY).write(replay.text())
        return path


def _claimed(path: Path) -> bool:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(exist_ok=False)
    except OSError as error:
        if not path.exists():
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        return False
    return True
