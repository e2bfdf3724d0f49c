"""The colours that several parts of Grove Guard's picture share."""

from grovegym.engine.jit import kernel
from grovegym.render.canvas import in_grey

BACKDROP, INK = in_grey(0x13201A, 1), 0x1B1B1B
LIVES, GOLD = in_grey(0xFF8A80, 255), in_grey(0xFFD54F, 200)
SKY, VENOM, SPARK = in_grey(0xD6F0FF, 120), in_grey(0xB2FF1A, 110), in_grey(0xFFF59D, 230)


@kernel
def shade(kind: int, kinds: int) -> int:
    """In grey, the kinds are evenly apart and brighter than the ground."""
    return 250 - 120 * int(kind) // max(kinds - 1, 1)
