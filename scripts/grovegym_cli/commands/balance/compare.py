"""`grovegym balance compare`"""

from typing import TYPE_CHECKING, Annotated

import typer

from grovegym_cli.game_options import Choice
from grovegym_cli.lab_options import Episodes, Players, in_lab, setup_of, takes_game_in_lab

if TYPE_CHECKING:
    from grovegym_agents.balance import Lab, Result


@takes_game_in_lab()
@in_lab(draws=True)
def command(
    choice: Choice,
    lab: "Lab",
    a: Annotated[str, typer.Argument(metavar="A", help="A preset or a rules file.")],
    b: Annotated[str, typer.Argument(metavar="B", help="Another. --set applies to both.")],
    players: Players = None,
    episodes: Episodes = 400,
) -> "Result":
    """Play two rule sets on the same seeds, and test whether they differ."""
    from grovegym_agents.balance import compare

    setups = setup_of(choice, a), setup_of(choice, b)
    return compare(*setups, players or (), episodes, choice.seed, lab)
