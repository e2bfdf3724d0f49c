"""A map's layers, taken out of their groups, and the cells of a tile layer."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from grovegym.errors import InputError
from grovegym.platformer.layout import MAX_COLUMNS, MAX_ROWS, Cell, check_size
from grovegym.platformer.tiled.documents import Node, children, count, fields, number
from grovegym.platformer.tiled.unpacking import unpack

MAX_LAYERS = 1000
TILE_LAYER_KINDS = ("tilelayer", "layer")  # in JSON, in XML


class Chunk(NamedTuple):
    """A rectangle of tiles, still packed. A finite layer is one chunk."""

    holder: Node
    column: int
    row: int
    columns: int
    rows: int


@dataclass(frozen=True)
class Layer:
    node: Node
    kind: str
    name: str
    path: str  # group/name, unique among the map's tile layers
    offset: complex  # x + yj in pixels, with that of its groups

    @property
    def storage(self) -> Node:
        data = self.node.find("data") if isinstance(self.node, Element) else self.node
        if data is None:
            raise KeyError("data")
        return data

    def chunks(self) -> list[Chunk]:
        """Where the layer's tiles lie, once that is known to be within the limit."""
        chunks = [
            Chunk(
                node,
                int(number(node, "x")),
                int(number(node, "y")),
                count(node, "width"),
                count(node, "height"),
            )
            for node in children(self.storage, "chunks", "chunk")
        ]
        if not chunks and _holds_data(self.storage):
            columns, rows = count(self.node, "width"), count(self.node, "height")
            chunks = [Chunk(self.storage, 0, 0, columns, rows)]
        if chunks:
            check_size(*_extent(chunks)[1])
        if cell_count(chunks) > MAX_COLUMNS * MAX_ROWS:
            raise InputError(f"the chunks of layer {self.path!r} overlap")
        return chunks

    def cells(self) -> tuple[NDArray[np.uint32], Cell]:
        """The global tile ids, and where Tiled puts the top left one."""
        chunks = self.chunks()
        if not chunks:
            return np.zeros((0, 0), np.uint32), Cell(0, 0)
        origin, (columns, rows) = _extent(chunks)
        gids = np.zeros((rows, columns), np.uint32)
        for chunk in chunks:
            try:
                data = unpack(chunk.holder, self.storage, chunk.columns, chunk.rows)
            except InputError as error:
                raise InputError(f"layer {self.path!r}: {error}") from None
            top, left = chunk.row - origin.row, chunk.column - origin.column
            gids[top : top + chunk.rows, left : left + chunk.columns] = data
        return gids, origin


def list_layers(document: Node) -> tuple[list[Layer], list[Layer]]:
    """The tile layers and the object layers, hidden ones too."""
    tile_layers, object_layers = [], []
    seen: Counter[str] = Counter()
    for index, layer in enumerate(_walk(document, "", 0j)):
        if index == MAX_LAYERS:
            raise InputError(f"more layers than the limit of {MAX_LAYERS:,}")
        if layer.kind in TILE_LAYER_KINDS:
            seen[layer.path] += 1
            suffix = f"#{seen[layer.path]}" if seen[layer.path] > 1 else ""
            tile_layers.append(replace(layer, path=layer.path + suffix))
        elif layer.kind == "objectgroup":
            object_layers.append(layer)
    return tile_layers, object_layers


def cell_count(chunks: list[Chunk]) -> int:
    return sum(chunk.columns * chunk.rows for chunk in chunks)


def _walk(group: Node, prefix: str, group_offset: complex) -> Iterator[Layer]:
    for node in children(group, "layers", "layer", "objectgroup", "group"):
        kind = node.tag if isinstance(node, Element) else node["type"]
        name = str(fields(node).get("name", ""))
        offset = group_offset + complex(number(node, "offsetx", 0), number(node, "offsety", 0))
        yield Layer(node, kind, name, prefix + name, offset)
        if kind == "group":
            yield from _walk(node, f"{prefix}{name}/", offset)


def _holds_data(storage: Node) -> bool:
    """An empty layer of an infinite map has neither chunks nor data."""
    if isinstance(storage, Element):
        return bool(len(storage) or (storage.text or "").strip())
    return "chunks" not in storage


def _extent(chunks: list[Chunk]) -> tuple[Cell, tuple[int, int]]:
    left = min(chunk.column for chunk in chunks)
    top = min(chunk.row for chunk in chunks)
    right = max(chunk.column + chunk.columns for chunk in chunks)
    bottom = max(chunk.row + chunk.rows for chunk in chunks)
    return Cell(left, top), (right - left, bottom - top)
