"""Nothing in a folder of levels or replays is left out in silence."""

import json
import os
import sys
from pathlib import Path

import gymnasium as gym
import pytest

from grovegym import registry
from grovegym.errors import InputError, ReadingWarning
from grovegym.levels.lists import find_levels
from grovegym.window.attempts import find_replays

CASES = Path(__file__).parents[1] / "cases"
FLAT = ".P...F\n######\n"
ROAD = "path = [[-1, 4], [10, 4]]\nwave_count = 2\n"
PROSE = "Some ideas for the second world, which should be harder than the first.\n" * 4


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, "utf-8")


def found(game, rules=None):
    levels, others = find_levels(registry.find(game).load(), Path("pack"), rules)
    return [level.name for level in levels], list(others)


@pytest.mark.parametrize(
    ("game", "name", "text", "is_level"),
    [
        ("leaf-leap", "notes.txt", FLAT, True),
        ("leaf-leap", "README.txt", "The credits level\n" + FLAT, True),
        ("leaf-leap", "todo.txt", "----E--\nXXXXQXX\nXXXXXXX", True),
        ("leaf-leap", "backups/b.txt", FLAT, True),
        ("leaf-leap", "b.txt", PROSE + "  p   f\n=======", True),
        ("leaf-leap", "b.txt", "aaabbbccc\nxxxyyyzzz\nqqqrrrttt", True),
        ("leaf-leap", "b.level", FLAT, True),
        ("leaf-leap", "b", FLAT, True),
        ("leaf-leap", "b.xml", '<?xml version="1.0"?>\n<map width="2"></map>', True),
        ("leaf-leap", "b.json", '{"levels": [{"layerInstances": []}]}', True),
        ("leaf-leap", "b.json", '{"height": 4, "lay', True),
        ("leaf-leap", "b.ldtkl", "{}", True),
        ("leaf-leap", "README.txt", PROSE + FLAT, False),
        ("leaf-leap", "README.md", "# Levels\n\n" + PROSE + FLAT, False),
        ("leaf-leap", "todo.txt", "Todo\n====\n", False),
        ("leaf-leap", "ideas.txt", "Ideas\n=====\n" + PROSE, False),
        ("leaf-leap", "a.txt.bak", FLAT, False),
        ("leaf-leap", ".b.txt", FLAT, False),
        ("leaf-leap", "legend.json", '{"tiles": {"X": ["solid"]}}', False),
        ("grove-guard", "house-rules.toml", ROAD, True),
        ("grove-guard", "rules.json", '{"path": [[-1, 4], [10, 4]]}', True),
        ("grove-guard", "b.toml", "# For the jam, game: Grove\n" + ROAD, True),
        ("grove-guard", "b.toml", 'game = "grove-guard"\n' + ROAD, True),
        ("grove-guard", "b.toml", "hp_growth = 3", True),
        ("grove-guard", "2-the-king-rules.toml", "hp_growth = 3", True),
        ("grove-guard", "b.json", '{"hp_growth": 3,', True),
        ("grove-guard", "b.txt", ROAD, True),
        ("grove-guard", "b.csv", "wave,enemy,count\n1,grub,3", True),
        ("grove-guard", "waves.csv", "wave,enemy,count\n1,grub,3", False),
        ("grove-guard", "rules.toml", "hp_growth = 3", False),
        ("grove-guard", "targets.toml", 'game = "grove-guard"\nrules = { path = [] }', False),
        ("grove-guard", "pyproject.toml", '[project]\nname = "x"', False),
    ],
)
def test_a_file_is_judged_by_what_it_holds_and_is_always_named(game, name, text, is_level):
    first = {"pack/a.txt": FLAT, "pack/a.toml": ROAD + 'waves = "waves.csv"'}
    write(dict([list(first.items())[game == "grove-guard"]]) | {f"pack/{name}": text})
    levels, others = found(game)
    assert (name in levels, name in others) == (is_level, not is_level)
    assert len(levels + others) == 2


def test_the_rules_in_use_are_no_level():
    write({"pack/a.toml": ROAD, "pack/hard.toml": "hp_growth = 3"})
    assert found("grove-guard", ["wilds", "pack/../pack/hard.toml"]) == (["a.toml"], ["hard.toml"])


