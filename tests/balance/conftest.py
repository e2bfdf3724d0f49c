import pytest


@pytest.fixture(autouse=True)
def _scratch_folders(tmp_path, monkeypatch):
    """Commands keep their journal in the user's cache, and write to the current folder."""
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache" / name)
    monkeypatch.chdir(tmp_path)
