"""A tile or an object is read where and how Tiled draws it: size, offset, flips and parallax."""

from itertools import product

import numpy as np
import pytest

from grovegym.platformer.pieces import Piece
from levels.tiled_maps import (
    DIAGONAL,
    FLIP,
    MIRROR,
    chunk,
    chunked_layer,
    collision,
    group,
    json_map,
    object_layer,
    polygon,
    read_both,
    rows,
    tile_layer,
    tileset,
)
from playing import CASES

BOX = {"width": 16, "height": 16}
FLOOR = tile_layer([[0] * 4] * 3 + [[1] * 4], "ground")
RISING = np.array([[0, 1], [1, 1]])  # which corners of a tile are solid
FLAGS = [sum(each) for each in product((0, DIAGONAL), (0, MIRROR), (0, FLIP))]


def drawn(folder, *layers, **tiles):
    """With tile 1 as plain ground, and a second tileset that starts at 9."""
    sets = [tileset(8), tileset(8, firstgid=9, name="more", **tiles)]
    return read_both(json_map(folder, *layers, tilesets=sets))


def with_tile(gid, column=1, row=2):
    grid = np.zeros((4, 4), int)
    grid[row, column] = gid
    return tile_layer(grid.tolist(), "ground")


def flipped(corners, flags):
    corners = corners.T if flags & DIAGONAL else corners
    return corners[:: -1 if flags & FLIP else 1, :: -1 if flags & MIRROR else 1]


def character(corners):
    return "#" if not corners[1].all() else "/" if corners[0, 1] else "\\"


def test_known_maps():
    plain = rows(CASES / "maps" / "plain.tmx")
    assert rows(CASES / "maps" / "render-size.tmx") == plain
    assert rows(CASES / "maps" / "parallax-group.tmx") == plain
    assert rows(CASES / "maps" / "tile-offset.tmx")[5::2] == plain[7::-7]
    assert rows(CASES / "maps" / "turned-slopes.tmx")[1] == "../\\..\\.."


def image(width, height, /, **part):
    return {
        "tiles": [{"id": 0, "image": "a.png", "imagewidth": width, "imageheight": height, **part}]
    }


@pytest.mark.parametrize(
    ("expected", "flags", "tiles"),
    [
        (".... .... .##. ....", 0, {"tilewidth": 32}),
        (".... .#.. .#.. ....", DIAGONAL, {"tilewidth": 32}),
        (".... .... .#.. ....", 0, {"tilewidth": 64, "tilerendersize": "grid"}),
        (".... .#.. .#.. ....", 0, image(1024, 1024, x=1, y=1, width=16, height=32)),
        (".... #... .... ....", MIRROR, {"tileoffset": {"x": -16, "y": -16}}),
        (".... .... .#.. ....", 0, {"tileoffset": {"x": 2, "y": -8}}),
        (".... .... ###. ....", 0, {"tilewidth": 48, "tileoffset": {"x": -16}}),
        (".... .... .#.. .#..", 0, {"tileheight": 48, "tileoffset": {"y": 32}}),
        (
            ".... .... ..#. ....",
            0,
            {"tilewidth": 64, "tilerendersize": "grid", "tileoffset": {"x": 64}},
        ),
    ],
)
def test_a_tile_covers_its_drawn_rectangle(tmp_path, expected, flags, tiles):
    assert drawn(tmp_path, with_tile(9 | flags), **tiles)[0] == expected.split()


def test_an_infinite_map_holds_what_is_drawn_outside_its_chunks(tmp_path):
    sets = [tileset(8, tileheight=32, tileoffset={"x": -32, "y": -16})]
    path = json_map(tmp_path, chunked_layer(chunk(0, 0, [[1, 1]])), tilesets=sets, infinite=True)
    level, reading = read_both(path)
    assert (level, reading["origin"]) == (["##", "##"], [-2, -2])


@pytest.mark.parametrize(
    ("expected", "size", "tiles"),
    [
        (".... .... #... ####", {}, image(64, 64, width=16, height=16)),
        ("..## ..## .... ####", {"width": 32, "height": 32}, {"tileoffset": {"x": 16, "y": -8}}),
        (".... .... .#.. ####", {"width": 48, "height": 16}, {"fillmode": "preserve-aspect-fit"}),
    ],
)
def test_a_tile_object_covers_its_drawn_rectangle(tmp_path, expected, size, tiles):
    walls = object_layer({"gid": 9, "y": 48, **size}, name="collision")
    assert drawn(tmp_path, FLOOR, walls, **tiles)[0] == expected.split()


