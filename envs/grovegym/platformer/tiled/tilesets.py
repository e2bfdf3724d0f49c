"""Finds the tileset behind a global tile id."""

from bisect import bisect_right
from pathlib import Path
from xml.etree.ElementTree import Element

from pytiled_parser.tileset import Tileset

from grovegym.errors import InputError
from grovegym.files import note_input
from grovegym.platformer.tiled.documents import (
    Node,
    child,
    children,
    count,
    fields,
    read_linked_document,
)
from grovegym.platformer.tiled.parsing import parse_tileset

# The top four bits of a global id are flags. The fourth is for hexagonal maps, and may linger.
MIRRORED = 0x8000_0000
UPSIDE_DOWN_OR_ROTATED = 0x6000_0000
ID_BITS = 0x0FFF_FFFF


class Tilesets:
    """Those of a map or a template. Each is read on first use, so an unused one may be missing."""

    def __init__(self, nodes: list[Node], folder: Path, files: dict[Path, Tileset]) -> None:
        self._nodes = {count(node, "firstgid"): node for node in nodes}
        self._folder = folder
        self._files = files  # shared, so that no file is read twice
        self._loaded: dict[int, Tileset] = {}
        self.first_gids = sorted(self._nodes)
        for node in nodes:
            _note_linked_files(node, folder)

    def locate(self, gid: int) -> tuple[Tileset, int]:
        """The tileset, and the tile's id within it."""
        gid &= ID_BITS
        index = bisect_right(self.first_gids, gid)
        if not index:
            raise InputError(f"tile {gid} is in none of the map's tilesets")
        first_gid = self.first_gids[index - 1]
        if first_gid not in self._loaded:
            self._loaded[first_gid] = self._load(self._nodes[first_gid])
        return self._loaded[first_gid], gid - first_gid

    def _load(self, node: Node) -> Tileset:
        if "source" not in fields(node):
            return parse_tileset(node)
        path = (self._folder / fields(node)["source"]).resolve()
        if path not in self._files:
            try:
                _note_linked_files(document := read_linked_document(path, "tileset"), path.parent)
                self._files[path] = parse_tileset(document)
            except KeyError as error:
                raise InputError(f"its tileset {path.name!r} lacks {error}") from None
        return self._files[path]


def _note_linked_files(tileset: Node, folder: Path) -> None:
    """The map needs its images, though we never open them, so no output may replace one."""
    tiles = children(tileset, "tiles", "tile")
    owners = [tileset, *(tiles.values() if isinstance(tiles, dict) else tiles)]  # before Tiled 1.2
    images = [child(owner, "image") for owner in owners]
    for link in [tileset, *images]:
        name = fields(link).get("source") if isinstance(link, dict | Element) else link
        if isinstance(name, str):
            note_input(folder / name)
