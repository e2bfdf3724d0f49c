import json

import gymnasium as gym
import png
import pytest

from grovegym.level_files import level_rows
from grovegym_cli.main import main
from search.platformer_levels import LEAF_LEAP, SLOPE_RUNNER, replay, solve, started

GROVE_GUARD = "grovegym/GroveGuard-v0"


def level(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["level", *map(str, arguments)])
    return stop.value.code, *capsys.readouterr()


@pytest.mark.parametrize("env_id", [LEAF_LEAP, SLOPE_RUNNER])
def test_it_prints_the_level_that_the_seed_gives(capsys, env_id):
    rows = started(env_id, seed=4).describe()["rows"]
    assert level(capsys, env_id, "--seed", 4)[:2] == (0, "\n".join(rows) + "\n")
    assert json.loads(level(capsys, env_id, "--seed", 4, "--json")[1])["rows"] == rows


@pytest.mark.parametrize("env_id", [LEAF_LEAP, SLOPE_RUNNER])
@pytest.mark.parametrize("name", ["a.txt", "a.tmj", "A.TMX"])
def test_an_exported_level_plays_as_the_generated_one(capsys, tmp_path, env_id, name):
    assert level(capsys, env_id, "--seed", 2, "--difficulty", 4, "--out", tmp_path / name)[0] == 0
    original = started(env_id, seed=2, difficulty=4)
    inputs = solve(original).details["inputs"]
    ends = [
        replay(env, inputs) | {"level_id": 0}
        for env in (original, started(env_id, level=tmp_path / name, difficulty=4))
    ]
    assert ends[0] == ends[1]


def test_a_start_on_top_of_the_map_gets_a_row_of_sky():
    env = started(LEAF_LEAP, level={"rows": ["####"], "start": [2, -1]})
    assert level_rows(env.game, env.batch.memory[0]) == ["..P.", "####"]


def test_it_draws_the_whole_level(capsys, tmp_path):
    level(capsys, "slope-runner", "--level", "hills", "--out", tmp_path / "a.png")
    rows = started(SLOPE_RUNNER, level="hills").describe()["rows"]
    width, _, pixels, _ = png.Reader(bytes=(tmp_path / "a.png").read_bytes()).read()
    assert width == 32 * len(rows[0])
    assert len({bytes(line) for line in pixels}) > 100


def test_it_prints_grove_guards_board(capsys):
    rows = level(capsys, "grove-guard")[1].splitlines()
    assert (rows[1], rows[4], rows[9]) == ("S#######..", "..######..", "........E.")


@pytest.mark.parametrize("preset", ["classic", "maze"])
def test_a_random_map_is_exported_as_rules(capsys, tmp_path, preset):
    file = tmp_path / "map.toml"
    level(capsys, "grove-guard", "--level", "random", "--rules", preset, "--seed", 3, "--out", file)
    games = []
    for options in ({"level": "random", "rules": preset}, {"level": file}, {"rules": file}):
        env = gym.make(GROVE_GUARD, **options).unwrapped
        env.reset(seed=3)
        env.step(env.parse_action("start"))
        games.append((env.describe(), level_rows(env.game, env.batch.memory[0])))
    assert games[0] == games[1] == games[2]


def test_an_edited_level_is_replaced_only_by_force(capsys, tmp_path):
    file = tmp_path / "mine.txt"
    file.write_text("my edits")
    status, _, error = level(capsys, "leaf-leap", "--out", file)
    assert (status, file.read_text()) == (2, "my edits")
    assert "--force" in error
    assert level(capsys, "leaf-leap", "--out", file, "--force")[0] == 0
    assert "P" in file.read_text()


@pytest.mark.parametrize(("game", "name"), [("leaf-leap", "a.toml"), ("grove-guard", "a.tmj")])
def test_another_games_format_is_refused(capsys, tmp_path, game, name):
    status, _, error = level(capsys, game, "--out", tmp_path / name)
    assert (status, list(tmp_path.iterdir())) == (2, [])
    assert "the name ends in" in error
