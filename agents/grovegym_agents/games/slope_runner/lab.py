"""Slope Runner's levers and mechanics."""

from typing import ClassVar

from grovegym_agents.balance.setup import Changes
from grovegym_agents.platformer.lab.kit import NO_JUMP, PlatformerKit


class SlopeRunnerKit(PlatformerKit):
    physics_levers = "gravity", "jump_speed", "run_speed"
    generator_levers = ("base_obstacles",)
    mechanics: ClassVar[dict[str, Changes]] = {"jumping": NO_JUMP}

    def pieces(self) -> dict[str, bool]:
        return {"slopes": True}
