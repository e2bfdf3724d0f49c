"""Tiled's objects, with what their templates and tiles add."""

import cmath
import math
from pathlib import Path, PurePosixPath
from typing import Literal

from grovegym.platformer.reading.sketch import Properties, Thing, box, present
from grovegym.platformer.tiled.documents import Object, Template, TileEntry, read_linked
from grovegym.platformer.tiled.tilesets import (
    ID_BITS,
    OUR_TILESET,
    Loaded,
    Tilesets,
    image_name,
    marks_of,
)


class ObjectReader:
    def __init__(
        self, tilesets: Tilesets, folder: Path, files: dict[Path, Loaded | str], grid: complex
    ) -> None:
        self._tilesets, self._folder, self._files, self._grid = tilesets, folder, files, grid
        self._templates: dict[str, tuple[Object, Tilesets]] = {}

    def thing(
        self, given: Object, path: str, labels: tuple[str, ...], offset: complex
    ) -> Thing | None:
        """The other arguments are its layer's; `offset` is in px. A text is no thing."""
        shape, tilesets, values = given, self._tilesets, given.values
        if given.template:
            base, own_tilesets = self._template(given.template)
            stated = {key: getattr(given, key) for key in given.model_fields_set}
            shape = base.model_copy(update={k: v for k, v in stated.items() if v != ""})
            tilesets, values = tilesets if given.gid else own_tilesets, base.values | values
        if shape.text is not None:
            return None
        size, corner = complex(shape.width, shape.height), 0j
        entry, sheet = TileEntry(id=0), None
        ids: tuple[str, ...] = ()
        form: Literal["point", "box", "picture", "polygon", "line"] = "box" if size else "point"
        if shape.gid:
            loaded, tile_id = tilesets.locate(shape.gid)
            sheet, entry = loaded.tileset, loaded.entries.get(tile_id, entry)
            size, form = size or loaded.pixels_of(tile_id), "picture"
            corner = complex(sheet.tileoffset.x, sheet.tileoffset.y)
            corner -= _anchor(sheet.objectalignment, size)
            ids = (str(shape.gid & ID_BITS),) * (tilesets is self._tilesets)
            ids += (f"{sheet.name}:{tile_id}".casefold(),)
        points = box(corner, size)
        if outline := shape.polygon or shape.polyline:
            points, form = (
                [complex(at.x, at.y) for at in outline],
                "polygon" if shape.polygon else "line",
            )
        elif shape.rotation % 90 and form == "box":
            form = "polygon"
        turn, place = (
            cmath.rect(1, math.radians(shape.rotation)),
            complex(given.x, given.y) + offset,
        )
        placed = (place + point * turn for point in points)
        properties = Properties.of(entry.values | values)
        template = PurePosixPath(given.template or "").stem
        classes = present([shape.class_, shape.type]) or marks_of(entry)
        return Thing(
            f"object {given.id} of layer {path!r}",
            [self._in_cells(point) for point in placed],
            form,
            present([*classes, shape.name, *properties.kinds, template]),
            labels,
            present([image_name(entry), sheet.name if sheet else ""]),
            ids,
            properties,
            shape.name or "",
            str(given.id),
            tuple(str(each.value) for each in given.properties if each.type == "object"),
            is_ours=bool(sheet and sheet.name == OUR_TILESET),
        )

    def _in_cells(self, point: complex) -> complex:
        """Rounded, so that a quarter turn leaves no point a hair off the grid."""
        return complex(
            round(point.real / self._grid.real, 9), round(point.imag / self._grid.imag, 9)
        )

    def _template(self, name: str) -> tuple[Object, Tilesets]:
        if name not in self._templates:
            template = read_linked(self._folder, name, Template)
            listed = [template.tileset] if template.tileset else []
            tilesets = Tilesets(listed, (self._folder / name).parent, self._files)
            self._templates[name] = template.object, tilesets
        return self._templates[name]


def _anchor(alignment: str, size: complex) -> complex:
    """From a tile object's top left to its position: its bottom left, unless its tileset says."""
    alignment = alignment.replace("unspecified", "bottomleft")
    across = 0 if "left" in alignment else 1 if "right" in alignment else 0.5
    down = 0 if "top" in alignment else 1 if "bottom" in alignment else 0.5
    return complex(across * size.real, down * size.imag)
