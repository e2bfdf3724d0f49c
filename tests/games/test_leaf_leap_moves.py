"""Leaf Leap's further moves, and its goal of collecting gems."""

import json

import gymnasium as gym
import numpy as np
import pytest

from grovegym.errors import InputError
from playing import (
    JUMP,
    LEFT,
    LEFT_JUMP,
    NONE,
    RIGHT,
    RIGHT_JUMP,
    UP,
    hold,
    on_level,
    started,
    track,
)

FLAT = ".P..........F. ##############"
WALL = "....#.. " * 12 + "...P#.F #######"
TO_THE_TOP = 40  # ticks of a full jump
JUMP_HEIGHT = 112.8  # px
ON_GROUND, CAN_JUMP, TO_GOAL = 100, 101, 106  # features


def leap(folder, drawing, **rules):
    return on_level("LeafLeap", folder, drawing, rules=rules)


def jumps(env, count, action=JUMP):
    """Presses jump that often, each time at the top of the last."""
    return [
        seen
        for _ in range(count)
        for seen in hold(env, action, TO_THE_TOP) + hold(env, action - JUMP, 1)
    ]


def observation(env):
    return env.step(NONE)[0]


@pytest.mark.parametrize("extended", [False, True])
@pytest.mark.parametrize("air_jumps", [0, 1, 3])
def test_each_air_jump_adds_a_jump_until_the_hero_lands(air_jumps, extended, tmp_path):
    env = leap(tmp_path, FLAT, air_jumps=air_jumps, extended=extended)
    floor = env.describe()["player"]["y"]
    for _ in range(2):  # the first press is on the episode's first tick
        rise = floor - min(track(jumps(env, air_jumps + 2), "y"))
        assert rise == pytest.approx((air_jumps + 1) * JUMP_HEIGHT, abs=air_jumps + 1)
        assert hold(env, NONE, 200)[-1]["player"]["on_ground"]


def test_a_jump_in_coyote_time_is_no_air_jump(tmp_path):
    env = leap(tmp_path, ".P...........F ##...........#", air_jumps=1)
    hold(env, NONE, 1)
    while hold(env, RIGHT, 1)[-1]["player"]["on_ground"]:
        pass
    player = hold(env, JUMP, 1)[-1]["player"]
    assert player["vy"] < -600
    assert player["air_jumps"] == 1


def test_an_air_jump_does_not_slow_a_throw_and_a_spring_gives_it_back(tmp_path):
    env = leap(tmp_path, ".P..F ..... ..... ..... ..... .S... #####", air_jumps=1)
    hold(env, NONE, 5)
    assert hold(env, JUMP, 1)[-1]["player"]["air_jumps"] == 0
    while hold(env, NONE, 1)[-1]["player"]["vy"] > -900:
        pass
    player = hold(env, JUMP, 1)[-1]["player"]
    assert (player["air_jumps"], player["vy"] < -900) == (1, True)


def test_a_ladder_and_a_respawn_give_air_jumps_back(tmp_path):
    env = leap(tmp_path, ".H....F " * 1 + ".H..... " * 9 + ".HP.... ####..#", air_jumps=1)
    hold(env, LEFT, 20)
    hold(env, NONE, 20)
    assert jumps(env, 2)[-1]["player"]["air_jumps"] == 0
    assert hold(env, UP, 2)[-1]["player"]["air_jumps"] == 1

    env = leap(tmp_path, ".P..............F ###.............#", air_jumps=1)
    jumps(env, 2, RIGHT_JUMP)
    while (seen := hold(env, NONE, 1)[-1])["lives"] == 3:
        assert seen["player"]["air_jumps"] == 0
    assert seen["player"]["air_jumps"] == 1


@pytest.mark.parametrize("extended", [False, True])
def test_the_hero_slides_down_a_wall_only_while_it_presses_against_it(extended, tmp_path):
    env = leap(tmp_path, WALL, wall_jump=True, extended=extended)
    seen = hold(env, RIGHT_JUMP, 80)
    assert max(track(seen, "vy")) == pytest.approx(100)
    assert (seen[-1]["player"]["wall"], seen[-1]["player"]["sliding"]) == (1, True)
    assert max(track(hold(env, NONE, 12), "vy")) == pytest.approx(300)


