"""A rules file that builds on another, with `preset = "FILE.toml"`."""

import logging
import shutil
from pathlib import Path

import pytest

from grovegym import InputError
from grovegym.games.grove_guard.game import GroveGuard
from playing import started

FILES = {
    "game/campaign.toml": 'preset = "extended"\nstart_gold = 300\nstart_lives = 7\nwaves = "w.csv"',
    "game/w.csv": "wave,enemy,count\n1,runner,2\n2,scout,3\n",
    "game/maps/one.toml": 'preset = "../campaign.toml"\nstart_gold = 220\npath = [[0, 0], [5, 0]]',
    "game/alone.toml": "start_gold = 220\nstart_lives = 7\npath = [[0, 0], [5, 0]]",
}
MAP, CAMPAIGN = "game/maps/one.toml", "game/campaign.toml"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "grovegym")
    monkeypatch.chdir(tmp_path)
    Path("game/maps").mkdir(parents=True)
    for name, text in FILES.items():
        Path(name).write_text(text)


@pytest.mark.parametrize(
    "options",
    [
        {"level": MAP},
        {"rules": MAP},
        {"rules": {"preset": MAP}},
        {"level": MAP, "rules": CAMPAIGN},  # named again, it does not undo the map
        {"level": MAP, "rules": {"preset": CAMPAIGN}},
        {"rules": [CAMPAIGN, MAP]},
    ],
)
def test_a_map_changes_the_campaigns_rules(options, caplog):
    rules = started("GroveGuard", **options).game.rules
    assert (rules.start_gold, rules.start_lives, rules.wave_count) == (220, 7, 2)
    assert rules.selling
    assert "overrides" not in caplog.text


@pytest.mark.parametrize("rules", [CAMPAIGN, {"preset": CAMPAIGN}])
def test_a_level_that_is_chosen_again_keeps_its_own_numbers(rules):
    env = started("GroveGuard", level=MAP, rules=rules)
    env.reset(options={"level": env.get_level()})
    assert env.describe()["gold"] == 220


def test_every_file_is_read_once():
    spec = started("GroveGuard", level=MAP).game.spec
    shutil.rmtree("game")
    rules = spec.with_rules({"start_lives": 9}).game.rules
    assert (rules.start_gold, rules.start_lives, rules.wave_count) == (220, 9, 2)


def test_a_platformers_rules_build_on_a_file_too():
    Path("a.toml").write_text("run_speed = 7")
    Path("b.toml").write_text('preset = "a.toml"')
    assert started("LeafLeap", rules="b.toml").game.rules.run_speed == 7


def test_the_command_says_when_a_later_file_overrides_a_maps_number(grovegym, caplog):
    grovegym(f"rules grove-guard --level game/alone.toml --rules {CAMPAIGN}")
    told = f"{CAMPAIGN} overrides the map's own start_gold (220 becomes 300), in alone.toml."
    assert told in caplog.text
    caplog.clear()
    grovegym(f"rules grove-guard --level game/alone.toml --rules {CAMPAIGN} --set start_gold=5")
    assert "overrides" not in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('preset = "maps/one.toml"', "circle: one.toml builds on campaign.toml builds on one.toml"),
        ('preset = "campaign.toml"', "campaign.toml: preset: the files go round in a circle"),
        ('preset = "gone.toml"', "campaign.toml: preset: .*gone.toml"),
        ('preset = "wild"', "campaign.toml: preset: none is named 'wild'; did you mean 'wilds'"),
        ('preset = ["a", "b"]', "campaign.toml: preset: should be a preset's name or one file's"),
        ("start_lives = 0", "campaign.toml: start_lives: should be greater"),
    ],
)
def test_a_bad_base_is_refused_by_name(text, message):
    Path(CAMPAIGN).write_text(text)
    with pytest.raises(InputError, match=message):
        started("GroveGuard", level=MAP)


def test_a_base_is_a_level_only_if_it_has_a_map():
    Path("game/two.toml").write_text("preset = 'alone.toml'\nplots = [[1, 1]]")
    found = GroveGuard.find_levels(sorted(Path("game").rglob("*.*")))
    assert [file.name for file, _ in found] == ["alone.toml", "one.toml", "two.toml"]
