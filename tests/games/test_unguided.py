"""Leaf Leap without its guide, and the quest's test of memory."""

import gymnasium as gym
import numpy as np
import pytest

from grovegym import InputError
from grovegym.env import GameEnv
from grovegym.platformer.controls import JUMP, LEFT, NONE, RIGHT
from grovegym_agents import evaluate, load

LEAP, QUEST = "grovegym/LeafLeap-v1", "grovegym/LeafLeapQuest-v0"
GUIDE = slice(272, 277)
FORK_FLOOR_Y = 27 * 32


def make(env_id=QUEST, **options):
    return gym.make(env_id, **options).unwrapped


@pytest.mark.parametrize(
    ("env_id", "options"), [(QUEST, {}), (QUEST, {"level": "burrow"}), (LEAP, {})]
)
def test_without_the_guide_only_its_features_and_the_pay_for_progress_go(env_id, options):
    guided, unguided = make(env_id, **options), make(env_id, guide=False, **options)
    for env in (guided, unguided):
        env.reset(seed=1)
    planner, progress, is_over = load("planner", unguided), 0, False
    planner.reset()
    while not is_over:
        action = planner.act(None)
        expected, paid, *_, parts = guided.step(action)
        seen, reward, is_over, is_cut, info = unguided.step(action)
        if env_id == QUEST:
            assert expected[GUIDE].any() or is_over
            expected[GUIDE] = 0
        np.testing.assert_array_equal(seen, expected)
        assert reward == pytest.approx(paid - parts["reward_progress"])
        assert not is_cut
        progress += parts["reward_progress"]
    assert info["is_success"]
    assert progress > 1


def test_without_the_guide_nothing_tells_the_way_to_a_needed_gem():
    level, rules = {"rows": ["*" + "." * 20 + "P.F", "#" * 24]}, {"gems_needed": 1}
    guided, unguided = (
        make(level=level, rules=rules, guide=guide).reset(seed=0)[0] for guide in (True, False)
    )
    assert (guided[315], unguided[315]) == (-0.5, 0.5)
    assert not unguided[GUIDE].any()


def test_without_the_guide_the_text_names_no_place_out_of_view():
    level = {"rows": ["k" + "." * 20 + "P.D" + "." * 20 + "F", "#" * 45]}
    texts = []
    for guide in (True, False):
        env = make(level=level, guide=guide, render_mode="ansi")
        env.reset(seed=0)
        texts.append(env.render())
    for place in ("Keys: x=0.5", "the flag, x=44.5"):
        assert [place in text for text in texts] == [True, False]


@pytest.mark.parametrize("options", [{"guide": False}, {"memory": True}])
def test_the_options_are_stored_only_where_they_are_used(options):
    assert not options.keys() & make().game.spec.as_json().keys()
    game = make(**options).game
    stored = game.spec.as_json()
    assert options.items() <= stored.items()
    again = make(**stored).game
    assert (again.fingerprint, again.weights) == (game.fingerprint, game.weights)


@pytest.mark.parametrize(
    ("env_id", "options", "message"),
    [
        (QUEST, {"guide": False, "reward": {"progress": 2}}, "progress follows the route"),
        (QUEST, {"memory": True, "rules": {"gems_needed": "all"}}, "out of reach"),
        (QUEST, {"memory": True, "randomize": {"start_lives": (1, 3)}}, "one life"),
        (LEAP, {"memory": True}, "no such option"),
    ],
)
def test_what_cannot_go_with_them_is_refused(env_id, options, message):
    with pytest.raises(InputError, match=message):
        make(env_id, **options)


def memory_twins(pair, difficulty, envs):
    for twin, env in enumerate(envs):
        env.reset(seed=0, options={"level": {"id": 2 * pair + twin, "difficulty": difficulty}})
    return envs


def hero_of(env):
    return env.batch.world(0).state.hero


