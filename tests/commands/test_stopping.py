"""Long calls can be stopped, and a lost cluster is not a missed target."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from grovegym.engine.compiler.notices import BARS
from grovegym.errors import WorkError
from grovegym_agents import balance
from grovegym_cli import output
from grovegym_cli.output import progress_bar, showing_compiles
from playing import CASES, started

ENDLESS = CASES / "endless-step.toml"  # with these darts, its first wave takes minutes to play
DARTS = [f"build dart {x} {y}" for x in range(50) for y in range(20)]


class Alarm(BaseException):
    pass


@pytest.fixture
def ring_soon():
    """The handler's own exception must come through, as KeyboardInterrupt does."""

    def ring(*_):
        raise Alarm

    before = signal.signal(signal.SIGALRM, ring)
    yield lambda: signal.setitimer(signal.ITIMER_REAL, 0.3)
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, before)


def test_a_signal_stops_a_long_step_and_start_goes_on_with_it(ring_soon):
    env, ticks = started("GroveGuard", rules=ENDLESS), []
    for dart in DARTS:
        env.step(env.parse_action(dart))
    for _ in range(2):
        ring_soon()
        with pytest.raises(Alarm):
            env.step(env.parse_action("start"))
        ticks.append(env.describe()["ticks"])
    assert 0 < ticks[0] < ticks[1]
    assert (env.describe()["wave"], env.describe()["wave_active"]) == (1, True)


def test_a_signal_stops_every_thread_of_a_batch(ring_soon):
    envs = gym.make_vec("grovegym/GroveGuard-v0", 2, rules=ENDLESS, num_threads=2)
    envs.reset(seed=0)
    for dart in DARTS:
        envs.step(np.full(2, envs.parse_action(dart)))
    ring_soon()
    with pytest.raises(Alarm):
        envs.step(np.zeros(2, int))
    assert [each["wave_active"] for each in envs.describe()] == [True, True]


def test_the_labs_threads_stop_with_their_caller(ring_soon):
    setup = balance.Setup.of("grove-guard", rules=[ENDLESS, {"start_gold": 20_000}])
    balance.sweep(balance.Setup.of("grove-guard"), {"start_gold": [0]}, ["pure-spam"])  # compiles

    def ringing(results, total, label):
        ring_soon()
        yield from results

    before = set(threading.enumerate())
    with pytest.raises(Alarm):
        balance.sweep(setup, {"wave_count": [9]}, ["spammer"], lab=balance.Lab(2, ringing))
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
        assert not thread.is_alive()


def test_a_lost_scheduler_is_a_failure_of_the_work(tmp_path, monkeypatch):
    monkeypatch.setattr("grovegym_agents.balance.running.workers.CONNECT_SECONDS", 3)
    file = tmp_path / "scheduler.json"
    line = "scheduler --port 0 --host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
    command = [sys.executable, "-m", "dask", *line.split(), "--scheduler-file", file]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as scheduler:
        try:
            while not (file.exists() and file.read_text().endswith("}")):
                assert scheduler.poll() is None
                time.sleep(0.05)

            def killing(results, total, label):
                threading.Timer(0.5, scheduler.kill).start()
                yield from results

            address = json.loads(Path(file).read_text())["address"]
            with (
                pytest.raises(WorkError, match="cluster failed or was lost"),
                balance.open_lab(cluster=address, progress=killing) as lab,
            ):
                balance.check(balance.read_targets("balanced"), lab=lab)
        finally:
            scheduler.kill()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # of a fork beside threads
def test_a_forked_worker_keeps_away_from_its_parents_bars(monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    output._bars.cache_clear()
    terminal = sys.stderr
    with showing_compiles(), progress_bar("Training", 1):
        assert BARS
        assert sys.stderr is not terminal
        if not (child := os.fork()):
            os._exit(0 if sys.stderr is terminal and not BARS else 1)
        assert os.waitpid(child, 0)[1] == 0
