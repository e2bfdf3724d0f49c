"""The rasteriser. It works in pixels, and clips everything to the canvas.

Blocks are filled span by span. Other shapes get smooth edges from each pixel's distance to the
outline, which also lets an agent see motion of less than a pixel.
"""

import math
from collections.abc import Callable

import numpy as np

from grovegym.engine.hardware import pixel_store
from grovegym.engine.jit import inlined, kernel
from grovegym.render.canvas import OBSERVATION, Canvas, grey_of, opacity_of

BOX, ELLIPSE, DOME, DIAMOND, RING, LINE = range(6)  # the last two are strokes
# The factors of x and y, and the constant, that give the distance inside a triangle's side.
Side = tuple[float, float, float]


@inlined
def nearest_edge(position: float, limit: int) -> int:
    """The nearest boundary between pixels, from 0 to `limit`. NaN gives 0."""
    return int(min(position + 0.5, limit)) if position > 0 else 0


def _filler(channels: int, run: int) -> Callable[[Canvas, int, int, int, int, int], None]:
    """A kernel for blocks at least `run` pixels wide. A row's last run overlaps the one before."""
    store = pixel_store(channels, run)

    @inlined
    def fill(canvas: Canvas, first: int, top: int, end: int, bottom: int, value: int) -> None:
        for row in range(top, bottom):
            at = row * canvas.stride + first * channels
            last = at + (end - first - run) * channels
            while at < last:
                store(canvas.pixels, at, value)
                at += run * channels
            store(canvas.pixels, last, value)

    return fill


_fill_rgb_16, _fill_rgb_4, _fill_rgb_1 = (_filler(3, run) for run in (16, 4, 1))
_fill_grey_16, _fill_grey_4, _fill_grey_1 = (_filler(1, run) for run in (16, 4, 1))


@inlined
def fill_pixels(canvas: Canvas, first: int, top: int, end: int, bottom: int, colour: int) -> None:
    """An opaque block that is known to be inside the canvas."""
    if canvas.channels == 3:
        if end - first >= 16:
            _fill_rgb_16(canvas, first, top, end, bottom, colour)
        elif end - first >= 4:
            _fill_rgb_4(canvas, first, top, end, bottom, colour)
        elif end > first:
            _fill_rgb_1(canvas, first, top, end, bottom, colour)
    elif end - first >= 16:
        _fill_grey_16(canvas, first, top, end, bottom, grey_of(colour))
    elif end - first >= 4:
        _fill_grey_4(canvas, first, top, end, bottom, grey_of(colour))
    elif end > first:
        _fill_grey_1(canvas, first, top, end, bottom, grey_of(colour))


@inlined
def _blend(canvas: Canvas, row: int, column: int, colour: int, cover: float) -> None:
    weight = int(min(cover, 1.0) * opacity_of(colour) * (256 / 255) + 0.5)
    at = row * canvas.stride + column * canvas.channels
    if canvas.channels == 1:
        _blend_byte(canvas, at, grey_of(colour), weight)
    else:
        _blend_byte(canvas, at, colour >> 16 & 0xFF, weight)
        _blend_byte(canvas, at + 1, colour >> 8 & 0xFF, weight)
        _blend_byte(canvas, at + 2, colour & 0xFF, weight)


@inlined
def _blend_byte(canvas: Canvas, at: int, value: int, weight: int) -> None:
    below = int(canvas.pixels[np.uint64(at)])
    canvas.pixels[np.uint64(at)] = (below * (256 - weight) + value * weight) >> 8


@kernel
def fill_block(
    canvas: Canvas, left: float, top: float, right: float, bottom: float, colour: int
) -> None:
    first, end = nearest_edge(left, canvas.width), nearest_edge(right, canvas.width)
    top_row, end_row = nearest_edge(top, canvas.height), nearest_edge(bottom, canvas.height)
    _fill_any(canvas, first, top_row, end, end_row, colour)


@kernel
def fill_ridge(
    canvas: Canvas, x0: float, y0: float, x1: float, y1: float, bottom: float, colour: int
) -> None:
    """Everything from a line down to `bottom`."""
    slope, foot = (y1 - y0) / (x1 - x0), min(max(y0, y1) + 1, bottom)
    end_row = nearest_edge(foot, canvas.height)
    for column in range(nearest_edge(x0, canvas.width), nearest_edge(x1, canvas.width)):
        edge = y0 + slope * (column + 0.5 - x0)
        for row in range(nearest_edge(edge - 0.5, canvas.height), end_row):
            _blend(canvas, row, column, colour, row + 1 - edge)
    fill_block(canvas, x0, foot, x1, bottom, colour)


@kernel
def fill_shape(
    canvas: Canvas, shape: int, x: float, y: float, a: float, b: float, c: float, colour: int
) -> None:
    """A shape centred on x, y, that reaches a across and b down. c is a radius or half a width."""
    margin = c if shape >= RING else 0.0
    across, down = abs(a) + margin + 0.5, abs(b) + margin + 0.5
    first, end = nearest_edge(x - across, canvas.width), nearest_edge(x + across, canvas.width)
    # An ellipse's distances are estimates, and observations keep their value at every pixel.
    may_skip = canvas.purpose != OBSERVATION or shape not in (ELLIPSE, DOME) or a == b
    bottom = y + 0.5 if shape == DOME else y + down
    row, end_row = nearest_edge(y - down, canvas.height), nearest_edge(bottom, canvas.height)
    while row < end_row:
        dy, left, right, below = row + 0.5 - y, first, end - 1, row + 1
        if shape == BOX and abs(dy) < b - max(c, 0.5):  # the rows between its corners are alike
            below = max(nearest_edge(y + b - max(c, 0.5) - 0.5, end_row), below)
        elif shape == ELLIPSE and may_skip:
            reach = across * math.sqrt(max(1 - (dy / down) ** 2, 0.0))
            left, right = nearest_edge(x - reach, end), nearest_edge(x + reach, end) - 1
        _fill_rows(canvas, (shape, may_skip), x, dy, (a, b, c), (left, row, right, below), colour)
        row = below


