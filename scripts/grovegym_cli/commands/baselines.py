"""`grovegym baselines`"""

from pathlib import Path
from typing import Annotated

import typer

from grovegym.errors import require_extra
from grovegym_cli.lab_options import Cluster, Workers
from grovegym_cli.output import AsJson, print_json, with_progress


def command(
    out: Annotated[
        Path, typer.Option(help="Keeps the runs and results. Give it again to go on.")
    ] = Path("runs/baselines"),
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="TASK", help="A task, or `gap`. Repeat it for more. Default: all."),
    ] = None,
    tiny: Annotated[
        bool, typer.Option("--tiny", help="A few steps and episodes, to see that it all runs.")
    ] = False,
    workers: Workers = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
) -> None:
    """Make the benchmark's tables, as Markdown. It trains for over an hour."""
    require_extra("train", "stable_baselines3", "grovegym baselines")
    from grovegym_agents.balance import open_lab
    from grovegym_agents.experiments.baselines import markdown, measure

    with open_lab(workers or (1 if tiny else None), cluster, progress=with_progress) as lab:
        measured = measure(out, only or [], lab, tiny)
    if as_json:
        print_json(measured)
    else:
        print(markdown(measured), end="")
