"""The platformers' bots: steady under small edits, with the hero's own moves, and explained."""

import re

import numpy as np
import pytest

from grovegym.engine.batch import Batch
from grovegym.engine.episode import WON
from grovegym_agents import load
from grovegym_agents.evaluation import play_episode
from hazard_levels import hazard_course, move_course, removals, with_gems
from playing import CASES, started

SKILLS = ["novice", "average", "expert"]
HERO = CASES / "levels" / "hero.toml"


def level(rows, **rules):
    return started("LeafLeap", level={"rows": rows}, rules={"extended": True} | rules)


def played(env, bot, episodes):
    batch = Batch(env.game, episodes)
    batch.seed(0, batch.everyone())
    batch.reset(batch.everyone())
    return batch.episodes, load(bot, env).play(batch)


def rate(env, bot, episodes):
    return (played(env, bot, episodes)[0]["status"] == WON).mean()


def harms(env, bot, episodes):
    return played(env, bot, episodes)[0]["events"]["harms"]


@pytest.mark.parametrize("bot", ["average", "expert"])
def test_one_spike_fewer_costs_fewer_lives(bot):
    before, after = (
        harms(started("LeafLeap", level=CASES / "one-spike" / name, rules=HERO), bot, 100).mean()
        for name in ("before.txt", "after.txt")
    )
    assert after < before


def test_no_removal_of_a_hazard_costs_the_expert_lives():
    rows = hazard_course(2)
    before = harms(level(rows), "expert", 30).mean()
    after = {cell: harms(level(less), "expert", 30).mean() for cell, less in removals(rows)}
    assert len(after) >= 6
    assert {cell: lost for cell, lost in after.items() if lost > before + 0.15} == {}


def test_a_spike_fewer_under_a_ledge_costs_the_average_bot_no_lives():
    rows = hazard_course(19)
    before, after = (
        harms(started("LeafLeap", level={"rows": each}, rules=HERO), "average", 100).mean()
        for each in (rows, dict(removals(rows))[12, 7])
    )
    assert after < before + 0.25


def test_the_expert_does_not_walk_back_off_a_ledge_for_a_run_up():
    rows = hazard_course(15)
    before, after = (
        rate(level(each), "expert", 100) for each in (rows, dict(removals(rows))[15, 7])
    )
    assert after > before - 0.05


def test_an_edit_leaves_the_errors_elsewhere_as_they_were():
    def falls(first):
        floor = f"#######{first}############...######"
        env = level(["." * 30] * 5 + [".P" + "." * 26 + "F.", floor], start_lives=99, max_lives=99)
        return played(env, "novice", 60)

    (plain, _), (pitted, traces) = falls("##"), falls("..")
    at_first = sum(count for place, count in traces["hurt"].items() if place >> 16 < 12 * 32)
    more = pitted["events"]["harms"] - plain["events"]["harms"]
    assert (plain["events"]["harms"] > 0).sum() >= 6
    assert abs(more).sum() - at_first <= plain["events"]["harms"].sum() / 2


def test_a_bot_goes_round_a_jump_that_is_too_tight_for_it():
    rows = [
        *["." * 24] * 4,
        "...H-----------.........",
        *["...H" + "." * 20] * 5,
        "...H....P.............F.",
        "##########^^^^##########",
    ]
    env = level(rows)
    assert harms(env, "novice", 30).sum() == 0
    flawless, novice = (played(env, bot, 1)[0]["ticks"][0] for bot in ("scripted", "novice"))
    assert flawless < 0.7 * novice


def test_the_expert_climbs_the_chimney_only_with_wall_jumps():
    rows = (CASES / "levels" / "chimney.txt").read_text().split()
    assert rate(level(rows, wall_jump=True), "expert", 30) >= 0.8
    assert rate(level(rows), "expert", 1) == 0


@pytest.mark.parametrize(
    "rules",
    [{"air_jumps": 1}, {"air_jumps": 2, "fall_gravity": 2}, {"wall_jump": True}],
    ids=["one-air-jump", "two-and-heavy", "walls"],
)
def test_the_skills_are_in_order_where_the_moves_are_needed(rules):
    rows = move_course(1, rules.get("air_jumps", 0), "wall_jump" in rules)
    assert load("planner", level(rows)).solve(brief=True).verdict == "impossible"
    env = level(rows, **rules)
    novice, average, expert = (harms(env, bot, 20).mean() for bot in SKILLS)
    assert novice >= average >= expert
    assert rate(env, "expert", 20) >= 0.9


@pytest.mark.parametrize(("needed", "flag"), [("all", True), ("all", False), (20, True)])
def test_bots_collect_what_is_needed_of_fifty_gems(needed, flag):
    rows = with_gems(hazard_course(5), 0, 50, flag)
    assert "".join(rows).count("*") == 50
    assert rate(level(rows, gems_needed=needed), "expert", 10) >= 0.8


def test_a_gem_beyond_a_drop_with_no_way_back_comes_last():
    rows = ["................", "*............P..", "##############..", *["#" + "." * 15] * 5]
    env = level([*rows, "#F............*.", "#" * 16], gems_needed="all")
    assert [rate(env, bot, 5) for bot in ("scripted", "expert")] == [1, 1]


@pytest.mark.parametrize("game", ["LeafLeap", "LeafLeapCampaign"])
def test_bots_collect_gems_on_generated_levels(game):
    env = started(game, rules={"extended": True, "gems_needed": 8, "campaign_levels": 2})
    assert play_episode(env, load("scripted", env), 3).status == "won"


def test_deaths_are_counted_by_cause():
    env = level(hazard_course(2), start_lives=99, max_lives=99)
    episodes, traces = played(env, "novice", 20)
    assert sum(traces["deaths"].values()) == episodes["events"]["harms"].sum()
    assert len(traces["deaths"]) >= 2


def test_a_bot_says_where_it_aimed_and_how_late_it_pressed():
    env = level(["." * 20] * 5 + [".P" + "." * 16 + "F.", "########...#########"], run_speed=200)
    bot, presses = load("novice", env), {}
    for seed in range(12):
        observation, _ = env.reset(seed=seed)
        bot.reset()
        while (action := bot.act(observation)) < 3:
            observation, *_ = env.step(action)
        aim, miss = bot.intent().split("\n")[:2]
        start, end = map(int, re.fullmatch(r"Jump \((\d+), 5\) to \((\d+), 5\)", aim).groups())
        assert start <= 8 < 10 <= end
        late = re.fullmatch(r"Pressed (?:on time|(\d+) ms (late|early))", miss)
        ms = int(late[1] or 0) * (-1 if late[2] == "early" else 1)
        presses.setdefault(aim, []).append((ms, env.describe()["player"]["x"]))
    assert len({ms for same_aim in presses.values() for ms, _ in same_aim}) >= 3
    assert len(presses) <= 3
    for same_aim in presses.values():  # its lateness accounts for where it really took off
        assert np.ptp([x - 200 * ms / 1000 for ms, x in same_aim]) < 2
