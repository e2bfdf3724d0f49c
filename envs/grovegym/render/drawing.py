"""A game's `draw` kernel, and the ways into it: pictures, and pixel observations."""

import dataclasses
from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, Generic

import numpy as np

from grovegym.engine.jit import compiled, kernel
from grovegym.engine.loops import Kernels
from grovegym.engine.packed_game import PackedGame
from grovegym.engine.records import Bytes
from grovegym.engine.world import World
from grovegym.errors import InputError
from grovegym.render.canvas import OBSERVATION, OVERVIEW, Canvas, showing

Box = tuple[int, int, int, int]  # left, top, width, height

LONGEST_SIDE, MOST_PIXELS = 8192, 2**23  # of a level's picture


@dataclasses.dataclass(frozen=True)
class Drawing(Generic[World]):
    """How a game looks, in the window, in videos and in pixel observations.

    Args:
        draw: A kernel that paints a world on a canvas. It must not change the world.
        size: A frame's width and height in pixels. The canvas starts in these units.
        level_size: Gives the size of a picture of the whole level. Default: `size`.
        view: "module:Class" of a `View`, which adds text, sounds and controls.
        text_view: "module:Class" of a `TextView`, for `render_mode="ansi"` and the prompt.
        observe: A kernel that paints pixel observations, in place of `draw`.
    """

    draw: Callable[[World, Canvas], None]
    size: tuple[int, int] = (640, 480)
    level_size: Callable[[World], tuple[int, int]] | None = None
    view: str = "grovegym.render.view:View"
    text_view: str | None = None
    observe: Callable[[World, Canvas], None] | None = None


class DrawnGame(PackedGame[World]):
    """What pictures and views need of a game. `grovegym.game.Game` is one."""

    ticks_per_second: ClassVar[int]
    drawing: Drawing[Any] | None = None  # for pictures, videos and pixels
    refusals: tuple[str, ...]

    def results(self, world: World) -> dict[str, float]:
        """The figures worth averaging over finished episodes, beside score and win rate."""
        return {}

    @classmethod
    def level_names(cls) -> list[str]:
        """The shipped levels."""
        return []


def drawing_of(game: DrawnGame[World] | type[DrawnGame[World]]) -> Drawing[World]:
    if game.drawing is None:
        raise InputError(f"{game.title} cannot be drawn: give its class a `drawing`")
    return game.drawing


def level_picture(game: DrawnGame[Any], row: Bytes) -> Bytes:
    """A picture of the whole level or board. A huge one is scaled down. It needs no pygame.

    Args:
        game: `env.unwrapped.game`.
        row: One env's memory: `env.unwrapped.batch.memory[0]`.

    Returns:
        RGB bytes, in an array of shape (height, width, 3).
    """
    drawing = drawing_of(game)
    width, height = drawing.level_size(game.world(row)) if drawing.level_size else drawing.size
    scale = min(1, LONGEST_SIDE / max(width, height), (MOST_PIXELS / (width * height)) ** 0.5)
    picture = np.zeros((max(round(height * scale), 1), max(round(width * scale), 1), 3), np.uint8)
    paint(game, row, picture, (0, 0, picture.shape[1], picture.shape[0]), OVERVIEW)
    return picture


def paint(game: DrawnGame[Any], row: Bytes, picture: Bytes, box: Box, purpose: int) -> None:
    """Draws one env into a box of an RGB picture."""
    loop = _paint_loop(game.feature_kernels, drawing_of(game))
    loop(row, game.shared, *part_of(picture, box), purpose)


def part_of(picture: Bytes, box: Box) -> tuple[Bytes, int, int, int]:
    """A canvas's pixels, stride, width and height, for as much of a box as is in the picture."""
    left, top, width, height = box
    height, width = picture[top : top + height, left : left + width].shape[:2]
    stride = picture.strides[0]
    return picture.reshape(-1)[top * stride + left * 3 :], stride, width, height


@cache
def with_pixels(kernels: Kernels[World], drawing: Drawing[World]) -> Kernels[World]:
    """The same game, observed through its drawing. Sizes are data, so one compilation fits all."""
    draw, (frame_width, frame_height) = drawing.observe or drawing.draw, drawing.size

    @kernel
    def observe(world: World, out: Bytes) -> None:
        height, width, channels = out.shape
        pixels = out.reshape(out.size)
        for index in range(len(pixels)):
            pixels[index] = 0
        whole = Canvas(
            pixels, width * channels, width, height, channels, OBSERVATION, 0.0, 0.0, 1.0
        )
        draw(world, showing(whole, 0.0, 0.0, float(frame_width), float(frame_height)))

    return dataclasses.replace(kernels, name=f"{kernels.name}_pixels", observe=observe)


@cache
def _paint_loop(kernels: Kernels[World], drawing: Drawing[World]) -> Callable[..., None]:
    open_world, draw, (frame_width, frame_height) = kernels.world, drawing.draw, drawing.size

    def paint(
        row: Bytes, shared: Bytes, pixels: Bytes, stride: int, width: int, height: int, purpose: int
    ) -> None:
        whole = Canvas(pixels, stride, width, height, 3, purpose, 0.0, 0.0, 1.0)
        canvas = showing(whole, 0.0, 0.0, float(frame_width), float(frame_height))
        draw(open_world(row, shared), canvas)

    return compiled(paint, kernels.name)
