"""Reads a level file in whichever format its name says."""

import os
from pathlib import Path

from grovegym.errors import InputError
from grovegym.platformer.formats.legend import read_text_with_hints
from grovegym.platformer.importer.raw_map import Hints
from grovegym.platformer.layout import Layout
from grovegym.reading import Reading
from grovegym.rulebook import Shelf

TILED_SUFFIXES = (".tmj", ".tmx", ".json")


def read_level(
    shelf: Shelf, level: str | os.PathLike[str], hints: Hints, characters: str
) -> tuple[Path, Layout, Reading]:
    """`level` is a shipped level's name, a file, or FILE.ldtk#Identifier."""
    project, _, name = str(level).rpartition("#")
    is_part = project.lower().endswith(".ldtk")
    path = shelf.find(project if is_part else level)
    suffix = path.suffix.lower()
    if hints.slope_tiles is not None and suffix not in TILED_SUFFIXES:
        raise InputError("slope_tiles applies only when level is a Tiled map")
    if hints.legend and suffix != ".txt":
        raise InputError("legend applies only when level is a text file")
    if suffix in TILED_SUFFIXES:
        from grovegym.platformer.tiled.reader import read_tiled  # slow to import

        return path, *read_tiled(path, hints)
    if suffix == ".ldtk":
        from grovegym.platformer.formats.ldtk import read_ldtk  # slow to import

        return path, *read_ldtk(path, name if is_part else "", hints)
    if suffix == ".ldtkl":
        raise InputError(f"{path}: give the project that this level belongs to, as FILE.ldtk#NAME")
    if suffix != ".txt":
        raise InputError(f"{path}: a level is a .txt, {', '.join(TILED_SUFFIXES)} or .ldtk file")
    if hints.layer is not None:
        raise InputError("layer applies only when level is a Tiled map or an LDtk project")
    return path, *read_text_with_hints(path, hints, characters)
