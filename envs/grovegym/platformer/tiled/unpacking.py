"""Turns a layer's stored data into tile ids, never unpacking more than it claims."""

import base64
import zlib
from typing import Any

import numpy as np
import zstandard
from numpy.typing import NDArray

from grovegym.errors import InputError
from grovegym.platformer.layout import MAX_COLUMNS, MAX_ROWS, Cell, check_size
from grovegym.platformer.tiled.documents import Chunk, Layer

GID = np.dtype("<u4")  # a global tile id, with its flip flags
ZLIB_OR_GZIP = zlib.MAX_WBITS | 32


def chunks_of(layer: Layer) -> list[Chunk]:
    """A finite layer is one chunk. An empty layer of an infinite map has none."""
    if layer.chunks or layer.data is None:
        return layer.chunks
    whole = {"width": layer.width, "height": layer.height, "data": layer.data}
    return [Chunk.checked(whole, f"layer {layer.name!r}")]


def extent(chunks: list[Chunk]) -> tuple[Cell, int, int]:
    """The top left cell, the columns and the rows of the rectangle around the chunks."""
    left, top = min((c.x for c in chunks), default=0), min((c.y for c in chunks), default=0)
    columns = max((chunk.x + chunk.width - left for chunk in chunks), default=0)
    rows = max((chunk.y + chunk.height - top for chunk in chunks), default=0)
    check_size(columns, rows)
    if sum(chunk.width * chunk.height for chunk in chunks) > MAX_COLUMNS * MAX_ROWS:
        raise InputError("a layer's chunks overlap")
    return Cell(left, top), columns, rows


def unpack(layer: Layer) -> tuple[NDArray[np.uint32], Cell]:
    """The global tile ids, and where Tiled puts the top left one."""
    origin, columns, rows = extent(chunks := chunks_of(layer))
    gids = np.zeros((rows, columns), np.uint32)
    for chunk in chunks:
        try:
            data = _decode(chunk.data, layer, chunk.width * chunk.height)
        except (ValueError, TypeError, OverflowError, zlib.error, zstandard.ZstdError) as error:
            raise InputError(f"its tile data is damaged: {error!s:.100}") from None
        if data.shape != (chunk.width * chunk.height,):
            raise InputError(
                f"its data holds {data.size} tiles, not {chunk.width} × {chunk.height}"
            )
        place = gids[chunk.y - origin.row :, chunk.x - origin.column :]
        place[: chunk.height, : chunk.width] = data.reshape(chunk.height, chunk.width)
    return gids, origin


def _decode(data: Any, layer: Layer, cells: int) -> NDArray[np.uint32]:
    if layer.encoding == "base64":
        packed = base64.b64decode(data)
        return np.frombuffer(_decompress(packed, layer.compression, cells * GID.itemsize), GID)
    if layer.encoding not in (None, "", "csv"):
        raise ValueError(f"unknown encoding {layer.encoding!r}")
    if isinstance(data, str):
        if data.count(",") > cells:
            raise ValueError(f"it holds more than {cells} tiles")
        data = data.rstrip(",").split(",")
    return np.array(data, GID)


def _decompress(packed: bytes, compression: str | None, size: int) -> bytes:
    if not compression:
        return packed
    if compression in ("zlib", "gzip"):
        stream = zlib.decompressobj(ZLIB_OR_GZIP)
        data = stream.decompress(packed, size + 1)
        if stream.eof:
            return data
    elif compression == "zstd":
        with zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True) as frames:
            if len(data := frames.read(size + 1)) == size:
                return data
    else:
        raise ValueError(f"unknown compression {compression!r}")
    raise ValueError(f"it does not unpack to {size // GID.itemsize} tiles")
