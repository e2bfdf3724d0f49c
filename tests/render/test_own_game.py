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
from grovegym.render.controls import Controls, Input
from grovegym.render.pen import Area
from grovegym.render.shapes import rect
from grovegym.render.view import View
from grovegym.window.play import Session
from grovegym.window.sound import Speaker
from render.scenes import where


@kernel
def draw(world, canvas):
    rect(canvas, world.state.hero.x, 0, 20, 80, 0x123456)


class Plain(SlopeRunner):
    kernels = dataclasses.replace(SlopeRunner.kernels, name="plain")
    drawing = Drawing(draw, (160, 80))


class OwnControls(Controls):
    def handle(self, given, world):
        pass

    def action(self, held, world):
        return 1


class OwnView(View):
    def draw_hud(self, pen, world):
        pen.panel(Area(100, 0, 20, 10), 0xABCDEF)

    def controls(self):
        return OwnControls()


class Unseen(SlopeRunner):
    drawing = None


@pytest.fixture
def plain(monkeypatch):
    entry = registry.Entry("plain", "test/Plain-v0", f"{__name__}:Plain", 1000)
    monkeypatch.setitem(registry.GAMES, entry.name, entry)
    return entry


def test_it_gets_videos_and_replays(cli, plain, tmp_path):
    video, replay = tmp_path / "run.mp4", tmp_path / "run.json"
    watch = "watch", "plain", "--agent=random", "--max-steps=5", "--overlay"
    assert cli(*watch, "--video", video, "--record", replay)[0] == 0
    assert imageio_ffmpeg.count_frames_and_secs(video)[0] > 20
    assert cli("replay", replay)[0] == 0


def played(game, *keys):
    """The session, after these keys have been held for a moment, and its actions."""
    games = []
    session = Session(game, {}, 0, Speaker(True), lambda env, seed, actions: games.append(actions))
    session.handle(Input("return"))
    session.pass_time(0.05, set(keys))
    picture = session.picture(1)
    session.handle(Input("r"))
    return picture, {session.env.game.action_names[action] for action in games[0]}


@pytest.mark.parametrize(
    ("keys", "action"), [((), "none"), (("a",), "left"), (("right", "space"), "right+jump")]
)
def test_it_gets_keys_from_the_names_of_its_actions(plain, keys, action):
    assert played("plain", *keys)[1] == {action}


def test_a_view_and_controls_in_python_are_obeyed(plain, monkeypatch):
    monkeypatch.setattr(Plain, "drawing", Drawing(draw, (160, 80), view=f"{__name__}:OwnView"))
    picture, actions = played("plain")
    assert (len(where(picture, 0xABCDEF)), actions) == (200, {"left"})


def test_it_gets_pixels_with_black_bars(plain):
    picture = GameEnv(plain.entry_point, obs_type="pixels").reset(seed=0)[0]
    assert np.ptp(where(picture, 0x123456), axis=0).tolist() == [7, 31]
    assert len(where(picture, 0)) == 64 * 64 - 8 * 32


def test_without_a_drawing_the_message_says_what_to_add():
    with pytest.raises(InputError, match="give its class a `drawing`"):
        GameEnv(f"{__name__}:Unseen", obs_type="pixels")
