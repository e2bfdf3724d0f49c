"""Draws the results' charts with Matplotlib."""

import io
import math
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator, PercentFormatter

from grovegym.files.folders import printable
from grovegym_agents.balance.result import Bars, Chart, HeatMap, Lines, Overlay, Spot

# Okabe and Ito's, which the colour-blind can tell apart.
COLOURS = ["#e69f00", "#0072b2", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#777777", "#000000"]
STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a name with $ in it is only a name
    "svg.fonttype": "none",
    "svg.hashsalt": "grovegym",
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#9aa59e",
    "axes.axisbelow": True,
    "grid.color": "#e6ebe7",
    "legend.frameon": False,
}
WIDTHS = {"third": 3.6, "half": 5.4, "whole": 11.0}  # inches
STRIP = 4.5  # a long level is cut into strips this many times as wide as they are high
SMALL_STRIP = 12  # the same, for one level of many
MOST_STRIPS = 8
TAG: dict[str, Any] = {
    "color": "white",
    "size": 8,
    "bbox": {"facecolor": "#9f1239", "edgecolor": "white", "boxstyle": "round"},
}
LABEL_REACH = 0.2, 0.02  # across and down, in strip widths: nearer labels may overlap
LABEL_LINE = 15  # points
CUT_SLACK, CUT_CALM = 0.15, 0.06  # of a strip: how far a cut may move; and how near a mark is near
BOARD_TITLE = 34  # characters that fit above a board
MOST_LABELS = 16  # along one side of a grid that shows its numbers


def shape_of(chart: Chart) -> str:
    """How much of a page's width it takes."""
    if not isinstance(chart, Overlay):
        return "half"
    height, width = chart.picture.shape[:2]
    if chart.cells is None and chart.is_one_of_many and width < 2.5 * height:
        return "half"
    return "whole" if chart.cells is None else "third"


def render(charts: Sequence[Chart], kind: str, across: int = 1) -> bytes:
    """One picture of them all, in rows of `across`."""
    return render_with_spots(charts, kind, across)[0]


def render_with_spots(
    charts: Sequence[Chart], kind: str, across: int = 1
) -> tuple[bytes, dict[int, tuple[float, float]]]:
    """Also where the last map's spots lie, by index, as shares from the picture's top left."""
    picture = io.BytesIO()
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # in SVG the browser's fonts apply
        warnings.filterwarnings("ignore", "constrained_layout not applied")  # very long names
        rows = (charts[first : first + across] for first in range(0, len(charts), across))
        heights = [max(map(_height, row)) for row in rows] or [1.0]
        width = max((WIDTHS[shape_of(chart)] for chart in charts), default=1.0)
        figure = Figure((width * across, sum(heights)), layout="constrained")
        panels: Any = figure.subfigures(len(heights), across, squeeze=False, height_ratios=heights)
        for chart, panel in zip(charts, panels.flat, strict=False):
            _DRAWERS[type(chart)](panel, _printable(chart))
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
        figure.savefig(picture, format=kind, dpi=130, metadata=undated)
    places = {}
    for mark in figure.findobj(_SpotMark):
        to_shares = mark.get_transform() + figure.transFigure.inverted()
        x, y = to_shares.transform(mark.get_xydata())[0]
        places[mark.number] = float(x), float(1 - y)
    return picture.getvalue(), places


class _SpotMark(Line2D):
    """It is never drawn, and only follows the layout."""

    def __init__(self, number: int, x: float, y: float) -> None:
        super().__init__([x], [y], visible=False)
        self.number = number


def _printable(part: Any) -> Any:
    """Matplotlib cannot draw a file's name that is not UTF-8."""
    if isinstance(part, list | tuple):
        return getattr(type(part), "_make", list)(map(_printable, part))
    return printable(part) if isinstance(part, str) else part


def _height(chart: Chart) -> float:
    if isinstance(chart, Bars):
        return 1.1 + len(chart.labels) * (0.16 + 0.12 * len(chart.series))
    if isinstance(chart, HeatMap):
        return 1.1 + 0.35 * min(len(chart.y), 10)
    if isinstance(chart, Overlay):
        height, width = chart.picture.shape[:2]
        return (
            0.4
            + 0.17 * chart.title.count("\n")
            + min(WIDTHS[shape_of(chart)] * height / width * _strips(chart) ** 2 * 1.08, 16)
        )
    return 3.0


