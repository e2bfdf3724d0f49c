"""The work that Leaf Leap skips changes nothing: a twin that does it all plays the same."""

import os

import numpy as np
import pytest

from grovegym.games.leaf_leap.state import terrain_of
from grovegym.platformer.terrain import unpack_tiles
from grovegym.platformer.text import format_rows
from grovegym.render.drawing import level_picture
from grovegym_agents import load
from playing import DOWN, JUMP, LEFT, NONE, RIGHT, RIGHT_JUMP, hold, on_level, started
from random_levels import PIECE_RANGES, any_moves, any_physics, cramped_level, piece_rubble

SEEDS = int(os.environ.get("SHORTCUT_CASES", 12))


def rubble(random):
    tiles = random.choice(list(".#*b"), (12, 60), p=[0.8, 0.14, 0.04, 0.02])
    tiles[5:7, 30] = "P", "#"
    tiles[-1, ::9], tiles[-1, 1::9] = "#", "."
    return {"rows": [*map("".join, tiles)]}


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize(
    "make_level",
    [lambda _: None, rubble, lambda random: piece_rubble(random, 12, 70)],
    ids=["generated", "rubble", "pieces"],
)
def test_the_shortcuts_change_no_step(make_level, seed):
    random = np.random.default_rng(seed)
    rules = any_physics(random, PIECE_RANGES, chance=seed % 3 / 4) | {"start_lives": 1000}
    options = {"rules": rules, "level": make_level(random), "difficulty": 9}
    options["frame_skip"] = (3, 8, 13, 8, 5)[seed % 5]
    if seed % 4 == 3:
        rules |= any_moves(random, options["level"] or {"rows": ["****"]})
    env, thorough = (started("LeafLeap", seed, shortcuts=on, **options) for on in (True, False))
    action = NONE
    for _ in range(1000):
        if random.random() < 0.2:
            action = random.choice([*range(env.action_space.n), RIGHT, RIGHT_JUMP, RIGHT_JUMP])
        seen, expected = env.step(action), thorough.step(action)
        assert (seen[0].tolist(), *seen[1:]) == (expected[0].tolist(), *expected[1:])
    assert env.describe() == thorough.describe()


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_ride_is_the_same_without_shortcuts(seed):
    """The hero starts on a wide platform, which carries it among pieces and other movers."""
    random = np.random.default_rng(seed)
    level = piece_rubble(random, 9, 24)
    grid = np.array([list(row) for row in level["rows"]])
    grid[(random.random(grid.shape) < 0.7) | np.isin(grid, list("PCF"))] = "."
    grid[3:5, 10], grid[random.integers(9), 20] = ["P", "."], "F"
    ends = [[-random.integers(1, 8), random.integers(-3, 4) * (seed % 2)], [0, 0]]
    ends += [[random.integers(8) * (seed % 3 > 0), random.integers(1, 4)]]
    ride = {"cell": [8, 4], "width": 5, "is_wasp": False, "track": np.array(ends).tolist()}
    level = {"rows": [*map("".join, grid)], "movers": [ride, *level["movers"]]}
    rules = any_physics(random, PIECE_RANGES, chance=seed % 3 / 4) | {"start_lives": 1000}
    options = {"rules": rules, "level": level, "frame_skip": (3, 8, 13, 4, 5)[seed % 5]}
    env, thorough = (started("LeafLeap", shortcuts=on, **options) for on in (True, False))
    rides = 0
    for action in [NONE, *random.choice([NONE] * 20 + [LEFT, RIGHT] * 8 + [JUMP, DOWN], 1000)]:
        seen, expected = env.step(action), thorough.step(action)
        assert (seen[0].tolist(), *seen[1:]) == (expected[0].tolist(), *expected[1:])
        hero, twin = (each.batch.world(0).state.hero for each in (env, thorough))
        assert hero.item() == twin.item()
        rides += env.batch.world(0).state.pieces.platform >= 0
        if random.random() < 0.03:
            env.reset(seed=0), thorough.reset(seed=0)
    assert rides


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_search_meets_the_same_beetles_as_the_game(seed):
    """In a search, a beetle is moved only when the hero could touch it."""
    random = np.random.default_rng(seed)
    level = cramped_level(random) if seed % 2 else piece_rubble(random, 8, 40)
    grid = np.array([list(row) for row in level["rows"]])
    grid[(grid == ".") & (random.random(grid.shape) < 0.1)] = "b"
    grid[grid == "F"], grid[0, -1] = ".", "F"
    rules = any_physics(random, PIECE_RANGES, chance=seed % 3 / 4) | {"start_lives": 1000}
    env = started("LeafLeap", level=level | {"rows": [*map("".join, grid)]}, rules=rules)
    course = load("average", env).course
    keys = np.repeat(random.choice([NONE, LEFT, RIGHT, JUMP, RIGHT_JUMP], 300), 24)
    ways = course.shared, course.shared.copy()
    env.game.kernels.world(course.row, ways[1]).config.is_searched = False
    searched, real = (course.play(course.row.copy(), keys, shared=each) for each in ways)
    assert searched.tolist() == real.tolist()


@pytest.mark.parametrize("frame_skip", range(3, 9))
def test_a_hero_that_drops_in_onto_a_platform_then_takes_its_keys(frame_skip):
    ride = {"cell": [1, 2], "width": 5, "is_wasp": False, "track": [[0, 0], [4, 0]]}
    level = {"rows": ["...P" + "." * 15 + "F"] + ["." * 20] * 6 + ["#" * 20], "movers": [ride]}
    options = {"level": level, "memory": True, "frame_skip": frame_skip}
    env, thorough = (started("LeafLeapQuest", shortcuts=on, **options) for on in (True, False))
    assert hold(env, RIGHT, 30) == hold(thorough, RIGHT, 30)


