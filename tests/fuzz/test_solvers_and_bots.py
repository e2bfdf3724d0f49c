"""On random levels and rules, the solvers' verdicts hold against the env, random play and the bots.

`make test` runs this folder with NUMBA_BOUNDSCHECK=1, which turns a stray index into an error.
"""

import os

import gymnasium as gym
import numpy as np
import pytest

from grovegym.engine.episode import WON
from grovegym_agents import load, platformer
from grovegym_agents.games import grove_guard
from grovegym_agents.search.planner import bot_episodes
from random_defences import random_rules
from random_levels import (
    LEAP_RANGES,
    PIECE_RANGES,
    RUNNER_RANGES,
    SLOPES,
    any_moves,
    any_physics,
    cramped_level,
)
from search.platformer_levels import LEAF_LEAP
from search.test_platformer_reach import check_case, with_moves

# After changing a solver or a bot, try more: FUZZ_SEEDS=1000-3000
SEEDS = range(*map(int, os.environ.get("FUZZ_SEEDS", "0-12").split("-")))
PLATFORMERS = {
    "pieces": ("LeafLeap", cramped_level, PIECE_RANGES),
    "classic": ("LeafLeap", lambda random: without_movers(random, "##=b*"), LEAP_RANGES),
    "moves": ("LeafLeap", cramped_level, PIECE_RANGES),
    "slopes": ("SlopeRunner", lambda random: cramped_level(random, SLOPES), RUNNER_RANGES),
}


def without_movers(random, pieces):
    rows = cramped_level(random, pieces)["rows"]
    return {"rows": [row.replace("/", "#").replace("\\", "#") for row in rows]}


def bots_win(env, others):
    played = bot_episodes(env, env.batch.row(0), others, 1, env.game.default_frame_skip)
    return [each.bot for each in played if env.game.world(each.end).episode.status == WON]


def random_play_wins(env, random):
    course = load("planner", env).course_type(env.game, env.batch.row(0))
    for longest_hold in (3, 10, 30, 100) * 5:
        holds = random.integers(1, longest_hold, size=4000 // longest_hold)
        keys = np.repeat(random.integers(env.action_space.n, size=len(holds)), holds)
        course.play(row := course.row.copy(), keys)
        if course.world(row).episode.status == WON:
            return True
    return False


def platformer_verdict(kind, seed):
    name, make_level, ranges = PLATFORMERS[kind]
    random = np.random.default_rng(seed)
    level, rules = make_level(random), any_physics(random, ranges, random.choice([0, 0.4, 0.8]))
    rules |= any_moves(random, level) if kind == "moves" else {}
    case = "\n".join([f"seed {seed}, {rules}, {level.get('movers')}", *level["rows"]])
    wrapped = gym.make(f"grovegym/{name}-v1", level=level, rules=rules, frame_skip=1)
    wrapped.reset(seed=seed)
    env = wrapped.unwrapped
    solution = load("planner", env).solve(60_000)
    winners = bots_win(env, platformer.STYLES + platformer.MINDLESS)
    if solution.verdict == "impossible":
        assert not winners, case
        assert not random_play_wins(env, random), case
    elif solution.verdict == "unknown":
        assert not winners or solution.details["late_win"], case
    else:
        keys = [action for ticks, action in solution.details["inputs"] for _ in range(ticks)]
        steps = [wrapped.step(action) for action in keys]
        assert not any(step[2] or step[3] for step in steps[:-1]), case
        assert steps[-1][4]["is_success"], case
    return solution.verdict


@pytest.mark.parametrize("kind", PLATFORMERS)
def test_platformer_verdicts(kind):
    verdicts = {platformer_verdict(kind, seed) for seed in SEEDS}
    assert {"solved", "impossible"} <= verdicts


def test_impossible_holds_against_unguided_search_with_any_moves_and_gems():
    seeds = range(1000 + 20 * SEEDS.start, 1000 + 20 * SEEDS.stop)
    results = [check_case(LEAF_LEAP, seed, with_moves) for seed in seeds]
    assert np.sum(results, axis=0).min() >= len(seeds) / 10  # both sides of the claim were tried


def defence_verdict(name, seed):
    random = np.random.default_rng(seed)
    rules = random_rules(seed) | {
        "width": int(random.integers(6, 10)),
        "height": int(random.integers(6, 10)),
        "start_gold": int(random.choice([0, 30, 100, 400])),
        "start_lives": int(random.choice([1, 5, 40])),
        "wave_count": int(random.integers(2, 5)),
    }
    towers = [name for name, tower in rules["towers"].items() if tower]
    barred = [each for each in [*towers, "upgrade", "sell"] if random.random() < 0.25]
    env = gym.make(f"grovegym/{name}-v0", rules=rules, level="random", barred=barred).unwrapped
    env.reset(seed=seed)
    for action in load("novice", env).plan(random.integers(6))[:-1]:
        env.step(action)
    solution = load("planner", env).solve(int(random.choice([1, 100])))
    winners = bots_win(env, grove_guard.STYLES + grove_guard.MINDLESS)
    assert solution.verdict == "solved" or not winners, seed
    for command in solution.details["commands"]:
        assert not env.step(env.parse_action(command))[4]["refusal"], seed
    end, details = env.describe(), solution.details
    assert end["status"] == ("won" if solution.verdict == "solved" else "lost"), seed
    assert (end["wave"], end["lives"]) == (details["wave"], details["lives"]), seed
    return solution.verdict


@pytest.mark.parametrize("name", ["GroveGuard", "GroveGuardLive"])
def test_grove_guard_verdicts(name):
    verdicts = {defence_verdict(name, seed) for seed in SEEDS}
    assert {"solved", "unknown"} <= verdicts
