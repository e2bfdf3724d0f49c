"""Slope Runner's scripted player."""

from grovegym.engine.jit import kernel
from grovegym.games.slope_runner.state import World
from grovegym.games.slope_runner.tick import goal_offset
from grovegym_agents.platformer.bots.scripted import Runner


@kernel
def _goal_offset(world: World) -> float:
    return goal_offset(world.state.hero, world.level)[0]


class SlopeRunnerRunner(Runner):
    goal_offset = _goal_offset
