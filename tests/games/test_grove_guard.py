"""The tutorial's game, rule by rule."""

from collections import Counter
from itertools import pairwise

import pytest

from grovegym import InputError
from playing import command, hold, started

WAIT = 1
STRAIGHT = {"path": [[-1, 5], [10, 5]], "start_gold": 1000}


def live(**rules):
    return started("GroveGuardLive", frame_skip=1, rules=rules)


def fight(commands, enemies, ticks, **rules):
    """The states while a hand-written first wave walks a straight path."""
    env = live(**STRAIGHT, waves={1: enemies}, **rules)
    command(env, *commands, "start")
    return hold(env, WAIT, ticks)


def hits(seen, enemy=0):
    """The health that an enemy loses at each hit."""
    healths = [now["enemies"][enemy]["hp"] for now in seen if len(now["enemies"]) > enemy]
    return [round(a - b, 6) for a, b in pairwise(healths) if b < a]


def test_the_action_space_holds_only_the_classic_commands():
    env = started("GroveGuard")
    assert Counter(name.split()[0] for name in env.game.action_names) == {
        "start": 1,
        "build": 300,
        "upgrade": 100,
    }
    assert live().action_space.n == 402


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sell 1 1", "selling = false"),
        ("target 1 1 last", "targeting = false"),
        ("wait", "only GroveGuardLive"),
        ("build dart 10 0", "off the board"),
        ("build drat 1 0", "did you mean 'build dart X Y'"),
        ("", "not a command"),
    ],
)
def test_text_that_is_no_command_says_why(text, message):
    with pytest.raises(InputError, match=message):
        started("GroveGuard").parse_action(text)


def test_the_formulas_waves():
    rules = started("GroveGuard").game.rules
    kinds = {n: "".join(kind[0] for kind, _ in rules.wave(n)) for n in (1, 3, 5)}
    assert kinds == {1: "rrrrrrrr", 3: "rrsrrsrrsrrs", 5: "rrsrbsrrsbrsrrbr"}
    assert len(rules.wave(10)) == 26


def test_enemies_enter_at_their_gaps_and_walk_at_their_speeds():
    seen = fight([], [{"enemy": "brute"}, {"enemy": "runner"}, {"enemy": "scout"}], 130)
    counts = [len(now["enemies"]) for now in seen]
    assert [counts.index(n) / 60 for n in (1, 2, 3)] == pytest.approx([0, 1.3, 2.05], abs=0.04)
    before, after = ([enemy["distance"] for enemy in now["enemies"]] for now in seen[-2:])
    assert [60 * (b - a) for a, b in zip(before, after, strict=True)] == pytest.approx(
        [0.75, 1.3, 2.3]
    )


def test_health_grows_with_each_wave():
    env = live(start_lives=100)
    for wave in range(3):
        command(env, "start")
        assert hold(env, WAIT, 1)[0]["enemies"][0]["hp"] == pytest.approx(18 * 1.33**wave)
        while env.batch.world(0).state.wave_active:
            env.step(WAIT)


def test_prices_round_half_up():
    env, paid = started("GroveGuard", rules={"start_gold": 1000}), []
    for text in ["build frost 0 0", "upgrade 0 0", "upgrade 0 0", "build dart 1 0", "upgrade 1 0"]:
        before = env.describe()["gold"]
        command(env, text)
        paid.append(before - env.describe()["gold"])
    assert paid == [70, 53, 105, 50, 38]


@pytest.mark.parametrize(
    ("texts", "reason"),
    [
        (["build dart 0 1"], "on the path"),
        (["build dart 0 0", "build dart 0 0"], "already has a tower"),
        (["build dart 0 0", "build cannon 1 0"], "cannon costs 90 gold"),
        (["build cannon 0 0", "upgrade 0 0"], "level 2 cannon costs 68 gold"),
        (["upgrade 0 0"], "no tower"),
        (["start", "start"], "already in progress"),
    ],
)
def test_a_refusal_gives_its_reason(texts, reason):
    assert reason in command(live(), *texts)


