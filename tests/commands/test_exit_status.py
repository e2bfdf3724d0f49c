"""Status 1 means that the answer is no, and nothing else."""

import os
import signal
import subprocess
import sys

import pytest

from grovegym.errors import WorkError
from grovegym_agents import catalog

COMMAND = [sys.executable, "-m", "grovegym_cli"]


@pytest.mark.parametrize(
    ("error", "status", "is_one_line"),
    [
        (ZeroDivisionError("a bug"), 3, False),
        (EOFError(), 3, False),
        (SystemExit(1), 3, False),
        (SystemExit("a plug-in gives up"), 3, True),
        (WorkError("the cluster is gone"), 3, True),
        (OSError(28, "No space left on device"), 3, True),
        (MemoryError(), 3, True),
        (KeyboardInterrupt(), 130, False),
    ],
)
def test_a_failure_is_never_status_1(grovegym, monkeypatch, error, status, is_one_line):
    def fail(_):
        raise error

    monkeypatch.setattr(catalog, "agent_names", fail)
    printed = grovegym("list", status=status)
    assert not is_one_line or printed.count("\n") == 1


def test_a_closed_pipe_is_not_status_1():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, "list"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (3, b"")


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_any_encoding_of_the_output_will_do(tmp_path, encoding):
    (tmp_path / "森.txt").write_text("build dart 6 2")
    line = "balance sweep grove-guard --vary start_gold=150,151 --agent 森.txt"
    environment = os.environ | {"PYTHONIOENCODING": encoding}
    done = subprocess.run(
        [*COMMAND, *line.split()], cwd=tmp_path, env=environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    assert b"start_gold" in done.stdout


def test_sigterm_ends_a_program_with_a_window():
    program = """
import time, gymnasium, grovegym
gymnasium.make("grovegym/SlopeRunner-v0", render_mode="human").reset()
print(flush=True)
time.sleep(60)
"""
    environment = os.environ | {"SDL_VIDEODRIVER": "dummy"}
    environment.pop("SDL_NO_SIGNAL_HANDLERS", None)
    command = [sys.executable, "-c", program]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait() == -signal.SIGTERM


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("eval leaf-lep", "did you mean 'leaf-leap'"),
        ("eval leaf-leap --agent scriptd", "did you mean 'scripted'"),
        ("eval leaf-leap --difficulty hard", "difficulty: expected a number"),
        ("rules leaf-leap --set gravity", "expected KEY=VALUE"),
        ("rules leaf-leap --set gravty=3", "--set: gravty: unknown key; did you mean 'gravity'"),
        ("rules leaf-leap --rules ~a.toml", "~a.toml: Could not determine"),
        ("eval leaf-leap --agent ~a/b.txt", "~a/b.txt: Could not determine"),
        ("rules leaf-leap --level " + "x" * 300, "too long"),
        ("rules grove-guard --difficulty 3", "difficulty: Grove Guard has no such option"),
        ("balance tutorial --rules nowhere.toml", "nowhere.toml: No such file"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(grovegym, line, message):
    error = grovegym(line, status=2)
    assert message in error
    assert error.count("\n") == 1
