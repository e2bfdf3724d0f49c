"""`balance sweep` and `compare`: what a change of rules does to the bots' results."""

import csv
from pathlib import Path

import pytest

from grovegym_agents import balance
from grovegym_agents.balance import Setup, compare
from grovegym_agents.balance.kit import kit_for
from grovegym_agents.balance.running.workers import LOCAL
from grovegym_agents.balance.tally import Match
from grovegym_agents.balance.tools.compare import play_pairs
from grovegym_agents.balance.trials import load_players


def test_tower_cost_multiplies_a_cost_that_is_swept_too():
    grid = {"tower_cost": [2], "towers.dart.cost": [10, 100]}
    rows = balance.sweep(balance.Setup.of("grove-guard"), grid, ["darts-only"]).rows
    assert [row["win_rate"] for row in rows] == [1, 0]


def test_a_policy_that_never_varies_gets_no_interval(grovegym):
    line = "balance sweep grove-guard --vary start_gold=120 --agent pretrained --json"
    assert [(row["exact"], row["episodes"]) for row in grovegym(line)["rows"]] == [(True, 1)]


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
    assert "at 180 and 240; wins 0% at 120" in grovegym(f"{line} --chart lines.html")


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


def test_a_pair_stops_early_only_if_it_shows_no_sign_of_the_change_that_is_sought():
    setup = Setup.of("grove-guard")
    usual = Match(setup, load_players(setup, ["novice"])[0], 90, 0)
    changes = {"hp_growth": 1.45}, {"sell_refund": 0.1}, {"start_gold": 400}
    matches = [(usual, usual._replace(setup=setup.changed(each))) for each in changes]
    whole, stopping = (play_pairs(LOCAL, matches, "", sought) for sought in (0, -1))
    assert [pair.b.episodes for pair in whole] == [90, 90, 90]
    assert [pair.b.episodes for pair in stopping] == [90, 30, 30]
    assert stopping[0].is_real
    assert stopping[0].interval == whole[0].interval
    assert stopping[0].b.examples == whole[0].b.examples
