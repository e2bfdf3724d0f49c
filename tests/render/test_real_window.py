"""The commands in a real window on a private X server, with real key and mouse events."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from threading import Timer

import pytest

from grovegym.replay import Replay
from render.scenes import SHORT_GUARD

pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)

PATIENCE = 120  # s, with a first compile on a busy machine


@pytest.fixture(scope="module")
def display():
    command = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1280x900x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


class Desk:
    def __init__(self, process, environment, title):
        self.process, self.environment = process, environment
        self.window = ""
        while not self.window:
            assert process.poll() is None
            time.sleep(0.1)
            self.window = self.do("search", "--onlyvisible", "--pid", process.pid, check=False)
        self.do("windowfocus", "--sync", self.window)
        assert self.do("getwindowname", self.window) == title

    def do(self, *words, check=True):
        command = ["xdotool", *map(str, words)]
        done = subprocess.run(
            command, env=self.environment, capture_output=True, check=check, timeout=PATIENCE
        )
        return done.stdout.decode().strip()

    def click(self, x, y, button=1):
        self.do("mousemove", "--window", self.window, x, y, "sleep", 0.05, "click", button)

    def result(self):
        return self.process.stdout.readline()


@pytest.fixture
def desk(display, monkeypatch):
    monkeypatch.delenv("SDL_VIDEODRIVER")
    monkeypatch.setenv("SDL_AUDIODRIVER", "none")

    @contextmanager
    def start(title, *arguments):
        environment = os.environ | {"DISPLAY": display}
        environment.pop("WAYLAND_DISPLAY", None)
        command = [sys.executable, "-m", "grovegym_cli", *map(str, arguments)]
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, text=True
        ) as process:
            watchdog = Timer(PATIENCE, process.kill)
            watchdog.start()
            try:
                yield (opened := Desk(process, environment, title))
                opened.do("key", "Escape")
                assert process.wait() == 0
            finally:
                watchdog.cancel()
                process.kill()

    return start


@pytest.mark.parametrize(
    ("game", "title", "right", "jump"),
    [("leaf-leap", "Leaf Leap", "Right", "space"), ("slope-runner", "Slope Runner", "d", "w")],
)
def test_a_platformer_is_won_over_a_wall(desk, level, tmp_path, game, title, right, jump):
    path, record = level("....", ".P#F", "####"), tmp_path / "run.json"
    with desk(title, "play", game, "--level", path, "--record", record) as person:
        person.do("key", "Return", "keydown", right, "sleep", 0.3, "keydown", jump)
        assert "won" in person.result()
        person.do("keyup", right, "keyup", jump)
    replay = Replay.load(record)
    assert "right+jump" in {name for _, name in replay.actions}
    assert replay.play() == replay.result
    scores = json.loads((tmp_path / "data/grovegym/scores.json").read_text())
    assert list(scores["best"].values()) == [replay.result["score"]]


def test_grove_guard_is_won_with_the_mouse_in_a_resized_window(desk, tmp_path):
    record = tmp_path / "run.json"
    arguments = "play", "grove-guard", *SHORT_GUARD, "--set=selling=true", "--record", record
    with desk("Grove Guard", *arguments) as person:
        person.do("windowsize", "--sync", person.window, 600, 280, "sleep", 0.3)

        def click(x, y, button=1):
            person.click(100 + x // 2, y // 2, button)  # half size, between two black bars

        click(400, 300)  # the title screen
        click(650, 240)  # frost
        click(335, 170)
        click(335, 170, button=3)
        click(650, 80)  # dart
        click(85, 170)
        click(650, 400)  # speed
        click(650, 320)  # the wave
        assert "won" in person.result()
    commands = [name for _, name in Replay.load(record).actions if name != "wait"]
    assert commands == ["build frost 6 2", "sell 6 2", "build dart 1 2", "start"]


def test_watch_can_be_paused_and_left(desk):
    with desk("Leaf Leap", "watch", "leaf-leap", "--agent=random", "--json") as viewer:
        viewer.do("key", "space", "r", "Right", "sleep", 0.5)
        viewer.do("key", "Escape")
        assert json.load(viewer.process.stdout)["episodes"][0]["steps"] == 1
