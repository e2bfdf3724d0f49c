"""Slope Runner's rules for the tutorial's options, and those that it has no code for."""

from grovegym.games.slope_runner.game import SlopeRunner
from grovegym.rules_text import changed_rules, constants
from grovegym.rules_text import script as whole_script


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
