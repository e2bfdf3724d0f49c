"""The colours that several parts of Grove Guard's picture share."""

import colorsys

from grovegym.engine.jit import kernel
from grovegym.games.grove_guard.rules.values import PLAIN_COLOURS, SPARE
from grovegym.render.canvas import in_grey

BACKDROP, INK = in_grey(0x13201A, 1), 0x1B1B1B
LIVES, GOLD, SKY = in_grey(0xFF8A80, 255), in_grey(0xFFD54F, 200), in_grey(0xD6F0FF, 120)
LABELS = 0x9B3DF0, 0xF25C05, 0x0AA5D6, 0xFFE11F, 0xF03E8C, 0x35D461, 0x3D5AFE, 0xF2F2F2

_HUES = {"towers": (165, 125), "enemies": (310, 105)}  # the first, and the span, in degrees
_TONES = (0.75, 0.95), (0.9, 0.72), (0.38, 1.0), (1.0, 1.0), (0.5, 0.7)  # saturation and value
_GOLDEN_RATIO = 0.618  # any number of hues this share apart spread evenly


def on_screen(colour: str, table: str) -> str:
    """A chosen colour stays. Automatic ones become cool for "towers", and warm for "enemies"."""
    plain, (first, span) = PLAIN_COLOURS[table], _HUES[table]
    if colour != plain and colour not in SPARE:
        return colour
    number = (plain, *SPARE).index(colour)
    hue = (first + span * ((0.97 + number * _GOLDEN_RATIO) % 1)) / 360 % 1
    rgb = colorsys.hsv_to_rgb(hue, *_TONES[number // 3 % len(_TONES)])
    return "#" + bytes(round(255 * share) for share in rgb).hex()


@kernel
def label(number: int) -> int:
    """The colour of a path, or of a kind of damage."""
    return in_grey(LABELS[number % len(LABELS)], 255 - 37 * number % 128)
