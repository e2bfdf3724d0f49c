"""Each mechanic, against a result worked out by hand."""

import math

import numpy as np
import pytest

from defence_scenes import ONE_SHOT, TARGET, after, scene
from grovegym import InputError
from playing import command, started

BEND = {"path": [[-1, 0], [3, 0], [3, 3]], "width": 6, "height": 4}  # 7 to walk, 5 to fly


def test_poison_does_its_damage_a_second_for_its_time_through_armour():
    env = scene([{"poison": 6, "poison_time": 2}], [{"armour": 4}])
    assert after(env, 1, "build a 0 0", "start") == [94]
    assert after(env, 60) == [88]
    assert after(env, 200) == [82]


def test_poison_that_adds_up_to_an_enemys_health_kills_it_and_pays():
    env = scene([{"damage": 0, "poison": 10, "poison_time": 2}], [{"hp": 20}], wave_count=1)
    assert after(env, 121, "build a 0 0", "start") == []
    assert (env.describe()["status"], env.describe()["gold"]) == ("won", 5000 - 10 + 1 + 25)


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_only_the_strongest_poison_counts(order):
    env = scene([{"damage": 0, "poison": 6, "poison_time": 1}, {"damage": 0, "poison": 2}])
    assert after(env, 300, f"build {order[0]} 0 0", f"build {order[1]} 1 0", "start") == [94]


def test_an_equal_poison_is_renewed():
    env = scene([{"damage": 0, "poison": 6, "poison_time": 1}])
    after(env, 30, "build a 0 0", "start")
    assert after(env, 300, "build a 1 0") == [100 - 3 - 6]


@pytest.mark.parametrize(
    ("tower", "left"),
    [
        ({"chain": 1}, [90, 93, 100]),
        ({"chain": 9}, [90, 93, 95.1]),
        ({"chain": 2, "chain_falloff": 0.5, "chain_range": 0.7}, [90, 95, 97.5]),
        ({"chain": 2, "chain_range": 0.5}, [90, 100, 100]),
        ({"chain": 1, "splash": 0.7}, [90, 90, 93]),  # the jump passes over the blast's victims
        ({"chain": 2, "poison": 60, "poison_time": 0.1}, [84, 87, 89.1]),
    ],
)
def test_a_chain_jumps_to_the_nearest_that_it_has_not_hit(tower, left):
    env = scene([tower], [{}, {}, {}])  # they walk 0.6 cells apart
    after(env, 150, "start")
    assert after(env, 10, "build a 0 0") == left


@pytest.mark.parametrize(
    ("tower", "left"),
    [
        ({}, [90, 90]),
        ({"hits_air": False}, [90, 100]),
        ({"hits_ground": False}, [100, 90]),
    ],
)
@pytest.mark.parametrize("spread", [{"splash": 5}, {"chain": 1, "chain_falloff": 1}])
def test_air_and_ground_hold_for_aim_blasts_and_chains(tower, left, spread):
    env = scene([tower | spread], [{}, {"flying": True}])
    after(env, 90, "start")
    assert after(env, 1, "build a 0 0") == left


def test_ignoring_armour():
    env = scene([{}, {"ignores_armour": True}], [{"armour": 8}])
    assert after(env, 1, "build a 0 0", "build b 1 0", "start") == [100 - 2 - 10]


def test_the_best_boost_in_range_counts_until_it_is_sold():
    support = {"damage": 0, "range": 1.5}
    env = scene([{}, support | {"boost_damage": 0.5}, support | {"boost_damage": 0.2}])
    command(env, "build b 1 1", "build c 1 0", "build a 0 0", "build a 5 0")
    assert after(env, 1, "start") == [100 - 15 - 10]
    assert after(env, 1, "sell 1 1", "build a 2 0") == [75 - 12]
    assert env.batch.world(0).state.shots_fired == 3


def test_a_boosted_rate():
    env = scene([{"rate": 1, "damage": 1}, {"damage": 0, "boost_rate": 3}])
    assert after(env, 100, "build a 0 0", "build b 1 0", "start") == [100 - math.ceil(100 / 15)]


