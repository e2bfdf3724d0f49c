"""Three tutorial games as Gymnasium environments. Importing this registers their ids."""

from grovegym.errors import InputError, ReadingWarning
from grovegym.registry import GAMES, register, register_earlier, register_installed_games

__all__ = ["InputError", "ReadingWarning", "register"]

# Gymnasium fixes a step limit per id, so each covers the longest level at frame_skip 1.
register("leaf-leap", "grovegym/LeafLeap-v1", "grovegym.games.leaf_leap.game:LeafLeap", 1_000_000)
register(
    "leaf-leap-campaign",
    "grovegym/LeafLeapCampaign-v1",
    "grovegym.games.leaf_leap.game:LeafLeapCampaign",
    3_000_000,
)
register(
    "slope-runner",
    "grovegym/SlopeRunner-v1",
    "grovegym.games.slope_runner.game:SlopeRunner",
    1_000_000,
)
register(
    "grove-guard", "grovegym/GroveGuard-v0", "grovegym.games.grove_guard.game:GroveGuard", 5_000
)
register(
    "grove-guard-live",
    "grovegym/GroveGuardLive-v0",
    "grovegym.games.grove_guard.game:GroveGuardLive",
    300_000,
)
for _name in ("leaf-leap", "leaf-leap-campaign", "slope-runner"):
    _id = GAMES[_name].env_id.replace("-v1", "-v0")
    register_earlier(_name, _id, default_reward="shaped", time_limit=False)
register_installed_games()
