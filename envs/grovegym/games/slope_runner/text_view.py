"""Slope Runner as text: the scene, and the rules in words or as the tutorial's JavaScript."""

from typing import Any

from grovegym.games.slope_runner.game import SlopeRunner
from grovegym.games.slope_runner.state import HALF_HEIGHT, HALF_WIDTH, World
from grovegym.platformer.text_view import PlatformerTextView
from grovegym.rules_text import changed_rules, constants
from grovegym.rules_text import script as whole_script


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


def script(game: SlopeRunner) -> str:
    rules = game.rules
    options = {
        "gameSize": {"width": 480, "height": 320},
        "gameBackgroundColor": 0,
        "playerSpeed": rules.run_speed,
        "gravity": rules.gravity,
        "jumpForce": rules.jump_speed,
    }
    ignored = list(
        changed_rules(game, [] if game.level else ["base_obstacles", "obstacles_per_level"])
    )
    # The fastest landing on the tutorial's unbroken ground ends a jump down a slope.
    if rules.jump_speed + 2 * rules.run_speed > rules.max_fall_speed:
        ignored.append(
            ("max_fall_speed", "No fall is faster than this. The tutorial has no limit.")
        )
    where = "In gameOptions.ts, this replaces all that follows the word `export`."
    return whole_script(game, where, [constants(GameOptions=options)], ignored)
