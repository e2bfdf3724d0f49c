"""The disk cache, in fresh processes. A toy stands in for a game, to keep compiling short."""

import os
import subprocess
import sys

import pytest

LOOP = """
from grovegym.engine.jit import compiled
from helper import answer

def loop():
    return answer()

loop = compiled(loop)
print(loop(), sum(loop.stats.cache_hits.values()))
"""
HELPER = """
from grovegym.engine.jit import kernel
FACTOR = {}

@kernel
def answer():
    return FACTOR * {}
"""
STRAY_INDEX = """
import numpy as np
from grovegym.engine.jit import compiled, inlined

@inlined
def past_the_end(items):
    return items[len(items)]

def loop(items):
    return past_the_end(items)

compiled(loop)(np.zeros(3))
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "toy.py").write_text(LOOP)

    def run_toy(factor=1, number=11, **variables):
        (tmp_path / "helper.py").write_text(HELPER.format(factor, number))
        environment = {k: v for k, v in os.environ.items() if not k.startswith("NUMBA_")}
        done = subprocess.run(
            [sys.executable, "-B", "toy.py"],
            cwd=tmp_path,
            env=environment | variables,
            capture_output=True,
            text=True,
            check=True,
        )
        return done.stdout.split()

    return run_toy


def test_the_cache_is_used_until_a_helper_in_another_file_changes(run, tmp_path):
    assert run() == ["11", "0"]
    assert run() == ["11", "1"]
    assert run(number=22) == ["22", "0"]
    assert run(factor=3, number=22) == ["66", "0"]
    assert len(list(tmp_path.glob("__pycache__/*.nbi"))) == 1


def test_works_with_no_writable_folder(run, tmp_path):
    # Permissions do not stop root, but no one can make a folder where a file is.
    blocker = tmp_path / "__pycache__"
    blocker.touch()
    assert run(HOME=str(blocker), XDG_CACHE_HOME=str(blocker)) == ["11", "0"]
    assert not list(tmp_path.rglob("*.nbi"))


def test_many_processes_may_start_at_once_on_an_empty_cache(run, tmp_path):
    (tmp_path / "helper.py").write_text(HELPER.format(1, 11))
    command = [sys.executable, "-B", "toy.py"]
    processes = [subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) for _ in range(4)]
    assert [process.communicate()[0].split()[0] for process in processes] == [b"11"] * 4
    assert run()[0] == "11"


def test_bounds_checking_reaches_into_kernels(tmp_path):
    (tmp_path / "toy.py").write_text(STRAY_INDEX)
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    done = subprocess.run(
        [sys.executable, "toy.py"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert "IndexError" in done.stderr


def test_a_cached_game_starts_without_numbas_compiler():
    first_step = (
        "import sys, grovegym, gymnasium; env = gymnasium.make('grovegym/SlopeRunner-v0'); "
        "env.reset(); env.step(0); print('numba.np.arraymath' in sys.modules)"
    )
    runs = [subprocess.check_output([sys.executable, "-c", first_step]) for _ in range(2)]
    assert runs[-1].split() == [b"False"]
