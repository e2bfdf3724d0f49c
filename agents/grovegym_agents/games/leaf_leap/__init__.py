"""Leaf Leap's players, training defaults and part of the lab."""

from pathlib import Path

from grovegym_agents import registry
from grovegym_agents.platformer import register_graded_bots

GAME = "grovegym.games.leaf_leap.game:LeafLeap"
QUEST = "grovegym.games.leaf_leap.quest.game:LeafLeapQuest"

_HERE = Path(__file__).parent

registry.register_agent(GAME, "planner", f"{__name__}.solver.course:LeafLeapPlanner")
registry.register_pretrained(GAME, _HERE / "pretrained", _HERE / "pretrained-quest")
register_graded_bots(GAME)
registry.register_rehearsal_levels(GAME, _HERE / "falling-beetle.txt")
registry.register_training(GAME, _HERE / "training.toml", position=f"{__name__}.teaching:position")
registry.register_kit(GAME, f"{__name__}.lab:LeafLeapKit")
registry.register_kit(f"{GAME}Campaign", f"{__name__}.lab:CampaignKit")
registry.register_training(QUEST, _HERE / "training-quest.toml")
registry.register_kit(QUEST, f"{__name__}.lab:QuestKit")
