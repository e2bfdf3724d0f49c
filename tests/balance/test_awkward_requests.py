"""Levers that overlap, targets on several levels, odd names, and outputs named as inputs."""

import shlex
from pathlib import Path

import pytest

import grovegym_agents
from grovegym_agents import balance
from grovegym_agents.evaluation import play_episode
from playing import started

TWO_LEVELS = """
game = "grove-guard"
rules = "mine.toml"
tune = { hp_growth = [1.3, 1.4] }
target = [
    { player = "mixed", result = "Loses" },
    { player = "mixed", level = "meadow", figure = "wave", between = [8, 10] },
]
"""


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    Path("targets.toml").write_text(TWO_LEVELS)
    Path("mine.toml").write_text("wave_count = 10")


def test_tower_cost_multiplies_a_cost_that_is_swept_too():
    grid = {"tower_cost": [2], "towers.dart.cost": [10, 100]}
    rows = balance.sweep(balance.Setup.of("grove-guard"), grid, ["darts-only"]).rows
    assert [row["win_rate"] for row in rows] == [1, 0]


def test_tuned_rules_pass_the_check_on_every_targets_level(grovegym):
    grovegym("balance tune targets.toml --trials 5 --out tuned.toml")
    assert grovegym("balance check targets.toml --rules tuned.toml --json")["ok"]


def test_no_output_replaces_an_input(grovegym):
    assert "the command reads" in grovegym("balance tune targets.toml --out mine.toml", status=2)
    assert ".csv" in grovegym("balance check targets.toml --csv targets.toml", status=2)
    assert Path("targets.toml").read_text() == TWO_LEVELS


@pytest.mark.parametrize("name", ["Mk. II", "Gun #2", '=A1&"x"'])
def test_an_odd_name_survives_a_replay_command_and_a_build_order(grovegym, name):
    tower = {"cost": 7, "range": 9, "rate": 9, "damage": 99}
    setup = balance.Setup.of("grove-guard", rules={"towers": {name: tower}})
    words = shlex.split(shlex.join(setup.arguments()))
    assert grovegym("rules --json", *words)["towers"][name]["cost"] == 7
    Path("order.txt").write_text(f"build {name} 5 5  # the middle")
    assert grovegym("eval --agent order.txt --episodes 1 --json", *words)["win_rate"] == 1


def test_a_live_plan_plays_as_a_build_order():
    env = started("GroveGuardLive", rules={"hp_growth": 1.42})
    plan = grovegym_agents.load("planner", env).solve(300, brief=True).details
    Path("order.txt").write_text("\n".join(plan["commands"]))
    outcome = play_episode(env, grovegym_agents.load("order.txt", env), 0)
    assert (outcome.status, outcome.results["lives"]) == ("won", plan["lives"])


def test_a_policy_that_never_varies_gets_no_interval(grovegym):
    line = "balance sweep grove-guard --vary start_gold=120 --agent pretrained --json"
    assert [(row["exact"], row["episodes"]) for row in grovegym(line)["rows"]] == [(True, 1)]