def _lines(panel: Any, chart: Lines) -> None:
    axes, handles = panel.subplots(), []
    is_numeric = all(type(x) in (int, float) for x in chart.x)
    x = np.array(chart.x, float) if is_numeric else np.arange(len(chart.x))
    order, marker = np.argsort(x), "o" if len(x) <= 30 else None
    for number, series in enumerate(chart.series):
        colour = COLOURS[number % len(COLOURS)]
        values = np.array(series.values)[order]
        handles += axes.plot(x[order], values, color=colour, marker=marker, markersize=3.5)
        if series.intervals is not None:
            lows, highs = np.array(series.intervals)[order].T
            axes.fill_between(x[order], lows, highs, color=colour, alpha=0.16, linewidth=0)
    if not is_numeric:
        axes.set_xticks(x, list(map(str, chart.x)))
    elif not (x % 1).any():
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    if chart.is_share:
        axes.set_ylim(-0.03, 1.03)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(title=chart.title, xlabel=chart.x_label)
    axes.grid(axis="y")
    axes.legend(handles, [series.label for series in chart.series])


def _bars(panel: Any, chart: Bars) -> None:
    axes, handles, count = panel.subplots(), [], len(chart.series)
    start = chart.mark[0] if chart.mark else 0
    for number, series in enumerate(chart.series):
        values = np.array(series.values)
        places = np.arange(len(values)) + (number - (count - 1) / 2) * 0.75 / count
        colour = COLOURS[(number if count > 1 else 1) % len(COLOURS)]
        handles.append(axes.barh(places, values - start, 0.75 / count, start, color=colour))
        if series.intervals is not None:
            axes.hlines(places, *np.array(series.intervals).T, color="#1f2a24", linewidth=1.2)
        elif count == 1:
            axes.bar_label(handles[-1], [f"{value:.4g}" for value in values], padding=3)
    if chart.mark:
        axes.axvline(start, color="#1f2a24", linewidth=1)
        axes.set_xlabel(f"bars start at {start:g}: {chart.mark[1]}")
        axes.use_sticky_edges = False
    axes.margins(x=0.14 * (not chart.is_share))
    if chart.is_share:
        axes.set_xlim(0, max(axes.get_xlim()[1], 1))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.set_yticks(range(len(chart.labels)), chart.labels)
    axes.invert_yaxis()
    axes.set_title(chart.title)
    axes.grid(axis="x")
    if count > 1:
        labels = [series.label for series in chart.series]
        axes.legend(handles, labels, loc="upper left", bbox_to_anchor=(1, 1))


def _heat_map(panel: Any, chart: HeatMap) -> None:
    axes, values = panel.subplots(), np.array(chart.values, float)
    top = 1 if chart.is_share else values.max() or 1
    colours = "YlGnBu" if chart.is_share else "OrRd"
    image = axes.imshow(values, colours, vmin=0, vmax=top, aspect="auto", origin="lower")
    for set_ticks, labels in ((axes.set_xticks, chart.x), (axes.set_yticks, chart.y)):
        shown = range(0, len(labels), math.ceil(len(labels) / 12))
        set_ticks(
            shown, [f"{labels[n]:.4g}" if type(labels[n]) is float else labels[n] for n in shown]
        )
    axes.set(title=chart.title, xlabel=chart.x_label, ylabel=chart.y_label)
    if max(values.shape) > MOST_LABELS:
        panel.colorbar(image, format=PercentFormatter(1) if chart.is_share else None)
        return
    for (y, x), value in np.ndenumerate(values):
        text = f"{value:.0%}" if chart.is_share else f"{value:.1f}"
        if value < 0.05 and not chart.is_share:
            text = ""
        colour = "white" if value > 0.6 * top else "black"
        axes.text(x, y, text, ha="center", va="center", color=colour, fontsize=8)


def _strips(chart: Overlay) -> int:
    height, width = chart.picture.shape[:2]
    strip = SMALL_STRIP if chart.is_one_of_many else STRIP
    return 1 if chart.cells is not None else min(math.ceil(width / height / strip), MOST_STRIPS)


def _cuts(chart: Overlay, count: int) -> list[int]:
    """The px at which the strips begin and end, each moved to the quietest place nearby."""
    width = chart.picture.shape[1]
    marks = [*chart.spots, *(Spot((box.left + box.right) / 2, 0, 1) for box in chart.boxes)]
    xs, weights = (np.array([spot[n] for spot in marks]) for n in (0, 2))
    cuts = []
    for number in range(1, count):
        places = (number + np.linspace(-CUT_SLACK, CUT_SLACK, 41)) / count
        near = np.exp(-(((places[:, None] - xs) * count / CUT_CALM) ** 2)) @ weights
        cuts.append(round(width * places[(near + 1e-4 * abs(places * count - number)).argmin()]))
    return [0, *cuts, width]


