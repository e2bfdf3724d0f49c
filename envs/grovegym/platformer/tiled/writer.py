"""Writes a level as a Tiled map, ready to edit."""

import itertools
import json
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from numpy.typing import NDArray

from grovegym.errors import InputError
from grovegym.files import replacing, write_text
from grovegym.platformer.layout import Layout
from grovegym.platformer.tiled.marks import TILE_WORDS, Marker
from grovegym.platformer.tiled.tileset_image import TILE_CLASSES, TILE_PIXELS, draw_tileset

TILED_SUFFIXES = (".tmj", ".json", ".tmx")
IMAGE_STEM = "grovegym-tiles"
GIDS = {name: tile_id + 1 for tile_id, name in enumerate(TILE_CLASSES)}
TILE_SIZE = {"tilewidth": TILE_PIXELS, "tileheight": TILE_PIXELS}
IMAGE_WIDTH = TILE_PIXELS * len(TILE_CLASSES)

Fields = dict[str, Any]
TILESET: Fields = TILE_SIZE | {
    "firstgid": 1,
    "name": "grovegym",
    "tilecount": len(TILE_CLASSES),
    "columns": len(TILE_CLASSES),
    "margin": 0,
    "spacing": 0,
}
TILES: list[Fields] = [{"id": tile_id, "type": name} for tile_id, name in enumerate(TILE_CLASSES)]
GROUND_LAYER: Fields = {"id": 1, "name": "ground"}
MARKER_LAYER: Fields = {"id": 2, "name": "markers"}


def write_tiled_map(layout: Layout, path: Path) -> None:
    """The suffix picks JSON or XML. The tileset's image goes in the same folder."""
    suffix = path.suffix.lower()
    if suffix not in TILED_SUFFIXES:
        raise InputError(f"{path}: a Tiled map's name ends in {', '.join(TILED_SUFFIXES)}")
    gids = np.zeros(layout.tiles.shape, np.uint8)
    for name in TILE_WORDS.keys() & GIDS.keys():
        gids[layout.tiles == TILE_WORDS[name]] = GIDS[name]
    objects = _objects(layout)
    size = {"width": layout.columns, "height": layout.rows}
    header = {
        "version": "1.10",
        "tiledversion": "1.10.2",  # whose format this follows; some loaders demand the field
        "orientation": "orthogonal",
        "renderorder": "right-down",
        **size,
        **TILE_SIZE,
        "backgroundcolor": "#bfe6ff",
        "nextlayerid": 3,
        "nextobjectid": len(objects) + 1,
    }
    try:
        image = _provide_image(path.parent)
    except (InputError, OSError) as error:
        raise InputError(f"{path}: {error}") from None
    format_map = _format_xml if suffix == ".tmx" else _format_json
    write_text(path, format_map(header, image, GROUND_LAYER | size, gids, objects) + "\n")


def _objects(layout: Layout) -> list[Fields]:
    """Tile objects, which show their picture in the editor and stand on their bottom left."""
    markers = [
        *((Marker.START, cell) for cell in [layout.start] if cell),
        *((Marker.GOAL, cell) for cell in [layout.flag] if cell),
        *((Marker.GEM, cell) for cell in layout.gems),
        *((Marker.BEETLE, cell) for cell in layout.beetles),
    ]
    return [
        {
            "id": number,
            "type": marker.value,
            "gid": GIDS[marker],
            "x": int(cell.column) * TILE_PIXELS,
            "y": (int(cell.row) + 1) * TILE_PIXELS,
            "width": TILE_PIXELS,
            "height": TILE_PIXELS,
        }
        for number, (marker, cell) in enumerate(markers, 1)
    ]


def _provide_image(folder: Path) -> str:
    """The name of our image in the folder. A different file of that name is left as it is."""
    image = draw_tileset()
    path, numbers = folder / f"{IMAGE_STEM}.png", itertools.count(2)
    while path.exists():
        if path.is_file() and path.stat().st_size == len(image) and path.read_bytes() == image:
            return path.name
        path = folder / f"{IMAGE_STEM}-{next(numbers)}.png"
    with replacing(path) as draft:
        draft.write_bytes(image)
    return path.name


def _format_json(
    header: Fields, image: str, ground: Fields, gids: NDArray[np.uint8], objects: list[Fields]
) -> str:
    shown = {"x": 0, "y": 0, "opacity": 1, "visible": True}
    picture = {"image": image, "imagewidth": IMAGE_WIDTH, "imageheight": TILE_PIXELS}
    complete = [entry | {"name": "", "rotation": 0, "visible": True} for entry in objects]
    layers = [
        ground | shown | {"type": "tilelayer", "data": gids.ravel().tolist()},
        MARKER_LAYER | shown | {"type": "objectgroup", "draworder": "topdown", "objects": complete},
    ]
    tileset = TILESET | picture | {"tiles": TILES}
    return json.dumps(
        {"type": "map", **header, "infinite": False, "tilesets": [tileset], "layers": layers}
    )


def _format_xml(
    header: Fields, image: str, ground: Fields, gids: NDArray[np.uint8], objects: list[Fields]
) -> str:
    def text(values: Fields) -> dict[str, str]:
        return {key: str(value) for key, value in values.items()}

    root = Element("map", text(header), infinite="0")
    tileset = SubElement(root, "tileset", text(TILESET))
    SubElement(tileset, "image", source=image, width=str(IMAGE_WIDTH), height=str(TILE_PIXELS))
    tileset.extend([Element("tile", text(tile)) for tile in TILES])
    data = SubElement(SubElement(root, "layer", text(ground)), "data", encoding="csv")
    data.text = "\n" + ",\n".join(",".join(map(str, row.tolist())) for row in gids) + "\n"
    markers = SubElement(root, "objectgroup", text(MARKER_LAYER))
    markers.extend([Element("object", text(entry)) for entry in objects])
    ElementTree.indent(root, " ")
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, "unicode")
