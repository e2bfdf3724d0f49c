"""LDtk projects."""

import json

import pytest

from grovegym import InputError
from grovegym.platformer.formats.ldtk import read_ldtk
from grovegym.platformer.importer.raw_map import Hints
from grovegym.platformer.text import format_rows
from levels.tiled_maps import damaged_copies
from playing import started

pytestmark = pytest.mark.filterwarnings("ignore::grovegym.errors.ReadingWarning")

VALUES = [{"value": 1, "identifier": "dirt"}, {"value": 2, "identifier": None, "groupUid": 1}]
DEFINITIONS = {
    "layers": [
        {
            "uid": 1,
            "intGridValues": VALUES,
            "intGridValuesGroups": [{"uid": 1, "identifier": "Ladders"}],
        }
    ],
    "tilesets": [
        {"uid": 7, "identifier": "Art", "enumTags": [{"enumValueId": "Spike", "tileIds": [5]}]}
    ],
}


def layer(name, kind, grid=16, **parts):
    size = {"__cWid": 96 // grid, "__cHei": 48 // grid, "__gridSize": grid}
    return {"__identifier": name, "__type": kind, **size, **parts}


def entity(name, x, y, width=16, **fields):
    listed = [{"__identifier": key, "__type": "Point", "__value": at} for key, at in fields.items()]
    place = {"px": [x, y], "__pivot": [0.5, 1], "width": width, "height": 16}
    return {"__identifier": name, **place, "fieldInstances": listed}


def level(name, *entities):
    tiles = [
        {"px": [48, 16], "t": 5, "f": 0},
        {"px": [48, 16], "t": 9, "f": 0},
        {"px": [0, 0], "t": 9, "f": 1},
    ]
    layers = [
        layer("Entities", "Entities", 8, entityInstances=entities),
        layer("Tiles", "Tiles", gridTiles=tiles, **{"__tilesetDefUid": 7}),
        layer("IntGrid", "IntGrid", layerDefUid=1, intGridCsv=[0, 2, 0, 0, 0, 0] * 2 + [1] * 6),
    ]
    return {"identifier": name, "pxWid": 96, "pxHei": 48, "layerInstances": layers}


FIRST = level("First", entity("PlayerStart", 8, 32), entity("Exit", 88, 32))
SECOND = level("Second", entity("MovingPlatform", 48, 16, 32, target={"cx": 9, "cy": 0}))


def project(folder, **parts):
    (path := folder / "world.ldtk").write_text(json.dumps({"defs": DEFINITIONS, **parts}))
    return path


def test_int_grid_entities_and_enum_tags(tmp_path):
    env = started("LeafLeap", level=project(tmp_path, levels=[FIRST, SECOND]))
    assert env.describe()["rows"] == [".H....", "PH.^.F", "######"]
    assert "`world.ldtk#NAME` chooses another: 'Second'" in env.game.reading.assumed[-1]


def test_a_level_by_name_in_a_world_and_in_a_file_of_its_own(tmp_path):
    (tmp_path / "Second.ldtkl").write_text(json.dumps(SECOND))
    listed = SECOND | {"layerInstances": None, "externalRelPath": "Second.ldtkl"}
    path = project(tmp_path, levels=[], worlds=[{"levels": [FIRST, listed]}])
    assert started("LeafLeap", level=f"{path}#second").describe()["rows"][0] == ".HMM~~"
    with pytest.raises(InputError, match="did you mean 'Second'"):
        started("LeafLeap", level=f"{path}#Secnd")
    (tmp_path / "Second.ldtkl").unlink()
    with pytest.raises(InputError, match=r"Second\.ldtkl: No such file"):
        started("LeafLeap", level=f"{path}#Second")


def test_a_level_past_the_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="the limit is 4096 × 512"):
        started("LeafLeap", level=project(tmp_path, levels=[FIRST | {"pxWid": 10**8}]))


def test_any_damaged_value_gives_a_level_or_a_one_line_error(tmp_path):
    path, refused = project(tmp_path, levels=[SECOND]), []
    for damaged in damaged_copies(json.loads(path.read_text())):
        path.write_text(json.dumps(damaged))
        try:
            assert read_ldtk(path, "", Hints())[0].tiles.any()
        except InputError as error:
            refused.append(str(error))
    assert len(refused) > 100
    assert all(message.startswith(f"{path}: ") and "\n" not in message for message in refused)


def read(folder, one_level, **parts):
    return format_rows(read_ldtk(project(folder, levels=[one_level], **parts), "", Hints())[0])


def with_field(name, field, kind, value):
    listed = [{"__identifier": field, "__type": kind, "__value": value}]
    return entity(name, 72, 32) | {"fieldInstances": listed}


@pytest.mark.parametrize(
    ("expected", "field"),
    [
        ("P", ("kind", "LocalEnum.SpawnPointType", "Player")),
        ("*", ("tags", "Array<ExternEnum.Points>", ["Shiny", "Coin"])),
        ("^", ("damage", "Int", 2)),
        ("^", ("deadly", "Bool", True)),
        (".", ("deadly", "Bool", False)),
        (".", ("start_delay", "Int", 1)),
        (".", ("bounce", "Float", 1)),
        (".", ("type", "FilePath", "spikes.png")),
        (".", ("collision", "Color", "#FF0000")),
        (".", ("spikes", "Tile", {"tilesetUid": 7, "x": 0, "y": 0, "w": 16, "h": 16})),
        (".", ("spikes", "String", None)),
        (".", ("route", "Array<Point>", [None, {"cx": 1, "cy": 1}])),
    ],
)
def test_a_field_is_judged_by_its_type(tmp_path, expected, field):
    assert read(tmp_path, level("A", with_field("Marker", *field)))[1][4] == expected


def test_a_platform_moves_to_the_entity_that_it_refers_to(tmp_path):
    platform = with_field("MovingPlatform", "to", "EntityRef", {"entityIid": "b"}) | {
        "px": [40, 16]
    }
    target = entity("Waypoint", 88, 16) | {"iid": "b"}
    assert read(tmp_path, level("A", platform, target))[0] == ".HM~~~"


@pytest.mark.parametrize("axis", ["parallaxFactorX", "parallaxFactorY"])
def test_layers_with_parallax_are_scenery(tmp_path, axis):
    far = level("A", entity("Coin", 72, 32))
    far["layerInstances"].insert(0, layer("Walls", "IntGrid", 8, intGridCsv=[1, 0] * 36))
    for each in far["layerInstances"][:3]:
        each["layerDefUid"] = 2
    definitions = DEFINITIONS | {"layers": [*DEFINITIONS["layers"], {"uid": 2, axis: 0.3}]}
    assert read(tmp_path, far, defs=definitions) == [".H....", ".H....", "######"]


@pytest.mark.parametrize(
    ("data", "expected"), [("spikes", "^"), ('{"spikes": false}', "."), ("damage = 2", "^")]
)
def test_a_tiles_custom_data(tmp_path, data, expected):
    tilesets = [{"uid": 7, "customData": [{"tileId": 5, "data": data}]}]
    assert read(tmp_path, level("A"), defs=DEFINITIONS | {"tilesets": tilesets})[1][3] == expected
