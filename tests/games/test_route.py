"""The route through a level from a file never points where the hero cannot go."""

import os

import numpy as np
import pytest

from grovegym.engine.batch import Batch
from grovegym.games.leaf_leap.route import STEPS, UNLIKELY
from grovegym.games.leaf_leap.state import FIRST_GEM, HERO_HEIGHT, HERO_WIDTH
from grovegym.platformer.terrain import TILE, without_border
from grovegym_agents.games.leaf_leap.solver.course import LeafLeapCourse
from grovegym_agents.platformer.solver.attempt import attempt
from playing import DOWN, JUMP, LEFT, NONE, RIGHT, UP, started
from random_levels import climbing_level
from search.platformer_levels import solve

SEEDS = range(int(os.environ.get("ROUTE_CASES", 24)))
JUMPS = [{}, {"jump_speed": 560}, {"gravity": 1200, "run_speed": 140}, {"spring_speed": 1200}]
PLAYERS = 1000


def heading(rows, **rules):
    """Where the features say that the route leads from the start, in tiles right and down."""
    env = started("LeafLeap", level={"rows": rows}, rules=rules)
    return (env.observe()[274:276] * 4).tolist()


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize("height", [5, 6, 7])
@pytest.mark.parametrize("distance", [4, 6, 9])
@pytest.mark.parametrize("way_up", "HS")
def test_it_leads_to_the_way_up_and_not_straight_at_a_shelf(way_up, distance, height, side):
    grid = np.full((height + 3, 14), ".")
    grid[2], grid[-1], grid[1, 1 + distance], grid[-2, 1 + distance] = "-", "#", "F", "P"
    grid[2 if way_up == "H" else -2 : -1, 1] = way_up
    assert heading(["".join(row[::-side]) for row in grid]) == [4 * side, 0]


def test_a_jump_that_reaches_the_shelf_needs_no_ladder():
    rows = ["......F", "H------", *["H......"] * 4, "H.....P", "#######"]
    assert heading(rows) == [-4, 0]
    assert heading(rows, jump_speed=950) == [0, -4]


def test_it_does_not_lead_over_a_gap_that_is_too_wide():
    rows = ["H----------..", *["H............"] * 5, "H...P.......F", "#####......##"]
    assert heading(rows) == [-4, 0]
    assert heading(rows, run_speed=300) == [4, 0]


def test_it_fetches_a_key_that_the_hero_can_get_to():
    """The nearer one is too high for a jump, and too far from the ladder."""
    rows = ["H.........k...#.", "H........---..#.", *["H.............#."] * 5, "H.........P...DF"]
    rows = ["." * 8 + row for row in rows[:-1]] + ["k......." + rows[-1], "#" * 24]
    world = started("LeafLeap", level={"rows": rows}).batch.world(0)
    assert world.keys[world.subgoals[0]].left == 0


def flights_of(env):
    """The route from the start, cut at each cell that the hero can stand, climb or bounce in."""
    world, rows = env.batch.world(0), [*env.describe()["rows"], " " * 99]
    moves = without_border(world.route_move, world.level.columns, world.level.rows)
    x, y = env.game.level.start
    flight = [(x, y)]
    while y >= 0 and (step := STEPS[moves[y, x]]) != (0, 0):
        x, y = x + step[0], y + step[1]
        assert (x, y) not in flight
        flight.append((x, y))
        if rows[y][x] in "HS" or rows[y + 1][x] in "#-H":
            yield flight
            flight = [(x, y)]
    yield flight


