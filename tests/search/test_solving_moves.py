"""The solver with Leaf Leap's further moves, and where gems must be collected."""

import numpy as np
import pytest

from grovegym_agents.platformer.lab.set_pieces import draft
from grovegym_agents.platformer.solver import collecting
from playing import CASES
from search.platformer_levels import LEAF_LEAP, pit, replay, solve, started, wall

CHIMNEY = (CASES / "levels" / "chimney.txt").read_text().split()
# The gem on the far left must come before the nearer ones, which lie past a drop.
DROP = [
    "*...............P.........",
    "##################........",
    "##################........",
    "##################........",
    "##################........",
    "##################........",
    "##################.*.*.*.F",
    "##########################",
]
# The nearest gem is in a pit with no way out, so it must be the last.
WELL = [
    ".P.........*....*...*",
    "####.################",
    "####.################",
    "####.################",
    "####.################",
    "####.################",
    "####*################",
    "#####################",
]
VAULT = [
    "*.......#.....#....",
    "..k..P..D..*k.D..*.",
    "###################",
]


def verdict(rows, budget=3_000_000, **rules):
    env = started(LEAF_LEAP, rows, rules=rules)
    solution = solve(env, budget)
    if solution.verdict == "solved":
        assert replay(env, solution.details["inputs"])["status"] == "won"
    return solution.verdict


@pytest.mark.parametrize(
    ("rows", "enough", "too_little"),
    [
        (wall(7), {"air_jumps": 1}, {}),
        (wall(10), {"air_jumps": 2}, {"air_jumps": 1}),
        (pit(9), {"air_jumps": 1}, {}),
        (pit(17), {"air_jumps": 3}, {"air_jumps": 2}),
        (pit(8), {"fall_gravity": 0.15}, {"fall_gravity": 0.9}),
        (pit(5), {}, {"fall_gravity": 20, "max_fall_speed": 3600}),
        (wall(12), {"wall_jump": True}, {"air_jumps": 1}),
        (CHIMNEY, {"wall_jump": True}, {}),
    ],
)
def test_each_move_opens_a_way_that_is_proven_shut_without_it(rows, enough, too_little):
    assert verdict(rows, **enough) == "solved"
    assert verdict(rows, **too_little) == "impossible"


def test_a_hero_that_has_fallen_rises_only_by_its_air_jumps():
    rows = [".P.#...F", "#..#.###", *["#..#.###"] * 6, "#....###", "#....###", "#^^^^###"]
    rows = ["#" * 8, *rows]
    assert verdict(rows, air_jumps=1) == "impossible"
    assert verdict(rows, air_jumps=4) == "solved"


@pytest.mark.parametrize("rows", [DROP, WELL, VAULT])
def test_gems_are_collected_in_an_order_that_works(rows):
    assert verdict(rows, gems_needed="all") == "solved"


def test_a_gem_that_only_seems_in_reach_gives_way_to_another():
    rows = ["." * 30, "..*" + "." * 27, *["." * 30] * 3, "..P" + "." * 26 + "*", "#" * 30]
    assert verdict(rows, gems_needed=1, jump_speed=645, coyote_time=0) == "solved"


def test_a_needed_gem_out_of_reach_is_named():
    rows = ["......*....", *["." * 11] * 6, ".P..*....F.", "#" * 11]
    solution = solve(started(LEAF_LEAP, rows, rules={"gems_needed": 2}))
    assert solution.verdict == "impossible"
    assert solution.details["obstacle"]["kind"] == "gem"
    assert "the one at (6, 0) is out of reach" in solution.findings[0]
    solution = solve(started(LEAF_LEAP, rows, rules={"gems_needed": 1}), brief=False)
    assert solution.verdict == "solved"
    assert [gem["column"] for gem in solution.details["unreachable_gems"]] == [6]


def test_a_drop_that_leaves_a_needed_gem_behind_is_a_trap():
    solution = solve(started(LEAF_LEAP, DROP, rules={"gems_needed": "all"}), brief=False)
    assert [trap["lost_gem"] for trap in solution.details["traps"]] == [[0, 0]]
    assert any("without the gem at (0, 0)" in finding for finding in solution.findings)


def scattered_gems(count):
    """Shelves over a floor, with gems on both."""
    random, grid = np.random.default_rng(0), np.full((11, 80), ".")
    grid[-1] = "#"
    for column in range(4, 72, 9):
        grid[7, column : column + 4] = grid[4, column + 3 : column + 7] = "#"
    floors = np.argwhere((grid[:-1] == ".") & (grid[1:] == "#"))
    start, *gems = random.permutation(floors)[: count + 1]
    grid[*start], grid[*np.transpose(gems)] = "P", "*"
    return ["".join(line) for line in grid]


def test_fifty_gems_take_a_small_part_of_the_budget():
    assert verdict(scattered_gems(50), budget=1_000_000, gems_needed="all") == "solved"


def test_more_gems_than_one_tour_holds_take_several(monkeypatch):
    monkeypatch.setattr(collecting, "MOST_STOPS", 8)
    assert verdict(scattered_gems(30), gems_needed="all") == "solved"


@pytest.mark.parametrize(
    "moves", [{"air_jumps": 1}, {"air_jumps": 2, "fall_gravity": 2}, {"wall_jump": True}]
)
def test_the_labs_drafts_need_the_moves_and_hold_enough_gems(moves):
    game = started(LEAF_LEAP, rules=moves | {"gems_needed": 40}).game
    for seed, hardness in enumerate((0, 0.4, 0.8)):
        rows = draft(game, seed, hardness, ()).split()
        assert verdict(rows, **moves, gems_needed=40) == "solved"
        assert verdict(rows) == "impossible"