def test_a_maze_stays_the_same_level_as_its_gems_are_taken():
    env = started("LeafLeapQuest", 3)
    before = env.game.with_fixed_level(env.batch.row(0))[0].fingerprint
    for action in load("scripted", env).plan(1000)[:-1]:
        env.step(action)
    assert env.batch.world(0).gems_taken.any()
    assert env.game.with_fixed_level(env.batch.row(0))[0].fingerprint == before


def test_a_quest_shows_the_same_gems_without_shortcuts():
    taken = 0
    for seed in range(SEEDS):
        env, thorough = (started("LeafLeapQuest", seed, shortcuts=on) for on in (True, False))
        world = env.batch.world(0)
        tiles, gems = unpack_tiles(terrain_of(world)), world.gems[: world.level.gem_count]
        assert not tiles[gems["row"], gems["column"]].any()
        for action in load("scripted", env).plan(600):
            assert env.step(action)[0].tolist() == thorough.step(action)[0].tolist()
        taken += world.gems_taken.sum()
    assert taken > SEEDS


@pytest.mark.parametrize("level", ["summit", "ferry", "gauntlet", None])
def test_a_bot_plays_the_same_without_shortcuts(level):
    """It jumps close past platforms, wasps and gems, as random keys seldom do."""
    name = "LeafLeap" if level else "LeafLeapQuest"
    env, thorough = (started(name, 1, level=level, shortcuts=on) for on in (True, False))
    actions = load("expert", env).plan(1500)
    for action in actions:
        seen, expected = env.step(action), thorough.step(action)
        assert (seen[0].tolist(), *seen[1:]) == (expected[0].tolist(), *expected[1:])
    assert len(actions) > 100


def test_a_fatal_bite_at_top_speed_still_shows_a_beetle_at_the_edge_of_sight(tmp_path):
    rules = {"run_speed": 3600, "ground_acceleration": 177600, "air_acceleration": 177600}
    rules |= {"beetle_speed": 1200, "start_lives": 1, "start_invulnerability": 0}
    env = on_level("LeafLeap", tmp_path, "...........b..b..... #############.#.####", rules=rules)
    for action in [NONE] * 11 + [RIGHT] * 6:
        observation, _, lost, _, _ = env.step(action)
    assert lost
    assert observation[-8:-6] == pytest.approx([1, 0.992], abs=0.001)


def test_the_rows_that_are_kept_belong_to_their_own_level():
    env = started("LeafLeap", difficulty=3)
    seen = []
    for seed in (0, 1, 0):
        env.reset(seed=seed)
        env.describe()["rows"].clear()
        seen.append(env.describe()["rows"])
        assert seen[-1] == format_rows(env.game.layout(env.batch.world(0)))
    assert seen[0] == seen[2] != seen[1]


@pytest.mark.parametrize("difficulty", [35, 50, 100])
def test_a_fast_beetle_comes_down_from_a_slope(difficulty):
    level = {"rows": ["P.#......F", "###\\.b./##", "##########"]}
    envs = [
        started("LeafLeap", level=level, difficulty=difficulty, shortcuts=on)
        for on in (True, False)
    ]
    assert hold(envs[0], NONE, 40) == hold(envs[1], NONE, 40)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", ["LeafLeap", "LeafLeapQuest"])
def test_a_beetle_that_sleeps_is_drawn_where_it_would_be(name, seed):
    """In a frame, in a map, and in an observation that is wider than a frame."""
    options = {"obs_type": "pixels", "obs_size": (32, 160), "render_mode": "rgb_array"}
    options |= {"difficulty": 12, "rules": {"start_lives": 100}, "frame_skip": 16}
    envs = [started(name, seed, shortcuts=on, **options) for on in (True, False)]
    for step, action in enumerate(np.random.default_rng(seed).choice([NONE, RIGHT_JUMP], 150)):
        assert np.array_equal(*(env.step(action)[0] for env in envs))
        if step % 30 == 29:
            assert np.array_equal(*(env.render() for env in envs))
    assert np.array_equal(*(level_picture(env.game, env.batch.memory[0]) for env in envs))
    world = envs[0].batch.world(0)
    beetles = world.beetles[: world.level.beetle_count]
    assert any(beetle.alive and beetle.ticks < world.episode.ticks for beetle in beetles)


@pytest.mark.parametrize("speed", [0.7, 45, 60, 77.77, 240, 1199])
def test_a_long_sleep_ends_in_the_same_place_to_the_last_bit(speed):
    """The floor spans several powers of two, at which a step's rounding changes."""
    level = {"rows": ["." * 30 + "b" + "." * 68 + "P.F", "#" * 70 + "." * 29 + "###"]}
    rules = {"beetle_speed": speed, "beetle_speed_per_level": 0}
    options = {"level": level, "rules": rules, "frame_skip": 97}
    env, thorough = (started("LeafLeap", shortcuts=on, **options) for on in (True, False))
    for _ in range(60):
        assert hold(env, NONE, 1) == hold(thorough, NONE, 1)
    assert env.batch.world(0).beetles[0].ticks == 0


def test_a_hero_that_has_only_just_cleared_a_ladder_can_take_hold_of_it():
    level = {"rows": ["........"] * 6 + ["..H....F", "########"], "start": [2, 6]}
    options = {"level": level, "rules": {"jump_speed": 555.05}, "frame_skip": 8}
    envs = [started("LeafLeap", shortcuts=on, **options) for on in (True, False)]
    for action in (NONE, JUMP, DOWN):
        assert hold(envs[0], action, 1) == hold(envs[1], action, 1)
    assert envs[0].batch.world(0).state.pieces.is_climbing
