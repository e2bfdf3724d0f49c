"""Turns a layer's or a chunk's stored data into tile ids, never unpacking more than it claims."""

import base64
import zlib
from xml.etree.ElementTree import Element

import numpy as np
import zstd  # type: ignore[import-untyped]
from numpy.typing import NDArray

from grovegym.errors import InputError
from grovegym.platformer.tiled.documents import Node, fields

GID = np.dtype("<u4")  # a global tile id, with its flip flags
ZLIB_OR_GZIP = zlib.MAX_WBITS | 32
ZSTD_MAGIC = b"\xb5\x2f\xfd"  # bytes 1 to 3 of every frame, in any version of the format


def unpack(holder: Node, storage: Node, columns: int, rows: int) -> NDArray[np.uint32]:
    """`holder` has the data, and `storage` names its encoding and compression."""
    try:
        gids = _decode(holder, storage, columns * rows)
    except (ValueError, TypeError, OverflowError, zlib.error, zstd.Error) as error:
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
        # This library takes no limit, but holds each frame to the size that its header gives.
        is_one_frame = packed.rfind(ZSTD_MAGIC) == 1
        if is_one_frame and _zstd_content_size(packed) == size:
            return bytes(zstd.decompress(packed))
    else:
        raise ValueError(f"unknown compression {compression!r}")
    raise ValueError(f"it does not unpack to {size // GID.itemsize} tiles")


def _zstd_content_size(frame: bytes) -> int:
    """From the frame header (RFC 8878, 3.1.1.1). Tiled always fills this optional field."""
    descriptor = int.from_bytes(frame[4:5])
    single_segment = descriptor >> 5 & 1
    start = 6 - single_segment + (0, 1, 2, 4)[descriptor & 3]
    length = (single_segment, 2, 4, 8)[descriptor >> 6]
    if not length:
        raise ValueError("its zstd header gives no size; save the map again in Tiled")
    return int.from_bytes(frame[start : start + length], "little") + (256 if length == 2 else 0)
