"""The shipped levels, and what must hold for every generated one."""

import numpy as np
import pytest

import grovegym
from grovegym.engine.batch import Batch
from grovegym.engine.episode import PLAYING
from grovegym.platformer.layout import first_ground
from grovegym.platformer.pieces import AIR
from grovegym_agents import load
from grovegym_agents.evaluation import play_episode
from search.platformer_levels import BOTH, LEAF_LEAP, replay, solve, started

SHIPPED = [
    (env_id, name)
    for env_id in BOTH
    for name in grovegym.registry.find(env_id).load().levels.names()
]


@pytest.mark.parametrize(("env_id", "name"), SHIPPED)
def test_a_shipped_level_can_be_won_unharmed_with_every_gem_in_reach(env_id, name):
    env = started(env_id, level=name)
    solution = solve(env, budget=None, brief=False)
    assert (solution.verdict, solution.details["lives_lost"]) == ("solved", 0)
    assert solution.details["unreachable_gems"] == []
    assert replay(env, solution.details["inputs"])["status"] == "won"


@pytest.mark.parametrize(("env_id", "name"), SHIPPED)
def test_a_shipped_level_can_be_won_at_the_default_frame_skip(env_id, name):
    env = started(env_id, level=name, frame_skip=None)
    assert play_episode(env, load("planner", env), 0).status == "won"


def generated(env_id, difficulty, count):
    game = started(env_id, difficulty=difficulty).game
    batch = Batch(game, count)
    batch.seed(0, batch.everyone())
    batch.reset(batch.everyone())
    return game, batch


@pytest.mark.parametrize("env_id", BOTH)
@pytest.mark.parametrize("difficulty", [1, 5, 20, 100])
def test_doing_nothing_survives_the_first_second(env_id, difficulty):
    game, batch = generated(env_id, difficulty, 1000)
    for _ in range(game.ticks_per_second):
        assert not batch.step(np.zeros(batch.size, int)).rewards.any()  # harm would cost reward
    assert (batch.episodes["status"] == PLAYING).all()


@pytest.mark.parametrize("env_id", BOTH)
@pytest.mark.parametrize("difficulty", [1, 5, 20])
def test_no_object_overlaps_the_ground_or_another(env_id, difficulty):
    game, batch = generated(env_id, difficulty, 300)
    for slot in range(batch.size):
        layout = game.layout(batch.world(slot))
        if env_id != LEAF_LEAP:
            assert first_ground(layout).column == 1  # the hero is its only object
            continue
        standing = [layout.start, layout.flag, *layout.beetles]
        objects = [*standing, *layout.gems]
        assert len(set(objects)) == len(objects)
        assert all(layout.tiles[row, column] == AIR for column, row in objects)
        assert all(layout.tiles[row + 1, column] != AIR for column, row in standing)
