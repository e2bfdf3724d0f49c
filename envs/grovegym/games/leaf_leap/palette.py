"""The colours that several parts of Leaf Leap's picture share."""

from grovegym.render.canvas import in_grey

DIRT, GRASS = in_grey(0x8A5A3B, 80), in_grey(0x4CC35B, 110)
FLAG, POLE = in_grey(0xFF4F6D, 225), in_grey(0xEEEEEE, 225)
PLANK, PLANK_EDGE = in_grey(0xE3B778, 135), in_grey(0x6B4423, 70)
