"""`render_mode` for the three front ends. pygame is imported at the first picture."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from grovegym.engine.batch import Batch, StepArrays, Transitions
from grovegym.engine.records import Bytes
from grovegym.errors import InputError, suggest
from grovegym.render.drawing import DrawnGame, drawing_of
from grovegym.render.text_view import text_of

if TYPE_CHECKING:
    from grovegym.display.live import LiveWindow
    from grovegym.render.view import View

RENDER_MODES = ["human", "rgb_array", "ansi"]


class Renderer:
    """In human mode the window shows a batch's first env."""

    def __init__(self, game: DrawnGame[Any], batch: Batch[Any], mode: str | None) -> None:
        if mode is not None and mode not in RENDER_MODES:
            raise InputError(
                f"render_mode: {mode!r} is unknown; {suggest(str(mode), RENDER_MODES)}"
            )
        if mode == "human":  # SB3 asks for rgb_array unbidden, so that fails only when it is used
            drawing_of(game)
        self.game, self.batch, self.mode = game, batch, mode
        self._view: View[Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy opens a window of its own when it needs one."""
        return Renderer, (self.game, self.batch, self.mode)

    @property
    def metadata(self) -> dict[str, Any]:
        game = self.game
        steps_per_second = max(round(game.ticks_per_second / game.frame_skip), 1)
        return {"render_modes": list(RENDER_MODES), "render_fps": steps_per_second}

    def render(self) -> tuple[Bytes, ...] | tuple[str, ...] | None:
        """For each env, a new frame in rgb_array mode, or its text in ansi mode."""
        if self.mode == "ansi":
            return tuple(text_of(self.batch, slot) for slot in range(self.batch.size))
        if self.mode == "rgb_array":
            return self.frames()
        self.show()
        return None

    def frames(self) -> tuple[Bytes, ...]:
        self.batch.require_started()
        slots = range(self.batch.size)
        return tuple(self._view_of(slot).frame(self.batch.row(slot)) for slot in slots)

    def show(self) -> None:
        if self.mode == "human":
            self.batch.require_started()
            self._window.show(self._view_of(0), self.batch.row(0))

    def show_step(self, before: Bytes) -> None:
        """Plays out the first env's latest step in real time, from a copy of its earlier row."""
        self._window.show_step(self._view_of(0), before, int(self.batch.episodes["action"][0]))

    def step(
        self, actions: ArrayLike, restarts: bool = False, out: StepArrays | None = None
    ) -> Transitions:
        """`Batch.step`, shown in human mode."""
        if self.mode != "human" or self.batch.finished[0]:
            return self.batch.step(actions, restarts, out)
        before = self.batch.row(0).copy()
        result = self.batch.step(actions, restarts, out)
        self.show_step(before)
        return result

    def close(self) -> None:
        if window := vars(self).pop("_window", None):
            window.close()

    def _view_of(self, slot: int) -> "View[Any]":
        """Each env may have a level and rules of its own."""
        from grovegym.render.view import view_of

        game: Any = self.batch.game_of(slot)
        if self._view is None or self._view.game is not game:
            self._view = view_of(game)
        return self._view

    @cached_property
    def _window(self) -> "LiveWindow":
        from grovegym.display.live import LiveWindow

        return LiveWindow(self._view_of(0))
