import pytest

from grovegym.registry import GAMES
from grovegym_agents.contract import GameContract, Variant

VARIANTS = {name: Variant(entry.env_id) for name, entry in GAMES.items()} | {
    "extended-random": Variant("grovegym/GroveGuard-v0", {"rules": "extended", "level": "random"}),
    "live-maze": Variant("grovegym/GroveGuardLive-v0", {"rules": "maze", "level": "random"}),
    "wilds": Variant("grovegym/GroveGuardLive-v0", {"level": "ruins"}),
    "pieces": Variant("grovegym/LeafLeap-v0", {"level": "summit"}),
    "pixels": Variant("grovegym/LeafLeap-v0", {"obs_type": "pixels"}),
    "varied": Variant(
        "grovegym/LeafLeap-v1", {"randomize": {"gravity": (1800, 2200)}, "sticky": 0.2}
    ),
}


class TestEveryGame(GameContract):
    @pytest.fixture(params=VARIANTS)
    def variant(self, request):
        return VARIANTS[request.param]
