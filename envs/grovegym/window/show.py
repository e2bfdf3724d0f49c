"""Shows a run, in a window or as the frames of a video."""

import math
from collections.abc import Iterator

from grovegym.display.playback import Moment, Playback
from grovegym.display.screen import FRAME_RATE, Window
from grovegym.engine.records import Bytes
from grovegym.render.canvas import BLACK, WHITE, faded
from grovegym.render.pen import Area, Pen
from grovegym.render.view import Banner, view_of
from grovegym.window.overlay import WIDTH, draw_overlay
from grovegym.window.reloading import draw_complaint
from grovegym.window.run import Run
from grovegym.window.sound import Speaker

OPENING_SECONDS, ENDING_SECONDS, HELP_SECONDS = 0.3, 2.5, 4.0
SLOWEST, FASTEST = 1 / 16, 64
KEYS = "Space pause · Right step · . frame · Up, Down speed · O overlay · R restart · Esc quit"


class Show:
    def __init__(self, run: Run, speed: float, overlay: bool) -> None:
        self.run, self.overlay = run, overlay
        self.view = view_of(run.env.game)
        self.view.speed = speed

    @property
    def size(self) -> tuple[int, int]:
        width, height = self.view.size
        return width + WIDTH if self.overlay else width, height

    def restart(self) -> None:
        self.run.restart()
        speed, self.view = self.view.speed, view_of(self.run.env.game)
        self.view.speed = speed

    def moments(self, frame_rate: int) -> Iterator[Moment]:
        """It steps the run as it goes."""
        run, playback = self.run, Playback(self.view, frame_rate)
        yield Moment(run.row.copy(), OPENING_SECONDS)
        while not run.is_over:
            before = run.row.copy()
            yield from playback.step(before, run.step())
        ending = self.view.ending(run.env.batch.world(0))
        stopped = Banner("Stopped", (f"No result after {len(run.actions):,} steps",))
        yield Moment(run.row.copy(), ENDING_SECONDS, ending or stopped)

    def length_of(self, moment: Moment) -> float:
        """In seconds. Banners take as long to read at any speed."""
        return moment.seconds if moment.banner else moment.seconds / self.view.speed

    def draw(self, moment: Moment, scale: float) -> Pen:
        pen = Pen(self.size, scale)
        self.view.draw(pen, moment.row, moment.banner)
        if self.overlay:
            draw_overlay(pen, self.view, self.run)
        return pen

    def frames(
        self, frame_rate: int, scale: float = 1, start: float = 0, seconds: float = math.inf
    ) -> Iterator[Bytes]:
        """`start` and `seconds` cut a clip out of the whole video."""
        clock, number = 0.0, math.ceil(start * frame_rate)
        end = (start + seconds) * frame_rate
        for moment in self.moments(frame_rate):
            clock += self.length_of(moment)
            due = math.ceil(min(clock * frame_rate, end) - 1e-6)
            if due > number:
                yield from [self.draw(moment, scale).picture] * (due - number)
                number = due
            if number >= end - 1e-6:
                return


class Screening:
    """A show in a window, under the viewer's keys."""

    def __init__(self, show: Show, window: Window, speaker: Speaker) -> None:
        self._show, self._window, self._speaker = show, window, speaker
        self._paused = self._stepping = self._had_error = False
        self._help_left, window.size = HELP_SECONDS, show.size
        self._start()

    def play(self) -> bool:
        """False if the viewer has left before the end."""
        window = self._window
        while True:
            for given in window.inputs():
                if given.name in ("quit", "escape", "q"):
                    return False
                self._press(given.name)
            window.show(self._picture())
            seconds = window.wait() if window.visible else 1.0  # nobody sees it, so it hurries
            self._help_left -= seconds
            if not self._paused:
                self._left -= seconds
            while self._left <= 0 and not self._paused:
                if not self._advance():
                    return True

    def _start(self) -> None:
        self._moments = self._show.moments(FRAME_RATE)
        self._moment = next(self._moments)
        self._left = self._show.length_of(self._moment)
        # It waits, or a short episode would end and close the window on the error.
        has_error = bool(self._show.run.complaint) and self._window.visible
        self._paused, self._had_error = (
            has_error or (self._paused and not self._had_error),
            has_error,
        )

    def _advance(self) -> bool:
        if (moment := next(self._moments, None)) is None:
            return False
        self._moment = moment
        self._left += self._show.length_of(moment)
        self._speaker.play(moment.sounds)
        if self._stepping and (moment.ends_step or moment.banner):
            self._paused, self._stepping = True, False
        return True

    def _press(self, key: str) -> None:
        show, view = self._show, self._show.view
        if key in ("space", "p"):
            self._paused, self._stepping = not self._paused, False
        elif key in ("right", "n"):
            at_end = show.run.is_over and self._moment.banner is not None
            self._paused, self._stepping, self._left = at_end, not at_end, 0.0
        elif key == ".":
            self._paused, self._left = True, 0.0
            self._advance()
        elif key in ("up", "+", "=", "[+]"):
            view.speed = min(view.speed * 2, FASTEST)
        elif key in ("down", "-", "[-]"):
            view.speed = max(view.speed / 2, SLOWEST)
        elif key == "f":
            view.speed = 2 if view.speed == 1 else 1
        elif key == "o":
            show.overlay = not show.overlay
            self._window.size = show.size
        elif key == "m":
            self._speaker.muted = not self._speaker.muted
        elif key == "r":
            show.restart()
            self._start()

    def _picture(self) -> Bytes:
        pen, view = self._show.draw(self._moment, self._window.scale), self._show.view
        notes = ["Paused"] if self._paused else []
        notes += [f"×{view.speed:g}"] if view.speed != 1 else []
        notes += [KEYS] if self._paused or self._help_left > 0 else []
        if notes:
            words, whole = " · ".join(notes), view.whole
            width = min(pen.measure(words, 12) + 16, whole.width - 8)
            pen.panel(Area(4, whole.height - 24, width, 20), faded(BLACK, 0.7), 6)
            pen.text(words, 12, whole.height - 14, 12, WHITE, room=width - 15)
        draw_complaint(pen, view.whole, self._show.run.complaint)
        return pen.picture
