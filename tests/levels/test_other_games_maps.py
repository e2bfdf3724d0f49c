"""Maps that were made for other games: their words, their ground, and what we say about them."""

import json
import warnings

import gymnasium as gym
import numpy as np
import pytest

from grovegym import InputError
from grovegym.errors import ReadingWarning
from grovegym.platformer.importer.vocabulary import usual_meaning
from grovegym.platformer.options import PlatformerOptions
from grovegym.platformer.text import format_rows
from levels.tiled_maps import at, json_map, layer, object_layer, outline, properties, tileset
from playing import CASES, JUMP, NONE, RIGHT, RIGHT_JUMP, hold, started, track

pytestmark = pytest.mark.filterwarnings("ignore::grovegym.errors.ReadingWarning")

FLOOR = "...... ...... ...... 111111"


@pytest.fixture
def read(tmp_path):
    def make(*layers, tiles=(), more_tilesets=(), **options):
        sets = [tileset(8, tiles=list(tiles)), *more_tilesets]
        path = json_map(tmp_path, *layers, width=6, tilesets=sets)
        game = started("LeafLeap", level=path, **options).game
        return " ".join(format_rows(game.level)), game.reading.as_json(), game.level

    return make


@pytest.mark.parametrize(
    ("piece", "labels"),
    {
        "beetle": ["SpiderEnemy", "Enemies", "enemy_spawn", "BLUE_SLIME"],
        "start": ["Spawn Point", "player_start", "playerSpawnLocation"],
        "spikes": ["isSpike", "DeathZone", "kill-zone"],
        "gem": ["Coins", "coinGold", "Cherries"],
        "one_way": ["One-Way Platforms", "jumpThru", "cloud platform"],
        "checkpoint": ["CheckpointFlag", "SAVE_POINT"],
        "goal": ["ExitDoor", "level_end"],
        "ignore": ["Background", "bg_crate", "EnemyWall", "camera start"],
        None: ["monkey", "keyboard", "outdoors", "Tile Layer 1", "restart"],
    }.items(),
)
def test_labels_are_matched_word_by_word(piece, labels):
    assert [(at := usual_meaning(label)) and at.piece for label in labels] == [piece] * len(labels)


def test_only_tiles_that_collide_are_solid_and_only_on_the_ground_layer(read):
    tiles = [{"id": 0, **properties(collides=True)}, {"id": 2, **properties(isSpike=True)}]
    layers = (
        layer("Back", "1..... ...... ...... ......"),
        layer("Ground", "...... ...... 2..3.. 111111"),
    )
    assert read(*layers, tiles=tiles)[0] == "...... ...... ...^.. ######"


def test_layer_properties_beat_names_and_several_layers_make_the_ground(read):
    rows, _, _ = read(
        layer("Walls", "1..... ...... ...... ......", **properties(nocollide="true")),
        layer("Background", "...... .1.... ...... ......", **properties(solid=True)),
        layer("Platforms", "...... ...... ..1... ......"),
        layer("Terrain", FLOOR),
        layer("Ladders", "...... ....1. ....1. ......"),
        layer("Coins", ".....2 ...... ...... ......"),
    )
    assert rows == ".....* .#..H. ..#.H. ######"


def test_collision_shapes_say_which_tiles_block_and_which_are_slopes(read):
    shapes = at(0, 0), outline("polygon", (0, 1), (1, 0), (1, 1))
    tiles = [{"id": n, "objectgroup": {"objects": [shape]}} for n, shape in enumerate(shapes)]
    assert read(layer("Tiles", "...... ...... 3.21.. 111111"), tiles=tiles)[0].endswith(
        "../#.. ######"
    )


def test_rectangles_polygons_and_lines_are_ground_and_the_tiles_their_picture(read):
    shapes = (
        at(0, 3, 6),
        outline("polygon", (1, 3), (3, 1), (3, 3)),
        outline("polyline", (4, 1), (6, 1)),
    )
    rows, reading, _ = read(
        layer("Tile Layer 1", "111111 " * 4), object_layer(*shapes, name="Collision")
    )
    assert rows == "...... ../.## ./#... ######"
    assert "'Tile Layer 1' was taken as scenery" in reading["assumed"][0]


def test_a_large_tile_reaches_right_and_up(read):
    large = tileset(4, firstgid=9, tilewidth=32, tileheight=32)
    assert read(layer("Ground", "...... ...... .9.... 111111"), more_tilesets=[large])[0] == (
        "...... .##... .##... ######"
    )


def test_objects_take_their_meaning_from_their_layer_and_may_lie_off_the_grid(read):
    spikes = object_layer({"gid": 5, "x": 38, "y": 48}, name="Spikes")
    enemies = object_layer(at(4.2, 2.1, name="tooth"), name="Enemies")
    assert read(layer("Ground", FLOOR), spikes, enemies)[0] == "...... ...... ..^.b. ######"


