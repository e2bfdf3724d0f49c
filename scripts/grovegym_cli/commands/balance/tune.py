"""`grovegym balance tune`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grovegym_cli.game_options import Assignments
from grovegym_cli.lab_options import (
    OtherRules,
    OtherSeed,
    TargetsFile,
    in_lab,
    parse_ranges,
    targets_of,
)
from grovegym_cli.output import Force

if TYPE_CHECKING:
    from grovegym_agents.balance import Lab, Result


@in_lab(draws=False)
def command(
    file: TargetsFile,
    lab: "Lab",
    out: Annotated[Path, typer.Option(help="The rules file to write.")],
    ranges: Annotated[
        list[str] | None,
        typer.Option(
            "--move",
            metavar="KEY=LOW:HIGH",
            help="A rule that it may change. Default: those in the file's [tune] table.",
            show_default=False,
        ),
    ] = None,
    level: Annotated[
        str | None,
        typer.Option(metavar="MAP", help="Move only this map's numbers. --out is then a map."),
    ] = None,
    trials: Annotated[int, typer.Option(min=1, max=10_000, help="Rule sets to try.")] = 100,
    rules: OtherRules = None,
    assignments: Assignments = None,
    seed: OtherSeed = None,
    force: Force = False,
) -> "Result":
    """Find a small change that meets the targets. The exit status is 1 if it finds none."""
    from grovegym_agents.balance import tune

    targets = targets_of(file, rules, assignments)
    return tune(targets, parse_ranges("--move", ranges), out, trials, seed, lab, force, level)
