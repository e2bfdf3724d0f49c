"""The one way to write a file that a user has named."""

import filecmp
import hashlib
import os
import stat
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

from grovegym import files
from grovegym.errors import InputError, listed
from grovegym.files.folders import printable

_CHUNK = 2**20  # bytes read at a time


class Kind(NamedTuple):
    """What a command writes. Without `recognise`, an earlier one is known by its seal."""

    noun: str
    suffixes: tuple[str, ...] = ()  # none: any name will do
    recognise: Callable[[Path], bool] | None = None


class Output:
    """A file to write. Make it before the work, so that no result is lost to a refusal.

    It never replaces a file that was read under `files.tracking_files`. Without `force`, it
    replaces only an empty file or an earlier output of the same kind.
    """

    def __init__(self, name: str | os.PathLike[str], kind: Kind, force: bool = False) -> None:
        self.path, self.kind, self.force = files.user_path(name), kind, force
        if kind.suffixes and self.path.suffix.lower() not in kind.suffixes:
            raise InputError(
                f"{self.path}: a {kind.noun}'s name ends in {listed(kind.suffixes, 'or')}"
            )
        with self._explaining():
            self._check_place()
            files.note_output(self.path)
            self._check_occupant()

    def write(self, content: str | bytes) -> None:
        with self.replacing() as draft:
            draft.write_bytes(printable(content).encode() if isinstance(content, str) else content)

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        """Yields a draft to write. What is there is checked again, since work takes time."""
        with files.replacing(self.path) as draft:
            yield draft
            if self._takes_seal():
                seal(draft, self.kind.noun)
            self._check_occupant(draft)

    def _takes_seal(self) -> bool:
        return self.kind.recognise is None and can_be_sealed(self.path.suffix)

    def _check_place(self) -> None:
        target = Path(os.path.realpath(self.path))
        if target.is_dir():
            raise OSError("it is a folder")
        if self.path.exists() and not self.path.is_file():
            raise OSError("it is not a regular file")
        if target.exists() and not target.stat().st_mode & stat.S_IWUSR:
            raise OSError("it is read-only")
        folder = next(parent for parent in target.parents if parent.exists())
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise OSError(f"{folder} is not a writable folder")

    def _check_occupant(self, draft: Path | None = None) -> None:
        if not (self.force or self._is_free(draft)):
            raise InputError(
                f"{self.path} exists, and is not a {self.kind.noun} as grovegym wrote it; "
                "choose another name, or replace it with --force"
            )

    def _is_free(self, draft: Path | None) -> bool:
        path = self.path
        if not (path.exists() and path.stat().st_size):
            return True
        if draft and filecmp.cmp(draft, path, shallow=False):
            return True
        if self._takes_seal():
            return is_sealed(path, self.kind.noun)
        return self.kind.recognise(path) if self.kind.recognise else False

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"cannot write {self.path}: {error.strerror or error}") from None


class EditableOutput(Output):
    """A file that users go on to edit, such as a level. It has no seal, since it is theirs.

    Without `force`, it replaces only a file that holds exactly what it would write.
    """

    def _takes_seal(self) -> bool:
        return False

    def _check_occupant(self, draft: Path | None = None) -> None:
        if draft and not (self.force or self._is_free(draft)):
            raise InputError(f"{self.path} exists, and may hold your edits; --force replaces it")


class _Comment(NamedTuple):
    wrap: Callable[[bytes], bytes]
    trailer: int = 0  # how many of the file's bytes must stay last


def _png_chunk(text: bytes) -> bytes:
    body = b"tEXtComment\0" + text
    return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))


_COMMENTS = {
    ".html": _Comment(lambda text: b"<!-- %s -->\n" % text),
    ".toml": _Comment(lambda text: b"# %s\n" % text),
    ".svg": _Comment(lambda text: b"<!-- %s -->\n" % text),
    ".pdf": _Comment(lambda text: b"%% %s\n%%%%EOF\n" % text),
    ".png": _Comment(_png_chunk, trailer=12),
    ".gif": _Comment(lambda text: b"\x21\xfe%c%s\0" % (len(text), text), trailer=1),
    ".mp4": _Comment(lambda text: struct.pack(">I", 8 + len(text)) + b"free" + text),
}


def can_be_sealed(suffix: str) -> bool:
    return suffix.lower() in _COMMENTS


def seal(path: Path, kind: str) -> None:
    comment = _COMMENTS[path.suffix.lower()]
    with path.open("r+b") as file:
        length = path.stat().st_size - comment.trailer
        text = _text(kind, _digest(file, length))
        trailer = file.read()
        file.seek(length)
        file.write(comment.wrap(text) + trailer)


def is_sealed(path: Path, kind: str) -> bool:
    comment = _COMMENTS[path.suffix.lower()]
    seal_length = len(comment.wrap(_text(kind, hashlib.sha256().hexdigest())))
    with path.open("rb") as file:
        digest = _digest(file, path.stat().st_size - comment.trailer - seal_length)
        return file.read(seal_length) == comment.wrap(_text(kind, digest))


def _text(kind: str, digest: str) -> bytes:
    return f"Written by grovegym: {kind} {digest[:16]}".encode()


def _digest(file: BinaryIO, length: int) -> str:
    digest = hashlib.sha256()
    for start in range(0, length, _CHUNK):
        digest.update(file.read(min(_CHUNK, length - start)))
    return digest.hexdigest()
