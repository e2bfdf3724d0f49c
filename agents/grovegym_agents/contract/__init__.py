"""The tests that every game must pass, ours and yours. They need pytest and the extras.

Subclass GameContract in a test module, and give it a `variant` fixture:

    class TestMyGame(GameContract):
        @pytest.fixture
        def variant(self):
            return Variant("mygames/MyGame-v0")
"""

import pytest

pytest.register_assert_rewrite(f"{__name__}.single", f"{__name__}.batched", f"{__name__}.runs")

from grovegym_agents.contract.batched import BatchedContract  # noqa: E402
from grovegym_agents.contract.runs import Variant  # noqa: E402
from grovegym_agents.contract.single import SingleContract  # noqa: E402

__all__ = ["GameContract", "Variant"]


@pytest.mark.filterwarnings("error", "ignore:.*is out of date:DeprecationWarning")  # an earlier id
class GameContract(SingleContract, BatchedContract):
    """The tests that every game must pass. Subclass it, with a fixture called `variant`."""