@pytest.mark.parametrize("link", ["touching", "property"])
def test_a_polyline_is_a_platforms_track(read, link):
    platform = at(0, 1, 2, type="MovingPlatform")
    line = outline("polyline", (1, 1.5), (4, 1.5), (4, 0.5))
    if link == "property":
        platform["properties"] = [{"name": "path", "type": "object", "value": 2}]
        line = outline("polyline", (3, 3), (6, 3), (6, 2))
    _, reading, level = read(layer("Ground", FLOOR), object_layer(platform, line))
    assert level.movers == (((0, 1), 2, False, ((0, 0), (3, 0), (3, -1))),)
    assert not reading["ignored"]


def test_a_lone_door_is_the_way_out_unless_there_is_a_goal(read):
    door, key, goal = at(3, 1, 1, 2, type="Door"), at(1, 2, name="Key"), at(5, 2, name="Exit")
    assert read(layer("Ground", FLOOR), object_layer(door))[0] == "...... ...... ...F.. ######"
    assert read(layer("Ground", FLOOR), object_layer(door, key, goal))[0].endswith(".k.D.F ######")


def test_what_is_left_out_is_counted_and_a_word_of_the_users_reads_it(read):
    layers = (
        layer("Ground", FLOOR),
        object_layer(at(2, 2, name="tooth"), {"gid": 7, "x": 48, "y": 48}),
    )
    assert read(*layers)[1]["ignored"] == [
        {"word": "tooth", "count": 1},
        {"word": "tile 7", "count": 1},
    ]
    rows, reading, _ = read(*layers, pieces={"Tooth": "enemy", "tile 7": "spikes", "tuth": "gem"})
    assert (rows, reading["ignored"]) == ("...... ...... ..b^.. ######", [])
    assert any(
        "called 'tuth'" in sentence and "'tooth'" in sentence for sentence in reading["assumed"]
    )


def test_a_buried_gem_and_a_second_goal_are_told_of(read):
    things = (
        at(0, 2, name="start"),
        at(1, 0, name="goal"),
        at(5, 0, name="goal"),
        at(3, 3, name="gem"),
    )
    _, reading, _ = read(layer("Ground", "...... ...1.. ...1.. 111111"), object_layer(*things))
    assert (reading["goal"], reading["counts"]["gems"]) == ([5, 0], 0)
    assert {each["word"] for each in reading["ignored"]} == {"gem", "goal"}
    assert "2 things could be the goal" in reading["assumed"][0]


def test_tile_ids_can_say_what_blocks(read):
    ground = layer("Ground", "...... ...... 3..... 112244")
    assert read(ground, pieces={"1,2": "solid"})[0] == "...... ...... ...... ####.."
    assert read(ground, pieces={"tiles:2": "gem"})[0] == "...... ...... *..... ######"


def test_a_rules_file_keeps_the_same_as_the_options(read, tmp_path):
    rules = tmp_path / "map.toml"
    rules.write_text('start_at = [1, 3]\ngoal_at = [4, 2]\n[pieces]\n"Tile Layer 2" = "one-way"')
    layers = layer("Ground", FLOOR), layer("Tile Layer 2", "...... ..11.. ...... ......")
    assert read(*layers, rules=rules)[0] == "...... ..--.. .P..F. ######"


def test_without_guessing_only_our_own_words_count(read):
    tiles = [{"id": 0, **properties(collides=True)}, {"id": 1, "type": "lava"}]
    things = object_layer(at(1, 2, name="Coin"), at(2, 2, name="gem"))
    ground = layer("Ground", "...... ...... ...... 112233")
    assert read(ground, things, tiles=tiles, guess=False)[0] == "...... ...... ..*... ######"


def test_making_an_env_warns_once_but_not_for_our_own_maps(tmp_path):
    path = json_map(
        tmp_path,
        layer("Ground", FLOOR),
        object_layer(at(2, 2, name="tooth")),
        tilesets=[tileset(8)],
    )
    with warnings.catch_warnings(record=True, action="always") as caught:
        gym.make_vec("grovegym/LeafLeap-v1", 4, level=path).reset()
        gym.make("grovegym/SlopeRunner-v1", level=json_map(tmp_path, layer("hills", "1223 2222")))
    assert [(each.category, "'tooth' (1)" in str(each.message)) for each in caught] == [
        (ReadingWarning, True)
    ]


def test_spikes_are_no_floor():
    counts = started("LeafLeap", level=CASES / "spikes-as-floor.tmj").game.reading.summary["counts"]
    assert counts["hazard"] == 10


