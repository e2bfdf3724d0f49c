"""What a game draws with. A compiled rasteriser makes the picture, and pygame adds the text.

Importing this package does not import pygame.
"""

from grovegym.render.drawing import Drawing, level_picture

__all__ = ["Drawing", "level_picture"]

COMPILED_AS = "the drawing"
