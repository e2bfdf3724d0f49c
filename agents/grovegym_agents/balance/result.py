"""What every tool of the lab gives back: findings, numbers, tables and charts, as plain data."""

import csv
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, get_args

from numpy.typing import NDArray

from grovegym.errors import listed as listed
from grovegym.files.outputs import Kind, Output
from grovegym.files.spreadsheets import as_csv
from grovegym.replay import Replay

FORMAT = 1  # of the JSON, the CSV and the HTML

Tone = Literal["problem", "note", "good"]


PAGE_SUFFIXES = (".html", ".htm")

_FOOTER = b"<footer>Made by grovegym "
_PAGE_END = b"</footer>\n</body>\n</html>"
_LONGEST_FOOTER = 2**20  # bytes; it holds the command


class BotGame(NamedTuple):
    """An episode that can be played again."""

    setup: Any  # a Setup, whose module imports this one
    agent: str
    seed: int
    text: str | None = None  # of the agent's file, if that is not on disk


class Shown(str):
    """A command that shows an episode. It keeps the episode, for a page to play."""

    episode: BotGame | Replay

    def __new__(cls, command: str, episode: BotGame | Replay) -> Self:
        shown = super().__new__(cls, command)
        shown.episode = episode
        return shown

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


class Finding(NamedTuple):
    tone: Tone
    text: str
    replay: str | None = None  # a command that shows it
    rests_on_rates: bool = False  # of the graded bots, so it is dropped where those are in doubt
    leads: bool = False  # it comes first, whatever else is found
    is_minor: bool = False  # it calls for no change, so a report's first screen leaves it out


def from_rates(findings: Iterable[Finding]) -> list[Finding]:
    return [finding._replace(rests_on_rates=True) for finding in findings]


def by_tone(findings: Iterable[Finding]) -> list[Finding]:
    """Any that leads, and then the problems first."""
    return sorted(findings, key=lambda each: (not each.leads, get_args(Tone).index(each.tone)))


class Table(NamedTuple):
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    replays: Sequence[Sequence[tuple[str, str | None]]] = ()  # for each row: labels, and commands


class Series(NamedTuple):
    label: str
    values: Sequence[float]
    intervals: Sequence[Sequence[float]] | None = None


class Lines(NamedTuple):
    title: str
    x_label: str
    x: Sequence[Any]
    series: Sequence[Series]
    is_share: bool = False


class Bars(NamedTuple):
    title: str
    labels: Sequence[str]
    series: Sequence[Series]
    is_share: bool = False
    mark: tuple[float, str] | None = None  # a line across the bars; they then start at it


class HeatMap(NamedTuple):
    title: str
    x_label: str
    x: Sequence[Any]
    y_label: str
    y: Sequence[Any]
    values: Sequence[Sequence[float]]  # [y][x]
    is_share: bool = False


class Spot(NamedTuple):
    x: float  # as a share of the picture's width
    y: float
    weight: float
    label: str = ""
    replay: str | None = None  # a command that shows what happened there
    # From that episode's env at its start, and its actions, to the step in which it happened.
    find_step: Callable[[Any, Sequence[int]], int] | None = None


class Box(NamedTuple):
    """An outline on a picture. Its edges are shares of the picture's width and height."""

    left: float
    top: float
    right: float
    bottom: float
    label: str = ""


class Overlay(NamedTuple):
    """A level's picture, with a value for each of its cells, or marks on it."""

    title: str
    picture: NDArray[Any]
    cells: NDArray[Any] | None = None  # [y, x]; NaN for none
    spots: Sequence[Spot] = ()
    columns: int = 0  # of tiles, in a level that has no cells
    route: Any = ()  # the points of a line to draw, each as a Spot's x and y
    is_one_of_many: bool = False  # and so is drawn smaller
    boxes: Sequence[Box] = ()
    first_column: int = 0  # as the map's editor numbers it


Chart = Lines | Bars | HeatMap | Overlay


@dataclass
class Result:
    """What each of the lab's tools returns.

    Attributes:
        method: How it was measured, in a sentence or two.
        findings: Each has a `tone` ("problem", "note" or "good"), a `text`, and perhaps a
            `replay`, which is a command that shows it.
        rows: The numbers, as a dict for each line of the CSV.
        charts: For `charts.render`.
        details: The other keys of the JSON.
        ok: False if the answer is no: a target was missed, or no change was found.
        first_screen: Of a report, the parts that are shown in place of all its findings.
    """

    title: str
    method: str = ""
    findings: list[Finding] = field(default_factory=list)
    rows: list[dict[str, Any]] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    ok: bool = True
    first_screen: list["Result"] = field(default_factory=list)

    @classmethod
    def joined(cls, title: str, parts: Iterable["Result"]) -> "Result":
        whole = cls(title)
        for part in parts:
            whole.method = f"{whole.method} {part.method}".strip()
            whole.findings += part.findings
            whole.rows += part.rows
            whole.tables += part.tables
            whole.charts += part.charts
            whole.details |= part.details
        return whole

    def as_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "title": self.title,
            "method": self.method,
            "ok": self.ok,
            "findings": [
                {"tone": f.tone, "text": f.text, "replay": f.replay} for f in self.findings
            ],
            **self.details,
            "rows": self.rows,
        }

    def as_csv(self) -> str:
        return as_csv([{"format": FORMAT} | row for row in self.rows]) if self.rows else "format\n"


def percent(share: float) -> str:
    """Never rounds to none or to all."""
    whole = f"{share:.0%}"
    if whole in ("0%", "100%") and 0 < share < 1:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return whole


def counted(count: float, noun: str, plural: str = "") -> str:
    return f"{round(count, 1):,g} {noun if count == 1 else plural or noun + 's'}"


def _is_page(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - _LONGEST_FOOTER, 0))
        end = file.read().replace(b"\r\n", b"\n").rstrip()
    return _FOOTER in end and end.endswith(_PAGE_END)


def _is_table(path: Path) -> bool:
    """Each of our rows starts with the format's number. Excel saves other line ends."""
    with path.open(encoding="utf-8", newline="") as file:
        try:
            header = file.readline(2**20)
            is_ours = header.startswith("format,") and not header.endswith("\r\n")
            return is_ours and all(row[:1] == [str(FORMAT)] for row in csv.reader(file))
        except (UnicodeDecodeError, csv.Error):
            return False


PAGE = Kind("page of results", PAGE_SUFFIXES, _is_page)
TABLE = Kind("table of results", (".csv",), _is_table)
CHART = Kind("chart", (".html", ".png", ".svg", ".pdf"))
PLAYER = Kind("fitted player file", (".toml",))
LEVEL = Kind("level")
EDITS_PICTURE = Kind("picture of edits", (".png",))
SHEET = Kind("sheet of levels", (".png",))
TUNED_RULES = Kind("tuned rules file")


def chart_output(name: str | os.PathLike[str], force: bool = False) -> Output:
    return Output(name, PAGE if Path(name).suffix.lower() in PAGE_SUFFIXES else CHART, force)