@pytest.mark.parametrize("command", ["solve", "eval", "balance report"])
def test_a_walled_off_edge_gets_no_verdict(tmp_path, grovegym, command):
    room = layer("Ground", "111111 1....1 1....1 111111"), object_layer(at(1, 2, name="Player"))
    level = ["leaf-leap", "--level", json_map(tmp_path, *room, tilesets=[tileset(8)])]
    assert "--goal-at X,Y" in grovegym(command, *level, status=2)
    assert grovegym("level --json", *level)["reading"]["goal"] is None


def test_verdicts_carry_the_reading(tmp_path, grovegym):
    path = json_map(
        tmp_path,
        layer("Ground", FLOOR),
        object_layer(at(2, 0, name="tooth")),
        tilesets=[tileset(8)],
    )
    for command in "solve", "eval", "level":
        words = "leaf-leap", "--level", path, "--goal-at", "5,2"
        assert "'tooth' (1)" in grovegym(command, *words)
        assert grovegym(f"{command} --json", *words)["reading"]["goal"] == [5, 2]


def test_an_unsolved_level_names_the_least_speed_that_solves_it(tmp_path, grovegym):
    (path := tmp_path / "wall.txt").write_text(".....F\n" + "...###\n" * 4 + "P..###\n######")
    solution = grovegym("solve leaf-leap --json --level", path, status=1)
    (change,) = solution["solved_with"]
    for factor, status in (1, 0), (0.98, 1):
        speed = f"jump_speed={change['jump_speed'] * factor}"
        grovegym("solve leaf-leap --brief --level", path, "--set", speed, status=status)


@pytest.mark.parametrize("name", ["LeafLeap", "SlopeRunner"])
def test_a_jump_in_tiles_becomes_rules(name):
    env = started(name, level={"rows": ["P" + "." * 40, "#" * 41]}, jump=(5, 6), frame_skip=1)
    start = hold(env, NONE, 2)[-1]["player"]
    assert (start["y"] - min(track(hold(env, JUMP, 110), "y"))) / 32 == pytest.approx(
        5.06, abs=0.02
    )
    hold(env, NONE, 300), hold(env, RIGHT, 60)
    flight = hold(env, RIGHT_JUMP, 400)
    xs = track(flight, "x")[: track(flight, "on_ground").index(True) + 1]
    assert np.ptp(xs) / 32 == pytest.approx(6, abs=0.15)


FOREIGN_TEXT = "--o---\n-E--?-\nXXX<XX"
LEGEND = {"X": ["solid", "ground"], "-": ["passable", "empty"], "?": ["solid", "question block"]}
LEGEND |= {"E": ["enemy", "damaging", "hazard", "moving"], "o": ["coin", "collectable", "passable"]}


def test_text_in_another_alphabet(tmp_path):
    (path := tmp_path / "level.txt").write_text(FOREIGN_TEXT)
    (legend := tmp_path / "legend.json").write_text(json.dumps({"tiles": LEGEND}))
    with pytest.raises(InputError, match=r"'o' is not a tile.*--piece o=solid.*--legend"):
        started("LeafLeap", level=path)
    rows = started("LeafLeap", level=path, legend=legend, pieces={"<": "spikes"}).describe()["rows"]
    assert rows == ["..*...", ".b..=.", "###^##"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"pieces": {"a": "beatle"}}, "did you mean 'beetle'"),
        ({"pieces": {"a": "platform"}}, "say which"),
        ({"start_at": (9, 0)}, "outside the level, which has 6 columns"),
        ({"goal_at": "3,3"}, "inside the ground"),
    ],
)
def test_bad_hints(read, options, reason):
    with pytest.raises(InputError, match=reason):
        read(layer("Ground", "...... ...1.. ...1.. 111111"), **options)


@pytest.mark.parametrize("name", ["Below Player", "Above Player", "Player Layer"])
def test_a_layer_that_mentions_the_player_does_not_take_the_start(read, name):
    start = object_layer(at(1, 2, name="Spawn Point"))
    _, reading, _ = read(layer(name, "...... ...... ....1. ......"), layer("ground", FLOOR), start)
    assert reading["start"] == [1, 2]


def test_a_solid_tile_called_platform_is_mentioned(read):
    _, reading, _ = read(layer("ground", FLOOR), tiles=[{"id": 0, "type": "platform"}])
    assert any("--piece platform=one_way" in sentence for sentence in reading["assumed"])


@pytest.mark.parametrize(
    ("listed", "words"),
    [
        ("X,S,t", ["X", "S", "t"]),
        ("X, S , 12", ["X", "S", "12"]),
        ("=,,, ", ["=", ",", " "]),
        (",", [","]),
        ("grass:4, grass:5,7", ["grass:4", "grass:5", "7"]),
        ("Walls, back", ["Walls, back"]),
    ],
)
def test_a_piece_may_be_given_for_a_list(listed, words):
    assert PlatformerOptions(pieces={listed: "solid"}).pieces == dict.fromkeys(words, "solid")
