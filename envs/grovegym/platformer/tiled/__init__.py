"""Platformer levels as maps of the Tiled editor."""

from grovegym.platformer.tiled.reader import read_tiled_map
from grovegym.platformer.tiled.writer import TILED_SUFFIXES, write_tiled_map

__all__ = ["TILED_SUFFIXES", "read_tiled_map", "write_tiled_map"]
