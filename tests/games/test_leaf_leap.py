import numpy as np
import pytest

import grovegym_agents
from grovegym import InputError
from grovegym.games.leaf_leap.observe import BEETLE_FEATURES, BEETLES_SEEN, GEM
from grovegym.platformer.terrain import ABOVE, BEHIND, WINDOW_FEATURES, WINDOW_ROWS
from grovegym_agents.evaluation import play_episode
from playing import JUMP, LEFT, NONE, RIGHT, RIGHT_JUMP, hold, on_level, started, track

FLAT = "P..................F. #####################"
CLIFF = "P.................... ####.........########"
PIT = ".P.................F. ####......###########"


@pytest.fixture
def level(tmp_path):
    def make(drawing, **options):
        env = on_level("LeafLeap", tmp_path, drawing, **options)
        env.step(NONE)  # the hero starts a hair above the ground
        return env

    return make


def height_of(seen):
    return 4 - min(track(seen, "y"))


def until(env, action, condition):
    for _ in range(2000):
        now = hold(env, action, 1)[0]
        if condition(now):
            return now
    raise AssertionError("it never happened")


def test_runs_up_to_top_speed_and_slides_to_a_stop(level):
    env = level(FLAT)
    assert track(hold(env, RIGHT, 15), "vx") == pytest.approx([*range(15, 200, 15), 200, 200])
    assert track(hold(env, NONE, 11), "vx") == pytest.approx([*range(180, -1, -20), 0])


def test_the_air_has_less_grip_and_no_friction(level):
    env = level(FLAT)
    hold(env, JUMP, 2)
    assert track(hold(env, RIGHT_JUMP, 3) + hold(env, JUMP, 5), "vx")[2:] == pytest.approx(
        [27.5] * 6
    )


def test_a_held_jump_is_high_and_a_tap_is_a_hop(level):
    assert height_of(hold(level(FLAT), JUMP, 100)) / 32 == pytest.approx(3.52, abs=0.01)
    env = level(FLAT)
    assert height_of(hold(env, JUMP, 1) + hold(env, NONE, 60)) / 32 == pytest.approx(0.86, abs=0.01)


def test_holding_jump_jumps_once(level):
    assert all(track(hold(level(FLAT), JUMP, 200), "on_ground")[90:])


@pytest.mark.parametrize(("late", "jumps"), [(10, True), (14, False)])
def test_coyote_time(level, late, jumps):
    env = level(CLIFF)
    until(env, RIGHT, lambda now: not now["player"]["on_ground"])
    hold(env, RIGHT, late)
    assert (hold(env, RIGHT_JUMP, 1)[0]["player"]["vy"] < 0) == jumps


def test_with_no_coyote_time_and_no_buffer_a_jump_works_only_from_the_ground(level):
    rules = {"coyote_time": 0, "jump_buffer": 0}
    flight = hold(level(FLAT, rules=rules), JUMP, 100)
    assert track(flight, "y") == track(hold(level(FLAT), JUMP, 100), "y")
    env = level(CLIFF, rules=rules)
    until(env, RIGHT, lambda now: not now["player"]["on_ground"])
    assert hold(env, RIGHT_JUMP, 1)[0]["player"]["vy"] > 0
    env = level(FLAT, rules=rules)
    hold(env, JUMP, track(flight, "on_ground").index(True) - 1)
    hold(env, NONE, 1)
    assert min(track(hold(env, JUMP, 30), "vy")) == 0


@pytest.mark.parametrize(("early", "jumps"), [(12, True), (16, False)])
def test_jump_buffer(level, early, jumps):
    flight = track(hold(level(FLAT), JUMP, 100), "on_ground").index(True)
    env = level(FLAT)
    hold(env, JUMP, flight - early - 1)
    hold(env, NONE, 1)
    assert (min(track(hold(env, JUMP, 30), "vy")) < 0) == jumps


