"""Edits to Grove Guard's waves, and the files that `balance fix` writes for them."""

import shutil
import tomllib
from pathlib import Path

import pytest

from grovegym import InputError
from grovegym_agents import balance
from grovegym_agents.balance import Setup
from grovegym_agents.balance.edits import Edit
from grovegym_agents.balance.kit import kit_for
from grovegym_agents.games.grove_guard.lab.wave_editor import Enemies, Health
from playing import CASES, started

MAP = """# The ford, by the mill
preset = "{}"
path = [[-1, 1], [7, 1], [7, 6], [10, 6]]  # three bends
"""
WRITTEN = """
[waves]
2 = [
  { enemy = "runner", count = 9 },  # a rush
  { enemy = "brute", count = 1 },
]
"""
FILES = {
    "campaign.toml": "wave_count = 3\nstart_gold = 150",
    "sheet.csv": "wave,enemy,count,hp_factor\n1,runner,5,\n2,runner,9,2\n3,brute,2,",
    "rich.toml": "start_gold = 300",
    "linking.toml": 'start_lives = 7\nwaves = "sheet.csv"',
    "formula.toml": MAP.format("extended"),
    "written.toml": MAP.format("campaign.toml") + WRITTEN,
    "linked.toml": MAP.format("campaign.toml") + 'waves = "sheet.csv"',
}
EDITS = (Edit("fewer", Enemies(2, "runner"), 4), Edit("weaker", Health(2, 3), 50))


@pytest.fixture(autouse=True)
def _designers_files(_scratch_folders):
    for name, text in FILES.items():
        Path(name).write_text(text)
    Path("new").mkdir()


def rewritten(**options):
    editor = kit_for(Setup.of("grove-guard", **options)).editor()
    editor.write(EDITS, path := Path("new/map.toml"))
    return editor.reopened(path).make_env().game, editor, path.read_text()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"level": "ruins"},
        {"level": "formula.toml", "rules": "rich.toml"},
        {"level": "written.toml", "rules": {"start_lives": 3}},
        {"level": "linked.toml"},
        {"level": "written.toml", "rules": "linking.toml"},
        {"level": "formula.toml", "rules": ["sheet.csv", "rich.toml"]},
        {"level": "formula.toml", "rules": {"waves.2.0.count": 30}},
        {"rules": ["linking.toml", "rich.toml"]},
    ],
    ids=str,
)
def test_the_new_file_plays_as_the_edits_say_and_the_originals_are_untouched(options):
    old = started("GroveGuard", **options).game.rules
    game, editor, _ = rewritten(**options)
    assert game.shared.tobytes() == editor.applied(EDITS).make_env().game.shared.tobytes()
    assert game.rules.census(2)["runner"] == 4
    assert game.rules.wave_hp_factors[2] == old.wave_hp_factors.get(2, 1) / 2
    assert (game.rules.lineup(1), game.rules.path) == (old.lineup(1), old.path)
    assert {name: Path(name).read_text() for name in FILES} == FILES


def test_comments_stay_and_the_preset_is_still_followed():
    text = rewritten(level="written.toml")[2]
    assert all(each in text for each in ("# The ford", "# three bends", "count = 4 },  # a rush"))
    Path("campaign.toml").write_text("wave_count = 3\nstart_gold = 999")
    assert started("GroveGuard", level="new/map.toml").describe()["gold"] == 999


@pytest.mark.parametrize(
    "options", [{"level": "linked.toml"}, {"level": "formula.toml", "rules": "linking.toml"}]
)
def test_a_later_change_to_the_spreadsheet_reaches_the_new_map(options):
    rewritten(**options)
    Path("sheet.csv").write_text(FILES["sheet.csv"].replace("1,runner,5", "1,scout,7"))
    rules = started("GroveGuard", **options | {"level": "new/map.toml"}).game.rules
    assert (rules.census(1), rules.census(2)) == ({"scout": 7}, {"runner": 4})


def test_a_map_under_a_campaigns_sheet_plays_alike_with_those_rules_named_or_not():
    shutil.copytree(CASES / "archer", "archer")
    editor = kit_for(Setup.of("grove-guard", level="archer/meadow.toml", rules="archer/rules.toml"))
    editor.editor().write((Edit("", Enemies(8, "knight"), 4),), Path("new/map.toml"))
    assert list(tomllib.loads(Path("new/map.toml").read_text())["waves"]) == ["8"]
    for rules in ("archer/rules.toml", None):
        game = started("GroveGuard", level="new/map.toml", rules=rules).game
        assert game.rules.census(8) == {"knight": 4, "bat": 10}


SPIKE = "wave_count = 3\nstart_lives = 6\n[waves]\n2 = [{{ enemy = 'brute', count = {} }}]"


@pytest.mark.parametrize(("brutes", "aim"), [(9, (0.6, 1)), (1, (0.1, 0.6))])
def test_fix_makes_a_map_easier_or_harder(brutes, aim):
    Path("map.toml").write_text(SPIKE.format(brutes))
    result = balance.fix(Setup.of("grove-guard", level="map.toml"), "novice", aim, "out.toml", 0.1)
    assert result.ok
    assert not aim[0] <= result.details["win_rate_before"] <= aim[1]
    assert len(result.rows) <= 3
    setup = Setup.of("grove-guard", level="out.toml")
    (row,) = balance.sweep(setup, {"start_gold": [120]}, ["novice"], 200, seed=777).rows
    assert aim[0] - 0.1 < row["win_rate"] < aim[1] + 0.1
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")


def test_a_random_map_is_refused():
    with pytest.raises(InputError, match="a random map has no file"):
        balance.fix(Setup.of("grove-guard", level="random"), "novice", (0.4, 0.6), "out.toml")
