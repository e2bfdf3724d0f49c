"""`--agent FILE.py:NAME` and `MODULE:NAME`."""

import csv
import json
import sys

import pytest

from grovegym_agents import evaluate
from grovegym_agents.catalog import names_code

RUNNER = """
from {helper} import ACTION

class Runner:
    def __init__(self, env):
        print("made")

    def act(self, observation):
        return ACTION
"""


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def write_runner(folder, action, name="agent.py", helper="policy_helper"):
    folder.mkdir(exist_ok=True)
    (folder / f"{helper}.py").write_text(f"ACTION = {action!r}")
    (folder / name).write_text(RUNNER.format(helper=helper))


def played(grovegym, agent, more=""):
    return grovegym(f"eval leaf-leap --episodes 3 --max-steps 40 --json {more} --agent", agent)


def test_two_files_each_import_their_own_neighbour(grovegym, tmp_path):
    write_runner(tmp_path / "a", "right")
    write_runner(tmp_path / "b", 0, "random.py")
    assert played(grovegym, "a/agent.py:Runner")["mean_return"] > 0
    assert played(grovegym, "b/random.py:Runner")["mean_return"] == 0


def test_a_module_may_lie_in_the_current_folder(grovegym, tmp_path):
    write_runner(tmp_path, 2, "my_policy_module.py", "my_policy_helper")
    assert played(grovegym, "my_policy_module:Runner")["mean_return"] > 0


def test_a_replay_records_the_name_and_never_runs_it(grovegym, tmp_path):
    write_runner(tmp_path, 2)
    line = "watch leaf-leap --agent agent.py:Runner --max-steps 3 --scale 0.25 --json"
    grovegym(f"{line} --video run.gif --record run.json")
    recorded = json.loads((tmp_path / "run.json").read_text())
    assert recorded["player"] == "agent.py:Runner"
    (tmp_path / "trap.py").write_text("open('ran', 'w').close()")
    (tmp_path / "run.json").write_text(json.dumps(recorded | {"player": "trap.py:Runner"}))
    grovegym("replay run.json --scale 0.25 --video again.gif")
    assert not (tmp_path / "ran").exists()


def test_the_lab_runs_it_in_workers(grovegym, tmp_path):
    write_runner(tmp_path, "start")
    line = "balance sweep grove-guard --agent agent.py:Runner --episodes 2 --workers 2"
    grovegym(f"{line} --vary start_lives=1,1000 --csv table.csv")
    with (tmp_path / "table.csv").open() as file:
        assert [float(row["win_rate"]) for row in csv.DictReader(file)] == [0, 1]


ACTING = "class Bot:\n  def __init__(self, env): pass\n  def act(self, observation): "


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("import no_such_thing", "No module named 'no_such_thing' (bot.py, line 1)"),
        ("def Bot(:", "SyntaxError"),
        ("raise SystemExit(0)", "importing it raised SystemExit"),
        ("class Boat: pass", "has no 'Bot'; did you mean 'Boat'?"),
        ("class Bot: pass", "Bot(env) raised TypeError"),
        ("Bot = lambda env: 3", "has no act(observation)"),
        (ACTING + "raise ValueError('a\\nb')", "act() raised ValueError: a b (bot.py, line 3)"),
        (ACTING + "return 6", "from 0 to 5, got 6"),
        (ACTING + "return 1.0", "got 1.0"),
        (ACTING + "return observation", "a bad action"),
        (ACTING + "return 'fly'", "'fly': not an action"),
        (ACTING + "return 0\n  def reset(self): 1 / 0", "reset() raised ZeroDivisionError"),
    ],
)
def test_a_mistake_is_one_line_that_names_the_agent(grovegym, tmp_path, source, told):
    (tmp_path / "bot.py").write_text(source)
    [line] = grovegym("eval leaf-leap --agent bot.py:Bot", status=2).splitlines()
    assert "bot.py:Bot" in line
    assert told in line


@pytest.mark.parametrize(
    ("name", "told"),
    [("gone.py:Bot", "No such file"), ("gone:Bot", "No module"), ("bot.py", "bot.py:NAME")],
)
def test_a_name_that_leads_nowhere(grovegym, name, told):
    assert told in grovegym(f"eval leaf-leap --agent {name}", status=2)


def test_which_names_are_code(tmp_path):
    (tmp_path / "run:best").mkdir()
    assert all(map(names_code, ["a.py:B", "/x/a b.PY:B.c", "a.b:C", tmp_path / "a.py:B"]))
    assert not any(map(names_code, ["expert", "a.py", "run:best", "runs/a:b", "a:b.c/d", None]))


def test_the_csv_has_the_rows_of_evaluate_and_keeps_a_name_as_text(grovegym, tmp_path):
    write_runner(tmp_path, 2, "=1.py")
    for _ in range(2):  # its own earlier table may be replaced
        played(grovegym, "=1.py:Runner", "--seed 4 --csv rows.csv")
    rows = evaluate(lambda seen: [2] * len(seen), "leaf-leap", 3, seed=4, max_steps=40)
    names = {"game": "leaf-leap", "agent": "'=1.py:Runner"}
    with (tmp_path / "rows.csv").open() as file:
        assert list(csv.DictReader(file)) == [
            {key: str(value) for key, value in row.items()} | names for row in rows
        ]
    (tmp_path / "mine.csv").write_text("seed,status\n")
    assert "--force" in grovegym("eval leaf-leap --csv mine.csv", status=2)
    assert (tmp_path / "mine.csv").read_text() == "seed,status\n"


def test_the_lab_does_not_take_it_for_a_fixed_script(grovegym, tmp_path):
    write_runner(tmp_path, "start")
    line = "balance sweep grove-guard --agent agent.py:Runner --episodes 5 --workers 1"
    grovegym(f"{line} --vary start_lives=1,2 --csv table.csv")
    with (tmp_path / "table.csv").open() as file:
        assert [row["episodes"] for row in csv.DictReader(file)] == ["5", "5"]