def test_walls_ceilings_and_the_levels_sides_stop_the_hero(level):
    env = level("===... ...#.. P..#.F ######")
    assert min(track(hold(env, JUMP, 60), "y")) == 32
    assert track(hold(env, RIGHT, 120), "x")[-1] == 3 * 32 - 22
    assert track(hold(env, LEFT, 120), "x")[-1] == 0


def test_beetles_turn_at_walls_and_edges_and_are_faster_on_later_levels(level):
    drawing = "P...#.b....F ##..####..##"
    xs = [now["beetles"][0]["x"] for now in hold(level(drawing), NONE, 600)]
    assert (min(xs), max(xs)) == pytest.approx((160, 228), abs=0.5)
    assert xs[0] - xs[1] == pytest.approx(46 / 120)
    xs = [now["beetles"][0]["x"] for now in hold(level(drawing, difficulty=10), NONE, 2)]
    assert xs[0] - xs[1] == pytest.approx(100 / 120)


def test_a_beetle_far_away_is_where_it_would_have_been(level):
    gap = 100
    near = level("P...b....F #.######.#")
    far = level(f"P{'.' * gap}...b....F #{'.' * gap}.######.#")
    here, there = (hold(env, NONE, 700)[-1]["beetles"][0]["x"] for env in (near, far))
    assert there - gap * 32 == pytest.approx(here)


def test_a_stomp_kills_scores_and_bounces(level):
    env = level(".P... ..... #b#.F #####")
    now = until(env, NONE, lambda now: not now["beetles"])
    assert (now["score"], now["lives"]) == (50, 3)
    assert now["player"]["vy"] == pytest.approx(-680 * 0.7)


def test_a_bite_knocks_back_and_protects_for_two_seconds(level):
    env = level("#Pb#F #####", rules={"stomp_bounce": 0, "knock_up_speed": 0})
    bitten = until(env, NONE, lambda now: now["lives"] < 3)
    assert bitten["ticks"] >= 120
    assert abs(bitten["player"]["vx"]) == 160
    assert bitten["reward"] < -0.9
    assert until(env, NONE, lambda now: now["lives"] < 2)["ticks"] >= bitten["ticks"] + 240


def test_a_gem_pays_once(level):
    env = level("P*.......F ##########")
    hold(env, RIGHT, 60)
    assert hold(env, LEFT, 120)[-1]["score"] == 10
    assert env.describe()["gems"] == []


def test_a_pit_costs_a_life_and_returns_the_hero_to_safe_ground(level):
    env = level(PIT)
    now = until(env, RIGHT, lambda now: now["lives"] == 2)
    assert (now["player"]["x"], now["player"]["y"], now["player"]["vx"]) == (2 * 32 + 5, 4, 0)
    assert hold(env, RIGHT, 2000)[-1]["status"] == "lost"


@pytest.mark.parametrize(("lives", "after"), [(3, 4), (5, 5)])
def test_the_flag_wins_a_life_and_points(level, lives, after):
    end = hold(level(FLAT, difficulty=7, rules={"start_lives": lives}), RIGHT, 500)[-1]
    assert (end["status"], end["score"], end["lives"]) == ("won", 700, after)
    assert 0 < end["player"]["x"] + 11 - (19 * 32 + 16) < 2


def test_a_level_without_marks_runs_from_x_32_to_the_right_edge(level):
    env = level("######")
    assert (env.describe()["player"]["x"], env.describe()["player"]["y"]) == (32, -28)
    assert hold(env, RIGHT, 500)[-1]["status"] == "won"


def test_pacing_stalling_and_dying_earn_nothing(level):
    env = level(PIT)
    hold(env, RIGHT, 30)
    hold(env, LEFT, 60)
    idle = hold(env, RIGHT, 20) + hold(env, LEFT, 40) + hold(env, JUMP, 99) + hold(env, NONE, 99)
    assert {now["reward"] for now in idle} == {0}
    leap = hold(env, RIGHT, 40) + hold(env, RIGHT_JUMP, 60) + hold(env, NONE, 60)
    assert leap[-1]["lives"] == 2
    assert sum(now["reward"] for now in leap) < 0


