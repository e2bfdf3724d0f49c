"""Results as one picture, or as one page that needs no network and reads whole without scripts."""

import base64
from collections.abc import Sequence
from functools import partial
from importlib.metadata import version
from typing import Any

import jinja2

from grovegym.files.outputs import Output
from grovegym_agents.balance import charts
from grovegym_agents.balance.replays.clips import Clips
from grovegym_agents.balance.result import FORMAT, PAGE_SUFFIXES, Chart, Overlay, Result, percent
from grovegym_agents.balance.tally import Tally

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("grovegym_agents.balance", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def page(
    title: str,
    caveat: str,
    sections: Sequence[Result],
    command: str = "",
    headline: Sequence[Tally] = (),
    first_screen: Sequence[Result] = (),
) -> str:
    template, clips = _TEMPLATES.get_template("page.html"), Clips()
    parts: Any = template.make_module(
        {
            "title": title,
            "caveat": caveat,
            "sections": sections,
            "command": command,
            "headline": headline,
            "first_screen": first_screen,
            "section_of": lambda finding: next(
                (n for n, each in enumerate(sections, 1) if finding in each.findings), None
            ),
            "percent": percent,
            "picture": partial(_picture, clips),
            "clip": clips.index_of,
            "shape": charts.shape_of,
            "format": FORMAT,
            "version": version("grovegym"),
        }
    )
    return clips.viewer.inside(title, str(parts).strip(), str(parts.head()))


def save_charts(result: Result, output: Output) -> None:
    """As .html, with the tables; or as .png, .svg or .pdf."""
    suffix = output.path.suffix.lower()
    if suffix in PAGE_SUFFIXES:
        output.write(page(result.title, "Every rate is a bot's.", [result]))
    else:
        output.write(charts.render(result.charts, suffix[1:]))


def _picture(clips: Clips, chart: Chart) -> tuple[str, list[dict[str, Any]]]:
    """Its address, and a link for each spot that has an episode."""
    svg, places = charts.render_with_spots([chart], "svg")
    links = []
    for index, spot in enumerate(chart.spots if isinstance(chart, Overlay) else ()):
        if index in places and (clip := clips.index_of(spot.replay)) is not None:
            step = clips.step_of(spot)
            links.append({"clip": clip, "step": step, "x": places[index][0], "y": places[index][1]})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}", links
