"""`impossible` is sound if the hero never gets anywhere that the reach has left out."""

import os
from itertools import product

import numpy as np
import pytest

from grovegym.engine.episode import PLAYING, WON
from grovegym_agents import load
from grovegym_agents.platformer.solver.distances import guide_of
from grovegym_agents.platformer.solver.grid import FIRST_COLUMN, FIRST_ROW
from grovegym_agents.platformer.solver.search import WIDE, Search
from random_levels import (
    LEAP_RANGES,
    PIECE_RANGES,
    SLOPES,
    any_moves,
    any_physics,
    cramped_level,
    piece_rubble,
)
from search.platformer_levels import BOTH, LEAF_LEAP, SLOPE_RUNNER, started

CASES = int(os.environ.get("REACH_CASES", 40))  # try thousands after changing the reach
HARDY = {"start_lives": 20, "start_invulnerability": 0, "hurt_invulnerability": 0.05}
RULES = {
    LEAF_LEAP: LEAP_RANGES,
    SLOPE_RUNNER: {
        "gravity": (100, 20000),
        "run_speed": (20, 480),
        "jump_speed": (50, 900),
        "max_fall_speed": (30, 900),
    },
}
TILES = {LEAF_LEAP: "######b*", SLOPE_RUNNER: "####/\\"}


def random_case(env_id, random):
    """Scattered tiles, which make every odd corner that a designer could."""
    shape = random.integers(4, 16), random.integers(12, 40)
    filled = random.random(shape) < random.uniform(0.03, 0.4)
    grid = np.where(filled, random.choice(list(TILES[env_id]), shape), ".")
    row, column = random.integers(shape[0] - 1), random.integers(4)
    grid[row, column] = "P"
    grid[row + 1 if random.random() < 0.8 else -1, column] = "#"
    if random.random() < 0.7:
        grid[random.integers(shape[0]), random.integers(5, shape[1])] = "F"
    rules = any_physics(random, RULES[env_id])
    if env_id == LEAF_LEAP:
        rules |= HARDY
    return {"rows": ["".join(line) for line in grid]}, rules


def random_pieces(env_id, random):
    rules = any_physics(random, PIECE_RANGES, chance=random.choice([0, 0.4]))
    return piece_rubble(random), rules | HARDY | {"extended": True}


def cramped(env_id, random):
    if env_id == SLOPE_RUNNER:
        return cramped_level(random, SLOPES), any_physics(random, RULES[env_id])
    rules = any_physics(random, PIECE_RANGES, chance=random.choice([0, 0.4]))
    return cramped_level(random), rules | HARDY | {"extended": True}


def with_moves(env_id, random):
    """A weak jump in half of them, since the moves would otherwise reach nearly everywhere."""
    level, rules = random.choice([random_case, random_pieces, cramped])(env_id, random)
    if random.random() < 0.5:
        rules |= {"jump_speed": random.uniform(150, 450), "run_speed": random.uniform(50, 250)}
    return level, rules | any_moves(random, level)


def check_case(env_id, seed, make_case):
    """Returns whether the reach calls it impossible, and whether the hero won."""
    random = np.random.default_rng(seed)
    level, rules = make_case(env_id, random)
    env = started(env_id, level=level, rules=rules, frame_skip=7)
    for action in random.integers(env.action_space.n, size=random.choice([0, 10])):
        env.step(action)
    course = load("planner", env).course_type(env.game, env.batch.memory[0])
    if course.world(course.row).episode.status != PLAYING:
        return False, False
    case = "\n".join([f"seed {seed}, {rules}, {level.get('movers')}", *level["rows"]])

    harms = course.world(course.row).episode.events.harms

    # With the same distance everywhere, the search goes where it can, unguided by the reach.
    level_field = guide_of([course.guide.fields[0]])
    level_field.fields["distance"] = 0
    search = Search(course, course.row, WIDE, 1)
    search.run(level_field, 40_000)
    won, keys = search.has_won, search.best_keys()
    if course.gems_left:  # a search that no gems can end keeps all that it has touched
        course.set_gems_left(row := course.row.copy(), 10**6)
        search = Search(course, row, WIDE, 1)
    search.roam()
    search.run(level_field, 80_000)
    nodes = search.nodes
    if won:
        row = course.row.copy()
        course.play(row, keys)
        assert course.world(row).episode.status == WON, case
        assert course.could_win(), case
        assert not course.is_trapped(), case
    columns = (nodes["x"] // 32).astype(int) + FIRST_COLUMN
    lines = (nodes["y"] // 32).clip(-1).astype(int) + FIRST_ROW
    outside = ~course.reach.cells[columns, lines]
    assert not outside.any(), f"{nodes[outside][['x', 'y']][:3]} {case}"
    taken = set(course.gems(course.row)) - set(course.gems(search.row))
    assert all(map(course.could_touch, taken)), case
    if course.is_trapped():
        keys = np.repeat(
            random.integers(env.action_space.n, size=400), random.integers(60, size=400)
        )
        course.play(row := course.row.copy(), keys)
        episode = course.world(row).episode
        assert episode.status != WON, case
        if not course.could_be_hurt():
            assert (episode.status, episode.events.harms) == (PLAYING, harms), case
    return not course.could_win(), won


@pytest.mark.parametrize(
    ("env_id", "make_case"),
    [*product(BOTH, [random_case, cramped]), (LEAF_LEAP, random_pieces), (LEAF_LEAP, with_moves)],
)
def test_the_hero_stays_inside_the_reach_under_any_rules(env_id, make_case):
    results = [check_case(env_id, seed, make_case) for seed in range(CASES)]
    assert np.sum(results, axis=0).min() >= CASES / 10  # both sides of the claim were tried