def test_the_hero_moves_smoothly_except_when_it_loses_a_life():
    env, random = started("LeafLeap", difficulty=8, frame_skip=4), np.random.default_rng(0)
    seen = [now for _ in range(150) for now in hold(env, random.choice([RIGHT, RIGHT_JUMP]), 3)]
    jumped = np.abs(np.diff(track(seen, "x"))) > 200 * 4 / 120 + 1e-9
    assert jumped.any()
    assert (np.diff([now["lives"] for now in seen])[jumped] < 0).all()


def test_features_show_ground_pits_gems_and_beetles(level):
    observation = level("..*...... P....b..F ###.#####").step(NONE)[0]
    window = observation[:WINDOW_FEATURES].reshape(-1, WINDOW_ROWS)[BEHIND - 1 :, ABOVE - 1 :]
    assert window[:5, :3].T.tolist() == [[1, 0, 0, GEM, -1], [1, 0, 0, 0, -1], [1, 1, 1, 1, -1]]
    beetles = observation[-BEETLES_SEEN * BEETLE_FEATURES :]
    assert beetles[:3] == pytest.approx([1, 5 / 8, 0], abs=0.01)
    assert not beetles[BEETLE_FEATURES:].any()


def test_the_campaign_lengthens_its_levels_and_ends_after_the_last():
    env = started("LeafLeapCampaign", rules={"campaign_levels": 4})
    assert len(env.describe()["rows"][0]) == 90
    outcome, end = play_episode(env, grovegym_agents.load("scripted", env), 0), env.describe()
    assert (outcome.status, end["level"], len(end["rows"][0]), end["lives"]) == ("won", 4, 150, 5)
    assert outcome.results["levels_cleared"] == 4
    assert end["score"] > 100 + 200 + 300 + 400


# Means over 20,000 levels of the tutorial's own generator: pit columns, bricks, gems, beetles.
@pytest.mark.parametrize(
    ("difficulty", "means"), [(1, [4.89, 13.78, 23.98, 2.89]), (8, [32.95, 37.10, 64.62, 16.52])]
)
def test_generated_levels_follow_the_tutorials_distribution(difficulty, means):
    env, counts = started("LeafLeap", difficulty=difficulty), []
    for _ in range(400):
        env.reset()
        rows = env.describe()["rows"]
        assert (len(rows), len(rows[0])) == (14, 70 + 20 * difficulty)
        counts.append([rows[-1].count("."), *map("".join(rows).count, "=*b")])
    errors = np.std(counts, axis=0) / np.sqrt(len(counts))
    assert (np.abs(np.mean(counts, axis=0) - means) < 4 * errors).all()


@pytest.mark.parametrize(
    ("drawing", "message"),
    [
        ("P.C.F ##.##", "row 1, column 3: this checkpoint is over a pit"),
        ("P.C.F ##^##", "row 1, column 3: this checkpoint is over spikes"),
        ("P.~.F #####", "line 1, column 3: this track belongs to nothing"),
        ("P.|.F ..M~. #####", "line 2, column 3: .* both a level and an upright track"),
        (f"P{'k' * 61} {'#' * 62}", "row 1, column 62: more keys than the limit of 60"),
        (f"P{'D.' * 61} {'#' * 62}", "row 1, column 122: more doors than the limit of 60"),
        (f"P{'w' * 1001} ##", "line 1, column 1002: more .* than the limit of 1,000"),
        ("P..F ....", "no ground"),
    ],
)
def test_levels_that_it_cannot_play_are_refused(level, drawing, message):
    with pytest.raises(InputError, match=f"level.txt: .*{message}"):
        level(drawing)
