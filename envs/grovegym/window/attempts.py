"""Where a person's attempts are saved. None ever takes the place of another."""

import itertools
import re
from pathlib import Path

from grovegym.errors import InputError
from grovegym.outputs import Output
from grovegym.replay import REPLAY, Replay

LONGEST_NAME = 60  # characters of a level's name, in a file's


def is_folder(path: Path) -> bool:
    """Whether `--record` means one by this name."""
    return path.is_dir() or not (path.suffix or path.exists())


class AttemptFolder:
    """Files are named LEVEL-NUMBER-STATUS.json. Several sessions may share the folder."""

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
