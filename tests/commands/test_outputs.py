"""Every file that a user names is written in one way, which never loses another."""

import io
import json
import os
import stat
from xml.etree import ElementTree

import png
import pytest
from PIL import Image, ImageSequence

from grovegym.errors import InputError
from grovegym_agents.balance import read_targets, tune

SWEEP = "balance sweep grove-guard --vary start_gold=150,151 --agent mixed"
FILM = "watch slope-runner --agent random --max-steps 9 --scale 0.25 --seconds 0.3"
TARGETS = """game = "grove-guard"
tune = {start_gold = [150, 160]}
[[target]]
result = "wins"
"""
WRITERS = {
    "rows.csv": f"{SWEEP} --csv",
    **{f"chart.{kind}": f"{SWEEP} --chart" for kind in ("html", "png", "svg", "pdf")},
    "run.gif": f"{FILM} --video",
    "run.mp4": f"{FILM} --video",
    "run.json": f"{FILM} --video film.gif --record",
    "level.png": "level slope-runner --out",
    "level.txt": "level slope-runner --out",
    "level.tmx": "level slope-runner --out",
    "tuned.toml": "balance tune targets.toml --out",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "targets.toml").write_text(TARGETS + 'player = "mixed"')
    return tmp_path


@pytest.mark.parametrize("name", WRITERS)
def test_only_an_earlier_output_is_replaced_without_force(grovegym, folder, name):
    line, file = f"{WRITERS[name]} {name}", folder / name
    file.write_text("mine")
    assert "--force" in grovegym(line, status=2)
    assert file.read_text() == "mine"
    grovegym(f"{line} --force")
    assert file.read_bytes() != b"mine"
    grovegym(line)
    assert [each.name for each in folder.glob(".*")] == []


def test_sealed_files_still_open(grovegym, folder):
    for name in "level.png", "chart.svg":
        grovegym(f"{WRITERS[name]} {name}")
    assert list(png.Reader(bytes=(folder / "level.png").read_bytes()).chunks())[-1][0] == b"IEND"
    assert ElementTree.parse("chart.svg").getroot().tag.endswith("svg")
    grovegym(f"{WRITERS['tuned.toml']} tuned.toml")
    assert "start_gold" in grovegym("rules grove-guard --rules tuned.toml")


def test_another_kind_of_ours_is_kept(grovegym):
    grovegym("level slope-runner --out level.png")
    grovegym("level slope-runner --seed 1 --out level.png")
    assert "not a chart" in grovegym(f"{SWEEP} --chart level.png", status=2)


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("tuned.toml", lambda text: b"start_lives = 3\n" + text),
        ("tuned.toml", lambda text: text + b"start_lives = 3\n"),
        ("level.txt", lambda text: text.replace(b".", b"#", 1)),
        ("rows.csv", lambda text: text + b"my notes\n"),
        ("rows.csv", lambda text: text.replace(b"\n", b",my notes\r\n")),
    ],
)
def test_an_edited_output_is_kept(grovegym, folder, name, edit):
    grovegym(line := f"{WRITERS[name]} {name}")
    (folder / name).write_bytes(edited := edit((folder / name).read_bytes()))
    grovegym(line, status=2)
    assert (folder / name).read_bytes() == edited


@pytest.mark.parametrize(
    "name", ["map.toml", "order.txt", "targets.toml", "alias.toml", "hard.toml"]
)
def test_tune_never_replaces_what_it_reads(grovegym, folder, name):
    (folder / "targets.toml").write_text(TARGETS + 'level = "map.toml"\nplayer = "order.txt"')
    (folder / "map.toml").write_text("path = [[0, 0], [9, 0]]")
    (folder / "order.txt").write_text("build dart 1 1")
    (folder / "alias.toml").symlink_to("map.toml")
    (folder / "hard.toml").hardlink_to("map.toml")
    before = (folder / name).read_bytes()
    assert "reads this" in grovegym("balance tune targets.toml --force --out", name, status=2)
    with pytest.raises(InputError, match="reads this"):
        tune(read_targets("targets.toml"), out=name, force=True)
    assert (folder / name).read_bytes() == before


@pytest.mark.parametrize("name", ["map.tmx", "map.tmj"])
def test_a_map_and_its_image_are_inputs(grovegym, folder, name):
    grovegym(f"level leaf-leap --out {name}")
    for out in name, "grovegym-tiles.png":
        before = (folder / out).read_bytes()
        error = grovegym(f"level leaf-leap --level {name} --force --out {out}", status=2)
        assert "reads this" in error
        assert (folder / out).read_bytes() == before


def test_eval_checks_its_folder_before_it_plays(grovegym, folder):
    line = "eval slope-runner --agent random --max-steps 5 --episodes 3 --record runs"
    (folder / "runs").mkdir()
    (folder / "runs" / "2-truncated.json").write_text('{"format": 1, "actions": "mine"}')
    assert "2-truncated.json exists" in grovegym(line, status=2)
    assert len(list(folder.glob("runs/*"))) == 1
    grovegym(f"{line} --force")
    grovegym(line)
    assert json.loads((folder / "runs" / "2-truncated.json").read_text())["seed"] == 2


def test_a_link_is_written_through_and_permissions_stay(grovegym, folder):
    (target := folder / "private").touch(0o600)
    (folder / "rows.csv").symlink_to(target)
    grovegym(f"{SWEEP} --csv rows.csv")
    assert (folder / "rows.csv").is_symlink()
    assert target.read_text().startswith("format,")
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (os.mkdir, "a folder"),
        (os.mkfifo, "not a regular file"),
        (lambda path: path.touch(0o444), "read-only"),
    ],
)
def test_what_cannot_be_replaced_is_named(grovegym, folder, make, cause):
    make(folder / "rows.csv")
    assert cause in grovegym(f"{SWEEP} --force --csv rows.csv", status=2)


def test_a_tilde_is_the_home_folder(grovegym, folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder / "home"))
    grovegym("eval slope-runner --agent random --max-steps 5 --episodes 1 --record=~/r")
    assert (folder / "home" / "r" / "0-truncated.json").exists()
    assert not (folder / "~").exists()


def test_a_fast_gif_has_frames_that_browsers_keep(grovegym, folder):
    grovegym(f"{FILM} --fps 60 --video run.gif")
    with Image.open(io.BytesIO((folder / "run.gif").read_bytes())) as gif:
        lengths = [frame.info["duration"] for frame in ImageSequence.Iterator(gif)]
    assert min(lengths) >= 20
    assert sum(lengths) == 300


@pytest.mark.parametrize("program", ["/nowhere/ffmpeg", "/bin/true"])
def test_a_bad_ffmpeg_is_not_blamed_on_the_file(grovegym, monkeypatch, program):
    monkeypatch.setenv("IMAGEIO_FFMPEG_EXE", program)
    error = grovegym(f"{FILM} --video run.mp4", status=2)
    assert program in error
    assert "run.mp4" not in error


def test_a_replay_never_replaces_another_kind_of_file(grovegym, tmp_path):
    level, video = tmp_path / "level.json", tmp_path / "run.gif"
    grovegym("level slope-runner --out", level)
    before = level.read_bytes()
    assert "not a replay" in grovegym(
        "watch slope-runner --video", video, "--record", level, status=2
    )
    assert "two outputs" in grovegym(
        "watch slope-runner --video", video, "--record", video, status=2
    )
    assert level.read_bytes() == before
