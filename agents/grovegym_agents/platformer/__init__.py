"""The bots, solver and report sections that the platformers share."""

from grovegym_agents.registry import SKILLS, register_agent, register_mindless

STYLES, MINDLESS = ("rusher", "collector"), ("hold-right", "hopper")


def register_graded_bots(game: str) -> None:
    register_mindless(game, MINDLESS)
    for name in ("scripted", *SKILLS, *STYLES, *MINDLESS):
        register_agent(game, name, f"{__name__}.bots.graded:{name.replace('-', '_')}")
    register_agent(game, ".toml", f"{__name__}.bots.graded:read_player")