def can_fly(env, flight, random):
    """Whether one of many random jumps from its first cell gets to its last, in the game."""
    batch, (column, row), goal = Batch(env.game, PLAYERS), flight[0], flight[-1]
    batch.reset(batch.everyone())
    state = batch.world(0).state
    offset = np.asarray(state).ctypes.data - batch.memory.ctypes.data
    states = np.recarray(PLAYERS, state.dtype, batch.memory, offset, batch.memory.strides[:1])
    hero, run_speed = states.hero, env.game.rules.run_speed
    hero.x = column * TILE + (TILE - HERO_WIDTH) / 2
    hero.y, hero.on_ground = (row + 1) * TILE - HERO_HEIGHT, True
    hero.vx = random.choice([-run_speed, 0, run_speed], PLAYERS)
    states.pieces.is_climbing = env.describe()["rows"][row][column] == "H"
    changes = np.cumsum(random.exponential([[10], [30], [30], [60]], (4, PLAYERS)), axis=0)
    keys = random.choice([NONE, LEFT, RIGHT, RIGHT if goal[0] > column else LEFT], (5, PLAYERS))
    keys[1:4] += JUMP * (random.random(PLAYERS) < 0.8)
    keys = np.where(random.random(keys.shape) < 0.1, random.choice([UP, DOWN], keys.shape), keys)
    for tick in range(120 + 20 * len(flight)):
        step = batch.step(keys[(changes < tick).sum(axis=0), np.arange(PLAYERS)])
        is_there = abs(hero.x + HERO_WIDTH / 2 - (goal[0] + 0.5) * TILE) < (TILE + HERO_WIDTH) / 2
        is_there &= (hero.y + HERO_HEIGHT - 0.01) // TILE == goal[1]
        if is_there.any() or step.won.any():
            return True
    return False


def check_against_the_solver(seed):
    """The solver's verdict, and whether the route claims a way."""
    random = np.random.default_rng(seed)
    options = {"level": climbing_level(random), "rules": JUMPS[seed % len(JUMPS)]}
    env = started("LeafLeap", frame_skip=1, **options)
    left = env.observe()[276]
    claims_a_way = 32 * left / (1 - left + 1e-9) < UNLIKELY
    verdict = solve(env).verdict
    for flight in flights_of(env) if claims_a_way else ():
        is_a_step = len(flight) <= 2
        assert is_a_step or any(can_fly(env, flight, random) for _ in range(5)), flight
    return verdict, bool(claims_a_way)


def test_it_claims_a_way_where_the_solver_wins_and_each_of_its_jumps_can_be_made():
    results = [check_against_the_solver(seed) for seed in SEEDS]
    assert all(verdict == "solved" for verdict, claims_a_way in results if claims_a_way)
    assert np.mean([claims for verdict, claims in results if verdict == "solved"]) >= 0.9
    assert {claims for _, claims in results} == {True, False}


def test_it_uses_air_jumps_and_walls():
    rows = ["......F#", "H------#", *["H......#"] * 4, "H.....P#", "########"]
    assert heading(rows) == [-4, 0]
    assert heading(rows, air_jumps=1) == heading(rows, wall_jump=True) == [0, -4]
    rows = ["H----------...", *["H............."] * 8, "H...P........F", "#####.......##"]
    assert heading(rows) == [-4, 0]
    assert heading(rows, air_jumps=1) == heading(rows, fall_gravity=0.15) == [4, 0]


@pytest.mark.parametrize("moves", [{"air_jumps": 1}, {"wall_jump": True}, {"fall_gravity": 3}])
def test_with_a_move_it_claims_a_way_about_where_the_solver_wins(moves):
    results = []
    for seed in SEEDS:
        level, rules = climbing_level(np.random.default_rng(seed)), {"jump_speed": 560} | moves
        env = started("LeafLeap", frame_skip=1, level=level, rules=rules | {"extended": True})
        left = env.observe()[276]
        verdict = attempt(LeafLeapCourse.at_start(env.game), 1_500_000).verdict
        results.append((32 * left / (1 - left + 1e-9) < UNLIKELY, verdict))
    # It calculates jumps, and may misjudge one at the edge of the hero's range.
    assert np.mean([verdict == "solved" for claims, verdict in results if claims]) >= 0.8
    assert np.mean([claims for claims, verdict in results if verdict == "solved"]) >= 0.9
    assert (True, "impossible") not in results


def subgoals(rows, **rules):
    """Each key's or gem's column, in the route's order."""
    world = started("LeafLeap", level={"rows": rows}, rules=rules).batch.world(0)
    return [
        world.keys[each].left if each < FIRST_GEM else world.gems[each - FIRST_GEM].column
        for each in world.subgoals[: world.level.subgoal_count - 1]
    ]


def test_it_takes_the_gems_before_a_drop_first_and_a_key_for_those_behind_a_door():
    rows = ["*.......P.....", *["##########...."] * 5, "##########.*.*", "#" * 14]
    assert subgoals(rows, gems_needed="all") == [0, 11, 13]
    assert subgoals(rows, gems_needed=1) == [0]  # a fall counts as many tiles as it is deep
    rows = ["#" * 12, "k....P*.D.*F", "#" * 12]
    assert subgoals(rows, gems_needed="all") == [6, 0, 10]
