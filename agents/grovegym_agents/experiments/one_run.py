"""The process that trains one of several runs: `python -m ... FOLDER DEVICE [alone]`."""

import os
import signal
import sys
from pathlib import Path
from threading import Thread

from grovegym.errors import InputError
from grovegym_agents.experiments.seeds import BAD_INPUT
from grovegym_agents.learning.models import ONE_CORE
from grovegym_agents.learning.run_folder import Run
from grovegym_agents.learning.training import train


def _stop_with_parent() -> None:
    """At once, as after a kill: every file of a run is replaced whole."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main(folder: str, device: str, is_alone: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to answer
    Thread(target=_stop_with_parent, daemon=True).start()
    os.environ[ONE_CORE] = "" if is_alone else "1"
    try:
        train(Run.open(Path(folder)), device)
    except InputError as error:
        print(error)
        sys.exit(BAD_INPUT)


if __name__ == "__main__":
    main(*sys.argv[1:])
