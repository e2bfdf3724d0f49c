"""Everything beyond the tutorial's game: each is switched on by rules."""

import gymnasium as gym
import numpy as np
import pytest

import grovegym_agents
from grovegym import InputError, registry
from grovegym_agents.evaluation import play_episode
from playing import command, hold, started

WAIT = 1
GAME = registry.find("grove-guard").load()
STRAIGHT = {"path": [[-1, 5], [10, 5]], "start_gold": 5000}


def live(*presets, **rules):
    return started("GroveGuardLive", frame_skip=1, rules=[*presets, rules])


def healths_after(env, ticks):
    return [enemy["hp"] for enemy in hold(env, WAIT, ticks)[-1]["enemies"]]


@pytest.mark.parametrize(("armour", "damage"), [(2, 3), (5, 0), (9, 0)])
def test_armour_is_taken_off_each_hit(armour, damage):
    env = live(**STRAIGHT, enemies={"runner": {"armour": armour}}, towers={"dart": {"rate": 0.1}})
    command(env, "build dart 0 4", "start")
    assert healths_after(env, 30) == [18 - damage]


@pytest.mark.parametrize(("cost", "upgrades", "refund"), [(50, 0, 35), (50, 2, 114), (45, 0, 32)])
def test_selling_refunds_a_share_of_everything_spent(cost, upgrades, refund):
    env = live("extended", start_gold=999, towers={"dart": {"cost": cost}})
    command(env, "build dart 0 0", *["upgrade 0 0"] * upgrades, "build frost 1 0")
    before = env.describe()["gold"]
    command(env, "sell 0 0")
    assert env.describe()["gold"] - before == refund
    assert command(env, "upgrade 1 0", "build cannon 0 0") is None
    assert [(t["kind"], t["level"]) for t in env.describe()["towers"]] == [
        ("frost", 2),
        ("cannon", 1),
    ]


@pytest.mark.parametrize(
    ("how", "hit"), [("first", 0), ("strongest", 1), ("closest", 2), ("last", 3)]
)
def test_targeting(how, hit):
    kinds = {
        f"e{n}": {"hp": hp, "speed": 1, "reward": 0, "lives": 0}
        for n, hp in enumerate([30, 90, 20, 40])
    }
    wave = [{"enemy": name, "gap": 1} for name in kinds]
    env = live(
        **STRAIGHT, targeting=True, enemies=kinds, waves={1: wave}, towers={"dart": {"range": 9}}
    )
    command(env, "start")
    before = healths_after(env, 240)  # they stand at x = 3, 2, 1 and 0
    command(env, "build dart 1 4", f"target 1 4 {how}")
    assert np.flatnonzero(np.subtract(before, healths_after(env, 22))).tolist() == [hit]


def test_the_boss_ends_the_last_wave():
    rules = started("GroveGuard", rules="extended").game.rules
    assert [kind for n in range(1, 11) for kind, _ in rules.wave(n)].count("ogre") == 1
    assert rules.wave(10)[-1][0] == "ogre"


def test_hand_written_waves_stand_beside_the_formula():
    wave = [{"enemy": "runner", "count": 10, "gap": 0.5}, {"enemy": "brute", "count": 3}]
    rules = started("GroveGuard", rules={"waves": {2: wave}}).game.rules
    assert rules.wave(2) == [("runner", 0.5)] * 10 + [("brute", 1.3)] * 3
    assert rules.wave(1) == [("runner", 0.75)] * 8


def test_enemies_that_the_formula_places_alike_take_turns():
    bat = {"hp": 8, "speed": 3, "reward": 2, "lives": 1, "every": 3}
    rules = started("GroveGuard", rules={"enemies": {"bat": bat}}).game.rules
    assert [kind for kind, _ in rules.wave(3)[2::3]] == ["scout", "bat", "scout", "bat"]


def test_a_later_source_may_cut_a_maps_waves_short():
    rules = started("GroveGuard", level="gauntlet", rules={"wave_count": 8}).game.rules
    assert (rules.wave_count, list(rules.waves)) == (8, [1])


def test_a_wave_of_two_thousand_on_a_large_board():
    rules = {"width": 64, "height": 64, "path": [[-1, 1], [64, 1]], "start_lives": 5000}
    env = started(
        "GroveGuard", rules=rules | {"waves": {1: [{"enemy": "scout", "count": 2000, "gap": 0}]}}
    )
    command(env, "build cannon 63 63", "start")
    assert env.describe()["lives"] == 3000


