"""What the balance commands share: where they run, and how they show a result."""

import functools
import inspect
import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grovegym.errors import InputError, require_extra
from grovegym.files import write_text
from grovegym_cli.game_options import Choice, Command
from grovegym_cli.output import ANSWER_IS_NO, AsJson, print_json, print_table, with_progress

if TYPE_CHECKING:
    from grovegym_agents.balance import Lab, Result, Setup

CHART_KINDS = (".html", ".png", ".svg", ".pdf")
MARKS = {"problem": "!", "note": "-", "good": "+"}

Players = Annotated[
    list[str] | None,
    typer.Option(
        "--agent",
        help="A bot, run folder or file. Repeat it for more. Default: novice, average and expert.",
        show_default=False,
    ),
]
Episodes = Annotated[int, typer.Option(min=1, max=10**8, help="For each bot and rule set.")]
TargetsFile = Annotated[
    str, typer.Argument(metavar="FILE", help="A targets file, or the shipped `balanced`.")
]
OtherRules = Annotated[
    list[str] | None,
    typer.Option("--rules", help="A preset or file, in place of the file's rules."),
]
Assignments = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change one rule.")
]
OtherSeed = Annotated[int | None, typer.Option(min=0, max=2**60, help="In place of the file's.")]

_log = logging.getLogger("grovegym")


def _shared(
    as_json: AsJson = False,
    csv: Annotated[Path | None, typer.Option(help="Write the rows to this CSV file too.")] = None,
    chart: Annotated[
        Path | None, typer.Option(help=f"Draw the result in a file: {', '.join(CHART_KINDS)}.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, max=4096, help="Threads. Default: one for each core.")
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this dask.distributed scheduler.")
    ] = None,
    journal: Annotated[
        Path | None,
        typer.Option(
            help="Keep finished work in this file. Default: in your cache, until the end."
        ),
    ] = None,
) -> None:
    """Only its parameters are used."""


def in_lab(draws: bool) -> Callable[[Callable[..., "Result"]], Command]:
    """Gives a command's `lab` parameter a Lab, and shows the Result that it returns."""
    shared = dict(inspect.signature(_shared).parameters)
    if not draws:
        del shared["chart"]

    def decorate(command: Callable[..., "Result"]) -> Command:
        @functools.wraps(command)
        def with_lab(*arguments: Any, **given: Any) -> None:
            csv, chart, as_json = given.pop("csv"), given.pop("chart", None), given.pop("as_json")
            _check_outputs(csv, chart)
            with _opened(*(given.pop(name) for name in ("workers", "cluster", "journal"))) as lab:
                result = command(*arguments, lab=lab, **given)
                if csv:
                    write_text(csv, result.as_csv())
                if chart:
                    from grovegym_agents.balance.page import save_charts

                    save_charts(result, chart)
            _show(result, as_json)

        own = [p for p in inspect.signature(command).parameters.values() if p.name != "lab"]
        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in [*own, *shared.values()]]
        with_lab.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_lab.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_lab

    return decorate


def setup_of(choice: Choice, rules: str | None = None) -> "Setup":
    """`rules` go after --rules, and before --set."""
    from grovegym_agents.balance import Setup

    layers = [*choice.options.get("rules", []), *([rules] if rules else [])]
    layers.sort(key=lambda layer: not isinstance(layer, str))
    return Setup.of(choice.entry.name, **choice.options | {"rules": layers})


def parse_range(option: str, text: str, most_parts: int = 2) -> tuple[str, list[float]]:
    key, _, written = text.partition("=")
    try:
        numbers = [float(part) for part in written.split(":")]
    except ValueError:
        numbers = []
    if not (2 <= len(numbers) <= most_parts and all(map(math.isfinite, numbers))):
        raise InputError(f"{option} {text}: expected KEY=LOW:HIGH, as in hp_growth=1.3:1.5")
    return key.strip(), numbers


def parse_ranges(option: str, texts: list[str] | None) -> dict[str, tuple[float, float]]:
    parsed = (parse_range(option, text) for text in texts or [])
    return {key: (low, high) for key, (low, high) in parsed}


def _check_outputs(csv: Path | None, chart: Path | None) -> None:
    if chart:
        require_extra("lab", "matplotlib", "--chart")
        if chart.suffix.lower() not in CHART_KINDS:
            raise InputError(f"--chart {chart}: expected a name ending in {', '.join(CHART_KINDS)}")
    if csv and csv.suffix.lower() != ".csv":
        raise InputError(f"--csv {csv}: expected a name ending in .csv")
    for path in (csv, chart):
        if path and path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")


@contextmanager
def _opened(workers: int | None, cluster: str | None, journal: Path | None) -> Iterator["Lab"]:
    from grovegym_agents.balance import open_lab

    with open_lab(workers, cluster, journal or _usual_journal(), with_progress) as lab:
        try:
            yield lab
        except KeyboardInterrupt:
            if lab.journal:
                _log.info("Stopped. The same command goes on from here.")
            raise
        if lab.journal and lab.journal.resumed:
            _log.info("Resumed: %d finished tasks came from the journal.", lab.journal.resumed)
        if lab.journal and not journal:
            lab.journal.forget_this_run()


def _usual_journal() -> Path | None:
    from platformdirs import user_cache_path

    from grovegym_agents.balance.journal import FORMAT, Journal

    path = user_cache_path("grovegym") / f"balance-{FORMAT}.sqlite"
    try:
        Journal(path).close()
    except InputError as error:
        _log.info("%s. This run cannot be resumed; see --journal.", error)
        return None
    return path


def _show(result: "Result", as_json: bool) -> None:
    if as_json:
        print_json(result.as_json())
    else:
        print(result.title, result.method, "", sep="\n")
        for table in result.tables:
            if table.rows:
                print_table(table.headers, table.rows, table.title)
        for finding in result.findings:
            print(MARKS[finding.tone], finding.text)
            if finding.replay:
                print("   ", finding.replay)
        if result.details.get("out"):
            print("Wrote", result.details["out"])
    if not result.ok:
        raise typer.Exit(ANSWER_IS_NO)
