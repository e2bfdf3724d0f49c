"""What a report's page, tables and printed commands hold."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from grovegym_agents import balance, register_agent

HOSTILE = "=<script>alert(1)</script>$\\x$ 塔"


@pytest.mark.usefixtures("targets_on_two_levels")
def test_no_output_replaces_an_input(grovegym):
    before = Path("targets.toml").read_text()
    assert "the command reads" in grovegym("balance tune targets.toml --out mine.toml", status=2)
    assert ".csv" in grovegym("balance check targets.toml --csv targets.toml", status=2)
    assert Path("targets.toml").read_text() == before


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


@pytest.fixture
def hostile_rules():
    tower = f"[towers.{json.dumps(HOSTILE)}]\ncost = 40\nrange = 2\nrate = 2\ndamage = 6"
    return write("rules.toml", f"wave_count = 3\n{tower}")


def test_names_stay_text_in_the_report_and_it_opens_offline(grovegym, hostile_rules, tmp_path):
    result = grovegym(f"balance report grove-guard --rules {hostile_rules} --episodes 4 --json")
    titles = [section["title"] for section in result["sections"]]
    assert {"Difficulty by wave", "Maps", "Towers", "Gold", "Exploits", "The levers"} < set(titles)
    page = Path("report.html").read_text(encoding="utf-8")
    assert "<script>" not in page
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


def test_no_command_is_offered_for_an_agent_that_only_python_knows(monkeypatch):
    Path("local_agent.py").write_text("from grovegym_agents.agent import RandomAgent")
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(
        "grovegym_agents.registry._AGENTS", [*sys.modules["grovegym_agents.registry"]._AGENTS]
    )
    register_agent("grovegym.game:Game", "local", "local_agent:RandomAgent")
    rows = balance.sweep(
        balance.Setup.of("grove-guard"), {"start_gold": [0]}, ["local", "random"], 1
    ).rows
    assert [row["replay_loss"] is None for row in rows] == [True, False]