def test_a_splash_tower_slows_all_that_it_hits():
    env = live(
        **STRAIGHT,
        waves={1: [{"enemy": "brute", "count": 2, "gap": 0}]},
        towers={"cannon": {"slow": 5}},
    )
    command(env, "build cannon 0 4", "start")
    before, after = ([e["distance"] for e in now["enemies"]] for now in hold(env, WAIT, 60)[-2:])
    assert np.subtract(after, before) * 60 == pytest.approx([0.375] * 2)


def test_rocks_cannot_be_built_on():
    assert "rock" in command(live(blocked=[[0, 0]]), "build dart 0 0")


def test_random_maps_differ_and_the_observation_shows_the_path():
    paths, observations = set(), set()
    for seed in range(50):
        env = started("GroveGuard", seed, level="random")
        now = env.describe()
        # The rules accept every generated map as a designer's own.
        same = started("GroveGuard", rules={"path": now["path"], "blocked": now["blocked"]})
        assert np.array_equal(env.reset(seed=seed)[0], same.reset()[0])
        paths.add(str(now["path"] + now["blocked"]))
        observations.add(same.reset()[0].tobytes())
    assert len(paths) == len(observations) == 50


@pytest.mark.parametrize(("width", "height"), [(6, 6), (32, 7), (32, 32)])
def test_random_maps_fill_boards_of_other_sizes(width, height):
    env = started("GroveGuard", level="random", rules={"width": width, "height": height})
    x, y = env.describe()["path"][-1]
    assert x in (-1, width) or y in (-1, height)
    assert hold(env, 0, 10)[-1]["status"] == "lost"


def test_the_observation_shows_the_coming_wave_and_no_later_one():
    def first_observation(number):
        return started("GroveGuard", rules={"waves": {number: [{"enemy": "brute"}]}}).reset()[0]

    assert not np.array_equal(first_observation(1), first_observation(2))
    assert np.array_equal(first_observation(2), first_observation(3))


class TestMaze:
    def furthest_walk(self, env):
        command(env, "start")
        return max(e["distance"] for now in hold(env, WAIT, 1500)[::10] for e in now["enemies"])

    def test_enemies_walk_round_towers_and_back_after_a_sale(self):
        quiet = {"start_gold": 5000, "start_lives": 99, "towers": {"dart": {"damage": 0}}}
        env = live("maze", **quiet)
        command(
            env,
            *[f"build dart {x} 2" for x in range(9)],
            *[f"build dart {x} 4" for x in range(3, 10)],
        )
        assert env.batch.world(0).state.route_length == 32
        assert 31 < self.furthest_walk(env) < 32
        command(env, "sell 8 4")
        assert env.batch.world(0).state.route_length == 20

    def test_sealing_the_exit_is_refused(self):
        env = live("maze", start_gold=5000)
        assert "seal" in command(env, "build dart 0 1")
        assert "seal" in command(env, *[f"build dart {x} 5" for x in range(10)])

    def test_standing_on_or_trapping_an_enemy_is_refused(self):
        env = live(
            "maze", start_gold=5000, waves={1: [{"enemy": "brute"}]}, towers={"dart": {"damage": 0}}
        )
        command(env, "start")
        hold(env, WAIT, 360)  # it is now between (3, 1) and (4, 1)
        assert "enemy is standing" in command(env, "build dart 4 1")
        assert "enemy is standing" in command(env, "build dart 3 1")
        ring = ["3 0", "4 0", "3 2", "4 2", "5 1", "2 1"]
        assert "trap an enemy" in command(env, *[f"build dart {cell}" for cell in ring])

    def test_the_scripted_player_builds_one(self):
        env = started("GroveGuard", rules="maze")
        play_episode(env, grovegym_agents.load("scripted", env), 0)
        assert env.batch.world(0).state.route_length >= 1.5 * 18


@pytest.mark.parametrize(
    ("level", "preset"),
    [(None, preset) for preset in GAME.rulebook.presets.names() if preset != "empty"]
    + [
        (level, preset)
        for level in GAME.levels.names()
        for preset in ("classic", "extended", "maze")
    ],
)
def test_the_scripted_player_wins_and_doing_nothing_loses(level, preset):
    env = started("GroveGuard", level=level, rules=preset)
    assert hold(env, 0, 100)[-1]["status"] == "lost"
    outcome = play_episode(env, grovegym_agents.load("scripted", env), 0)
    assert (outcome.status, outcome.refused) == ("won", 0)


