"""No accepted rules, level or actions hang a kernel or take it outside an array.

`make test` runs this folder with NUMBA_BOUNDSCHECK=1, which turns a stray index into an error.
"""

import gymnasium as gym
import numpy as np
import pytest
from annotated_types import Ge, Gt, Le
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from grovegym import InputError
from grovegym.games.grove_guard.rules import GroveGuardRules
from grovegym.games.grove_guard.rules.board_checks import path_cells
from grovegym.games.grove_guard.rules.kinds import EnemyRules, TowerRules
from grovegym.games.leaf_leap.rules import LeafLeapRules
from grovegym.games.slope_runner.rules import SlopeRunnerRules
from grovegym_agents.contract.runs import pick
from playing import started
from random_defences import random_rules
from random_levels import piece_rubble

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
seeds = st.integers(0, 2**32)


def any_values(model, *left_out):
    """Some of a model's numbers and flags, each anywhere in the range that it accepts."""
    fields = {}
    for name, field in model.model_fields.items():
        bounds = {type(each): each for each in field.metadata}
        if field.annotation is bool:
            fields[name] = st.booleans()
        elif field.annotation in (int, float) and name not in left_out:
            low, high = bounds[Ge].ge if Ge in bounds else bounds[Gt].gt + 1e-9, bounds[Le].le
            between = st.integers(low, high) if field.annotation is int else st.floats(low, high)
            fields[name] = st.sampled_from([low, high]) | between
    return st.lists(st.sampled_from(sorted(fields)), max_size=5, unique=True).flatmap(
        lambda names: st.fixed_dictionaries({name: fields[name] for name in names})
    )


def drawings(characters):
    rows = st.lists(st.text(characters, min_size=2, max_size=14), min_size=1, max_size=9)
    return st.none() | st.tuples(rows, st.sampled_from(["", "P", "F", "PF"]), seeds)


def written(drawing, folder):
    if drawing is None:
        return None
    rows, markers, seed = drawing
    grid, random = [list(row) for row in rows], np.random.default_rng(seed)
    for marker in markers:
        row = grid[random.integers(len(grid))]
        row[random.integers(len(row))] = marker
    (folder / "level.txt").write_text("\n".join(map("".join, grid)))
    return folder / "level.txt"


def survive(name, seed, steps, **options):
    try:
        env = started(name, seed, **options)
    except InputError:
        reject()
    random = np.random.default_rng(seed)
    for _ in range(steps):
        observation, reward, terminated, _, _ = env.step(pick(env.action_masks(), random))
        assert observation in env.observation_space
        assert np.isfinite(reward)
        if terminated:
            env.reset()
    assert env.describe()["status"] == "playing"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("levels")


@quick
@given(any_values(LeafLeapRules), drawings("....##=*b"), st.integers(1, 100), seeds)
def test_leaf_leap(folder, rules, drawing, difficulty, seed):
    options = {"rules": rules, "level": written(drawing, folder), "difficulty": difficulty}
    survive("LeafLeap" if drawing else "LeafLeapCampaign", seed, 100, frame_skip=30, **options)


@quick
@given(any_values(LeafLeapRules), st.sampled_from(["features", "pixels"]), seeds)
def test_leaf_leap_with_pieces(rules, obs_type, seed):
    level = piece_rubble(np.random.default_rng(seed))
    survive("LeafLeap", seed, 100, frame_skip=30, rules=rules, level=level, obs_type=obs_type)


@quick
@given(any_values(SlopeRunnerRules), drawings("....##/\\"), st.integers(1, 100), seeds)
def test_slope_runner(folder, rules, drawing, difficulty, seed):
    options = {"rules": rules, "level": written(drawing, folder), "difficulty": difficulty}
    survive("SlopeRunner", seed, 100, frame_skip=30, **options)


@st.composite
def boards(draw, fewest_paths=1):
    width, height = draw(st.integers(2, 12)), draw(st.integers(2, 12))
    xs, ys = st.integers(-2, width + 1), st.integers(-2, height + 1)
    paths = []
    for _ in range(draw(st.integers(fewest_paths, 3))):
        path = [(draw(st.integers(-1, width - 1)), draw(st.integers(0, height - 1)))]
        for turn in range(draw(st.integers(1, 6))):
            x, y = path[-1]
            path.append(
                (x, draw(ys.filter(y.__ne__))) if turn % 2 else (draw(xs.filter(x.__ne__)), y)
            )
        paths.append(path)
    cells = st.tuples(st.integers(0, width - 1), st.integers(0, height - 1))
    road = set().union(*map(path_cells, paths))
    rocks = set(draw(st.lists(cells, max_size=2))) - road
    plots = set(draw(st.lists(cells, max_size=12))) - road - rocks
    standing = {"blocked": sorted(rocks), "plots": sorted(plots)}
    return {"width": width, "height": height, "paths": paths, **standing}


@quick
@given(
    st.tuples(boards(), any_values(GroveGuardRules, "width", "height", "wave_size_per_wave")),
    any_values(TowerRules),
    any_values(EnemyRules),
    st.sampled_from(["GroveGuard", "GroveGuardLive"]),
    st.sampled_from([None, "random"]),
    seeds,
)
def test_grove_guard(rules, tower, enemy, name, level, seed):
    kinds = {"start_gold": 600, "towers": {"cannon": tower}, "enemies": {"runner": enemy}}
    survive(name, seed, 40, rules=["extended", kinds, *rules], level=level, frame_skip=90)


@quick
@given(st.data(), st.sampled_from(["GroveGuard", "GroveGuardLive"]), seeds)
def test_grove_guard_with_every_mechanic(data, name, seed):
    rules = random_rules(seed)
    board = data.draw(boards(fewest_paths=len(rules["paths"])))
    survive(name, seed, 150, rules=[rules, board], frame_skip=90)


@quick
@given(
    any_values(LeafLeapRules), st.integers(1, 30), st.sampled_from(["features", "pixels"]), seeds
)
def test_the_quest(rules, difficulty, obs_type, seed):
    options = {"rules": rules, "difficulty": difficulty, "obs_type": obs_type}
    survive("LeafLeapQuest", seed, 100, frame_skip=30, **options)


@quick
@given(seeds)
def test_levels_of_other_sizes_and_physics_in_one_batch(seed):
    random = np.random.default_rng(seed)
    options = {"rules": "extended", "sticky": 0.25, "randomize": {"gravity": (500, 4000)}}
    envs = gym.make_vec("grovegym/LeafLeap-v1", 4, frame_skip=30, **options)
    envs.reset(seed=seed)
    for _ in range(3):
        rubble = [{"rows": piece_rubble(random)["rows"]} for _ in range(2)]
        with_movers = str(random.choice(["ferry", "summit"]))
        envs.set_levels([rubble[0], {"id": int(random.integers(1000))}, rubble[1], with_movers])
        envs.reset()
        for _ in range(30):
            observations, *_ = envs.step(random.integers(envs.single_action_space.n, size=4))
            assert observations in envs.observation_space
