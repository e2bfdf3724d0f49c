import json
import sqlite3
import subprocess
import sys
import time
import tracemalloc
from contextlib import ExitStack, closing
from pathlib import Path

import psutil
import pytest

from grovegym import InputError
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


def test_a_cluster_gives_the_same_rows_though_a_worker_is_killed(short):
    local = (
        "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0 --scheduler-file s.json"
    )
    with ExitStack() as stack:

        def start(line):
            command = [sys.executable, "-m", "dask", *line.split(), *local.split()]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        def listening(process):
            sockets = psutil.Process(process.pid).net_connections()
            return [each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN]

        def killing_one(results, total, label):
            for number, result in enumerate(results):
                if number == 4:
                    workers[0].kill()
                yield result

        expected = sweep(short, GRID, ["novice"], 200).rows
        scheduler = start("scheduler --port 0")
        workers = [start("worker --no-nanny --nthreads 1 --local-directory .") for _ in range(2)]
        wait_for(lambda: Path("s.json").exists() and Path("s.json").read_text().endswith("}"))
        address = json.loads(Path("s.json").read_text())["address"]
        from distributed import Client

        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            assert {ip for each in [scheduler, *workers] for ip in listening(each)} == {"127.0.0.1"}
            with open_lab(cluster=address, progress=killing_one) as lab:
                assert sweep(short, GRID, ["novice"], 200, lab=lab).rows == expected
            assert workers[0].wait(10)
            done = client.run(lambda dask_worker: dask_worker.state.executed_count)
            assert len(done) == 1
            assert sum(done.values()) > 16
