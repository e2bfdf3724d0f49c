"""Finds the objects that mark something, and the space that each takes up."""

import cmath
import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pytiled_parser import tiled_object
from pytiled_parser.tiled_object import TiledObject
from pytiled_parser.tileset import Tileset

from grovegym.errors import InputError
from grovegym.platformer.tiled.documents import (
    MAX_PARTS,
    child,
    children,
    fields,
    read_linked_document,
)
from grovegym.platformer.tiled.layers import Layer
from grovegym.platformer.tiled.marks import BORROWED_WORDS, MARKER_WORDS, Marker, stated_kind, word
from grovegym.platformer.tiled.parsing import parse_object
from grovegym.platformer.tiled.tilesets import Tilesets

# Points are complex numbers, x + yj, with y pointing down.


@dataclass(frozen=True)
class MarkedObject:
    marker: Marker
    borrowed: bool  # marked with one of BORROWED_WORDS
    label: str  # how a message names it
    outline: list[complex]  # pixels


class Source(NamedTuple):
    """An object or its template, with the tilesets that its tile id counts in."""

    shape: TiledObject
    tilesets: Tilesets


def find_marked_objects(
    layers: list[Layer], tilesets: Tilesets, folder: Path, tileset_files: dict[Path, Tileset]
) -> list[MarkedObject]:
    nodes = [
        (node, layer) for layer in layers for node in children(layer.node, "objects", "object")
    ]
    if len(nodes) > MAX_PARTS:
        raise InputError(f"more objects than the limit of {MAX_PARTS:,}")
    templates: dict[str, Source] = {}
    marked = []
    for node, layer in nodes:
        template = fields(node).get("template")
        if template and template not in templates:
            templates[template] = _read_template(folder / template, tileset_files)
        states_rotation = "rotation" in fields(node)
        sources = [Source(parse_object(node), tilesets)]
        if template:
            sources.append(templates[template])
        rotation = sources[0 if states_rotation else -1].shape.rotation
        if found := _marked_object(sources, rotation, layer):
            marked.append(found)
    return marked


def _read_template(path: Path, tileset_files: dict[Path, Tileset]) -> Source:
    document = read_linked_document(path, "template")
    shape, tileset = child(document, "object"), child(document, "tileset")
    if shape is None:
        raise InputError(f"its template {path.name!r} holds no object")
    tilesets = Tilesets([] if tileset is None else [tileset], path.parent, tileset_files)
    return Source(parse_object(shape), tilesets)


def _marked_object(sources: list[Source], rotation: float, layer: Layer) -> MarkedObject | None:
    """What an object leaves out comes from its template, and then from its tile."""
    shapes = [source.shape for source in sources]
    if any(isinstance(shape, tiled_object.Text) for shape in shapes):
        return None
    tileset, tile = None, None
    for shape, tilesets in sources:
        if isinstance(shape, tiled_object.Tile) and tileset is None:
            tileset, tile_id = tilesets.locate(shape.gid)
            tile = (tileset.tiles or {}).get(tile_id)
    classes = [shape.class_ for shape in shapes] + [tile.class_ or "" if tile else ""]
    names = [shape.name for shape in shapes]
    kinds = [stated_kind(each.properties) for each in [*shapes, tile] if each]
    for labels in (classes, names, kinds):
        label = word(next(filter(None, labels), ""))
        if marker := MARKER_WORDS.get(label) or BORROWED_WORDS.get(label):
            anchor = complex(*shapes[0].coordinates) + layer.offset
            turn = cmath.rect(1, math.radians(rotation))
            return MarkedObject(
                marker,
                label in BORROWED_WORDS,
                f"object {shapes[0].id} of layer {layer.path!r}",
                [anchor + point * turn for point in _outline(shapes, tileset)],
            )
    return None


def _outline(shapes: list[TiledObject], tileset: Tileset | None) -> list[complex]:
    """Relative to the object's position, before its rotation."""
    for shape in shapes:
        if isinstance(shape, tiled_object.Polygon | tiled_object.Polyline):
            return [complex(*point) for point in shape.points]
    unstated = (tileset.tile_width, tileset.tile_height) if tileset else (0, 0)
    width, height = next((shape.size for shape in shapes if any(shape.size)), unstated)
    corner = _tile_corner(tileset, width, height) if tileset else 0j
    return [corner + complex(x, y) for x in (0, width) for y in (0, height)]


def _tile_corner(tileset: Tileset, width: float, height: float) -> complex:
    """The top left of a tile object, whose position is its bottom left unless its tileset says."""
    alignment = tileset.alignment
    if alignment is None or alignment == "unspecified":
        alignment = "bottomleft"
    x = 0 if "left" in alignment else width if "right" in alignment else width / 2
    y = 0 if "top" in alignment else height if "bottom" in alignment else height / 2
    return complex(*(tileset.tile_offset or (0, 0))) - complex(x, y)
