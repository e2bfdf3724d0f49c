"""The solver among Leaf Leap's pieces."""

import pytest

from grovegym.games.leaf_leap.game import LeafLeap
from grovegym_agents import load
from grovegym_agents.evaluation import play_episode
from playing import CASES
from search.platformer_levels import LEAF_LEAP, replay, solve, started


def solved(drawing, **options):
    return solve(started(LEAF_LEAP, drawing.split(), **options), brief=False)


@pytest.mark.parametrize("name", LeafLeap.level_names())
def test_every_shipped_level_is_solved_unhurt_and_replays(name):
    env = started(LEAF_LEAP, level=name)
    solution = solve(env, 30_000_000, brief=not env.game.is_extended)
    assert (solution.verdict, solution.details["lives_lost"]) == ("solved", 0)
    assert not solution.details.get("traps")
    assert not solution.details.get("unreachable_gems")
    assert replay(env, solution.details["inputs"])["status"] == "won"


@pytest.mark.parametrize(
    "drawing",
    [
        "################ k....P.....D...F ################",
        "P...................F ##~~~~~~~~~~~~~~MMM##",
        "#.....F #H##### .H..... .H..... .H..... .H..... PH..... #######",
        "############### k.D..P.k..D.D.F #####-######### #####k######### ###############",
    ],
    ids=["a key behind", "a platform far away", "a ladder", "a key under a ledge"],
)
def test_it_fetches_and_waits(drawing):
    env = started(LEAF_LEAP, drawing.split())
    assert replay(env, solve(env).details["inputs"])["status"] == "won"


@pytest.mark.parametrize(
    ("drawing", "reason"),
    [
        ("####### P..D.kF #######", "the door at (3, 1) has no key that the hero can get to"),
        ("######## Pk.D.D.F ########", "no key is left for the door at (5, 1)"),
        ("######## P..^^..F ########", "the spikes at (3, 1) cannot be passed"),
    ],
)
def test_it_says_what_is_in_the_way(drawing, reason):
    solution = solved(drawing)
    assert solution.verdict == "impossible"
    assert reason in solution.findings[0]


def test_a_flag_out_of_reach_is_not_won():
    solution = solve(started(LEAF_LEAP, level=CASES / "flag-out-of-reach.txt"))
    assert (solution.verdict, solution.details["obstacle"]["kind"]) == ("impossible", "flag")


@pytest.mark.parametrize(("floor", "traps"), [("..", [(3, 6, 4)]), ("^.", []), ("S.", [])])
def test_a_well_is_a_trap_unless_it_kills_or_has_a_way_out(floor, traps):
    solution = solved(f"P......F {'###..### ' * 5} ###{floor}### ########")
    found = solution.details["traps"]
    assert [(trap["column"], trap["row"], trap["last_column"]) for trap in found] == traps


def test_a_key_wasted_on_the_wrong_door_is_a_trap():
    solution = solved("########### ..D..Pk.D.F ###########")
    assert solution.verdict == "solved"
    assert [trap["opened_doors"] for trap in solution.details["traps"]] == [[[2, 1]]]
    assert "having used a key on the door at (2, 1)" in solution.findings[1]


@pytest.mark.parametrize(
    ("level", "door"),
    [
        (CASES / "levels/wasted-key.txt", [4, 3]),
        ({"rows": ["###############", "......D..Pk.D.F", "##..###########"]}, [6, 1]),
        ({"rows": ["###############", "..b...D..Pk.D.F", "###############"]}, [6, 1]),
    ],
    ids=["spikes", "a pit", "a beetle"],
)
def test_a_wasted_key_is_a_trap_though_the_hero_can_die(level, door):
    solution = solve(started(LEAF_LEAP, level=level), brief=False)
    [trap] = solution.details["traps"]
    assert (trap["opened_doors"], trap["can_be_hurt"]) == ([door], True)
    assert "losing a life does not help" in solution.findings[1]


@pytest.mark.parametrize(
    ("below", "traps"),
    [
        ("###.....## " * 5 + "###^....## ##########", [(4, 6)]),
        ("###...#### " * 5 + "###^.C#### ##########", [(4, 6)]),
        ("###...#### " + ".......... " * 6 + "...###....", [(3, 7)]),
        ("###...#### " + ".......... " * 6 + "...##.....", []),
    ],
    ids=["a wide well", "a checkpoint", "a wide ledge", "a ledge too narrow to respawn on"],
)
def test_a_place_where_the_hero_respawns_is_a_trap_though_it_can_die(below, traps):
    found = solved(f"P........F {below}").details["traps"]
    assert [(trap["column"], trap["row"]) for trap in found] == traps


def test_a_long_ferry_ride_is_solved_and_played_by_way_of_a_bot():
    level = CASES / "levels/long-ferry.txt"
    env = started("grovegym/LeafLeap-v1", level=level)
    solution = solve(env, 100_000, brief=False)
    assert (solution.verdict, solution.details["bot"]) == ("solved", "scripted")
    assert replay(env, solution.details["inputs"])["status"] == "won"
    env = started("grovegym/LeafLeap-v1", level=level, frame_skip=8)
    agent = load("planner", env)
    agent.budget = 100_000
    assert play_episode(env, agent, 0).status == "won"


def test_gems_and_traps_are_looked_for_along_a_bots_route():
    ride = "~" * 40
    rows = ["P" + "." * 45 + "*.......F", f"###MM{ride}####..####"]
    rows += ["." * 45 + "####..####"] * 5 + ["." * 45 + "#" * 10]
    solution = solve(started(LEAF_LEAP, rows), 1_000_000, brief=False)
    assert (solution.details["bot"], solution.details["unreachable_gems"]) == ("scripted", [])
    assert [(trap["column"], trap["row"]) for trap in solution.details["traps"]] == [(49, 6)]


def test_a_hop_onto_a_spring_is_not_called_tight():
    sky = " ".join(["." * 24] * 8)
    level = f"{sky} .P....................F. ###...S....S....S...#### ###^^^#^^^^#^^^^#^^^####"
    assert all(jump["window"] > 12 for jump in solved(level).details["tightest_jumps"])


def test_a_run_up_does_not_begin_behind_a_shut_door():
    sky = " ".join(["." * 14] * 3)
    level = f"{sky} ..F..D........ ..#..D......P. ##############"
    assert all(jump["window"] > 12 for jump in solved(level).details["tightest_jumps"])
