"""`grovegym balance report`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grovegym_cli.game_options import Choice
from grovegym_cli.lab_options import Replays, in_lab, setup_of, takes_game_in_lab
from grovegym_cli.output import Force

if TYPE_CHECKING:
    from grovegym_agents.balance import Lab, Result


@takes_game_in_lab()
@in_lab(draws=False)
def command(
    choice: Choice,
    lab: "Lab",
    out: Annotated[Path, typer.Option(help="The HTML page to write.")] = Path("report.html"),
    players: Annotated[
        list[str] | None,
        typer.Option("--agent", help="A bot, run folder or file, to join the game's own bots."),
    ] = None,
    episodes: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=10**6,
            help="For each bot: 200, or 50 on a slow level. All the other work scales with it.",
        ),
    ] = None,
    replays: Replays = None,
    force: Force = False,
) -> "Result":
    """Write a designer's report: findings, curves, maps, exploits and levers."""
    from grovegym_agents.balance import report

    return report(setup_of(choice), out, players or (), episodes, choice.seed, lab, force, replays)
