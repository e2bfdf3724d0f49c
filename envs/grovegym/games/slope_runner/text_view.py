"""Slope Runner as text."""

from typing import Any

from grovegym.games.slope_runner.state import HALF_HEIGHT, HALF_WIDTH, World
from grovegym.platformer.text_view import PlatformerTextView


class SlopeRunnerTextView(PlatformerTextView[World]):
    hero_size = 2 * HALF_WIDTH, 2 * HALF_HEIGHT

    def feet(self, player: dict[str, Any]) -> tuple[float, float]:
        return player["x"], player["y"] + HALF_HEIGHT

    def status(self, world: World, description: dict[str, Any]) -> list[str]:
        return [f"{self.game.results(world)['progress']:.0%} of the way"]

    def briefing(self, world: World) -> list[str]:
        return [
            "Reach the goal that the scene names. Falling down a pit loses the game.",
            *self.basics(world),
            "You start and stop at once, in the air too. Every jump is a full one, and holding "
            "jump jumps again on landing.",
        ]
