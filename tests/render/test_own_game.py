"""A game that provides nothing for drawing but a kernel."""

import dataclasses

import imageio_ffmpeg
import numpy as np
import pytest

from grovegym import InputError, registry
from grovegym.engine.jit import kernel
from grovegym.env import GameEnv
from grovegym.games.slope_runner.game import SlopeRunner
from grovegym.render import Drawing
from grovegym.render.shapes import rect
from render.scenes import where


@kernel
def draw(world, canvas):
    rect(canvas, world.state.hero.x, 0, 20, 80, 0x123456)


class Plain(SlopeRunner):
    kernels = dataclasses.replace(SlopeRunner.kernels, name="plain")
    drawing = Drawing(draw, (160, 80))


class Unseen(SlopeRunner):
    drawing = None


@pytest.fixture
def plain(monkeypatch):
    entry = registry.Entry("plain", "test/Plain-v0", f"{__name__}:Plain", 1000)
    monkeypatch.setitem(registry.GAMES, entry.name, entry)
    return entry


def test_it_gets_videos_and_replays_but_not_keys(cli, plain, tmp_path):
    video, replay = tmp_path / "run.mp4", tmp_path / "run.json"
    watch = "watch", "plain", "--agent=random", "--max-steps=5", "--overlay"
    assert cli(*watch, "--video", video, "--record", replay)[0] == 0
    assert imageio_ffmpeg.count_frames_and_secs(video)[0] > 20
    assert cli("replay", replay)[0] == 0
    assert "has no keys" in cli("play", "plain")[2]


def test_it_gets_pixels_with_black_bars(plain):
    picture = GameEnv(plain.entry_point, obs_type="pixels").reset(seed=0)[0]
    assert np.ptp(where(picture, 0x123456), axis=0).tolist() == [7, 31]
    assert len(where(picture, 0)) == 64 * 64 - 8 * 32


def test_without_a_drawing_the_message_says_what_to_add():
    with pytest.raises(InputError, match="give its class a `drawing`"):
        GameEnv(f"{__name__}:Unseen", obs_type="pixels")
