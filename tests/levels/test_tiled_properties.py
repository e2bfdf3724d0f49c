"""What each type of custom property says, and the classes and enums of a Tiled project."""

import json

import pytest

from grovegym.platformer.pieces import Piece
from levels.tiled_maps import (
    collision,
    damaged_copies,
    json_map,
    object_layer,
    read_both,
    rows,
    tile_layer,
    tileset,
    typed,
)
from playing import CASES

BOX = {"width": 16, "height": 16}


def custom_class(name, *members, **extra):
    spelt = [{key.replace("ytype", "yType"): at for key, at in m.items()} for m in members]
    return {"name": name, "type": "class", "members": spelt, **extra}


def enum(name, *values, flags=False):
    return {"name": name, "type": "enum", "values": list(values), "valuesAsFlags": flags}


TYPES = [
    enum("Kind", "Ground", "Ladder", "Spikes"),
    enum("Traits", "Mossy", "OneWay", flags=True),
    custom_class("Body", typed("solid", "bool", False), typed("collision_sound", "file", "")),
    custom_class("Hot", typed("damage", "int", 3), typed("ladder", "string", "")),
    custom_class(
        "Outer", typed("inner", "class", {"damage": 0}, "Hot"), typed("kind", "int", 0, "Kind")
    ),
    custom_class("Marker"),
    custom_class("Layers", typed("one_way", "bool", True), useAs=["layer"]),
    custom_class("Loop", typed("again", "class", {}, "Loop")),
]


def save_project(folder, name="game", types=TYPES):
    (folder / f"{name}.tiled-project").write_text(json.dumps({"propertyTypes": types}))


def read_tile(folder, *properties, **entry):
    """The character that a tile between two plain ones becomes, and what was assumed."""
    tiles = [{"id": 1, "properties": properties, **entry}]
    path = json_map(folder, tile_layer([[1, 2, 1]], "ground"), tilesets=[tileset(8, tiles=tiles)])
    (row,), reading = read_both(path)
    assert row[::2] == "##"
    return row[1], " ".join(reading["assumed"])


@pytest.mark.parametrize(
    "name", ["class-property.tmx", "class-property.tmj", "empty-file-property.tmx"]
)
def test_maps_whose_typed_properties_leave_the_floor_alone(name):
    assert rows(CASES / "maps" / name)[::7] == ["." * 16, "#######..#######"]


@pytest.mark.parametrize(
    ("expected", "given"),
    [
        ("^", ("hazard", "bool", True)),
        ("#", ("hazard", "bool", False)),
        (".", ("solid", "bool", False)),
        (".", ("solid", "int", 0)),
        ("^", ("damage", "int", 2)),
        ("^", ("damage", "string", "2")),
        ("^", ("contactDamage", "float", 0.5)),
        ("^", ("damage_per_second", "int", 10)),
        ("#", ("damage", "int", 0)),
        ("#", ("damage", "float", -1.5)),
        ("#", ("damage_cooldown", "float", 1)),
        ("#", ("start_angle", "int", 1)),
        ("#", ("collision_group", "int", 0)),
        ("#", ("bounce", "float", 1)),
        ("#", ("coins", "int", 5)),
        ("H", ("ladder", "int", 1)),
        ("H", ("ladder", "string", "")),
        ("#", ("damage_sound", "string", "")),
        ("#", ("collision_sound", "string", "thud")),
        ("H", ("collision_layer", "string", "ladder")),
        (".", ("collision_type", "string", "None")),
        ("#", ("damage", "file", "")),
        ("#", ("type", "file", "spikes.png")),
        ("#", ("collision", "file", "mask.png")),
        ("#", ("lava", "color", "")),
        ("#", ("collision", "color", "#ff000000")),
        ("#", ("ladder", "object", 1)),
        ("#", ("solid", "object", 0)),
        ("H", ("kind", "string", "Ladder", "Kind")),
        ("#", ("spikes", "string", "", "Traits")),
        ("-", ("traits", "string", "Mossy,OneWay", "Traits")),
        (".", ("physics", "class", {"solid": False}, "Body")),
        ("^", ("a", "class", {"b": {"damage": 4}}, "Unknown")),
        ("^", ("damage", "class", {"amount": 4}, "Unknown")),
        ("#", ("damage", "class", {"amount": 0, "spikes": ""}, "Unknown")),
        ("#", ("physics", "class", {}, "Unknown")),
    ],
)
def test_a_property_is_judged_by_its_type(tmp_path, expected, given):
    assert read_tile(tmp_path, typed(*given))[0] == expected


