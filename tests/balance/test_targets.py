"""`balance check` and `tune`: targets, and rules that meet them."""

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
