import csv
import importlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import gymnasium as gym
import pytest

from grovegym import registry
from grovegym_agents.balance import Setup, compare
from grovegym_agents.balance.kit import kit_for

HOSTILE = "=<script>alert(1)</script>$\\x$ 塔"
TARGETS = """game = "grove-guard"
episodes = 100
rules = { wave_count = 5, hp_growth = 1.3 }

[[target]]
player = "novice"
win_rate = [0.3, 0.6]
"""


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def test_a_sweep_gives_rows_a_csv_and_charts(grovegym):
    line = "balance sweep slope-runner --vary jump_speed=120:240:3 --agent expert --episodes 10"
    result = grovegym(f"{line} --vary gravity=400,500 --csv rows.csv --chart map.PNG --json")
    assert [(row["jump_speed"], row["gravity"]) for row in result["rows"]] == [
        (speed, gravity) for speed in (120, 180, 240) for gravity in (400, 500)
    ]
    assert result["rows"][0]["win_rate"] == 0 < result["rows"][-1]["win_rate_low"]
    with Path("rows.csv").open() as file:
        rates = [float(row["win_rate"]) for row in csv.DictReader(file)]
    assert rates == [row["win_rate"] for row in result["rows"]]
    assert Path("map.PNG").read_bytes().startswith(b"\x89PNG")
    assert "at 240; wins 0% at 120" in grovegym(f"{line} --chart lines.html")


@pytest.mark.parametrize("level", [None, "crossroads", "meadow"])
@pytest.mark.parametrize("change", [-5, 0, 6])
def test_the_path_lever_gives_the_length_asked_for(level, change):
    kit = kit_for(Setup.of("grove-guard", level=level))
    length = kit.lever_value("path_length") + change
    env = kit.moved({"path_length": length}).make_env()
    env.reset(seed=0)
    assert env.batch.world(0).state.route_length == length


def test_compare_tells_a_real_change_from_none(grovegym):
    write("harder.toml", "hp_growth = 1.38")
    line = "balance compare grove-guard classic harder.toml --agent novice --agent mixed"
    novice, mixed = grovegym(f"{line} --episodes 60 --json")["rows"]
    assert novice["different"]
    assert novice["change_low"] < novice["change"] < novice["change_high"] < 0
    assert (mixed["episodes"], mixed["change"], mixed["different"]) == (1, -1, True)

    setup = Setup.of("grove-guard")
    same = compare(setup, setup.changed({"sell_refund": 0.1}), ["novice"], 60)
    assert (same.rows[0]["change"], same.rows[0]["p_value"]) == (0, 1)
    noise = compare(setup, setup.changed({"shot_speed": 9.01}), ["novice"], 60)
    assert not noise.details["different"]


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


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sweep grove-guard --vary hp_grwth=1,2", "did you mean 'hp_growth'"),
        ("sweep grove-guard --vary hp_growth=1:nan", "expected KEY=LOW:HIGH"),
        ("sweep grove-guard --vary hp_growth=1:2:99999999", "from 2 to 20,000"),
        ("sweep grove-guard --vary hp_growth=1:2:200 --vary tower_cost=1:2:200", "not 40,000"),
        ("sweep grove-guard --vary start_gold=100,-5", "start_gold: should be greater"),
        ("sweep grove-guard --vary start_gold=1 --chart x.bmp", ".png"),
        ("sweep grove-guard --rules maze --vary path_length=9:12", "no path of its own"),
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


@pytest.fixture
def hostile_rules():
    tower = f"[towers.{json.dumps(HOSTILE)}]\ncost = 40\nrange = 2\nrate = 2\ndamage = 6"
    return write("rules.toml", f"wave_count = 3\n{tower}")


def test_names_stay_text_in_the_report_and_it_opens_offline(grovegym, hostile_rules, tmp_path):
    result = grovegym(f"balance report grove-guard --rules {hostile_rules} --episodes 4 --json")
    titles = [section["title"] for section in result["sections"]]
    assert {"Difficulty by wave", "Maps", "Towers", "Gold", "Exploits", "The levers"} < set(titles)
    page = Path("report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "http:" not in page
    assert "https:" not in page
    assert page.index("Findings") < page.index("<img")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("the rest needs Chromium")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom "
    flags += "--disable-background-networking --disable-component-update --enable-logging=stderr"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    profile, address = f"--user-data-dir={tmp_path / 'profile'}", Path("report.html").resolve()
    command = [chromium, *flags.split(), profile, address.as_uri()]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    assert "<td>=&lt;script&gt;alert(1)&lt;/script&gt;$\\x$ 塔</td>" in shown.stdout
    assert "CONSOLE" not in shown.stderr  # where a blocked request would be logged


def test_names_stay_text_in_csv(grovegym, hostile_rules):
    line = f"balance exploits grove-guard --rules {hostile_rules} --episodes 2 --effort 0.001"
    grovegym(f"{line} --csv rows.csv")
    with Path("rows.csv").open(encoding="utf-8") as file:
        assert f"'{HOSTILE}" in [row["without"] for row in csv.DictReader(file)]


@pytest.mark.parametrize("game", ["leaf-leap", "slope-runner"])
def test_a_platformers_report_on_a_level_that_cannot_be_won(grovegym, game):
    write("level.txt", f"P{'.' * 28}F\n#####{'.' * 20}#####\n")
    result = grovegym(f"balance report {game} --level level.txt --episodes 4 --json")
    solver = next(each for each in result["sections"] if each["title"] == "Can it be won at all?")
    assert solver["findings"][0]["tone"] == "problem"
    assert [row["win_rate"] for row in result["rows"]] == [0] * 5


@pytest.fixture
def acorn_catch(monkeypatch):
    """The example game, registered for one test."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "docs" / "example-game")
    with patch.dict(registry.GAMES), patch.dict(gym.registry):
        importlib.import_module("acorn_catch")
        yield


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
