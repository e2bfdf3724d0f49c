from pathlib import Path

import pytest

TWO_LEVELS = """
game = "grove-guard"
rules = "mine.toml"
tune = { hp_growth = [1.3, 1.4] }
target = [
    { player = "mixed", result = "Loses" },
    { player = "mixed", level = "meadow", figure = "wave", between = [8, 10] },
]
"""


@pytest.fixture(autouse=True)
def _scratch_folders(tmp_path, monkeypatch):
    """Commands keep their journal in the user's cache, and write to the current folder."""
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache" / name)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def targets_on_two_levels():
    Path("targets.toml").write_text(TWO_LEVELS)
    Path("mine.toml").write_text("wave_count = 10")
