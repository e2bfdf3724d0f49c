"""Slope Runner's players, training defaults and part of the lab."""

from pathlib import Path

from grovegym_agents import registry
from grovegym_agents.platformer import register_graded_bots

GAME = "grovegym.games.slope_runner.game:SlopeRunner"

registry.register_agent(GAME, "planner", f"{__name__}.planner:SlopeRunnerPlanner")
registry.register_pretrained(GAME, Path(__file__).with_name("pretrained"))
register_graded_bots(GAME)
registry.register_training(
    GAME, Path(__file__).with_name("training.toml"), position=f"{__name__}.planner:position"
)
registry.register_kit(GAME, f"{__name__}.lab:SlopeRunnerKit")
