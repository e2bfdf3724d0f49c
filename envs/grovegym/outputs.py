"""The one way to write a file that a user has named."""

import filecmp
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from grovegym import files, seals
from grovegym.errors import InputError
from grovegym.folders import printable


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
            raise InputError(f"{self.path}: a {kind.noun}'s name ends in {_either(kind.suffixes)}")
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
                seals.seal(draft, self.kind.noun)
            self._check_occupant(draft)

    def _takes_seal(self) -> bool:
        return self.kind.recognise is None and seals.can_be_sealed(self.path.suffix)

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
            return seals.is_sealed(path, self.kind.noun)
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


def _either(words: tuple[str, ...]) -> str:
    return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
