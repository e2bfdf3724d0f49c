"""Slope Runner's rules as users write them."""

from typing import Any

from pydantic import Field

from grovegym.platformer.options import MapRules
from grovegym.settings import Idle


class SlopeRunnerRules(MapRules):
    gravity: float = Field(ge=1, le=1e6, description="px/s². A tile is 32 px.")
    # In one tick the hero must move less than half its height, and less than half its width.
    jump_speed: float = Field(gt=0, le=900, description="Take-off speed, px/s.")
    run_speed: float = Field(ge=1, le=480, description="px/s, on the ground and in the air.")
    max_fall_speed: float = Field(gt=0, le=900, description="px/s.")
    base_obstacles: int = Field(
        ge=1, le=100, description="Generated levels: obstacles at level 0. Any first six differ."
    )
    obstacles_per_level: int = Field(ge=0, le=4, description="Obstacles more at each level.")

    def idle_rules(self, game: Any = None) -> dict[str, Idle]:
        keys = ("base_obstacles", "obstacles_per_level") if game and game.level else ()
        return super().idle_rules(game) | dict.fromkeys(keys, Idle("this level is not generated"))
