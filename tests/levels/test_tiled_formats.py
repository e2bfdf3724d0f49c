"""Maps as the versions of Tiled store them."""

import base64
import gzip
import json
import zlib

import numpy as np
import pytest
import zstandard

from grovegym.platformer.tiled.documents import Layer
from grovegym.platformer.tiled.unpacking import unpack
from levels.tiled_maps import (
    HILL,
    HILL_ROWS,
    chunk,
    chunked_layer,
    group,
    json_map,
    object_layer,
    refusal,
    rows,
    tile_layer,
    tileset,
    xml_layer,
    xml_map,
)

PACKERS = {"": bytes, "zlib": zlib.compress, "gzip": gzip.compress, "zstd": zstandard.compress}
EMPTY = [[0] * 4] * 2


def packed(grid, compression):
    return base64.b64encode(PACKERS[compression](np.array(grid, "<u4").tobytes())).decode()


@pytest.mark.parametrize("compression", PACKERS)
def test_base64(tmp_path, compression):
    data = packed(HILL, compression)
    stated = {"compression": compression} if compression else {}
    layer = tile_layer(HILL, data=data, encoding="base64", **stated)
    assert rows(json_map(tmp_path, layer)) == HILL_ROWS
    element = f'<data encoding="base64" compression="{compression}">\n  {data}\n </data>'
    assert rows(xml_map(tmp_path, xml_layer(element))) == HILL_ROWS


@pytest.mark.parametrize("size", [(1, 63), (1, 64), (20, 100), (256, 2048)])
def test_zstd_headers_of_every_length(tmp_path, size):
    grid = np.full(size, 2).tolist()
    layer = tile_layer(grid, data=packed(grid, "zstd"), encoding="base64", compression="zstd")
    assert rows(json_map(tmp_path, layer)) == ["#" * size[1]] * size[0]


def test_csv_and_one_element_per_tile(tmp_path):
    assert rows(json_map(tmp_path, tile_layer(HILL, encoding="csv"))) == HILL_ROWS
    assert rows(xml_map(tmp_path, xml_layer())) == HILL_ROWS
    tiles = "".join(f'<tile gid="{gid}"/>' if gid else "<tile/>" for row in HILL for gid in row)
    assert rows(xml_map(tmp_path, xml_layer(f"<data>{tiles}</data>"))) == HILL_ROWS


def test_byte_order_mark_crlf_and_upper_case(tmp_path):
    for path in json_map(tmp_path, tile_layer(HILL)), xml_map(tmp_path, xml_layer()):
        saved = tmp_path / f"SAVED{path.suffix.upper()}"
        saved.write_text("\n" + path.read_text(), encoding="utf-8-sig", newline="\r\n")
        assert rows(saved) == HILL_ROWS


def test_external_tilesets_of_the_other_format_with_any_first_gid(tmp_path):
    (tmp_path / "sets").mkdir()
    (tmp_path / "sets/a.tsx").write_text(
        '<tileset name="a" tilewidth="8" tileheight="8" tilecount="3" columns="3"/>'
    )
    (tmp_path / "sets/b.tsj").write_text(json.dumps(tileset()))
    layer = tile_layer([[0, 50, 52, 0], [51] * 4])
    unused = {"firstgid": 1, "source": ":/automap-tiles.tsx"}
    sets = [unused, {"firstgid": 50, "source": "sets/a.tsx"}]
    assert rows(json_map(tmp_path, layer, tilesets=sets)) == HILL_ROWS
    link = '<tileset firstgid="1" source="sets/b.tsj"/>'
    assert rows(xml_map(tmp_path, xml_layer(), link)) == HILL_ROWS


def test_old_tileset_without_a_tile_count(tmp_path):
    old = (
        '<tileset firstgid="1" name="t" tilewidth="16" tileheight="16" spacing="2" margin="1">'
        '<image source="t.png" width="54" height="18"/></tileset>'
    )
    assert rows(xml_map(tmp_path, xml_layer(), old)) == HILL_ROWS
    sizeless = old.replace(' width="54" height="18"', "")
    assert rows(xml_map(tmp_path, xml_layer(), sizeless)) == [".##.", "####"]


def test_tile_tables_from_before_tiled_1_2(tmp_path):
    old = tileset(9, tiles={"0": {"type": "brick"}}, tileproperties={"2": {"slope": "rising"}})
    assert rows(json_map(tmp_path, tile_layer(HILL), tilesets=[old])) == [".=/.", "####"]


