"""The shipped policies reach their targets. docs/benchmark.md has their figures."""

import runpy
from pathlib import Path

import pytest

from grovegym_agents import evaluate, games, load
from grovegym_agents.evaluation import play_episodes
from grovegym_agents.experiments import score_on_task
from grovegym_agents.learning.policy import read_policy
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


def win_rate(game, count, **options):
    return (
        sum(row["status"] == "won" for row in evaluate("pretrained", game, count, **options))
        / count
    )


def test_late_levels_of_the_campaign():
    assert win_rate("leaf-leap", 30, difficulty=35) > 0.85


def test_the_quest_and_levels_with_pieces():
    assert win_rate("leaf-leap-quest", 100) >= 0.94
    assert win_rate("leaf-leap-quest", 50, difficulty=(16, 20)) >= 0.6
    assert win_rate("leaf-leap", 20, rules="extended", difficulty=5) >= 0.75


@pytest.mark.parametrize(
    "level", ["meadow", "burrow", "brambles", "treehouse", "toadstools", "cellar"]
)
def test_the_quest_policy_on_hand_made_levels(level):
    assert win_rate("leaf-leap-quest", 8, level=level) >= 0.75


def test_the_quest_policys_recipe_runs_and_builds_the_shipped_network(tmp_path):
    pytest.importorskip("stable_baselines3")
    recipe = runpy.run_path(Path(__file__).parents[2] / "examples" / "train_quest.py")
    tiny = {"steps": 256, "n_envs": 8, "batch_size": 256, "eval_episodes": 1, "threads": 1}
    for stage in ("ON_MAZES", "ON_THE_MIX"):
        recipe[stage].update(tiny)
    recipe["OPTIONS"]["difficulty"] = 1
    recipe["main"](tmp_path, rounds=1, mazes=1)
    ours = read_policy(tmp_path / "mix").weights
    shipped = read_policy(Path(games.__file__).parent / "leaf_leap" / "pretrained-quest").weights
    assert {key: ours[key].shape for key in ours} == {key: shipped[key].shape for key in shipped}
    assert abs(ours["hidden0.weight"] - shipped["hidden0.weight"]).max() < 1e-4  # the ramps


def test_grove_guard_near_the_planners_limit():
    assert score_on_task("grove-guard-maps", "pretrained")["win_rate"] >= 0.4


@pytest.mark.parametrize(("scenario", "lives"), [("no-upgrades", 14), ("darts-only", 20)])
def test_grove_guard_in_the_tutorials_scenarios(scenario, lives):
    (played,) = outcomes("pretrained", "GroveGuard", 1, scenario=scenario)
    assert (played.status, played.results["lives"]) == ("won", lives)


def test_grove_guard_where_the_path_forks():
    paths = [[[-1, 1], [5, 1], [5, 10]], [[10, 4], [5, 4], [5, 10]]]
    rules = {"paths": paths, "hp_growth": 1.37}
    assert win_rate("grove-guard", 50, level="random", rules=rules) > 0.85


def test_grove_guard_with_every_mechanic():
    assert win_rate("grove-guard", 30, rules="wilds", level="random") > 0.8


def test_they_are_small():
    folders = list(Path(games.__file__).parent.glob("*/pretrained*"))
    assert len(folders) == 5
    assert all(sum(path.stat().st_size for path in each.iterdir()) < 2_000_000 for each in folders)


def test_a_quest_policy_plays_leaf_leap_with_pieces():
    folder = Path(games.__file__).parent / "leaf_leap" / "pretrained-quest"
    rows = evaluate(folder, "leaf-leap", 20, rules="extended", difficulty=1)
    assert sum(row["status"] == "won" for row in rows) > 10
