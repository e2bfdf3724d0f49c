"""`balance check` and `tune`: targets, and rules that meet them."""

import tomllib
from pathlib import Path

import pytest

from grovegym import InputError
from grovegym_agents import balance
from grovegym_agents.balance import Setup

TARGETS = """game = "grove-guard"
episodes = 100
rules = { wave_count = 5, hp_growth = 1.3 }

[[target]]
player = "novice"
win_rate = [0.3, 0.6]
"""


@pytest.mark.usefixtures("targets_on_two_levels")
def test_tuned_rules_pass_the_check_on_every_targets_level(grovegym):
    grovegym("balance tune targets.toml --trials 5 --out tuned.toml")
    assert grovegym("balance check targets.toml --rules tuned.toml --json")["ok"]


def test_the_balanced_preset_meets_its_targets(grovegym):
    result = grovegym("balance check balanced --json")
    assert [row["met"] for row in result["rows"]] == [True] * 7
    assert Setup.of("grove-guard", rules="balanced").make_env().game.rules.enemies["brute"].armour


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def test_tune_writes_rules_that_check_accepts(grovegym):
    write("targets.toml", TARGETS)
    assert "MISSED" in grovegym("balance check targets.toml", status=1)
    moves = "--set selling=true --move hp_growth=1.2:2.2 --move sell_refund=0:1"
    result = grovegym(f"balance tune targets.toml {moves} --trials 15 --out new.toml --json")
    assert list(result["changes"]) == ["hp_growth"]
    assert result["fresh_seed"] > 10**6
    assert grovegym("balance check targets.toml --rules new.toml --json")["ok"]


def test_tune_says_so_when_it_cannot_and_writes_nothing(grovegym):
    write("targets.toml", TARGETS + "[tune]\nsell_refund = [0, 1]\n")
    write("new.toml", "# mine")
    line = "balance tune targets.toml --set selling=true --trials 3 --out new.toml --force"
    assert "None of" in grovegym(line, status=1)
    assert Path("new.toml").read_text() == "# mine"


def test_tune_saves_its_nearest_miss(grovegym):
    write("targets.toml", TARGETS + "[tune]\nhp_growth = [1.31, 1.32]\n")
    told = grovegym("balance tune targets.toml --trials 3 --out new.toml --json", status=1)
    assert (told["out"], told["nearest"]) == (None, "new-nearest.toml")
    rules = Setup.of("grove-guard", rules="new-nearest.toml").make_env().game.rules
    assert (rules.hp_growth, rules.wave_count) == (told["changes"]["hp_growth"], 5)


SHEET = "wave,enemy,count\n1,scout,{}\n2,scout,4\n"
ANY_RESULT = (
    'game = "grove-guard"\nepisodes = 2\n{}\n[[target]]\nplayer = "novice"\nwin_rate = [0, 1]\n'
)


@pytest.mark.parametrize(
    ("rules", "move", "written"),
    [
        ('"own.toml"', "start_gold=300:310", {"preset": "../own.toml", "start_gold": 300}),
        (
            '"own.toml"',
            "waves.2.0.count=6:9",
            {"preset": "../own.toml", "waves": {"2": {"0": {"count": 6}}}},
        ),
        (
            '["extended", "waves.csv"]',
            "start_gold=300:310",
            {"preset": "extended", "waves": "../waves.csv", "start_gold": 300},
        ),
    ],
)
def test_tune_writes_only_what_changed_and_keeps_the_link_to_a_sheet(
    grovegym, rules, move, written
):
    write("own.toml", 'start_lives = 7\nwaves = "waves.csv"')
    write("waves.csv", SHEET.format(3))
    write("targets.toml", ANY_RESULT.format(f"rules = {rules}"))
    grovegym(f"balance tune targets.toml --move {move} --trials 2 --out out/new.toml")
    assert tomllib.loads(Path("out/new.toml").read_text()) == {"format": 1} | written
    write("waves.csv", SHEET.format(11))
    tuned = Setup.of("grove-guard", rules="out/new.toml").make_env().game.rules
    assert tuned.groups(1)[0].count == 11


