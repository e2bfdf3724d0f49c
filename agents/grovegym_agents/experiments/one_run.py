"""The process that trains one of several runs: `python -m ... FOLDER DEVICE [alone]`."""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from threading import Thread

from grovegym.engine.stopping import POLL_SECONDS
from grovegym.errors import InputError
from grovegym_agents.experiments.seeds import BAD_INPUT


def _stop_with_parent() -> None:
    """Writes to the parent until it is gone. Then it ends at once: files are replaced whole.

    It must not wait on stdin, which on Windows keeps DLLs from loading (NumPy's issue 24290).
    """
    with suppress(OSError):
        while True:
            os.write(sys.stdout.fileno(), b" ")
            time.sleep(POLL_SECONDS)
    os._exit(1)


def main(folder: str, device: str, is_alone: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    Thread(target=_stop_with_parent, daemon=True).start()
    from grovegym_agents.learning.models import ONE_CORE  # slow to import, so after those
    from grovegym_agents.learning.run_folder import Run
    from grovegym_agents.learning.training import train

    os.environ[ONE_CORE] = "" if is_alone else "1"
    try:
        train(Run.open(Path(folder)), device)
    except InputError as error:
        os.write(sys.stdout.fileno(), str(error).encode(errors="backslashreplace"))
        sys.exit(BAD_INPUT)


if __name__ == "__main__":
    main(*sys.argv[1:])
