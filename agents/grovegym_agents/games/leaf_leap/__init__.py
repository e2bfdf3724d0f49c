"""Leaf Leap's players, training defaults and part of the lab."""

from pathlib import Path

from grovegym_agents import registry
from grovegym_agents.platformer import register_graded_bots

GAME = "grovegym.games.leaf_leap.game:LeafLeap"
QUEST = "grovegym.games.leaf_leap.quest.game:LeafLeapQuest"

registry.register_agent(GAME, "planner", f"{__name__}.solver.course:LeafLeapPlanner")
registry.register_pretrained(GAME, Path(__file__).with_name("pretrained"))
register_graded_bots(GAME)
registry.register_training(GAME, Path(__file__).with_name("training.toml"))
registry.register_kit(GAME, f"{__name__}.lab:LeafLeapKit")
registry.register_kit(f"{GAME}Campaign", f"{__name__}.lab:CampaignKit")
registry.register_training(QUEST, Path(__file__).with_name("training-quest.toml"))
