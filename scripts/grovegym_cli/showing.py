"""What `watch`, `replay` and `play` share: their options, and showing runs."""

import math
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grovegym.errors import InputError

if TYPE_CHECKING:
    from grovegym.window.run import Run


def _finite(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter("expected a number")
    return value


def _number(text: str, low: float, high: float | None = None) -> Any:
    return typer.Option(help=text, min=low, max=high, callback=_finite)


Video = Annotated[Path | None, typer.Option(help="Write an .mp4 or .gif; it needs no display.")]
Speed = Annotated[float, _number("Times the game's own speed.", 0.0625, 64)]
Overlay = Annotated[
    bool | None,
    typer.Option(help="Show the action, reward and observation. Default: in watch's window."),
]
Scale = Annotated[float, _number("Of the window or the video.", 0.25, 4)]
FrameRate = Annotated[int, typer.Option("--fps", min=1, max=60, help="Of the video.")]
Start = Annotated[float, _number("Leave out the video's first seconds.", 0, 1e9)]
Seconds = Annotated[float | None, _number("Cut the video to this length.", 0.1)]
Mute = Annotated[bool, typer.Option("--mute", help="No sound.")]
Record = Annotated[Path | None, typer.Option(help="Save a replay; further ones get -2, -3...")]


@dataclass(frozen=True)
class Screen:
    video: Path | None
    speed: float
    overlay: bool | None
    scale: float
    frame_rate: int
    start: float
    seconds: float | None
    mute: bool

    def check(self) -> None:
        """Fails before the work, if showing is going to."""
        if self.video:
            from grovegym.window.video import check_video_path

            check_video_path(self.video)
            check_writable(self.video)
        elif self.start or self.seconds:
            raise InputError("--start and --seconds cut a video, so they need --video")
        else:
            from grovegym.display.screen import require_display

            require_display("write a video instead, with --video run.mp4 or --video run.gif")

    def show(self, runs: Iterable["Run"]) -> Iterator["Run"]:
        """Yields each run once it has been shown. In a window, the viewer may leave one early."""
        return self._film(runs, self.video) if self.video else self._project(runs)

    def _film(self, runs: Iterable["Run"], path: Path) -> Iterator["Run"]:
        from grovegym.window.show import Show
        from grovegym.window.video import write_video

        for number, run in enumerate(runs, 1):
            show = Show(run, self.speed, bool(self.overlay))
            frames = show.frames(self.frame_rate, self.scale, self.start, self.seconds or math.inf)
            write_video(numbered(path, number), frames, self.frame_rate)
            print(f"Wrote {numbered(path, number)}", file=sys.stderr)
            run.finish()
            yield run

    def _project(self, runs: Iterable["Run"]) -> Iterator["Run"]:
        from grovegym.display.screen import Window
        from grovegym.window.show import Screening, Show
        from grovegym.window.sound import Speaker

        with ExitStack() as stack:
            window = None
            for run in runs:
                show = Show(run, self.speed, self.overlay is not False)
                if window is None:
                    window = Window(run.env.game.title, show.view.size, self.scale)
                    speaker = Speaker(self.mute or not window.visible)
                    stack.callback(window.close)
                    stack.callback(speaker.close)
                stayed = Screening(show, window, speaker).play()
                yield run
                if not stayed:
                    return


def check_writable(path: Path) -> None:
    """Before the work, so that a run is not lost at the end of it."""
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"cannot write {path}: {folder} is not a writable folder")


def check_record(path: Path, video: Path | None = None) -> None:
    """A replay replaces only a replay: a Tiled map ends in .json too."""
    from grovegym.replay import is_replay

    check_writable(path)
    if video and path.resolve() == video.resolve():
        raise InputError(f"--record and --video both name {path}")
    if path.is_file() and path.stat().st_size and not is_replay(path):
        raise InputError(f"{path} exists and is not a replay; choose another name")


def numbered(path: Path, number: int) -> Path:
    """The file for a command's first run, its second, and so on."""
    return path if number == 1 else path.with_stem(f"{path.stem}-{number}")


def describe_result(result: dict[str, Any]) -> str:
    figures = {name: value for name, value in result.items() if name != "status"}
    listed = [f"{name.replace('_', ' ')} {_rounded(value)}" for name, value in figures.items()]
    return ", ".join([str(result.get("status", "no status")), *listed])


def _rounded(value: object) -> object:
    return round(value, 4) if isinstance(value, float) else value
