"""Slope Runner's backdrop: mountains at dusk. Nothing here touches the hero. Lengths are in px."""

import math

from grovegym.engine.jit import kernel
from grovegym.render.canvas import WHITE, Canvas, bottom_of, faded, right_of
from grovegym.render.shapes import circle, gradient, rect, ridge, triangle

SKY_TOP, SKY_LOW, SUN = 0x3B3F8F, 0xFFB08A, 0xFFF0C8
FAR_PEAKS, FAR_SHADOW, FAR_SNOW = 0xB583A8, 0x9E739F, 0xF6D5D6
NEAR_PEAKS, FOREST = 0x7D6098, 0x5A4C86
PINE, PINE_SNOW = 0x2C6470, 0xDCE8F8
PEAK_SPACING, HILL_STEP = 130, 12
STAR_SPACING, FLAKE_SPACING = 14, 11


@kernel
def noise(place: int, salt: int) -> float:
    """A fixed number in [0, 1) for each place, so that scenery needs no random stream."""
    bits = (place * 374761393 + salt * 668265263) & 0x7FFFFFFF
    bits = ((bits ^ bits >> 13) * 1274126177) & 0x7FFFFFFF
    return ((bits ^ bits >> 16) & 0xFFFF) / 0x10000


@kernel
def draw_backdrop(canvas: Canvas, level_bottom: float, seconds: float) -> None:
    """The further a layer is, the less it moves with the camera."""
    bottom = bottom_of(canvas)
    climb = min(max(level_bottom - bottom, 0.0), 600.0)
    gradient(canvas, canvas.top, bottom - 90, SKY_TOP, SKY_LOW)
    for star in range(int((right_of(canvas) - canvas.left) / STAR_SPACING)):
        x, depth = canvas.left + (star + noise(star, 1)) * STAR_SPACING, noise(star, 2)
        glow = (0.7 + 0.3 * math.sin(seconds * 2 + star)) * (1 - depth)
        y = canvas.top + depth * (bottom - canvas.top - 200)
        circle(canvas, x, y, 0.5 + 0.4 * noise(star, 3), faded(WHITE, glow))
    for radius, opacity in ((52.0, 0.1), (38.0, 0.16), (26.0, 1.0)):
        circle(canvas, canvas.left + 350, bottom - 178 + climb * 0.03, radius, faded(SUN, opacity))
    _draw_peaks(canvas, bottom - 85 + climb * 0.06)
    _draw_hills(canvas, 0.25, bottom - 96 + climb * 0.12, NEAR_PEAKS)
    _draw_hills(canvas, 0.5, bottom - 58 + climb * 0.2, FOREST)


@kernel
def _draw_peaks(canvas: Canvas, foot: float) -> None:
    shift = canvas.left * 0.9
    first = math.floor((canvas.left - shift) / PEAK_SPACING) - 2
    for peak in range(first, math.floor((right_of(canvas) - shift) / PEAK_SPACING) + 2):
        x, height = shift + (peak + 0.6 * noise(peak, 4)) * PEAK_SPACING, 75 + 60 * noise(peak, 5)
        top, half, cap = foot - height, height * 1.15, height * 0.24
        ridge(canvas, x - half, foot, x, top, foot, FAR_SHADOW)
        ridge(canvas, x, top, x + half, foot, foot, FAR_PEAKS)
        triangle(canvas, x, top, x - cap * 1.15, top + cap, x + cap * 1.15, top + cap, FAR_SNOW)
        for side in (-0.55, 0.55):
            middle, brim = x + side * cap, top + cap - 0.7
            tip = brim + cap * (0.4 + 0.3 * side)
            triangle(
                canvas, middle - cap * 0.6, brim, middle + cap * 0.6, brim, middle, tip, FAR_SNOW
            )
    rect(canvas, canvas.left, foot, right_of(canvas) - canvas.left, 100.0, FAR_SHADOW)


@kernel
def _draw_hills(canvas: Canvas, parallax: float, level: float, colour: int) -> None:
    shift, bottom = canvas.left * (1 - parallax), bottom_of(canvas)
    first = math.floor((canvas.left - shift) / HILL_STEP) - 1
    for step in range(first, math.floor((right_of(canvas) - shift) / HILL_STEP) + 2):
        x, next_x = shift + step * HILL_STEP, shift + (step + 1) * HILL_STEP
        y, next_y = level + _swell(step, parallax), level + _swell(step + 1, parallax)
        ridge(canvas, x, y, next_x, next_y, bottom, colour)
        if noise(step, colour) < 0.6:
            height = (22 + 36 * noise(step, 6)) * parallax + 4
            triangle(canvas, x, y - height, x - height / 3, y + 4, x + height / 3, y + 4, colour)


@kernel
def _swell(step: int, parallax: float) -> float:
    return 13 * math.sin(step * 0.17 + parallax * 9) + 6 * math.sin(step * 0.41)


@kernel
def draw_pine(canvas: Canvas, x: float, ground: float, height: float) -> None:
    rect(canvas, x - 1.5, ground - 8, 3.0, 9.0, 0x3A2C48)
    for tier in range(3):
        foot, half = ground - 6 - tier * height * 0.24, height * (0.3 - 0.065 * tier)
        top = foot - height * 0.42
        triangle(canvas, x, top, x - half, foot, x + half, foot, PINE)
    brim = top + height * 0.19
    triangle(canvas, x, top - 1, x - half * 0.5, brim, x + half * 0.5, brim, PINE_SNOW)


@kernel
def draw_snowfall(canvas: Canvas, seconds: float) -> None:
    width, height = right_of(canvas) - canvas.left, bottom_of(canvas) - canvas.top
    for flake in range(int(width / FLAKE_SPACING)):
        near = noise(flake, 7)
        x = noise(flake, 8) * width + 6 * math.sin(seconds + flake) - seconds * 5 - canvas.left
        y = noise(flake, 9) * height + seconds * (12 + 16 * near) - canvas.top
        colour = faded(WHITE, 0.35 + 0.4 * near)
        circle(canvas, canvas.left + x % width, canvas.top + y % height, 0.6 + 0.7 * near, colour)
