"""Lets long work be stopped: by Ctrl-C on the main thread, and on others by whoever waits."""

import threading
from collections.abc import Callable
from typing import TypeVar

from grovegym.engine.jit import instruction

Result = TypeVar("Result")

POLL_SECONDS = 0.2  # for every wait: on Windows, Ctrl-C cannot end one that has no timeout

_this_thread = threading.local()


class CancelledError(Exception):
    """Ends work whose result nobody is waiting for."""


class CancelToken:
    """Lets whoever waits for work on other threads cancel it."""

    __slots__ = ("is_cancelled",)

    def __init__(self) -> None:
        self.is_cancelled = False

    def should_stop(self) -> bool:
        return self.is_cancelled

    def run(self, work: Callable[..., Result], *arguments: object) -> Result:
        _this_thread.token = self
        try:
            return work(*arguments)
        finally:
            _this_thread.token = None


@instruction()
def raise_if_cancelled() -> None:
    """Raises if the work should stop. Python handles signals only when it runs, as it does here.

    From a kernel it takes the interpreter's lock, so call it no more than every 10 ms or so.
    """
    token = getattr(_this_thread, "token", None)
    if token and token.should_stop():
        raise CancelledError
