"""The rasteriser, through the pen and a canvas."""

import math

import numpy as np
import pytest

from grovegym.engine.jit import compiled
from grovegym.render import shapes
from grovegym.render.canvas import SCREEN, WHITE, Canvas

SIDE, GUARD = 40, 256


@compiled
def paint_shape(pixels, channels, shape, x, y, a, b, colour):
    canvas = Canvas(pixels, SIDE * channels, SIDE, SIDE, channels, SCREEN, 0.0, 0.0, 1.0)
    if shape == 0:
        shapes.rect(canvas, x, y, a, b, colour)
    elif shape == 1:
        shapes.box(canvas, x, y, a, b, 3.0, colour)
    elif shape == 2:
        shapes.circle(canvas, x, y, a, colour)
    elif shape == 3:
        shapes.ellipse(canvas, x, y, a, b, colour)
    elif shape == 4:
        shapes.dome(canvas, x, y, a, b, colour)
    elif shape == 5:
        shapes.diamond(canvas, x, y, a, b, colour)
    elif shape == 6:
        shapes.ring(canvas, x, y, a, 2.0, colour)
    elif shape == 7:
        shapes.line(canvas, x, y, x + a, y + b, 2.0, colour)
    elif shape == 8:
        shapes.triangle(canvas, x, y, x + a, y, x, y + b, colour)
    else:
        shapes.ridge(canvas, x, y, x + a, y + b, y + b, colour)


def painted(shape, *place, channels=1, colour=WHITE):
    """The picture, having checked that nothing was written on either side of it."""
    memory = np.zeros(2 * GUARD + SIDE * SIDE * channels, np.uint8)
    paint_shape(memory[GUARD:-GUARD], channels, shape, *map(float, place), colour)
    assert not memory[:GUARD].any()
    assert not memory[-GUARD:].any()
    return memory[GUARD:-GUARD].reshape(SIDE, SIDE, channels)


AREAS = [135, 135 - 9 * (4 - math.pi), 225 * math.pi, 135 * math.pi, 67.5 * math.pi, 270]
AREAS += [60 * math.pi, 2 * math.hypot(15, 9) + math.pi, 67.5, 67.5]


@pytest.mark.parametrize(("shape", "area"), list(enumerate(AREAS)))
def test_each_shape_covers_its_area(shape, area):
    assert painted(shape, 20.2, 20, 15, 9).sum() / 255 == pytest.approx(area, rel=0.03)


@pytest.mark.parametrize("channels", [1, 3])
def test_a_rectangle_of_any_width_fills_exactly_its_pixels(channels):
    for width in range(SIDE - 2):
        expected = np.zeros((SIDE, SIDE, channels), np.uint8)
        expected[5:8, 1 : 1 + width] = (0x10, 0x80, 0xF0) if channels == 3 else 107
        picture = painted(0, 1, 5, width, 3, channels=channels, colour=0x1080F0)
        assert np.array_equal(picture, expected)


def test_no_numbers_make_a_shape_write_outside_the_canvas():
    random = np.random.default_rng(0)
    numbers = [0, -1, 0.3, 20, 39.6, 40, 100, -100, 1e18, -1e300, math.inf, -math.inf, math.nan]
    touched = sum(
        painted(shape, *random.choice(numbers, 4), channels=channels).any()
        for shape in range(len(AREAS))
        for channels in (1, 3)
        for _ in range(300)
    )
    assert touched > 500
