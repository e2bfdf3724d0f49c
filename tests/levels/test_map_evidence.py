"""Which of a map's words and shapes decide its ground and its harm."""

import pytest

from grovegym.platformer.importer.raw_map import Hints
from grovegym.platformer.importer.vocabulary import usual_meaning
from grovegym.platformer.text import format_rows
from grovegym.platformer.tiled.reader import read_tiled
from levels.tiled_maps import (
    MIRROR,
    at,
    collision,
    json_map,
    layer,
    object_layer,
    outline,
    polygon,
    properties,
    tile_layer,
    tileset,
)

FLOOR = "...... ...... ...... 111111"
PLAIN = "...... ...... ...... ######"


@pytest.fixture
def read(tmp_path):
    def make(*layers, tiles=(), more=()):
        path = json_map(tmp_path, *layers, width=6, tilesets=[tileset(8, tiles=[*tiles]), *more])
        level, reading = read_tiled(path, Hints())
        return " ".join(format_rows(level)), reading

    return make


@pytest.mark.parametrize("label", ["stopFire", "FireStarter", "NoDamage", "lavaProof"])
def test_words_that_only_mention_harm_do_none(label):
    assert usual_meaning(label) is None
    assert usual_meaning("fire_top 2").piece == "spikes"


@pytest.mark.parametrize(
    ("name", "mark"), [("Extras", "fire"), ("Decor", "spikes"), ("Extras", "lava_glow")]
)
def test_a_weak_word_harms_only_where_there_is_no_ground(read, name, mark):
    over = layer(name, "...... ...... ....2. 22....")
    rows, reading = read(layer("Collisions", FLOOR), over, tiles=[{"id": 1, "type": mark}])
    assert rows == "...... ...... ....^. ######"
    told = " ".join(reading.doubts())
    assert f"{mark!r} (1, from marked tiles in layer {name!r}): taken as spikes" in told
    assert f"{name!r} was taken as scenery, apart from marked tiles" in told


def test_a_layer_named_after_harm_may_be_the_collisions_picture(read):
    picture = layer("lava_cave", "...... ...... 2..... 222222")
    rows, reading = read(layer("Collisions", FLOOR), picture)
    assert rows == PLAIN
    assert "'lava_cave' was taken as scenery." in reading.assumed[0]


def test_or_the_picture_of_harm_that_the_ground_marks_itself(read):
    ground = layer("Ground", "...... ...... ...... 112211")
    surface = layer("lava", "...... ...... ..33.. ......")
    assert read(ground, surface, tiles=[{"id": 1, "type": "Hazard"}])[0].endswith("...... ##^^##")


def test_harm_that_takes_the_place_of_ground_is_told_with_its_source(read):
    rows, reading = read(layer("Ground", FLOOR), layer("Spikes", "...... ...... ...... ..22.."))
    assert rows.endswith("##^^##")
    assert "Ground gives way to spikes where 'Spikes' lies on it" in reading.doubts()[0]
    entry = {"word": "Spikes", "piece": "spikes", "count": 2}
    assert entry | {"source": "the name of layer 'Spikes'"} in reading.as_json()["read"]


@pytest.mark.parametrize(
    ("name", "holder", "row"),
    [("lava", "things", "..^..."), ("lava", "Walls", "..#..."), ("hero_death", "things", "......")],
)
def test_a_tilesets_name_only_fills_a_gap(read, name, holder, row):
    things = object_layer({"gid": 9, "x": 32, "y": 48}, name=holder)
    rows, _ = read(layer("Ground", FLOOR), things, more=[tileset(4, firstgid=9, name=name)])
    assert rows.split()[2] == row


def test_a_pictures_name_makes_a_solid_tile_harmful_only_if_it_ends_in_harm(read):
    tiles = [{"id": 1, "image": "lava_brick.png"}, {"id": 2, "image": "lavaTop.png"}]
    assert read(layer("Ground", "...... ...... ...... 112233"), tiles=tiles)[0].endswith("####^^")


@pytest.mark.parametrize(
    ("classes", "rows"),
    [
        (["Solid", "Platform"], "--.... ######"),
        (["", "Platform"], "--.... ######"),
        (["Platform", "Platform"], "##.... ######"),
        (["OneWay", "Platform"], "##.... ------"),
    ],
)
def test_a_platform_is_one_way_beside_other_solid_tiles(read, classes, rows):
    tiles = [{"id": number, "type": name} for number, name in enumerate(classes)]
    assert read(layer("Ground", "...... ...... 22.... 111111"), tiles=tiles)[0].endswith(rows)


@pytest.mark.parametrize(
    ("heights", "drawn"),
    [
        ({"LeftTop": 0, "RightTop": 16}, "/\\"),
        ({"left_height": "1.0", "right_height": "0"}, "\\/"),
        ({"leftY": 15, "rightY": 0}, "/\\"),
        ({"LeftTop": 0, "RightTop": 8}, "/\\"),
        ({"LeftTop": 8, "RightTop": 16}, "##"),
        ({"left_speed": 0, "right_speed": 16}, "##"),
    ],
)
def test_a_slope_by_the_heights_of_its_sides(read, heights, drawn):
    ground = tile_layer([[0] * 6, [0] * 6, [2, 2 + MIRROR, 0, 0, 0, 0], [1] * 6], "Ground")
    assert read(ground, tiles=[{"id": 1, **properties(**heights)}])[0].split()[2][:2] == drawn


def test_a_closed_polyline_is_a_shape_unless_the_hero_starts_inside(read):
    ramp = outline("polyline", (1, 3), (4, 0), (4, 3), (1, 3))
    shapes = object_layer(at(0, 3, 6), ramp, name="Collision")
    assert read(shapes)[0] == ".../.. ../#.. ./##.. ######"
    room = object_layer(outline("polyline", (0, 0), (6, 0), (6, 3), (0, 3), (0, 0)), name="Walls")
    assert read(room, object_layer(at(1, 2, name="start")))[0] == "...... ...... .P.... ######"


@pytest.mark.parametrize("points", [[(0, 16), (16, 0), (16, 16), (0, 16)], [(0, 16), (16, 0)]])
def test_a_tiles_polyline_is_a_slope_too(read, points):
    tiles = [{"id": 1, **collision({"polyline": polygon(*points)["polygon"]})}]
    assert (
        read(layer("Ground", "...... ...... 21.... 111111"), tiles=tiles)[0].split()[2] == "/#...."
    )


@pytest.mark.parametrize("names", [("Wall", "Ground"), ("Layer A", "Layer B")])
def test_a_layer_that_buries_the_markers_is_a_back_wall(read, names):
    back = layer(names[0], "...... 222222 222222 ......")
    things = object_layer(at(1, 2, name="Player"), at(4, 1, name="Coin"))
    assert read(back, layer(names[1], FLOOR), things)[0] == "...... ....*. .P.... ######"


def test_of_unnamed_layers_the_one_under_the_start_is_the_ground(read):
    clouds, start = layer("Layer A", "..22.. ...... ...... ......"), at(1, 2, name="Player")
    assert read(clouds, layer("Layer B", FLOOR), object_layer(start))[0].endswith(".P.... ######")
