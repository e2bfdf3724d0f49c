"""Finds the tileset behind a global tile id, and says what is known of that tile."""

from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from grovegym.errors import InputError, mistyped
from grovegym.files import note_input
from grovegym.platformer.importer.properties import Properties
from grovegym.platformer.importer.raw_map import Flip, Tile, unique_labels
from grovegym.platformer.importer.shapes import slope_corner_of_heights
from grovegym.platformer.importer.vocabulary import letters_of
from grovegym.platformer.layout import Cell
from grovegym.platformer.pieces import Piece
from grovegym.platformer.tiled.documents import TileEntry, Tileset, read_linked
from grovegym.platformer.tiled.project import PropertyResolver, Values
from grovegym.platformer.tiled.shapes import Collision, read_collision

# The top four bits of a global id are flags. The fourth is for hexagonal maps, and may linger.
HORIZONTAL, VERTICAL, DIAGONAL = 1 << 31, 1 << 30, 1 << 29
ID_BITS = 0x0FFF_FFFF
NO_ENTRY = TileEntry(id=0)  # for a tile that its tileset does not list
OUR_TILESET = "grovegym"
SLOPE_WORDS = {"rising": Piece.RISING, "falling": Piece.FALLING}


@dataclass(frozen=True, eq=False)
class LoadedTileset:
    tileset: Tileset
    resolver: PropertyResolver
    _collisions: dict[int, Collision] = field(default_factory=dict)

    @cached_property
    def entries(self) -> dict[int, TileEntry]:
        return {entry.id: entry for entry in self.tileset.tiles}

    @property
    def tile_count(self) -> int:
        """Before Tiled 0.13 it follows from the image's size. 0 where that is not given."""
        tileset = self.tileset
        if tileset.tilecount is not None:
            return tileset.tilecount
        sides = (tileset.imagewidth, tileset.tilewidth), (tileset.imageheight, tileset.tileheight)
        across, down = (
            max((pixels - tileset.margin + tileset.spacing) // max(tile + tileset.spacing, 1), 0)
            for pixels, tile in sides
        )
        return int(across * down)

    def entry(self, tile_id: int) -> TileEntry:
        return self.entries.get(tile_id) or NO_ENTRY

    def pixels_of(self, tile_id: int) -> complex:
        """The size of the tile's image, or of the part of an image that the tile is."""
        entry, tileset = self.entry(tile_id), self.tileset
        return complex(
            entry.width or entry.imagewidth or tileset.tilewidth,
            entry.height or entry.imageheight or tileset.tileheight,
        )

    def drawn_rectangle(self, tile_id: int, frame: complex, flip: Flip) -> tuple[complex, complex]:
        """The centre and the size of what Tiled draws for a tile in a frame of this size, in px.

        The centre is measured from the frame's bottom left.
        """
        pixels, offset = self.pixels_of(tile_id), self.tileset.tileoffset
        if min(pixels.real, pixels.imag) < 1:  # the file does not say
            pixels = complex(frame.real or 1, frame.imag or 1)
        across, down = frame.real / pixels.real, frame.imag / pixels.imag
        if self.tileset.fillmode == "preserve-aspect-fit":
            across = down = min(across, down)
        size = complex(pixels.real * across, pixels.imag * down)
        if flip.diagonal:
            frame, size = (complex(each.imag, each.real) for each in (frame, size))
        return frame.conjugate() / 2 + complex(offset.x * across, offset.y * down), size

    def labels_of(self, tile_id: int) -> tuple[tuple[str, ...], Properties]:
        """A tile's labels and properties, with those of its tileset and its collision shapes."""
        entry, values, collision = (
            self.entry(tile_id),
            self._values(tile_id),
            self.collision(tile_id),
        )
        properties = Properties.of(values := [*values, *collision.values])
        labels = [entry.class_name, *slope_words(entry, values), *properties.labels]
        return unique_labels([*labels, *collision.labels]), properties

    def collision(self, tile_id: int) -> Collision:
        if tile_id not in self._collisions:
            group, pixels = self.entry(tile_id).objectgroup, self.pixels_of(tile_id)
            found = read_collision(group, pixels, self.resolver) if group else Collision()
            if corner := slope_corner_of_heights(self._values(tile_id), pixels.imag):
                found = found._replace(slope_corner=corner)
            self._collisions[tile_id] = found
        return self._collisions[tile_id]

    def _values(self, tile_id: int) -> Values:
        declared = self.resolver.declared
        return self.resolver.resolve(declared(self.tileset) | declared(self.entry(tile_id)))[0]


class Tilesets:
    """A map's or a template's tilesets. Each is read on first use, so others may be missing."""

    def __init__(
        self,
        listed: list[Tileset],
        folder: Path,
        files: dict[Path, LoadedTileset | str],
        resolver: PropertyResolver,
    ) -> None:
        """`files` is shared, so that none is read twice. It has the error for one that failed."""
        self.resolver = resolver
        self._listed = {tileset.firstgid: LoadedTileset(tileset, resolver) for tileset in listed}
        self._folder, self._files, self._first_gids = folder, files, sorted(self._listed)
        for tileset in listed:
            _note_linked_files(tileset, folder)

    def locate(self, gid: int) -> tuple[LoadedTileset, int]:
        """The tileset, and the tile's id within it."""
        index = bisect_right(self._first_gids, gid & ID_BITS)
        if not index:
            raise InputError("this tile is in none of the map's tilesets")
        loaded: LoadedTileset | str = self._listed[first_gid := self._first_gids[index - 1]]
        if source := self._listed[first_gid].tileset.source:
            if (path := self._folder / source) not in self._files:
                try:
                    tileset = read_linked(self._folder, source, Tileset)
                    _note_linked_files(tileset, path.parent)
                    self._files[path] = LoadedTileset(tileset, self.resolver)
                except InputError as error:
                    self._files[path] = str(error)
            loaded = self._files[path]
        if isinstance(loaded, str):
            raise InputError(loaded)
        return loaded, (gid & ID_BITS) - first_gid

    def tile(self, gid: int, grid: complex) -> Tile | None:
        """What is known of the tile with a global id. `grid` is the size of a cell, in px."""
        if not (number := gid & ID_BITS):
            return None
        try:
            loaded, tile_id = self.locate(gid)
        except InputError as error:
            return Tile(number, (str(number),), error=str(error))
        tileset, flip, collision = loaded.tileset, flip_of(gid), loaded.collision(tile_id)
        frame = grid if tileset.tilerendersize == "grid" else loaded.pixels_of(tile_id) or grid
        centre, size = loaded.drawn_rectangle(tile_id, frame, flip)
        width, height = max(round(size.real / grid.real), 1), max(round(size.imag / grid.imag), 1)
        left, bottom = centre.real / grid.real - width / 2, centre.imag / grid.imag + height / 2
        return Tile(
            number,
            (str(number), f"{tileset.name}:{tile_id}".casefold()),
            *loaded.labels_of(tile_id),
            image_name(loaded.entry(tile_id)),
            collision.has_shape,
            collision.slope_corner,
            flip,
            Cell(round(left), round(bottom)),
            (width, height),
            tileset.name == OUR_TILESET,
        )


def flip_of(gid: int) -> Flip:
    return Flip(bool(gid & DIAGONAL), bool(gid & HORIZONTAL), bool(gid & VERTICAL))


def slope_words(entry: TileEntry, values: Values) -> list[str]:
    """What any `slope` property says."""
    return [_slope_word(entry, value) for name, value in values if letters_of(name) == "slope"]


def image_name(entry: TileEntry) -> str:
    return PurePosixPath((entry.image or "").replace("\\", "/")).stem


def _slope_word(entry: TileEntry, value: object) -> str:
    """Other games have `slope` properties of their own, so only a near miss is an error."""
    if not isinstance(value, str):
        return "slope" if value else ""
    name = {"/": "rising", "\\": "falling"}.get(value.strip(), letters_of(value))
    if name in SLOPE_WORDS:
        return name
    if nearest := mistyped(name, SLOPE_WORDS):
        raise InputError(f"tile {entry.id} has slope = {value!r}; did you mean {nearest!r}?")
    return "" if name == "none" else "slope"


def _note_linked_files(tileset: Tileset, folder: Path) -> None:
    """The map needs its images, though we never open them, so no output may replace one."""
    for name in filter(None, [tileset.source, tileset.image, *(t.image for t in tileset.tiles)]):
        note_input(folder / name)
