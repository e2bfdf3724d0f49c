import pytest

from grovegym_agents.contract import GameContract, Variant


class TestAcornCatch(GameContract):
    @pytest.fixture(params=["features", "pixels"])
    def variant(self, request):
        return Variant("acorns/AcornCatch-v0", {"obs_type": request.param})
