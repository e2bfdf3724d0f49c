"""A report says only what its rates bear out."""

import shlex
from collections import Counter

import pytest

from grovegym_agents.balance import Setup, exploits, maps, report, sweep
from grovegym_agents.balance.kit import kit_for
from grovegym_agents.balance.running.workers import LOCAL
from grovegym_agents.balance.statistics.verdicts import distrust, verdicts
from grovegym_agents.balance.tally import Match, Player, Tally
from grovegym_agents.balance.tools.compare import Pair
from grovegym_agents.balance.trials import Solved
from grovegym_agents.platformer.lab.kit import _verdict
from grovegym_agents.platformer.lab.sections import _solvability


def tally(name, wins, unfinished=0):
    match = Match(Setup.of("grove-guard"), Player(name, None, "", True, False), 200, 0)
    return Tally(match, 200, wins, unfinished, examples={True: 0, False: 1})


def skills(*wins):
    return list(map(tally, ("novice", "average", "expert"), wins))


@pytest.mark.parametrize(
    ("wins", "simpler", "reason"),
    [
        ((36, 92, 8), 0, "the novice bot wins 18%"),
        ((10, 40, 80), 200, "the spammer bot wins 100%"),
    ],
)
def test_rates_that_are_out_of_order_are_not_trusted(wins, simpler, reason):
    doubt = distrust(skills(*wins), [tally("spammer", simpler)])
    assert "cannot be trusted" in doubt.text
    assert reason in doubt.text
    assert doubt.tone == "note"


def test_rates_that_are_out_of_order_by_chance_are_trusted():
    assert distrust(skills(100, 96, 104), [tally("spammer", 110)]) is None


def test_an_expert_that_gets_stuck_is_not_trusted():
    assert "unfinished" in distrust([tally("novice", 0), tally("expert", 0, 200)], []).text


@pytest.mark.parametrize(("other", "is_hard"), [(20, True), (150, False)])
def test_hard_is_said_only_if_no_player_finds_it_easy(other, is_hard):
    findings = verdicts(skills(0, 10, 50), [tally("mine", other)])
    assert any("The game is hard" in finding.text for finding in findings) == is_hard


@pytest.mark.parametrize(
    ("free", "barred", "wins", "verdict"),
    [
        ({"solved": 30}, {"solved": 29, "impossible": 1}, 100, "essential"),
        ({"solved": 30}, {"solved": 29, "unknown": 1}, 100, "not missed"),
        ({"solved": 29, "impossible": 1}, {"solved": 29, "impossible": 1}, 100, "not missed"),
        ({"solved": 1}, {"unknown": 1}, 0, "may be needed"),
    ],
)
def test_only_a_proof_makes_a_mechanic_essential(free, barred, wins, verdict):
    free, barred = (Solved(None, Counter(each)) for each in (free, barred))
    assert _verdict(free, barred, Pair(tally("average", wins), tally("average", wins))) == verdict


@pytest.mark.parametrize(("gap", "is_easy"), [(3, True), (5, False)])
def test_only_a_hard_level_is_told_to_ease_its_deadliest_place(gap, is_easy):
    rows = ["." * 30] * 5 + [".P".ljust(27, ".") + "F..", ("#" * 12 + "." * gap).ljust(30, "#")]
    setup = Setup.of("leaf-leap", level={"rows": rows}, rules={"start_lives": 5 if is_easy else 1})
    (deadliest,) = (each for each in maps(setup, 40).findings if "deadliest" in each.text)
    assert ("ease it" in deadliest.text, deadliest.is_minor) == (not is_easy, is_easy)


def test_a_report_on_a_designers_rules(tmp_path, grovegym):
    rules = tmp_path / "horde.toml"
    rules.write_text(
        "wave_count = 4\nstart_lives = 60\n[waves]\n2 = [{ enemy = 'brute', count = 6 }]\n"
    )
    result = report(Setup.of("grove-guard", rules=rules), tmp_path / "page.html", episodes=10)
    assert "horde.toml" in result.title
    assert "tutorial" not in (tmp_path / "page.html").read_text("utf-8")
    (spike,) = (finding for finding in result.findings if "spike" in finding.text)
    assert "Wave 2 (6 × brute)" in spike.text
    assert grovegym("eval --episodes 1 --json", *shlex.split(spike.replay)[2:])["mean_lives"] < 60


def test_a_verdict_on_a_tower_agrees_with_its_spread():
    result = exploits(Setup.of("grove-guard", rules={"wave_count": 5}), 10, effort=0.03)
    rows = [row for row in result.rows if row.get("barred")]
    assert all(row["cost_low"] <= row["cost"] <= row["cost_high"] for row in rows)
    assert any(row["cost_low"] < row["cost_high"] for row in rows)
    best_alone = min((row for row in rows if "only" in row), key=lambda row: row["cost"])
    assert best_alone["only"] not in result.details["useless"]


def test_a_sweeps_summary_leaves_no_point_out():
    golds = [0, 20, 60, 120, 500]
    result = sweep(Setup.of("grove-guard"), {"start_gold": golds}, ["novice"], episodes=20)
    words = result.findings[0].text.replace(",", " ").replace(";", " ").rstrip(".").split()
    assert set(map(str, golds)) <= set(words)


def test_the_default_report_on_moving_platforms_is_short_and_says_so(tmp_path):
    level = tmp_path / "lift.txt"
    level.write_text("P..........F\n##MM~~~~~~##\n")
    result = report(Setup.of("leaf-leap", level=level))
    assert {row["episodes"] for row in result.rows} == {50}
    assert any("--episodes 200" in finding.text for finding in result.findings)


def test_a_trap_is_a_problem_and_an_easy_jump_is_minor():
    rows = ["." * 14] * 4 + [".P..........F.", *["#####..#######"] * 6, "#" * 14]
    setup = Setup.of("leaf-leap", level={"rows": rows})
    won, trap, jump = _solvability(kit_for(setup), LOCAL, tally("novice", 0).match).findings
    assert (won.tone, trap.tone, jump.tone) == ("good", "problem", "note")
    assert ("trap" in trap.text, trap.is_minor, jump.is_minor) == (True, False, True)
