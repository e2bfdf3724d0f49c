"""Reads the artwork in sprites.toml into a table of numbers, and draws from it."""

import math
import re
import tomllib
from itertools import accumulate
from pathlib import Path

import numpy as np

from grovegym.engine.jit import kernel
from grovegym.render.canvas import BLACK, WHITE, Canvas, mixed
from grovegym.render.shapes import box, ellipse, line, triangle

OUTLINE = 0.024  # cells
OVAL, BOX, BAR, TRIANGLE = range(4)
OWN, LIGHT, DARK = -1, -2, -3  # in place of a colour

_SHEET = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
_PAINTS = _SHEET.pop("paints") | {"own": OWN, "light": LIGHT, "dark": DARK}
_INK = _PAINTS["ink"]
_NAMES = [f"{group}.{name}" for group in _SHEET for name in _SHEET[group]]


def _part(text: str) -> list[float]:
    """Its shape, whether it is outlined, its paint, its swing as x and y, and six numbers."""
    still, _, swing = text.partition("~")
    shape, paint, *numbers = still.split()
    lengths = [*(swing.split() or "00"), *numbers, *"00"][:8]
    code = ("oval", "box", "bar", "tri").index(shape.rstrip("+"))
    return [code, shape.endswith("+"), _PAINTS[paint], *(int(each) / 100 for each in lengths)]


_SPRITES = [re.findall(r"[^;\n]+", text) for group in _SHEET.values() for text in group.values()]
_PARTS = np.array([_part(part) for parts in _SPRITES for part in parts])
_STARTS = np.array([0, *accumulate(map(len, _SPRITES))])


def sprites(group: str, names: str = "") -> tuple[int, ...]:
    """The numbers of some sprites of a group, or of all."""
    return tuple(_NAMES.index(f"{group}.{name}") for name in names.split() or _SHEET[group])


@kernel
def stamp(canvas: Canvas, sprite: int, x: float, y: float, size: float, colour: int) -> None:
    """Draws a sprite upright and at rest."""
    pose(canvas, sprite, x, y, size, 0.0, int(colour), 0.0)


@kernel
def pose(
    canvas: Canvas, sprite: int, x: float, y: float, dx: float, dy: float, colour: int, swing: float
) -> None:
    """Draws a sprite facing along (dx, dy), whose length is its size. `swing` is from -1 to 1."""
    size = math.sqrt(dx * dx + dy * dy)
    down_x, down_y = (dy, -dx) if dx < 0 else (-dy, dx)  # mirrored, and never upside down
    for part in range(_STARTS[sprite], _STARTS[sprite + 1]):
        shape, paint = int(_PARTS[part, 0]), _paint(int(_PARTS[part, 2]), colour)
        u, v = swing * _PARTS[part, 3], swing * _PARTS[part, 4]
        swing_x, swing_y = u * dx + v * down_x, u * dy + v * down_y
        a, b, c = _PARTS[part, 5], _PARTS[part, 6], _PARTS[part, 7]
        d, e, f = _PARTS[part, 8], _PARTS[part, 9], _PARTS[part, 10]
        x0, y0 = x + a * dx + b * down_x, y + a * dy + b * down_y
        x1, y1 = x + c * dx + d * down_x, y + c * dy + d * down_y
        for outlining in range(int(_PARTS[part, 1]), -1, -1):
            grown, ink = outlining * OUTLINE, _INK if outlining else paint
            across, down = c * size + grown, d * size + grown
            if shape == OVAL:
                ellipse(canvas, x0 + swing_x, y0 + swing_y, across, down, ink)
            elif shape == BOX:
                left, top = x0 + swing_x - across, y0 + swing_y - down
                box(canvas, left, top, 2 * across, 2 * down, e * size + grown, ink)
            elif shape == BAR:
                line(canvas, x0, y0, x1 + swing_x, y1 + swing_y, 2 * (e * size + grown), ink)
            else:
                x2, y2 = x + e * dx + f * down_x + swing_x, y + e * dy + f * down_y + swing_y
                _grown_triangle(canvas, x0, y0, x1, y1, x2, y2, grown, ink)


@kernel
def _paint(paint: int, own: int) -> int:
    if paint in (LIGHT, DARK):
        return mixed(own, WHITE if paint == LIGHT else BLACK, 0.45)
    return own if paint == OWN else paint


@kernel
def _grown_triangle(
    canvas: Canvas,
    x0: float,
    y0: float,
    x1: float,
    y1: float,
    x2: float,
    y2: float,
    grown: float,
    colour: int,
) -> None:
    """Scaled about its incentre, so that each side moves out by `grown`."""
    a = math.sqrt((x1 - x2) ** 2 + (y1 - y2) ** 2)
    b = math.sqrt((x0 - x2) ** 2 + (y0 - y2) ** 2)
    c = math.sqrt((x0 - x1) ** 2 + (y0 - y1) ** 2)
    around = a + b + c + 1e-12
    x, y = (a * x0 + b * x1 + c * x2) / around, (a * y0 + b * y1 + c * y2) / around
    more = grown * around / (abs((x1 - x0) * (y2 - y0) - (y1 - y0) * (x2 - x0)) + 1e-12)
    x0, x1, x2 = x0 + (x0 - x) * more, x1 + (x1 - x) * more, x2 + (x2 - x) * more
    y0, y1, y2 = y0 + (y0 - y) * more, y1 + (y1 - y) * more, y2 + (y2 - y) * more
    triangle(canvas, x0, y0, x1, y1, x2, y2, colour)


@kernel
def sway(ticks: float, period: float) -> float:
    """Smoothly from -1 to 1 and back. Unlike a sine, it is the same on every machine."""
    share = abs(2 * (ticks / period - math.floor(ticks / period)) - 1)
    return 1 - 2 * share * share * (3 - 2 * share)
