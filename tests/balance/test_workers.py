"""Results do not depend on the workers, and outlive a kill."""

import sqlite3
import subprocess
import sys
import time
import tracemalloc
from contextlib import closing
from pathlib import Path

import pytest

from grovegym_agents.balance import Lab, Setup, open_lab, sweep

GRID = {"hp_growth": [1.3, 1.5, 1.7, 1.9], "start_gold": [100, 150]}


@pytest.fixture
def short():
    return Setup.of("grove-guard", rules={"wave_count": 5}, level="random")


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_results_do_not_depend_on_the_workers_or_the_order(short):
    alone = sweep(short, GRID, ["novice", "expert"], 60, lab=Lab(1)).rows
    assert sweep(short, GRID, ["novice", "expert"], 60, lab=Lab(5)).rows == alone
    backwards = {key: values[::-1] for key, values in GRID.items()}
    assert sweep(short, backwards, ["expert", "novice"], 60).rows == alone[::-1]
    assert len({row["win_rate"] for row in alone}) > 4


def test_a_killed_run_resumes_with_nothing_lost_or_counted_twice(grovegym, capsys):
    line = "balance sweep grove-guard --vary hp_growth=1.3:1.4:8 --agent novice --episodes 150"

    def saved():
        if not Path("run.sqlite").exists():
            return 0
        with closing(sqlite3.connect("run.sqlite", timeout=60)) as journal:
            tables = journal.execute("SELECT name FROM sqlite_master").fetchall()
            return len(tables) and journal.execute("SELECT count(*) FROM results").fetchone()[0]

    arguments = [*line.split(), "--journal", "run.sqlite", "--workers", "1"]
    with subprocess.Popen([sys.executable, "-m", "grovegym_cli", *arguments]) as run:
        try:
            wait_for(lambda: saved() >= 3)
        finally:
            run.kill()
    before = saved()
    assert before < 24

    grid = {"hp_growth": [float(f"{1.3 + n / 70:.6g}") for n in range(8)]}
    with open_lab(journal=Path("run.sqlite")) as lab:
        resumed = sweep(Setup.of("grove-guard"), grid, ["novice"], 150, lab=lab)
        assert lab.journal.resumed == before
    assert saved() == 24
    assert resumed.rows == grovegym(f"{line} --json")["rows"]


def test_memory_stays_flat_at_ten_times_the_size():
    def peak(episodes):
        tracemalloc.start()
        try:
            sweep(Setup.of("slope-runner"), {"gravity": [400]}, ["hopper"], episodes, lab=Lab(1))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    sweep(Setup.of("slope-runner"), {"gravity": [400]}, ["hopper"], 1)  # loads the kernels
    assert peak(4000) < 1.5 * peak(400)
