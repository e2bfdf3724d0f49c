"""What a game's `draw` kernel paints on, and its colours.

A colour is 0xRRGGBB. Higher bits may hold its transparency, and its shade in a grey picture.
"""

from typing import NamedTuple

from grovegym.engine.jit import inlined, kernel
from grovegym.engine.records import Bytes

# What a picture is for: a person, an agent, a map of the whole level, or a button.
SCREEN, OBSERVATION, OVERVIEW, ICON = range(4)

WHITE, BLACK = 0xFFFFFF, 0x000000


class Canvas(NamedTuple):
    """What a `draw` kernel paints on. A colour is a number, 0xRRGGBB.

    Its `purpose` says who the picture is for: `SCREEN` for a person, `OBSERVATION` for an agent,
    `OVERVIEW` for a map of the whole level, or `ICON + n` for the game's nth icon, if it has any.
    """

    pixels: Bytes  # flat, row by row
    stride: int  # bytes from one row to the next
    width: int  # pixels
    height: int
    channels: int  # 3, or 1 for grey
    purpose: int
    left: float  # the top left corner, in the game's own units
    top: float
    scale: float  # pixels per unit


@inlined
def showing(canvas: Canvas, left: float, top: float, width: float, height: float) -> Canvas:
    """Moves the camera: the same canvas, with this part of the game as large as fits, centred."""
    scale = min(canvas.width / width, canvas.height / height)
    return Canvas(
        canvas.pixels,
        canvas.stride,
        canvas.width,
        canvas.height,
        canvas.channels,
        canvas.purpose,
        left - (canvas.width / scale - width) / 2,
        top - (canvas.height / scale - height) / 2,
        scale,
    )


@inlined
def right_of(canvas: Canvas) -> float:
    return canvas.left + canvas.width / canvas.scale


@inlined
def bottom_of(canvas: Canvas) -> float:
    return canvas.top + canvas.height / canvas.scale


@kernel
def faded(colour: int, opacity: float) -> int:
    return colour & 0xFFFFFF | int(255.5 - 255 * min(max(opacity, 0.0), 1.0)) << 24


@kernel
def in_grey(colour: int, shade: int) -> int:
    """Fixes a colour's shade in grey pictures, from 1 to 255, where its brightness is ambiguous."""
    return colour & 0xFFFFFFFF | shade << 32


@inlined
def mixed(one: int, other: int, share: float) -> int:
    """From `one` at share 0 to `other` at share 1."""
    weight = int(256 * min(max(share, 0.0), 1.0))
    red_blue = (one & 0xFF00FF) * (256 - weight) + (other & 0xFF00FF) * weight
    green_grey = (one & 0xFF0000FF00) * (256 - weight) + (other & 0xFF0000FF00) * weight
    return red_blue >> 8 & 0xFF00FF | green_grey >> 8 & 0xFF0000FF00


@inlined
def opacity_of(colour: int) -> int:
    """From 0 to 255."""
    return 255 - (colour >> 24 & 0xFF)


@inlined
def grey_of(colour: int) -> int:
    red, green, blue = colour >> 16 & 0xFF, colour >> 8 & 0xFF, colour & 0xFF
    return colour >> 32 if colour >> 32 else (77 * red + 150 * green + 29 * blue) >> 8
