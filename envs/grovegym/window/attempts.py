"""Replays in numbers: folders of them, and the files of attempts that playable pages save."""

import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from grovegym.errors import InputError
from grovegym.files import MEGABYTE, parse_json, read_text
from grovegym.files.folders import is_spare_copy, peek, printable, read_folder
from grovegym.files.outputs import Output
from grovegym.replay import MAX_BYTES, REPLAY, Replay

ATTEMPTS_FORMAT = 1
LONGEST_NAME = 60  # characters of a level's name, in a file's
LONGEST_PLAYER = 80  # characters

# For one file of attempts, which may come from a stranger.
MOST_ATTEMPTS = 10_000
MOST_TICKS = 10_000_000  # two days of play
MOST_LEVEL_BYTES = 512 * MEGABYTE  # counted again for each attempt

UNNAMED = ("", "a person")  # as a replay's player
_REPLAY_START = re.compile(r'\s*{\s*"format"\s*:\s*\d+\s*,\s*"(game|levels)"')
_NOT_TEXT = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff]")


class FoundReplays(NamedTuple):
    """Each is keyed by a file's name within the folder. A page's third attempt is FILE#3."""

    replays: dict[str, Replay]
    left_out: dict[str, str]  # why it could not be read
    passed_over: dict[str, str]  # all else, with any special reason
    paths: dict[str, Path]  # as `grovegym replay` takes them


_Contents = dict[str, Replay | str]  # by "#3", or "" for a lone replay; text says what is wrong


def find_replays(
    path: Path, progress: Callable[[list[Path]], Iterable[Path]] = iter
) -> FoundReplays:
    """Reads a replay, a page's file of attempts, FILE#3, or a folder of these, with its subfolders.

    Nothing is played, so a replay's `result` is only what the file says.
    """
    path, only = _without_number(path)
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    folder = read_folder(path)
    files = [file for file in folder.files if file == path or _is_meant_as_a_replay(file)]
    if not files:
        raise InputError(f"{path}: no replay is there; `play GAME --record FOLDER` saves them")
    contents = {file: _read(file) for file in progress(files)}
    if only and only not in contents[path]:
        raise InputError(f"{path}: it has no attempt {only}")
    found = FoundReplays({}, {}, folder.others(files), {})
    for earlier, later in list(_earlier_saves(contents)):
        del contents[earlier]
        found.passed_over[folder.name_of(earlier)] = f"all of it is in {folder.name_of(later)}"
    for file, error in folder.unreadable.items():
        found.left_out[folder.name_of(file)] = printable(error.removeprefix(f"{file}: "))
    for file, items in contents.items():
        for number, item in [(only, items[only])] if only else items.items():
            name = folder.name_of(file) + number
            found.paths[name] = file.with_name(file.name + number)
            if isinstance(item, Replay):
                found.replays[name] = item
            else:
                found.left_out[name] = printable(item.removeprefix(f"{file}: "))
    return found


def _without_number(path: Path) -> tuple[Path, str]:
    match = re.fullmatch(r"(.+)(#\d+)", str(path), re.DOTALL)
    if match and not path.exists() and Path(match[1]).is_file():
        return Path(match[1]), match[2]
    return path, ""


def _read(file: Path) -> _Contents:
    try:
        values = parse_json(read_text(file, MAX_BYTES))
        if not (isinstance(values, dict) and "attempts" in values):
            return {"": Replay.of(values)}
        return dict(_attempts_in(values)) or {"": "it holds no attempts"}
    except InputError as error:
        return {"": str(error)}


def _attempts_in(values: dict[str, Any]) -> Iterator[tuple[str, Replay | str]]:
    """An attempt is a replay, with the index of a level in place of what they all share."""
    levels, attempts, given = values.get("levels"), values["attempts"], values.get("format")
    if given != ATTEMPTS_FORMAT:
        ours = f"this grovegym reads files of attempts in format {ATTEMPTS_FORMAT}"
        raise InputError(f"format: {ours}, not {given!r:.60}")
    for key, items in ("levels", levels), ("attempts", attempts):
        if not (isinstance(items, list) and all(isinstance(item, dict) for item in items)):
            raise InputError(f"{key}: expected a list of objects")
        if len(items) > MOST_ATTEMPTS:
            raise InputError(f"{key}: it has {len(items):,}, and the limit is {MOST_ATTEMPTS:,}")
    sizes, ticks, level_bytes = [len(json.dumps(level)) for level in values["levels"]], 0, 0
    for number, attempt in enumerate(attempts, 1):
        try:
            index = attempt.pop("level", None)
            if type(index) is not int or not 0 <= index < len(sizes):
                raise InputError(f"level: expected an index into `levels`, got {index!r:.60}")
            if (level_bytes := level_bytes + sizes[index]) > MOST_LEVEL_BYTES:
                raise InputError("the file has too many attempts at levels of this size")
            if isinstance(player := attempt.get("player"), str):
                attempt["player"] = " ".join(_NOT_TEXT.sub(" ", player).split())[:LONGEST_PLAYER]
            replay = Replay.of(attempt | values["levels"][index])
            if ticks + (own := replay.steps * replay.make_env().game.frame_skip) > MOST_TICKS:
                raise InputError(f"a file's attempts may last {MOST_TICKS:,} ticks in all")
            ticks += own
            if replay.steps:  # or else it was never begun
                yield f"#{number}", replay
        except InputError as error:
            yield f"#{number}", str(error)


def _earlier_saves(contents: dict[Path, _Contents]) -> Iterator[tuple[Path, Path]]:
    """A page saves all its attempts each time, so a later file holds those of an earlier one."""
    saves = {
        file: replays
        for file, items in contents.items()
        if "" not in items and (replays := [r for r in items.values() if isinstance(r, Replay)])
    }
    kept: list[Path] = []
    for file in sorted(saves, key=lambda file: _completeness(saves[file]), reverse=True):
        is_named = not any(replay.player in UNNAMED for replay in saves[file])
        for later in kept:
            if (is_named or file.parent == later.parent) and _begins(saves[later], saves[file]):
                yield file, later
                break
        else:
            kept.append(file)


def _completeness(save: list[Replay]) -> tuple[int, int]:
    """Of two saves with the same steps, the later is the one in which the player has a name."""
    return sum(replay.steps for replay in save), sum(each.player not in UNNAMED for each in save)


def _begins(whole: list[Replay], start: list[Replay]) -> bool:
    """The last attempt of `start` may have gone on since, and its player may have typed a name."""
    start = [
        early.model_copy(update={"player": late.player}) if early.player in UNNAMED else early
        for early, late in zip(start, [*whole, *start], strict=False)
    ]
    if len(start) > len(whole) or start[:-1] != whole[: len(start) - 1]:
        return False
    last, other = start[-1], whole[len(start) - 1]
    if last != other.model_copy(update={"actions": last.actions, "result": last.result}):
        return False
    *done, (count, name) = last.actions
    if len(other.actions) <= len(done) or other.actions[: len(done)] != done:
        return False
    return other.actions[len(done)][1] == name and other.actions[len(done)][0] >= count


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