def test_the_scripted_player_sells_and_targets_where_it_may():
    env = started("GroveGuard", rules="extended")
    outcome = play_episode(env, grovegym_agents.load("scripted", env), 0)
    assert {"sell", "target"} <= {env.game.action_names[a].split()[0] for a in outcome.actions}


def test_looping_on_free_commands_earns_nothing_and_is_truncated():
    env = gym.make("grovegym/GroveGuard-v0", rules=["extended", {"sell_refund": 1}])
    env.reset(seed=0)
    loop = [
        env.unwrapped.parse_action(t) for t in ("build dart 0 0", "target 0 0 last", "sell 0 0")
    ]
    steps = [env.step(loop[n % 3]) for n in range(env.spec.max_episode_steps)]
    assert {step[1] for step in steps} == {0}
    assert steps[-1][2:4] == (False, True)


@pytest.mark.parametrize(
    ("options", "refused", "allowed"),
    [
        ({"scenario": "darts-only"}, "build cannon 9 0", "build dart 9 0"),
        ({"scenario": "no-upgrades"}, "upgrade 0 0", "build cannon 9 0"),
        ({"scenario": "corners"}, "build dart 1 0", "build dart 9 9"),
        ({"barred": "Frost"}, "build frost 9 0", "upgrade 0 0"),
    ],
)
def test_restrictions_mask_commands_and_keep_the_spaces(options, refused, allowed):
    env = started("GroveGuard", rules={"start_gold": 999}, **options)
    assert env.action_space.n == 401
    assert "this player" in command(env, "build dart 0 0", refused)
    assert command(env, allowed) is None
    assert play_episode(env, grovegym_agents.load("scripted", env), 0).refused == 0


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"path": []}, "path: needs at least two points"),
        ({"path": [[-1, 1], [5, 4]]}, "path: .* is slanted"),
        ({"path": [[-1, 1], [-1, 1], [5, 1]]}, "path: .* empty stretch"),
        ({"path": [[-1, 1], [30, 1]]}, "path: .* outside the 10 × 10 board"),
        ({"path": [[-1, 1], [-1, 8]]}, "path: never enters"),
        ({"blocked": [[3, 1]]}, "blocked: .* is on the path"),
        ({"maze": True, "blocked": [[8, 9]]}, "blocked: .* seal the exit"),
        ({"waves": {2: [{"enemy": "brtue"}]}}, "waves.2.0.enemy: .* did you mean 'brute'"),
        ({"waves": {11: [{"enemy": "brute"}]}}, "waves.11: .* wave_count"),
        ({"waves": {1: [{"enemy": "brute", "count": 1500}] * 2}}, "waves.1: .* 3000 enemies"),
        ({"wave_size_per_wave": 500}, "wave_size_per_wave: .* 1 to 2000"),
        ({"waves.1": "10 runners"}, "waves.1: should look like"),
        ({"path": [[0], [3, 0]]}, "path.0: has too few items"),
        ({"boss": "dragon"}, "boss: no enemy is named"),
        ({"enemies": {"runner": {"speed": 0}}}, "enemies.runner.speed: should be greater"),
        ({"enemies": {"runner": {"every": 0}}}, "enemies: the formula has no enemy for wave 1"),
        ({"towers": {"dart": {"rate": 0}}}, "towers.dart.rate: should be greater"),
        ({"towers": {"Dart": {"cost": 1}}}, "towers.Dart: commands cannot tell"),
        ({"slow_factor": 0}, "slow_factor: should be greater"),
        ({"slow_factor": 0.01, "enemies": {"brute": {"speed": 0.01}}}, "brute.speed: .* hours"),
        ({"shot_speed": 0.1, "towers": {"dart": {"rate": 60}}}, "shot_speed: .* in the air"),
        ({"width": 65}, "width: should be less than or equal to 64"),
    ],
)
def test_rules_that_make_no_sense_are_refused_with_key_and_reason(rules, message):
    with pytest.raises(InputError, match=message):
        started("GroveGuard", rules=rules)
