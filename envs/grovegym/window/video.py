"""MP4 and GIF files. Frames go to ffmpeg one by one, so memory stays flat."""

import itertools
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from grovegym.engine.records import Bytes
from grovegym.errors import InputError, require_extra
from grovegym.files import replacing

# Players want H.264 with even sides, and its index at the start.
_MP4 = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2 -c:v libx264 -preset veryfast -crf 20 -pix_fmt yuv420p"
_MP4 += " -movflags +faststart"
_LOSSLESS = "-c:v libx264rgb -preset ultrafast -crf 0"
_PALETTE = "-vf palettegen -update 1"
_GIF = "-lavfi paletteuse=dither=none:diff_mode=rectangle"


def check_video_path(path: Path) -> None:
    require_extra("render", "imageio_ffmpeg", "Writing a video")
    if path.suffix.lower() not in (".mp4", ".gif"):
        raise InputError(f"{path}: a video's name must end in .mp4 or .gif")


def write_video(path: Path, frames: Iterator[Bytes], frame_rate: int) -> None:
    """`frames` are RGB, all of one size."""
    check_video_path(path)
    with replacing(path) as draft:
        draft.touch()  # fails before the work, if it is going to
        if (first := next(frames, None)) is None:
            raise InputError(f"{path}: the run is over before the video starts")
        height, width, _ = first.shape
        frames = itertools.chain([first], frames)
        source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {frame_rate} -i -".split()
        if path.suffix.lower() == ".mp4":
            _ffmpeg([*source, *_MP4.split(), draft.absolute()], frames)
            return
        # A GIF's palette depends on every frame. In one pass, ffmpeg would keep them all in memory.
        with tempfile.TemporaryDirectory() as folder:
            film, palette = Path(folder, "film.mkv"), Path(folder, "palette.png")
            _ffmpeg([*source, *_LOSSLESS.split(), film], frames)
            _ffmpeg(["-i", film, *_PALETTE.split(), palette])
            _ffmpeg(["-i", film, "-i", palette, *_GIF.split(), draft.absolute()])


def _ffmpeg(arguments: list[str | Path], frames: Iterable[Bytes] = ()) -> None:
    from imageio_ffmpeg import get_ffmpeg_exe

    command = [get_ffmpeg_exe(), "-y", "-nostdin", "-loglevel", "error", *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdin is not None
        with suppress(BrokenPipeError):  # its own message says more
            for frame in frames:
                process.stdin.write(frame.data)
        complaint = process.communicate()[1].decode(errors="replace").strip()
    if process.returncode:
        raise OSError(f"ffmpeg failed: {complaint or process.returncode}")
