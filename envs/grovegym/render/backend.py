"""The one place that imports pygame. Either distribution of it will do."""

import os

from grovegym.errors import require_extra

require_extra("render", "pygame", "Rendering")
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

import pygame  # noqa: E402

__all__ = ["pygame"]
