"""Tiled's objects, with what their templates and tiles add."""

from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from grovegym.platformer.importer.properties import Properties
from grovegym.platformer.importer.raw_map import MapObject, unique_labels
from grovegym.platformer.importer.shapes import BOX_CORNERS
from grovegym.platformer.importer.vocabulary import has_trait
from grovegym.platformer.tiled.documents import Object, Template, read_linked
from grovegym.platformer.tiled.shapes import Collision, outline, placed
from grovegym.platformer.tiled.tilesets import (
    ID_BITS,
    NO_ENTRY,
    OUR_TILESET,
    LoadedTileset,
    Tilesets,
    flip_of,
    image_name,
    slope_words,
)


class ObjectLayer(NamedTuple):
    """What an object takes from its layer and that layer's groups."""

    path: str
    labels: tuple[str, ...]
    properties: Properties
    offset: complex  # px
    has_parallax: bool


class ObjectReader:
    def __init__(
        self,
        tilesets: Tilesets,
        folder: Path,
        files: dict[Path, LoadedTileset | str],
        grid: complex,
    ) -> None:
        self._tilesets, self._folder, self._files, self._grid = tilesets, folder, files, grid
        self._templates: dict[str, tuple[Object, Tilesets]] = {}

    def read(self, given: Object, layer: ObjectLayer) -> MapObject | None:
        """Merges an object with its template and its tile. Returns None for a text object."""
        shape, base, tilesets = given, given, self._tilesets
        if given.template:
            base, own_tilesets = self._template(given.template)
            stated = {key: getattr(given, key) for key in {*given.model_fields_set, "x", "y"}}
            shape = base.model_copy(update={k: v for k, v in stated.items() if v != ""})
            tilesets = tilesets if given.gid else own_tilesets
        if shape.text is not None:
            return None
        size, points = complex(shape.width, shape.height), outline(shape)
        entry, tileset, collision = NO_ENTRY, None, Collision()
        ids: tuple[str, ...] = ()
        form: Literal["point", "box", "picture", "polygon", "line"] = "box" if size else "point"
        if shape.gid:
            loaded, tile_id = tilesets.locate(shape.gid)
            tileset, entry = loaded.tileset, loaded.entry(tile_id)
            collision, form = loaded.collision(tile_id), "picture"
            points = _picture(loaded, tile_id, size, shape.gid)
            ids = (str(shape.gid & ID_BITS),) if tilesets is self._tilesets else ()
            ids += (f"{tileset.name}:{tile_id}".casefold(),)
        elif shape.polygon or shape.polyline:
            form = "polygon" if shape.polygon else "line"
        resolver = tilesets.resolver
        values, links = resolver.resolve(resolver.declared(entry, base, given))
        properties = Properties.of([*values, *collision.values])
        if layer.properties.is_passable and not has_trait("collides", *properties.true):
            properties = properties._replace(false=(*properties.false, "collides"))
        template = PurePosixPath(given.template or "").stem
        slopes = slope_words(entry, values) if tileset else []
        classes = unique_labels([shape.class_, shape.type]) or (entry.class_name, *slopes)
        return MapObject(
            f"object {given.id} of layer {layer.path!r}",
            [self._in_cells(point + layer.offset) for point in placed(shape, points)],
            form,
            unique_labels([*classes, shape.name, *properties.kinds, template, *collision.labels]),
            layer.labels,
            image_name(entry),
            (tileset and tileset.name) or "",
            ids,
            properties,
            shape.name or "",
            str(given.id),
            links,
            is_ours=bool(tileset and tileset.name == OUR_TILESET),
            slope_corner=collision.slope_corner,
            has_parallax=layer.has_parallax,
        )

    def _in_cells(self, point: complex) -> complex:
        """Turns px into cells, rounding away the float error of a quarter turn."""
        return complex(
            round(point.real / self._grid.real, 9), round(point.imag / self._grid.imag, 9)
        )

    def _template(self, name: str) -> tuple[Object, Tilesets]:
        if name not in self._templates:
            template = read_linked(self._folder, name, Template)
            listed = [template.tileset] if template.tileset else []
            folder = (self._folder / name).parent
            tilesets = Tilesets(listed, folder, self._files, self._tilesets.resolver)
            self._templates[name] = template.object, tilesets
        return self._templates[name]


def _picture(loaded: LoadedTileset, tile_id: int, frame: complex, gid: int) -> list[complex]:
    """Where a tile object draws the corners of its tile, from its position, in px."""
    frame, flip = frame or loaded.pixels_of(tile_id), flip_of(gid)
    centre, size = loaded.drawn_rectangle(tile_id, frame, flip)
    centre += frame.imag * 1j - _anchor(loaded.tileset.objectalignment, frame)
    corners = map(flip.apply, BOX_CORNERS)
    return [centre + complex(at.real * size.real, at.imag * size.imag) / 2 for at in corners]


def _anchor(alignment: str, size: complex) -> complex:
    """From a tile object's top left to its position: its bottom left, unless its tileset says."""
    alignment = alignment.replace("unspecified", "bottomleft")
    across = 0 if "left" in alignment else 1 if "right" in alignment else 0.5
    down = 0 if "top" in alignment else 1 if "bottom" in alignment else 0.5
    return complex(across * size.real, down * size.imag)
