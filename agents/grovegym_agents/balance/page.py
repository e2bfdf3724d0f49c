"""Results as one HTML page that needs no network and no script, or as one picture."""

import base64
from collections.abc import Sequence
from importlib.metadata import version

import jinja2

from grovegym.files.outputs import Output
from grovegym_agents.balance import charts
from grovegym_agents.balance.result import FORMAT, PAGE_SUFFIXES, Chart, Result, percent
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
) -> str:
    return _TEMPLATES.get_template("page.html").render(
        title=title,
        caveat=caveat,
        sections=sections,
        command=command,
        headline=headline,
        percent=percent,
        picture=_as_address,
        shape=charts.shape_of,
        format=FORMAT,
        version=version("grovegym"),
    )


def save_charts(result: Result, output: Output) -> None:
    """As .html, with the tables; or as .png, .svg or .pdf."""
    suffix = output.path.suffix.lower()
    if suffix in PAGE_SUFFIXES:
        output.write(page(result.title, "Every rate is a bot's.", [result]))
    else:
        output.write(charts.render(result.charts, suffix[1:]))


def _as_address(chart: Chart) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(charts.render([chart], 'svg')).decode()}"
