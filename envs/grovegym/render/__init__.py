"""Pictures of the games. A compiled rasteriser draws them; pygame adds text, a window and sound.

Importing this package does not import pygame.
"""

from grovegym.render.drawing import Drawing, level_picture

__all__ = ["Drawing", "level_picture"]
