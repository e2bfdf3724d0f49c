"""Picks up a level, rules or an agent whose files have been saved again."""

import textwrap
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Generic, TypeVar

from grovegym.errors import InputError
from grovegym.files import tracking_files
from grovegym.files.folders import printable
from grovegym.render.canvas import WHITE
from grovegym.render.pen import Area, Pen

Made = TypeVar("Made")

ALARM = 0x8C1D18
LINE, LETTER, MOST_LINES = 17, 7, 6  # px high; px wide, on average


class Reloading(Generic[Made]):
    """Keeps what `make` returns, and knows which files it read."""

    def __init__(self, make: Callable[[], Made]) -> None:
        self._make, self.complaint = make, ""
        self._load()

    def refresh(self) -> bool:
        """True if `made` is new. After a bad edit it stays as it was, and there is a complaint."""
        if self.complaint or self._stamps != _stamps_of(self._stamps):
            try:
                self._load()
            except InputError as error:
                self.complaint = printable(str(error))
            else:
                self.complaint = ""
                return True
        return False

    def _load(self) -> None:
        with tracking_files() as use:
            self.made = self._make()
        self._stamps = _stamps_of(use.input_names)


def _stamps_of(files: Iterable[Path]) -> dict[Path, tuple[int, int] | None]:
    return {file: _stamp_of(file) for file in files}


def _stamp_of(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def draw_complaint(pen: Pen, whole: Area, complaint: str) -> None:
    """Along the top of the frame."""
    if not complaint:
        return
    lines = textwrap.wrap(complaint, int(whole.width / LETTER), max_lines=MOST_LINES)
    lines.append("This is the last version that worked. Mend the file, save it and press R.")
    pen.panel(whole._replace(height=LINE * (len(lines) + 1)), ALARM)
    for number, line in enumerate(lines, 1):
        pen.text(line, 10, LINE * number, 13, WHITE, room=whole.width - 20)
