"""What is known of the classic rules, and what the `balanced` preset is for."""

import pytest

from grovegym_agents.balance import Setup, exploits, levers, sweep


@pytest.fixture(scope="module")
def classic():
    return Setup.of("grove-guard")


@pytest.fixture(scope="module")
def found(classic):
    return exploits(classic, effort=0.1)


def test_it_finds_the_mindless_wins(found):
    assert any("with 24 towers and 20 of 20 lives" in each.text for each in found.findings)
    scatter = next(row for row in found.rows if row.get("bot") == "scatter")
    # Random legal builds on those cells, through the env's action mask, won 669 games of 1,000.
    assert scatter["win_rate_low"] < 0.669 < scatter["win_rate_high"]


def test_darts_do_not_dominate_for_the_planner(found):
    holds = {row["restriction"]: row["hp_growth"] for row in found.rows if "restriction" in row}
    assert 1.39 < holds["only dart"] < holds["without dart"] <= holds["nothing barred"]
    assert holds["without dart"] > 1.43
    assert found.details["dominant"] == found.details["useless"] == []


def test_each_ceiling_comes_with_a_build_order_that_wins_there(classic, found, tmp_path):
    for row in (row for row in found.rows if row.get("commands")):
        (tmp_path / "plan.txt").write_text("\n".join(row["commands"]))
        setup = classic.with_options(barred=row["barred"])
        assert sweep(setup, {"hp_growth": [row["hp_growth"]]}, ["plan.txt"]).rows[0]["win_rate"]


def test_it_finds_that_winning_is_not_monotone(classic, found, tmp_path):
    """A plan that only just wins somewhere also loses somewhere easier."""
    texts = []
    for row in (row for row in found.rows if row.get("commands")):
        (tmp_path / "plan.txt").write_text("\n".join(row["commands"]))
        grid = {"hp_growth": [row["hp_growth"] + step * 0.001 for step in range(-12, 3)]}
        texts += [finding.text for finding in sweep(classic, grid, ["plan.txt"]).findings]
        if any("not monotone in hp_growth" in text for text in texts):
            return
    pytest.fail("\n".join(texts))


def test_armour_alone_is_no_remedy(classic):
    rows = sweep(classic, {"enemies.brute.armour": [2, 3, 4]}, ["mixed", "darts-only"]).rows
    ends = [(row["bot"], row["win_rate"], row["mean_wave"]) for row in rows]
    assert ends[:2] == [("mixed", 0, 9), ("darts-only", 1, 10)]
    assert ends[2:] == [("mixed", 0, 7), ("darts-only", 0, 7)] * 2


def test_it_names_a_planted_useless_tower_and_a_dominant_one():
    dud = {"cost": 60, "range": 2, "rate": 1, "damage": 0}
    rules = {"wave_count": 5, "towers": {"dud": dud, "cannon": {"damage": 400}}}
    details = exploits(Setup.of("grove-guard", rules=rules), 10, effort=0.03).details
    assert details["dominant"] == ["cannon"]
    assert "dud" in details["useless"]


def test_levers_rank_growth_first_and_a_rule_with_no_effect_last(classic):
    ranges = {"sell_refund": (0.1, 0.9), "hp_growth": (1.25, 1.45), "start_gold": (110, 130)}
    result = levers(classic.changed({"selling": True}), ranges, "novice", samples=16, episodes=4)
    assert result.details["order"] == ["hp_growth", "start_gold", "sell_refund"]
    assert result.rows[-1]["impact"] == 0
    assert result.rows[0]["win_rate_when_low"] > result.rows[0]["win_rate_when_high"]


def test_the_balanced_preset_meets_its_targets(grovegym):
    result = grovegym("balance check balanced --json")
    assert [row["met"] for row in result["rows"]] == [True] * 7
    assert Setup.of("grove-guard", rules="balanced").make_env().game.rules.enemies["brute"].armour
