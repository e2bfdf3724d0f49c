"""Tiled's worlds: JSON files that list maps, or give patterns for their names."""

import re
from pathlib import Path

from grovegym.errors import InputError, naming, suggest
from grovegym.files import parse_json, read_text
from grovegym.files.folders import is_spare_copy, natural_order
from grovegym.platformer.importer.raw_map import Part

WORLD_SUFFIX = ".world"


class _Map(Part):
    fileName: str  # noqa: N815


class _Pattern(Part):
    regexp: str


class _World(Part):
    maps: list[_Map] | None = None
    patterns: list[_Pattern] | None = None


def maps_of_world(path: Path) -> list[str]:
    """Their file names from the world's folder: the listed ones in order, then those that match."""
    with naming(path):
        world = _World.checked(parse_json(read_text(path), "Tiled world"), "Tiled world")
        names = [each.fileName.replace("\\", "/") for each in world.maps or ()]
        for pattern in world.patterns or ():
            try:
                matches = re.compile(pattern.regexp).search
            except (re.error, RecursionError, OverflowError) as error:
                raise InputError(
                    f"the pattern {pattern.regexp!r:.60} is not valid: {error}"
                ) from None
            files = sorted(path.parent.iterdir(), key=natural_order)
            names += [
                f.name for f in files if matches(f.name) and not is_spare_copy(f) and f != path
            ]
        if not names:
            raise InputError("the world has no map")
    return list(dict.fromkeys(names))


def map_of_world(path: Path, name: str) -> Path:
    """Without a `name`, its first."""
    names = maps_of_world(path)
    if name and name not in names:
        raise InputError(f"{path}: no map is called {name!r}; {suggest(name, names)}")
    return path.parent / (name or names[0])
