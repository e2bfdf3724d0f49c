"""Damage types, stuns, least ranges and a tower's own slow, against results worked out by hand."""

import pytest

from defence_scenes import after, scene
from grovegym import InputError
from grovegym.games.grove_guard.rules.values import ticks_for
from playing import command, started

MAGIC = {"damage_type": "Magic"}
HALF = {"damage_taken": {"MAGIC": 0.5}}


@pytest.mark.parametrize(
    ("tower", "enemy", "left"),
    [
        (MAGIC, HALF, 95),
        ({}, HALF, 90),
        ({"damage_type": "fire"}, HALF, 90),
        (MAGIC, {"damage_taken": {"magic": 3}}, 70),
        (MAGIC, HALF | {"armour": 4}, 97),  # armour comes first
        (MAGIC | {"ignores_armour": True}, HALF | {"armour": 4}, 95),
        (MAGIC | {"poison": 6, "poison_time": 1}, HALF, 92),
        (MAGIC | {"poison": 6}, {"damage_taken": {"magic": 0}}, 100),
    ],
)
def test_an_enemy_takes_its_share_of_a_type_of_damage(tower, enemy, left):
    assert after(scene([tower], [enemy]), 70, "build a 0 0", "start") == [left]


def test_a_boost_comes_before_armour_and_each_victim_has_its_own_factor():
    towers = [MAGIC | {"splash": 5}, {"damage": 0, "boost_damage": 1}]
    env = scene(towers, [HALF | {"armour": 4}, {}])
    after(env, 90, "start")
    assert after(env, 1, "build b 1 0", "build a 0 0") == [100 - (20 - 4) / 2, 100 - 20]


def test_an_upgrade_can_change_the_type():
    env = scene([{"upgrades": [{"cost": 1} | MAGIC]}], [HALF])
    assert after(env, 1, "build a 0 0", "upgrade 0 0", "start") == [95]


def test_a_stun_holds_for_its_time():
    env = scene([{"stun": 1}])
    assert after(env, 60, "build a 0 0", "start", key="distance") == [0.01]
    assert after(env, 0, key="stunned") == [True]
    assert after(env, 1, key="stunned") == [False]
    assert after(env, 39, key="distance") == [0.4]
    env = scene([{"stun": 1}], [{"immune_to_stun": True}])
    assert after(env, 100, "build a 0 0", "start", key="distance") == [1]


def test_after_a_stun_an_enemy_walks_for_as_long_as_it_stood():
    env = scene([{"stun": 0.5, "rate": 60, "damage": 0}])
    assert after(env, 121, "build a 0 0", "build a 1 0", "start", key="distance") == [0.61]


@pytest.mark.parametrize("stun", [0.001, 1, 600])
def test_no_stun_keeps_a_wave_from_ending(stun):
    tower = {"stun": stun, "slow": 9, "rate": 60, "damage": 0}
    env = scene([tower], name="GroveGuard", start_lives=5)
    command(env, *(f"build a {x} 0" for x in range(6)), "start")
    assert (env.describe()["wave_active"], env.describe()["lives"]) == (False, 4)


def test_a_tower_holds_its_fire_until_an_enemy_is_beyond_its_least_range():
    env = scene([{"min_range": 2}])  # a cell from the road, so the enemy must reach x = √3
    assert after(env, 273, "build a 0 1", "start") == [100]
    assert after(env, 1) == [90]


def test_it_aims_past_an_enemy_that_is_too_near_and_its_blast_still_hits_that():
    for splash, left in (0, [100, 90]), (5, [90, 90]):
        env = scene([{"min_range": 1.1, "splash": splash}], [{}, {}])
        after(env, 100, "start")  # at x = 0 and x = -0.6
        assert after(env, 1, "build a 0 1") == left


def test_a_towers_own_slow_takes_the_place_of_the_games():
    for tower, distance in ({"slow_factor": 0.25}, 0.26), ({}, 0.81):
        env = scene([{"slow": 9} | tower], slow_factor=0.8, **{"towers.frost.slow": 1})
        assert after(env, 101, "build a 0 0", "start", key="distance") == [distance]


@pytest.mark.parametrize("order", ["abc", "cba"])
def test_each_slow_runs_its_time_and_the_strongest_counts(order):
    slows = [(1, 0.1), (2, 0.3), (3, 0.8)]
    env = scene([{"slow": seconds, "slow_factor": factor} for seconds, factor in slows])
    one, two, three = (ticks_for(seconds) for seconds, _ in slows)
    walked = 1 + 0.1 * (one - 1) + 0.3 * (two - one) + 0.8 * (three - two) + (300 - three)
    builds = (f"build {name} {x} 0" for x, name in enumerate(order))
    assert after(env, 300, *builds, "start", key="distance") == [walked / 100]


def test_each_adds_only_its_own_features():
    def more(name, base, rules):
        one, other = (started(name, rules=each).game for each in (base, [base, rules]))
        return other.feature_count - one.feature_count

    assert more("GroveGuard", "classic", {"towers.dart.stun": 1}) == 3
    assert more("GroveGuardLive", "classic", {"towers.dart.stun": 1}) == 3 + 100
    assert more("GroveGuard", "classic", {"towers.dart": MAGIC}) == 3 + 3
    assert more("GroveGuard", "wilds", {"towers.dart.min_range": 1}) == 9


@pytest.mark.parametrize(
    "key",
    [
        *("towers.frost.stun", "towers.frost.min_range", "towers.frost.slow_factor"),
        "enemies.scout.damage_taken.magic",
    ],
)
def test_the_features_tell_one_amount_from_another(key):
    envs = [started("GroveGuard", rules={"towers.dart": MAGIC, key: n}) for n in (0.3, 0.6)]
    one, other = (env.reset(seed=0)[0] for env in envs)
    assert (one != other).sum() == 1


def test_the_last_plane_shows_who_is_stunned():
    env = scene([{"stun": 1}])
    command(env, "build a 0 0", "start")
    plane = env.step(env.parse_action("wait"))[0][-60:].reshape(5, 12)
    assert (plane.sum(), plane[2, 0]) == (1, 1)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"towers.dart.min_range": 3}, "dart.min_range: should be less than its range, 2.3"),
        ({"towers.dart.upgrades": [{"cost": 1, "min_range": 3}]}, "range, 2.3 at level 2"),
        ({"towers.dart.stun": -1}, "dart.stun: should be greater"),
        ({"towers.frost.slow_factor": 0}, "frost.slow_factor: should be greater"),
        ({"enemies.scout.damage_taken": {"fire": -1}}, "scout.damage_taken.fire: should be"),
        ({"enemies.scout.damage_taken": 0.5}, "scout.damage_taken: should be a table"),
        (
            {"towers.dart": MAGIC, "enemies.scout.damage_taken.magik": 2},
            "scout.damage_taken.magik: no tower deals magik damage; did you mean 'magic'",
        ),
    ],
)
def test_a_bad_value_is_refused_by_name(rules, message):
    with pytest.raises(InputError, match=message):
        started("GroveGuard", rules=rules)


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ("towers.dart.slow_factor=0.2", "towers.dart.slow is 0"),
        ("towers.frost.slow_factor=0.2 --set slow_factor=0.3", "every tower that slows has its"),
        ("enemies.scout.damage_taken.fire=2", "no tower deals fire damage"),
    ],
)
def test_what_can_have_no_effect_is_refused(grovegym, settings, reason):
    assert reason in grovegym(f"eval grove-guard --set {settings}", status=2)
