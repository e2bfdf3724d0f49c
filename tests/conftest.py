import importlib
import json
from pathlib import Path
from unittest.mock import patch

import gymnasium as gym
import pytest

from grovegym import registry
from grovegym_cli.main import main


@pytest.fixture
def grovegym(capsys):
    def run(line, *more, status=0):
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), *map(str, more)])
        printed = capsys.readouterr()
        assert stop.value.code == status, printed.err
        return json.loads(printed.out) if "--json" in line else printed.out or printed.err

    return run


@pytest.fixture
def acorn_catch(monkeypatch):
    """The example game, registered for one test."""
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "docs" / "example-game")
    with patch.dict(registry.GAMES), patch.dict(gym.registry):
        module = importlib.import_module("acorn_catch")
        if "acorn-catch" not in registry.GAMES:  # an earlier test imported it
            importlib.reload(module)
        yield
