"""What `watch`, `replay` and `play` share: their options, and showing runs."""

import functools
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grovegym.errors import InputError
from grovegym.files.outputs import Kind, Output

if TYPE_CHECKING:
    from grovegym.window.run import Run


def _finite(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter("expected a number")
    return value


def _number(text: str, low: float, high: float | None = None) -> Any:
    return typer.Option(help=text, min=low, max=high, callback=_finite)


Video = Annotated[Path | None, typer.Option(help="Write an .mp4 or .gif; it needs no display.")]
Page = Annotated[
    Path | None, typer.Option(metavar="FILE.html", help="Write a page that plays it in a browser.")
]
Speed = Annotated[float, _number("Times the game's own speed.", 0.0625, 64)]
Overlay = Annotated[
    bool | None,
    typer.Option(help="Show what the agent does, meant and sees. Default: in watch's window."),
]
Scale = Annotated[float, _number("Of the window or the video.", 0.25, 4)]
FrameRate = Annotated[
    int, typer.Option("--fps", min=1, max=60, help="Of the video. A GIF has 50 at most.")
]
Start = Annotated[float, _number("Leave out the video's first seconds.", 0, 1e9)]
Seconds = Annotated[float | None, _number("Cut the video to this length.", 0.1)]
Mute = Annotated[bool, typer.Option("--mute", help="No sound.")]
Record = Annotated[Path | None, typer.Option(help="Save a replay; further ones get -2, -3...")]


@dataclass(frozen=True)
class Screen:
    video: Path | None
    page: Path | None
    speed: float
    overlay: bool | None
    scale: float
    frame_rate: int
    start: float
    seconds: float | None
    mute: bool
    force: bool

    def prepare(
        self, count: int = 1, together: int = 1
    ) -> Callable[[Iterable["Run"]], Iterator["Run"]]:
        """Fails before the work, if showing that many runs is going to.

        What it returns shows runs, and yields each once it has been shown. In a window, the viewer
        may leave one early. A page shows each `together` runs side by side.
        """
        if self.video and self.page:
            raise InputError("give --video or --page, and not both")
        if self.video:
            from grovegym.window.video import VIDEO, find_ffmpeg

            outputs = numbered_outputs(self.video, count, VIDEO, self.force)
            find_ffmpeg()
            return functools.partial(self._film, outputs)
        if self.start or self.seconds:
            raise InputError("--start and --seconds cut a video, so they need --video")
        if self.page:
            from grovegym.web.viewer import VIEWER

            output = Output(self.page, VIEWER, self.force)
            return functools.partial(self._publish, output, together)
        from grovegym.display.screen import require_display

        require_display(
            "write a video instead, with --video run.mp4, or a page, with --page run.html"
        )
        return self._project

    def _publish(self, output: Output, together: int, runs: Iterable["Run"]) -> Iterator["Run"]:
        from grovegym.web.viewer import Viewer

        viewer = Viewer(together, self.speed)
        for run in runs:
            run.finish()
            viewer.add(run.env, run.seed, run.actions, run.name)
            yield run
        output.write(viewer.html())
        print(f"Wrote {output.path}", file=sys.stderr)

    def _film(self, outputs: list[Output], runs: Iterable["Run"]) -> Iterator["Run"]:
        from grovegym.window.show import Show
        from grovegym.window.video import playable_frame_rate, write_video

        for output, run in zip(outputs, runs, strict=True):
            show = Show(run, self.speed, bool(self.overlay))
            rate = playable_frame_rate(output.path, self.frame_rate)
            frames = show.frames(rate, self.scale, self.start, self.seconds or math.inf)
            write_video(output, frames, rate)
            print(f"Wrote {output.path}", file=sys.stderr)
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
                    window = Window(run.env.game.title, show.size, self.scale)
                    speaker = Speaker(self.mute or not window.visible)
                    stack.callback(window.close)
                    stack.callback(speaker.close)
                stayed = Screening(show, window, speaker).play()
                yield run
                if not stayed:
                    return


def numbered(path: Path, number: int) -> Path:
    """The file for a command's first run, its second, and so on."""
    return path if number == 1 else path.with_stem(f"{path.stem}-{number}")


def numbered_outputs(path: Path, count: int, kind: Kind, force: bool) -> list[Output]:
    return [Output(numbered(path, number), kind, force) for number in range(1, count + 1)]


def describe_result(result: dict[str, Any]) -> str:
    figures = {name: value for name, value in result.items() if name != "status"}
    listed = [f"{name.replace('_', ' ')} {_rounded(value)}" for name, value in figures.items()]
    return ", ".join([str(result.get("status", "no status")), *listed])


def _rounded(value: object) -> object:
    return round(value, 4) if isinstance(value, float) else value
