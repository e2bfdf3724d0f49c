"""The shipped policies reach their targets. docs/benchmark.md has the figures over 1,000 levels."""

from pathlib import Path

import pytest

from grovegym_agents import games, load
from grovegym_agents.evaluation import play_episodes
from playing import started


def outcomes(agent, name, count, **options):
    env = started(name, **options)
    return list(play_episodes(env, load(agent, env), count))


def wins(played):
    return sum(each.status == "won" for each in played)


def test_leaf_leap():
    played = outcomes("pretrained", "LeafLeap", 100, difficulty=(1, 10))
    assert wins(played) >= 98
    assert sum(each.results["lives"] == 4 for each in played) >= 85


def test_the_campaign():
    played = outcomes("pretrained", "LeafLeapCampaign", 3, rules={"campaign_levels": 8})
    assert wins(played) == 3


def test_slope_runner():
    assert wins(outcomes("pretrained", "SlopeRunner", 100)) >= 97


@pytest.mark.parametrize("name", ["GroveGuard", "GroveGuardLive"])
def test_grove_guard(name):
    (played,) = outcomes("pretrained", name, 1)
    assert (played.status, played.results["lives"], played.refused) == ("won", 20, 0)


def test_grove_guard_on_unseen_maps():
    options = {"level": "random", "rules": {"hp_growth": 1.375}}
    ours, scripted = (
        outcomes(agent, "GroveGuard", 20, **options) for agent in ("pretrained", "scripted")
    )
    assert wins(ours) > wins(scripted) > 0


def test_they_are_small():
    assert (
        0
        < sum(path.stat().st_size for path in Path(games.__file__).parent.glob("*/pretrained/*"))
        < 5_000_000
    )
