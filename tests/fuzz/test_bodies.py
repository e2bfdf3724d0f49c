"""On every tick, no body is inside a wall, and none moves further than its speed allows."""

import os

import numpy as np
import pytest

from grovegym.engine.batch import Batch
from grovegym.games.leaf_leap.state import BEETLE_HEIGHT, BEETLE_WIDTH, HERO_HEIGHT, HERO_WIDTH
from grovegym.platformer.pieces import AIR, DOOR, FALLING, LADDER, RISING
from grovegym.platformer.terrain import TILE, without_border
from playing import started
from random_levels import PIECE_RANGES, RUNNER_RANGES, SLOPES, any_physics, cramped_level

SEEDS = range(int(os.environ.get("BODY_CASES", 60)))
PLAYERS, TICKS = 24, 400
TOUCH = 0.011  # px; the kernels take an overlap of 0.01 for a touch


class Trace:
    """Random play by several players. Each record that it gives is indexed [tick, player]."""

    def __init__(self, name, seed, **options):
        random = np.random.default_rng(seed)
        self.game = started(name, frame_skip=1, **options).game
        batch = Batch(self.game, PLAYERS)
        batch.seed(seed, batch.everyone())
        batch.reset(batch.everyone())
        self.world, self._start = batch.world(0), batch.memory.ctypes.data
        presses = random.integers(self.game.action_count, size=(TICKS, PLAYERS))
        is_new = random.random(presses.shape) < random.uniform(0.02, 0.3, PLAYERS)
        latest = np.maximum.accumulate(is_new * np.arange(TICKS)[:, None])
        rows, self.steps = [batch.memory.copy()], []
        for actions in np.take_along_axis(presses, latest, 0):
            self.steps.append(batch.step(actions, restarts=True))
            rows.append(batch.memory.copy())
        self._rows = np.array(rows)
        level, episode = self.world.level, self[self.world.episode]
        self.tiles = without_border(self.world.tiles, level.columns, level.rows)
        self.is_new_game = episode.ticks[1:] == 0
        self.is_harmed = np.diff(episode.events.harms, axis=0) > 0

    def __getitem__(self, record):
        offset = np.asarray(record).ctypes.data - self._start
        shape, strides = self._rows.shape[:2], self._rows.strides[:2]
        return np.recarray(shape, record.dtype, self._rows, offset, strides)

    def is_solid(self, x, y, doors_opened=0):
        """At points, in px."""
        tiles = np.pad(np.pad(self.tiles, ((1, 1), (0, 0))), ((0, 0), (1, 1)), constant_values=3)
        row = np.clip(y // TILE + 1, 0, len(tiles) - 1).astype(int)
        tile = tiles[row, np.clip(x // TILE + 1, 0, tiles.shape[1] - 1).astype(int)].astype(int)
        is_open = (tile >= DOOR) & (doors_opened >> np.maximum(tile - DOOR, 0) & 1 == 1)
        is_open |= (tile == RISING) & (y % TILE <= TILE - x % TILE)
        is_open |= (tile == FALLING) & (y % TILE <= x % TILE)
        return (tile > AIR) & ~is_open


def assert_never(is_wrong, what):
    assert not is_wrong.any(), f"{what}, at [tick, player] {np.argwhere(is_wrong)[0]}"


def assert_outside_walls(trace, body, width, height, doors_opened=0):
    """A body is smaller than a tile, so it is enough to try its outline at the grid's lines."""
    left, right = body.x + TOUCH, body.x + width - TOUCH
    line = np.clip(right // TILE * TILE, left + TOUCH, right - TOUCH)
    for x in (left, line - TOUCH, line + TOUCH, right):
        for y in (body.y, body.y + height - 2 * TOUCH):
            assert_never(trace.is_solid(x, y, doors_opened), "inside a wall")


def assert_within_speed(body, across, up, down, is_exempt):
    """In px a tick. A slope lifts or lowers a body by as much as it moves across."""
    dx, dy = abs(np.diff(body.x, axis=0)), np.diff(body.y, axis=0)
    assert_never(~is_exempt & (dx > across + TOUCH), "too fast across")
    assert_never(~is_exempt & (-dy > up + across + 3 * TOUCH), "too fast up")
    assert_never(~is_exempt & (dy > down + across + 3 * TOUCH), "too fast down")


def leaf_leap_case(seed):
    random = np.random.default_rng(seed)
    rules = any_physics(random, PIECE_RANGES, chance=seed % 4 / 4)
    rules |= {"start_lives": 1000, "start_invulnerability": 0, "hurt_invulnerability": 0.2}
    level = cramped_level(random, *[[], [SLOPES + "bb"], []][seed % 3])
    return {"level": level, "rules": rules, "difficulty": int(random.integers(1, 60))}


@pytest.mark.parametrize("seed", SEEDS)
def test_leaf_leap(seed):
    trace = Trace("LeafLeap", seed, **leaf_leap_case(seed))
    rules, state = trace.game.rules, trace[trace.world.state]
    hero, pieces = state.hero, state.pieces
    assert_outside_walls(trace, hero, HERO_WIDTH, HERO_HEIGHT, pieces.doors_opened)
    carried = rules.platform_speed * bool(trace.game.level.movers)
    up = max(rules.jump_speed, rules.spring_speed, rules.knock_up_speed, rules.climb_speed)
    down = max(rules.max_fall_speed, rules.climb_speed)
    to_middle_of_ladder = TILE / 2 * (pieces.climb[1:] != 0) * (LADDER in trace.tiles)
    across = (rules.run_speed + carried) / 120 + to_middle_of_ladder
    is_back = trace.is_harmed & (hero.x == hero.safe_x)[1:] & (hero.y == hero.safe_y)[1:]
    speeds = across, (up + carried) / 120, (down + carried) / 120
    assert_within_speed(hero, *speeds, trace.is_new_game | is_back)
    for beetle in map(trace.__getitem__, trace.world.beetles):
        assert_outside_walls(trace, beetle, BEETLE_WIDTH, BEETLE_HEIGHT)
        speeds = abs(beetle.vx[1:]) / 120, 0, rules.max_fall_speed / 120
        assert_within_speed(beetle, *speeds, trace.is_new_game)
        row = (beetle.y + BEETLE_HEIGHT - TOUCH) // TILE
        is_on_beat = (beetle.left - TILE < beetle.x) & (beetle.x < beetle.right)
        is_on_beat &= (beetle.top_row <= row) & (row <= beetle.bottom_row)
        assert_never(beetle.settled & ~is_on_beat, "off its beat")


@pytest.mark.parametrize("seed", SEEDS)
def test_the_shortcuts_change_no_tick(seed):
    quick, thorough = (
        Trace("LeafLeap", seed, shortcuts=is_on, **leaf_leap_case(seed)) for is_on in (True, False)
    )
    bodies = (
        [trace[trace.world.state].hero, *map(trace.__getitem__, trace.world.beetles)]
        for trace in (quick, thorough)
    )
    for body, expected in zip(*bodies, strict=True):
        for name in ("x", "y", "vx", "vy"):
            assert_never(body[name] != expected[name], f"{name} differs")
    for step, expected in zip(quick.steps, thorough.steps, strict=True):
        assert np.array_equal(step.observations, expected.observations)
        assert np.array_equal(step.rewards, expected.rewards)


def test_a_slope_under_a_ceiling_is_no_way_through_it():
    env = started("LeafLeap", level={"rows": ["....F.", "######", "######", "P./###", "######"]})
    for action in [2, 2, 7, 7, 2, 2, 2, 1, 5, 2, 2, 2, 5, 2, 5, 2, 3] + [2] * 30:
        env.step(action)
        assert env.describe()["player"]["y"] >= 3 * TILE


def slope_runner_case(seed):
    random = np.random.default_rng(seed)
    rules = any_physics(random, RUNNER_RANGES, chance=seed % 4 / 4)
    return {"level": cramped_level(random, SLOPES), "rules": rules}


@pytest.mark.parametrize("seed", SEEDS)
def test_slope_runner(seed):
    trace = Trace("SlopeRunner", seed, **slope_runner_case(seed))
    rules, hero = trace.game.rules, trace[trace.world.state].hero
    # It stands on a slope by its centre, so its outline is cut at 45° below.
    for right, down in [(0, -16), (0, 0), (0, 16), (-10, -16), (10, -16), (-10, 6), (10, 6)]:
        x, y = hero.x + right * (1 - 1e-4), hero.y + down * (1 - 1e-4)
        assert_never(trace.is_solid(x, y), f"inside a wall at {right, down}")
    speeds = rules.run_speed / 60, rules.jump_speed / 60, rules.max_fall_speed / 60
    assert_within_speed(hero, *speeds, trace.is_new_game)
