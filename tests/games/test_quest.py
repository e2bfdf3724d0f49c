"""Leaf Leap Quest's levels."""

import gymnasium as gym
import numpy as np
import pytest

from grovegym import InputError
from grovegym.games.leaf_leap.route import UNLIKELY
from grovegym_agents import evaluate, load
from grovegym_agents.contract.runs import assert_same

QUEST = "grovegym/LeafLeapQuest-v0"


def levels(count, **options):
    env = gym.make(QUEST, difficulty=(1, 30), **options).unwrapped
    for number in range(count):
        env.reset(seed=0, options={"level": {"id": number, "difficulty": 1 + number % 30}})
        yield env


def test_the_solver_wins_a_level_of_every_difficulty_unhurt_and_within_its_time():
    for env in levels(30):
        solution = load("planner", env).solve(brief=True)
        assert (solution.verdict, solution.details["lives_lost"]) == ("solved", 0)
        assert solution.details["ticks"] < env.batch.world(0).episode.deadline / 2


def test_levels_grow_and_hold_every_piece_with_a_key_for_each_door():
    texts, areas = [], []
    for env in levels(300):
        seen = env.describe()
        assert len(seen["keys"]) == len(seen["doors"])
        texts.append("".join(seen["rows"]))
        areas.append(len(texts[-1]))
        world = env.batch.world(0)
        assert world.episode.deadline <= env.game.step_budget * env.game.frame_skip
        assert world.state.hero.x == world.level.start_x
    assert set("".join(texts)) == set(env.game.characters)
    assert len(set(texts)) == 300
    assert np.mean(areas[29::30]) > 8 * np.mean(areas[::30])


def test_the_route_needs_no_move_that_it_thinks_impossible():
    for env in levels(300):
        env.step(0)
        assert 0 < env.batch.world(0).state.nearest < UNLIKELY


def test_the_way_goes_up_down_and_back():
    headings = set()
    for env in levels(60):
        level = env.batch.world(0).level
        across, down = level.flag_column * 32 - level.start_x, level.flag_row * 32 - level.start_y
        headings.add((np.sign(across), np.sign(round(down / 100))))
    assert {(1, 1), (1, -1), (-1, 1), (-1, -1)} <= headings


@pytest.mark.parametrize("shortcuts", [True, False])
def test_a_level_plays_the_same_from_its_text(shortcuts):
    other = gym.make(QUEST, shortcuts=shortcuts).unwrapped
    for env in levels(12):
        assert_same(other.reset(seed=0, options={"level": env.get_level()})[0], env.observe())
        planner = load("planner", env)
        planner.reset()
        for _ in range(400):
            action = planner.act(None)
            (seen, reward, *ends), expected = other.step(action)[:4], env.step(action)
            np.testing.assert_allclose(seen, expected[0], atol=1e-6)
            assert (reward, *ends) == pytest.approx(expected[1:4], abs=1e-6)


def test_pixels_have_colours_that_differ_by_level():
    pictures = [env.observe() for env in levels(12, obs_type="pixels")]
    commonest = set()
    for picture in pictures:
        colours, counts = np.unique(picture.reshape(-1, 3), axis=0, return_counts=True)
        commonest.add(tuple(colours[counts.argmax()]))
    assert len(commonest) >= 10


@pytest.mark.parametrize("bot", ["random", "hold-right", "hopper"])
def test_mindless_bots_seldom_win(bot):
    rows = evaluate(bot, QUEST, 40)
    assert sum(row["status"] == "won" for row in rows) <= 2


def test_difficulty_ends_at_30():
    with pytest.raises(InputError, match="up to 30"):
        gym.make(QUEST, difficulty=31)


def test_a_level_that_is_read_back_is_generated_again_unless_it_was_edited():
    other = gym.make(QUEST, obs_type="pixels").unwrapped
    for env in levels(5, obs_type="pixels"):
        level = env.get_level()
        assert_same(other.reset(options={"level": level})[0], env.observe())
        level["rows"][0] = "*" + level["rows"][0][1:]
        other.reset(options={"level": level})
        assert other.get_level() == level
