"""MP4 and GIF files. Frames go to ffmpeg one by one, so memory stays flat."""

import itertools
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from grovegym.engine.records import Bytes
from grovegym.errors import InputError, WorkError, require_extra
from grovegym.files.outputs import Kind, Output

VIDEO = Kind("video", (".mp4", ".gif"))
FASTEST_GIF = 50  # frames a second; browsers show a frame of under 20 ms for 100 ms

# Players want H.264 with even sides, and its index at the start.
_MP4 = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2 -c:v libx264 -preset veryfast -crf 20 -pix_fmt yuv420p"
_MP4 += " -movflags +faststart"
_LOSSLESS = "-c:v libx264rgb -preset ultrafast -crf 0"
_PALETTE = "-vf palettegen -update 1"
_GIF = "-lavfi paletteuse=dither=none:diff_mode=rectangle"
_FFMPEG_ADVICE = "set IMAGEIO_FFMPEG_EXE to a working ffmpeg, or unset it to use imageio-ffmpeg's"


def find_ffmpeg() -> str:
    require_extra("render", "imageio_ffmpeg", "Writing a video")
    from imageio_ffmpeg import get_ffmpeg_exe

    try:
        program = get_ffmpeg_exe()
        said = subprocess.run([program, "-version"], capture_output=True, stdin=subprocess.DEVNULL)
    except (OSError, RuntimeError) as error:
        raise InputError(f"cannot run ffmpeg ({error}); {_FFMPEG_ADVICE}") from None
    if not said.stdout.startswith(b"ffmpeg version"):
        raise InputError(f"{program} is not ffmpeg; {_FFMPEG_ADVICE}")
    return str(program)


def playable_frame_rate(path: Path, wanted: int) -> int:
    return min(wanted, FASTEST_GIF) if path.suffix.lower() == ".gif" else wanted


def write_video(output: Output, frames: Iterator[Bytes], frame_rate: int) -> None:
    """`frames` are RGB, all of one size."""
    ffmpeg = find_ffmpeg()
    with output.replacing() as draft:
        if (first := next(frames, None)) is None:
            raise InputError(f"{output.path}: the run is over before the video starts")
        height, width, _ = first.shape
        frames = itertools.chain([first], frames)
        source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {frame_rate} -i -".split()
        if draft.suffix.lower() == ".mp4":
            _run(ffmpeg, [*source, *_MP4.split(), draft], frames)
            return
        # A GIF's palette depends on every frame. In one pass, ffmpeg would keep them all in memory.
        with tempfile.TemporaryDirectory() as folder:
            film, palette = Path(folder, "film.mkv"), Path(folder, "palette.png")
            _run(ffmpeg, [*source, *_LOSSLESS.split(), film], frames)
            _run(ffmpeg, ["-i", film, *_PALETTE.split(), palette])
            _run(ffmpeg, ["-i", film, "-i", palette, *_GIF.split(), draft])


def _run(ffmpeg: str, arguments: list[str | Path], frames: Iterable[Bytes] = ()) -> None:
    command = [ffmpeg, "-y", "-nostdin", "-loglevel", "error", *arguments]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdin is not None
        with suppress(BrokenPipeError):  # its own message says more
            for frame in frames:
                process.stdin.write(frame.data)
        complaint = process.communicate()[1].decode(errors="replace").strip()
    if process.returncode:
        raise WorkError(f"ffmpeg ({ffmpeg}) failed: {complaint or process.returncode}")
