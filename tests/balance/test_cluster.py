"""Workers that join late, that have other code, or whose work is called off."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import psutil
import pytest
from distributed import Client

import grovegym
from grovegym import InputError
from grovegym_agents.balance import Setup, open_lab, sweep
from grovegym_agents.balance.running.workers import Task

LOCAL = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
AGENT = """
from helper import KEY
class Mine:
    def __init__(self, env): pass
    def act(self, observation): return KEY
"""
GRID = {"hp_growth": [1.3, 1.5, 1.7, 1.9], "start_gold": [100, 150]}


def wait_for(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def running(*arguments, **more):
    command = [sys.executable, "-m", *map(str, arguments)]
    # A shell's background job ignores Ctrl-C, and would pass that on.
    more["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, **{"stderr": subprocess.DEVNULL} | more) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    file = tmp_path_factory.mktemp("scheduler") / "address.json"
    with running("dask", "scheduler", "--port=0", *LOCAL.split(), "--scheduler-file", file):
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        yield json.loads(file.read_text())["address"]


@pytest.fixture
def add_worker(address):
    def add(threads=1, **more):
        line = f"dask worker {address} --no-nanny --nthreads {threads} --local-directory . {LOCAL}"
        stack.enter_context(running(*line.split(), **more))

    with ExitStack() as stack:
        yield add
    with Client(address, set_as_default=False) as client:
        wait_for(lambda: not client.nthreads())


def test_a_worker_that_joins_later_gets_work_for_all_its_threads(address, add_worker, monkeypatch):
    def meet(number, count):
        """Returns once that many tasks are running together."""
        Path(f"task-{number}").touch()
        for _ in range(2400):
            if len(list(Path().glob("task-*"))) == count:
                return number
            time.sleep(0.05)

    monkeypatch.setattr("grovegym_agents.balance.running.workers.usable_cores", lambda: 1)
    with open_lab(cluster=address) as lab:
        add_worker(threads=6)
        results = lab.run((Task(meet, (number, 6)) for number in range(6)), 6, "Meeting")
        assert list(results) == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("is_edited", [True, False])
def test_a_worker_with_another_grovegym_is_refused(address, add_worker, is_edited):
    ignored = shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(Path(grovegym.__file__).parent, Path("other/grovegym"), ignore=ignored)
    (copy / ".DS_Store").write_text("litter")
    source = copy / "errors.py"
    source.write_bytes(source.read_bytes().replace(b"\n", b"\r\n") + b"#" * is_edited)
    paths = [str(Path("other").resolve()), os.environ.get("PYTHONPATH", "")]
    with open_lab(cluster=address, journal=Path("journal")) as lab:
        add_worker(env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)})
        results = lab.run([Task(abs, (-3,))], 1, "Asking")
        if is_edited:
            with pytest.raises(InputError, match=r"127.0.0.1:\d+ has another version of grovegym;"):
                list(results)
        else:
            assert list(results) == [3]
    with closing(sqlite3.connect("journal")) as journal:
        assert len(journal.execute("SELECT * FROM results").fetchall()) == (0 if is_edited else 1)


def test_a_worker_whose_grovegym_cannot_load_a_task_is_refused_and_lives(address, add_worker):
    Path("old/grovegym_agents").mkdir(parents=True)
    Path("old/grovegym_agents/__init__.py").touch()
    add_worker(env=os.environ | {"PYTHONPATH": str(Path("old").resolve())})
    for _ in range(2):
        with open_lab(cluster=address) as lab, pytest.raises(InputError, match="another grovegym"):
            list(lab.run([Task(abs, (-3,))], 1, "Asking"))


def test_a_worker_that_imported_an_agent_before_an_edit_is_refused(
    address, add_worker, monkeypatch
):
    monkeypatch.setattr("sys.path", [*sys.path])
    Path("mine.py").write_text(AGENT)
    Path("helper.py").write_text("KEY = 2")
    Path("flat.txt").write_text("P..\n###")
    setup = Setup.of("slope-runner", level="flat.txt")

    def win_rate():
        with open_lab(cluster=address) as lab:
            return sweep(setup, {"gravity": [400]}, ["mine.py:Mine"], 1, lab=lab).rows[0][
                "win_rate"
            ]

    add_worker()
    try:
        assert win_rate() == 1
        Path("helper.py").write_text("KEY = 1")
        with pytest.raises(InputError, match=r"has another version of .*helper\.py"):
            win_rate()
    finally:
        sys.modules.pop("helper", None)


@pytest.mark.skipif(sys.platform == "win32", reason="it sends signals")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_stopping_train_stops_its_runs_on_the_cluster(address, add_worker, grovegym, how):
    import psutil

    def trainers():
        children = psutil.Process().children(recursive=True)
        return [c for c in children if c.status() != "zombie" and "one_run" in str(c.cmdline())]

    settings = "n_envs=8 n_steps=8 batch_size=32 checkpoint_every=128 eval_episodes=2 trainer=stock"
    line = f"train slope-runner --seeds 0-1 --out runs --steps {10**9} --cluster {address}"
    add_worker()  # so the second run waits for its turn
    flags = (f"--param={each}" for each in settings.split())
    with running("grovegym_cli", *line.split(), *flags, stderr=subprocess.PIPE) as command:
        wait_for(lambda: list(Path().glob("runs/*/progress.json")) or command.poll())
        (trainer,) = trainers()
        command.send_signal(getattr(signal, how))
        said = command.communicate(timeout=120)[1]
    if how == "SIGINT":
        assert (command.returncode, b"Stopped." in said, b"Traceback" in said) == (130, True, False)
    else:
        trainer.wait(120)
    resumed = grovegym(
        "train slope-runner --seeds 0-1 --out runs --resume --steps 64 --workers 1 --json"
    )
    assert [run["seed"] for run in resumed["runs"]] == [0, 1]
    assert not trainers()


@pytest.fixture
def short():
    return Setup.of("grove-guard", rules={"wave_count": 5}, level="random")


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
