"""The window of `render_mode="human"`, which moves only when its env is stepped."""

import time
from typing import Any

from grovegym.display.playback import Playback
from grovegym.display.screen import FRAME_RATE, Window
from grovegym.engine.records import Bytes
from grovegym.render.pen import Pen
from grovegym.render.view import Banner, View

LONGEST_LAG = 0.1  # s; after a longer wait for the agent, the show does not hurry to catch up


class LiveWindow:
    """Once the user has closed it, the env runs on unseen and at full speed."""

    def __init__(self, view: View[Any]) -> None:
        self._window = Window(view.game.title, view.size)
        self._dismissed = False
        self._due = 0.0

    def show(self, view: View[Any], row: Bytes, banner: Banner | None = None) -> None:
        if self._dismissed:
            return
        if not self._window.is_open:  # pygame has one window, and another env has closed it
            self._window = Window(view.game.title, view.size)
        pen = Pen(view.size, self._window.scale)
        view.draw(pen, row, banner or view.ending(view.game.world(row)))
        self._window.show(pen.picture)
        if any(given.name == "quit" for given in self._window.inputs()):
            self.close()

    def show_step(self, view: View[Any], row: Bytes, action: int) -> None:
        if self._dismissed or not self._window.visible:
            return
        self._due = max(self._due, time.monotonic() - LONGEST_LAG)
        for moment in Playback(view, FRAME_RATE).step(row, action):
            self._due += moment.seconds
            if time.monotonic() < self._due:
                self.show(view, moment.row, moment.banner)
            if self._dismissed:
                return
            time.sleep(max(self._due - time.monotonic(), 0))
        self.show(view, moment.row)

    def close(self) -> None:
        self._dismissed = True
        self._window.close()
