"""What wins a map that marks no goal, and verdicts that doubt the goal or the jump."""

import json

import pytest

from grovegym.platformer.formats.ldtk import read_ldtk
from grovegym.platformer.importer.raw_map import Hints
from grovegym.platformer.tiled.reader import read_tiled
from levels.tiled_maps import at, json_map, layer, object_layer, properties, tileset, typed

pytestmark = pytest.mark.filterwarnings("ignore::grovegym.errors.ReadingWarning")

NAMES = {
    "P": "Player",
    "o": "Coin",
    "D": "Door",
    "E": "Exit",
    "C": "Checkpoint",
    "u": "Cave",
    "m": "Monster",
}


def drawn(folder, drawing, *others):
    """A map in another game's words: # is ground, and the letters are objects."""
    rows = drawing.split()
    things = [
        at(column, row, type=NAMES[mark])
        for row, line in enumerate(rows)
        for column, mark in enumerate(line)
        if mark in NAMES
    ]
    ground = layer("Ground", drawing.translate(str.maketrans("#PoDECum", "1.......")))
    size = {"width": len(rows[0]), "height": len(rows), "tilesets": [tileset(8)]}
    return json_map(folder, ground, object_layer(*things, *others), **size)


@pytest.mark.parametrize(
    ("drawing", "collects"),
    [
        ("#....# #Po..# ######", True),
        ("o..... ##..o. .P..o. ######", True),  # one screen
        (".P.o.o.o.... ############", False),  # its floor runs off the edge
        (".P.o.o.o.... #########...", True),
        ("...... .P..o. ######", False),
        (f"#P.o.o.o{'.' * 70}# {'#' * 79}", False),
        ("#.....# #Po..E# #######", False),
    ],
)
def test_pickups_are_the_goal_of_a_map_with_no_way_out(tmp_path, drawing, collects):
    assert read_tiled(drawn(tmp_path, drawing), Hints())[0].collect_all == collects


def test_such_a_map_is_won_with_its_last_pickup(tmp_path, grovegym):
    path = drawn(tmp_path, "#........# #o..P...o# ##########")
    both = grovegym("solve leaf-leap --json --level", path)
    one = grovegym("solve leaf-leap --json --set gems_needed=1 --level", path)
    assert both["reading"]["collect_all"]
    assert both["ticks"] > 2 * one["ticks"]


@pytest.mark.parametrize(
    ("extra", "is_exit"),
    [
        (properties(NextLevel="two.tmx"), True),
        (properties(Destination="menu.tmx") | {"name": "Door to menu"}, False),
        ({"properties": [typed("Destination", "object", 1)]}, False),
    ],
)
def test_a_door_that_leads_back_or_within_the_map_is_no_exit(tmp_path, extra, is_exit):
    path = drawn(tmp_path, "........ P....... ########", at(6, 1, type="Door", **extra))
    assert read_tiled(path, Hints())[0].flag == ((6, 1) if is_exit else None)


def test_of_two_doors_the_one_at_the_start_is_the_way_in(tmp_path):
    assert read_tiled(drawn(tmp_path, "DP......D. ##########"), Hints())[0].flag == (8, 0)


@pytest.mark.parametrize(("row", "flag"), [("P.........C.", (10, 0)), ("P....C......", None)])
def test_a_lone_checkpoint_at_the_far_end_is_the_goal(tmp_path, row, flag):
    level, reading = read_tiled(drawn(tmp_path, f"{row} {'#' * 12}"), Hints())
    assert (level.flag, reading.summary["counts"]["checkpoints"]) == (flag, int(not flag))


@pytest.mark.parametrize(("row", "asks"), [("#P.o.o.....u#", True), ("#P.u.o.....o#", False)])
def test_an_unknown_thing_at_the_far_end_makes_collecting_a_question(tmp_path, row, asks):
    reading = read_tiled(drawn(tmp_path, f"{row} {'#' * 13}"), Hints())[1]
    assert ("`--piece Cave=goal` or `--set gems_needed=all`" in reading.question) == asks


@pytest.mark.parametrize(
    ("bottom", "reason"),
    [(".P.... ####..", "no floor leads"), (".P.mm. ######", "an arena"), (".P.... ######", "")],
)
def test_a_tower_or_an_arena_is_not_won_at_its_right_edge(tmp_path, bottom, reason):
    question = read_tiled(drawn(tmp_path, "##.... " + "...... " * 10 + bottom), Hints())[1].question
    assert reason in question
    assert bool(question) == bool(reason)


