"""`grovegym compile`"""

from typing import Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from grovegym_cli.output import AsJson, print_json

_MOST_WORKERS = 16  # by default: each takes up to a gigabyte


def command(
    games: Annotated[
        list[str] | None, typer.Argument(metavar="[GAME]...", help="Default: every game.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, max=61, help="Processes. Default: one for each core.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Compile all that any command will need, so that none has to wait for it later."""
    from grovegym.engine.threads import usable_cores
    from grovegym_agents.compiling import Done, Job, plan, run

    jobs, done, console = plan(games or ()), list[Done](), Console(stderr=True)
    names = TextColumn("{task.description}", markup=False)
    columns = BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn(), names
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("", total=len(jobs))

        def show(running: list[Job]) -> None:
            bar.update(task, completed=len(done), description="; ".join(map(str, running)))

        for each in run(jobs, workers or min(usable_cores(), _MOST_WORKERS), show):
            done.append(each)
            state = f"compiled in {each.seconds:.0f} s" if each.loops else "already in the cache"
            console.out(f"[{len(done)}/{len(jobs)}] {each.job}, {state}", highlight=False)
    loops = sum(each.loops for each in done)
    if as_json:
        print_json({"loops": loops, "jobs": [each._asdict() for each in done]})
    else:
        print(f"Loops compiled: {loops}." if loops else "Everything was compiled already.")
