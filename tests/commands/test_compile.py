"""`grovegym compile`. The games' loops come from the suite's own cache."""

import ast
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import grovegym
import grovegym_agents
from grovegym.engine.compiler.notices import COMPILATIONS, Compilation
from grovegym.errors import WorkError
from grovegym_agents import compiling
from grovegym_agents.compiling import rehearsals

# Prints each loop and signature that the rehearsals use, and then those that only commands use.
REHEARSE_AND_USE = """
import contextlib, json, sys
from grovegym.engine.compiler.choice import COMPILER

loops, entry = {}, COMPILER.entry
COMPILER.entry = lambda function, *more: loops.setdefault(function, entry(function, *more))

def used():
    return {
        (function.__module__, function.__name__, function.__qualname__, str(signature))
        for function, loop in loops.items()
        for signature in loop.signatures
    }

from grovegym_agents.compiling import plan
from grovegym_cli.app import app

for job in plan(["leaf-leap", "grove-guard"]):
    form, title = job.forms[0], job.rehearsal.title
    is_wanted = form.game == "leaf-leap" or title == "solver and bots" or title == "steps"
    if is_wanted and not form.preset and title != "WebAssembly":
        job.rehearsal.run(form)
rehearsed = used()
with contextlib.redirect_stdout(sys.stderr):
    for line in sys.argv[1:]:
        app(line.split(), standalone_mode=False)
print(json.dumps([sorted(rehearsed), sorted(used() - rehearsed)]))
"""
OWN_LEVEL = "..b.....*...\n............\n.F....b...P.\n####..######\n####..######\n"
COMMANDS = [
    "solve leaf-leap --level mine.txt --set gravity=1700 --set gems_needed=all --set air_jumps=1",
    "eval leaf-leap --level mine.txt --agent novice --episodes 3 --obs-type pixels --obs-size 40",
    "eval leaf-leap --agent pretrained --episodes 3 --randomize run_speed=200:300 --sticky 0.1",
    "watch leaf-leap --level mine.txt --video run.gif --seconds 0.2 --scale 0.5",
    "balance sweep grove-guard --rules wilds --vary start_gold=90,150 --agent novice --episodes 2",
    "solve grove-guard --level random --budget 20",
    "train leaf-leap --out run --steps 600 --param n_envs=10 --param eval_episodes=2",
]


def loops_in_source():
    for package in (grovegym, grovegym_agents):
        root = Path(package.__file__).parent
        for source in root.rglob("*.py"):
            module = ".".join(source.relative_to(root.parent).with_suffix("").parts)
            for node in ast.walk(ast.parse(source.read_text("utf-8"))):
                if isinstance(node, ast.Call) and ast.unparse(node.func) == "compiled":
                    yield module.removesuffix(".__init__"), ast.unparse(node.args[0])
                elif "compiled" in map(ast.unparse, getattr(node, "decorator_list", ())):
                    yield module.removesuffix(".__init__"), node.name


@pytest.fixture(scope="module")
def rehearsed_and_missed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("work")
    (folder / "mine.txt").write_text(OWN_LEVEL)
    done = subprocess.run(
        [sys.executable, "-c", REHEARSE_AND_USE, *COMMANDS],
        cwd=folder,
        env=os.environ | {"GROVEGYM_PLAIN_NUMBA": "0", "GROVEGYM_ONE_CORE": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_some_rehearsal_reaches_each_loop_and_commands_need_no_other(rehearsed_and_missed):
    """If this fails for a new loop, use its feature in `compiling/rehearsals.py`."""
    rehearsed, missed = rehearsed_and_missed
    assert {(module, name) for module, name, *_ in rehearsed} == set(loops_in_source())
    assert missed == []


def test_games_with_the_same_kernels_share_their_jobs():
    jobs = compiling.plan(["leaf-leap", "grovegym/LeafLeapCampaign-v0", "leaf-leap"])
    assert [list(map(str, job.forms)) for job in jobs if job.rehearsal.title == "steps"] == [
        ["leaf-leap", "leaf-leap-campaign"],
        ["leaf-leap (extended)", "leaf-leap-campaign (extended)"],
    ]


def test_what_needs_a_missing_extra_is_left_out(monkeypatch):
    def titles():
        return {job.rehearsal.title for job in compiling.plan(["slope-runner"])}

    with_extras = titles()
    monkeypatch.setattr(rehearsals, "find_spec", lambda module: None)
    assert with_extras - titles() == {"training"}


def test_a_loop_that_the_cache_did_not_keep_is_an_error(monkeypatch):
    monkeypatch.setattr(compiling, "COMPILATIONS", compilations := list(COMPILATIONS))
    toy = rehearsals.Rehearsal("toy", lambda form: compilations.append(Compilation("a toy", None)))
    with pytest.raises(WorkError, match="could not keep a toy; set NUMBA_CACHE_DIR"):
        compiling.perform(compiling.Job(toy, [rehearsals.Form("leaf-leap", None)]))


def test_the_command_runs_its_jobs_in_other_processes(grovegym, monkeypatch):
    monkeypatch.setattr(compiling, "REHEARSALS", compiling.REHEARSALS[:1])
    jobs = grovegym("compile slope-runner grove-guard --workers 2 --json")["jobs"]
    assert {job["job"] for job in jobs} == {"slope-runner: steps", "grove-guard: steps"}
    assert "compiled already" in grovegym("compile slope-runner")
    assert "no game is named" in grovegym("compile slope-runer", status=2)
