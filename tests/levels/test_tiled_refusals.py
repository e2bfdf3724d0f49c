"""Maps that can't be levels, damaged files, and the limits."""

import base64
import json
import tracemalloc
import zlib

import pytest
import zstandard

from grovegym.errors import InputError
from grovegym.platformer.tiled import read_tiled_map
from grovegym.platformer.tiled.documents import MAX_FILE_BYTES
from levels.tiled_maps import (
    HILL,
    chunk,
    chunked_layer,
    damaged_copies,
    group,
    json_map,
    object_layer,
    refusal,
    tile_layer,
    tileset,
    xml_layer,
    xml_map,
)

LAYER = tile_layer(HILL)


@pytest.mark.parametrize(
    ("layers", "header", "reason"),
    [
        ([LAYER], {"orientation": "isometric"}, "the map is isometric"),
        ([LAYER], {"orientation": "hexagonal"}, "the map is hexagonal"),
        ([LAYER], {"orientation": "staggered"}, "the map is staggered"),
        ([object_layer()], {}, "no ground"),
        ([tile_layer([[0]])], {}, "no ground"),
        ([chunked_layer(), chunked_layer()], {"infinite": True}, "no ground"),
        ([tile_layer([[1]])], {"tilesets": [tileset(tiles=[{"id": 0, "type": "air"}])]}, "no gr"),
        ([LAYER], {"width": -4}, "width and height must be above 0, not -4"),
        ([LAYER], {"tileheight": 0}, "tileheight: should be greater than 0"),
        ([LAYER, object_layer({"x": float("nan")})], {}, "objects.0.x: should be a finite number"),
        ([LAYER | {"data": [1, 2]}], {}, "layer 'tiles': its data holds 2 tiles, not 4 × 2"),
        ([LAYER | {"data": [-1] * 8}], {}, "layer 'tiles': its tile data is damaged"),
        ([LAYER | {"data": "", "encoding": "base64", "compression": "xz"}], {}, "compression 'xz'"),
        ([LAYER], {"tilesets": []}, "cell (1, 0): this tile is in none of the map's tilesets"),
        ([tile_layer([[2, 99]])], {}, "cell (1, 0): this tile is not one of the three"),
        ([LAYER], {"tilesets": [{"firstgid": 1, "source": "gone.tsx"}]}, "gone.tsx' is missing"),
        ([LAYER, object_layer({"template": "gone.tx"})], {}, "gone.tx' is missing"),
        ([LAYER], {"width": 10**9}, "the limit is 4096 × 512"),
        ([LAYER | {"height": 10**9}], {}, "the limit is 4096 × 512"),
        (
            [chunked_layer(chunk(-(10**9), 0, HILL), chunk(10**9, 0, HILL))],
            {"infinite": True},
            "the limit is 4096 × 512",
        ),
        (
            [chunked_layer(chunk(0, 0, HILL)), object_layer({"name": "gem", "x": 1e12})],
            {"infinite": True},
            "the limit is 4096 × 512",
        ),
        ([group("g")] * 1001, {}, "more layers than the limit"),
    ],
)
def test_reasons(tmp_path, layers, header, reason):
    assert reason in refusal(json_map(tmp_path, *layers, **header))


@pytest.mark.parametrize(
    "content", [b"", b"[]", b'{"a": 1}', b"{", b"<map", b"<tileset/>", b"\xff\xfe", b"[" * 10**5]
)
def test_files_that_are_no_maps(tmp_path, content):
    (tmp_path / "map.json").write_bytes(content)
    assert refusal(tmp_path / "map.json").startswith("not ")


def test_missing_and_oversized_files(tmp_path):
    path = tmp_path / "map.tmx"
    assert refusal(path) == "No such file or directory"
    with path.open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    assert refusal(path) == "larger than the limit of 32 MB"


def test_xml_entities_read_no_other_file(tmp_path):
    (tmp_path / "cells").write_text("2,2,2,2,2,2,2,2")
    path = xml_map(tmp_path, xml_layer('<data encoding="csv">&cells;</data>'))
    entity = '<!DOCTYPE map [<!ENTITY cells SYSTEM "cells">]><map'
    path.write_text(path.read_text().replace("<map", entity))
    assert "undefined entity" in refusal(path)


@pytest.mark.parametrize(
    ("compression", "pack"),
    [
        ("zlib", zlib.compress),
        ("zstd", zstandard.compress),
        ("zstd", lambda bomb: zstandard.compress(bytes(32)) + zstandard.compress(bomb)),
    ],
)
def test_compression_bombs_stay_packed(tmp_path, compression, pack):
    data = base64.b64encode(pack(bytes(2 * MAX_FILE_BYTES))).decode()
    path = json_map(
        tmp_path, LAYER | {"data": data, "encoding": "base64", "compression": compression}
    )
    tracemalloc.start()
    try:
        assert "does not unpack to 8 tiles" in refusal(path)
        assert tracemalloc.get_traced_memory()[1] < 1.5 * MAX_FILE_BYTES  # reading takes 1.0
    finally:
        tracemalloc.stop()


def test_any_damaged_value_gives_a_level_or_a_one_line_error(tmp_path):
    mark = {"id": 0, "properties": [{"name": "slope", "type": "string", "value": "rising"}]}
    path = json_map(
        tmp_path,
        group("g", chunked_layer(chunk(0, 0, [[1, 2]]))),
        object_layer({"type": "start", "gid": 1, "x": 0, "y": 0, "width": 8, "height": 8}),
        infinite=True,
        tilesets=[tileset(tiles=[mark], tileoffset={"x": 0, "y": 0})],
    )
    refused = []
    for damaged in damaged_copies(json.loads(path.read_text())):
        path.write_text(json.dumps(damaged))
        try:
            assert read_tiled_map(path).tiles.any()
        except InputError as error:
            refused.append(str(error))
    assert len(refused) > 100
    assert all(message.startswith(f"{path}: ") and "\n" not in message for message in refused)