def _overlay(panel: Any, chart: Overlay) -> None:
    height, width = chart.picture.shape[:2]
    strips = panel.subplots(_strips(chart), squeeze=False)[:, 0]
    is_too_long = chart.cells is not None and len(chart.title) > BOARD_TITLE
    strips[0].set_title(chart.title.replace(": ", ":\n", 1) if is_too_long else chart.title)
    heaviest = max((spot.weight for spot in chart.spots), default=0) or 1
    cuts = _cuts(chart, len(strips))
    for number, axes in enumerate(strips):
        left, right = cuts[number : number + 2]
        axes.imshow(chart.picture[:, left:right], extent=(left, right, height, 0))
        if chart.cells is not None:
            _cells(axes, chart.cells, width, height)
        if len(chart.route):
            xs, ys = np.multiply(chart.route, (width, height)).T
            axes.plot(xs, ys, color="#111827", linewidth=1, linestyle=(0, (3, 1.5)))
        _boxes(axes, chart, left, right)
        for index, spot in enumerate(chart.spots):
            x, y = spot.x * width, spot.y * height
            if not left <= x < right:
                continue
            axes.add_artist(_SpotMark(index, x, y))
            if chart.cells is None:
                size = 30 + 900 * spot.weight / heaviest
                if chart.is_one_of_many:  # on one scale, so that the levels can be compared
                    size = 12 + 500 * min(spot.weight, 1)
                axes.scatter(x, y, size, "#e11d48", alpha=0.6, edgecolors="white", clip_on=False)
        _labels(axes, chart, left, right)
        axes.set(xlim=(left, left + max(np.diff(cuts))), ylim=(height, 0), yticks=[])
        _number_columns(axes, chart, left, right)


def _labels(axes: Any, chart: Overlay, left: int, right: int) -> None:
    """Of the spots in the strip between these px. Each sits a line above any that it would hide."""
    height, width = chart.picture.shape[:2]
    across, down = np.multiply(LABEL_REACH, right - left)
    drawn: list[tuple[float, float, int]] = []
    for spot in chart.spots:
        x, y = spot.x * width, spot.y * height
        if spot.label and left <= x < right:
            near = (n for u, v, n in drawn if abs(u - x) < across and abs(v - y) < down)
            line = max(near, default=-1) + 1
            drawn.append((x, y, line))
            side = "right" if x > (left + right) / 2 else "left"
            raised = {"xytext": (0, line * LABEL_LINE), "textcoords": "offset points"}
            axes.annotate(spot.label, (x, y), ha=side, va="center", **raised, **TAG)


def _boxes(axes: Any, chart: Overlay, left: int, right: int) -> None:
    """Those that reach into the strip between these px."""
    height, width = chart.picture.shape[:2]
    for box in chart.boxes:
        x, y, end = max(box.left * width, left), box.top * height, min(box.right * width, right)
        if x < end:
            size = end - x, box.bottom * height - y
            style: dict[str, Any] = {"fill": False, "edgecolor": "#e11d48", "linewidth": 2}
            axes.add_patch(Rectangle((x, y), *size, clip_on=False, zorder=3, **style))
            above = {"xytext": (0, 7), "textcoords": "offset points", "ha": "center"}
            axes.annotate(box.label, ((x + end) / 2, y), **above, **TAG)


def _number_columns(axes: Any, chart: Overlay, left: int, right: int) -> None:
    height, width = chart.picture.shape[:2]
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=7)
    if chart.cells is None:
        places = (np.arange(chart.columns) + 0.5) * width / chart.columns
        columns = chart.first_column + np.arange(chart.columns)
        every = 5 * math.ceil(chart.columns * (right - left) / width / 100)
        shown = (columns % every == 0) & (left <= places) & (places < right)
        axes.set_xticks(places[shown], columns[shown])
        return
    sides = zip((axes.set_yticks, axes.set_xticks), chart.cells.shape, (height, width), strict=True)
    for set_ticks, count, length in sides:
        cells = np.arange(0, count, math.ceil(count / MOST_LABELS))
        set_ticks((cells + 0.5) * length / count, cells)


def _cells(axes: Any, cells: Any, width: int, height: int) -> None:
    top = np.nan_to_num(cells).max() or 1
    extent = 0, width, height, 0
    axes.imshow(cells, "YlOrRd", vmin=0, vmax=top, extent=extent, alpha=0.9, interpolation="none")
    for (y, x), value in np.ndenumerate(cells if max(cells.shape) <= MOST_LABELS else []):
        if value >= 0.05:
            text = f"{value:.0f}" if value >= 10 else f"{value:.1f}"
            place = (x + 0.5) * width / cells.shape[1], (y + 0.5) * height / cells.shape[0]
            colour = "white" if value > 0.6 * top else "black"
            size = min(70 / max(cells.shape), 9)
            axes.text(*place, text, ha="center", va="center", color=colour, fontsize=size)


_DRAWERS: dict[type, Any] = {Lines: _lines, Bars: _bars, HeatMap: _heat_map, Overlay: _overlay}