def test_ldtks_backups_are_no_levels_and_a_name_used_twice_is_an_error():
    project = json.dumps({"worlds": [{"levels": [{"identifier": "One"}]}] * 2})
    write({"pack/w.ldtk": project, "pack/w/backups/1/w.ldtk": project, "pack/w/One.ldtkl": "{}"})
    levels, others = find_levels(registry.find("leaf-leap").load(), Path("pack"))
    assert [bool(level.error) for level in levels] == [False, True]
    assert set(others) == {"w/One.ldtkl", "w/backups/1/w.ldtk"}


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege there")
def test_links_to_folders_are_followed_once_and_a_broken_one_fails_a_check(grovegym):
    write({"pack/a.txt": FLAT, "elsewhere/b.txt": FLAT})
    for link, target in {"more": "../elsewhere", "same": "more", "more/loop": "../pack"}.items():
        Path("pack", link).symlink_to(target)
    assert found("leaf-leap") == (["a.txt", "more/b.txt"], ["more/loop", "same"])
    write({"t.toml": 'game = "slope-runner"\npack = "pack"\n[[target]]\nsolvable = true'})
    assert grovegym("balance check t.toml --json")["passed_over"] == ["more/loop", "same"]
    Path("pack/gone").symlink_to("nowhere")
    assert "Missed: the level loads (gone)" in grovegym("balance check t.toml", status=1)


def test_a_check_plays_every_level(grovegym):
    rows = grovegym("balance check --json", CASES / "pack-with-skips/targets.toml", status=1)[
        "rows"
    ]
    assert [(row["target"], row["met"]) for row in rows] == [
        ("scripted wins (01-meadow.toml)", True),
        ("scripted wins (02-hard-waves.toml)", False),
        ("scripted wins (03-the-king-rules.toml)", False),
    ]


def test_solve_and_eval_go_on_past_a_bad_file(grovegym):
    write({"pack/a.txt": FLAT.replace("F", "?"), "pack/b.txt": FLAT, "pack/ideas.txt": PROSE})
    told = grovegym("solve slope-runner --level pack --json", status=1)
    verdicts = {Path(each["level"]).name: each["verdict"] for each in told["results"]}
    assert (verdicts, told["passed_over"]) == ({"a.txt": "error", "b.txt": "solved"}, ["ideas.txt"])
    told = grovegym("eval slope-runner --level pack --episodes 2 --json")
    assert (told["won"], told["passed_over"]) == (2, ["ideas.txt"])
    assert "'?' is not a tile" in told["left_out"][0]["reason"]


def test_an_env_goes_on_past_a_folders_bad_file_but_not_past_one_that_was_named(caplog):
    write({"pack/a.txt": "", "pack/b.txt": FLAT, "pack/ideas.txt": PROSE})
    with pytest.warns(ReadingWarning, match=r"a\.txt is left out.*empty"):
        env = gym.make("grovegym/SlopeRunner-v1", level="pack")
    assert env.unwrapped.batch.spec.level_names == [Path("pack/b.txt")]
    assert "ideas.txt" in caplog.text
    with pytest.raises(InputError, match="empty"):
        gym.make("grovegym/SlopeRunner-v1", level=["pack/a.txt", "pack/b.txt"])


def test_solve_gives_the_same_for_any_number_of_workers(grovegym):
    line = "solve slope-runner --levels 12 --seed 5 --json --workers"
    one, three = (grovegym(line, workers)["results"] for workers in (1, 3))
    assert one == three
    assert [each["seed"] for each in one] == list(range(5, 17))


def test_a_doubt_about_many_levels_is_told_once(grovegym):
    write({f"pack/{name}.txt": "P.gg.F\nXXXXXX" for name in "abc"})
    told = grovegym("solve slope-runner --level pack --piece X=solid --piece g=ignore")
    assert told.count("kept the meaning") == 1


def test_replays_are_found_in_subfolders_and_under_any_name(grovegym):
    grovegym("eval slope-runner --episodes 2 --max-steps 3 --record r/ann")
    Path("r/ann/1-truncated.json").rename("r/best.replay")
    write({"r/cut.json": "{", "r/notes.txt": PROSE})
    replays, left_out, others, _ = find_replays(Path("r"))
    assert set(replays) == {"ann/0-truncated.json", "best.replay"}
    assert (list(left_out), list(others)) == (["cut.json"], ["notes.txt"])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_names_that_are_not_utf8(grovegym, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", "datasets")
    odd = os.fsdecode(b"caf\xe9")
    write({f"{odd}/{odd}.txt": FLAT, f"{odd}/{odd}2.txt": "", f"{odd}/{odd}.png": ""})
    grovegym(f"eval slope-runner --level {odd} --episodes 2 --record r/{odd} --csv e.csv")
    write({f"r/{odd}.json": "{"})
    told = grovegym(f"balance pack slope-runner {odd} --episodes 2 --replays r --csv p.csv --json")
    assert [level["name"] for level in told["levels"]] == [r"caf\xe9.txt", r"caf\xe92.txt"]
    assert told["left_out"][0]["file"] == r"caf\xe9.json"
    assert r"caf\xe9.txt" in Path("pack.html").read_text("utf-8")
    assert r"caf\xe9" in grovegym(f"solve slope-runner --level {odd}", status=1)
    line = f"collect slope-runner --level {odd} --replays r --json --dataset a-v0"
    assert grovegym(line)["episodes"] == 2
