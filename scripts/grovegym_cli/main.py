"""Runs a command, and turns however it ends into an exit status."""

import io
import logging
import os
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from grovegym_cli import exits


class _Notices(logging.Handler):
    """A command may read one file many times, and says what it found only once."""

    def __init__(self) -> None:
        super().__init__()
        self._told: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (text := self.format(record)) not in self._told:
            self._told.add(text)
            with suppress(OSError):  # a closed pipe
                print(text, file=sys.stderr)  # which a progress bar replaces while it shows


def main(arguments: list[str] | None = None) -> None:
    sys.stderr = sys.stderr or io.StringIO()  # if it is closed, `print` would use standard output
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # a character that it lacks must not end the run
            stream.reconfigure(errors="backslashreplace")
    log, notices = logging.getLogger("grovegym"), _Notices()
    log.setLevel(logging.INFO)
    log.addHandler(notices)
    try:
        status = _run(arguments)
    except KeyboardInterrupt:
        status = exits.INTERRUPTED
    except Exception:
        traceback.print_exc()
        status = exits.FAILED
    finally:
        log.removeHandler(notices)
    sys.exit(status)


def _run(arguments: list[str] | None) -> int:
    # Imported here, so that a broken install counts as a failure too.
    from grovegym.errors import InputError, MissingExtraError, WorkError
    from grovegym.files import tracking_files
    from grovegym_cli.app import app
    from grovegym_cli.output import showing_compiles

    try:
        try:
            with tracking_files(), _readings_as_notes(), showing_compiles():
                app(arguments, prog_name="grovegym")
        finally:
            sys.stdout.flush()
    except exits.AnswerIsNo:
        return exits.ANSWER_IS_NO
    except (InputError, MissingExtraError) as error:
        return _tell(error, exits.BAD_INPUT)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it again
        return exits.FAILED
    except (WorkError, OSError, MemoryError) as error:
        return _tell(error, exits.FAILED)
    except SystemExit as stop:
        if isinstance(stop.code, str):
            return _tell(stop, exits.FAILED)
        # Typer and rich leave with 1 when a pipe closes, or input ends.
        return exits.FAILED if stop.code == exits.ANSWER_IS_NO else stop.code or 0
    return 0


@contextmanager
def _readings_as_notes() -> Iterator[None]:
    """What was assumed about a level is told once, without a line of our source."""
    from grovegym.errors import ReadingWarning

    told, show = set(), warnings.showwarning

    def tell(message: Any, category: type[Warning], *where: Any, **more: Any) -> None:
        if category is not ReadingWarning:
            show(message, category, *where, **more)
        elif str(message) not in told:
            told.add(str(message))
            print("Note:", message, file=sys.stderr)

    with warnings.catch_warnings(action="always", category=ReadingWarning):
        warnings.showwarning = tell
        yield


def _tell(error: BaseException, status: int) -> int:
    print("Error:", *(str(error) or type(error).__name__).splitlines(), file=sys.stderr)
    return status
