"""The shapes that a `draw` kernel paints with, in the game's own units. Later ones lie on top."""

from grovegym.engine.jit import inlined, kernel
from grovegym.render import raster
from grovegym.render.canvas import Canvas, mixed


@kernel
def gradient(canvas: Canvas, top: float, bottom: float, upper: int, lower: int) -> None:
    """Fills the whole canvas, changing colour between two heights."""
    per_row = 1 / ((bottom - top) * canvas.scale)
    share = (canvas.top - top) / (bottom - top)
    for row in range(canvas.height):
        colour = mixed(upper, lower, share + row * per_row)
        raster.fill_pixels(canvas, 0, row, canvas.width, row + 1, colour)


@inlined
def rect(canvas: Canvas, x: float, y: float, width: float, height: float, colour: int) -> None:
    """A rectangle from its top left corner. It snaps to whole pixels, so neighbours meet."""
    left, top = _to_pixels(canvas, float(x), float(y))
    right, bottom = _to_pixels(canvas, float(x + width), float(y + height))
    raster.fill_block(canvas, left, top, right, bottom, colour)


@inlined
def ridge(
    canvas: Canvas, x0: float, y0: float, x1: float, y1: float, bottom: float, colour: int
) -> None:
    """Everything under a line that runs from left to right, down to `bottom`."""
    x0, y0 = _to_pixels(canvas, float(x0), float(y0))
    x1, y1 = _to_pixels(canvas, float(x1), float(y1))
    raster.fill_ridge(canvas, x0, y0, x1, y1, (bottom - canvas.top) * canvas.scale, colour)


@inlined
def box(
    canvas: Canvas, x: float, y: float, width: float, height: float, radius: float, colour: int
) -> None:
    """A rectangle with smooth edges, and corners of this radius."""
    across, down = width / 2, height / 2
    _shape(canvas, raster.BOX, x + across, y + down, across, down, float(radius), colour)


@inlined
def circle(canvas: Canvas, x: float, y: float, radius: float, colour: int) -> None:
    """A filled circle around (x, y)."""
    _shape(canvas, raster.ELLIPSE, float(x), float(y), float(radius), float(radius), 0.0, colour)


@inlined
def ellipse(canvas: Canvas, x: float, y: float, across: float, down: float, colour: int) -> None:
    """A filled ellipse around (x, y). `across` and `down` are its radii."""
    _shape(canvas, raster.ELLIPSE, float(x), float(y), float(across), float(down), 0.0, colour)


@inlined
def dome(canvas: Canvas, x: float, y: float, across: float, up: float, colour: int) -> None:
    """The upper half of an ellipse."""
    _shape(canvas, raster.DOME, float(x), float(y), float(across), float(up), 0.0, colour)


@inlined
def diamond(canvas: Canvas, x: float, y: float, across: float, down: float, colour: int) -> None:
    """A filled diamond around (x, y). Its corners lie `across` to each side, and `down` below."""
    _shape(canvas, raster.DIAMOND, float(x), float(y), float(across), float(down), 0.0, colour)


@inlined
def ring(canvas: Canvas, x: float, y: float, radius: float, width: float, colour: int) -> None:
    """The outline of a circle around (x, y), drawn with a line of this width."""
    _shape(canvas, raster.RING, float(x), float(y), float(radius), float(radius), width / 2, colour)


@inlined
def line(
    canvas: Canvas, x0: float, y0: float, x1: float, y1: float, width: float, colour: int
) -> None:
    """A line between two points, with round ends."""
    across, down = (x1 - x0) / 2, (y1 - y0) / 2
    _shape(canvas, raster.LINE, x0 + across, y0 + down, across, down, width / 2, colour)


@inlined
def triangle(
    canvas: Canvas, x0: float, y0: float, x1: float, y1: float, x2: float, y2: float, colour: int
) -> None:
    """A filled triangle, from its three corners in any order."""
    x0, y0 = _to_pixels(canvas, float(x0), float(y0))
    x1, y1 = _to_pixels(canvas, float(x1), float(y1))
    x2, y2 = _to_pixels(canvas, float(x2), float(y2))
    raster.fill_triangle(canvas, x0, y0, x1, y1, x2, y2, colour)


@inlined
def _shape(
    canvas: Canvas, shape: int, x: float, y: float, a: float, b: float, c: float, colour: int
) -> None:
    x, y = _to_pixels(canvas, x, y)
    scale = canvas.scale
    raster.fill_shape(canvas, shape, x, y, a * scale, b * scale, c * scale, colour)


@inlined
def _to_pixels(canvas: Canvas, x: float, y: float) -> tuple[float, float]:
    return (x - canvas.left) * canvas.scale, (y - canvas.top) * canvas.scale
