"""What a run writes for people to watch: its scalars, and the learning curve."""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import CSVOutputFormat, KVWriter, filter_excluded_keys
from tensorboard.compat.proto.event_pb2 import Event  # type: ignore[import-untyped]
from tensorboard.summary.writer.record_writer import RecordWriter  # type: ignore[import-untyped]

from grovegym import files
from grovegym.errors import InputError
from grovegym_agents.learning.run_folder import Progress


class TensorBoardLog(KVWriter):
    """Writes scalars for TensorBoard synchronously, so that a failed write is a clear error.

    TensorBoard's own writer fails on a background thread, with a traceback and no file name.
    """

    def __init__(self, folder: Path) -> None:
        name = f"events.out.tfevents.{time.time():.6f}.{socket.gethostname()}.{os.getpid()}"
        self._path = folder / name
        self._append(Event(file_version="brain.Event:2"))

    def write(self, key_values: dict[str, Any], key_excluded: Any, step: int = 0) -> None:
        event = Event(step=step)
        for tag, value in filter_excluded_keys(key_values, key_excluded, "tensorboard").items():
            event.summary.value.add(tag=tag, simple_value=value)
        self._append(event)

    def _append(self, event: Any) -> None:
        event.wall_time = time.time()
        with _writing(self._path):
            self._path.parent.mkdir(exist_ok=True)
            with self._path.open("ab") as file:
                RecordWriter(file).write(event.SerializeToString())


class CsvLog(CSVOutputFormat):
    """Stable-Baselines3's CSV log, except that a resumed run keeps the earlier rows."""

    def __init__(self, path: Path) -> None:
        self._path, self.separator, self.quotechar = path, ",", '"'

    def write(self, key_values: dict[str, Any], key_excluded: Any, step: int = 0) -> None:
        with _writing(self._path):
            self._path.touch()
            with self._path.open("r+", encoding="utf-8", errors="replace") as self.file:
                header = self.file.readline().rstrip()
                self.keys = header.split(self.separator) if header else []
                self.file.seek(0, os.SEEK_END)
                super().write(key_values, key_excluded, step)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def draw_curve(path: Path, title: str, progress: Progress) -> None:
    """Saves a picture of the win rate and the mean return at each checkpoint."""
    from matplotlib.figure import Figure  # slow to import
    from matplotlib.ticker import EngFormatter, PercentFormatter

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    figure.suptitle(title)
    wins, returns = figure.subplots(1, 2)
    points, best = progress.evaluations, progress.best
    steps = [each.steps for each in points]
    trained = [each for each in points if each.training_win_rate is not None]
    wins.plot(steps, [each.win_rate for each in points], ".-", label="evaluation")
    wins.plot(
        [each.steps for each in trained],
        [each.training_win_rate or 0 for each in trained],
        ".--",
        label="training, while exploring",
    )
    wins.plot(best.steps, best.win_rate, "k*", markersize=10, label="best policy")
    wins.set(ylabel="Episodes won", ylim=(-0.03, 1.03))
    wins.yaxis.set_major_formatter(PercentFormatter(1))
    wins.legend()
    returns.plot(steps, [each.mean_return for each in points], ".-")
    returns.set(ylabel="Mean return in evaluation")
    for axes in (wins, returns):
        axes.set(xlabel="Steps", xlim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.grid(alpha=0.3)
    with files.replacing(path) as draft:
        figure.savefig(draft, dpi=110)