def test_the_top_level_cannot_be_passed():
    assert "max level" in command(live(start_gold=999), "build dart 0 0", *["upgrade 0 0"] * 3)


def test_upgrades_hit_harder_and_more_often():
    plain, upgraded = (
        hits(fight(["build dart 2 4", *["upgrade 2 4"] * n], [{"enemy": "brute"}], 150))
        for n in (0, 2)
    )
    assert (set(plain), set(upgraded)) == ({5}, {12.8})
    assert len(upgraded) > len(plain)


def test_a_tower_shoots_the_enemy_furthest_along():
    seen = fight(["build dart 2 4"], [{"enemy": "brute", "count": 2, "gap": 0.3}], 240)
    assert hits(seen, 0)
    assert not hits(seen, 1)


def test_a_cannon_hurts_everyone_in_its_blast():
    wave = [{"enemy": "brute", "gap": 0.5}, {"enemy": "brute", "gap": 2}, {"enemy": "brute"}]
    seen = fight(["build cannon 2 4"], wave, 200)
    assert [hits(seen, enemy)[:1] for enemy in range(3)] == [[20], [20], []]


def test_frost_halves_speed_for_two_seconds():
    seen = fight(["build frost 0 4"], [{"enemy": "brute"}], 300, towers={"frost": {"rate": 0.1}})
    distances = [now["enemies"][0]["distance"] for now in seen]
    speeds = Counter(round(60 * (b - a), 6) for a, b in pairwise(distances))
    assert speeds.keys() == {0.75, 0.375}
    assert speeds[0.375] == pytest.approx(120, abs=1)


def test_kills_and_cleared_waves_pay_and_leaks_cost_lives():
    env = started(
        "GroveGuard",
        rules=STRAIGHT | {"waves": {1: [{"enemy": "runner"}], 2: [{"enemy": "brute"}]}},
    )
    command(env, "build dart 5 4", "start")
    assert (env.describe()["gold"], env.describe()["lives"]) == (950 + 4 + 25, 20)
    command(env, "start")
    assert (env.describe()["gold"], env.describe()["lives"]) == (979 + 30, 17)


def test_losing_and_winning():
    end = hold(started("GroveGuard"), 0, 10)[-1]
    assert (end["status"], end["wave"], end["lives"], end["score"]) == ("lost", 3, 0, 2)
    end = hold(started("GroveGuard", rules={"start_lives": 999}), 0, 20)[-1]
    assert (end["status"], end["wave"], end["wave_active"]) == ("won", 10, False)


def test_only_wait_passes_time_in_the_live_game():
    env = started("GroveGuardLive", frame_skip=7)
    command(env, "build dart 0 0", "start", "wait", "build dart 1 0")
    assert env.describe()["ticks"] == 7


def test_a_fourth_tower_and_enemy_need_no_code():
    rules = {
        "towers": {"Sun Ray": {"cost": 10, "range": 9, "rate": 5, "damage": 100}},
        "enemies": {"moth": {"hp": 3, "speed": 2, "reward": 1000, "lives": 1, "every": 8}},
    }
    env = started("GroveGuard", rules=rules)
    command(env, "build sun ray 5 5", "start")
    assert env.describe()["towers"][0]["kind"] == "Sun Ray"
    assert env.describe()["gold"] == 110 + 7 * 4 + 1000 + 25


def test_tuning_never_changes_a_space_or_leaves_it():
    classic = started("GroveGuardLive")
    extreme = {"start_gold": 10**9, "hp_growth": 100, "start_lives": 10**9, "wave_count": 100}
    env = started("GroveGuardLive", rules=extreme, frame_skip=1000)
    assert (env.observation_space, env.action_space) == (
        classic.observation_space,
        classic.action_space,
    )
    while env.batch.world(0).state.wave < 60:
        for action in (0, WAIT):
            assert env.step(action)[0] in env.observation_space
