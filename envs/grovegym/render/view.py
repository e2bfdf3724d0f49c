"""What a person sees and hears of a game, beyond its picture. A game may subclass this."""

import math
from collections.abc import Mapping
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, ClassVar, Generic, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from grovegym.engine.episode import PLAYING
from grovegym.engine.records import Bytes
from grovegym.engine.world import World
from grovegym.render.canvas import SCREEN, WHITE, faded
from grovegym.render.controls import Controls, DeclaredControls, keys_by_name
from grovegym.render.drawing import DrawnGame, drawing_of, paint
from grovegym.render.hud import NO_ACTION, Hud, HudKernels, Readout
from grovegym.render.panels import Panels
from grovegym.render.pen import Area, Pen
from grovegym.render.sounds import TUNES

PROMPT = 0xFFD54F


class Banner(NamedTuple):
    title: str
    lines: tuple[str, ...] = ()
    prompt: str = ""


class View(Generic[World]):
    """What a person sees and hears of a game, beyond its picture: text, sounds and controls.

    Subclass it, and name the subclass in the game's `Drawing`. A view only ever reads a world.
    What `declare` returns serves the window, videos and the web page. The other methods are
    Python, so the page knows nothing of them.
    """

    kernels: ClassVar[HudKernels] = HudKernels()
    backdrop = 0x10141F  # around the scene
    shade = faded(0x141028, 0.6)  # behind a banner
    unshaded_top = 0  # the height of a bar that stays bright
    title_colour = WHITE
    feature_caption: tuple[str, ...] = ("The features, in order",)  # lines above `feature_grid`

    def __init__(self, game: DrawnGame[World]) -> None:
        self.game = game
        self.size = drawing_of(game).size
        self.whole = self.scene = Area(0, 0, *self.size)  # `scene` is where the kernel draws

    @cached_property
    def readout(self) -> Readout:
        return Readout(self.declare(), self.kernels)

    @cached_property
    def panels(self) -> Panels:
        return Panels(self.game, self.readout, self.whole, self.scene)

    @property
    def speed(self) -> float:
        """At which the game is being shown."""
        return float(self.readout.figures.speed)

    @speed.setter
    def speed(self, speed: float) -> None:
        self.readout.figures.speed = speed

    def frame(self, row: Bytes) -> Bytes:
        """One env as RGB, with the end screen if it is over."""
        pen = Pen(self.size)
        self.draw(pen, row, self.ending(self.game.world(row)))
        return pen.picture

    def draw(self, pen: Pen, row: Bytes, banner: Banner | None) -> None:
        self.draw_backdrop(pen)
        paint(self.game, row, pen.picture, pen.pixels_of(self.scene), SCREEN)
        self.panels.paint_icons(row)
        self.draw_hud(pen, self.game.world(row))
        if banner:
            self.draw_banner(pen, banner)

    def ending(self, world: World) -> Banner | None:
        return None if world.episode.status == PLAYING else self.end_banner(world)

    def track(self, before: World, after: World, action: int | None, seconds: float) -> None:
        """Brings the figures up to date with one frame of a running show."""
        self.readout.call("read", before)
        begun = NO_ACTION if action is None else action
        self.readout.call("follow", after, action=begun, seconds=seconds)
        self.follow(before, after, action, seconds)

    def draw_banner(self, pen: Pen, banner: Banner) -> None:
        pen.panel(self.whole._replace(y=self.unshaded_top), self.shade)
        (x, y), room = self.whole.centre, self.whole.width - 40
        y -= 12 * len(banner.lines) + (30 if banner.prompt else 10)
        pen.text(banner.title, x, y, 38, self.title_colour, "centre", room)
        for number, line in enumerate(banner.lines):
            pen.text(line, x, y + 48 + 25 * number, 16, WHITE, "centre", room)
        pen.text(banner.prompt, x, y + 64 + 25 * len(banner.lines), 18, PROMPT, "centre", room)

    def _banner(self, world: World) -> Banner | None:
        readout = self.readout
        readout.call("read", world)
        for screen in readout.offered(readout.hud.screens):
            return Banner(readout.say(screen.title), tuple(map(readout.say, screen.lines)))
        return None

    # What a game may override.

    def declare(self) -> Hud:
        """By default: the score, plain end screens, and keys that follow the actions' names."""
        return keys_by_name(self.game.action_names)

    def draw_backdrop(self, pen: Pen) -> None:
        """Draws whatever lies around the scene."""
        if self.scene != self.whole:
            pen.panel(self.whole, self.backdrop)

    def draw_hud(self, pen: Pen, world: World) -> None:
        """Draws the score and other figures over the scene."""
        self.readout.call("read", world)
        self.panels.draw(pen)

    def end_banner(self, world: World) -> Banner:
        """The words of the end screen."""
        return self._banner(world) or Banner("Game over")

    def interlude(self, before: World, after: World) -> Banner | None:
        """A banner to hold over `before`, where the game has jumped to another level."""
        return self._banner(after) if self.readout.figures.interlude else None

    def sounds(self, before: World, after: World) -> list[str]:
        """Names from `sounds.TUNES`, for what happened between two frames."""
        bits = int(self.readout.figures.sounds)
        return [name for bit, name in enumerate(TUNES) if bits >> bit & 1]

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
        return DeclaredControls(self.readout, self.panels) if self.readout.hud.buttons else None


def in_rows(features: NDArray[np.float32], width: int) -> NDArray[np.float32]:
    padded = np.pad(features, (0, -len(features) % width), constant_values=np.nan)
    return padded.reshape(-1, width)


def view_class_of(game: type[DrawnGame[World]]) -> type[View[World]]:
    return cast(type[View[Any]], resolve_name(drawing_of(game).view))


def view_of(game: DrawnGame[World]) -> View[World]:
    return view_class_of(type(game))(game)
