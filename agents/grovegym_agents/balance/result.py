"""What every tool of the lab gives back: findings, numbers, tables and charts, as plain data."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from numpy.typing import NDArray

FORMAT = 1  # of the JSON, the CSV and the HTML

Tone = Literal["problem", "note", "good"]


class Finding(NamedTuple):
    tone: Tone
    text: str
    replay: str | None = None  # a command that shows it


class Table(NamedTuple):
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    replays: Sequence[Sequence[tuple[str, str]]] = ()  # for each row: labels, and commands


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


class Overlay(NamedTuple):
    """A level's picture, with a value for each of its cells, or marks on it."""

    title: str
    picture: NDArray[Any]
    cells: NDArray[Any] | None = None  # [y, x]; NaN for none
    spots: Sequence[Spot] = ()
    columns: int = 0  # of tiles, in a level that has no cells


Chart = Lines | Bars | HeatMap | Overlay


@dataclass
class Result:
    title: str
    method: str = ""  # how it was measured
    findings: list[Finding] = field(default_factory=list)
    rows: list[dict[str, Any]] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    ok: bool = True  # False if the answer is no: a target missed, no change found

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
            "findings": [finding._asdict() for finding in self.findings],
            **self.details,
            "rows": self.rows,
        }

    def as_csv(self) -> str:
        columns = list({column: None for row in self.rows for column in row})
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["format", *map(_as_cell, columns)])
        for row in self.rows:
            writer.writerow([FORMAT, *(_as_cell(row.get(column)) for column in columns)])
        return text.getvalue()


def _as_cell(value: Any) -> Any:
    """A spreadsheet would run a name such as =1+1 as a formula."""
    if isinstance(value, list | tuple):
        value = "; ".join(map(str, value))
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def percent(share: float) -> str:
    """Never rounds to none or to all."""
    whole = f"{share:.0%}"
    if whole in ("0%", "100%") and 0 < share < 1:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return whole


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: float, noun: str, plural: str = "") -> str:
    return f"{round(count, 1):,g} {noun if count == 1 else plural or noun + 's'}"
