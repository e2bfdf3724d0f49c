"""The one place that imports pygame. Either distribution of it will do."""

import os

from grovegym.errors import require_extra

require_extra("render", "pygame", "Rendering")
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # or SIGTERM would only close the window

import pygame  # noqa: E402

__all__ = ["pygame"]
