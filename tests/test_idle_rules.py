"""A rule that can have no effect is refused, and whole sets of rules load all the same."""

import json
import logging
from pathlib import Path

import pytest

from grovegym import InputError, registry
from grovegym.rulebook import flattened

WRITTEN = "every wave is written out"


@pytest.fixture(autouse=True)
def exports(grovegym, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "grovegym")
    monkeypatch.chdir(tmp_path)
    for name in ("json", "csv"):
        Path(f"all.{name}").write_text(
            grovegym(f"rules grove-guard --rules extended --format {name}")
        )


def make(name, **options):
    return registry.find(name).read(**options).root


@pytest.mark.parametrize("command", ["rules", "eval"])
@pytest.mark.parametrize(
    ("choice", "setting", "reason"),
    [
        ("--rules all.json", "wave_size=50", WRITTEN),
        ("--rules all.json", "enemies.scout.every=2", WRITTEN),
        ("--rules all.json", "wave_bonus=1", "every wave has its own bonus"),
        ("--rules all.json", "enemies.brute.gap=3", "no group leaves its gap"),
        ("--rules all.json", 'boss=""', "wave 10 lists the ogre itself"),
        ("--rules extended --rules all.csv", "wave_size_per_wave=9", WRITTEN),
        ("", "sell_refund=0.5", "selling is false"),
        ("", "towers.dart.chain_range=3", "towers.dart.chain is 0"),
        ("", "enemies.brute.split_count=3", "enemies.brute.splits_into is not set"),
        ("--level random", "blocked=[[3,3]]", "a random level draws its own"),
        ("--level meadow --bar frost", "towers.frost.damage=9", "the frost is barred"),
        ("--level meadow --set wave_count=2", "enemies.brute.hp=9", "no wave has a brute"),
    ],
)
def test_set_is_refused_with_the_reason(grovegym, command, choice, setting, reason):
    said = grovegym(f"{command} grove-guard {choice} --set {setting}", status=2)
    assert f"--set: {setting.partition('=')[0]}: this can have no effect, as {reason}" in said


@pytest.mark.parametrize(
    "choice",
    [
        "--rules all.json --set hp_growth=1.4",
        "--rules all.json --set wave_size=50 --set wave_count=11",
        "--rules all.json --set wave_size=50 --set waves.3=[]",
        "--set sell_refund=0.5 --set selling=true",
        "--level random --set width=12",
    ],
)
def test_what_has_an_effect_is_taken(grovegym, choice):
    assert "format = 1" in grovegym(f"rules grove-guard {choice}")


def test_a_file_or_a_dict_is_refused_unless_it_switches_the_rule_off_itself(caplog):
    Path("more.toml").write_text("wave_size = 50")
    for source in ("more.toml", {"wave_size": 50}):
        with pytest.raises(InputError, match=f"wave_size: this can have no effect, as {WRITTEN}"):
            make("grove-guard", rules=["all.json", source])
    assert make("grove-guard", rules=["more.toml", "extended", "all.csv"]).rules.wave_size == 50
    Path("half.toml").write_text("sell_refund = 0.5")
    with pytest.raises(InputError, match=r"half.toml: sell_refund: .* as selling is false"):
        make("grove-guard", rules="half.toml")
    assert make("grove-guard", rules={"sell_refund": 0.5}).rules.sell_refund == 0.5
    Path("off.toml").write_text("selling = false\nsell_refund = 0.5")
    assert make("grove-guard", rules="off.toml").rules.sell_refund == 0.5
    assert "off.toml: no effect from sell_refund, as selling is false" in caplog.text


def test_an_edited_export_loads_with_a_note_and_so_does_its_stored_form(caplog):
    edited = json.loads(Path("all.json").read_text()) | {"wave_size": 50}
    edited["towers"]["dart"]["poison_time"] = 9
    Path("all.json").write_text(json.dumps(edited))
    game = make("grove-guard", rules="all.json")
    assert f"all.json: no effect from wave_size, as {WRITTEN}" in caplog.text
    assert make("grove-guard", **game.spec.portable()).rules == game.rules


def test_a_rule_that_one_of_several_levels_uses_is_taken(grovegym):
    Path("maps").mkdir()
    Path("maps/a.toml").write_text(
        'path = [[-1, 1], [10, 1]]\nwaves = "../all.csv"\npreset = "extended"'
    )
    line = "rules grove-guard --set wave_size=9 --level"
    assert WRITTEN in grovegym(line, "maps", status=2)
    Path("maps/b.toml").write_text('path = [[-1, 2], [10, 2]]\npreset = "extended"')
    assert "wave_size = 9" in grovegym(line, "maps")


@pytest.mark.parametrize("rules", ["classic", "all.json", "wilds"])
def test_no_number_that_is_called_idle_changes_a_wave_or_a_towers_levels(rules):
    def played(rules):
        waves = [(rules.wave(n), rules.bonus(n), rules.growth(n)) for n in range(1, 11)]
        return waves, [(at.cost, at.damage) for name in rules.towers for at in rules.levels(name)]

    game = make("grove-guard", rules=rules)
    values = dict(flattened(game.rules.model_dump()))
    for key in game.rules.idle_rules(game):
        if type(value := values[key]) in (int, float):
            other = value + 1 if isinstance(value, int) else value / 2
            assert played(game.spec.with_rules({key: other}).game.rules) == played(game.rules), key


@pytest.mark.parametrize(
    ("choice", "setting", "reason"),
    [
        ("leaf-leap --level meadow", "pit_chance=0.9", "it is for leaf-leap's generated levels"),
        ("leaf-leap --level meadow", "wasp_speed=9", "the level has no wasps"),
        ("leaf-leap", "spring_speed=900", "the level has no springs"),
        ("leaf-leap", "campaign_levels=3", "this is not the campaign"),
        ("leaf-leap --jump 3,5", "jump_speed=500", "`jump` sets it"),
        ("leaf-leap --randomize gravity=1500:2500", "gravity=900", "--randomize draws it"),
        ("leaf-leap-quest", "base_length=99", "it is for leaf-leap's generated levels"),
        ("slope-runner --level flat.txt", "base_obstacles=9", "this level is not generated"),
        ("slope-runner", "start_at=[1,1]", "it is for a level from a file"),
    ],
)
def test_a_platformer_refuses_what_its_level_does_not_use(grovegym, choice, setting, reason):
    Path("flat.txt").write_text("P...F\n#####")
    assert reason in grovegym(f"eval {choice} --set {setting}", status=2)


def test_an_unedited_export_gets_no_note(grovegym, tmp_path, caplog):
    (export := tmp_path / "export.json").write_text(grovegym("rules grove-guard --format json"))
    with caplog.at_level("INFO", "grovegym"):
        make("grove-guard", rules=export)
    assert caplog.messages == []