def room(name, x, y, drawing, **extra):
    rows = drawing.split()
    size = {"__cWid": len(rows[0]), "__cHei": len(rows), "__gridSize": 8}
    cells = [int(mark == "#") for mark in "".join(rows)]
    walls = {"__identifier": "Walls", "__type": "IntGrid", "intGridCsv": cells, **size}
    place = {"worldX": 8 * x, "worldY": 8 * y, "pxWid": 8 * len(rows[0]), "pxHei": 8 * len(rows)}
    return {"identifier": name, **place, "layerInstances": [walls], **extra}


@pytest.mark.parametrize(
    ("last", "goal"),
    [
        (room("C", 5, 4, "##.## #...# #####"), [2, 3]),
        (room("C", 5, 4, "##### #...# #####"), None),  # shut on its side
        (room("C", 5, 4, "##.## #...# #####", worldDepth=1), None),
        (room("C", 5, 5, "##.## #...# #####"), None),
    ],
)
def test_rooms_of_an_ldtk_world_lead_into_the_next(tmp_path, last, goal):
    first, second = (
        room("A", 0, 0, "##### #.... #.... #####"),
        room("B", 5, 0, "##### ....# ....# ##.##"),
    )
    (path := tmp_path / "w.ldtk").write_text(
        json.dumps({"defs": {}, "levels": [first, second, last]})
    )
    assert read_ldtk(path, "A", Hints())[0].flag == (4, 2)
    reading = read_ldtk(path, "B", Hints())[1]
    assert (reading.summary["start"], reading.summary["goal"]) == ([0, 2], goal)
    assert "comes in from 'A'" in reading.assumed[0]


@pytest.mark.parametrize(("top", "flag"), [("#####", (4, 1)), (".....", None)])
def test_listed_levels_join_only_at_a_doorway(tmp_path, top, flag):
    levels = [room(name, -1, -1, f"{top} ..... #####") for name in "AB"]
    project = {"defs": {}, "worldLayout": "LinearHorizontal", "levels": levels}
    (path := tmp_path / "w.ldtk").write_text(json.dumps(project))
    assert read_ldtk(path, "A", Hints())[0].flag == flag


def test_a_tiled_world_is_a_pack(tmp_path, grovegym):
    (folder := tmp_path / "world").mkdir()
    for name in "../b.tmj", "a.tmj", "r1.tmj", "unlisted.tmj":
        drawn(tmp_path, "...... P....E ######").rename(folder / name)
    maps = [{"fileName": name, "x": 0, "y": 0} for name in ("../b.tmj", "a.tmj", "lost.tmj")]
    world = folder / "all.world"
    world.write_text(json.dumps({"maps": maps, "patterns": [{"regexp": r"r(\d+)\.tmj"}]}))
    results = grovegym("solve leaf-leap --json --level", world, status=1)["results"]
    assert [(each["level"].partition("#")[2], each["verdict"]) for each in results] == [
        ("../b.tmj", "solved"),
        ("a.tmj", "solved"),
        ("r1.tmj", "solved"),
        ("lost.tmj", "error"),
    ]


SIDE_DOOR = f"{'.' * 60} .P..D{'.' * 25}{'o....' * 6} {'#' * 60}"


@pytest.mark.parametrize("command", ["solve", "eval", "balance report"])
def test_a_guessed_goal_that_is_too_easy_is_asked_about(tmp_path, grovegym, command):
    said = grovegym(f"{command} leaf-leap --level", drawn(tmp_path, SIDE_DOOR), status=2)
    assert "'Door' at (4, 1) was guessed to be the goal" in said
    assert "leaves 6 of its 6 pickups" in said


def test_a_marked_goal_that_is_too_easy_is_doubted(tmp_path, grovegym):
    level = "solve leaf-leap --json --level", drawn(tmp_path, SIDE_DOOR.replace("D", "E"))
    solution = grovegym(*level)
    assert "visits 23% of the level" in solution["too_easy"] == solution["findings"][1]
    assert grovegym(*level, "--goal-at=58,1")["too_easy"] is None


def test_one_question_does_not_stop_a_folder(tmp_path, grovegym):
    drawn(tmp_path, SIDE_DOOR).rename(tmp_path / "a.tmj")
    drawn(tmp_path, "...... P....E ######")
    results = grovegym("solve leaf-leap --json --level", tmp_path, status=1)["results"]
    assert [each["verdict"] for each in results] == ["error", "solved"]


