import numpy as np
import pytest

from grovegym import InputError
from playing import JUMP, LEFT, NONE, RIGHT, RIGHT_JUMP, hold, on_level, started, track

STRIDE = 50 / 60


@pytest.fixture
def level(tmp_path):
    return lambda drawing, **options: on_level("SlopeRunner", tmp_path, drawing, **options)


def test_starts_on_the_ground_at_x_32_or_the_first_ground_after_it(level):
    assert level("...... ######").describe()["player"] == {
        "x": 32,
        "y": 16,
        "vy": 0,
        "on_ground": True,
    }
    assert level("...... ...###").describe()["player"]["x"] == 96
    assert level("#..... ######").describe()["player"]["x"] == 42  # clear of the wall
    assert level("###### ######").describe()["player"]["y"] == -16
    assert level("###### ...... ######").describe()["player"]["y"] == 48  # under the roof


def test_walks_at_one_speed_over_slopes_without_leaving_the_ground(level):
    seen = hold(level(r".../\... ../##\.. ########"), RIGHT, 230)
    assert np.diff(track(seen, "x")) == pytest.approx(STRIDE)
    assert all(track(seen, "on_ground"))
    assert (min(track(seen, "y")), track(seen, "y")[-1]) == pytest.approx((-16, 48), abs=STRIDE)


def test_a_jump_is_fixed_and_repeats_while_held(level):
    env = level(".... ####")
    seen = hold(env, JUMP, 1) + hold(env, NONE, 70)
    assert 16 - min(track(seen, "y")) == pytest.approx(51.67, abs=0.01)
    assert sum(track(hold(env, JUMP, 130), "on_ground")) == 2


@pytest.mark.parametrize("wall", ["#", "\\"])
def test_a_wall_stops_the_hero_and_one_tile_can_be_jumped(level, wall):
    env = level(f"...{wall}.... ########")
    assert hold(env, RIGHT, 100)[-1]["player"] == {"x": 86, "y": 16, "vy": 0, "on_ground": True}
    assert hold(env, RIGHT_JUMP, 400)[-1]["status"] == "won"


def test_two_tiles_cannot_be_jumped(level):
    assert max(track(hold(level("...#. ...#. #####"), RIGHT_JUMP, 300), "x")) == 86


def test_the_left_edge_is_a_wall(level):
    assert track(hold(level(".... ####"), LEFT, 60), "x")[-1] == 10


def test_a_ceiling_ends_a_jump(level):
    seen = hold(level("#### .... .P.. ####"), JUMP, 30)
    assert min(track(seen, "y")) == 48
    assert track(seen, "y")[-1] > 48


def test_a_tunnel_as_high_as_the_hero_can_be_walked(level):
    assert hold(level("...##.. ....... #######"), RIGHT, 300)[-1]["status"] == "won"


def test_a_slope_does_not_lift_the_hero_into_a_ceiling(level):
    end = hold(level("...##. .../## ######"), RIGHT, 200)[-1]["player"]
    assert (end["x"], end["y"]) == pytest.approx((96, 48), abs=STRIDE)


@pytest.mark.parametrize("edge", [".P...... ###.....", ".P/..... ###.....", ".P...... ##\\....."])
def test_falls_off_a_cliff(level, edge):
    seen = hold(level(f"{edge} ###..... ########"), RIGHT, 160)
    assert False in track(seen, "on_ground")
    assert np.abs(np.diff(track(seen, "y"))).max() < 5
    assert seen[-1]["player"]["y"] == 80


def test_a_hole_ends_the_game_and_can_be_jumped(level):
    fall = hold(level("...... ###.##"), RIGHT, 300)
    assert fall[-1]["status"] == "lost"
    assert sum(now["reward"] for now in fall) < 0
    env = level("...... ###.##")
    hold(env, RIGHT, 75)
    assert hold(env, RIGHT_JUMP, 300)[-1]["status"] == "won"


def test_wins_on_touching_the_right_edge_or_the_flag(level):
    end = hold(level(".... ####"), RIGHT, 200)[-1]
    assert (end["status"], end["player"]["x"]) == ("won", pytest.approx(118))
    assert hold(level("F..P.. ######"), RIGHT, 200)[-1]["status"] == "playing"
    assert hold(level("F..P.. ######"), LEFT, 200)[-1]["status"] == "won"


def test_a_flag_cannot_be_touched_through_a_floor(level):
    assert hold(level(".P.... ###### ##.F.# ######"), RIGHT, 200)[-1]["status"] == "playing"
    assert hold(level("###### #P.F.# ######"), RIGHT, 200)[-1]["status"] == "won"


def test_pacing_and_stalling_earn_nothing(level):
    env = level("...... ######")
    hold(env, RIGHT, 60)
    idle = hold(env, LEFT, 40) + hold(env, RIGHT, 39) + hold(env, JUMP, 99)
    assert {now["reward"] for now in idle} == {0}


def test_gems_and_beetles_are_refused_by_name(level):
    for marker, name in ("*", "gems"), ("b", "beetles"):
        with pytest.raises(InputError, match=f"Slope Runner has no {name}"):
            level(f"P.{marker}. ####")


@pytest.mark.parametrize("seed", range(20))
def test_every_generated_level_has_every_feature(seed):
    rows = started("SlopeRunner", seed, difficulty=1).describe()["rows"]
    columns = ["".join(column) for column in zip(*rows, strict=True)]
    heights = [len(column) - len(column.rstrip("#")) for column in columns if "#" in column]
    plain = [set(column) <= set(".#") for column in columns if "#" in column]
    steps = np.diff(heights)[np.logical_and(plain[1:], plain[:-1])]
    assert {"/", "\\"} <= set("".join(rows))
    assert any(set(column) == {"."} for column in columns), "a hole"
    assert any("#." in column for column in columns), "a ceiling"
    assert steps.max() > 0 > steps.min(), "a wall and a cliff"


@pytest.mark.parametrize("rules", [{}, {"run_speed": 480, "jump_speed": 900, "gravity": 3000}])
def test_the_hero_never_enters_a_block_or_teleports(level, rules):
    random = np.random.default_rng(0)
    for _ in range(25):
        grid = random.choice(list("......##/\\"), (7, 14))
        grid[-1], grid[3, 1], grid[4, 1] = "#", "P", "#"
        env = level(" ".join(map("".join, grid)), rules=rules)
        hero, limits = env.batch.world(0).state.hero, env.game.rules
        for action in np.repeat(random.choice([0, 1, 2, 2, 4, 5, 5], 40), 25):
            x, y = hero.x, hero.y
            if env.step(action)[2]:
                break
            assert abs(hero.x - x) <= limits.run_speed / 60 + 1e-6
            assert abs(hero.y - y) <= (max(limits.jump_speed, 600) + 2 * limits.run_speed) / 60
            for dx, dy in (0, 15.9), (-9.9, -15.9), (9.9, -15.9), (-9.9, 5), (9.9, 5):
                row, column = int((hero.y + dy) // 32), int((hero.x + dx) // 32)
                assert row < 0 or grid[row, column] != "#"
