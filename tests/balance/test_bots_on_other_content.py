"""The bots on levels and rules that they were not tuned on."""

from pathlib import Path

import pytest

from grovegym.engine.batch import Batch
from grovegym.engine.episode import PLAYING, WON
from grovegym_agents import load
from grovegym_agents.evaluation import play_episode, wilson_interval
from playing import started
from random_defences import designed_rules
from winding_levels import winding_level

CASES = Path(__file__).parents[1] / "cases"
SKILLS = ["novice", "average", "expert"]
PLATFORMERS = ["LeafLeap", "SlopeRunner"]


def played(env, bot, episodes):
    batch = Batch(env.game, episodes)
    batch.seed(0, batch.everyone())
    batch.reset(batch.everyone())
    load(bot, env).play(batch)
    return batch


def wins(env, bot, episodes):
    return int((played(env, bot, episodes).episodes["status"] == WON).sum())


def solver_wins(env, budget):
    return load("planner", env).solve(budget, brief=True).verdict == "solved"


@pytest.mark.parametrize("game", PLATFORMERS)
def test_scripted_wins_every_shipped_level(game):
    names = started(game).game.level_names()
    assert len(names) >= 4
    assert [name for name in names if not wins(started(game, level=name), "scripted", 1)] == []


@pytest.mark.parametrize("game", PLATFORMERS)
def test_scripted_wins_the_winding_levels_that_the_solver_wins(game):
    shape = {"pieces": True} if game == "LeafLeap" else {"pieces": False, "jump": (1, 1)}
    envs = {seed: started(game, level={"rows": winding_level(seed, **shape)}) for seed in range(40)}
    winnable = {seed: env for seed, env in envs.items() if solver_wins(env, 2_000_000)}
    assert len(winnable) >= 10
    assert [seed for seed, env in winnable.items() if not wins(env, "scripted", 1)] == []


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("LeafLeap", {"level": CASES / "up-and-back.txt"}),
        ("LeafLeap", {"level": CASES / "pit-and-ledge.txt"}),
        ("LeafLeap", {"level": CASES / "long-jumps.txt"}),
        ("GroveGuard", {"rules": CASES / "sniper.toml"}),
    ],
    ids=["up-and-back", "pit-and-ledge", "long-jumps", "sniper"],
)
def test_the_skills_are_in_order_and_the_expert_wins(game, options):
    env = started(game, **options)
    novice, average, expert = (wins(env, bot, 40) for bot in SKILLS)
    assert expert >= 0.8 * 40
    assert wilson_interval(novice, 40)[0] <= average / 40
    assert wilson_interval(average, 40)[0] <= expert / 40


@pytest.mark.parametrize("seed", range(3))
def test_the_expert_wins_designed_rules_with_room_to_spare(seed):
    options = designed_rules(seed)

    def at(growth):
        return started(
            "GroveGuard", **options | {"rules": options["rules"] | {"hp_growth": growth}}
        )

    low, high = 0.9, 1.9
    for _ in range(6):
        middle = (low + high) / 2
        low, high = (middle, high) if solver_wins(at(middle), 400) else (low, middle)
    eased = low * 0.6 ** (1 / (options["rules"]["wave_count"] - 1))
    assert wins(at(eased), "expert", 10) >= 6


@pytest.mark.parametrize("game", [*PLATFORMERS, "GroveGuard"])
@pytest.mark.parametrize("bot", ["scripted", "novice"])
def test_the_size_of_a_reward_changes_no_bots_play(game, bot):
    ends, returns = [], set()
    for kind in ("shaped", "sparse", "score"):
        env = started(game, reward=kind)
        returns.add(play_episode(env, load(bot, env), 1).reward)
        ends.append(env.describe())
    assert len(returns) == 3
    assert ends == [ends[0]] * 3


def test_a_bot_does_not_give_up_between_springs():
    rows = [*[""] * 8, ".P" + "." * 26 + "F.", "###...S......S......S.....####"]
    rows = [row.ljust(30, ".") for row in [*rows, "###^^^#^^^^^^#^^^^^^#^^^^^####"]]
    env = started("LeafLeap", level={"rows": rows})
    assert (played(env, "expert", 40).episodes["status"] == PLAYING).sum() == 0
