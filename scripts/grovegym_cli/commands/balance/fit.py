"""`grovegym balance fit`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grovegym_cli.lab_options import in_lab
from grovegym_cli.output import Force

if TYPE_CHECKING:
    from grovegym_agents.balance import Lab, Result


@in_lab(draws=False)
def command(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="Replays, as from `play --record FOLDER`.")
    ],
    lab: "Lab",
    out: Annotated[Path, typer.Option(help="The player file to write.")] = Path("player.toml"),
    player: Annotated[
        str | None, typer.Option(metavar="NAME", help="Use only this player's replays.")
    ] = None,
    effort: Annotated[float, typer.Option(help="Scales the number of games that bots play.")] = 1,
    seed: Annotated[int, typer.Option(min=0, help="Decides those games.")] = 0,
    force: Force = False,
) -> "Result":
    """Fit a bot's errors to replays, and write a player file for any command's --agent."""
    from grovegym_agents.balance import fit

    return fit(folder, out, player, effort, seed, lab, force)
