"""The bots and the lab on games whose towers and enemies are the designer's own."""

import re
from pathlib import Path

import pytest

from grovegym import InputError
from grovegym_agents import balance, load
from grovegym_agents.balance.kit import kit_for
from grovegym_agents.balance.running.workers import LOCAL
from grovegym_agents.balance.tally import Match
from grovegym_agents.balance.trials import load_players, play
from grovegym_agents.evaluation import play_episode
from playing import started
from random_campaigns import own_game

RULES = """
[towers.archer]
cost = 70
range = 2.6
rate = 1.6
damage = 8
[towers.mage]
cost = 120
range = 2
rate = 1
damage = 20
[enemies.goblin]
hp = 25
speed = 1.1
reward = 4
lives = 1
"""
TARGETS = """
game = "grove-guard"
rules = "own.toml"
episodes = 2
{}
[[target]]
player = "novice"
barred = ["mage"]
win_rate = [0, 1]
[tune]
"towers.archer.cost" = [80, 90]
"""


@pytest.mark.parametrize("level", ["", 'level = "goblins.toml"'])
def test_the_tuned_file_takes_the_place_of_the_rules(grovegym, level):
    Path("own.toml").write_text(RULES)
    Path("goblins.toml").write_text('wave_count = 2\nboss = "goblin"')
    Path("t.toml").write_text(TARGETS.format(level))
    told = grovegym("balance tune t.toml --trials 2 --out tuned.toml --json")
    assert told["changes"] == {"towers.archer.cost": 80}
    rules = grovegym("rules grove-guard --rules tuned.toml --format json")
    assert rules == grovegym(
        "rules grove-guard --rules own.toml --set towers.archer.cost=80 --format json"
    )
    assert grovegym("balance check t.toml --rules tuned.toml --json")["ok"]


GUN = {"cost": 50, "range": 2, "rate": 2, "damage": 8}
RAT = {"hp": 20, "speed": 1.2, "reward": 5, "lives": 1, "every": 1}
OWN = {"preset": "empty", "towers": {"gun": GUN}, "enemies": {"rat": RAT}, "wave_count": 4}
WINDING = [[-1, 0], [10, 0], [10, 2], [1, 2], [1, 4], [12, 4]]
APART = OWN | {"width": 12, "height": 12, "paths": [WINDING, [[-1, 10], [12, 10]]]}


def ending(bot, rules, seed=0):
    env = started("GroveGuard", rules=rules)
    assert play_episode(env, load(bot, env), seed).refused == 0
    return env.describe()


@pytest.mark.parametrize("bot", ["average", "expert", "scripted", "mixed", "planner"])
def test_a_bot_guards_a_short_straight_path_beside_a_winding_one(bot):
    end = ending(bot, APART)
    assert end["status"] == "won"
    assert {tower["y"] > 7 for tower in end["towers"]} == {False, True}


@pytest.mark.parametrize("bot", ["novice", "expert", "planner"])
@pytest.mark.parametrize("kinds", [3, 64])
def test_a_bot_finds_the_one_kind_of_damage_that_hurts(bot, kinds):
    towers = {f"gun{n}": GUN | {"damage_type": "iron"} for n in range(kinds - 1)}
    towers["torch"] = GUN | {"damage_type": "fire", "cost": 60}
    end = ending(bot, OWN | {"towers": towers, "enemies.rat.damage_taken": {"iron": 0}})
    assert end["status"] == "won"
    assert {tower["kind"] for tower in end["towers"]} == {"torch"}


@pytest.mark.parametrize("bot", ["expert", "pure-spam", "mixed", "planner"])
def test_a_tower_with_a_least_range_stands_back_from_the_path(bot):
    far = {"gun": GUN | {"range": 4.2, "min_range": 3.9, "damage": 30}}
    end = ending(bot, OWN | {"towers": far, "width": 6, "path": [[-1, 1], [6, 1]]})
    assert end["status"] == "won"
    assert bot == "planner" or end["towers"][0]["y"] == 5


@pytest.mark.parametrize("seed", [2, 6, 13])
def test_the_expert_wins_random_games_that_the_solver_wins_with_room_to_spare(seed):
    def wins(growth):
        env = started("GroveGuard", rules=own_game(seed) | {"hp_growth": growth})
        return load("planner", env).solve(200, brief=True).verdict == "solved"

    top = next(growth for growth in (1.6, 1.5, 1.4, 1.3, 1.2) if wins(growth))
    eased = own_game(seed) | {"hp_growth": top * 0.6 ** (1 / 7)}
    assert sum(ending("expert", eased, n)["status"] == "won" for n in range(5)) >= 3


