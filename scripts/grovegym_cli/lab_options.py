"""What the balance commands share: where they run, and how they show a result."""

import functools
import inspect
import logging
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from grovegym.errors import InputError, require_extra, split_range
from grovegym.files import note_output
from grovegym.files.outputs import Output
from grovegym_cli.exits import AnswerIsNo
from grovegym_cli.game_flags import PREFIX, GameCommand
from grovegym_cli.game_options import Choice, takes_game
from grovegym_cli.output import AsJson, Force, print_json, print_table, with_progress
from grovegym_cli.parsing import Command, once_each, set_parameters

if TYPE_CHECKING:
    from grovegym_agents.balance import Lab, Result, Setup
    from grovegym_agents.balance.result import Finding
    from grovegym_agents.balance.targets import Targets

MARKS = {"problem": "!", "note": "-", "good": "+"}
# The lab refuses the first two. The others are for learners.
NOT_FOR_THE_LAB = (
    "sticky",
    "randomize",
    "obs_type",
    "obs_size",
    "greyscale",
    "reward",
    "default_reward",
)

Players = Annotated[
    list[str] | None,
    typer.Option(
        "--agent",
        help="A bot, run folder or file. Repeat it for more. Default: novice, average and expert.",
        show_default=False,
    ),
]
Episodes = Annotated[int, typer.Option(min=1, max=10**8, help="For each bot and rule set.")]
Replays = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="Recorded attempts, to show beside the bots."),
]
TargetsFile = Annotated[
    str, typer.Argument(metavar="FILE", help="A targets file, or the shipped `balanced`.")
]
OtherRules = Annotated[
    list[str] | None,
    typer.Option("--rules", help="A preset or file, in place of the file's rules."),
]
OtherSeed = Annotated[int | None, typer.Option(min=0, max=2**60, help="In place of the file's.")]
Workers = Annotated[
    int | None, typer.Option(min=1, max=4096, help="Working at once. Default: one for each core.")
]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on this dask.distributed scheduler.")
]

_log = logging.getLogger("grovegym")


def _shared(
    as_json: AsJson = False,
    csv: Annotated[Path | None, typer.Option(help="Write the rows to this CSV file too.")] = None,
    chart: Annotated[
        Path | None, typer.Option(help="Draw the result in a file: .html, .png, .svg or .pdf.")
    ] = None,
    force: Force = False,
    workers: Workers = None,
    cluster: Cluster = None,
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
        own = dict(inspect.signature(command).parameters)
        del own["lab"]

        @functools.wraps(command)
        def with_lab(*arguments: Any, **given: Any) -> None:
            from grovegym_agents.balance.result import TABLE, chart_output

            csv, chart, as_json = given.pop("csv"), given.pop("chart", None), given.pop("as_json")
            force = given["force"] if "force" in own else given.pop("force")
            if chart:
                require_extra("lab", "matplotlib", "--chart")
            table, picture = csv and Output(csv, TABLE, force), chart and chart_output(chart, force)
            with _opened(*(given.pop(name) for name in ("workers", "cluster", "journal"))) as lab:
                result = command(*arguments, lab=lab, **given)
                if table:
                    table.write(result.as_csv())
                if picture:
                    from grovegym_agents.balance.page import save_charts

                    save_charts(result, picture)
            _show(result, as_json)

        set_parameters(with_lab, (own | shared).values())
        return with_lab

    return decorate


def takes_game_in_lab(*unused: str) -> Callable[[Command], Command]:
    """As `takes_game`. The help leaves out the env's options that the command has no use for."""
    hidden = {PREFIX + key for key in (*NOT_FOR_THE_LAB, *unused)}

    class Parser(GameCommand):
        def get_params(self, ctx: Any) -> list[Any]:
            params: list[Any] = super().get_params(ctx)
            for each in params:
                if each.name in hidden:
                    each.hidden = True
                elif each.name == f"{PREFIX}level":
                    each.help = "A shipped level, a file, or `random`."
            return params

    def decorate(command: Command) -> Command:
        with_choice = takes_game(command)
        with_choice.parser = Parser  # type: ignore[attr-defined]
        return with_choice

    return decorate


def setup_of(choice: Choice, rules: str | None = None) -> "Setup":
    """`rules` go after --rules, and before --set."""
    from grovegym_agents.balance import Setup

    layers = [*choice.options.get("rules", []), *([rules] if rules else [])]
    layers.sort(key=lambda layer: not isinstance(layer, str))
    return Setup.of(choice.entry.name, **choice.options | {"rules": layers})


def refuse_unused_assignments(rules: Iterable[Any], setups: Iterable["Setup"]) -> None:
    """Refuses a `--set` that has no effect on any of the levels."""
    from grovegym.rulebook import Layer, flattened, refuse_idle

    keys = [key for each in rules if isinstance(each, Layer) for key, _ in flattened(each.values)]
    refuse_idle("--set", keys, (setup.make_env().game for setup in setups))


def targets_of(file: str, rules: list[str] | None, assignments: list[str] | None) -> "Targets":
    from grovegym.rulebook import parse_assignment
    from grovegym_agents.balance import read_targets

    changes = list(map(parse_assignment, assignments or []))
    targets = read_targets(file, rules, changes)
    refuse_unused_assignments(changes, (aim.setup for aim in targets.goals))
    return targets


def parse_range(option: str, text: str, most_parts: int = 2) -> tuple[str, list[float]]:
    from grovegym.rulebook import split_assignment

    key, written = split_assignment(
        option, text, expected := "KEY=LOW:HIGH, as in hp_growth=1.3:1.5"
    )
    try:
        numbers = [float(part) for part in split_range(written)]
    except ValueError:
        numbers = []
    if not (2 <= len(numbers) <= most_parts and all(map(math.isfinite, numbers))):
        raise InputError(f"{option} {text}: expected {expected}")
    return key, numbers


def parse_ranges(option: str, texts: list[str] | None) -> dict[str, tuple[float, float]]:
    parsed = (parse_range(option, text) for text in texts or [])
    return once_each(option, ((key, (low, high)) for key, (low, high) in parsed))


@contextmanager
def _opened(workers: int | None, cluster: str | None, journal: Path | None) -> Iterator["Lab"]:
    from platformdirs import user_cache_path

    from grovegym_agents.balance import open_lab
    from grovegym_agents.balance.running.journal import FORMAT

    if journal:
        note_output(journal)
    path = journal or user_cache_path("grovegym") / f"balance-{FORMAT}.sqlite"
    with open_lab(workers, cluster, path, with_progress, journal_is_cache=not journal) as lab:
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


def _show(result: "Result", as_json: bool) -> None:
    if as_json:
        print_json(result.as_json())
    else:
        print(result.title, result.method, "", sep="\n")
        for part in result.first_screen:
            print(f"{part.title}. {part.method}".strip() if part.method else part.title)
            _print_findings(part.findings)
            print()
        for table in result.tables:
            if table.rows:
                print_table(table.headers, table.rows, table.title)
        if not result.first_screen:
            _print_findings(result.findings)
        elif more := len(result.findings) - len(result.first_screen[0].findings):
            print(
                f"The page has {more} more finding{'s' if more > 1 else ''}, with maps and charts."
            )
        if result.details.get("out"):
            print("Wrote", result.details["out"])
    if not result.ok:
        raise AnswerIsNo


def _print_findings(findings: Iterable["Finding"]) -> None:
    for finding in findings:
        print(MARKS[finding.tone], finding.text)
        if finding.replay:
            print("   ", finding.replay)
