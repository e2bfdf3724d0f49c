"""Seals: a comment near a file's end, with what we wrote it as and a digest of the rest.

A file with its seal intact is plainly ours, and nobody has edited it since.
"""

import hashlib
import struct
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import BinaryIO, NamedTuple

_CHUNK = 2**20  # bytes read at a time


class _Comment(NamedTuple):
    wrap: Callable[[bytes], bytes]
    trailer: int = 0  # how many of the file's bytes must stay last


def _png_chunk(text: bytes) -> bytes:
    body = b"tEXtComment\0" + text
    return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))


_COMMENTS = {
    ".toml": _Comment(lambda text: b"# %s\n" % text),
    ".svg": _Comment(lambda text: b"<!-- %s -->\n" % text),
    ".pdf": _Comment(lambda text: b"%% %s\n%%%%EOF\n" % text),
    ".png": _Comment(_png_chunk, trailer=12),
    ".gif": _Comment(lambda text: b"\x21\xfe%c%s\0" % (len(text), text), trailer=1),
    ".mp4": _Comment(lambda text: struct.pack(">I", 8 + len(text)) + b"free" + text),
}


def can_be_sealed(suffix: str) -> bool:
    return suffix.lower() in _COMMENTS


def seal(path: Path, kind: str) -> None:
    comment = _COMMENTS[path.suffix.lower()]
    with path.open("r+b") as file:
        length = path.stat().st_size - comment.trailer
        text = _text(kind, _digest(file, length))
        trailer = file.read()
        file.seek(length)
        file.write(comment.wrap(text) + trailer)


def is_sealed(path: Path, kind: str) -> bool:
    comment = _COMMENTS[path.suffix.lower()]
    seal_length = len(comment.wrap(_text(kind, hashlib.sha256().hexdigest())))
    with path.open("rb") as file:
        digest = _digest(file, path.stat().st_size - comment.trailer - seal_length)
        return file.read(seal_length) == comment.wrap(_text(kind, digest))


def _text(kind: str, digest: str) -> bytes:
    return f"Written by grovegym: {kind} {digest[:16]}".encode()


def _digest(file: BinaryIO, length: int) -> str:
    digest = hashlib.sha256()
    for start in range(0, length, _CHUNK):
        digest.update(file.read(min(_CHUNK, length - start)))
    return digest.hexdigest()
