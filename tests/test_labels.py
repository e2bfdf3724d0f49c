"""A Labeller says what a bot would do in states that somebody else played."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded

from grovegym.errors import InputError
from grovegym_agents import Labeller, load
from playing import LEFT, RIGHT, RIGHT_JUMP, on_level, started

QUEST = "grovegym/LeafLeapQuest-v0"


def wandered(envs, steps):
    envs.reset(seed=0)
    envs.action_space.seed(0)
    for _ in range(steps):
        envs.step(envs.action_space.sample())
    return envs


def followed(env, labeller, most_steps=700):
    """The status at the end, and the cost to go before each step."""
    costs = []
    for _ in range(most_steps):
        labels = labeller.label()
        costs.append(labels.costs[0])
        if env.step(labels.actions[0])[2]:
            break
    return env.describe()["status"], costs


@pytest.mark.parametrize("seed", [0, 7, 18])
def test_the_labels_win_a_maze_from_where_random_play_left_off(seed):
    env = started("LeafLeapQuest", seed)
    for action in np.random.default_rng(seed).integers(8, size=30):
        env.step(action)
    status, costs = followed(env, Labeller(env))
    assert status == "won"
    assert 0.6 * len(costs) < costs[0] < 1.1 * len(costs)
    assert costs[-1] < 15


@pytest.mark.parametrize("name", ["LeafLeap", "SlopeRunner", "GroveGuard"])
def test_they_win_the_other_games_and_give_no_cost_without_a_chart(name):
    env = started(name)
    status, costs = followed(env, Labeller(env), 1500)
    assert status == "won"
    assert np.isnan(costs).all()


def test_a_label_depends_on_the_state_alone_and_changes_nothing():
    envs = wandered(gym.make_vec(QUEST, 4), 25)
    states = envs.get_state()
    assert not all(each["player"]["on_ground"] for each in envs.describe())
    labeller = Labeller(envs)
    actions, costs = labeller.label()
    assert envs.get_state() == states
    assert len(set(costs)) == 4
    envs.reset(seed=50)
    for asked in (labeller, Labeller(gym.make(QUEST))):
        again = asked.label([states[3], states[0], states[3]])
        assert again.actions.tolist() == actions[[3, 0, 3]].tolist()
        assert again.costs.tolist() == costs[[3, 0, 3]].tolist()


def test_each_env_is_labelled_for_its_own_level():
    envs = gym.make_vec(QUEST, 2)
    envs.set_levels([{"rows": ["F.......P.", "#" * 10]}, {"rows": [".P...F....", "#" * 10]}])
    envs.reset()
    for _ in range(3):
        envs.step(np.zeros(2, int))
    actions, costs = Labeller(envs).label()
    assert actions.tolist() == [LEFT, RIGHT]
    assert costs[0] > 1.5 * costs[1] > 0


def test_in_mid_air_it_turns_back_from_a_jump_that_would_fall_short(tmp_path):
    sky = "." * 20
    drawing = f"{sky} {sky} {sky} {sky} F...P............... #####..............."
    env = on_level("LeafLeapQuest", tmp_path, drawing, frame_skip=8)
    for action in (0, 0, RIGHT_JUMP, RIGHT_JUMP, RIGHT_JUMP):
        env.step(action)
    assert not env.describe()["player"]["on_ground"]
    assert followed(env, Labeller(env))[0] == "won"
    assert env.describe()["events"]["harms"] == 0
    actions, costs = Labeller(env).label()
    assert (actions.tolist(), np.isnan(costs).tolist()) == ([0], [True])


def test_where_there_is_no_way_the_cost_is_infinite(tmp_path):
    env = on_level("LeafLeapQuest", tmp_path, "##### #P#F# #####", frame_skip=8)
    assert Labeller(env).label().costs.tolist() == [np.inf]


def test_where_gems_are_needed_the_labels_fetch_them(tmp_path):
    rules = {"gems_needed": "all"}
    env = on_level("LeafLeapQuest", tmp_path, "*.....P..F ##########", frame_skip=8, rules=rules)
    assert followed(env, Labeller(env), 100)[0] == "won"


def test_any_agent_can_give_the_labels():
    envs = wandered(gym.make_vec(QUEST, 8), 10)
    expected = load("pretrained", envs).act(envs.observe()).tolist()
    labeller = Labeller(envs, "pretrained")
    assert labeller.label().actions.tolist() == expected
    assert labeller.label(envs.get_state()[:5]).actions.tolist() == expected[:5]


def test_mistakes_are_named():
    envs = gym.make_vec(QUEST, 2)
    with pytest.raises(ResetNeeded):
        Labeller(envs).label()
    with pytest.raises(InputError, match="not ndarray"):
        Labeller(envs).label(envs.reset()[0])
    with pytest.raises(InputError, match="this state comes from"):
        Labeller(envs).label([started("LeafLeap").get_state()])
    with pytest.raises(InputError, match="not a SyncVectorEnv"):
        Labeller(gym.make_vec(QUEST, 2, vectorization_mode="sync"))
    assert len(Labeller(envs).label([]).actions) == 0
