"""What `load` returns acts as the bot itself, also when the env moves on to another game."""

import copy
import pickle

from grovegym_agents import load
from playing import started

HOPELESS = {"hp_growth": 5, "wave_count": 4}


def test_a_budget_that_is_set_applies_on_this_map_and_on_the_next():
    env = started("GroveGuard", rules=HOPELESS, randomize={"start_gold": (20, 60)})
    planner, first_game = load("planner", env), env.game
    planner.budget = 5
    assert planner.solve().details["games"] == 5
    env.reset(seed=1)
    assert env.game is not first_game
    assert (planner.budget, planner.solve().details["games"]) == (5, 5)
    assert pickle.loads(pickle.dumps(planner)).solve().details["games"] == 5
    assert copy.deepcopy(planner).budget == 5


def test_a_deleted_attribute_does_not_come_back():
    env = started("SlopeRunner", randomize={"gravity": (900, 1100)})
    bot = load("planner", env)
    bot.label = "mine"
    del bot.label
    env.reset(seed=1)
    assert not hasattr(bot, "label")


def test_act_can_be_wrapped():
    bot = load("hold-right", started("SlopeRunner"))
    act = bot.act
    bot.act = lambda observation: act(observation) + 3
    assert bot.act(None) == 5