@pytest.mark.parametrize("key", [LEFT_JUMP, JUMP, RIGHT_JUMP])
def test_a_wall_jump_goes_up_and_away_and_uses_no_air_jump(key, tmp_path):
    env = leap(tmp_path, WALL, wall_jump=True, air_jumps=1)
    hold(env, RIGHT_JUMP, 50)
    hold(env, LEFT, 8)  # a player steers away a little before the press
    player = hold(env, key, 1)[-1]["player"]
    assert (player["vx"], player["air_jumps"]) == (-200, 1)
    assert player["vy"] == pytest.approx(-680 + 2000 / 120)


@pytest.mark.parametrize(
    ("drawing", "rules"), [(WALL, {}), ("F... " + ".... " * 9 + "...P ####", {"wall_jump": True})]
)
def test_no_wall_jump_without_the_rule_or_off_the_levels_edge(drawing, rules, tmp_path):
    env = leap(tmp_path, drawing, **rules)
    floor = env.describe()["player"]["y"]
    seen = jumps(env, 2, RIGHT_JUMP)
    assert floor - min(track(seen, "y")) < JUMP_HEIGHT + 1
    assert max(track(seen, "vy")) > 600


def test_fall_gravity_acts_only_on_the_way_down_and_only_on_the_hero(tmp_path):
    drawing = "........b..... " + ".............. " * 4 + FLAT
    plain, heavy = (hold(leap(tmp_path, drawing, fall_gravity=f), JUMP, 60) for f in (1, 2))
    assert track(plain, "y")[:42] == track(heavy, "y")[:42]
    assert np.diff(track(heavy, "vy")[45:55]) == pytest.approx(4000 / 120)
    assert [seen["beetles"] for seen in plain] == [seen["beetles"] for seen in heavy]


@pytest.mark.parametrize("fall_gravity", [0.3, 1, 2.5])
def test_a_jump_given_in_tiles_is_true_under_any_fall_gravity(fall_gravity, tmp_path):
    drawing = ".P" + "." * 30 + "F " + "#" * 33
    env = on_level("LeafLeap", tmp_path, drawing, jump=(4, 6), rules={"fall_gravity": fall_gravity})
    start = hold(env, RIGHT, 60)[-1]["player"]
    flight = hold(env, RIGHT_JUMP, 200)
    end = flight[track(flight, "on_ground").index(True)]["player"]
    assert (start["y"] - min(track(flight, "y"))) / 32 == pytest.approx(4.06, abs=0.01)
    assert (end["x"] - start["x"]) / 32 == pytest.approx(6, abs=0.15)


@pytest.mark.parametrize("extended", [False, True])
@pytest.mark.parametrize(("needed", "last_column"), [(2, 8), ("all", 12)])
def test_the_flag_counts_only_after_the_gems(needed, last_column, extended, tmp_path):
    env = leap(tmp_path, ".P.*..F.*...*.. " + "#" * 15, gems_needed=needed, extended=extended)
    while (seen := hold(env, RIGHT, 1)[-1])["gems_needed"]:
        assert seen["status"] == "playing"
    assert seen["player"]["x"] // 32 == last_column - 1
    assert hold(env, LEFT, 300)[-1]["status"] == "won"


@pytest.mark.parametrize("extended", [False, True])
def test_with_no_flag_the_last_gem_wins_even_in_the_air(extended, tmp_path):
    env = leap(tmp_path, "*...... ....... P..*... #######", gems_needed="all", extended=extended)
    assert hold(env, RIGHT, 200)[-1]["status"] == "playing"  # at the right edge
    hold(env, LEFT, 200)
    seen = hold(env, JUMP, 40)[-1]
    assert (seen["status"], seen["player"]["on_ground"]) == ("won", False)


