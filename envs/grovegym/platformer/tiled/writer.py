"""Writes a level as a Tiled map that is ready to edit, and draws the tileset for it."""

import io
import itertools
import json
import zlib
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np
import png  # type: ignore[import-untyped]
from numpy.typing import NDArray

from grovegym.errors import InputError
from grovegym.files import replacing, write_text
from grovegym.platformer.importer.vocabulary import piece_named
from grovegym.platformer.layout import Cell, Layout
from grovegym.platformer.pieces import TILE_OF
from grovegym.platformer.tiled.tilesets import OUR_TILESET

TILE_PIXELS = 32
# A tile's id is its place here. Exported maps rely on these, so a new piece comes last.
_FIRST = "rising,ground,falling,brick,start,goal,gem,beetle,spikes,one-way,spring,door,ladder,key"
TILE_CLASSES = [*_FIRST.split(","), "checkpoint", "moving platform", "wasp"]
TILE_CLASSES += [str(piece) for piece in TILE_OF if piece not in map(piece_named, TILE_CLASSES)]

EARTH, GRASS, CLAY, MORTAR = "8a5a36", "5cb046", "c8693c", "7a3e22"
HERO, POLE, CLOTH, CRYSTAL, SHELL, INK = "f2a03d", "9aa0a6", "e5484d", "3cc8e6", "7b4bb7", "22252a"
PLANK, OAK, BRASS, RAFT = "e3b778", "2b4c9b", "f5c400", "19b5a5"
TILED_SUFFIXES = (".tmj", ".json", ".tmx")
IMAGE_STEM = "grovegym-tiles"
GIDS = {name: tile_id + 1 for tile_id, name in enumerate(TILE_CLASSES)}
TILE_SIZE = {"tilewidth": TILE_PIXELS, "tileheight": TILE_PIXELS}
IMAGE_WIDTH = TILE_PIXELS * len(TILE_CLASSES)

Fields = dict[str, Any]
TILESET: Fields = TILE_SIZE | {
    "firstgid": 1,
    "name": OUR_TILESET,
    "tilecount": len(TILE_CLASSES),
    "columns": len(TILE_CLASSES),
    "margin": 0,
    "spacing": 0,
}
TILES: list[Fields] = [{"id": tile_id, "type": name} for tile_id, name in enumerate(TILE_CLASSES)]
GROUND_LAYER: Fields = {"id": 1, "name": "ground"}
MARKER_LAYER: Fields = {"id": 2, "name": "markers"}


