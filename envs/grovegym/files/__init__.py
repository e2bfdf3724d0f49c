"""Reading files within a size limit, and replacing one without risk to what was there."""

import hashlib
import json
import os
import shutil
import tempfile
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grovegym.errors import InputError

MEGABYTE = 2**20
MAX_COPY_BYTES = 1024 * MEGABYTE


@dataclass
class FileUse:
    """The files that a piece of work reads, and those that it is going to write."""

    inputs: set[Path] = field(default_factory=set)
    outputs: set[Path] = field(default_factory=set)
    input_names: set[Path] = field(default_factory=set)  # as given; the others are past any links


_USES: ContextVar[tuple[FileUse, ...]] = ContextVar("uses", default=())
_ALLOWED: ContextVar[tuple[Path, ...] | None] = ContextVar("allowed", default=None)


@contextmanager
def tracking_files() -> Iterator[FileUse]:
    """Within it no file can be both an input and an output, whichever is named first."""
    token = _USES.set((*_USES.get(), use := FileUse()))
    try:
        yield use
    finally:
        _USES.reset(token)


@contextmanager
def confined_to(*folders: Path) -> Iterator[None]:
    """For a stranger's data: within it, no file outside these folders is opened or listed."""
    token = _ALLOWED.set(
        tuple(way for each in folders for way in (each.absolute(), each.resolve()))
    )
    try:
        yield
    finally:
        _ALLOWED.reset(token)


def _refuse_outside(path: Path) -> None:
    """By the name alone, since even a look at a path may reach a network share."""
    if (allowed := _ALLOWED.get()) is None:
        return
    if not any(map(Path(os.path.abspath(path)).is_relative_to, allowed)):  # noqa: PTH100
        raise InputError(f"it names another file, {str(path)!r:.80}, which is not read")


def note_input(path: Path) -> None:
    """The readers here call it. So must code that depends on a file without them."""
    _refuse_outside(path)
    for use in _USES.get():
        use.input_names.add(path)
        if (real := Path(os.path.realpath(path))) not in use.inputs:
            _refuse_clash(path, use.outputs)
            use.inputs.add(real)


def note_output(path: Path) -> None:
    for use in _USES.get():
        _refuse_clash(path, use.inputs)
        if (real := Path(os.path.realpath(path))) in use.outputs:
            raise InputError(f"{path} is named for two outputs; give each its own name")
        use.outputs.add(real)


def _refuse_clash(path: Path, others: set[Path]) -> None:
    """Compared as files, since names differ through links, and in case on some systems."""
    if Path(os.path.realpath(path)) in others or (
        path.is_file() and any(other.is_file() and other.samefile(path) for other in others)
    ):
        raise InputError(f"{path}: the command reads this file, so give its output another name")


def user_path(name: str | os.PathLike[str]) -> Path:
    """With `~` expanded. A name that no file could have is refused."""
    _refuse_outside(Path(name))
    try:
        path = Path(name).expanduser()
        path.exists()
    except (OSError, RuntimeError) as error:
        raise InputError(f"{os.fspath(name):.80}: {getattr(error, 'strerror', error)}") from None
    return path


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        note_input(path)
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(data) > limit:
        raise InputError(f"{path}: larger than the limit of {limit / MEGABYTE:g} MB")
    return data


def read_text(path: Path, limit: int = MEGABYTE) -> str:
    return _decoded(read_bytes(path, limit), path)


def _decoded(data: bytes, path: Path) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def parse_json(text: str, what: str = "") -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        reason = error if text.strip() else "it is empty"
        raise InputError(f"not {f'a valid {what}' if what else 'valid JSON'}: {reason}") from None


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None


class FileCopy(os.PathLike[str]):
    """A file or folder as it was, with the files that were read along with it.

    It is for code that can read only from a path. As a path, it is the original's.
    """

    def __init__(self, path: Path, read_with_it: Iterable[Path] = ()) -> None:
        files = set(read_with_it)
        if not path.is_dir():
            files.add(path)
        elif not files:  # a plug-in's reader, which we cannot follow
            files = {file for file in path.iterdir() if file.is_file()}
        named = {Path(os.path.abspath(file)): file for file in [path, *files]}  # noqa: PTH100
        self._root = Path(os.path.commonpath([file.parent for file in named]))
        self._path, self._name = path, next(iter(named)).relative_to(self._root)
        self.contents = {
            file.relative_to(self._root): read_bytes(given, MAX_COPY_BYTES)
            for file, given in sorted(named.items())
            if given in files
        }
        hashes = [
            (str(name), hashlib.sha256(data).hexdigest()) for name, data in self.contents.items()
        ]
        self._digest = hashlib.sha256(repr((self._name, hashes)).encode()).hexdigest()

    def __fspath__(self) -> str:
        return str(self._path)

    __str__ = __fspath__

    def __repr__(self) -> str:
        return f"FileCopy({self._digest})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, FileCopy) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    @property
    def text(self) -> str:
        """Of the file itself."""
        if self._name not in self.contents:
            raise InputError(f"{self._path}: expected a file, not a folder")
        return _decoded(self.contents[self._name], self._path)

    @contextmanager
    def opened(self) -> Iterator[Path]:
        """The original while it is unchanged, since its reader may want other files beside it.

        Otherwise a temporary file or folder, on any machine. Messages name the original.
        """
        if self._is_unchanged():
            yield self._root / self._name
            return
        with tempfile.TemporaryDirectory() as folder:
            for name, data in self.contents.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(data)
            try:
                yield Path(folder, self._name)
            except InputError as error:
                copy = str(Path(folder, self._name))
                raise InputError(str(error).replace(copy, str(self._path))) from None

    def _is_unchanged(self) -> bool:
        try:
            files = self.contents.items()
            return all(read_bytes(self._root / name, len(data)) == data for name, data in files)
        except InputError:
            return False


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a draft to write, which takes the place of `path` only once it is complete.

    A link is written through, and a file keeps its permissions. A file that a user names is
    written through `grovegym.files.outputs`, which first checks what is there.
    """
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{target.stem:.100}.{os.getpid()}{path.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
    except InputError as error:  # the user knows the file by its own name
        raise InputError(str(error).replace(str(draft), str(path))) from None


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
