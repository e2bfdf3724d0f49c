"""Leaf Leap's rules for the tutorial's JavaScript, and those that it has no constant for."""

from grovegym.games.leaf_leap.game import LeafLeap
from grovegym.games.leaf_leap.hero import THIS_TICK
from grovegym.rules_text import changed_rules, constants
from grovegym.rules_text import script as whole_script

_LINES = (  # as the tutorial groups its constants
    {"GRAVITY": "gravity"},
    {"RUN_SPEED": "run_speed"},
    {
        "GROUND_ACCEL": "ground_acceleration",
        "AIR_ACCEL": "air_acceleration",
        "FRICTION": "friction",
    },
    {"JUMP_SPEED": "jump_speed"},
    {"MAX_FALL": "max_fall_speed"},
    {"COYOTE_TIME": "coyote_time"},
    {"JUMP_BUFFER": "jump_buffer"},
)
_FOR_PIECES = ("climb_speed", "spring_speed", "platform_speed", "wasp_speed")


def script(game: LeafLeap) -> str:
    rules = game.rules.model_dump()
    # At 0, the tutorial's hero could never jump.
    rules["coyote_time"] = rules["coyote_time"] or 0.001
    rules["jump_buffer"] = max(rules["jump_buffer"], THIS_TICK)
    code = [constants(**{name: rules.pop(key) for name, key in line.items()}) for line in _LINES]
    unused = ["finish"] if game.is_extended else ["finish", *_FOR_PIECES]
    ignored = list(changed_rules(game, [key for key in rules if key not in unused]))
    if game.level and game.level.flag and game.rules.finish == "pole":
        ignored.append(("finish", "The hero must touch the flag's pole, not just pass its column."))
    if game.level:
        ignored.append(("level", "The level is drawn by hand. The tutorial makes up its own."))
    where = "In the tutorial's page, they replace the lines from GRAVITY to JUMP_BUFFER."
    return whole_script(game, where, code, ignored)