def test_tune_moves_one_map_of_a_campaign(grovegym):
    Path("maps").mkdir()
    for name, gold in (("1-rich", 200), ("2-poor", 10), ("3-hopeless", 0)):
        write(
            f"maps/{name}.toml", f"wave_count = 2\nstart_lives = 1\nboss = ''\nstart_gold = {gold}"
        )
    targets = 'game = "grove-guard"\nepisodes = 5\npack = "maps"\n{}\n'
    targets += '[[target]]\nplayer = "expert"\nwin_rate = [0.5, 1]'
    write("targets.toml", targets.format(""))
    line = "balance tune targets.toml --move start_gold=10:300 --trials 5 --out new.toml --level"
    told = grovegym(f"{line} 2-poor --json")
    assert len(told["rows"]) == 1
    gold = told["changes"]["start_gold"]
    written = {"format": 1, "preset": "maps/2-poor.toml", "start_gold": gold}
    assert tomllib.loads(Path("new.toml").read_text()) == written
    assert (
        grovegym("eval grove-guard --level new.toml --agent expert --episodes 5 --json")["won"] > 2
    )
    assert "2-poor.toml" in grovegym(line, "maps/2-por.toml", status=2)
    write("targets.toml", targets.format("rules = { start_gold = 20 }"))
    assert "outrank a map's own" in grovegym(line, "maps/2-poor.toml", status=2)


def test_check_proves_levels_and_finds_files_beside_the_targets(grovegym):
    Path("studio").mkdir()
    for name, gap in (("fair", 2), ("unfair", 20)):
        write(f"studio/{name}.txt", f"P{'.' * (gap + 8)}F\n#####{'.' * gap}#####\n")
    targets = [f'[[target]]\nsolvable = 5\nlevel = "{n}.txt"' for n in ("fair", "unfair")]
    targets += ["[[target]]\nsolvable = 5"]
    targets += ['[[target]]\nplayer = "expert"\nfigure = "seconds"\nbetween = [5, 60]']
    write("studio/targets.toml", "\n".join(['game = "slope-runner"', *targets]))
    rows = grovegym("balance check studio/targets.toml --json", status=1)["rows"]
    assert [row["met"] for row in rows] == [True, False, True, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TARGETS.replace("win_rate", "winrate"), "target 1: winrate: unknown key; did you mean"),
        (TARGETS.replace("0.3, 0.6", "30, 60"), "target 1: win_rate: should be less than"),
        (TARGETS.replace("0.3, 0.6", "0.6, 0.3"), "the low end 0.6 is above"),
        (TARGETS.replace("novice", "novise"), "did you mean 'novice'"),
        (TARGETS.replace('player = "novice"', ""), "player: needed with win_rate"),
        (TARGETS + "solvable = 3", "exactly one of"),
        (TARGETS.replace("wave_count", "waves_count"), "did you mean 'wave_count'"),
        ("format = 2\n" + TARGETS, "format"),
        ('game = "grove-guard"', "target: this key is required"),
        ('game = "grove-guard"\n[[target]]\nbarring = "drat"\ncosts = 0.1', "did you mean 'dart'"),
        ('game = "leaf-leap"\n[[target]]\nbarring = "gems"\ncosts = 0.1', "cannot measure"),
        ("game = ", "not valid TOML"),
    ],
)
def test_a_bad_targets_file_gets_one_line(grovegym, text, message):
    printed = grovegym("balance check", write("targets.toml", text), status=2)
    assert printed.startswith("Error: targets.toml: ")
    assert message in printed
    assert len(printed.splitlines()) == 1


def test_a_figure_has_an_interval_and_tune_starts_from_the_targets_own_level():
    Path("targets.toml").write_text(
        'game = "grove-guard"\nepisodes = 40\ntune = { hp_growth = [1.3, 1.31] }\n'
        'target = [{ player = "novice", level = "gauntlet", figure = "wave", between = [1, 9] }]'
    )
    result = balance.tune(balance.read_targets("targets.toml"), trials=2)
    assert result.tables[0].rows == [["hp_growth", "1.28", "1.3"]]
    assert result.rows[0]["low"] < result.rows[0]["value"] < result.rows[0]["high"]
    with pytest.raises(InputError, match="path_length changes the map"):
        balance.tune(balance.read_targets("targets.toml"), {"path_length": (5, 20)})
