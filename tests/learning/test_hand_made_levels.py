"""The levels on which the task `quest-hand-made` is tested."""

from importlib.resources import files

import gymnasium as gym
import pytest

from grovegym_agents import load
from grovegym_agents.evaluation import play_episode

QUEST = "grovegym/LeafLeapQuest-v0"
LEVELS = sorted((files("grovegym_agents.experiments") / "hand_made").glob("*.txt"))


def test_there_are_thirty_numbered_levels_and_no_two_are_alike():
    assert [int(path.name[:2]) for path in LEVELS] == list(range(1, 31))
    assert len({path.read_text() for path in LEVELS}) == 30


@pytest.mark.parametrize("path", LEVELS, ids=lambda path: path.stem)
def test_the_planner_wins_unharmed_and_uses_every_key_and_door(path):
    env, maze = gym.make(QUEST, level=str(path)).unwrapped, gym.make(QUEST)
    assert (env.observation_space, env.action_space) == (maze.observation_space, maze.action_space)
    outcome = play_episode(env, load("planner", env), 0)
    assert (outcome.status, outcome.harms) == ("won", 0)
    end = env.describe()
    assert (end["keys"], end["doors"]) == ([], [])
