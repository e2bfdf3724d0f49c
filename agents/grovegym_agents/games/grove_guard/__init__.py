"""Grove Guard's players, training defaults and part of the lab."""

from pathlib import Path

from grovegym_agents import registry

GAME = "grovegym.games.grove_guard.game:GroveGuard"
LIVE = f"{GAME}Live"
STYLES, MINDLESS = ("spammer", "upgrader"), ("pure-spam", "scatter")

_HERE = Path(__file__).parent

for _name in ("mixed", "no-upgrades", "corners", "darts-only"):
    registry.register_agent(GAME, _name, f"{__name__}.bots.build_order:{_name.replace('-', '_')}")
registry.register_agent(GAME, ".txt", f"{__name__}.bots.build_order:read_build_order")
registry.register_agent(GAME, ".toml", f"{__name__}.bots.graded:read_player")
registry.register_agent(GAME, "planner", f"{__name__}.planner.agent:GroveGuardPlanner")
registry.register_pretrained(GAME, _HERE / "pretrained", _HERE / "pretrained-wilds")
registry.register_agent(LIVE, "pretrained", f"{__name__}.learning:pretrained_live")
registry.register_agent(LIVE, ".safetensors", f"{__name__}.learning:saved_live_agent")
for _name in ("scripted", "novice", "average", *STYLES, *MINDLESS):
    registry.register_agent(GAME, _name, f"{__name__}.bots.graded:{_name.replace('-', '_')}")
registry.register_agent(GAME, "expert", f"{__name__}.planner.rehearsing:Expert")
registry.register_agent(GAME, "simple", f"{__name__}.planner.rehearsing:SimplePlayer")
registry.register_mindless(GAME, MINDLESS)
registry.register_training(GAME, _HERE / "training.toml", f"{__name__}.learning:board_layout")
registry.register_training(LIVE, _HERE / "training-live.toml")
registry.register_kit(GAME, f"{__name__}.lab.kit:GroveGuardKit")
registry.TARGETS_FOLDERS.append(_HERE / "targets")
