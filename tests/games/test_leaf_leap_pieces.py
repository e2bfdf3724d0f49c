"""Each piece, with results worked out by hand, and what holds among any pieces under any rules."""

import os
from itertools import pairwise

import numpy as np
import pytest

from grovegym import InputError
from grovegym.games.leaf_leap.extended import observe
from playing import (
    CASES,
    DOWN,
    JUMP,
    LEFT,
    NONE,
    RIGHT,
    RIGHT_JUMP,
    UP,
    hold,
    on_level,
    started,
    track,
)
from random_levels import PIECE_RANGES, any_physics, piece_rubble

WIDTH, HEIGHT = 22, 28
FASTEST = {"run_speed": 3600, "ground_acceleration": 1e6, "max_fall_speed": 3600, "gravity": 1e6}


@pytest.fixture
def level(tmp_path):
    def make(drawing, **rules):
        env = on_level("LeafLeap", tmp_path, drawing, rules={"start_invulnerability": 0} | rules)
        env.step(NONE)
        return env

    return make


def feet(seen):
    """In tiles."""
    return [(y + HEIGHT) / 32 for y in track(seen, "y")]


def until_hurt(env, action):
    lives = env.describe()["lives"]
    return next(now for _ in range(5000) if (now := hold(env, action, 1)[0])["lives"] < lives)


def column_of(now):
    return (now["player"]["x"] + WIDTH / 2) // 32


def test_any_piece_or_the_rule_gives_the_same_wider_spaces(level):
    classic, by_rule = level("P..F ####"), started("LeafLeap", rules="extended")
    assert (classic.action_space.n, by_rule.action_space.n) == (6, 8)
    for piece in "^-HSCkD/\\Mw":
        env = level(f"P.{piece}.F #####")
        assert env.game.rules.extended
        assert (env.action_space, env.observation_space) == (
            by_rule.action_space,
            by_rule.observation_space,
        )


def test_the_window_tells_every_kind_of_tile_apart(level):
    env = level("#=/\\-HSP^kCD*F. ###############")
    window = env.step(NONE)[0][: observe.WINDOW_FEATURES].reshape(observe.COLUMNS, observe.ROWS)
    assert len(set(window[1:15, observe.ABOVE].tolist())) == 14


@pytest.mark.parametrize("rules", [{}, FASTEST])
def test_spikes_cost_a_life_and_the_hero_returns_clear_of_them(level, rules):
    env = level(".P....^..F ##########", **rules)
    now = until_hurt(env, RIGHT)
    assert now["lives"] == 2
    assert column_of(now) <= 4
    assert hold(env, NONE, 400)[-1]["lives"] == 2


def test_a_one_way_platform_is_passed_from_below_stood_on_and_left_with_down(level):
    env = level("...F ---. .... P... ####")
    assert feet(hold(env, JUMP, 120))[-1] == 1
    assert feet(hold(env, DOWN, 120))[-1] == 4


def test_a_ladder_is_climbed_at_its_speed_and_its_top_is_stood_on(level):
    env = level(".....F " + "#H.... " * 5 + "PH.... ######")
    hold(env, RIGHT, 20)
    climbed = feet(hold(env, UP, 64))
    assert climbed[-1] == pytest.approx(7 - 2)  # 120 px/s is 1 px a tick
    assert feet(hold(env, NONE, 100))[-1] == climbed[-1]
    assert feet(hold(env, UP, 200) + hold(env, NONE, 50))[-1] == 1
    assert feet(hold(env, DOWN, 300))[-1] == 7


@pytest.mark.parametrize("action", [NONE, JUMP])
def test_a_spring_throws_a_little_over_seven_tiles_whatever_is_held(level, action):
    heights = feet(hold(level("P......F ........ S....... ########"), action, 150))
    assert 7 < 3 - min(heights) < 7.8


def test_the_last_checkpoint_touched_is_where_the_hero_returns(level):
    env = level("P.C..C.........F ##########...###")
    assert column_of(until_hurt(env, RIGHT)) == 5


def test_a_door_of_many_cells_takes_one_key_and_the_next_stays_shut(level):
    env = level("######### ...DD.D.. Pk.DD.D.F #########")
    now = hold(env, RIGHT, 400)[-1]
    assert (now["keys_held"], now["keys"], now["doors"]) == (0, [], [{"column": 6, "row": 1}])
    assert now["player"]["x"] == 6 * 32 - WIDTH


def test_no_key_is_lost_with_a_life(level):
    assert until_hurt(level("P.k......F #####...##"), RIGHT)["keys_held"] == 1


def test_a_platform_carries_its_rider_there_and_back(level):
    env = level("P.......F MM~~~~..#")
    xs = track(hold(env, NONE, 479), "x")  # 64 px/s, so 240 ticks each way
    assert (max(xs) - xs[0], xs[-1] - xs[0]) == pytest.approx((128, 0), abs=1.1)


@pytest.mark.parametrize("speed", [64, 1200])
def test_a_lift_keeps_its_rider_on_the_way_up_and_down(level, speed):
    env = level("....F .|... .|... P|... MM..#", platform_speed=speed)
    seen = hold(env, NONE, 500)[1:]
    assert all(track(seen, "on_ground"))
    assert feet(seen) == pytest.approx([now["platforms"][0]["y"] / 32 for now in seen])


