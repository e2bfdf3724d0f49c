"""The lab finds what a first-time player of Grove Guard would, and the expert does no worse."""

import re
from itertools import combinations
from pathlib import Path

import pytest

from grovegym_agents import load
from grovegym_agents.balance import Setup, exploits
from grovegym_agents.evaluation import play_episode
from grovegym_agents.games.grove_guard.bots.graded import EXPERT, Builder
from grovegym_agents.games.grove_guard.bots.simple import SimpleSearch
from grovegym_agents.games.grove_guard.lab.simple_play import simple_strategies
from playing import CASES, command, started
from random_campaigns import own_game

ARCHER = {"rules": CASES / "archer/rules.toml", "level": CASES / "archer/meadow.toml"}
GUN = {"cost": 50, "range": 2, "rate": 2, "damage": 8}
RAT = {"hp": 20, "speed": 1.2, "reward": 5, "lives": 1, "every": 1}


def needing(*types, spare=0):
    """Each of these types of damage hurts one enemy, and nothing else does."""
    every = [*(f"spare{n}" for n in range(spare)), *types]
    return {
        **{"preset": "empty", "wave_count": 2, "start_gold": 400, "start_lives": 2},
        "towers": {name: GUN | {"damage_type": name} for name in every},
        "enemies": {
            f"{name} rat": RAT | {"damage_taken": {n: 0 for n in every if n != name}}
            for name in types
        },
    }


def lives(env, bot, seed=0):
    return play_episode(env, load(bot, env) if isinstance(bot, str) else bot, seed).results["lives"]


@pytest.fixture(scope="module")
def archer():
    agent = CASES / "archer/archers-only.txt"
    return exploits(Setup.of("grove-guard", **ARCHER), 4, effort=0.003, players=[agent])


def test_archers_alone_are_the_first_finding_with_their_build_order(archer):
    first = archer.findings[0]
    assert (first.tone, first.leads) == ("problem", True)
    assert first.text.startswith("Archer towers alone win your game with 20 of 20 lives")
    best = archer.details["simple_strategies"][0]
    assert ", ".join(best["commands"][:2]) in first.text
    assert lives(started("GroveGuard", **ARCHER), first.replay.episode.agent) == 20


def test_every_tower_and_pair_is_tried_upgrading_first_and_last(archer):
    towers = ["archer", "mage", "bombard", "ice", "venom"]
    tried = [(set(s["towers"]), s["name"].split()[-1]) for s in archer.details["simple_strategies"]]
    mixes = [set(mix) for size in (1, 2) for mix in combinations(towers, size)]
    assert len(tried) == 2 * len(mixes)
    assert all((mix, when) in tried for mix in mixes for when in ("first", "last"))


def test_no_finding_denies_what_was_seen_to_win_and_few_games_give_no_verdict(archer):
    verdicts = {row["restriction"]: row for row in archer.rows if "restriction" in row}
    assert verdicts["only archer"]["verdict"] == "enough alone"
    assert verdicts["without mage"]["wins_these_rules"]
    assert {row["verdict"] for row in verdicts.values()} == {"", "enough alone", "too few to tell"}
    assert [each.text for each in archer.findings if each.tone == "good"] == []
    assert any("archers-only.txt keeps 20 of 20" in each.text for each in archer.findings)


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("GroveGuard", {"rules": own_game(0, towers=2) | {"wave_count": 8}}),
        ("GroveGuard", {"rules": ["maze", {"wave_count": 4, "hp_growth": 1.9}]}),
        ("GroveGuard", {"rules": "wilds", "level": "random", "barred": ["upgrade"]}),
        ("GroveGuardLive", {"rules": {"wave_count": 3, "hp_growth": 3}}),
    ],
    ids=["paths", "maze", "branches", "live"],
)
def test_each_strategy_replays_in_the_env_to_its_result(game, options):
    found = simple_strategies(Setup.of(f"grovegym/{game}-v0", **options), seed=3)
    env = started(game, **options)
    for each in (*found[:2], *found[-2:]):
        env.reset(seed=3)
        assert command(env, *each.commands) is None
        end = env.describe()
        assert (end["status"], end["lives"]) == ("won" if each.won else "lost", each.lives)
    assert len({(each.lives, each.wave) for each in found}) > 1


def test_among_many_towers_it_finds_the_pair_that_is_needed_without_trying_all():
    env = started("GroveGuard", rules=needing("fire", "iron", spare=28))
    found = SimpleSearch(env.game, env.get_state()).best_of_each()
    assert {frozenset(each.towers) for each in found if each.won} == {frozenset(["fire", "iron"])}
    assert len({frozenset(each.towers) for each in found}) < 30 * 29 / 2 / 4


def test_a_game_that_needs_three_towers_is_not_accused():
    result = exploits(Setup.of("grove-guard", rules=needing("fire", "iron", "ice")), 2, 0.002)
    assert not any(each["won"] for each in result.details["simple_strategies"])
    assert not any(each.leads for each in result.findings)


def test_a_users_agent_is_evidence_where_no_simple_strategy_wins():
    """The cells that cover most road are on a path that no enemy takes."""
    busy, quiet = [[-1, 9], [10, 9]], [[-1, 0], [8, 0], [8, 2], [1, 2], [1, 4], [10, 4]]
    rules = needing("fire", spare=1) | {"paths": [busy, quiet], "start_gold": 50, "wave_count": 1}
    rules["waves"] = {1: [{"enemy": "fire rat", "count": 3, "path": 1, "gap": 5}]}
    Path("mine.txt").write_text("build fire 5 8")
    setup = Setup.of("grove-guard", rules=rules)
    assert not any(each.leads for each in exploits(setup, 2).findings)
    first = exploits(setup, 2, players=["mine.txt"]).findings[0]
    assert first.leads
    assert "build fire 5 8" in first.text


def test_the_expert_keeps_the_lives_that_its_own_ideas_would_lose():
    env = started("GroveGuard", **ARCHER)
    assert sum(lives(env, Builder(EXPERT, env), seed) for seed in range(3)) < 3 * 16
    expert = load("expert", env)
    assert min(lives(env, expert, seed) for seed in range(3)) >= 19


@pytest.mark.parametrize(("seed", "growth"), [(3, 1.25), (9, 1.44)])
def test_the_expert_does_no_worse_than_the_best_simple_strategy(seed, growth):
    env = started("GroveGuard", rules=own_game(seed) | {"hp_growth": growth})
    assert lives(env, "expert") >= lives(env, "simple") - 1 > 0


@pytest.mark.parametrize("bot", ["average", "expert"])
def test_a_bot_says_which_purchases_it_weighed(bot):
    env = started("GroveGuard", rules={"wave_count": 4})
    agent, told = load(bot, env), []
    while env.describe()["status"] == "playing":
        env.step(action := agent.act(None))
        told.append(lines := agent.intent().split("\n"))
        assert len(lines) <= 4
        assert max(map(len, lines)) <= 32
        if built := re.fullmatch(r"build (\w+) (\d+) (\d+)", env.game.action_names[action]):
            assert re.fullmatch(r"Chose: {}( L\d)? \({}, {}\)".format(*built.groups()), lines[0])
    assert any(line.startswith("Over: ") for lines in told for line in lines)