def test_too_many_needed_gems_are_refused_in_a_file_and_mean_all_in_a_generated_level(tmp_path):
    with pytest.raises(InputError, match="gems_needed is 3, but the level has only 2"):
        leap(tmp_path, ".P**F #####", gems_needed=3)
    with pytest.raises(InputError, match="a number of gems or \"all\", got 'most'"):
        leap(tmp_path, ".P**F #####", gems_needed="most")
    seen = started("LeafLeap", rules={"gems_needed": 1000}).describe()
    assert seen["gems_needed"] == len(seen["gems"]) > 0


def test_the_reward_leads_to_the_gems_and_pacing_earns_nothing(tmp_path):
    env = leap(tmp_path, ".*........P........F. " + "#" * 21, gems_needed="all")

    def earned(action, ticks):
        return sum(seen["reward"] for seen in hold(env, action, ticks))

    assert earned(RIGHT, 60) == 0
    assert earned(LEFT, 150) == pytest.approx(3.7 * 0.05, abs=0.01)  # tiles left of the start
    earned(NONE, 20)
    assert earned(RIGHT, 60) + earned(LEFT, 55) == 0
    assert earned(LEFT, 200) > 0.2 + 4 * 0.05
    assert earned(RIGHT, 150) > 5 * 0.05


def test_the_features_show_the_moves_and_the_gems_in_the_same_spaces(tmp_path):
    drawing = "*" + WALL[1:]
    env = leap(tmp_path, drawing, wall_jump=True, air_jumps=3, gems_needed=1)
    plain = leap(tmp_path, drawing)
    assert (env.observation_space, env.action_space) == (
        plain.observation_space,
        plain.action_space,
    )
    hold(env, RIGHT_JUMP, 30)
    assert observation(env)[[ON_GROUND, CAN_JUMP, TO_GOAL]].tolist() == [0.5, 0.75, -0.5]


def test_randomize_draws_the_moves_from_ranges_that_include_their_defaults():
    ranges = {"air_jumps": (0, 1), "fall_gravity": (0.5, 1)}
    env = gym.make("grovegym/LeafLeap-v0", randomize=ranges, frame_skip=1).unwrapped
    drawn = set()
    for seed in range(6):
        env.reset(seed=seed)
        rules, floor = env.game.rules, env.describe()["player"]["y"]
        rise = floor - min(track(jumps(env, 2), "y"))
        assert rise == pytest.approx((rules.air_jumps + 1) * JUMP_HEIGHT, abs=2)
        if rules.air_jumps:
            gain = np.diff(track(hold(env, NONE, 5), "vy"))[-1]
            assert gain == pytest.approx(rules.fall_gravity * 2000 / 120)
        drawn.add(rules.air_jumps)
    assert drawn == {0, 1}


def test_the_time_limit_grows_with_the_gems_that_are_needed():
    def seconds(**rules):
        return started("LeafLeap", rules=rules).batch.world(0).episode.deadline / 120

    assert seconds(gems_needed=10) - seconds() == pytest.approx(10 * 3 * 12 * 32 / 200, abs=0.01)


def test_a_shipped_level_brings_its_moves_unless_the_users_rules_say_otherwise():
    assert started("LeafLeap", level="crevice").game.rules.wall_jump
    for rules, air_jumps in (({}, 1), ({"air_jumps": 0}, 0), ({"air_jumps": 2}, 2)):
        stored = started("LeafLeap", level="orchard", rules=rules).game.spec.portable()
        again = started("LeafLeap", **json.loads(json.dumps(stored))).game.rules
        assert (again.air_jumps, again.gems_needed) == (air_jumps, "all")


def test_a_levels_moves_stay_with_it_in_a_list_and_at_a_reset():
    spec = started("LeafLeap", level=["crevice", "meadow"]).batch.variety.spec
    parts = started("LeafLeap", **spec.portable()).batch.variety.spec.parts
    assert [part.game.rules.wall_jump for part in parts] == [True, False]
    env = started("LeafLeap", level="crevice")
    rows = env.get_level()
    for level, wall_jump in (("meadow", False), (rows, True)):
        env.reset(options={"level": level})
        assert env.game.rules.wall_jump == wall_jump
