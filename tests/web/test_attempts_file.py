"""The file that a playable page saves, which may come from a stranger."""

import json
from pathlib import Path

import gymnasium as gym
import pytest

from grovegym.errors import InputError
from grovegym.replay import Replay
from grovegym.window import attempts
from grovegym.window.attempts import find_replays

LEVEL = "...P..F\n..#####\n"
LOSS, WIN, BEGUN = ["left"] * 900, ["right"] * 100, ["left"] * 5


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_pack(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pack").mkdir()
    Path("pack/gap.txt").write_text(LEVEL)


def as_saved(*plays, player="Ann", game="grovegym/LeafLeap-v1", **options):
    """What `attempts.js` makes of these lists of actions."""
    env = gym.make(game, **options or {"level": "pack/gap.txt", "frame_skip": 1})
    replays = [Replay.record(env, 0, play, player).model_dump(mode="json") for play in plays]
    level = {key: replays[0][key] for key in ("format", "game", "options")}
    own = "player", "seed", "result", "actions"
    listed = [{"level": 0, **{key: replay[key] for key in own}} for replay in replays]
    return {"format": 1, "levels": [level], "attempts": listed}


def write(name, values):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(json.dumps(values))
    return Path(name)


def players(grovegym, replays):
    line = f"balance pack leaf-leap pack --episodes 2 --agent hopper --replays {replays} --json"
    result = grovegym(line)
    return [(row["player"], row["attempts"], row["wins"]) for row in result["players"]], result


def test_the_lab_takes_it_alone_or_in_a_folder(grovegym):
    write("sent/ann.json", as_saved(LOSS, WIN, BEGUN, []))
    write("sent/bo.json.txt", as_saved(WIN, player="Bo\x1b[2J\n"))
    assert players(grovegym, "sent/ann.json")[0] == [("Ann", 3, 1)]
    assert players(grovegym, "sent")[0] == [("Ann", 3, 1), ("Bo [2J", 1, 1)]


def test_a_forged_result_does_not_count(grovegym):
    saved = as_saved(LOSS, WIN)
    saved["attempts"][0]["result"] = saved["attempts"][1]["result"]
    counts, result = players(grovegym, write("ann.json", saved))
    assert counts == [("Ann", 1, 1)]
    assert [each["file"] for each in result["left_out"]] == ["ann.json#1"]
    checked = grovegym("replay ann.json --check --json", status=1)
    assert [each["same"] for each in checked["replays"]] == [False, True]
    assert grovegym("replay ann.json#2 --check").startswith("As recorded: won")
    assert "no attempt #3" in grovegym("replay ann.json#3 --check", status=2)


def test_fit_and_collect_take_it(grovegym, tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    write("ann.json", as_saved(LOSS, WIN, WIN))
    made = grovegym("collect leaf-leap --replays ann.json --dataset leaf/ann-v0 --json")
    assert (made["episodes"], made["skipped"]) == (3, [])
    assert grovegym("balance fit ann.json --out ann.toml --json")["replays"] == 3


def test_a_second_save_does_not_count_the_first_again():
    write("sent/first.json", as_saved(LOSS, BEGUN))
    write("sent/second.json", as_saved(LOSS, BEGUN * 2 + WIN, WIN))
    write("sent/second (1).json", as_saved(LOSS, BEGUN * 2 + WIN, WIN))
    write("sent/later.json", as_saved(LOSS, WIN))
    write("sent/bo.json", as_saved(LOSS, player="Bo"))
    found = find_replays(Path("sent"))
    assert [replay.player for replay in found.replays.values()] == ["Bo", *["Ann"] * 5]
    assert found.passed_over["first.json"].startswith("all of it is in second")


def test_a_save_from_before_the_player_typed_a_name_does_not_count_again():
    write("sent/attempts.json", as_saved(LOSS, WIN, player="a person"))
    write("sent/named.json", as_saved(LOSS, WIN))
    write("sent/friend/attempts.json", as_saved(LOSS, player="a person"))
    players = [replay.player for replay in find_replays(Path("sent")).replays.values()]
    assert sorted(players) == ["Ann", "Ann", "a person"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": 2}, "in format 1, not 2"),
        ({"levels": None}, "levels: expected a list"),
        ({"attempts": [3]}, "attempts: expected a list"),
        ({"attempts": []}, "holds no attempts"),
        ({"attempts": [{}] * 10_001}, "the limit is 10,000"),
    ],
)
def test_a_bad_file_is_explained(grovegym, changes, message):
    write("ann.json", as_saved(WIN) | changes)
    error = grovegym("replay ann.json --check", status=2)
    assert error.startswith("Error: ann.json: ")
    assert message in error


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"level": -1}, "index into `levels`"),
        ({"level": True}, "index into `levels`"),
        ({"actions": [[1, "fly"]]}, "not an action"),
        ({"actions": [[9_999_999, "left"]]}, "10,000,000 ticks in all"),
        ({"seed": -1}, "seed"),
        ({"player": ["Ann"]}, "player"),
    ],
)
def test_a_bad_attempt_costs_only_itself(changes, message):
    saved = as_saved(WIN, WIN, LOSS)
    saved["attempts"][1] |= changes
    found = find_replays(write("ann.json", saved))
    assert list(found.replays) == ["ann.json#1", "ann.json#3"]
    assert message in found.left_out["ann.json#2"]