@inlined
def _fill_rows(
    canvas: Canvas,
    kind: tuple[int, bool],
    x: float,
    dy: float,
    sizes: tuple[float, float, float],
    block: tuple[int, int, int, int],
    colour: int,
) -> None:
    """Rows of a shape that are alike: in from each end as far as the solid part, and then that."""
    (shape, may_skip), (a, b, c), (left, top, right, bottom) = kind, sizes, block
    for step in (1, -1):
        while left <= right:
            column, run = left if step > 0 else right, 1
            cover = 0.5 - _distance(shape, column + 0.5 - x, dy, a, b, c)
            if cover >= 1 and may_skip and shape != RING:
                break
            if cover > 0:
                for row in range(top, bottom):
                    _blend(canvas, row, column, colour, cover)
            elif cover < -1 and may_skip:  # the next pixels are outside too
                run = int(min(1 - cover, canvas.width))
            left, right = (left + run, right) if step > 0 else (left, right - run)
    _fill_any(canvas, left, top, right + 1, bottom, colour)


@inlined
def _fill_any(canvas: Canvas, first: int, top: int, end: int, bottom: int, colour: int) -> None:
    """As `fill_pixels`, in a colour that may be faded."""
    if opacity_of(colour) == 255:
        fill_pixels(canvas, first, top, end, bottom, colour)
    else:
        for row in range(top, bottom):
            for column in range(first, end):
                _blend(canvas, row, column, colour, 1.0)


@inlined
def _distance(shape: int, x: float, y: float, a: float, b: float, c: float) -> float:
    """From a point to the outline; negative inside."""
    if shape == BOX:
        beyond_x, beyond_y = abs(x) - a + c, abs(y) - b + c
        if beyond_x > 0 and beyond_y > 0:
            return math.sqrt(beyond_x**2 + beyond_y**2) - c
        return max(beyond_x, beyond_y) - c
    if shape == DIAMOND:
        return max((abs(x) * b + abs(y) * a - a * b) / math.sqrt(a**2 + b**2), abs(y) - b)
    if shape == RING:
        return abs(math.sqrt(x**2 + y**2) - a) - c
    if shape == LINE:
        along = min(max((x * a + y * b) / (a**2 + b**2 + 1e-12), -1.0), 1.0)
        return math.sqrt((x - along * a) ** 2 + (y - along * b) ** 2) - c
    if a == b:
        distance = math.sqrt(x**2 + y**2) - a
    else:
        size = math.sqrt((x / a) ** 2 + (y / b) ** 2) + 1e-12
        distance = size * (size - 1) / (math.sqrt((x / a**2) ** 2 + (y / b**2) ** 2) + 1e-24)
    return max(distance, y) if shape == DOME else distance


@kernel
def fill_triangle(
    canvas: Canvas, x0: float, y0: float, x1: float, y1: float, x2: float, y2: float, colour: int
) -> None:
    turn = math.copysign(1.0, (x1 - x0) * (y2 - y0) - (y1 - y0) * (x2 - x0))
    a, b, c = _side(x0, y0, x1, y1, turn), _side(x1, y1, x2, y2, turn), _side(x2, y2, x0, y0, turn)
    first = nearest_edge(min(x0, x1, x2) - 0.5, canvas.width)
    end = nearest_edge(max(x0, x1, x2) + 0.5, canvas.width)
    top, bottom = min(y0, y1, y2) - 0.5, max(y0, y1, y2) + 0.5
    for row in range(nearest_edge(top, canvas.height), nearest_edge(bottom, canvas.height)):
        _fill_triangle_row(canvas, (a, b, c), row, first, end, colour)


@inlined
def _fill_triangle_row(
    canvas: Canvas, sides: tuple[Side, Side, Side], row: int, first: int, end: int, colour: int
) -> None:
    (a, b, c), y, left, right = sides, row + 0.5, first, end - 1
    for across, down, constant in sides:  # each that is not level cuts the row short
        if across > 0.01:
            left = max(left, nearest_edge(-(down * y + constant + 0.5) / across - 0.1, end))
        elif across < -0.01:
            right = min(right, nearest_edge(-(down * y + constant + 0.5) / across - 0.9, end))
    for step in (1, -1):
        while left <= right:
            column = left if step > 0 else right
            x = column + 0.5
            cover = 0.5 + min(
                a[0] * x + a[1] * y + a[2], b[0] * x + b[1] * y + b[2], c[0] * x + c[1] * y + c[2]
            )
            if cover >= 1:
                break
            if cover > 0:
                _blend(canvas, row, column, colour, cover)
            left, right = (left + 1, right) if step > 0 else (left, right - 1)
    _fill_any(canvas, left, row, right + 1, row + 1, colour)


@kernel
def _side(x0: float, y0: float, x1: float, y1: float, turn: float) -> Side:
    unit = turn / (math.sqrt((x1 - x0) ** 2 + (y1 - y0) ** 2) + 1e-12)
    across, down = (y0 - y1) * unit, (x1 - x0) * unit
    return across, down, -across * x0 - down * y0
