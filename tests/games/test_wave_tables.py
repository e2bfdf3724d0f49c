"""Waves in spreadsheets, single numbers in waves, and rules written out in other formats."""

import json
import logging
import shutil
from random import Random

import pytest

from grovegym import InputError
from grovegym_agents import balance
from playing import CASES, started

SNIPER = CASES / "sniper.toml"
CLEAN = "wave,enemy,count,gap,hp_factor\n1,runner,6,0.9,\n2,scout,1200,0.25,1.5\n2,brute,2,,\n"


@pytest.fixture
def load(tmp_path):
    def rules_from(text, *others):
        (tmp_path / "WAVES.CSV").write_bytes(text.encode())
        return started("GroveGuard", rules=[*others, tmp_path / "WAVES.CSV"]).game.rules

    return rules_from


def test_a_table_gives_the_same_game_as_toml_on_its_own_or_by_name(tmp_path):
    shutil.copy(CASES / "sniper-waves.csv", tmp_path)
    kinds = SNIPER.read_text().partition("[waves]")[0].replace("wave_count = 20", "")
    (tmp_path / "kinds.toml").write_text(kinds)
    (tmp_path / "named.toml").write_text(f'waves = "sniper-waves.csv"\n{kinds}')
    expected = started("GroveGuard", rules=SNIPER).game.rules
    for names in (["named.toml"], ["kinds.toml", "sniper-waves.csv"]):
        assert started("GroveGuard", rules=[tmp_path / n for n in names]).game.rules == expected


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffWave;Enemy;Count;Gap (s);HP factor\r\n1;Runner;6;0,9;\r\n"
        "2;SCOUT;1.200;0,25;1,5\r\n2;brute;2;;",
        'My waves,,,,\n,,,,\nwave,enemy,count,gap,hp_factor\n1,runner,6,"0,9"\n\n,,,,\n'
        '2,scout,1 200,"0,25",150%\n2,brute,2',
        "sep=,\nwave, enemy, count, gap, hp_factor\n1, runner, 6.0, .9\n"
        '2, scout, "1,200", 2.5e-1, 1.5\n2, brute, 2',
        "\tnotes\tcount\tenemy\twave\tgap\thp-factor\n0\teasy\t6\trunner\tWave 1\t0.9\n"
        "1\t\t1200\tscout\t2\t0.25\t1.5\n2\t\t2\tbrute",
        "wave,enemy,count,gap,hp_factor,# gold\r2,scout,1200,0.25,1.5,7\r1,runner,6,0.9\r"
        "2,brute,2\rTotal,,1208",
        "wave,enemy,count,Gap (ms),HP factor (%)\n1,runner,6,900,\n2,scout,1200,250,150\n2,brute,2",
        "wave,enemy,count,gap_ms,HP factor %\n1,runner,x6,0.9 s\n2,scout,1200×,250,1.5x\n2,brute,2",
        "Wave #;Enemy (type);Count;Gap [in min between spawns];HP factor (×)\n1;runner;6;0,015\n"
        "2;scout;1200;250MS;150 %\n;brute;2",
        "note,wave,enemy,count,gap,hp_factor\n# 1 easy,1,runner,6,0.9\n#2,2,scout,1200,.25,x1.5\n"
        "# just a remark\n// big,2,brute,2",
        "wave,enemy,count,gap,hp_factor\n# the opening\n1,runner,6,0.9\n# 1,brute,9\n"
        "2,scout,1200,0.25,1.5\n,brute,2\n,// runner,4",
        "Wave,Enemy,Count,Gap,HP factor,Why,Wave name\nWave 1,,,,,,Dawn\n"
        ",runner,6,0.9,,teaches the first tower\n1 Total,,6\nWave #2\n,scout,1200,0.25,1.5,rush\n"
        ",brute,2\nGrand total,,1208",
    ],
)
def test_tables_as_spreadsheets_save_them(load, text):
    assert load(text) == load(CLEAN)
    assert load(text).wave(2)[-3:] == [("scout", 0.25), ("brute", 1.3), ("brute", 1.3)]


