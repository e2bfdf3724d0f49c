"""Bots of graded skill and style. They make seeded, human-like errors, in compiled code."""

from grovegym_agents.catalog import GROVE_GUARD, LEAF_LEAP, SLOPE_RUNNER, register_agent

SKILLS = ("novice", "average", "expert")
BUILDER_STYLES, MINDLESS_BUILDERS = ("spammer", "upgrader"), ("pure-spam", "scatter")
JUMPER_STYLES, MINDLESS_JUMPERS = ("rusher", "collector"), ("hold-right", "hopper")


def register_players() -> None:
    for game, module, names in [
        (GROVE_GUARD, "builders", BUILDER_STYLES + MINDLESS_BUILDERS),
        (LEAF_LEAP, "jumpers", JUMPER_STYLES + MINDLESS_JUMPERS),
        (SLOPE_RUNNER, "jumpers", JUMPER_STYLES + MINDLESS_JUMPERS),
    ]:
        for name in SKILLS + names:
            register_agent(game, name, f"{__name__}.{module}:{name.replace('-', '_')}")
