"""Which tiles are slopes, bricks and air."""

import pytest

from levels.tiled_maps import (
    DIAGONAL,
    FLIP,
    HEXAGONAL,
    HILL,
    MIRROR,
    chunk,
    chunked_layer,
    json_map,
    refusal,
    rows,
    tile_layer,
    tileset,
)


def test_tiles_are_solid_unless_the_tileset_has_three(tmp_path):
    assert rows(json_map(tmp_path, tile_layer(HILL), tilesets=[tileset(4)])) == [".##.", "####"]


def test_three_images_with_gaps_in_their_ids(tmp_path):
    images = tileset(tiles=[{"id": tile_id, "image": "a.png"} for tile_id in (0, 4, 7)])
    assert rows(json_map(tmp_path, tile_layer([[1, 5, 8]]), tilesets=[images])) == ["/#\\"]


def test_flips(tmp_path):
    grid = [[1 | MIRROR, 3 | MIRROR, 2 | FLIP | DIAGONAL, 1 | HEXAGONAL, MIRROR]]
    assert rows(json_map(tmp_path, tile_layer(grid))) == ["\\/#/."]


@pytest.mark.parametrize("flags", [FLIP, DIAGONAL, MIRROR | FLIP, MIRROR | DIAGONAL])
def test_other_flips_of_a_slope_are_refused_at_tileds_coordinates(tmp_path, flags):
    layer = chunked_layer(chunk(-16, 4, [[2, 2], [2, 3 | flags]]), name="hills")
    reason = refusal(json_map(tmp_path, layer, infinite=True))
    assert reason.startswith("layer 'hills', cell (-15, 5): a slope is flipped")


def marked(name, value):
    kind = "bool" if isinstance(value, bool) else "string"
    return {"properties": [{"name": name, "type": kind, "value": value}]}


@pytest.mark.parametrize(
    ("mark", "expected"),
    [
        ({"type": "Rising"}, "/"),
        ({"class": "falling"}, "\\"),
        ({"type": "air"}, "."),
        ({"type": "gem"}, "*"),
        (marked("slope", "\\"), "\\"),
        (marked("Kind", "BRICK"), "="),
        (marked("air", True), "."),
        ({"type": "ground"} | marked("slope", "rising"), "/"),
    ],
)
def test_a_mark_replaces_the_three_tile_convention(tmp_path, mark, expected):
    sets = [tileset(tiles=[{"id": 1, **mark}])]
    assert rows(json_map(tmp_path, tile_layer([[1, 2, 3]]), tilesets=sets)) == [f"#{expected}#"]


@pytest.mark.parametrize("mark", [marked("slope", "0_1"), marked("air", False), {"type": "moss"}])
def test_other_games_marks_leave_a_tile_solid(tmp_path, mark):
    sets = [tileset(8, tiles=[{"id": 0, **mark}])]
    assert rows(json_map(tmp_path, tile_layer([[1]]), tilesets=sets)) == ["#"]


def test_mistyped_slope(tmp_path):
    sets = [tileset(8, tiles=[{"id": 0, **marked("slope", "riseing")}])]
    assert "mean 'rising'?" in refusal(json_map(tmp_path, tile_layer([[1]]), tilesets=sets))


def test_slope_tiles(tmp_path):
    path = json_map(tmp_path, tile_layer([[10, 11, 14]]), tilesets=[tileset(8, firstgid=10)])
    assert rows(path, slope_tiles={"rising": [4], "falling": [0]}) == ["\\#/"]
    assert rows(json_map(tmp_path, tile_layer(HILL)), slope_tiles={}) == [".##.", "####"]


def test_slope_tiles_with_several_tilesets(tmp_path):
    sets = [tileset(8, name="grass"), tileset(8, name="rock", firstgid=9)]
    path = json_map(tmp_path, tile_layer([[1, 9]]), tilesets=sets)
    assert refusal(path, slope_tiles={"rising": [0]}).endswith("'grass:rising', 'rock:rising'")
    assert rows(path, slope_tiles={"rock:rising": [0]}) == ["#/"]
    only_rock = json_map(tmp_path, tile_layer([[9, 10]]), tilesets=sets)
    assert rows(only_rock, slope_tiles={"rising": [0]}) == ["/#"]


@pytest.mark.parametrize(
    ("option", "reason"),
    [
        ({"risng": [0]}, "did you mean 'rising'?"),
        ({"rising": [3]}, "has no tile 3"),
        ({"rising": [-1]}, "has no tile -1"),
        ({"rising": 0}, "must be a list"),
        ({"rising": [0], "falling": [0]}, "both rising and falling"),
        ({"rock:rising": [0]}, "use one of 'tiles:rising'"),
        ([0, 2], "must look like"),
    ],
)
def test_bad_slope_tiles(tmp_path, option, reason):
    assert reason in refusal(json_map(tmp_path, tile_layer(HILL)), slope_tiles=option)
