"""`grovegym balance levers`"""

from typing import TYPE_CHECKING, Annotated

import typer

from grovegym_cli.game_options import Choice
from grovegym_cli.lab_options import Episodes, in_lab, parse_ranges, setup_of, takes_game_in_lab

if TYPE_CHECKING:
    from grovegym_agents.balance import Lab, Result


@takes_game_in_lab()
@in_lab(draws=True)
def command(
    choice: Choice,
    lab: "Lab",
    ranges: Annotated[
        list[str] | None,
        typer.Option(
            "--vary",
            metavar="KEY=LOW:HIGH",
            help="A lever and its range. Default: the game's main ones, a quarter either way.",
            show_default=False,
        ),
    ] = None,
    player: Annotated[
        str | None, typer.Option("--agent", help="Default: the bot that wins nearest to half.")
    ] = None,
    samples: Annotated[int, typer.Option(help="A power of two. More narrow the intervals.")] = 128,
    episodes: Episodes = 10,
) -> "Result":
    """Rank rules by their impact on the win rate."""
    from grovegym_agents.balance import levers

    parsed = parse_ranges("--vary", ranges)
    return levers(setup_of(choice), parsed, player, samples, episodes, choice.seed, lab)