def test_a_platform_never_pushes_its_rider_into_a_wall(level):
    env = level("P..#...F MM~~~~.. ........ ########")
    seen = hold(env, NONE, 300)
    assert max(now["player"]["x"] for now in seen if now["player"]["y"] < 32) == 3 * 32 - WIDTH
    assert feet(seen)[-1] == 3


def test_the_hero_never_returns_to_a_moving_platform(level):
    env = level(".P...........F ###MMMM~~....#")
    assert column_of(until_hurt(env, RIGHT)) == 1


def test_a_wasp_cannot_be_stomped(level):
    now = hold(level("P..F .... .... w... .... ####"), NONE, 45)[-1]
    assert (now["lives"], len(now["wasps"]), now["score"]) == (2, 1, 0)


@pytest.mark.parametrize("rules", [{}, {"run_speed": 1200}])
def test_running_over_a_hill_stays_on_the_ground(level, rules):
    hill = "...../#\\........ ..../###\\....... P../#####\\.....F ################"
    seen = hold(level(hill, **rules), RIGHT, 500)
    assert all(track(seen, "on_ground"))
    assert (min(feet(seen)), seen[-1]["status"]) == (0, "won")


def test_a_beetle_walks_over_a_hill_and_turns_at_spikes(level):
    env = level("P#............F .#..../#\\...... .#.^./###\\.b.#. ###############")
    places = np.array([[*now["beetles"][0].values()] for now in hold(env, NONE, 2500)])
    assert places[:, 1].min() == 32 - 18
    assert 4 * 32 <= places[:, 0].min() < 4 * 32 + 4


def test_the_flag_is_touched_from_either_side_but_not_from_under_its_foot(level):
    assert hold(level("F...P #####"), LEFT, 200)[-1]["status"] == "won"
    shelf = "..F.. ..#.. P.... #####"
    assert hold(level(shelf), RIGHT, 200)[-1]["status"] == "playing"
    assert hold(level(shelf, finish="line"), RIGHT, 200)[-1]["status"] == "won"


@pytest.mark.parametrize(("roof", "status"), [("#", "playing"), ("=", "won")])
def test_the_pole_runs_up_through_bricks_but_not_ground(level, roof, status):
    assert hold(level(f"P.... {roof * 5} ..F.. #####"), RIGHT, 200)[-1]["status"] == status


def test_a_line_must_lie_ahead(level):
    with pytest.raises(InputError, match="flag must be right of the start"):
        level("F..P ####", finish="line")


def test_the_reward_leads_to_a_key_behind_and_pays_nothing_twice(level):
    env = level("############# k.....P..D..F #############")

    def earned(action, ticks):
        return sum(now["reward"] for now in hold(env, action, ticks))

    assert earned(RIGHT, 100) == pytest.approx(0, abs=0.001)
    assert earned(LEFT, 110) + earned(NONE, 20) > 0.1
    assert earned(RIGHT, 100) + earned(LEFT, 80) == 0
    assert earned(LEFT, 200) > 0
    assert earned(RIGHT, 400) > 2.5


def test_the_reward_does_not_pay_for_running_on_under_a_flag():
    env = started("LeafLeap", level=CASES / "flag-out-of-reach.txt", frame_skip=1)
    seen = hold(env, RIGHT_JUMP, 600)
    flag = next(row.index("F") for row in seen[0]["rows"] if "F" in row)
    assert seen[-1]["status"] == "playing"
    assert sum(now["reward"] for now in seen if column_of(now) > flag) == pytest.approx(0)


@pytest.mark.parametrize(
    ("piece", "name"), [("^", "spikes"), ("H", "ladders"), ("M", "moving platforms")]
)
def test_slope_runner_refuses_a_piece_by_name(tmp_path, piece, name):
    with pytest.raises(InputError, match=f"column 3: .*{name}.*Leaf Leap"):
        on_level("SlopeRunner", tmp_path, f"P.{piece}.F #####")


@pytest.mark.parametrize("seed", range(int(os.environ.get("PIECE_CASES", 40))))
def test_the_hero_is_never_inside_a_wall_and_never_passes_through_one(seed):
    random = np.random.default_rng(seed)
    level, rules = piece_rubble(random), any_physics(random, PIECE_RANGES) | {"start_lives": 10**5}
    env = started("LeafLeap", level=level, rules=rules, frame_skip=1)
    walls = np.pad(np.isin([[*row] for row in level["rows"]], ["#", "="]), ((0, 9), (0, 0)))
    state, places = env.batch.world(0).state, []
    for action in np.repeat(random.integers(env.action_space.n, size=80), 20):
        env.step(action)
        places.append((state.hero.x, state.hero.y, state.lives))
    for (x, y, lives), (next_x, next_y, lives_after) in pairwise(places):
        left, top = int((x + 0.02) // 32), int((y + 0.02) // 32)
        right, bottom = int((x + WIDTH - 0.02) // 32), int((y + HEIGHT - 0.02) // 32)
        assert 0 <= left <= right < walls.shape[1]
        assert not walls[max(top, 0) : max(bottom + 1, 0), left : right + 1].any(), (x, y)
        if lives == lives_after:
            assert abs(next_x - x) < 32 + WIDTH
            assert abs(next_y - y) < 32 + HEIGHT