@pytest.mark.parametrize(
    "view",
    [{"render_mode": "ansi"}, {"obs_type": "pixels", "obs_size": (64, 256)}],
    ids=["features and text", "wide pixels"],
)
def test_twins_look_alike_from_the_arrow_to_the_choice_whatever_was_pressed_before(view):
    """So nothing that a policy does while it sees the arrow can tell it the answer later."""
    envs, random = [make(memory=True, **view) for _ in range(2)], np.random.default_rng(0)
    for pair in range(12):
        one, other = memory_twins(pair, 1 + pair % 6, envs)
        assert not np.array_equal(one.observe(), other.observe())
        while not np.array_equal(one.observe(), other.observe()):
            assert [env.step(random.integers(8))[1] for env in envs] == [0, 0]
            assert not hero_of(one).on_ground
        # High jumps under the well first, to look for the arrow again.
        actions = [*[JUMP] * 20, *np.repeat(random.choice([*range(8), RIGHT, RIGHT], 120), 4)]
        for action in actions:
            np.testing.assert_array_equal(one.observe(), other.observe())
            assert not one.render_mode or one.render() == other.render()
            assert one.step(action)[1:4] == other.step(action)[1:4]
            if hero_of(one).y > FORK_FLOOR_Y:
                break
        assert hero_of(one).y > FORK_FLOOR_Y


def test_a_hero_that_has_seen_a_shafts_end_cannot_get_out_and_only_one_twin_lives():
    envs = [make(memory=True) for _ in range(2)]
    for way, back in ((LEFT, RIGHT), (RIGHT, LEFT)):
        one, other = memory_twins(0, 1, envs)
        while not hero_of(one).on_ground:
            one.step(NONE), other.step(NONE)
        while np.array_equal(one.step(way)[0], other.step(way)[0]):
            pass
        assert hero_of(one).y > FORK_FLOOR_Y
        assert hero_of(one).coyote < 0
        for step in range(60):
            one.step(back + JUMP * (step % 2)), other.step(back + JUMP * (step % 2))
        assert {env.describe()["status"] for env in envs} == {"won", "lost"}


def test_the_arrow_points_to_the_safe_shaft_and_an_ids_parity_does_not():
    env, sides = make(memory=True, difficulty=(1, 30)), []
    for number in range(200):
        env.reset(options={"level": {"id": number}})
        rows = env.get_level()["rows"]
        is_right = rows[6].index("*") > rows[2].index("P")
        assert is_right == (rows[-3].index("^") < rows[-3].index("F"))
        sides.append(is_right)
    assert sum(sides) == 100
    assert 30 < sum(sides[::2]) < 70


def test_even_the_smallest_size_has_many_layouts():
    env, layouts = make(memory=True, difficulty=1), set()
    for seed in range(200):
        env.reset(seed=seed)
        layouts.add(tuple(env.get_level()["rows"]))
    assert len(layouts) == 200


def test_the_planner_wins_every_size_and_larger_ones_take_longer():
    steps = []
    for difficulty in (1, 2, 10, 30):
        rows = evaluate("planner", QUEST, 12, memory=True, difficulty=difficulty)
        assert {row["status"] for row in rows} == {"won"}
        steps.append(max(row["steps"] for row in rows))
    assert steps == sorted(set(steps))


def test_the_drop_ends_on_the_same_tick_at_any_frame_skip():
    coarse, fine = (make(memory=True, frame_skip=skip) for skip in (8, 1))
    for env in (coarse, fine):
        env.reset(seed=0)
        for _ in range(160 // env.game.frame_skip):
            env.step(RIGHT + JUMP)
    assert hero_of(coarse).x > 10.2 * 32
    np.testing.assert_array_equal(coarse.observe(), fine.observe())


def test_an_edited_level_of_memory_keeps_its_rules():
    env = make(memory=True)
    env.reset(seed=0)
    level = env.get_level()
    level["rows"][0] = "*" + level["rows"][0][1:]
    edited = GameEnv(env.game.spec)
    edited.reset(options={"level": level})
    for action in [RIGHT + JUMP] * 30:
        np.testing.assert_array_equal(edited.step(action)[0][272:], env.step(action)[0][272:])
