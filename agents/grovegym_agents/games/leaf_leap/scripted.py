"""Leaf Leap's scripted player."""

from grovegym.engine.jit import kernel
from grovegym.games.leaf_leap.goal import distance_to_goal
from grovegym.games.leaf_leap.state import World
from grovegym_agents.platformer.bots.scripted import Runner


@kernel
def _goal_offset(world: World) -> float:
    return distance_to_goal(world.state.hero.x, world.level)


class LeafLeapRunner(Runner):
    goal_offset = _goal_offset