@pytest.mark.parametrize(
    ("expected", "properties", "class_name"),
    [
        (".", [], "Body"),
        ("^", [], "Hot"),
        ("#", [typed("damage", "int", 0)], "Hot"),
        ("#", [], "Layers"),
        (".", [typed("physics", "class", {}, "Body")], ""),
        (".", [typed("physics", "class", {"collision_sound": "ladder"}, "Body")], ""),
        ("#", [typed("x", "class", {}, "Outer")], ""),
        ("^", [typed("x", "class", {"inner": {"damage": 1}}, "Outer")], ""),
        ("H", [typed("x", "class", {"kind": 1}, "Outer")], ""),
        ("H", [typed("ladder", "class", {}, "Marker")], ""),
        ("^", [typed("kind", "int", 2, "Kind")], ""),
        ("-", [typed("traits", "int", 3, "Traits")], ""),
        ("#", [typed("traits", "int", 1, "Traits")], ""),
    ],
)
def test_a_project_above_the_map_gives_defaults_and_enums(
    tmp_path, expected, properties, class_name
):
    save_project(tmp_path)
    (folder := tmp_path / "maps" / "cave").mkdir(parents=True)
    character, assumed = read_tile(folder, *properties, type=class_name)
    assert character == expected
    assert "project" not in assumed


@pytest.mark.parametrize("given", [("body", "class", {}, "Body"), ("ladder", "int", 1, "Kind")])
def test_a_type_that_no_project_defines_is_a_doubt(tmp_path, given):
    character, assumed = read_tile(tmp_path, typed(*given))
    assert character == "#"
    assert f"defines {given[3]!r}, the type of property {given[0]!r}" in assumed


def test_projects_that_disagree_or_are_damaged_are_doubts(tmp_path):
    save_project(tmp_path)
    save_project(tmp_path, "other", [custom_class("Hot")])
    (tmp_path / "torn.tiled-project").write_text("{")
    character, assumed = read_tile(tmp_path, type="Hot")
    assert character == "^"
    assert "Several projects define 'Hot'" in assumed
    assert "defaults in 'torn.tiled-project' are lost" in assumed


def test_no_project_makes_the_reader_crash_or_hang(tmp_path):
    tiles = [{"id": 0, "type": "Outer", "properties": [typed("t", "int", 1, "Kind")]}]
    path = json_map(tmp_path, tile_layer([[1, 2]], "ground"), tilesets=[tileset(8, tiles=tiles)])
    for types in damaged_copies([TYPES[0], *TYPES[3:5]]):
        save_project(tmp_path, types=types)
        assert read_both(path)[0]
    save_project(tmp_path)
    path = json_map(tmp_path, tile_layer([[1]], **{"class": "Loop"}))
    assert read_both(path)[0].startswith("more nested properties than the limit")


def test_properties_of_layers_and_objects(tmp_path):
    save_project(tmp_path)
    hurts, passable = [typed("damage", "int", 2)], [typed("body", "class", {}, "Body")]
    path = json_map(
        tmp_path,
        tile_layer([[0] * 6, [1] * 6], "ground"),
        tile_layer([[1, 0, 0, 0, 0, 0], [0] * 6], "shelves", **{"class": "Layers"}),
        object_layer({"x": 16, "type": "Hot", **BOX}),
        object_layer({"x": 32, "name": "Bob", "properties": hurts, **BOX}, name="Enemies"),
        object_layer({"x": 48, "properties": passable, **BOX}, name="Walls"),
        object_layer({"x": 64, **BOX}, name="Walls", properties=passable),
        object_layer({"x": 80, "properties": hurts, **BOX}, name="Walls"),
        tilesets=[tileset(8)],
    )
    assert read_both(path)[0] == ["-^b..^", "######"]
    assert read_both(path, pieces={"Walls": Piece.BRICK})[0] == ["-^b===", "######"]


def test_types_in_json_from_before_tiled_1_2(tmp_path):
    old = {"tileproperties": {"0": {"lava": ""}}, "tilepropertytypes": {"0": {"lava": "color"}}}
    assert rows(json_map(tmp_path, tile_layer([[1, 2]]), tilesets=[tileset(8, **old)])) == ["##"]


def test_marks_on_collision_shapes():
    assert rows(CASES / "maps" / "shape-properties.tmx")[1:] == ["..-.-.^..", "#########"]


@pytest.mark.parametrize(
    ("expected", "shapes"),
    [
        ("H", collision(BOX, **{"class": "ladder"})),
        ("^", collision(BOX, {"name": "hazard", **BOX})),
        ("^", collision({"properties": [typed("damage", "int", 5)], **BOX})),
        (".", collision({"properties": [typed("solid", "bool", False)], **BOX})),
        ("#", collision({"type": "shadow", **BOX})),
        ("#", collision({"name": "coin", "x": 8, "y": 8})),
    ],
)
def test_more_marks_on_collision_shapes(tmp_path, expected, shapes):
    tiles = [{"id": 0, **collision(BOX)}] if expected in "H^." else []
    sets = [tileset(8, tiles=[*tiles, {"id": 1, **shapes}])]
    path = json_map(tmp_path, tile_layer([[1, 2, 1, 1, 1]], "ground"), tilesets=sets)
    assert read_both(path)[0] == [f"#{expected}###"]
