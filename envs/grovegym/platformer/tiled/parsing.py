"""Hands tilesets, objects and properties to pytiled-parser, in the shape that it expects.

Its `parse_map` is of no use to us: it unpacks layers without a limit, demands fields that older
and newer versions of Tiled leave out, and can't mix XML templates with JSON maps. So we walk the
map, and give its parsers one part at a time, without the artwork, and with the gaps filled.
"""

from typing import Any
from xml.etree.ElementTree import Element

from pytiled_parser.parsers.json import tiled_object as json_object
from pytiled_parser.parsers.json import tileset as json_tileset
from pytiled_parser.parsers.tmx import tiled_object as xml_object
from pytiled_parser.parsers.tmx import tileset as xml_tileset
from pytiled_parser.tiled_object import TiledObject
from pytiled_parser.tileset import Tileset

from grovegym.platformer.tiled.documents import Node, child, children, fields, number

ENCODING = "utf-8"  # the parsers ask for one, though we leave them no file to open
TILESET_DEFAULTS = {"name": "", "columns": 0, "spacing": 0, "margin": 0}
OBJECT_DEFAULTS = {"name": "", "visible": 1} | dict.fromkeys(
    ["id", "x", "y", "width", "height", "rotation"], 0
)
TILESET_PARTS = {"tile", "tiles", "tileoffset"}
OBJECT_PARTS = {"polygon", "polyline", "text", "properties"}


def parse_tileset(node: Node) -> Tileset:
    if "tilecount" not in fields(node):  # before Tiled 0.13
        fields(node)["tilecount"] = _tiles_in_image(node)
    if not isinstance(node, Element):
        node["tiles"] = _tile_list(node)
    for tile in children(node, "tiles", "tile"):
        _trim(tile, {"properties"}, {})
        _keep_plain_properties(tile)
        _make_whole(tile, "id")
    _make_whole(node, "tilecount", "tilewidth", "tileheight")
    tileset = _trim(node, TILESET_PARTS, TILESET_DEFAULTS)
    if isinstance(tileset, Element):
        return xml_tileset.parse(tileset, 1, ENCODING)
    return json_tileset.parse(tileset, 1, ENCODING)


def parse_object(node: Node) -> TiledObject:
    """The object as it is written, without what its template adds."""
    fields(node).pop("template", None)
    shape = _trim(node, OBJECT_PARTS, OBJECT_DEFAULTS)
    _keep_plain_properties(shape)
    for key in ("x", "y", "width", "height", "rotation"):
        fields(shape)[key] = number(shape, key)
    if "gid" in fields(shape):
        _make_whole(shape, "gid")
    if isinstance(shape, Element):
        return xml_object.parse(shape, ENCODING)
    return json_object.parse(shape, ENCODING)


def _trim(node: Node, parts: set[str], defaults: dict[str, Any]) -> Any:
    """Drops every nested part but the given ones, and fills in the missing fields."""
    if isinstance(node, Element):
        node[:] = [element for element in node if element.tag in parts]
    else:
        for key in [key for key, value in node.items() if isinstance(value, list | dict)]:
            if key not in parts:
                del node[key]
    fields(node).update(defaults | fields(node))
    return node


def _make_whole(node: Node, *keys: str) -> None:
    """Scripts that generate maps may write 3 as 3.0 or "3"."""
    fields(node).update({key: int(number(node, key)) for key in keys})


def _keep_plain_properties(tile: Node) -> None:
    """Marks are text or true. Other types can trip the parser, as an unset colour does."""

    def is_plain(entry: Node) -> bool:
        return fields(entry).setdefault("type", "string") in ("string", "bool")

    if isinstance(tile, Element):
        for properties in tile:
            properties[:] = filter(is_plain, list(properties))
    elif isinstance(tile.get("properties"), list):
        tile["properties"] = list(filter(is_plain, tile["properties"]))


def _tile_list(tileset: dict[str, Any]) -> Any:
    """Before Tiled 1.2, JSON kept tiles and their properties in two tables keyed by id."""
    tiles = tileset.get("tiles") or {}
    if isinstance(tiles, list):
        return tiles
    properties = tileset.get("tileproperties", {})
    return [
        tiles.get(key, {}) | {"id": int(key), "properties": properties.get(key, {})}
        for key in tiles | properties
    ]


def _tiles_in_image(tileset: Node) -> int:
    """0 where the file doesn't give the size of the image."""
    image = child(tileset, "image")
    margin, spacing = number(tileset, "margin", 0), number(tileset, "spacing", 0)
    total = 1
    for side in ("width", "height"):
        pixels = (
            number(image, side, 0)
            if isinstance(image, Element)
            else number(tileset, f"image{side}", 0)
        )
        pitch = number(tileset, f"tile{side}") + spacing
        total *= max(0, int((pixels - margin + spacing) // pitch))
    return total
