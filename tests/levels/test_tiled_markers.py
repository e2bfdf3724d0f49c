"""Objects as the start, the goal, gems and beetles."""

import json

import pytest

from grovegym.platformer.tiled import read_tiled_map
from levels.tiled_maps import (
    FLOOR,
    MIRROR,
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

SOLID = [[2] * 4] * 4
TILE = {"gid": 1, "width": 16, "height": 16}


def map_with(folder, *objects, grid=FLOOR, **extra):
    return json_map(folder, tile_layer(grid), object_layer(*objects), **extra)


@pytest.mark.parametrize(
    ("shape", "cell"),
    [
        ({"point": True, "x": 20, "y": 20}, (1, 1)),
        ({"point": True, "x": 16, "y": 32}, (1, 2)),
        ({"point": True, "x": 20, "y": 48}, (1, 2)),  # on the surface
        ({"point": True, "x": 20, "y": 60}, (1, 2)),  # sunk
        ({"point": True, "x": 64, "y": 40}, (3, 2)),  # on the right edge
        ({"point": True, "x": 20, "y": -90}, (1, -1)),
        ({"x": 30, "y": 8, "width": 14, "height": 40}, (2, 2)),
        ({"x": 0, "y": 0, "width": 16, "height": 64}, (0, 2)),
        ({"x": 16, "y": 32, **TILE}, (1, 1)),
        ({"x": 16, "y": 32, "gid": 1 | MIRROR}, (1, 1)),
        ({"x": 16, "y": 32, "rotation": 90, **TILE}, (1, 2)),
        ({"x": 0, "y": 0, "polygon": [{"x": 32, "y": 16}, {"x": 48, "y": 32}]}, (2, 1)),
    ],
)
def test_where_a_shape_puts_the_start(tmp_path, shape, cell):
    assert read_tiled_map(map_with(tmp_path, {"type": "start", **shape})).start == cell


def test_class_then_tile_class_then_name(tmp_path):
    path = map_with(
        tmp_path,
        {"class": "Start", "name": "gem", "x": 8, "y": 40},
        {"name": "Gem 12", "type": "item", "x": 16, "y": 0, "width": 16, "height": 48},
        {"gid": 4, "x": 32, "y": 48},
        {"name": "FLAG", "x": 56, "y": 40},
        {"name": "goal", "x": 0, "y": 0, "text": {"text": "this way"}},
        {"name": "lamp", "x": 0, "y": 0},
        tilesets=[tileset(), tileset(1, firstgid=4, tiles=[{"id": 0, "type": "beetle"}])],
    )
    assert rows(path) == ["....", ".*..", "P.bF", "####"]
    assert rows(path, pickups=False) == ["....", "....", "P..F", "####"]


def test_offsets_and_alignment(tmp_path):
    things = object_layer({"type": "gem", "x": 0, "y": 0, **TILE}, offsetx=32)
    layers = tile_layer(FLOOR, offsetx=16), group("g", things, offsety=16)
    path = json_map(tmp_path, *layers, tilesets=[tileset(objectalignment="topleft")])
    assert read_tiled_map(path).gems == ((1, 1),)


def test_templates_of_the_other_format(tmp_path):
    (tmp_path / "parts").mkdir()
    props = tileset(2, tiles=[{"id": 1, "type": "beetle"}])
    (tmp_path / "parts/props.tsj").write_text(json.dumps(props))
    (tmp_path / "parts/bug.tx").write_text(
        '<template><tileset firstgid="1" source="props.tsj"/>'
        '<object gid="2" width="16" height="16"/></template>'
    )
    bug = {"template": "parts/bug.tx", "y": 48}
    path = map_with(tmp_path, bug | {"x": 16}, bug | {"x": 48, "type": "goal"})
    assert rows(path)[2] == ".b.F"

    (tmp_path / "gem.tj").write_text(json.dumps({"object": {"name": "gem", "point": True}}))
    things = '<objectgroup><object id="1" template="gem.tj" x="56" y="8"/></objectgroup>'
    assert rows(xml_map(tmp_path, xml_layer() + things)) == ["./\\*", "####"]


def test_start_on_top_of_a_solid_map(tmp_path):
    path = map_with(tmp_path, {"type": "start", "x": 20, "y": 4}, grid=SOLID)
    assert read_tiled_map(path).start == (1, -1)


@pytest.mark.parametrize(
    ("objects", "grid", "reason"),
    [
        ([("start", 20, 40)], SOLID, "the start at cell (1, 2), is inside the ground"),
        ([("goal", 200, 4)], FLOOR, "is outside the map"),
        ([("Player", 20, 40)], SOLID, "give the cell with `--start-at X,Y`"),
    ],
)
def test_misplaced_markers(tmp_path, objects, grid, reason):
    points = [{"type": kind, "x": x, "y": y} for kind, x, y in objects]
    message = refusal(map_with(tmp_path, *points, grid=grid))
    assert message.startswith(f"object {len(objects)} of layer 'things'")
    assert reason in message


def test_a_buried_gem_does_not_matter_without_pickups(tmp_path):
    path = map_with(tmp_path, {"name": "gem", "x": 20, "y": 40}, grid=SOLID)
    assert rows(path, pickups=False) == ["####"] * 4


def test_of_several_starts_the_surest_and_then_the_first_counts(tmp_path):
    player = {"name": "Player", "x": 20, "y": 40}

    def start(*objects, **extra):
        return read_tiled_map(map_with(tmp_path, *objects, **extra)).start

    assert start(player) == (1, 2)
    assert start(player, {"name": "start", "x": 4, "y": 4}) == (0, 0)
    assert start(player, player | {"x": 40}) == (1, 2)


@pytest.mark.parametrize(("own", "flag"), [(None, (2, 2)), ("gem", None), ("lamp", None)])
def test_an_object_has_its_tiles_properties_unless_it_overrides_them(tmp_path, own, flag):
    def kind(value):
        return {"properties": [{"name": "kind", "type": "string", "value": value}]}

    placed = {"x": 32, "y": 48, **TILE, **(kind(own) if own else {})}
    tiles = [tileset(tiles=[{"id": 0, **kind("goal")}])]
    level = read_tiled_map(map_with(tmp_path, placed, tilesets=tiles))
    assert (level.flag, len(level.gems)) == (flag, own == "gem")
