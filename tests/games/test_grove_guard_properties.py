"""Random play of the live game, held against slow and plain restatements of its rules."""

import math
from fractions import Fraction

import numpy as np
import pytest

from grovegym.engine.records import blank
from grovegym.games.grove_guard.simulation.board import hp_of
from grovegym.games.grove_guard.simulation.schedule.forecasts import flight_ticks
from grovegym.games.grove_guard.state import Enemy
from playing import started

START, WAIT = 0, 1
SMALL = {"width": 6, "height": 6, "path": [[-1, 1], [4, 1], [4, 6]], "start_gold": 900}
CASES = [(presets, seed) for presets in (["extended"], ["extended", "maze"]) for seed in range(4)]


def random_play(presets, seed, steps=250, more=None):
    """Yields the env, a command's words, and the states before and after it."""
    env = started(
        "GroveGuardLive", seed, rules=[*presets, SMALL, more], level="random", frame_skip=25
    )
    random, after = np.random.default_rng(seed), env.describe()
    for _ in range(steps):
        legal = np.flatnonzero(env.action_masks())
        action = legal[0] if random.random() < 0.5 else random.choice(legal)
        before, ended = after, env.step(action)[2]
        after = env.describe()
        if ended:
            return
        yield env, env.game.action_names[action].split(), before, after


def cells_of(things):
    return {(thing["x"], thing["y"]) for thing in things}


def reaches_the_exit(now, more_towers=()):
    """The cells from which an enemy could still walk out."""
    board = {(x, y) for x in range(6) for y in range(6)}
    board |= {tuple(path[end]) for path in now["paths"] for end in (0, -1)}
    free = board - cells_of(now["towers"]) - set(map(tuple, now["blocked"])) - set(more_towers)
    found = [tuple(now["path"][-1])]
    for x, y in found:
        found += free & {(x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)} - set(found)
    return set(found)


def cells_under(enemy):
    return {(round_(enemy["x"]), round_(enemy["y"])) for round_ in (math.floor, math.ceil)}


@pytest.mark.parametrize(("presets", "seed"), CASES)
def test_gold_is_conserved_and_no_enemy_pays_twice(presets, seed):
    spent, kills = {}, 0
    for env, words, before, after in random_play(presets, seed):
        rules, world = env.game.rules, env.batch.world(0)
        change, cell = after["gold"] - before["gold"], tuple(words[-2:])
        if words[0] in ("build", "upgrade"):
            tower = next(t for t in after["towers"] if (str(t["x"]), str(t["y"])) == cell)
            cost, upgrades = rules.towers[tower["kind"]].cost, tower["level"] - 1
            assert -change == (math.floor(cost * 0.75 * upgrades + 0.5) if upgrades else cost)
            spent[cell] = spent.get(cell, 0) - change
        elif words[0] == "sell":
            assert change == math.floor(spent.pop(cell) * Fraction(7, 10) + Fraction(1, 2))
        elif words[0] == "wait":
            kinds = list(rules.enemies.values())
            dead = [
                kinds[e.kind].reward
                for e in world.enemies[: world.state.enemy_count]
                if hp_of(world, e) <= 0
            ]
            cleared = before["wave_active"] and not after["wave_active"]
            assert change == sum(dead) - kills + cleared * (20 + 5 * after["wave"])
            kills = sum(dead)
        else:
            assert change == 0
            kills *= words[0] != "start"
    assert after["wave"] >= 3


@pytest.mark.parametrize("seed", range(4))
def test_a_maze_allows_exactly_the_builds_that_leave_everyone_a_way_out(seed):
    for env, _, _, now in random_play(
        ["maze", {"towers": {"dart": {"cost": 0, "damage": 0.3}}}], seed, 120
    ):
        needed = {tuple(now["path"][0])}.union(*map(cells_under, now["enemies"]))
        open_cells = reaches_the_exit(now)
        assert needed <= open_cells
        taken = cells_of(now["towers"]) | set(map(tuple, now["blocked"]))
        mask = env.action_masks()
        for cell in {(x, y) for x in range(6) for y in range(6)} - taken:
            allowed = needed <= reaches_the_exit(now, [cell])
            assert mask[env.parse_action("build dart {} {}".format(*cell))] == allowed


@pytest.mark.parametrize(("presets", "seed"), CASES)
def test_the_mask_allows_exactly_what_the_rules_accept(presets, seed):
    for count, (env, *_) in enumerate(random_play(presets, seed, 120)):
        if count % 30 == 29:
            state = env.get_state()
            for action, allowed in enumerate(env.action_masks()):
                assert (env.step(action)[4]["refusal"] == "") == allowed
                env.set_state(state)


@pytest.mark.parametrize("seed", range(3))
def test_a_maze_with_several_paths_keeps_each_enemy_a_way_to_its_own_exit(seed):
    rules = {"towers.dart": {"cost": 0, "damage": 0.3}, "paths": [SMALL["path"]] * 3, "path": []}
    for env, _, _, now in random_play(["maze"], seed, 80, rules):
        ends = {tuple(path[end]) for path in now["paths"] for end in (0, -1)}
        taken = cells_of(now["towers"]) | set(map(tuple, now["blocked"])) | ends
        mask, needs = env.action_masks(), []
        for number, path in enumerate(now["paths"], 1):
            walkers = (cells_under(enemy) for enemy in now["enemies"] if enemy["path"] == number)
            needs.append((now | {"path": path}, {tuple(path[0])}.union(*walkers)))
        for cell in {(x, y) for x in range(6) for y in range(6)} - taken:
            allowed = all(cells <= reaches_the_exit(way, [cell]) for way, cells in needs)
            assert mask[env.parse_action("build dart {} {}".format(*cell))] == allowed


def test_a_flight_ends_within_its_forecast():
    random, enemy = np.random.default_rng(0), blank(Enemy, 1)[0]
    enemy.stretch.heading_x, certain = 1, 0
    for _ in range(4000):
        distance, angle = 40 ** random.random(), random.integers(24) * math.pi / 12
        x, y = distance * math.cos(angle), distance * math.sin(angle)
        enemy.speed = speed = random.uniform(0, 0.5)
        enemy.closing = 1 / (1 - speed**2)
        fewest, is_certain = flight_ticks(-x, -y, enemy)
        ticks = 0
        while (gap := math.hypot(x, y)) > 1:
            x, y, ticks = x - x / gap - speed, y - y / gap, ticks + 1
        assert fewest == ticks if is_certain else fewest <= ticks
        certain += is_certain
    assert certain > 4000 * 0.7
