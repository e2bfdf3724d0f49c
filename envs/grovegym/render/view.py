"""What a person sees and hears of a game, beyond its picture. A game may subclass this."""

import math
from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any, Generic, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.episode import LOST, PLAYING, WON
from grovegym.engine.records import Bytes
from grovegym.engine.world import World
from grovegym.render.canvas import BLACK, SCREEN, WHITE, faded
from grovegym.render.controls import Controls
from grovegym.render.drawing import DrawnGame, drawing_of, paint
from grovegym.render.pen import Area, Pen

PROMPT = 0xFFD54F


class Banner(NamedTuple):
    title: str
    lines: tuple[str, ...] = ()
    prompt: str = ""


class View(Generic[World]):
    """What a person sees and hears of a game, beyond its picture: text, sounds and controls.

    Subclass it, and name the subclass in the game's `Drawing`. A view only ever reads a world.
    """

    shade = faded(0x141028, 0.6)  # behind a banner
    unshaded_top = 0  # the height of a bar that stays bright
    title_colour = WHITE
    overlay_opacity = 0.85

    def __init__(self, game: DrawnGame[World]) -> None:
        self.game = game
        self.size = drawing_of(game).size
        self.whole = self.scene = Area(0, 0, *self.size)  # `scene` is where the kernel draws
        self.overlay = Area(self.whole.width - 208, 44, 200, 200)  # for an agent's observation
        self.speed = 1.0  # at which the game is being shown

    def frame(self, row: Bytes) -> Bytes:
        """One env as RGB, with the end screen if it is over."""
        pen = Pen(self.size)
        self.draw(pen, row, self.ending(self.game.world(row)))
        return pen.picture

    def draw(self, pen: Pen, row: Bytes, banner: Banner | None) -> None:
        self.draw_backdrop(pen)
        paint(self.game, row, pen.picture, pen.pixels_of(self.scene), SCREEN)
        self.draw_hud(pen, self.game.world(row))
        if banner:
            self.draw_banner(pen, banner)

    def ending(self, world: World) -> Banner | None:
        return None if world.episode.status == PLAYING else self.end_banner(world)

    def draw_banner(self, pen: Pen, banner: Banner) -> None:
        pen.panel(self.whole._replace(y=self.unshaded_top), self.shade)
        (x, y), room = self.whole.centre, self.whole.width - 40
        y -= 12 * len(banner.lines) + (30 if banner.prompt else 10)
        pen.text(banner.title, x, y, 38, self.title_colour, "centre", room)
        for number, line in enumerate(banner.lines):
            pen.text(line, x, y + 48 + 25 * number, 16, WHITE, "centre", room)
        pen.text(banner.prompt, x, y + 64 + 25 * len(banner.lines), 18, PROMPT, "centre", room)

    # What a game may override.

    def draw_backdrop(self, pen: Pen) -> None:
        """Draws whatever lies around the scene."""

    def draw_hud(self, pen: Pen, world: World) -> None:
        """Draws the score and other figures over the scene."""
        words = f"Score {world.episode.score}"
        pen.panel(Area(6, 6, pen.measure(words, 16) + 16, 28), faded(BLACK, 0.5), 8)
        pen.text(words, 14, 20, 16)

    def end_banner(self, world: World) -> Banner:
        """The words of the end screen."""
        title = "You win" if world.episode.status == WON else "Game over"
        return Banner(title, (f"Score {world.episode.score}",))

    def interlude(self, before: World, after: World) -> Banner | None:
        """A banner to hold over `before`, where the game has jumped to another level."""
        return None

    def sounds(self, before: World, after: World) -> list[str]:
        """Names from `sound.TUNES`, for what happened between two frames."""
        if after.episode.status != before.episode.status:
            return ["lose" if after.episode.status == LOST else "win"]
        return ["gem"] if after.episode.score > before.episode.score else []

    def follow(self, before: World, after: World, action: int | None, seconds: float) -> None:
        """Called for each frame of a running show, with the action that began in it, if any."""

    def feature_grid(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        """An observation laid out for the overlay. NaN is a gap."""
        return in_rows(features, math.ceil(math.sqrt(len(features))))

    @classmethod
    def played_as(cls, name: str, options: Mapping[str, Any]) -> str:
        """The registered game that a person gets on asking for `name` with these env options."""
        return name

    def level_choices(self) -> dict[str, dict[str, Any]]:
        """The level select's labels, and the env options that each changes."""
        shipped = self.game.level_names()
        return {name.replace("-", " ").capitalize(): {"level": name} for name in shipped}

    def controls(self) -> Controls[World] | None:
        """How a person plays. None if nobody can."""
        return None


def in_rows(features: NDArray[np.float32], width: int) -> NDArray[np.float32]:
    padded = np.pad(features, (0, -len(features) % width), constant_values=np.nan)
    return padded.reshape(-1, width)


def view_class_of(game: type[DrawnGame[World]]) -> type[View[World]]:
    return cast(type[View[Any]], resolve_name(drawing_of(game).view))


def view_of(game: DrawnGame[World]) -> View[World]:
    return view_class_of(type(game))(game)