@pytest.mark.parametrize(("turns", "flags"), list(product(range(4), FLAGS)))
def test_a_triangular_collision_shape_in_every_rotation_and_flip(tmp_path, turns, flags):
    triangle = polygon((8, -8), (8, 8), (-8, 8), x=8, y=8, rotation=90 * turns)
    level, reading = drawn(tmp_path, with_tile(9 | flags), tiles=[{"id": 0, **collision(triangle)}])
    assert level[2][1] == character(flipped(np.rot90(RISING, -turns), flags))
    assert ("cell (1, 2)" in " ".join(reading["assumed"])) == (level[2][1] == "#")


@pytest.mark.parametrize("flags", FLAGS)
def test_a_marked_slope_in_every_flip(tmp_path, flags):
    level, _ = drawn(tmp_path, with_tile(9 | flags), tiles=[{"id": 0, "type": "rising"}])
    if (expected := character(flipped(RISING, flags))) == "#":
        assert level.startswith("layer 'ground', cell (1, 2): a slope is flipped")
    else:
        assert level[2][1] == expected


@pytest.mark.parametrize("is_marked", [True, False])
@pytest.mark.parametrize(("turns", "flags"), list(product(range(4), FLAGS[:4])))
def test_a_slope_object_in_every_rotation_and_flip(tmp_path, turns, flags, is_marked):
    mark = {"type": "rising"} if is_marked else collision(polygon((16, 0), (16, 16), (0, 16)))
    slope = {"gid": 9 | flags, "x": 24, "y": 40, "rotation": 90 * turns, **BOX}
    tiles = {"tiles": [{"id": 0, **mark}], "objectalignment": "center"}
    level, _ = drawn(tmp_path, FLOOR, object_layer(slope, name="collision"), **tiles)
    expected = character(np.rot90(flipped(RISING, flags), -turns))
    if is_marked and expected == "#":
        assert level.startswith("object 1 of layer 'collision', cell (1, 2): a slope is flipped")
    else:
        assert level[2] == f".{expected}.."


def test_a_slope_that_is_several_cells_large(tmp_path):
    tiles = {"tiles": [{"id": 0, "type": "rising"}], "tilewidth": 32, "tileheight": 32}
    assert drawn(tmp_path, with_tile(9 | MIRROR), **tiles)[0][1:3] == [".\\..", ".#\\."]
    box = {"type": "rising", "x": 16, "y": 16, "width": 32, "height": 32}
    assert drawn(tmp_path, FLOOR, object_layer(box))[0][1:3] == ["../.", "./#."]


@pytest.mark.parametrize("shape", [{"x": 3, "y": -3}, {"gid": 1, "x": -3, "y": 3}])
def test_a_slanted_rectangle_covers_less_than_the_box_around_it(tmp_path, shape):
    beam = {"width": 68, "height": 8, "rotation": 45, **shape}
    level, _ = drawn(tmp_path, FLOOR, object_layer(beam, name="spikes"))
    assert level == ["^...", ".^..", "..^.", "####"]


def test_a_rotation_that_takes_a_collision_shape_off_its_tile_is_passed_over(tmp_path):
    shape = collision(polygon((0, 0), (-16, 16), (0, 16), x=16, rotation=90))
    assert drawn(tmp_path, with_tile(9), tiles=[{"id": 0, **shape}])[0][2] == "./.."


SCENERY = [
    with_tile(1) | {"name": "walls"},
    with_tile(1) | {"name": "spikes"},
    with_tile(9) | {"name": "more"},
    object_layer({"x": 16, "y": 32, **BOX}, name="collision"),
    object_layer({"x": 16, "y": 32, "type": "gem", **BOX}),
]


@pytest.mark.parametrize("axis", ["parallaxx", "parallaxy"])
@pytest.mark.parametrize("layer", SCENERY)
def test_parallax_makes_any_layer_scenery(tmp_path, layer, axis):
    def cell(far):
        level, reading = drawn(tmp_path, far, FLOOR, tiles=[{"id": 0, "type": "spikes"}])
        assert level[2][1] != "." or reading["ignored"] or "scenery" in str(reading["assumed"])
        return level[2][1]

    assert cell(layer | {axis: 0.5}) == cell(group("a", group("b", layer), **{axis: 0})) == "."
    assert cell(group("a", layer | {axis: 2}, **{axis: 0.5})) == cell(layer) != "."


def test_parallax_that_every_layer_shares_or_that_the_user_overrules(tmp_path):
    assert drawn(tmp_path, group("all", FLOOR, SCENERY[4], parallaxy=0.9))[0][2:] == [
        ".*..",
        "####",
    ]
    path = json_map(tmp_path, FLOOR, SCENERY[0] | {"parallaxx": 0.5}, tilesets=[tileset(8)])
    assert read_both(path, pieces={"walls": Piece.SOLID})[0][2] == ".#.."
