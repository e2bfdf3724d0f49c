"""A game in a package of its own, installed and found through its entry point."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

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