def test_another_heros_map_gets_the_least_jump_that_wins(tmp_path, grovegym):
    path = drawn(tmp_path, "........E " + ".....#### " * 6 + "P....#### #########")
    level = "solve leaf-leap --budget 2000000 --brief --json --level", path
    solution = grovegym(*level, status=1)
    assert (solution["verdict"], solution["least_jump"][0]) == ("unknown", 7)
    jump = "{:g},{:g}".format(*solution["least_jump"])
    assert solution["findings"][0].startswith(f"`--jump {jump}`")
    assert "`--set wall_jump=true` wins it" in solution["findings"][2]
    assert grovegym(*level, "--jump", jump)["verdict"] == "solved"
    assert grovegym(*level, "--jump=5,6", status=1)["verdict"] == "impossible"


def test_a_wall_stays_impossible_for_any_jump(tmp_path, grovegym):
    path = drawn(tmp_path, "####### #P.#.E# #######")
    solution = grovegym("solve leaf-leap --brief --json --level", path, status=1)
    assert (solution["verdict"], solution["least_jump"]) == ("impossible", None)


FLOOR = "#" * 30


@pytest.mark.parametrize(
    ("thing", "column", "asks"),
    [
        ("Rocket", 24, True),
        ("Rocket", 28, False),
        ("Rocket", 9, False),
        ("Chest", 24, True),
        ("Boss", 28, True),
    ],
)
def test_a_lone_thing_at_the_far_end_rivals_the_right_edge(tmp_path, thing, column, asks):
    path = drawn(tmp_path, f"P.o.o{'.' * 25} {FLOOR}", at(column, 0, type=thing))
    question = read_tiled(path, Hints())[1].question
    assert (f"either {thing!r} or the right edge" in question) == asks == bool(question)


@pytest.mark.parametrize(
    ("drawing", "reason"),
    [
        (f"P{'.' * 59} {FLOOR}{'.' * 30}", "no floor leads"),
        ("#..... " * 30 + ".P.... ######", "a tower"),
        (f"{'.' * 30} " * 16 + f"P..m..m{'.' * 23} {FLOOR}", "an arena"),
    ],
    ids=["short", "tall", "low"],
)
def test_the_right_edge_is_asked_about_where_it_is_unlikely(tmp_path, drawing, reason):
    assert reason in read_tiled(drawn(tmp_path, drawing), Hints())[1].question


@pytest.mark.parametrize(
    ("things", "flag"),
    [
        ([at(5, 1, type="Exit"), at(9, 1, type="Exit switch")], (5, 1)),
        ([at(5, 1, **properties(trigger="next_level"))], (5, 1)),
        ([at(5, 1, **properties(trigger="open_exit"))], None),
        ([at(5, 0, type="Door"), at(5, 1, type="Door")], (5, 1)),
    ],
)
def test_what_marks_an_exit(tmp_path, things, flag):
    path = drawn(tmp_path, ".......... P......... ##########", *things)
    assert read_tiled(path, Hints())[0].flag == flag


def test_spawners_of_other_things_are_no_start(tmp_path):
    spawners = [at(column, 0, type="rain_spawn") for column in (2, 3, 4)]
    path = drawn(tmp_path, "......E #######", *spawners, at(0, 0, type="Spawn"))
    level, reading = read_tiled(path, Hints())
    assert (level.start, reading.assumed[0][:7]) == ((0, 0), "'Spawn'")


def test_shapes_named_ground_need_not_cross_the_map(tmp_path):
    boxes = object_layer(*(at(column, 1) for column in range(5))) | {"name": "Ground"}
    sensor = at(2, 0, type="Wall", **properties(isSensor=True))
    picture = layer("Tiles", f"1{'.' * 19} 11111{'.' * 15}")
    size = {"width": 20, "height": 2, "tilesets": [tileset(8)]}
    level = read_tiled(json_map(tmp_path, picture, boxes, object_layer(sensor), **size), Hints())[0]
    assert (level.tiles > 0).sum(axis=1).tolist() == [0, 5]


@pytest.mark.parametrize(("wall", "is_fetched"), [(".", True), ("#", False)])
def test_a_key_with_no_door_may_open_the_exit(tmp_path, grovegym, wall, is_fetched):
    path = drawn(tmp_path, f"######## .{wall}.P...E ########", at(0, 1, type="Key"))
    solution = grovegym("solve leaf-leap --brief --json --level", path)
    assert ("fetches it first wins too" in solution["findings"][1]) == is_fetched
    assert solution["too_easy"] == (None if is_fetched else solution["findings"][1])
