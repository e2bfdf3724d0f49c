"""A level that cannot be won is told which cells to change."""

from pathlib import Path

import pytest

from grovegym.env import GameEnv
from grovegym.registry import find
from grovegym_agents.platformer.solver.attempt import attempt
from grovegym_agents.platformer.solver.mending import find_mends
from grovegym_agents.search.planner import load_planner, solve_seed

CASES = Path(__file__).parents[1] / "cases" / "levels"
BUDGET = 1_000_000


def solved(rows, game="leaf-leap", **options):
    env = GameEnv(find(game).entry_point, level={"rows": rows}, **options)
    return solve_seed(load_planner(env), 0, BUDGET)


def mended(rows, mends):
    grid = [list(row) for row in rows]
    for cell in (cell for mend in mends for cell in mend["cells"]):
        assert grid[cell["row"]][cell["column"]] == cell["was"]
        grid[cell["row"]][cell["column"]] = cell["now"]
    return ["".join(row) for row in grid]


GAP = ["." * 30, ".P" + "." * 26 + "F.", "#" * 7 + "." * 8 + "#" * 15]
SEALED = ["#" * 12, "#....##....#", "#P...##...F#", "#" * 12]
NO_KEY = ["#" * 12, "#....D.....#", "#P...D....F#", "#" * 12]
TWO_WALLS = ["#" * 14, "#...#....#...#", "#P..#....#..F#", "#" * 14]
HIGH_GEM = ["....*....", *["........."] * 4, ".P.....F.", "#########"]


@pytest.mark.parametrize(
    ("rows", "game", "rules", "cells", "words"),
    [
        (GAP, "leaf-leap", {}, 1, "add ground"),
        (GAP, "slope-runner", {}, 2, "add ground"),
        (SEALED, "leaf-leap", {}, 2, "remove the wall"),
        (TWO_WALLS, "leaf-leap", {}, 2, "remove the wall"),
        (NO_KEY, "leaf-leap", {}, 1, "add a key"),
        (HIGH_GEM, "leaf-leap", {"gems_needed": "all", "jump_speed": 600}, 1, "add ground"),
        ((CASES / "roof.txt").read_text().split(), "leaf-leap", {}, 2, "remove the ceiling"),
    ],
)
def test_the_fewest_cells_make_it_winnable(rows, game, rules, cells, words):
    solution = solved(rows, game, rules=rules)
    assert sum(len(mend["cells"]) for mend in solution["mends"]) == cells
    assert words in " ".join(solution["findings"])
    assert solved(mended(rows, solution["mends"]), game, rules=rules)["verdict"] == "solved"


@pytest.mark.parametrize("name", ["low-ceiling.txt", "blocked-early.txt"])
def test_the_ceiling_is_blamed_and_not_a_door_far_beyond(name):
    rows, rules = (CASES / name).read_text().split(), CASES / "hero.toml"
    solution = solved(rows, rules=rules)
    text = " ".join(solution["findings"])
    assert "The ceiling from (35, 6)" in text
    assert "door" not in text
    assert sum(len(mend["cells"]) for mend in solution["mends"]) <= 2


def test_a_search_that_only_ran_out_changes_no_cell():
    env = GameEnv(find("leaf-leap").entry_point, level={"rows": ["P" + "." * 60 + "F", "#" * 62]})
    course = load_planner(env).course_type.at_start(env.game)
    failed = attempt(course, 1)
    assert failed.verdict == "unknown"
    assert find_mends(course, failed) == []