def test_own_upgrades_and_branches():
    upgrades = [{"cost": 7, "damage": 11}, {"cost": 9, "ignores_armour": True}]
    branch = {"cost": 100, "damage": 50, "buildable": False, "upgrades": []}
    env = scene([{"upgrades": upgrades, "branches": ["B"]}, branch], [{"armour": 5}], max_level=1)
    assert "not built on grass" in command(env, "build b 0 0")
    assert "top level" in command(env, "build a 0 0", "upgrade 0 0", "build b 0 0")
    assert "max level" in command(env, "upgrade 0 0", "upgrade 0 0")
    assert after(env, 1, "start") == [89]
    command(env, "build a 1 0", "upgrade 1 0", "upgrade 1 0", "build b 1 0")
    assert env.describe()["towers"][1] | {"kind": "b", "level": 1} == env.describe()["towers"][1]
    assert "max level" in command(env, "upgrade 1 0")
    assert "already has a tower" in command(env, "build a 1 0")
    assert after(env, 1) == [89 - 45]
    command(env, "sell 1 0")
    assert env.describe()["gold"] == 5000 - 26 - 126 + 88


@pytest.mark.parametrize("maze", [False, True])
def test_a_flyer_goes_straight_over_rocks_and_towers(maze):
    env = scene([{"damage": 0}], [{"flying": True}], **BEND, maze=maze, blocked=[[1, 2]])
    assert after(env, 250, "start", key="x") == [1]
    assert after(env, 0, "build a 1 1", "build a 2 2", key="y") == [1.5]
    assert after(env, 249, key="distance") == [4.99]
    assert after(env, 2) == []
    assert env.describe()["events"] | {"harms": 1, "last_harm": "x"} == env.describe()["events"]


def test_first_is_the_one_with_the_least_way_left():
    env = scene([{}], [{}, {"flying": True}], **BEND)
    after(env, 100, "start")  # 6 cells left to walk, and 4.6 to fly
    assert after(env, 1, "build a 0 3") == [100, 90]


def test_regeneration_is_a_share_of_full_health_a_second():
    env = scene([{"damage": 150}], [{"regeneration": 0.1}], wave_hp_factors={1: 2})
    assert after(env, 61, "build a 0 0", "start") == [50 + 20]
    assert after(env, 600) == [200]


def test_healers_heal_others_in_range_and_add_up():
    healer = {"heals": 4, "heal_range": 0.7}
    env = scene([{"damage": 50, "splash": 9}], [healer, {}, healer | {"heal_range": 2}])
    after(env, 149, "start")
    assert after(env, 1, "build a 0 0") == [50, 50, 50]
    assert after(env, 120) == [58, 66, 50]


def test_children_start_where_their_parent_died_and_its_blast_spares_them():
    kinds = [{"hp": 10, "splits_into": "y", "split_count": 3}, {"hp": 4, "splits_into": "z"}, {}]
    env = scene([{"damage": 99, "splash": 3}], kinds, [{"enemy": "x", "hp_factor": 2}])
    after(env, 99, "start")
    assert after(env, 1, "build a 0 0") == [8] * 3
    assert after(env, 0, key="distance") == [1] * 3
    assert after(env, 1, "build a 1 0") == [200] * 6
    assert env.describe()["gold"] == 5000 - 20 + 4


@pytest.mark.parametrize(("maze", "x", "y"), [(False, 2.2, 0), (True, 1, 2)])
def test_walkers_that_fall_from_the_air_join_the_nearest_way_out(maze, x, y):
    path = {"path": [[-1, 0], [7, 0], [7, 6]], "width": 9, "height": 7, "blocked": [[2, 2], [2, 3]]}
    path["blocked"] += [[3, 2], [3, 3]]
    kinds = [{"hp": 1, "flying": True, "splits_into": "y", "split_count": 1}, {}]
    env = scene([{}], kinds, [{"enemy": "x"}], **path, maze=maze)
    after(env, 399, "start")  # and on the next tick it is over (2.2, 2.4)
    after(env, 1, "build a 0 6")
    (child,) = env.describe()["enemies"]
    assert (child["x"], child["y"]) == pytest.approx((x, y))
    after(env, 1500)
    assert env.describe()["lives"] == 19


def test_flyers_that_rise_from_a_walker_head_for_the_exit():
    kinds = [{"hp": 1, "splits_into": "y", "split_count": 1}, {"flying": True}]
    env = scene([{}], kinds, [{"enemy": "x"}], **BEND)
    after(env, 99, "start")
    after(env, 1, "build a 0 3")  # at (0, 0)
    assert after(env, 100, key="y") == [math.sqrt(0.5)]


def test_immunities():
    kinds = [{}, {"immune_to_slow": True}, {"immune_to_poison": True}]
    env = scene([{"damage": 0, "splash": 9, "slow": 5, "poison": 6}], kinds)
    after(env, 150, "start")
    assert after(env, 61, "build a 0 0") == [94, 94, 100]
    assert after(env, 0, key="slowed") == [True, False, True]