def test_artwork_and_foreign_properties_are_passed_over(tmp_path):
    busy = """<tileset firstgid="1" name="t" tilewidth="16" tileheight="16" tilecount="3">
      <image format="png"><data encoding="base64">AAAA</data></image>
      <tile id="0"><properties>
        <property name="tint" type="color" value=""/>
        <property name="body" type="class" propertytype="Body"><properties/></property>
      </properties><objectgroup><object template="gone.tx"/></objectgroup></tile>
      <wangsets><wangset name="old" tile="-1"><wangtile tileid="0" wangid="0x10101010"/>
      </wangset></wangsets></tileset>"""
    body = '<imagelayer name="no image"/><objectgroup offsetx="3"><object/></objectgroup>'
    assert rows(xml_map(tmp_path, body + xml_layer(), busy)) == HILL_ROWS


def test_infinite_map_is_cut_to_its_ground_and_markers(tmp_path):
    layer = chunked_layer(chunk(-2, -2, [[0, 0], [0, 1]]), chunk(0, -2, [[0, 0], [2, 3]]))
    assert rows(json_map(tmp_path, layer, infinite=True)) == ["/#\\"]
    start = object_layer({"type": "start", "x": 8, "y": -40})
    assert rows(json_map(tmp_path, layer, start, infinite=True)) == [".P.", "...", "/#\\"]


def test_infinite_xml_map_with_an_empty_layer(tmp_path):
    data = (
        '<data encoding="base64" compression="zlib">'
        f'<chunk x="-16" y="-32" width="4" height="2">{packed(HILL, "zlib")}</chunk></data>'
    )
    body = xml_layer('<data encoding="csv"/>') + xml_layer(data)
    assert rows(xml_map(tmp_path, body, attributes='infinite="1"')) == HILL_ROWS


def test_ground_layer_is_the_one_with_tiles_or_the_one_named_so(tmp_path):
    scenery = tile_layer([[2] * 4] * 2, "trees")
    assert rows(json_map(tmp_path, tile_layer(EMPTY, "a"), tile_layer(HILL, "b"))) == HILL_ROWS
    assert rows(json_map(tmp_path, scenery, tile_layer(HILL, "Platforms"))) == HILL_ROWS
    classed = tile_layer(HILL, visible=False, **{"class": "Ground"})
    assert rows(json_map(tmp_path, scenery, classed)) == HILL_ROWS
    assert "unclear" in refusal(json_map(tmp_path, scenery, tile_layer(EMPTY, "ground")))


def test_layer_option(tmp_path):
    path = json_map(
        tmp_path,
        group("day", tile_layer([[1]], "isle"), group("far", tile_layer([[2]], "Hills"))),
        group("night", tile_layer([[3]], "isle"), tile_layer([[2, 2]], "isle")),
    )
    assert "'day/isle', 'day/far/Hills', 'night/isle', 'night/isle#2'" in refusal(path)
    assert rows(path, layer="hills") == ["#"]
    assert rows(path, layer="night/isle") == ["\\"]
    assert rows(path, layer="night/isle#2") == ["##"]
    assert refusal(path, layer="isle").startswith("several layers are called 'isle'")
    assert refusal(path, layer="day/ile").endswith("did you mean 'day/isle'?")


@pytest.mark.parametrize("spell", [float, str])
def test_whole_numbers_as_scripts_write_them(tmp_path, spell):
    sets = [tileset(tiles=[{"id": 0, "type": "brick"}])]
    gem = object_layer({"name": "gem", "gid": 1, "x": 0, "y": 16})
    path = json_map(tmp_path, tile_layer(HILL), gem, tilesets=sets)
    path.write_text(json.dumps(json.loads(path.read_text(), parse_int=spell)))
    assert rows(path) == ["*=#.", "####"]


@pytest.mark.parametrize(
    "pack",
    [
        zstandard.compress,
        zstandard.ZstdCompressor(write_content_size=False).compress,
        lambda data: zstandard.compress(data[:8]) + zstandard.compress(data[8:]),
    ],
)
def test_zstd_data_may_hold_any_bytes_in_any_frames(pack):
    gids = np.random.default_rng(0).integers(2**32, size=(2, 8), dtype=np.uint32)
    gids[1, 3] = 0xFD2FB528  # the magic number that starts a frame
    layer = {"data": base64.b64encode(pack(gids.tobytes())), "compression": "zstd"}
    assert np.array_equal(unpack(Layer(**layer, encoding="base64", width=8, height=2))[0], gids)
