"""Showing runs: tick by tick, in videos, and under the viewer's keys."""

import json
import tracemalloc

import gymnasium
import imageio_ffmpeg
import numpy as np
import pytest

import grovegym_agents
from grovegym import InputError
from grovegym.display.screen import Input
from grovegym.files.outputs import Output
from grovegym.window.run import Run
from grovegym.window.show import Screening, Show
from grovegym.window.sound import Speaker
from grovegym.window.video import VIDEO, write_video
from render.scenes import IDS, SHORT_GUARD, started


def show_of(name, agent="random", steps=30, speed=1, **options):
    env = started(name, **options)
    return Show(Run(env, grovegym_agents.load(agent, env), agent, 0, steps), speed, overlay=True)


def frame_count(path):
    return imageio_ffmpeg.count_frames_and_secs(path)[0]


@pytest.mark.parametrize("name", IDS)
@pytest.mark.parametrize("shortcuts", [False, True])
def test_each_step_is_shown_to_exactly_where_the_env_ends(name, shortcuts):
    coasts = shortcuts and name.startswith("LeafLeap")  # which leaves other notes in the state
    show, steps = show_of(name, speed=3, shortcuts=shortcuts), 0
    for moment in show.moments(30):
        if moment.ends_step:
            steps += 1
            game, batch = show.run.env.game, show.run.env.batch
            shown, real = game.world(moment.row), batch.world(0)
            assert coasts or shown.state.tobytes() == real.state.tobytes()
            assert game.describe(moment.row.copy()) == game.describe(batch.row(0).copy())
            assert shown.episode.ticks == real.episode.ticks
    assert steps == len(show.run.actions) > 3
    beside, show.overlay = show.draw(moment, 1).picture, False
    plain = show.draw(moment, 1).picture
    assert (beside[:, : plain.shape[1]] == plain).all()  # the overlay covers nothing
    assert beside[:, plain.shape[1] :].std() > 10


def test_a_turn_based_wave_is_fought_before_the_viewers_eyes():
    show = show_of("GroveGuard", "mixed", steps=3)
    worlds = [show.run.env.game.world(moment.row) for moment in show.moments(30)]
    assert np.diff([world.episode.ticks for world in worlds]).max() == 2
    assert {int(world.state.kills) for world in worlds} == set(range(9))


def test_the_campaign_holds_a_banner_over_the_cleared_level():
    rules = {"campaign_levels": 2, "base_length": 30, "length_per_level": 0}
    show = show_of("LeafLeapCampaign", "scripted", steps=999, rules=rules)
    banners = [
        (moment.banner.title, int(show.run.env.game.world(moment.row).state.number))
        for moment in show.moments(30)
        if moment.banner
    ]
    assert banners == [("Level 1 clear", 1), ("Every level clear", 2)]


class ScriptedWindow:
    """Presses a key or none in each frame, and notes the ticks that were on show."""

    visible, scale = True, 0.25

    def __init__(self, keys):
        self.keys, self.ticks = iter([*keys, "escape"]), []

    def inputs(self):
        return [Input(next(self.keys))]

    def show(self, picture):
        self.ticks.append(int(self.game.world(self.screening._moment.row).episode.ticks))

    def wait(self):
        return 1 / 60


def ticks_shown(*keys):
    show, window = show_of("LeafLeap", steps=999), ScriptedWindow(keys)
    window.game, window.screening = show.run.env.game, Screening(show, window, Speaker(True))
    assert window.screening.play() is False
    return window.ticks


def test_the_viewer_can_pause_step_and_restart():
    idle = [""] * 30
    assert set(ticks_shown("space", *idle)) == {0}
    assert ticks_shown("space", "right", *idle, "right", *idle)[-1] == 16
    assert ticks_shown("space", ".", ".", ".", *idle)[-1] == 6
    before, after = ticks_shown(*idle, "r")[-2:]
    assert before > after == 0


def test_the_speed_keys_double_and_halve():
    def rate(*keys):
        ticks = ticks_shown(*keys, *[""] * 60)
        return (ticks[-1] - ticks[-31]) / 30

    assert [rate(), rate("up"), rate("down")] == pytest.approx([2, 4, 1], rel=0.1)


@pytest.mark.parametrize("name", ["run.mp4", "with space/RUN.GIF"])
def test_watch_writes_a_video_with_no_display(cli, tmp_path, monkeypatch, name):
    monkeypatch.delenv("SDL_VIDEODRIVER")
    path = tmp_path / name
    clip = "--start=0.5", "--seconds=1", "--fps=10", "--scale=0.33"
    status, out, _ = cli(
        "watch", "grove-guard", *SHORT_GUARD, "--agent=mixed", "--video", path, *clip, "--json"
    )
    assert (status, json.loads(out)["episodes"][0]["status"]) == (0, "won")
    assert frame_count(path) == 10
    assert [file.name for file in path.parent.iterdir()] == [path.name]


def test_a_video_lasts_as_long_as_the_run_and_is_never_held_in_memory(tmp_path):
    show = show_of("LeafLeap", steps=90)
    show.draw(next(show.moments(30)), 0.5)
    tracemalloc.start()
    write_video(Output(tmp_path / "run.mp4", VIDEO), show.frames(30, scale=0.5), 30)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert frame_count(tmp_path / "run.mp4") == (0.3 + 6 + 2.5) * 30
    assert peak < 20 * 400 * 224 * 3


def test_a_failed_video_leaves_the_earlier_one(tmp_path):
    def frames():
        yield np.zeros((8, 8, 3), np.uint8)
        raise InputError("the agent broke")

    path = tmp_path / "run.mp4"
    path.write_text("earlier")
    with pytest.raises(InputError, match="the agent broke"):
        write_video(Output(path, VIDEO, force=True), frames(), 30)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["watch"], "no display to open a window on; write a video instead, with --video"),
        (["play"], "no display"),
        (["watch", "--video=run.avi"], "ends in .mp4 or .gif"),
        (["watch", "--seconds=3"], "need --video"),
        (["watch", "--record=."], "it is a folder"),
    ],
)
def test_mistakes_are_explained_in_one_line(cli, monkeypatch, arguments, message):
    for name in ("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("sys.platform", "linux")
    status, out, error = cli(*arguments, "leaf-leap", *["--agent=random"] * ("watch" in arguments))
    assert (status, out) == (2, "")
    assert message in error.splitlines()[-1]


def test_gymnasiums_and_sb3s_recorders_work(tmp_path):
    from stable_baselines3.common.vec_env import VecVideoRecorder

    single = gymnasium.make("grovegym/LeafLeap-v0", render_mode="rgb_array")
    batch = grovegym_agents.make_vec_env("grovegym/LeafLeap-v0", 2, render_mode="rgb_array")
    recorders = {
        gymnasium.wrappers.RecordVideo(single, str(tmp_path / "gym"), lambda _: True): 2,
        VecVideoRecorder(batch, str(tmp_path / "sb3"), lambda step: step == 0): np.array([2, 2]),
    }
    for recorder, action in recorders.items():
        recorder.reset()
        for _ in range(5):
            recorder.step(action)
        recorder.close()
    # Of the six frames, moviepy may round the last away.
    assert [frame_count(path) in (5, 6) for path in tmp_path.glob("*/*.mp4")] == [True, True]
