import gymnasium as gym
import pytest

import grovegym
from grovegym_agents import load
from grovegym_agents.evaluation import play_episode
from grovegym_agents.games.grove_guard.planner import agent
from grovegym_agents.games.grove_guard.planner.openings import openings
from grovegym_agents.games.grove_guard.planner.search import Search

TURNS, LIVE = "grovegym/GroveGuard-v0", "grovegym/GroveGuardLive-v0"
SHORT = {"wave_count": 4, "hp_growth": 2.1}  # quick to play, and too hard for the scripted player


def started(env_id=TURNS, seed=0, **options):
    env = gym.make(env_id, **options).unwrapped
    env.reset(seed=seed)
    return env


def carry_out(env, commands):
    for command in commands:
        assert env.describe()["status"] == "playing"
        assert not env.step(env.parse_action(command))[4]["refusal"], command
    return env.describe()


def test_it_wins_at_a_growth_far_beyond_the_tutorials_defences():
    env = started(rules={"hp_growth": 1.45})
    before = env.get_state()
    solution = load("planner", env).solve(brief=True)
    assert env.get_state() == before
    assert solution.verdict == "solved"
    assert solution.details["commands"][-1] == "start"
    end = carry_out(env, solution.details["commands"])
    assert (end["status"], end["lives"]) == ("won", solution.details["lives"])


@pytest.mark.parametrize("env_id", [TURNS, LIVE])
@pytest.mark.parametrize("preset", ["classic", "extended", "maze"])
@pytest.mark.parametrize("level", [None, "random"])
def test_a_plan_ends_as_it_says(env_id, preset, level):
    env = started(env_id, rules=[preset, SHORT], level=level)
    solution = load("planner", env).solve(120)
    end = carry_out(env, solution.details["commands"])
    assert end["status"] == ("won" if solution.verdict == "solved" else "lost")
    assert (end["wave"], end["lives"]) == (solution.details["wave"], solution.details["lives"])
    assert solution.details["games"] <= 120


@pytest.mark.parametrize("env_id", [TURNS, LIVE])
@pytest.mark.parametrize("preset", ["extended", "maze"])
def test_resuming_from_saved_waves_equals_playing_from_the_start(env_id, preset):
    env = started(env_id, rules=[preset, {"wave_count": 4, "hp_growth": 4}])
    search = Search(env.game, env.batch.memory[0])
    first_cost = search.start_from(next(openings(env)))
    for _ in range(6):
        search.anneal(25, until_won=False)
        afresh = Search(env.game, env.batch.memory[0])
        assert afresh.start_from(search.current) == search.cost
    assert search.cost != first_cost


@pytest.mark.parametrize(
    ("options", "is_allowed"),
    [
        ({"barred": ["dart"]}, lambda tower: tower["kind"] != "dart"),
        ({"scenario": "darts-only"}, lambda tower: tower["kind"] == "dart"),
        ({"scenario": "no-upgrades"}, lambda tower: tower["level"] == 1),
        ({"scenario": "corners"}, lambda tower: {tower["x"], tower["y"]} <= {0, 9}),
    ],
)
def test_it_keeps_to_restrictions(options, is_allowed):
    env = started(rules=SHORT, **options)
    towers = carry_out(env, load("planner", env).solve(100).details["commands"])["towers"]
    assert towers
    assert all(map(is_allowed, towers))


def test_it_plans_from_the_middle_of_a_live_wave():
    env = started(LIVE)
    carry_out(env, ["build dart 5 2", "start", "wait", "wait"])
    commands = load("planner", env).solve(300).details["commands"]
    assert carry_out(env, commands)["status"] == "won"


def test_as_an_agent_it_plans_for_each_new_map():
    env = started(level="random")
    planner = load("planner", env)
    outcomes = [play_episode(env, planner, seed) for seed in (1, 2, 1)]
    assert [(each.status, each.refused) for each in outcomes] == [("won", 0)] * 3
    assert outcomes[0].actions == outcomes[2].actions != outcomes[1].actions


def test_impossible_is_said_only_when_there_is_nothing_to_try():
    nothing = started(barred=["dart", "cannon", "frost"])
    assert load("planner", nothing).solve().verdict == "impossible"
    assert load("planner", started(rules={"hp_growth": 5})).solve(30).verdict == "unknown"


def test_an_empty_budget_is_refused():
    with pytest.raises(grovegym.InputError, match="at least 1"):
        load("planner", started()).solve(0)


@pytest.mark.parametrize("env_id", [TURNS, LIVE])
def test_a_bots_win_is_the_answer_when_the_search_finds_none(env_id, monkeypatch):
    monkeypatch.setattr(agent, "openings", lambda env: [()])  # to build nothing
    env = started(env_id, rules={"wave_count": 4})
    solution = load("planner", env).solve(1)
    end = carry_out(env, solution.details["commands"])
    assert (solution.verdict, end["status"]) == ("solved", "won")
    assert end["lives"] == solution.details["lives"]
