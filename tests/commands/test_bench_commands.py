"""`bench --only commands`."""

import pytest
import typer

from grovegym_agents.bench.command_cases import CASES, NOT_TIMED, PYTHON, Case
from grovegym_agents.bench.commands import time_case
from grovegym_cli.app import app


def commands_in(group, words=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands_in(command, (*words, name))
        else:
            yield " ".join([*words, name]), command


def test_every_command_is_timed_by_lines_that_it_takes():
    commands, timed = dict(commands_in(typer.main.get_command(app))), set()
    lines = "\n".join(part for case in CASES for part in case[1:]).splitlines()
    for line in filter(None, lines):
        if line.startswith(PYTHON):
            compile(line.removeprefix(PYTHON), "case", "exec")
        else:
            (name,) = (name for name in commands if f"{line} ".startswith(f"{name} "))
            commands[name].make_context(name, line.removeprefix(name).split())
            timed.add(name)
    assert timed == commands.keys() - set(NOT_TIMED)


def test_only_the_cold_run_compiles_and_each_run_has_fresh_inputs():
    write = "from grovegym.engine.jit import compiled; print(compiled(lambda: 1)())"
    prepare = f"{PYTHON}open('toy.py', 'w').write({write!r})"
    use = f"{PYTHON}import os, toy; os.remove('toy.py')"
    rows = list(time_case(Case("toy", use, f"{PYTHON}1 / 0", prepare)))
    assert [(row.size, row.cache, row.ours.compiles, row.ours.error) for row in rows] == [
        ("small", "cold", True, None),
        ("small", "warm", False, None),
        ("large", "warm", False, "ZeroDivisionError: division by zero"),
    ]


def test_another_checkout_runs_its_own_code(grovegym, tmp_path):
    for folder in ("envs", "agents", "scripts/grovegym_cli"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "scripts/grovegym_cli/__init__.py").write_text("import os; os._exit(7)")
    rows = grovegym("bench --only commands --case rules --json --beside", tmp_path)["rows"]
    assert [row["beside"]["error"] for row in rows] == ["exit status 7"] * 2
    assert all(row["ours"]["cpu_seconds"] > 0 and row["ours"]["megabytes"] > 10 for row in rows)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--only commands --case evall", "none is named 'evall'"),
        ("--case eval", "need --only commands"),
        ("--only commands --only batched", "no other group"),
        ("--only commands --case list --beside nowhere", "not a checkout"),
    ],
)
def test_bad_options(grovegym, line, message):
    assert message in grovegym(f"bench {line}", status=2)
