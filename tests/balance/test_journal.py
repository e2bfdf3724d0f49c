"""A journal that cannot be written just now is not damaged, and loses nothing."""

import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from grovegym import InputError
from grovegym_agents.balance.running.journal import Journal

PATH = Path("journal.sqlite")


@pytest.fixture(autouse=True)
def _another_runs_result(_scratch_folders, monkeypatch):
    monkeypatch.setattr("grovegym_agents.balance.running.journal.LOCK_SECONDS", 0.01)
    with closing(Journal(PATH)) as journal:
        journal.put("theirs", "1")


def saved(*tasks):
    with closing(Journal(PATH)) as journal:
        return [journal.get(task) for task in tasks]


@contextmanager
def locked(how):
    with closing(sqlite3.connect(PATH, isolation_level=None)) as other:
        other.execute(f"BEGIN {how}")
        other.execute("SELECT * FROM results").fetchall()
        yield


@pytest.mark.parametrize("how", ["DEFERRED", "IMMEDIATE", "EXCLUSIVE"])
def test_a_lock_during_a_run_costs_only_what_was_finished_meanwhile(how, caplog):
    with closing(Journal(PATH, is_cache=True)) as journal:
        with locked(how):
            journal.put("during", "2")
            journal.get("theirs")
            journal.forget_this_run()
        journal.put("after", "3")
    assert saved("theirs", "during", "after") == ["1", None, "3"]
    assert caplog.text.count("database is locked") == 1


@pytest.mark.parametrize("how", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_lock_at_the_start_leaves_the_file_alone(how):
    with locked(how):
        with closing(Journal(PATH, is_cache=True)) as journal:
            journal.put("mine", "2")
            assert journal.get("mine") == "2"
        with pytest.raises(InputError, match="database is locked"):
            Journal(PATH)
    assert saved("theirs") == ["1"]


def test_a_full_disk_keeps_what_was_saved_and_still_reads_it(caplog):
    with closing(Journal(PATH, is_cache=True)) as journal:
        journal._database.execute("PRAGMA max_page_count = 1")  # no more than it has
        journal.put("large", "2" * 100_000)
        assert journal.get("theirs") == "1"
    assert saved("theirs", "large") == ["1", None]
    assert "disk is full" in caplog.text


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size")
@pytest.mark.parametrize("limit", [0, 5000, 20_000])
def test_a_write_that_the_system_refuses_keeps_what_was_saved(limit):
    program = f"""
import pathlib, resource
from grovegym_agents.balance.running.journal import Journal
resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))
journal = Journal(pathlib.Path("{PATH}"), is_cache=True)
for task in "ab":
    journal.put(task, "2" * 100_000)
"""
    done = subprocess.run([sys.executable, "-Bc", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("cannot be written")) == (0, 1)
    assert saved("theirs", "a") == ["1", None]


def test_damage_during_a_run_starts_a_new_journal():
    with closing(Journal(PATH, is_cache=True)) as journal:
        PATH.write_bytes(b"?" * PATH.stat().st_size)
        journal.put("first", "2")
        journal.put("second", "3")
    assert saved("theirs", "second") == [None, "3"]
