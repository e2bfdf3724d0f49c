"""Runs a command, and turns however it ends into an exit status."""

import io
import logging
import os
import sys
import traceback

from grovegym_cli import exits


def main(arguments: list[str] | None = None) -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # a character that it lacks must not end the run
            stream.reconfigure(errors="backslashreplace")
    log, notices = logging.getLogger("grovegym"), logging.StreamHandler()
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

    try:
        try:
            with tracking_files():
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


def _tell(error: BaseException, status: int) -> int:
    print("Error:", *(str(error) or type(error).__name__).splitlines(), file=sys.stderr)
    return status
