"""Reads a level file in whichever format its name says."""

import os
import re
from pathlib import Path

from grovegym.errors import InputError
from grovegym.platformer.formats.legend import read_text_with_hints
from grovegym.platformer.formats.world import WORLD_SUFFIX, map_of_world
from grovegym.platformer.importer.raw_map import Hints
from grovegym.platformer.layout import Layout
from grovegym.reading import Reading
from grovegym.rulebook import Shelf

TILED_SUFFIXES = (".tmj", ".tmx", ".json")


def read_level(
    shelf: Shelf, level: str | os.PathLike[str], hints: Hints, characters: str
) -> tuple[Path, Layout, Reading]:
    """`level` is a shipped level's name, a file, or FILE.ldtk#Identifier or FILE.world#MAP."""
    part = re.fullmatch(r"(.*\.(?:ldtk|world))#(.*)", str(level), re.IGNORECASE | re.DOTALL)
    path, name = shelf.find(part[1] if part else level), part[2] if part else ""
    if path.suffix.lower() == WORLD_SUFFIX:
        path = map_of_world(path, name)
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

        return path, *read_ldtk(path, name, hints)
    if suffix == ".ldtkl":
        raise InputError(f"{path}: give the project that this level belongs to, as FILE.ldtk#NAME")
    if suffix != ".txt":
        raise InputError(f"{path}: a level is a .txt, {', '.join(TILED_SUFFIXES)} or .ldtk file")
    if hints.layer is not None:
        raise InputError("layer applies only when level is a Tiled map or an LDtk project")
    return path, *read_text_with_hints(path, hints, characters)
