"""`grovegym baselines`"""

from pathlib import Path
from typing import Annotated

import typer

from grovegym.errors import InputError, require_extra, suggest
from grovegym_cli.output import AsJson, print_json


def command(
    out: Annotated[
        Path, typer.Option(help="Keeps the runs and results. Give it again to go on.")
    ] = Path("runs/baselines"),
    only: Annotated[
        list[str] | None, typer.Option(metavar="TASK", help="Only this task. Repeat it for more.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make the benchmark table of every player on every game, as Markdown. It trains for long."""
    require_extra("train", "stable_baselines3", "grovegym baselines")
    from grovegym_agents.baselines.measure import measure
    from grovegym_agents.baselines.table import markdown, rows_of
    from grovegym_agents.baselines.tasks import TASKS

    known = {task.name: task for task in TASKS}
    for name in only or []:
        if name not in known:
            raise InputError(f"--only: no task is named {name!r}; {suggest(name, known)}")
    tasks = [known[name] for name in only or known]
    rows = [row for task in tasks for row in rows_of(task, measure(task, out))]
    if as_json:
        print_json({"rows": rows})
    else:
        print(markdown(rows), end="")
