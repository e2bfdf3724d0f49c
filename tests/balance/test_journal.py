"""A journal that cannot be written just now is not damaged, and loses nothing."""

import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from grovegym import InputError
from grovegym_agents import balance
from grovegym_agents.balance import Setup, open_lab, sweep
from grovegym_agents.balance.running.journal import Journal
from grovegym_agents.registry import pretrained_folders

PATH = Path("journal.sqlite")
SWEEP = "balance sweep grove-guard --vary start_gold=100:160:30 --agent novice --episodes 2 --json"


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


def test_the_journal_never_answers_for_an_edited_file():
    Path("plan.txt").write_text("build dart 5 2")
    rules = Path("rules.toml")
    rules.write_text("wave_count = 1")

    def lives():
        with open_lab(journal=Path("run.sqlite")) as lab:
            setup = Setup.of("grove-guard", rules=rules)
            return sweep(setup, {"start_gold": [50]}, ["plan.txt"], lab=lab).rows[0]["mean_lives"]

    defended = lives()
    Path("plan.txt").write_text("")
    assert lives() == 12 < defended
    rules.write_text("wave_count = 1\nstart_lives = 30")
    assert lives() == 22


@pytest.mark.parametrize("is_database", [False, True])
def test_somebody_elses_file_is_not_taken_for_a_journal(is_database):
    path = Path("notes")
    if is_database:
        with closing(sqlite3.connect(path)) as database:
            database.execute("CREATE TABLE mine (x)")
    else:
        path.write_text("my notes\n" * 50)
    before = path.read_bytes()
    with pytest.raises(InputError, match="journal"), open_lab(journal=path):
        pass
    assert path.read_bytes() == before


def test_files_that_change_or_go_during_a_run_change_nothing():
    level, order = Path("level.txt"), Path("order.txt")

    def spoiling(results, total, label):
        for result in results:
            level.write_text("P..\n#..")
            order.unlink(missing_ok=True)
            yield result

    lab = balance.Lab(1, spoiling)
    level.write_text("P..\n###")
    setup = balance.Setup.of("slope-runner", level=level)
    rows = balance.sweep(setup, {"gravity": range(400, 450)}, ["hold-right"], lab=lab).rows
    assert {row["win_rate"] for row in rows} == {1}
    assert setup.with_options(frame_skip=2).make_env().game.level.tiles[1].all()
    order.write_text("build dart 5 2")
    setup = balance.Setup.of("grove-guard", rules={"wave_count": 1})
    rows = balance.sweep(setup, {"start_gold": range(50, 100)}, [order], lab=lab).rows
    assert {row["mean_lives"] for row in rows} == {rows[0]["mean_lives"]} != {12}


def test_a_policy_is_played_again_once_its_description_changes():
    setup = balance.Setup.of("slope-runner")
    [shipped] = pretrained_folders(type(setup.make_env().game))
    Path("run/.ipynb_checkpoints").mkdir(parents=True)
    Path("run/last.safetensors").write_bytes((shipped / "best.safetensors").read_bytes())
    Path("run/best.safetensors").symlink_to("last.safetensors")

    def resumed(agent, more=""):
        Path("run/policy.json").write_text((shipped / "policy.json").read_text() + more)
        with balance.open_lab(journal=Path("journal")) as lab:
            balance.sweep(setup, {"gravity": [400]}, [agent], 1, lab=lab)
            return lab.journal.resumed

    for agent in ("run/last.safetensors", "run"):
        assert [resumed(agent), resumed(agent), resumed(agent, " ")] == [0, 1, 0]


def test_an_agent_is_played_again_once_a_helper_of_its_code_changes():
    Path("mine.py").write_text(
        "from grovegym_agents import Agent\nfrom helper import KEY\n"
        "class Mine(Agent):\n    def act(self, observation): return KEY"
    )
    program = """
from grovegym_agents import balance, register_agent
register_agent("grovegym.game:Game", "mine", "mine:Mine")
setup = balance.Setup.of("slope-runner", level="flat.txt")
with balance.open_lab(journal="journal") as lab:
    print(balance.sweep(setup, {"gravity": [400]}, ["mine"], lab=lab).rows[0]["win_rate"])
"""
    Path("flat.txt").write_text("P..\n###")
    rates = []
    for key in (2, 1):
        Path("helper.py").write_text(f"KEY = {key}")
        rates.append(float(subprocess.check_output([sys.executable, "-Bc", program])))
    assert rates == [1, 0]


@pytest.mark.parametrize("damaged", [slice(0, 100), slice(4096, 8192), slice(-4096, -4000)])
def test_damage_to_a_journal(grovegym, damaged):
    expected = grovegym(f"{SWEEP} --journal mine")["rows"]
    data = bytearray(Path("mine").read_bytes())
    data[damaged] = bytes(len(data[damaged]))
    usual = Path("cache/grovegym/balance-1.sqlite")
    usual.parent.mkdir(parents=True)
    usual.write_bytes(data)
    assert grovegym(SWEEP)["rows"] == expected
    Path("mine").write_bytes(data)
    with pytest.raises(InputError, match=r"^mine: "), balance.open_lab(journal=Path("mine")):
        pass
    assert Path("mine").read_bytes() == data


def test_an_altered_result_in_a_journal_is_played_again(grovegym):
    expected = grovegym(f"{SWEEP} --journal mine")["rows"]
    with closing(sqlite3.connect("mine")) as journal, journal:
        journal.execute("UPDATE results SET result = replace(result, '10.0', '11.0')")
    assert grovegym(f"{SWEEP} --journal mine")["rows"] == expected
