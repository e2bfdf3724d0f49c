"""`grovegym compile`"""

import sys
from typing import Annotated

import typer

from grovegym_cli.output import AsJson, print_json, progress_bar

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

    jobs, done = plan(games or ()), list[Done]()
    with progress_bar("Starting", len(jobs)) as move:

        def show(running: list[Job]) -> None:
            move(len(done), "; ".join(map(str, running)))

        for each in run(jobs, workers or min(usable_cores(), _MOST_WORKERS), show):
            done.append(each)
            state = f"compiled in {each.seconds:.0f} s" if each.loops else "already in the cache"
            print(f"[{len(done)}/{len(jobs)}] {each.job}, {state}", file=sys.stderr)
    loops = sum(each.loops for each in done)
    if as_json:
        print_json({"loops": loops, "jobs": [each._asdict() for each in done]})
    else:
        print(f"Loops compiled: {loops}." if loops else "Everything was compiled already.")
