"""Shows steps tick by tick. It plays them again on a copy, so showing cannot change an outcome."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Generic, NamedTuple

from grovegym.engine.jit import compiled
from grovegym.engine.loops import CONTINUE, Kernels, advancer
from grovegym.engine.records import Bytes
from grovegym.engine.world import World
from grovegym.render.view import Banner, View

COMMAND_SECONDS = 0.3  # for which a step that takes no game time is shown
INTERLUDE_SECONDS = 1.5


class Moment(NamedTuple):
    row: Bytes
    seconds: float  # that it lasts, at normal speed
    banner: Banner | None = None
    sounds: tuple[str, ...] = ()
    ends_step: bool = False


class Playback(Generic[World]):
    def __init__(self, view: View[World], frame_rate: float) -> None:
        self.view, self.game = view, view.game
        self.frame_rate = frame_rate

    def step(self, row: Bytes, action: int) -> Iterator[Moment]:
        """The moments of one step from `row`. The last is where the env's own step ends."""
        game, begun = self.game, False
        advance = _advance_loop(game.feature_kernels)
        going = True
        while going:
            ticks = max(int(game.ticks_per_second * self.view.speed / self.frame_rate), 1)
            before, row = row, row.copy()
            going = advance(row, game.shared, CONTINUE if begun else action, game.frame_skip, ticks)
            for moment in self.between(before, row, None if begun else action, COMMAND_SECONDS):
                yield moment._replace(ends_step=not going and moment.row is row)
            begun = True

    def between(
        self, before: Bytes, after: Bytes, action: int | None, least_seconds: float
    ) -> Iterator[Moment]:
        """`least_seconds` is how long it lasts if no game time has passed."""
        game, view = self.game, self.view
        old, new = game.world(before), game.world(after)
        ticks = int(new.episode.ticks - old.episode.ticks)
        seconds = ticks / game.ticks_per_second or least_seconds
        view.track(old, new, action, seconds)
        sounds = tuple(view.sounds(old, new))
        if banner := view.interlude(old, new):
            yield Moment(before, INTERLUDE_SECONDS, banner, sounds)
            sounds = ()
        yield Moment(after, seconds, None, sounds)


@cache
def _advance_loop(kernels: Kernels[World]) -> Callable[..., bool]:
    open_world, advance_world = kernels.world, advancer(kernels)

    def advance(row: Bytes, shared: Bytes, action: int, frame_skip: int, ticks: int) -> bool:
        return advance_world(open_world(row, shared), action, frame_skip, ticks)

    return compiled(advance, kernels.name)
