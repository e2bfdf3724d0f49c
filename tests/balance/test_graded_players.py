import shlex

import pytest

from grovegym.engine.batch import Batch
from grovegym_agents import load
from grovegym_agents.balance import Lab, Setup, maps
from grovegym_agents.balance.tally import Match
from grovegym_agents.balance.trials import load_players, play
from grovegym_agents.evaluation import play_episode

SKILLS = ["novice", "average", "expert"]


def tallies(game, names, episodes, **options):
    setup = Setup.of(game, **options)
    matches = [Match(setup, bot, episodes, 0, traced=True) for bot in load_players(setup, names)]
    return play(Lab(), matches, "")


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("grove-guard", {"rules": {"hp_growth": 1.36}}),
        ("grove-guard", {"rules": "maze"}),
        ("leaf-leap", {"difficulty": 3}),
        ("slope-runner", {"difficulty": 5}),
    ],
)
def test_more_skill_wins_more(game, options):
    novice, average, expert = tallies(game, SKILLS, 100, **options)
    assert novice.rate < average.rate < expert.rate
    assert novice.interval[1] < expert.interval[0]


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("grove-guard", {"level": "random"}),
        ("grove-guard", {"rules": "maze", "barred": ["dart"]}),
        ("grove-guard-live", {"rules": "extended"}),
        ("leaf-leap", {}),
        ("leaf-leap-campaign", {}),
        ("slope-runner", {"frame_skip": 3}),
    ],
)
def test_as_an_agent_a_player_plays_exactly_its_compiled_episode(game, options):
    env = Setup.of(game, **options).make_env()
    player, batch = load("novice", env), Batch(env.game, 3)
    batch.seed(40, batch.everyone())
    batch.reset(batch.everyone())
    player.play(batch)
    for slot in range(batch.size):
        outcome = play_episode(env, player, 40 + slot)
        assert outcome.refused == 0
        assert env.describe() == batch.describe(slot)
    assert len({batch.describe(slot)["ticks"] for slot in range(batch.size)}) > 1


def test_the_styles_of_grove_guard():
    spammer, upgrader = tallies("grove-guard", ["spammer", "upgrader"], 20)
    assert list(spammer.traces["built"]) == [0]
    assert spammer.traces["spent"][0] == 50 * spammer.traces["built"][0]
    assert upgrader.traces["built"].total() < spammer.traces["built"].total() / 2


def test_the_styles_of_leaf_leap():
    rules = {"start_lives": 99, "max_lives": 99, "stomp_score": 0}
    rusher, collector = tallies("leaf-leap", ["rusher", "collector"], 40, rules=rules, difficulty=1)
    assert rusher.mean("score") < collector.mean("score")
    safe = {"max_pit_chance": 0, "max_beetle_chance": 0}
    rusher, average = tallies("leaf-leap", ["rusher", "average"], 40, rules=safe, difficulty=1)
    assert rusher.mean("seconds") < average.mean("seconds")


def test_the_books_add_up_for_any_agent():
    (mixed,) = tallies("grove-guard", ["mixed"], 50)
    assert (mixed.episodes, mixed.is_exact) == (1, True)
    assert mixed.traces["lives_lost"].total() == 20 - 14
    assert mixed.traces["built"] == {0: 4, 1: 4, 2: 4}
    assert mixed.traces["kills"].total() + mixed.traces["leaks"].total() == sum(range(8, 28, 2))
    assert mixed.traces["dealt"].total() == pytest.approx(mixed.traces["cell_dealt"].total())


def test_deaths_are_mapped_where_the_failed_jump_began(tmp_path):
    level = tmp_path / "pit.txt"
    level.write_text("P" + "." * 28 + "F\n" + "#" * 15 + "." * 4 + "#" * 11 + "\n")
    rows = maps(Setup.of("leaf-leap", level=level), 50).rows
    assert sum(row["per_game"] for row in rows) > 0.1
    assert {row["column"] for row in rows} <= set(range(11, 16))  # the pit begins at 15


def test_a_rate_leads_to_the_very_game(grovegym):
    options = "--level random --set hp_growth=1.35 --bar frost --vary start_gold=110 --agent novice"
    (row,) = grovegym(f"balance sweep grove-guard {options} --episodes 20 --json")["rows"]
    for key, win_rate in (("replay_win", 1), ("replay_loss", 0)):
        program, command, *arguments = shlex.split(row[key])
        assert (program, command) == ("grovegym", "watch")
        assert grovegym("eval --episodes 1 --json", *arguments)["win_rate"] == win_rate