def test_many_attempts_cannot_multiply_a_large_level(monkeypatch):
    saved = as_saved(WIN, WIN, WIN)
    monkeypatch.setattr(attempts, "MOST_LEVEL_BYTES", 2 * len(json.dumps(saved["levels"][0])))
    assert list(find_replays(write("ann.json", saved)).left_out) == ["ann.json#3"]


MAP = """<map orientation="orthogonal" width="1" height="1" tilewidth="32" tileheight="32">
<tileset firstgid="1" source="{}"/></map>"""


@pytest.mark.parametrize(
    ("game", "level"),
    [
        ("leaf-leap", {"options": {"level": "pack/gap.txt"}}),
        ("leaf-leap", {"options": {"level": "pack"}}),
        ("leaf-leap", {"options": {"level": ["summit", "pack/gap.txt"]}}),
        ("leaf-leap", {"options": {"rules": "own.toml"}}),
        ("leaf-leap", {"options": {"level": "summit", "legend": "own.toml"}}),
        ("leaf-leap", {"options": {}, "level_file": {"suffix": ".tmx", "text": MAP}}),
        ("grove-guard", {"options": {"rules": {"preset": "own.toml"}}}),
        ("grove-guard", {"options": {"rules": {"waves": "own.csv"}}}),
    ],
)
def test_no_file_that_it_names_is_read(tmp_path, monkeypatch, game, level):
    for name in ("own.toml", "own.csv", "own.tsx"):
        Path(name).write_text("")
    level = json.loads(json.dumps(level).replace('\\"{}', f'\\"{tmp_path.as_posix()}/own.tsx'))
    header = {"format": 2, "game": game, **level}
    played = {"seed": 0, "result": {"status": "won"}, "actions": [[1, "left"]]}
    write("ann.json", {"format": 1, "levels": [header], "attempts": [played | {"level": 0}]})
    write("one.json", header | played)
    opened, real_open = [], Path.open
    monkeypatch.setattr(
        Path, "open", lambda *a, **k: opened.append(a[0].stem) or real_open(*a, **k)
    )
    assert "names another file" in find_replays(Path("ann.json")).left_out["ann.json#1"]
    with pytest.raises(InputError, match="names another file"):
        Replay.load("one.json")
    assert not {"own", "gap"} & set(opened)


def test_a_page_refuses_names_whose_order_its_attempts_would_lose(grovegym):
    Path("own.toml").write_text("towers.88 = { cost = 70, range = 2, rate = 1, damage = 8 }")
    assert "only digits" in grovegym("web grove-guard --rules own.toml --out game.html", status=2)
