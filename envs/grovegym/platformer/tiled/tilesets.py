"""Finds the tileset behind a global tile id, and says what is known of that tile."""

import difflib
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from grovegym.errors import InputError
from grovegym.files import note_input
from grovegym.platformer.layout import FALLING, RISING
from grovegym.platformer.reading.shapes import polygon_tiles
from grovegym.platformer.reading.sketch import Properties, Tile, present
from grovegym.platformer.reading.vocabulary import Piece, letters_of
from grovegym.platformer.tiled.documents import TileEntry, Tileset, read_linked

# The top four bits of a global id are flags. The fourth is for hexagonal maps, and may linger.
MIRRORED = 0x8000_0000
UPSIDE_DOWN_OR_ROTATED = 0x6000_0000
ID_BITS = 0x0FFF_FFFF
OUR_TILESET = "grovegym"
SLOPE_WORDS = {"rising": Piece.RISING, "falling": Piece.FALLING}


@dataclass(frozen=True, eq=False)
class Loaded:
    tileset: Tileset

    @cached_property
    def entries(self) -> dict[int, TileEntry]:
        return {entry.id: entry for entry in self.tileset.tiles}

    @property
    def tile_count(self) -> int:
        """Before Tiled 0.13 it follows from the image's size. 0 where that is not given."""
        sheet = self.tileset
        if sheet.tilecount is not None:
            return sheet.tilecount
        sides = (sheet.imagewidth, sheet.tilewidth), (sheet.imageheight, sheet.tileheight)
        across, down = (
            max((pixels - sheet.margin + sheet.spacing) // max(tile + sheet.spacing, 1), 0)
            for pixels, tile in sides
        )
        return int(across * down)

    def pixels_of(self, tile_id: int) -> complex:
        entry = self.entries.get(tile_id)
        if entry and entry.imagewidth and entry.imageheight:
            return complex(entry.imagewidth, entry.imageheight)
        return complex(self.tileset.tilewidth, self.tileset.tileheight)


class Tilesets:
    """Those of a map or a template. Each is read on first use, so an unused one may be missing."""

    def __init__(
        self, listed: list[Tileset], folder: Path, files: dict[Path, Loaded | str]
    ) -> None:
        """`files` is shared, so that none is read twice. It has the error for one that failed."""
        self._listed = {tileset.firstgid: Loaded(tileset) for tileset in listed}
        self._folder, self._files, self._first_gids = folder, files, sorted(self._listed)
        for tileset in listed:
            _note_linked_files(tileset, folder)

    def locate(self, gid: int) -> tuple[Loaded, int]:
        """The tileset, and the tile's id within it."""
        index = bisect_right(self._first_gids, gid & ID_BITS)
        if not index:
            raise InputError("this tile is in none of the map's tilesets")
        loaded: Loaded | str = self._listed[first_gid := self._first_gids[index - 1]]
        if source := self._listed[first_gid].tileset.source:
            if (path := self._folder / source) not in self._files:
                try:
                    tileset = read_linked(self._folder, source, Tileset)
                    _note_linked_files(tileset, path.parent)
                    self._files[path] = Loaded(tileset)
                except InputError as error:
                    self._files[path] = str(error)
            loaded = self._files[path]
        if isinstance(loaded, str):
            raise InputError(loaded)
        return loaded, (gid & ID_BITS) - first_gid

    def tile(self, gid: int, grid: complex) -> Tile | None:
        """`grid` is the map's cell, in px."""
        if not (number := gid & ID_BITS):
            return None
        try:
            loaded, tile_id = self.locate(gid)
        except InputError as error:
            return Tile(number, (str(number),), fault=str(error))
        entry, pixels = loaded.entries.get(tile_id) or TileEntry(id=0), loaded.pixels_of(tile_id)
        properties = Properties.of(loaded.tileset.values | entry.values)
        return Tile(
            number,
            (str(number), f"{loaded.tileset.name}:{tile_id}".casefold()),
            present([*marks_of(entry), *properties.kinds, *properties.true]),
            properties.false,
            image_name(entry),
            _shape(entry, pixels),
            (max(round(pixels.real / grid.real), 1), max(round(pixels.imag / grid.imag), 1)),
            bool(gid & MIRRORED),
            bool(gid & UPSIDE_DOWN_OR_ROTATED),
            loaded.tileset.name == OUR_TILESET,
        )


def marks_of(entry: TileEntry) -> tuple[str, ...]:
    """Its class, and the word in its `slope` property."""
    slopes = (value for name, value in entry.values.items() if letters_of(name) == "slope")
    return present([entry.class_, entry.type, *(_slope_word(entry, str(each)) for each in slopes)])


def image_name(entry: TileEntry) -> str:
    return PurePosixPath((entry.image or "").replace("\\", "/")).stem


def _slope_word(entry: TileEntry, value: str) -> str:
    """Other games have `slope` properties of their own, so only a near miss is an error."""
    name = {"/": "rising", "\\": "falling"}.get(value.strip(), letters_of(value))
    if name in SLOPE_WORDS:
        return name
    if nearest := difflib.get_close_matches(name, SLOPE_WORDS, n=1, cutoff=0.75):
        raise InputError(f"tile {entry.id} has slope = {value!r}; did you mean {nearest[0]!r}?")
    return "" if name == "false" else "slope"


def _shape(entry: TileEntry, pixels: complex) -> Piece | None:
    if not (entry.objectgroup and entry.objectgroup.objects):
        return None
    shape, whole = entry.objectgroup.objects[0], slice(0, 1)
    if not (shape.polygon and min(pixels.real, pixels.imag) >= 1):
        return Piece.SOLID
    points = [
        complex((shape.x + point.x) / pixels.real, (shape.y + point.y) / pixels.imag)
        for point in shape.polygon
    ]
    tile = polygon_tiles(points, whole, whole).item()
    return {RISING: Piece.RISING, FALLING: Piece.FALLING}.get(tile, Piece.SOLID)


def _note_linked_files(tileset: Tileset, folder: Path) -> None:
    """The map needs its images, though we never open them, so no output may replace one."""
    for name in filter(None, [tileset.source, tileset.image, *(t.image for t in tileset.tiles)]):
        note_input(folder / name)
