"""Draws the tileset that comes with an exported map."""

import io
import zlib

import numpy as np
import png  # type: ignore[import-untyped]
from numpy.typing import NDArray

from grovegym.platformer.importer.vocabulary import piece_named
from grovegym.platformer.pieces import TILE_OF

TILE_PIXELS = 32
# A tile's id is its place here. Exported maps rely on these, so a new piece comes last.
_FIRST = "rising,ground,falling,brick,start,goal,gem,beetle,spikes,one-way,spring,door,ladder,key"
TILE_CLASSES = [*_FIRST.split(","), "checkpoint", "moving platform", "wasp"]
TILE_CLASSES += [str(piece) for piece in TILE_OF if piece not in map(piece_named, TILE_CLASSES)]

EARTH, GRASS, CLAY, MORTAR = "8a5a36", "5cb046", "c8693c", "7a3e22"
HERO, POLE, CLOTH, CRYSTAL, SHELL, INK = "f2a03d", "9aa0a6", "e5484d", "3cc8e6", "7b4bb7", "22252a"
PLANK, OAK, BRASS, RAFT = "e3b778", "2b4c9b", "f5c400", "19b5a5"


def draw_tileset() -> bytes:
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
