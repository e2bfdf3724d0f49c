"""Text and panels on top of a game's picture, in units that do not depend on the window's size.

pygame is imported at the first picture, since the web page needs a game's view without it.
"""

import copy
import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

import numpy as np

from grovegym.engine.jit import compiled
from grovegym.engine.records import Bytes
from grovegym.render import raster
from grovegym.render.canvas import SCREEN, WHITE, Canvas, opacity_of
from grovegym.render.drawing import Box, part_of

if TYPE_CHECKING:
    import pygame

Align = Literal["left", "centre", "right"]

_DEFAULT_FONT_SHRINKS = 0.6875  # pygame scales the sizes of its own font by this
_OVERSAMPLING = 3  # at small sizes it spaces letters unevenly


class Area(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    def holds(self, x: float, y: float) -> bool:
        return 0 <= x - self.x < self.width and 0 <= y - self.y < self.height

    def inset(self, margin: float) -> "Area":
        return Area(
            self.x + margin, self.y + margin, self.width - 2 * margin, self.height - 2 * margin
        )


class Pen:
    """Owns a new RGB picture. Colours are those of the canvas."""

    def __init__(self, size: tuple[int, int], scale: float = 1) -> None:
        from grovegym.render.backend import pygame

        width, height = (max(round(side * scale), 1) for side in size)
        self.picture = np.zeros((height, width, 3), np.uint8)
        self.scale = scale
        self._surface = pygame.image.frombuffer(self.picture.data, (width, height), "RGB")
        self._clip: Box = (0, 0, width, height)

    def pixels_of(self, area: Area) -> Box:
        left, top = round(area.x * self.scale), round(area.y * self.scale)
        right, bottom = (area.x + area.width) * self.scale, (area.y + area.height) * self.scale
        return left, top, round(right) - left, round(bottom) - top

    def within(self, area: Area) -> Self:
        """A pen for the same picture whose shapes stay inside `area`."""
        pen = copy.copy(self)
        pen._clip = self.pixels_of(area)
        return pen

    def panel(self, area: Area, colour: int, radius: float = 0) -> None:
        if radius:
            self._shape(raster.BOX, *area.centre, area.width / 2, area.height / 2, radius, colour)
        else:
            left, top, width, height = map(float, self.pixels_of(area))
            part = part_of(self.picture, self._clip)
            left, top = left - self._clip[0], top - self._clip[1]
            _pen_loop()(*part, _BLOCK, left, top, left + width, top + height, 0.0, colour)

    def outline(self, area: Area, colour: int, width: float = 2) -> None:
        x, y, across, down = area
        for side in (
            Area(x, y, across, width),
            Area(x, y + down - width, across, width),
            Area(x, y, width, down),
            Area(x + across - width, y, width, down),
        ):
            self.panel(side, colour)

    def circle(self, x: float, y: float, radius: float, colour: int) -> None:
        self._shape(raster.ELLIPSE, x, y, radius, radius, 0, colour)

    def ring(self, x: float, y: float, radius: float, width: float, colour: int) -> None:
        self._shape(raster.RING, x, y, radius, radius, width / 2, colour)

    def heart(self, x: float, y: float, size: float, colour: int) -> None:
        """pygame's font has none."""
        reach = size * 0.41
        self._shape(raster.DIAMOND, x, y + size * 0.06, reach, reach, 0, colour)
        for side in (-1, 1):
            self.circle(x + side * reach / 2, y + size * 0.06 - reach / 2, reach / 2**0.5, colour)

    def image(self, image: Bytes, area: Area, smooth: bool = False) -> None:
        """An RGB image, stretched to the area."""
        from grovegym.render.backend import pygame

        left, top, width, height = self.pixels_of(area)
        source = pygame.surfarray.make_surface(image.swapaxes(0, 1))
        stretch = pygame.transform.smoothscale if smooth else pygame.transform.scale
        self._surface.blit(stretch(source, (width, height)), (left, top))

    def text(
        self,
        words: str,
        x: float,
        y: float,
        size: float,
        colour: int = WHITE,
        align: Align = "left",
        room: float = math.inf,
    ) -> None:
        """`y` is the middle of the line. Words that are wider than `room` shrink to fit."""
        size *= min(1, room / max(self.measure(words, size), 1))
        label = _label(words, self._points(size), colour)
        share = {"left": 0, "centre": 0.5, "right": 1}[align]
        corner = x * self.scale - share * label.get_width(), y * self.scale - label.get_height() / 2
        self._surface.blit(label, (round(corner[0]), round(corner[1])))

    def measure(self, words: str, size: float) -> float:
        return _label(words, self._points(size), WHITE).get_width() / self.scale

    def _points(self, size: float) -> int:
        return max(int(size * self.scale / _DEFAULT_FONT_SHRINKS), 4)

    def _shape(
        self, shape: int, x: float, y: float, a: float, b: float, c: float, colour: int
    ) -> None:
        x, y, a, b, c = (float(length * self.scale) for length in (x, y, a, b, c))
        part = part_of(self.picture, self._clip)
        _pen_loop()(*part, shape, x - self._clip[0], y - self._clip[1], a, b, c, int(colour))


@lru_cache(maxsize=512)
def _label(words: str, points: int, colour: int) -> "pygame.Surface":
    from grovegym.render.backend import pygame

    # Labels are cached, not fonts: anyone's pygame.quit() would leave a font dangling.
    pygame.font.init()
    printable = "".join(each if each.isprintable() else "?" for each in words[:300])
    rgb = tuple((colour & 0xFFFFFF).to_bytes(3))
    font = pygame.font.Font(None, points * _OVERSAMPLING)
    large = font.render(printable or " ", True, rgb)
    size = [max(round(side / _OVERSAMPLING), 1) for side in large.get_size()]
    label = pygame.transform.smoothscale(large, size)
    label.set_alpha(opacity_of(colour))
    return label


_BLOCK = -1  # in place of a shape


@cache
def _pen_loop() -> Callable[..., None]:
    def pen(
        pixels: Bytes,
        stride: int,
        width: int,
        height: int,
        shape: int,
        x: float,
        y: float,
        a: float,
        b: float,
        c: float,
        colour: int,
    ) -> None:
        canvas = Canvas(pixels, stride, width, height, 3, SCREEN, 0.0, 0.0, 1.0)
        if shape == _BLOCK:
            raster.fill_block(canvas, x, y, a, b, colour)
        else:
            raster.fill_shape(canvas, shape, x, y, a, b, c, colour)

    return compiled(pen)
