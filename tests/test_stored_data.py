"""Files that a release wrote must open in every later one. Add to `stored/`; never edit it."""

from pathlib import Path

import pytest

from grovegym.replay import Replay

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("name", ["leaf-leap", "slope-runner", "grove-guard"])
def test_a_replay_of_format_1_gives_its_recorded_result(name):
    replay = Replay.load(STORED / f"replay-1-{name}.json")
    assert replay.play() == replay.result
    assert replay.result["status"] == "won"
