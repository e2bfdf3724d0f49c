"""Slope Runner's progress bar, banners and sounds."""

from grovegym.engine.episode import PLAYING, WON
from grovegym.games.slope_runner.draw import COAT, INK, SCARF
from grovegym.games.slope_runner.state import DT, World
from grovegym.platformer.view import PlatformerControls, PlatformerView, has_jumped
from grovegym.render.canvas import WHITE, faded
from grovegym.render.pen import Area, Pen
from grovegym.render.view import Banner

TRACK_WIDTH = 300


class SlopeRunnerView(PlatformerView[World]):
    title_colour = SCARF

    def draw_hud(self, pen: Pen, world: World) -> None:
        width, progress = self.whole.width, self.game.results(world)["progress"]
        pen.text(f"Score {world.episode.score}", 16, 24, 17)
        pen.text(_clock(world), width - 72, 24, 17)
        track = Area((width - TRACK_WIDTH) / 2, 20, TRACK_WIDTH, 8)
        pen.panel(track.inset(-2), faded(INK, 0.55), 6)
        pen.panel(track._replace(width=max(progress * TRACK_WIDTH, 8)), SCARF, 4)
        for radius, colour in ((8, WHITE), (5.5, COAT)):
            pen.circle(track.x + progress * TRACK_WIDTH, 24, radius, colour)

    def end_banner(self, world: World) -> Banner:
        score = f"Score {world.episode.score}"
        if world.episode.status == WON:
            return Banner("Finish!", (f"Time {_clock(world)} · {score}",))
        progress = self.game.results(world)["progress"]
        return Banner("Down a crevasse", (f"{progress:.0%} of the way · {score}",))

    def sounds(self, before: World, after: World) -> list[str]:
        old, new = before.state.hero, after.state.hero
        if after.episode.status != PLAYING:
            return super().sounds(before, after)
        if has_jumped(old, new, after.config.rules.jump_speed):
            return ["jump"]
        return ["land"] if new.on_ground and not old.on_ground else []

    def controls(self) -> PlatformerControls[World]:
        return PlatformerControls(
            "Cross the mountain to the chequered flag", "Jump the walls and the crevasses"
        )


def _clock(world: World) -> str:
    minutes, tenths = divmod(int(world.episode.ticks * DT * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