def test_any_time_and_factor_read_the_same_in_any_unit(load):
    random = Random(0)
    for _ in range(40):
        ms, percent = random.randrange(1, 9999) * 6, random.randrange(5, 900)
        unit, time = random.choice([("ms", ms), ("s", f"{ms}e-3"), ("min", f"{ms // 6}e-4")])
        sign, factor = random.choice([("%", percent), ("x", percent / 100)])
        in_headings = (
            f"wave,enemy,count,delay ({unit}),hp factor ({sign})\n1,scout,1,{time},{factor}"
        )
        in_cells = f"wave,enemy,count,delay (s),hp factor\n1,scout,1,{time} {unit},{factor}{sign}"
        for text in (in_headings, in_cells):
            (group,) = load(text).groups(1)
            assert (group.delay, group.hp_factor) == (ms / 1000, percent / 100)


def test_a_listed_wave_takes_no_boss_or_bonus_from_earlier_rules(load, tmp_path):
    earlier = "extended", {"waves.10.bonus": 999}
    rules = load("wave,enemy,count,bonus\n10,scout,2,", *earlier)
    assert (rules.wave(10), rules.bonus(10)) == ([("scout", 0.75)] * 2, 70)
    assert started("GroveGuard", rules=rules.portable()).game.rules == rules
    rules = load("wave,enemy,count\n10,ogre,1\n10,scout,1", *earlier)
    assert ([name for name, _ in rules.wave(10)], rules.bonus(10)) == (["ogre", "scout"], 999)
    assert load("wave,enemy,count\n3,scout,1", *earlier).wave(10)[-1][0] == "ogre"
    assert load("wave,enemy,count\n1,scout,1", *earlier).wave(1) == [("scout", 0.75)]
    for later, last in (({"wave_count": 4}, "ogre"), ({"boss": "brute"}, "brute")):
        rules = started("GroveGuard", rules=["extended", tmp_path / "WAVES.CSV", later]).game.rules
        assert rules.wave(rules.wave_count)[-1][0] == last


@pytest.mark.parametrize(
    ("waves", "earlier", "said"),
    [
        ((1,), None, "is the whole game: wave 1, and no more."),
        ((1, 2, 4), None, "gives waves 1-2, 4 of 10; other rules give waves 3, 5-10."),
        ((1, 2), "extended", "waves 1-2, and no more. No ogre is added as the boss."),
        ((2,), {"waves.2.bonus": 5}, "3-10. Other rules' wave_bonuses apply to wave 2."),
        ((1, "# 2"), None, "wave 1, and no more. Not read: row 3."),
    ],
)
def test_the_reading_is_told(load, caplog, waves, earlier, said):
    caplog.set_level(logging.INFO, "grovegym")
    load("wave,enemy,count\n" + "".join(f"{wave},scout,1\n" for wave in waves), earlier)
    assert any(message.endswith(said) for message in caplog.messages), caplog.messages


