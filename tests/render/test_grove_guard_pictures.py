"""Grove Guard's kinds and mechanics, on the screen and in pixel observations."""

import colorsys
from itertools import combinations

import numpy as np
import pytest

from defence_scenes import ONE_SHOT, TARGET
from grovegym.games.grove_guard.drawing import ground, palette
from grovegym.render.canvas import ICON, SCREEN
from grovegym.render.drawing import paint
from render.scenes import do, started, where

ACROSS, DOWN = [[-1, 2], [10, 2]], [[5, -1], [5, 10]]
WAVE = [{"enemy": "x", "count": 2, "gap": 3}, {"enemy": "y"}]
GAME = {
    "preset": "empty",
    "path": ACROSS,
    "wave_count": 1,
    "towers": {"a": ONE_SHOT | {"slow": 9}, "b": ONE_SHOT | {"damage_type": "fire", "stun": 1}},
    "enemies": {"x": TARGET | {"speed": 2}, "y": TARGET},
    "waves": {1: WAVE},
}


def picture(env, side=200, purpose=SCREEN):
    pixels = np.zeros((side, side, 3), np.uint8)
    paint(env.game, env.batch.memory[0], pixels, (0, 0, side, side), purpose)
    return pixels


@pytest.fixture(params=["screen", "pixels", "grey"])
def seen(request):
    """The picture after some commands, with ten cells to a side and nothing around them."""

    def see(rules, *commands):
        options = {"obs_type": "pixels", "greyscale": request.param == "grey"}
        env = started("GroveGuardLive", rules=[GAME, rules], **options)
        if commands:
            do(env, *commands)
        shown = picture(env) if request.param == "screen" else env.batch.observe()[0, :60, :60]
        return shown.astype(int)

    return see


def changed_cells(one, other):
    changed = np.argwhere(abs(one - other).max(axis=2) > 20)
    return {(x * 10 // len(one), y * 10 // len(one)) for y, x in changed.tolist()}


def test_each_path_shows_with_its_ends_and_its_direction(seen):
    both = seen({"paths": [ACROSS, DOWN]})
    assert changed_cells(both, seen({})) >= {(5, y) for y in range(10)}
    assert changed_cells(both, seen({"paths": [ACROSS, DOWN[::-1]]})) >= {(5, 0), (5, 9)}
    assert changed_cells(both, seen({"paths": [DOWN, ACROSS]})) >= {(2, 2), (5, 7)}
    maze = [seen({"paths": paths, "maze": True}) for paths in ([ACROSS, DOWN], [DOWN, ACROSS])]
    assert changed_cells(*maze) >= {(2, 2), (5, 7)}


def test_an_enemy_on_shared_road_shows_which_path_it_takes(seen):
    paths = [ACROSS, [[-1, 2], [8, 2], [8, 10]]]
    one, two = (
        seen({"paths": paths, "waves.1.0.path": path}, "start", *["wait"] * 3) for path in (1, 2)
    )
    assert changed_cells(one, two) & {(2, 2), (2, 3)}


def test_plots_show(seen):
    assert changed_cells(seen({"plots": [[1, 5]]}), seen({"plots": [[7, 8]]})) >= {(1, 5), (7, 8)}


def test_overlapping_groups_are_on_the_board_together(seen):
    in_turn, at_once = (seen(each, "start", *["wait"] * 3) for each in ({}, {"waves.1.1.at": 0}))
    assert (0, 2) in changed_cells(in_turn, at_once)


def test_a_tower_shows_its_damage_stun_least_range_and_slow(seen):
    keys = [{}, {"stun": 1}, {"min_range": 2}, {"slow_factor": 0.1}, {"slow_factor": 0.9}]
    keys += [{"damage_type": "fire"}, {"damage_type": "magic"}]
    towers = [seen({"towers.a": each}, "build a 4 6") for each in keys]
    assert all((4, 6) in changed_cells(*pair) for pair in combinations(towers, 2))


def test_an_enemy_shows_what_it_withstands(seen):
    keys = [{}, {"immune_to_stun": True}, *({"damage_taken": {"fire": n}} for n in (0, 0.7, 3))]
    enemies = [seen({"enemies.x": each}, "start", *["wait"] * 3) for each in keys]
    assert all((2, 2) in changed_cells(*pair) for pair in combinations(enemies, 2))


def test_a_stunned_enemy_shows(seen):
    """Both stand in one spot: the other is only very slow."""
    rules = {"paths": [[[3, 2], [10, 2]]], "enemies.x.speed": 0.01, "shot_speed": 10_000}
    stunned, free = (
        seen(rules | {"towers.b.stun": stun}, "build b 8 8", "start", "wait") for stun in (9, 0.01)
    )
    assert (3, 2) in changed_cells(stunned, free)


def test_a_flyer_that_no_wave_sends_has_no_flight_line():
    def board(**bat):
        rules = {"enemies.bat": TARGET | {"flying": True} | bat} if bat else {}
        return picture(started("GroveGuard", rules=rules))

    assert np.array_equal(board(every=0), board())
    assert not np.array_equal(board(every=2), board())


def test_the_most_kinds_differ_in_shape_even_in_one_colour():
    colour = {"colour": "#cc3366"}
    towers = {f"t{n}": ONE_SHOT | colour for n in range(64)}
    enemies = {f"e{n}": TARGET | colour | {"every": 1} for n in range(64)}
    env = started("GroveGuard", rules={"preset": "empty", "towers": towers, "enemies": enemies})
    icons = np.array([picture(env, 38, ICON + n) for n in range(128)], int)
    for number, icon in enumerate(icons[1:], 1):
        assert (abs(icons[:number] - icon).max(axis=3) > 40).sum(axis=(1, 2)).min() >= 10
    lawn, road = (len(where(icons[n], at)) for n, at in ((0, ground.LAWN), (64, ground.ROAD)))
    assert lawn < 0.75 * road  # a tower fills its square, and an enemy does not


def test_automatic_colours_are_cool_for_towers_and_warm_for_enemies():
    towers = {f"t{n}": ONE_SHOT for n in range(61)}
    enemies = {f"e{n}": TARGET for n in range(61)}
    env = started("GroveGuard", rules={"towers": towers, "enemies": enemies, "max_level": 1})
    world = env.batch.world(0)
    assert (world.tower_stats[0].colour, world.enemy_stats[0].colour) == (0x4FC3F7, 0xEF5350)
    for table, is_cool in (world.tower_stats, True), (world.enemy_stats, False):
        colours = {int(kind.colour) for kind in table[3:]}
        hues = [360 * colorsys.rgb_to_hsv(*colour.to_bytes(3))[0] for colour in colours]
        assert len(colours) == 61
        assert {160 < hue < 300 for hue in hues} == {is_cool}


def test_nothing_is_drawn_beside_the_board():
    env = started("GroveGuardLive", rules=[GAME, {"height": 4, "path": [[5, -1], [5, 4]]}])
    do(env, "start")
    assert len(where(picture(env)[:60], palette.BACKDROP)) == 60 * 200
