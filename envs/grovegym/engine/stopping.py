"""Lets long work be stopped: by Ctrl-C on the main thread, and on others by whoever waits."""

import threading
from collections.abc import Callable
from typing import TypeVar

from grovegym.engine.jit import instruction

Result = TypeVar("Result")

POLL_SECONDS = 0.2  # for every wait: on Windows, Ctrl-C cannot end one that has no timeout

_this_thread = threading.local()


class AbandonedError(Exception):
    """Ends work whose result nobody is waiting for."""


class Errand:
    """Work for other threads, which may be called off."""

    __slots__ = ("is_abandoned",)

    def __init__(self) -> None:
        self.is_abandoned = False

    def should_stop(self) -> bool:
        return self.is_abandoned

    def run(self, work: Callable[..., Result], *arguments: object) -> Result:
        _this_thread.errand = self
        try:
            return work(*arguments)
        finally:
            _this_thread.errand = None


@instruction()
def check_in() -> None:
    """Raises if the work should stop. Python handles signals only when it runs, as it does here.

    From a kernel it takes the interpreter's lock, so call it no more than every 10 ms or so.
    """
    errand = getattr(_this_thread, "errand", None)
    if errand and errand.should_stop():
        raise AbandonedError
