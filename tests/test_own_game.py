"""A game in a package of its own, installed and found through its entry point."""

import json
import os
import subprocess
import sys
import types
from pathlib import Path

import pytest

from grovegym.games.slope_runner.game import SlopeRunner
from grovegym_agents import registry

EXAMPLE = Path(__file__).parents[1] / "docs" / "example-game"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    install = "-m pip install --quiet --no-index --no-deps --no-build-isolation --target"
    subprocess.run([sys.executable, *install.split(), folder, EXAMPLE], check=True)
    search_path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))

    def run(line, *more):
        done = subprocess.run(
            [sys.executable, "-m", *line.split(), *more],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": search_path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout) if "--json" in line else done.stdout

    return run


def test_it_passes_the_contract(python):
    assert " passed" in python("pytest -q -p no:cacheprovider", EXAMPLE / "test_acorn_catch.py")


def test_the_commands_know_it(python):
    assert "acorn-catch" in [game["name"] for game in python("grovegym_cli list --json")["games"]]
    assert "fall_speed = 2.0" in python("grovegym_cli rules acorn-catch --set fall_speed=2")
    python("grovegym_cli watch acorn-catch --agent random --video run.gif --record run.json")
    python("grovegym_cli replay run.json --check")


def test_the_lab_sweeps_it(python):
    line = "grovegym_cli balance sweep acorn-catch --vary catches_to_win=1,9 --agent random --json"
    easy, hard = python(line)["rows"]
    assert easy["win_rate"] > hard["win_rate"]


def test_an_agent_learns_it(python):
    python("grovegym_cli train acorn-catch --out run --steps 60000")
    random, trained = (
        python(f"grovegym_cli eval acorn-catch --agent {agent} --json")
        for agent in ("random", "run")
    )
    assert trained["mean_score"] > 3 * random["mean_score"]


@pytest.mark.parametrize(
    "first", ["grovegym", "grovegym_agents", "grovegym_agents.balance", "bots"]
)
def test_a_plug_in_registers_agents_in_any_import_order(tmp_path, first):
    (tmp_path / "bots-1.dist-info").mkdir()
    (tmp_path / "bots-1.dist-info" / "METADATA").write_text("Name: bots\nVersion: 1\n")
    (tmp_path / "bots-1.dist-info" / "entry_points.txt").write_text("[grovegym.games]\nbots = bots")
    (tmp_path / "bots.py").write_text(
        "import grovegym\n"
        "from grovegym_agents import register_agent\n"
        "grovegym.register('mine', 'bots/Mine-v0', 'grovegym.game:Game', 9)\n"
        "register_agent('grovegym.game:Game', 'lazy', 'grovegym_agents.agent:RandomAgent')\n"
    )
    program = (
        f"import {first}, grovegym, grovegym_agents.catalog as catalog\n"
        "assert 'lazy' in catalog.agent_names(grovegym.registry.find('mine').load())"
    )
    subprocess.run([sys.executable, "-W", "error", "-c", program], cwd=tmp_path, check=True)


def test_an_agent_finds_its_game_by_any_name_that_reaches_the_class(monkeypatch):
    monkeypatch.setitem(sys.modules, "moved", types.SimpleNamespace(Runner=SlopeRunner))
    monkeypatch.setattr(registry, "_AGENTS", [("moved:Runner", "lazy", "bots:Lazy")])
    assert registry.agent_factories(SlopeRunner) == {"lazy": "bots:Lazy"}
