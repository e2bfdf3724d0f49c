"""Turns a layer's or a chunk's stored data into tile ids, never unpacking more than it claims."""

import base64
import zlib
from xml.etree.ElementTree import Element

import numpy as np
import zstandard
from numpy.typing import NDArray

from grovegym.errors import InputError
from grovegym.platformer.tiled.documents import Node, fields

GID = np.dtype("<u4")  # a global tile id, with its flip flags
ZLIB_OR_GZIP = zlib.MAX_WBITS | 32


def unpack(holder: Node, storage: Node, columns: int, rows: int) -> NDArray[np.uint32]:
    """`holder` has the data, and `storage` names its encoding and compression."""
    try:
        gids = _decode(holder, storage, columns * rows)
    except (ValueError, TypeError, OverflowError, zlib.error, zstandard.ZstdError) as error:
        raise InputError(f"its tile data is damaged: {error!s:.100}") from None
    if gids.shape != (columns * rows,):
        raise InputError(f"its data holds {gids.size} tiles, not {columns} × {rows}")
    return gids.reshape(rows, columns)


def _decode(holder: Node, storage: Node, cells: int) -> NDArray[np.uint32]:
    encoding = fields(storage).get("encoding")
    data = (holder.text or "") if isinstance(holder, Element) else holder["data"]
    if encoding == "base64":
        compression = fields(storage).get("compression")
        packed = base64.b64decode(data)
        return np.frombuffer(_decompress(packed, compression, cells * GID.itemsize), GID)
    if encoding not in (None, "", "csv"):
        raise ValueError(f"unknown encoding {encoding!r}")
    if not isinstance(holder, Element):
        return np.array(data, GID)
    if encoding == "csv":
        if data.count(",") > cells:
            raise ValueError(f"it holds more than {cells} tiles")
        return np.array(data.strip().rstrip(",").split(","), GID)
    return np.array([tile.get("gid", "0") for tile in holder], GID)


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