def test_a_table_with_every_wave_is_the_game_and_one_with_gaps_changes_only_its_own(load):
    assert load(CLEAN).wave_count == 2
    assert [load(f"wave,enemy,count\n{n},scout,1").wave_count for n in (3, 12)] == [10, 12]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,runner,six,1", r"row 3, column C \(Count\): expected a number, got 'six'"),
        ("1,runner,0,1", r"row 3, column C \(Count\): should be greater than or equal to 1"),
        ("1,runner,2.5,1", r"row 3, column C \(Count\): should be a valid integer"),
        ("1,runner,6,1\n\n2,runer,6,1", r"row 5, column B \(Enemy\): .* did you mean 'runner'"),
        ("1,,6,1", r"row 3, column B \(Enemy\): this cell is empty"),
        ("0,runner,6,1", r"row 3, column A \(Wave\): waves are numbered 1 to 100"),
        ("1,runner,6,-1", r"row 3, column D \(Gap\): should be greater"),
        ("1,runner,6,0,9", r"row 3, column E: 9 stands under no heading"),
        ('1,runner,"1,200",1', r"row 3, column C \(Count\): 1,200 could be 1200 or a fraction"),
        ("1,runner,1500,1\n1,scout,900,1", r"row 3, column A \(Wave\): wave 1 has 2400 enemies"),
        ("1,runner,6,30 frames", r"row 3, column D \(Gap\): 'frames' .* use s, ms, min or none"),
        ("1,runner,600%,1", r"row 3, column C \(Count\): '%' is not a unit"),
        ("1,runner,6,1,0.2s", r"row 3, column E: 0.2s stands under no heading"),
        ("1,runner,6,1e999", r"row 3, column D \(Gap\): should be a finite number"),
        ("Summoners,runner,6,1", r"row 3, column A \(Wave\): expected a number"),
        ("#1,runner,6,1", r"row 3, column A \(Wave\): expected a number"),
        ("#REF!,runner,6,1", r"row 3, column A \(Wave\): expected a number"),
        ("1,runner,6\n# 2,scout,1\n,brute,1", r"row 5, column A \(Wave\): this cell is empty"),
        ("1,runner,6\n2,,", r"row 4, column B \(Enemy\): this cell is empty"),
        ("", "there are no waves below the header"),
    ],
)
def test_a_bad_cell_is_named_by_row_and_column(load, rows, message):
    with pytest.raises(InputError, match=f"^[^\n]*WAVES.CSV: {message}[^\n]*$"):
        load(f"A title\nWave,Enemy,Count,Gap\n{rows}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("wave,enemy,count,dealy\n1,runner,1,2", r"row 1, column D .* did you mean 'delay'"),
        ("wave,enemy,count,interval\n1,runner,3,0.2s", r"D \(interval\): no such column; choose"),
        ("wave,enemy,count,Lane\n1,runner,3,left", r"row 1, column D \(Lane\): no such column"),
        ("wave,enemy,count,Boss?\n1,runner,3,yes", r"row 1, column D \(Boss\?\): no such column"),
        ("wave,enemy,count,Gap (1/s)\n1,runner,3,2", "row 1, column D .* is not a unit"),
        ("wave,enemy,count (x10)\n1,runner,3", "row 1, column C .* is not a unit"),
        ("wave,enemy,count,HP factor (%)\n1,runner,3,1.5", "row 2, column D .* 1.5% or 1.5x"),
        ("wave,enemy,count,HP factor\n1,runner,3,+50%", "row 2, column D .* the whole, 150%"),
        ("note,wave,enemy,count\n#,1,runner,3", "row 2, column A .* to switch this row off"),
        ("Times in ms\nwave,enemy,count,gap\n1,runner,3,500", "row 1 gives a unit"),
        (",,,ms\nwave,enemy,count,gap\n1,runner,3,500", "row 1 gives a unit"),
        ("wave,monster,count\n1,runner,1", "row 1 has no column 'enemy'"),
        ("wave,enemy,count,bonus\n1,runner,1,5\n1,scout,1,6", "row 3, .* already has a bonus of 5"),
        ("", "there is no header row"),
    ],
)
def test_a_bad_table(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


@pytest.mark.parametrize("choice", ["", "--rules extended", "--level thicket", "--level ruins"])
def test_written_csv_and_json_give_the_same_game_again(grovegym, tmp_path, choice):
    options = dict([choice[2:].split()] if choice else [])
    game = started("GroveGuard", **options).game
    (tmp_path / "waves.csv").write_text(grovegym(f"rules grove-guard {choice} --format csv"))
    with_table = options | {"rules": [options.get("rules"), tmp_path / "waves.csv"]}
    data = json.loads(grovegym(f"rules grove-guard {choice} --format json"))
    assert list(data["waves"]) == [str(n + 1) for n in range(data["wave_count"])]
    assert data["waves"][str(data["wave_count"])][-1]["enemy"] == data["boss"] or not data["boss"]
    for again in (with_table, {"rules": data}):
        assert started("GroveGuard", **again).game.fingerprint == game.fingerprint


def test_a_name_stays_text_in_a_spreadsheet_and_in_a_page(grovegym, tmp_path, load):
    name = "=1+1</script>"
    (rules := tmp_path / "odd.toml").write_text(
        f'boss = "{name}"\n[enemies."{name}"]\nhp = 1\nspeed = 1\nreward = 1\nlives = 1\narmour = 1'
    )
    table = grovegym("rules grove-guard --format csv --rules", rules)
    assert f"10,'{name},1" in table
    assert load(table, rules).wave(10)[-1][0] == name
    assert "</" not in grovegym("rules grove-guard --format js --rules", rules)


def test_set_reaches_any_number_in_a_written_or_a_formula_wave(grovegym):
    line = (
        "rules grove-guard --format json --set waves.13.0.count=3 --set waves.13.0.delay=2 --rules"
    )
    (group,) = json.loads(grovegym(line, SNIPER))["waves"]["13"]
    assert group == {"enemy": "brute", "count": 3, "gap": 0.7, "delay": 2, "hp_factor": 1}
    third = started("GroveGuard", rules={"waves.3.1.count": 4}).game.rules.wave(3)
    assert "".join(name[0] for name, _ in third) == "rrssssrrsrrsrrs"
    for key, message in {"3.9": "there are only 8", "11.0": "waves run from 1"}.items():
        assert message in grovegym(f"rules grove-guard --set waves.{key}.count=1", status=2)


def test_the_lab_moves_a_number_in_a_wave_to_meet_a_target_about_that_wave(grovegym, tmp_path):
    """With no towers, each runner costs a life."""
    (tmp_path / "idle.txt").touch()
    (targets := tmp_path / "targets.toml").write_text(
        """game = "grove-guard"
        target = [
            { player = "idle.txt", wave = 2, figure = "lives_lost", between = [4, 4] },
            { player = "idle.txt", wave = 2, result = "wins" },
            { player = "idle.txt", wave = 3, result = "loses" },
        ]"""
    )
    rows = balance.check(balance.read_targets(targets)).rows
    assert [(row["value"], row["met"]) for row in rows] == [(10, False), (1, True), (0, True)]
    line = f"balance tune {targets} --journal {tmp_path / 'j'} --json --trials 20"
    tuned = grovegym(f"{line} --move waves.2.0.count=1:9 --out", tmp_path / "tuned.toml")
    assert tuned["changes"] == {"waves.2.0.count": 4}
    assert balance.check(balance.read_targets(targets, [tmp_path / "tuned.toml"])).ok


@pytest.mark.parametrize(
    ("line", "constant", "ignored"),
    [
        ("grove-guard --set start_gold=99 --set hp_growth=1.4", "START_GOLD = 99", []),
        ("grove-guard --set waves.4.hp_factor=2", "[1.0, 1.0, 1.0, 2.0,", []),
        ("grove-guard --rules balanced", "cost: 147", ["enemies.brute.armour"]),
        (
            "grove-guard --set waves.2.0.gap=2 --set shot_speed=5",
            "WAVES = 10",
            ["shot_speed = 5", "waves.2.0.gap"],
        ),
        ("grove-guard --set towers.cannon.slow=1", "slow: 1", ["towers.cannon.slow"]),
        ("leaf-leap --set gravity=1500", "const GRAVITY = 1500;", []),
        ("leaf-leap --set short_hop=1", "const MAX_FALL = 900;", ["short_hop = 1"]),
        ("slope-runner --set run_speed=70", "playerSpeed: 70", []),
        ("slope-runner --set jump_speed=590", "jumpForce: 590", ["max_fall_speed"]),
    ],
)
def test_javascript_has_the_constants_and_lists_what_would_be_ignored(
    grovegym, line, constant, ignored
):
    script = grovegym(f"rules {line} --format js")
    assert constant in script
    listed = [row[5:].partition(":")[0] for row in script.splitlines() if row.startswith("// - ")]
    assert listed == ignored
