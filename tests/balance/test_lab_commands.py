"""What the lab's commands have in common: their options, their imports, and plug-in games."""

import subprocess
import sys
from pathlib import Path

import pytest


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sweep grove-guard --vary hp_grwth=1,2", "did you mean 'hp_growth'"),
        ("sweep grove-guard --vary hp_growth=1:nan", "expected KEY=LOW:HIGH"),
        ("sweep grove-guard --vary hp_growth=1:2:99999999", "from 2 to 20,000"),
        ("sweep grove-guard --vary hp_growth=1:2:200 --vary tower_cost=1:2:200", "not 40,000"),
        ("sweep grove-guard --vary start_gold=100,-5", "start_gold: should be greater"),
        ("sweep grove-guard --vary start_gold=1 --chart x.bmp", ".png"),
        ("sweep grove-guard --rules maze --vary path_length=9:12", "one fixed path, and no maze"),
        ("sweep grove-guard --vary sell_refund=0,1", "can have no effect"),
        ("levers grove-guard --vary sell_refund=0:1", "can have no effect"),
        ("tune balanced --out x.toml --move sell_refund=0:1", "can have no effect"),
        ("levers grove-guard --samples 100", "power of two"),
        ("levers grove-guard --vary maze=0:1", "only a number has a range"),
        ("levers grove-guard --vary hp_growth=2:1", "must be below"),
        ("tune balanced --out x.toml --move hp_growth=0:1", "hp_growth: should be greater"),
        ("report grove-guard --out page.txt", ".html"),
    ],
)
def test_bad_options_get_one_line(grovegym, line, message):
    assert message in grovegym(f"balance {line}", status=2)


@pytest.mark.usefixtures("acorn_catch")
def test_another_packages_game_gets_the_lab(grovegym):
    easy = "acorn-catch --set catches_to_win=1"
    rows = grovegym("balance sweep acorn-catch --vary catches_to_win=1,9 --episodes 30 --json")[
        "rows"
    ]
    assert rows[0]["win_rate"] > rows[1]["win_rate"] == 0
    write("long.toml", "catches_to_win = 9")
    write("short.toml", "catches_to_win = 1")
    assert grovegym("balance compare acorn-catch long.toml short.toml --json")["different"]
    assert grovegym(f"balance levers {easy} --samples 8 --episodes 5 --json")["order"]
    assert "Who wins" in str(grovegym(f"balance report {easy} --episodes 10 --json"))
    target = '[[target]]\nplayer = "random"\nwin_rate = [0.1, 1]'
    write("targets.toml", f'game = "acorn-catch"\nepisodes = 100\n{target}')
    line = "balance tune targets.toml --move catches_to_win=1:4 --trials 9 --out new.toml"
    assert grovegym(f"{line} --json")["changes"] == {"catches_to_win": 1}
    assert grovegym("balance check targets.toml --rules new.toml --json")["ok"]


def test_the_core_install_needs_none_of_the_labs_libraries():
    libraries = {"SALib", "optuna", "scipy", "jinja2", "matplotlib", "distributed"}
    script = f"""
import sys
sys.modules.update(dict.fromkeys({libraries}))
from grovegym_cli.main import main
for line in ("balance tutorial", "balance levers grove-guard"):
    try:
        main(line.split())
    except SystemExit as stop:
        print("status", stop.code)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.splitlines()[-2:] == ["status 0", "status 2"], done.stderr
    assert "needs the 'lab' extra" in done.stderr


@pytest.mark.parametrize("command", ["balance report", "balance sweep", "balance pack", "generate"])
def test_the_help_offers_no_option_that_the_lab_cannot_use(grovegym, command):
    told = grovegym(f"{command} leaf-leap --help")
    assert not any(
        flag in told for flag in ("--sticky", "--randomize", "--obs-type", "--greyscale")
    )
    assert ("--level " in told) == (command in ("balance report", "balance sweep"))
    assert "--frame-skip" in told