def test_a_report_shows_only_what_can_be_built_or_sent():
    unused = {f"towers.{name}.buildable": False for name in ("dart", "cannon", "frost")}
    unused |= {f"enemies.{name}.every": 0 for name in ("runner", "scout", "brute")}
    rules = APART | unused | {"preset": "classic", "wave_count": 2}
    kit = kit_for(setup := balance.Setup.of("grove-guard", rules=rules))
    matches = [Match(setup, bot, 2, 0, True) for bot in load_players(setup, kit.skills)]
    sections = list(kit.sections(LOCAL, play(LOCAL, matches, "Playing")))
    shown = [(s.title, s.charts, s.rows, [f.text for f in s.findings]) for s in sections]
    words = re.sub(
        r"grovegym watch.*?--seed", "", repr([shown, [*kit.mindless()], kit.lever_names()])
    )
    assert "'gun'" in words
    assert "'rat'" in words
    assert re.findall("dart|cannon|frost|runner|scout|brute|scenario", words) == []


def test_leaks_are_marked_at_each_paths_own_exit():
    waves = {1: [{"enemy": "rat", "count": 3, "path": 1}, {"enemy": "rat", "count": 5, "path": 2}]}
    rules = APART | {"start_gold": 0, "wave_count": 1, "waves": waves}
    chart = balance.maps(balance.Setup.of("grove-guard", rules=rules), episodes=1).charts[0]
    assert [(int(spot.y * 12), spot.weight) for spot in chart.spots] == [(4, 3), (10, 5)]


@pytest.mark.parametrize("maze", [False, True])
@pytest.mark.parametrize("seed", [0, 1, 15])
def test_a_drafted_level_keeps_the_games_kinds_and_its_numbers_of_paths_and_plots(seed, maze):
    rules = own_game(seed) | {"maze": maze}
    kit = kit_for(balance.Setup.of("grove-guard", rules=rules))
    for design in range(3):
        Path("new.toml").write_text(kit.draft_level(design, 0.5, list(kit.pieces())))
        new, old = started("GroveGuard", level="new.toml").game.rules, kit.game.rules
        assert (new.towers, new.enemies) == (old.towers, old.enemies)
        assert (len(new.routes), len(new.plots)) == (len(old.routes), len(old.plots))
        assert new.routes != old.routes


def test_a_tuned_file_keeps_the_tutorials_kinds_removed(grovegym):
    Path("own.toml").write_text(f'preset = "empty"\nwave_count = 2\n{RULES}every = 1\n')
    Path("t.toml").write_text(TARGETS.format(""))
    grovegym("balance tune t.toml --trials 2 --out tuned.toml")
    rules = started("GroveGuard", rules="tuned.toml").game.rules
    assert (list(rules.towers), list(rules.enemies)) == (["archer", "mage"], ["goblin"])


def test_defaults_of_the_new_keys_are_levers_too():
    rules = APART | {"towers.gun.damage_type": "iron", "towers.gun.slow": 1}
    kit = kit_for(balance.Setup.of("grove-guard", rules=rules))
    assert kit.lever_value("enemies.rat.damage_taken.iron") == 1
    assert kit.lever_value("towers.gun.slow_factor") == 0.5
    assert list(kit.lever_ranges()) == ["hp_growth", "start_gold", "tower_cost"]


def test_the_darts_only_bot_says_that_there_is_no_dart():
    with pytest.raises(InputError, match="no dart"):
        load("darts-only", started("GroveGuard", rules=OWN))


def test_among_many_towers_only_those_that_the_solver_builds_are_barred():
    towers = {f"toy{n}": GUN | {"cost": 10**6} for n in range(16)} | {"gun": GUN}
    kit = kit_for(balance.Setup.of("grove-guard", rules=OWN | {"towers": towers, "wave_count": 2}))
    rows = kit.restricted_play(LOCAL, 0, effort=0.002).rows
    tried = ["nothing barred", "without gun", "without upgrade", "only gun"]
    assert [row["restriction"] for row in rows] == tried