def test_a_waves_delays_health_and_bonus():
    wave = [{"enemy": "x", "delay": 0.5, "gap": 0}, {"enemy": "x", "delay": 2, "hp_factor": 3}]
    edits = {"waves.1.hp_factor": 0.5, "waves.1.bonus": 7}
    env = scene([], [{}], wave, **edits)
    assert after(env, 30, "start") == []
    assert after(env, 120) == [50]
    assert after(env, 1) == [50, 150]
    after(env, 1400)
    assert env.describe()["gold"] == 5007


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"enemies.runner.splits_into": "runner"}, "runner.splits_into: splitting never ends"),
        (
            {"enemies.scout.splits_into": "brute", "enemies.brute.splits_into": "scout"},
            "never ends: scout splits into brute splits into scout",
        ),
        ({"enemies.runner.splits_into": "scuot"}, "did you mean 'scout'"),
        (
            {
                f"enemies.{a}": {"splits_into": b, "split_count": 99}
                for a, b in [("runner", "scout"), ("scout", "brute")]
            },
            "waves.1: its enemies split into 79,208",
        ),
        ({"waves.2": [{"enemy": "runner", "delay": 600}] * 200}, "waves.2: .* could last 33 hours"),
        ({"towers.dart.branches": ["dart"]}, "its own branch"),
        ({"towers.dart.upgrades": [{"damage": 1}]}, "upgrades.0.cost: this key is required"),
        ({"towers.dart.upgrades": [{"cost": 1, "damge": 1}]}, "0.damge: .* mean 'damage'"),
        ({"towers.dart.upgrades": [{"cost": 1, "colour": "#000000"}]}, "cannot change this"),
        ({"enemies.runner.regeneration": 5}, "regeneration: should be less than or equal to 1"),
        ({"wave_bonuses": {11: 5}}, "wave_bonuses.11: waves run from 1 to wave_count"),
        (
            {"enemies.scout.flying": True, "path": [[0, 0], [5, 0], [5, 5], [0, 5], [0, 0]]},
            "scout.flying: the path ends where it starts",
        ),
    ],
)
def test_what_cannot_be_played_is_refused_by_name(rules, message):
    with pytest.raises(InputError, match=message):
        started("GroveGuard", rules=rules)


TRAITS = [
    *({"towers.dart": {key: 1}} for key in ("poison", "chain", "boost_damage", "boost_rate")),
    *({"towers.dart": {key: False}} for key in ("hits_air", "hits_ground")),
    {"towers.dart.ignores_armour": True},
    *({"enemies.runner": {key: True}} for key in ("flying", "immune_to_slow", "immune_to_poison")),
    *({"enemies.runner": {key: 1}} for key in ("regeneration", "heals")),
    {"enemies.runner.splits_into": "scout"},
]


@pytest.mark.parametrize("view", ["features", "pixels", "frame"])
def test_every_trait_shows(view):
    def seen(trait):
        options = {"obs_type": "pixels"} if view == "pixels" else {"render_mode": "rgb_array"}
        rules = [{"towers.frost.chain": 1}, trait]  # so that all have the same space
        env = started("GroveGuardLive", rules=rules, **options)
        command(env, "build dart 9 9", "start", "wait", "wait")
        observation = env.step(env.parse_action("wait"))[0]
        return (env.render() if view == "frame" else observation).tobytes()

    plain = seen({})
    assert [trait for trait in TRAITS if seen(trait) == plain] == []


def test_rules_with_no_trait_keep_their_spaces():
    edits = {"waves.3.0.delay": 2, "waves.4.hp_factor": 2, "waves.5.bonus": 9}
    own_levels = {"towers.dart.upgrades": [{"cost": 5, "damage": 9}], "towers.dart.chain_range": 3}
    env, classic = started("GroveGuard", rules=[edits, own_levels]), started("GroveGuard")
    assert env.observation_space == classic.observation_space
    assert env.game.action_names == classic.game.action_names


def test_new_towers_and_enemies_get_colours_that_differ():
    rules = {"towers": {f"t{n}": ONE_SHOT for n in range(13)}}
    rules["enemies"] = {f"e{n}": TARGET for n in range(13)}
    made = started("GroveGuard", rules=rules).game.rules
    for kinds in (made.towers, made.enemies):
        colours = np.array([list(bytes.fromhex(kind.colour[1:])) for kind in kinds.values()], int)
        gaps = np.abs(colours[:, None] - colours).sum(axis=2)
        assert gaps[np.triu_indices(16, 1)].min() > 30