def _draw_tileset() -> bytes:
    """A PNG with one tile for each of TILE_CLASSES, in a row. One with no strokes is a square."""
    y, x = np.mgrid[:TILE_PIXELS, :TILE_PIXELS]
    mirrored_x = TILE_PIXELS - 1 - x

    def box(left: int, top: int, right: int, bottom: int) -> NDArray[np.bool_]:
        return np.asarray((left <= x) & (x < right) & (top <= y) & (y < bottom))

    def hill(surface: NDArray[np.int64]) -> list[tuple[str, NDArray[np.bool_]]]:
        return [(GRASS, y >= surface), (EARTH, y >= surface + 6)]

    wasp = np.hypot((x - 15.5) / 12, (y - 15.5) / 9) < 1
    bow = abs(np.hypot(x - 8, y - 16) - 5) < 2
    strokes = {
        "rising": hill(mirrored_x),
        "ground": [(EARTH, y >= 0)],
        "falling": hill(x),
        "brick": [(CLAY, y >= 0), (MORTAR, (y % 16 < 2) | ((x + y // 16 * 16) % 32 < 2))],
        "start": [(HERO, box(6, 4, 26, 32)), (INK, box(15, 10, 18, 15) | box(21, 10, 24, 15))],
        "goal": [(CLOTH, (x >= 9) & (x + 3 * abs(y - 8) < 30)), (POLE, box(6, 0, 9, 32))],
        "gem": [(CRYSTAL, abs(x - 15.5) / 9 + abs(y - 15.5) / 12 <= 1)],
        "beetle": [(SHELL, np.hypot(x - 15.5, y - 31) < 14), (INK, box(6, 24, 9, 27))],
        "spikes": [(POLE, y >= 12 + 4 * abs(x % 11 - 5))],
        "one-way": [(PLANK, y < 8), (MORTAR, box(0, 8, 32, 10))],
        "spring": [(INK, box(10, 22, 22, 32) & (y % 4 < 2)), (HERO, box(3, 16, 29, 22))],
        "door": [(OAK, y >= 0), (BRASS, (np.hypot(x - 15.5, y - 12) < 4) | box(14, 14, 18, 23))],
        "ladder": [(CLAY, box(3, 0, 29, 32) & ((abs(x - 15.5) > 9) | (y % 16 < 4)))],
        "key": [(BRASS, bow | box(13, 14, 30, 18) | box(23, 18, 30, 23))],
        "checkpoint": [(POLE, box(14, 12, 18, 32)), (CRYSTAL, np.hypot(x - 15.5, y - 8) < 7)],
        "moving platform": [(RAFT, y < 12)],
        "wasp": [(BRASS, wasp), (INK, wasp & (x % 8 < 3))],
    }
    tiles = np.zeros((len(TILE_CLASSES), TILE_PIXELS, TILE_PIXELS, 4), np.uint8)
    for tile, name in zip(tiles, TILE_CLASSES, strict=True):
        plain = [(INK, y >= 0), (f"{zlib.crc32(name.encode()) >> 8:06x}", box(2, 2, 30, 30))]
        for colour, mask in strokes.get(name, plain):
            tile[mask] = [*bytes.fromhex(colour), 255]
    file = io.BytesIO()
    png.from_array(np.concatenate(tiles, axis=1).reshape(TILE_PIXELS, -1), "RGBA").write(file)
    return file.getvalue()


def write_tiled_map(layout: Layout, path: Path) -> None:
    """The suffix picks JSON or XML. The tileset's image goes in the same folder."""
    suffix = path.suffix.lower()
    if suffix not in TILED_SUFFIXES:
        raise InputError(f"{path}: a Tiled map's name ends in {', '.join(TILED_SUFFIXES)}")
    gids = np.zeros(layout.tiles.shape, np.uint8)
    for name, gid in GIDS.items():
        if (piece := piece_named(name)) in TILE_OF:
            gids[layout.tiles == TILE_OF[piece]] = gid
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
    objects: list[Fields] = []

    def add(name: str, cell: Cell, width: int = 1) -> Fields:
        x, y = int(cell.column) * TILE_PIXELS, (int(cell.row) + 1) * TILE_PIXELS
        size = {"width": width * TILE_PIXELS, "height": TILE_PIXELS}
        objects.append(
            {"id": len(objects) + 1, "type": name, "gid": GIDS[name], "x": x, "y": y} | size
        )
        return objects[-1]

    markers = {"start": [layout.start], "goal": [layout.flag]}
    for name, cells in {**markers, "gem": layout.gems, "beetle": layout.beetles}.items():
        for cell in filter(None, cells):
            add(name, cell)
    for cell, width, is_wasp, track in layout.movers:
        mover = add("wasp" if is_wasp else "moving platform", cell, width)
        if len(track) > 1:
            number = len(objects) + 1
            mover["properties"] = [{"name": "track", "type": "object", "value": number}]
            middle = {"x": mover["x"] + mover["width"] // 2, "y": mover["y"] - TILE_PIXELS // 2}
            points = [{"x": x * TILE_PIXELS, "y": y * TILE_PIXELS} for x, y in track]
            line = {"id": number, "type": "track", "width": 0, "height": 0, "polyline": points}
            objects.append(line | middle)
    return objects


def _provide_image(folder: Path) -> str:
    """The name of our image in the folder. A different file of that name is left as it is."""
    image = _draw_tileset()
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
    for entry in objects:
        plain = {key: value for key, value in entry.items() if not isinstance(value, list)}
        element = SubElement(markers, "object", text(plain))
        for each in entry.get("properties", []):
            SubElement(SubElement(element, "properties"), "property", text(each))
        if points := entry.get("polyline"):
            SubElement(element, "polyline", points=" ".join(f"{p['x']},{p['y']}" for p in points))
    ElementTree.indent(root, " ")
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, "unicode")
